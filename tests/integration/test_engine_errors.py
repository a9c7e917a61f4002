"""Vendors' error formats and connection settings: the diagnosis, and whether the request is retried."""

import json
import ssl
import subprocess
from contextlib import closing

import pytest
from support.server import Raw, Server

from pytest_jev.core.thresholds import Thresholds
from pytest_jev.core.usage import format_dollars
from pytest_jev.engines.factory import create_engine

QUESTIONS = {"q": {"type": "noul", "instructions": "Is `text` odd?"}}


def send_request(engine="typesafe", model="", text="x"):
    with closing(create_engine(Thresholds(engine, model, deadline=5))) as instance:
        return instance.send_request({"text": text}, QUESTIONS)


def build_error(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
        (400, build_error("The decoder prompt is longer than the maximum model length of 8192")),
        (400, {"error": "the prompt is longer than the context length"}),
        (500, {"error": "the input length exceeds the context length"}),
        (500, build_error("input (9000 tokens) is too large to process")),
        (400, [build_error("The input token count (9) exceeds the maximum number of tokens allowed (8).")]),
        (400, build_error("prompt is too long: 9 tokens > 8 maximum")),
        (429, build_error("Request too large for small-chat on tokens per min")),
        (200, build_error("Your input exceeds the context window of this model", code=400)),
        (400, b"maximum context length exceeded"),
    ],
)
def test_context_overflow_is_too_large_without_retry(server, status, body):
    server.reply = lambda _: Raw(status, body)
    reply = send_request()
    assert (reply.too_large, reply.attempts, reply.misconfigured) == (True, 1, False)


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (
            403,
            build_error("Not allowed", metadata={"reasons": ["violence"], "flagged_input": "ECHO"}),
            "violence",
        ),
        (403, build_error("Blocked by guardrail: API key in prompt, over the limit"), "Blocked by guardrail"),
        (403, build_error("Request blocked: rule 7"), "rule 7"),
        (400, [build_error("Invalid JSON payload", status="INVALID_ARGUMENT")], "Invalid JSON payload"),
        (
            422,
            {"detail": [{"msg": "Too deep", "loc": [], "input": "ECHO maximum context length"}]},
            "Too deep",
        ),
    ],
)
def test_rejected_content_keeps_reason_and_affects_one_request(server, status, body, expected):
    server.reply = lambda _: Raw(status, body)
    reply = send_request()
    assert expected in reply.error and "API_KEY" not in reply.error and "ECHO" not in reply.error
    assert (reply.attempts, reply.outage, reply.misconfigured, reply.too_large) == (1, False, False, False)


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (429, build_error("You exceeded your quota", code="insufficient_quota"), "no credit"),
        (429, build_error("Inactive", type="billing_not_active"), "no credit"),
        (200, build_error("Insufficient credits", code=402), "no credit"),
        (200, build_error("No auth", code="401"), "check TYPESAFE_API_KEY"),
        (403, {"detail": {"message": "Must supply an API key!"}}, "check TYPESAFE_API_KEY"),
        (400, [build_error("API key not valid.", code=400)], "API key not valid.; check TYPESAFE_API_KEY"),
        (400, {"detail": {"message": "Unknown model: jev-1.13.0"}}, "pytest --jev-calibrate"),
        (400, build_error("typesafe/jev-1.13 is not a valid model ID"), "--model 'jev-latest'"),
        (404, {"error": 'model "tev1" not found, try pulling it first'}, "pytest --jev-calibrate"),
        (404, [build_error("models/old is not found for API version v1")], "models/old is not found"),
        (404, {"detail": "Not Found"}, "check TYPESAFE_BASE_URL"),
    ],
)
def test_permanent_error_names_fix_without_retry(server, status, body, expected):
    server.reply = lambda _: Raw(status, body)
    reply = send_request()
    assert expected in reply.error and "again later" not in reply.error
    assert (reply.attempts, reply.misconfigured) == (1, True)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, build_error("Provider returned error", code=502)),
        (200, build_error("Rate limited", code="429")),
        (200, {"choices": [{"finish_reason": "error", **build_error("Disconnected", code=503)}]}),
        (429, [build_error("You exceeded your current quota, check billing", status="RESOURCE_EXHAUSTED")]),
    ],
)
def test_transient_error_in_body_is_retried(server, status, body):
    server.script = [Raw(status, body, {"retry-after-ms": "1"})]
    reply = send_request()
    assert (reply.error, reply.attempts) == ("", 2)


def test_openrouter_base_url_selects_system_one_route(server, monkeypatch):
    server.script = [Raw(404, build_error("Not Found"))]
    assert "end OPENROUTER_BASE_URL with /api/v1/systemone" in send_request("openrouter").error
    monkeypatch.setenv("OPENROUTER_BASE_URL", f"{server.url}/api/v1/systemone")
    assert (send_request("openrouter").error, server.seen[-1][0]) == ("", "/api/v1/systemone")


@pytest.mark.parametrize(
    ("token_counts", "is_truncated"),
    [([4096, 4096], True), ([2050, 2050], True), ([4096, 4160], False), ([3500], False)],
)
def test_small_prompt_truncation_is_detected(server, token_counts, is_truncated):
    choice = {"message": {"content": json.dumps({"q1": {"answer": "true"}})}}
    server.script = [Raw(body={"choices": [choice], "usage": {"prompt_tokens": n}}) for n in token_counts]
    reply = send_request("chat", "small-chat", "word " * 2800)
    assert (reply.too_large, bool(reply.answers)) == (is_truncated, not is_truncated)
    assert len(server.requests) == len(token_counts)


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [
        ("NO_PROXY", "127.0.0.1,fd00::/8", 'NO_PROXY lists "fd00::/8"'),
        ("no_proxy", "127.0.0.1, ::1/128", 'no_proxy lists "::1/128"'),
        ("no_proxy", "127.0.0.1,[::1]", 'no_proxy lists "[::1]"'),
        ("http_proxy", "ftp://user:hunter2@127.0.0.1", "http_proxy"),
        ("TYPESAFE_BASE_URL", "http://127.0.0.1:port", "TYPESAFE_BASE_URL is not a valid URL"),
        ("TYPESAFE_BASE_URL", "https://[::1", "TYPESAFE_BASE_URL is not a valid URL"),
    ],
)
def test_invalid_variable_is_named_without_retry(server, monkeypatch, variable, value, expected):
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv(variable, value)
    reply = send_request()
    assert expected in reply.error and "hunter2" not in reply.error
    assert reply.misconfigured and reply.attempts <= 1 and not server.requests


@pytest.mark.parametrize("name", ["missing.pem", "pytest.ini", "questions"])
def test_unreadable_certificate_file_is_named(project, server, monkeypatch, name):
    monkeypatch.setenv("TYPESAFE_BASE_URL", server.url.replace("http:", "https:"))
    monkeypatch.setenv("SSL_CERT_FILE", name)
    result = project.branch().pytest("-m", "jev")
    assert result.ret == 11 and f"SSL_CERT_FILE={name}" in result.stdout.str()


class TlsServer(Server):
    def __init__(self, certificate, key):
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(certificate, key)
        super().__init__()

    def get_request(self):
        connection, address = super().get_request()
        return self.context.wrap_socket(connection, server_side=True), address


@pytest.mark.parametrize(
    ("address", "error_when_trusted"), [("IP:127.0.0.1", ""), ("DNS:other.test", "mismatch")]
)
def test_private_certificate_names_fix_without_retry(
    server, tmp_path, monkeypatch, address, error_when_trusted
):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    arguments = [*command.split(), f"subjectAltName={address}", "-keyout", key, "-out", certificate]
    subprocess.run(arguments, check=True, capture_output=True)
    tls_server = TlsServer(certificate, key)
    try:
        monkeypatch.setenv("TYPESAFE_BASE_URL", tls_server.url.replace("http:", "https:"))
        reply = send_request()
        assert "set SSL_CERT_FILE" in reply.error and (reply.attempts, reply.misconfigured) == (1, True)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        reply = send_request()
        assert error_when_trusted in reply.error and reply.misconfigured == bool(error_when_trusted)
        assert bool(reply.answers) != bool(error_when_trusted)
    finally:
        tls_server.stop()


@pytest.mark.parametrize(
    ("amount", "expected"),
    [
        (0, "$0.00"),
        (4.2e-8, "$0.000000042"),
        (4.9e-7, "$0.00000049"),
        (1e-12, "$0.000000000001"),
        (0.002, "$0.002"),
    ],
)
def test_tiny_cost_prints_as_number(amount, expected):
    assert format_dollars(amount) == expected

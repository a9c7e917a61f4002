"""Whatever the server sends, a pass needs a valid answer from the pinned model."""

import itertools
import json
import time

import pytest
from support.faults import reset_connection, stream_slowly, withhold_response
from support.questions import THREE_TYPES
from support.server import Raw

BANK = {"subjects": "bank.jsonl", "questions": {"q": {"type": "noul", "instructions": "Is `text` odd?"}}}


@pytest.fixture
def repository(project, server):
    server.answers = {"flaw": 0.01}
    return project.branch(THREE_TYPES)


@pytest.mark.parametrize(
    "body",
    [
        {"model": "jev-1.13.0", "answers": {}},
        {"model": "jev-1.13.0", "answers": []},
        {"model": "jev-1.13.0", "answers": {"flaw": {"type": "noul", "noul": None}}},
        {
            "model": "jev-1.13.0",
            "error": {"message": "oops"},
            "answers": {"flaw": {"type": "noul", "noul": 0}},
        },
        {"answers": {"flaw": {"type": "noul", "noul": 0}}},
        [],
        b"",
        b"\xff{",
    ],
)
def test_reply_without_answers_is_no_grade_and_not_cached(repository, server, body):
    server.script = [Raw(body=body)]
    result = repository.pytest("-m", "jev")
    result.assert_outcomes(errors=3)
    assert result.ret == 11
    repository.pytest("-m", "jev").assert_outcomes(passed=3)
    assert len(server.requests) == 2


@pytest.mark.parametrize(("id", "answer"), [("flaw", None), ("kind", {"type": "choice", "choice": "fix"})])
def test_invalid_answer_affects_only_its_question(repository, server, id, answer):
    server.answers[id] = answer
    result = repository.pytest("-m", "jev")
    result.assert_outcomes(passed=2, errors=1)
    result.stdout.fnmatch_lines([f"*ERROR at setup of {id} *", "no grade: *"])
    assert result.ret == 11


@pytest.mark.parametrize(
    ("id", "answer", "p"),
    [
        ("flaw", {"type": "noul", "noul": 0}, 1),
        ("flaw", {"type": "noul", "noul": 0.02, "confidence": "high", "extra": float("nan")}, 0.98),
        ("kind", {"type": "choice", "probabilities": dict.fromkeys(["mixed", "fix", "feature"], 0.33)}, 0.66),
        ("clarity", {"type": "score", "score": 1.4, "probabilities": {"2": 0.5, "0": 0.1, "1": 0.4}}, 0.9),
    ],
)
def test_unusual_valid_answer_is_graded_equally_fresh_and_cached(repository, server, id, answer, p):
    server.answers[id] = answer
    for _ in range(2):
        assert repository.pytest("-m", "jev").ret == 0
        [row] = [row for row in repository.log()[-1]["results"] if row["question"] == id]
        assert (row["p"], row["confidence"] is not None) == (p, True)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("served", "code"),
    [("typesafe/jev-1.13-20260917", 0), ("typesafe/jev-1.14-20261014", 11), ("typesafe/jev-1.130", 11)],
)
def test_only_pinned_model_may_answer(repository, server, served, code):
    server.model = served
    result = repository.pytest("-m", "jev", "--jev-engine", "openrouter")
    assert result.ret == code
    assert server.requests[0]["model"] == "typesafe/jev-1.13"
    assert server.seen[0][0] == "/api/alpha/decisions"
    assert server.seen[0][1]["authorization"] == "Bearer test-key-openrouter"


def test_alias_cannot_gate(repository, server):
    server.model = "jev-1.14.0"
    result = repository.pytest("-m", "jev", "--jev-model", "jev-latest")
    result.stdout.fnmatch_lines(["*jev-latest is an alias*pin a version*"])
    assert result.ret == 11


def test_rounding_error_does_not_change_verdict(project, server):
    server.answers = {"drops_check": 0.07}
    project.branch(thresholds={"questions": {"drops_check": {"pass": 0.93}}})
    project.pytest("-m", "jev").assert_outcomes(passed=2)


def test_transient_error_is_retried_with_backoff_and_logged_once(repository, server):
    times = []
    replies = [
        Raw(429, {}, {"retry-after-ms": "30"}),
        Raw(529, {"detail": "overloaded"}),
        Raw(act=reset_connection),
    ]

    def reply(body):
        times.append(time.monotonic())
        return replies.pop(0) if replies else server.usual(body)

    server.reply = reply
    repository.pytest("-m", "jev").assert_outcomes(passed=3)
    [record] = repository.log()
    assert record["request"]["attempts"] == 4
    waits = [later - earlier for earlier, later in itertools.pairwise(times)]
    assert all(wait >= minimum for wait, minimum in zip(waits, (0.03, 0.375, 0.75), strict=True))


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (
            400,
            {"detail": {"error_type": "api_usage_error", "message": "Unknown model"}},
            "Unknown model; check `model`",
        ),
        (401, {"detail": "bad key test-key-typesafe"}, "refused the key (HTTP 401); check TYPESAFE_API_KEY"),
        (402, {"detail": {"error_type": "billing_error"}}, "no credit left"),
        (403, b"<!DOCTYPE html><title>Attention Required!</title>", "a firewall"),
        (404, {"detail": "no route for test-key-typesafe"}, "check TYPESAFE_BASE_URL"),
        (422, {"detail": [{"msg": "Field required", "loc": ["body"], "input": "ECHOED"}]}, "Field required"),
    ],
)
def test_rejection_is_not_retried_and_names_cause(repository, server, status, body, expected):
    server.reply = lambda _: Raw(status, body)
    result = repository.pytest("-m", "jev")
    output = result.stdout.str() + json.dumps(repository.log())
    assert (result.ret, len(server.requests)) == (11, 1)
    assert expected in result.stdout.str()
    assert "test-key" not in output and "ECHOED" not in output


@pytest.mark.parametrize("act", [withhold_response, stream_slowly])
def test_unfinished_response_is_no_grade_at_deadline(project, server, act):
    server.reply = lambda _: Raw(act=act)
    result = project.branch(thresholds={"deadline": 0.3}).pytest("-m", "jev")
    result.stdout.re_match_lines([".*did not answer.*(no answer within 0.3 s|did not end)"])
    assert result.ret == 11


@pytest.mark.parametrize("key", [None, "", "  "])
def test_missing_key_sends_no_request(repository, server, monkeypatch, key):
    monkeypatch.delenv("TYPESAFE_API_KEY") if key is None else monkeypatch.setenv("TYPESAFE_API_KEY", key)
    result = repository.pytest("-m", "jev")
    result.stdout.fnmatch_lines(["*TYPESAFE_API_KEY is not set. Set it, or use `engine: local`*forks*"])
    assert (result.ret, server.requests) == (11, [])


def test_key_in_url_is_rejected_and_not_printed(repository, server, monkeypatch):
    monkeypatch.setenv("TYPESAFE_BASE_URL", f"{server.url}?key=hidden")
    output = repository.pytest("-m", "jev").stdout.str() + repository.pytest("--jev-dry-run").stdout.str()
    assert "give the URL alone" in output and "hidden" not in output + repository.cli("doctor").output


def test_open_model_on_custom_url_needs_no_key(repository, server, monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    monkeypatch.setenv("TYPESAFE_BASE_URL", f"{server.url}/v1/")
    repository.pytest("-m", "jev", "--jev-model", "tev1").assert_outcomes(passed=3)
    [(path, headers)] = server.seen
    assert (path, "authorization" in headers) == ("/v1/systemone", False)
    assert headers["user-agent"].startswith("pytest-jev-checks/")


def test_rate_limit_loses_no_subject(project, server):
    project.write("bank.jsonl", "".join(f'{{"id": {n}, "text": "{n}"}}\n' for n in range(40)))
    counter = itertools.count()
    server.reply = lambda body: Raw(429) if next(counter) % 3 == 1 else server.usual(body)
    project.branch(BANK).pytest("-m", "jev").assert_outcomes(passed=40)
    assert len(server.requests) > 50


def test_outage_stops_remaining_requests(project, server):
    project.write("bank.jsonl", "".join(f'{{"id": {n}, "text": "{n}"}}\n' for n in range(60)))
    server.reply = lambda _: Raw(401)
    project.branch(BANK, {"concurrency": 2}).pytest("-m", "jev").assert_outcomes(errors=60)
    assert len(server.requests) < 20

"""Jev over HTTP, at TypeSafe, at OpenRouter or at any compatible server."""

import re
import threading
from collections.abc import Mapping
from copy import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from msgspec import Struct

from pytest_jev import __version__
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import JsonValue, encode_json, format_count, format_line
from pytest_jev.core.thresholds import Thresholds
from pytest_jev.engines.api_errors import ErrorKind
from pytest_jev.engines.protocol import JsonObject, Limits, Reply

if TYPE_CHECKING:
    from pytest_jev.engines.transport import Response, Transport

JEV_PRICE = 0.042e-6
REQUIRED_URL = "required"  # a workflow's value for a base URL that must not default to the vendor's
_SYSTEM_ONE_PATH = "/api/v1/systemone"  # OpenRouter's alternative to its alpha route


class Route(Struct, frozen=True):
    prefix: str  # of *_API_KEY and *_BASE_URL
    base_url: str
    path: str
    model: str = ""
    suffix_pattern: str = ""  # matches a start of `path` at the end of a configured base URL
    alias: str = ""  # the name of the latest model


ROUTES = {
    "typesafe": Route(
        "TYPESAFE", "https://api.typesafe.ai", "/v1/systemone", "jev-1.13.0", "/v1(/systemone)?", "jev-latest"
    ),
    "openrouter": Route(
        "OPENROUTER",
        "https://openrouter.ai",
        "/api/alpha/decisions",
        "typesafe/jev-1.13",
        "/api(/v1)?",
        "~typesafe/jev-latest",
    ),
    "chat": Route(
        "OPENAI", "https://api.openai.com/v1", "/chat/completions", suffix_pattern="/chat/completions"
    ),
}


class HttpEngine:
    limits = Limits(context_tokens=32_000, total_tokens=64_000, part_tokens=32_000, part_count=256)
    deterministic = False

    def __init__(self, thresholds: Thresholds, environ: Mapping[str, str]) -> None:
        route = ROUTES[thresholds.engine]
        self.name = thresholds.engine
        self.model = thresholds.model or route.model
        if not self.model:
            raise InputError(
                f"engine {self.name} has no default model; name one with `model:` or --jev-model"
            )
        self.concurrency = thresholds.concurrency
        self.price = JEV_PRICE if "jev" in self.model else None
        self._deadline = thresholds.deadline
        self._key_variable, self._url_variable = f"{route.prefix}_API_KEY", f"{route.prefix}_BASE_URL"
        self._key = environ.get(self._key_variable, "").strip()
        base = environ.get(self._url_variable, "").strip().rstrip("/")
        # Jev's weights are closed, so only another model at another address works without a key.
        self._is_key_optional = bool(base) and "jev" not in self.model
        self._url = re.sub(f"(?:{route.suffix_pattern})$", "", base or route.base_url) + route.path
        if self.name == "openrouter" and base.endswith(_SYSTEM_ONE_PATH):
            self._url = base
        self.address = re.sub(r"(?<=//)[^/]*@|\?.*", "", self._url)
        self._lock = threading.Lock()
        self._transport: Transport | None = None

    def build_body(self, evidence: JsonObject, questions: JsonObject) -> JsonValue:
        return {"model": self.model, "state": evidence, "questions": questions}

    def send_request(self, evidence: JsonObject, questions: JsonObject) -> Reply:
        if error_message := self.get_configuration_error():
            return Reply(error=error_message, misconfigured=True, attempts=0)
        from pytest_jev.engines.transport import ConfigurationError

        try:
            transport = self._get_transport()
        except ConfigurationError as error:
            return Reply(error=format_line(str(error)), misconfigured=True, attempts=0)
        response, attempts = transport.post(encode_json(self.build_body(evidence, questions)).encode())
        if response.status == 200 and response.error is None and isinstance(response.body, dict):
            reply = self.parse_reply(response.body, questions)
        else:
            reply = self._build_error_reply(response, attempts)
        ids = (response.headers.get(name) for name in ("x-typesafe-request-id", "x-generation-id"))
        return replace(
            reply,
            attempts=attempts,
            error=self._sanitize_text(reply.error, 700),
            model=self._sanitize_text(reply.model),
            request_id=self._sanitize_text(next(filter(None, ids), reply.request_id)),
        )

    def parse_reply(self, body: JsonObject, questions: JsonObject) -> Reply:
        answers, tokens = body.get("answers"), _get_usage_value(body, "input_tokens") or 0
        cost = _get_usage_value(body, "cost")
        return Reply(
            answers if isinstance(answers, dict) else {},
            model=str(body.get("model") or ""),
            request_id=str(body.get("id") or ""),
            tokens=int(tokens),
            cost=tokens * self.price if cost is None and self.price is not None else cost,
        )

    def close(self) -> None:
        with self._lock:
            if self._transport:
                self._transport.close()

    def get_configuration_error(self) -> str:
        if not self._key and not self._is_key_optional:
            return (
                f"{self._key_variable} is not set. Set it, or use `engine: local`, which needs no key. "
                "Pull requests from forks and bots get no secrets: run those from a branch of the repository"
            )
        if not re.fullmatch(r"[!-~]*", self._key):
            return f"{self._key_variable} contains a space or a non-ASCII character; copy the key again"
        if self._url.startswith(f"{REQUIRED_URL}/"):
            return f"{self._url_variable} is not set in CI; add it as a variable or a secret, next to the key"
        if not _is_http_url(self._url):
            return f"{self._url_variable} is not a valid URL; check its scheme (https:// or http://) and port"
        if "?" in self._url:
            return (
                f"{self._url_variable} has a query; give the URL alone, and the key as {self._key_variable}"
            )
        return ""

    def _get_transport(self) -> Transport:
        with self._lock:
            if self._transport is None:
                from pytest_jev.engines.transport import Transport

                headers = {
                    "content-type": "application/json",
                    "user-agent": f"pytest-jev-checks/{__version__}",
                }
                if self._key:
                    headers["authorization"] = f"Bearer {self._key}"
                self._transport = Transport(self._url, headers, self._deadline)
            return self._transport

    def _sanitize_text(self, text: str, width: int = 200) -> str:
        """Return the server's `text` as one line, without the API key."""
        return format_line(text.replace(self._key, "[key]") if len(self._key) > 7 else text, width)

    def _build_error_reply(self, response: Response, attempts: int) -> Reply:
        if response.misconfigured:
            return Reply(error=response.fault, misconfigured=True)
        status, host, error = response.status, urlsplit(self.address).netloc, response.error
        message = self._sanitize_text(error.message) if error else ""
        if error is None or response.is_retryable:
            cause = response.fault or f"HTTP {status} {message}".strip()
            fix = f"run again later, or check {self._url_variable}"
            return Reply(
                error=f"{host} did not answer after {format_count(attempts, 'attempt')} ({cause}); {fix}",
                outage=True,
            )
        detail = f"(HTTP {status}): {message}" if message else f"(HTTP {status})"
        match error.kind:
            case ErrorKind.TOO_LARGE:
                return Reply(error="the request is too large for the model", too_large=True)
            case ErrorKind.FIREWALL:
                return Reply(
                    error=f"a firewall in front of {host} blocked the request, which some ordinary code "
                    "triggers; the key is not at fault. Have a person label this one"
                )
            case ErrorKind.NO_CREDIT:
                failure = f"{host} has no credit left for this key {detail}; add some"
            case ErrorKind.INVALID_KEY:  # the message of a 401 may quote part of the key
                detail = "(HTTP 401)" if status == 401 else detail
                failure = f"{host} refused the key {detail}; check {self._key_variable}"
            case ErrorKind.UNKNOWN_MODEL:
                failure = f"{host} does not serve {self.model} {detail}; {self._describe_model_upgrade()}"
            case _ if error.kind is ErrorKind.CONTENT_POLICY or status == 403:
                fix = (
                    "change the provider's guardrail or moderation settings, or have a person label this one"
                )
                return Reply(error=f"{host} refused the request {detail}; {fix}")
            case _ if status in (400, 422):
                fix = "check `model` in the thresholds file, and the question"
                return Reply(error=f"{host} rejected the request {detail}; {fix}")
            case _:
                fix = f"check {self._url_variable} and the model's name"
                if self.name == "openrouter" and status in (404, 410):
                    fix += (
                        f"; if the alpha route is retired, end {self._url_variable} with {_SYSTEM_ONE_PATH}"
                    )
                failure = f"{host} sent no answers (HTTP {status}): {message or 'not a reply'}; {fix}"
                if status not in (301, 302, 303, 307, 308, 404, 405, 407, 410):
                    return Reply(error=failure)
        return Reply(error=failure, outage=True, misconfigured=True)

    def _describe_model_upgrade(self) -> str:
        alias = ROUTES[self.name].alias
        lookup = (
            f" (`pytest-jev doctor --model '{alias}'` prints one)" if alias and "jev" in self.model else ""
        )
        return (
            f"check `model` in the thresholds file. To upgrade a retired model, set `model` to a current "
            f"version{lookup}, run `pytest --jev-calibrate` and adopt its proposal"
        )


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _get_usage_value(body: JsonObject, name: str) -> float | None:
    usage = body.get("usage")
    value = usage.get(name) if isinstance(usage, dict) else None
    return value if isinstance(value, int | float) and 0 <= value < 1e12 else None

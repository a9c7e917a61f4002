"""Parses the error in an HTTP response, in any vendor's format, and classifies it."""

import re
from enum import Enum, auto

from msgspec import Struct

from pytest_jev.core.serialization import JsonValue


class ErrorKind(Enum):
    TOO_LARGE = auto()
    FIREWALL = auto()
    CONTENT_POLICY = auto()
    NO_CREDIT = auto()
    UNKNOWN_MODEL = auto()
    INVALID_KEY = auto()
    TRANSIENT = auto()
    OTHER = auto()


class ApiError(Struct, frozen=True):
    kind: ErrorKind
    status: int  # the error's own code, if it came in a response with status 200
    message: str = ""  # excludes the fields that echo the request


_OVERFLOW = (
    r"max_tokens_exceeded|context_length_exceeded|exceed_context_size|maximum (context|model) length"
    r"|(longer than|exceed\w*|greater than|overflows).{0,40}context[ _](length|window|size|limit)"
    r"|(prompt|input|request) (\(\d+ tokens\) )?(is )?too (long|large)|input token count.{0,40}exceeds"
)
_UNKNOWN_MODEL = (
    r"(unknown|invalid|no such|unsupported) model\b|model_(not_found|decommissioned)|not a valid model"
    r"|no endpoints found|\bmodels?\b.{0,80}(not found|does not exist|retired|deprecated|no longer)"
)
# The first rule that matches the status and the error's codes and message applies.
_RULES: tuple[tuple[ErrorKind, tuple[int, ...], str], ...] = (
    (ErrorKind.TOO_LARGE, (413,), ""),
    (ErrorKind.TOO_LARGE, (200, 400, 422, 429, 500), _OVERFLOW),
    (ErrorKind.FIREWALL, (200, 403), r"<html|<!doctype|cloudflare"),
    (ErrorKind.CONTENT_POLICY, (400, 403), r"moderation|flagged|guardrail|injection|content.(filter|policy)"),
    (ErrorKind.NO_CREDIT, (402,), ""),
    (ErrorKind.NO_CREDIT, (200, 400, 403, 429), r"insufficient_quota|billing_(hard_limit|not_active)"),
    (ErrorKind.NO_CREDIT, (403,), r"credit|budget|limit"),
    (ErrorKind.UNKNOWN_MODEL, (200, 400, 403, 404, 410, 422), _UNKNOWN_MODEL),
    (ErrorKind.INVALID_KEY, (401,), ""),
    (ErrorKind.INVALID_KEY, (200, 400), r"api[ _]key"),
    (ErrorKind.INVALID_KEY, (403,), r"^\s*$|\bkey\b|auth|credential|permission|forbidden|access|region"),
    (ErrorKind.TRANSIENT, (408, 429, *range(500, 600)), ""),
)


def parse_error(status: int, body: JsonValue, content: bytes) -> ApiError | None:
    """Return the response's error, or None for a success. `body` is `content` as JSON, or None."""
    detail: JsonValue
    match body:  # Gemini wraps its error in an array
        case {"error": detail} | [{"error": detail}, *_] if detail:
            pass
        case {"choices": [{"error": detail}, *_]} if detail:
            pass
        case dict() if status == 200:
            return None
        case dict():
            detail = body.get("detail") or body
        case _:
            detail = None
    fields = detail if isinstance(detail, dict) else {}
    if status == 200 and re.fullmatch(r"[45]\d\d", code := str(fields.get("code"))):
        status = int(code)
    message = _extract_message(detail)
    codes = [value for name in ("code", "type", "error_type") if isinstance(value := fields.get(name), str)]
    text = content[:4096].decode(errors="replace") if body is None else " ".join([*codes, message[:4096]])
    kinds = (
        kind for kind, statuses, pattern in _RULES if status in statuses and re.search(pattern, text, re.I)
    )
    return ApiError(next(kinds, ErrorKind.OTHER), status, message)


def _extract_message(detail: JsonValue) -> str:
    match detail:
        case {"message": str(message), "metadata": {"reasons": [*reasons]}}:
            return f"{message} (flagged for {', '.join(map(str, reasons))})"
        case {"message": str(message)} if message:
            return message
        case {"error_type": str(message)} | str(message):
            return message
        case list():
            return "; ".join(
                f"{row.get('msg')} at {row.get('loc')}" for row in detail if isinstance(row, dict)
            )
    return ""

"""JSON values: their type, their canonical encoding, their hash and their display."""

import hashlib
import json
from collections.abc import Mapping, Sequence

from pytest_jev.core.redaction import redact_tokens

type JsonValue = bool | int | float | str | Sequence[JsonValue] | Mapping[str, JsonValue] | None
type JsonObject = Mapping[str, JsonValue]
MAX_DEPTH = 50  # the API refuses a request that nests more than 64 deep

# Stored format: hash input. Keys keep their order, which affects the model's answer.
encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def compute_hash(value: JsonValue) -> str:
    """Return 96 bits of the SHA-256 of `value`: short enough to paste, and too long to forge."""
    return hashlib.sha256(encode_json(value).encode()).hexdigest()[:24]


def format_value(value: JsonValue) -> str:
    return value if isinstance(value, str) else encode_json(value)


def format_line(value: JsonValue, width: int = 0, *, redact: bool = True) -> str:
    """Return `value` as one line that is safe in terminal or CI output, truncated to `width` if given.

    Recognised tokens are masked before the text is truncated, unless `redact` is false.
    """
    text = " ".join(format_value(value).split())
    if redact:
        text = redact_tokens(text)
    if not text.isprintable():
        text = "".join(character if character.isprintable() else "?" for character in text)
    text = text.replace("##[", "## [")  # GitHub's runner executes this prefix anywhere in a line
    return text if not width or len(text) <= width else text[: width - 3] + "..."


def format_json(value: JsonValue) -> str:
    """Return `value` as indented JSON that a CI runner cannot interpret as a command."""
    return json.dumps(value, indent=2, ensure_ascii=False).replace("##[", "##\\u005b")


def format_count(number: float, noun: str) -> str:
    return f"{number:,g} {noun}{'' if number == 1 else 's'}" if number < 1e6 else f"{number:,.0f} {noun}s"

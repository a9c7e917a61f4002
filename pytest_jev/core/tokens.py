"""A conservative estimate of a text's token count. The hosted model has no public tokenizer."""

from pytest_jev.core.serialization import JsonValue, format_value

TOKENS_PER_REQUEST = 270
TOKENS_PER_QUESTION = 13
MAX_TOKENS_PER_CHARACTER = 2


def estimate_tokens(value: JsonValue) -> int:
    """Count one token per digit, per two non-ASCII bytes and per three other characters."""
    encoded = format_value(value).encode(errors="replace")
    ascii_bytes = encoded.decode("ascii", "ignore").encode()
    other_count = len(ascii_bytes.translate(None, b"0123456789"))
    digit_count, non_ascii_count = len(ascii_bytes) - other_count, len(encoded) - len(ascii_bytes)
    return digit_count + (non_ascii_count + 1) // 2 + (other_count + 2) // 3

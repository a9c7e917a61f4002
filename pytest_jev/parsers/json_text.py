"""Parses hand-written JSON: a duplicate key is an error, and the offset of each value is available."""

import json
import math
from collections.abc import Iterator

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.scanning import compile_lazily
from pytest_jev.core.serialization import MAX_DEPTH, JsonValue, encode_json, format_line

_SEPARATORS = compile_lazily(r"[\s,:]*")
_LINE = compile_lazily(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_TOO_DEEP = f"this nests more than {MAX_DEPTH} deep; flatten it"


def _build_object(pairs: list[tuple[str, JsonValue]]) -> dict[str, JsonValue]:
    members: dict[str, JsonValue] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f'the key "{format_line(key, 40)}" appears twice')
        members[key] = value
    return members


def _parse_float(text: str) -> float | str | None:
    """NaN, which data-frame libraries write for an empty cell, is None. An infinite number stays text."""
    number = float(text)
    return None if math.isnan(number) else text if math.isinf(number) else number


_STRICT = json.JSONDecoder(
    object_pairs_hook=_build_object, parse_float=_parse_float, parse_constant=_parse_float
)
_LOOSE = json.JSONDecoder()


def parse_json(text: str, location: SourceLocation, *, strict: bool = True) -> JsonValue:
    """Parse `text`. With `strict`, also reject valid JSON that would be misread or could not be sent."""
    try:
        value: JsonValue = (_STRICT if strict else _LOOSE).decode(text)
        if strict:
            encode_json(value).encode()
    except json.JSONDecodeError as error:
        location = SourceLocation(location.path, location.line + error.lineno - 1)
        message = f"this is not valid JSON ({error.msg}, column {error.colno})"
        raise InputError(f"{message}; {_suggest_fix(text, error.pos)}", location) from None
    except UnicodeEncodeError:
        raise InputError("a \\u escape here is half of a character; remove it", location) from None
    except ValueError as error:
        raise InputError(f"{error}; correct it", location) from None
    except RecursionError:
        raise InputError(_TOO_DEEP, location) from None
    if strict and _is_too_deep(value):
        raise InputError(_TOO_DEEP, location)
    return value


def iterate_lines(text: str, path: str) -> Iterator[tuple[str, SourceLocation, int]]:
    """Yield each non-blank line of JSON Lines, with its location and the offset of its value."""
    if text.lstrip().startswith("["):
        raise InputError(
            "this is an array; write one object on each line, with no commas between", SourceLocation(path)
        )
    for number, line in enumerate(_LINE.finditer(text), 1):
        if value := line[1].lstrip():
            yield line[1], SourceLocation(path, number), line.end(1) - len(value)


def _suggest_fix(text: str, offset: int) -> str:
    if text.startswith(("//", "/*", "#", "```"), offset):
        return "remove the comment or the ``` line"
    if text[: offset + 1].rstrip("]}").rstrip().endswith(","):
        return "remove the last comma"
    if text.startswith("{", offset):
        return "separate objects by commas in an array, or put each on its own line in a .jsonl file"
    return "check the quotes, commas and brackets"


def _is_too_deep(value: JsonValue, depth: int = 0) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth >= MAX_DEPTH or any(_is_too_deep(each, depth + 1) for each in children)


def iterate_spans(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Yield the span of each element of the valid array at `start`; for an object, of each key and value."""
    offset = start + 1
    while (separators := _SEPARATORS.match(text, offset)) and text[separators.end()] not in "]}":
        offset = _LOOSE.raw_decode(text, separators.end())[1]
        yield separators.end(), offset


def list_members(text: str, start: int) -> list[tuple[str, int, int]]:
    """Return each key of the valid object at `start`, with the span of its value."""
    spans = list(iterate_spans(text, start))
    return [
        (json.loads(text[slice(*key)]), *value) for key, value in zip(spans[::2], spans[1::2], strict=True)
    ]

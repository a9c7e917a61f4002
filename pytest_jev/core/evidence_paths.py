"""Paths into evidence that a question puts in backticks, such as `output.summary` or `items[2].name`."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from pytest_jev.core.scanning import compile_lazily
from pytest_jev.core.serialization import JsonValue

_ROOT = compile_lazily(r"[^\W\d][\w-]*")
_SEGMENT = compile_lazily(r"""\.([\w-]+)|\[(-?\d+|\*?)\]|\["([^"]+)"\]|\['([^']+)'\]""")
_INDEX = compile_lazily(r"-?\d{1,9}")
_WILDCARDS = ("", "*")
_FILE_SUFFIX = compile_lazily(
    r"\.(?:c|cfg|com|cpp|css|csv|go|h|html|ini|io|java|jsonl?|[jt]sx?|lock|md|org|pdf|png|py|rb|rs|rst|sh|sql"
    r"|toml|txt|xml|ya?ml)$"
)
_CODE_ROOTS = frozenset({"console", "os", "re", "self", "subprocess", "sys", "this"})


class EvidencePath(Struct, frozen=True):
    text: str
    root: str
    segments: tuple[str, ...]

    @property
    def is_file_name(self) -> bool:
        return _FILE_SUFFIX.search(self.text) is not None

    @property
    def is_code(self) -> bool:
        """Whether `text` reads as a file name or an identifier, if no evidence is named `root`."""
        return self.is_file_name or self.root in _CODE_ROOTS or not self.root[0].islower()

    def exists_in(self, root_value: JsonValue) -> bool:
        return _has_segments(root_value, self.segments)


def parse_paths(value: JsonValue) -> Iterator[EvidencePath]:
    """Yield each path that a string inside `value` puts in backticks."""
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from parse_paths(child)
    elif isinstance(value, str):
        for text in re.findall(r"`([^`\n]+)`", value):
            root = _ROOT.match(text)
            matches = list(_SEGMENT.finditer(text))
            if root and matches and root[0] + "".join(match[0] for match in matches) == text:
                yield EvidencePath(text, root[0], tuple("".join(match.groups("")) for match in matches))


def _has_segments(value: JsonValue, segments: Sequence[str]) -> bool:
    if not segments:
        return True
    if isinstance(value, str):  # a CSV cell stores a nested value as JSON text
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    segment, *remaining = segments
    if isinstance(value, dict):
        return segment in value and _has_segments(value[segment], remaining)
    if not isinstance(value, list):
        return False
    if _INDEX.fullmatch(segment):
        return -len(value) <= int(segment) < len(value) and _has_segments(value[int(segment)], remaining)
    if segment in _WILDCARDS:
        return not value or any(_has_segments(element, remaining) for element in value)
    # `steps.tool` names a key of the elements, and `steps.length` the size of the list.
    return (segment, remaining) == ("length", []) or any(
        _has_segments(element, segments) for element in value
    )

"""Fast text scanning: lazy patterns, and searches with string methods, which beat a pattern's search."""

import re
from collections.abc import Iterable
from typing import cast


class _LazyPattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, attribute := getattr(re.compile(self._source, self._flags), name))
        return attribute


def compile_lazily[T: (str, bytes)](source: T, flags: int = 0) -> re.Pattern[T]:
    """Return a pattern that is compiled on first use. Most runs use few of the patterns."""
    return cast("re.Pattern[T]", _LazyPattern(source, flags))


def to_ascii_lowercase(text: str) -> str:
    """Return `text` in lower case, with "?" for other scripts. Unlike `str.lower`, this keeps every index."""
    return text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()


def find_keywords(text: str, keywords: Iterable[str]) -> list[int]:
    """Return the sorted offsets at which any of `keywords` starts in `text`."""
    offsets = []
    for keyword in filter(text.__contains__, keywords):
        offset = -1
        while (offset := text.find(keyword, offset + 1)) >= 0:
            offsets.append(offset)
    return sorted(offsets)


class RunFinder:
    """Finds the maximal runs of `min_length` or more `characters`, which must be ASCII."""

    def __init__(self, characters: str, min_length: int) -> None:
        self._table = bytes(ord("x" if chr(code) in characters else " ") for code in range(256))
        self._shortest_run = b"x" * min_length

    def find_spans(self, text: str) -> list[tuple[int, int]]:
        if len(text) < len(self._shortest_run):
            return []
        classes = text.encode("ascii", "replace").translate(self._table) + b" "
        spans, end = [], 0
        while (start := classes.find(self._shortest_run, end)) >= 0:
            spans.append((start, end := classes.find(b" ", start)))
        return spans

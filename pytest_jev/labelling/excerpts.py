"""Extracts the hunks at given locations, so that a reviewer need not read a whole diff."""

import re
from collections.abc import Iterator, Sequence

from pytest_jev.core.diffs import parse_diff

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@.*?(?=^@@|\Z)", re.M | re.S)
_LEADING_CONTEXT = 5  # lines before the located one
_MAX_LINES = 40


def extract_excerpts(diff: str, locations: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each `path:line` that is in `diff`, with the part of its hunk around that line."""
    bodies = {path: file.body for file in parse_diff(diff) for path in file.paths}
    for location in locations:
        path, _, number = location.rpartition(":")
        for hunk in _HUNK.finditer(bodies.get(path, "")) if number.isdecimal() else ():
            start, length = int(hunk[1]), int(hunk[2] or 1)
            if start <= int(number) <= start + max(length, 1):
                yield location, _cut_hunk(hunk[0].splitlines()[1:], int(number) - start)
                break


def _cut_hunk(lines: list[str], offset: int) -> str:
    """`offset` counts the lines of the head version, which exclude removed ones."""
    kept = [index for index, line in enumerate(lines) if not line.startswith("-")]
    first = max(0, (kept[min(offset, len(kept)) - 1] + 1 if offset and kept else 0) - _LEADING_CONTEXT)
    excerpt, omitted_count = lines[first : first + _MAX_LINES], len(lines) - first - _MAX_LINES
    return "\n".join(
        excerpt + ([f"[{omitted_count:,} more lines in the diff below]"] if omitted_count > 0 else [])
    )

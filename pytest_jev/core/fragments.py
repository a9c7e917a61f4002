"""Divides a diff into fragments that can be judged alone: groups of hunks, one hunk, or some of its edits."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, zip_longest

from msgspec import Struct

from pytest_jev.core.diffs import parse_diff
from pytest_jev.core.moves import mark_moves
from pytest_jev.core.scanning import compile_lazily

MAX_BRANCHING = 16  # fragments per split
MAX_SPAN = 3  # lines between the first and last edit of a fragment that needs no further split
CONTEXT_LINES = 3
MAX_ALIGNED_LINES = 2000  # per block; alignment is quadratic at worst, so a longer one is paired in order
_HUNK_START = compile_lazily(r"^(?=@@)", re.M)
_HEADING = compile_lazily(r"@@(?: -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,(\d+))? @@)?(.*)")
_DELETED = compile_lazily(r"^(?:deleted file mode|\+\+\+ /dev/null)", re.M)
_ALIGNMENT_KEYS: Sequence[Callable[[str], object]] = (str.strip, lambda code: re.findall(r"\w+", code)[:1])


class DiffLine(Struct, frozen=True):
    text: str  # with its sign
    index: int  # in the lines of the whole diff
    base_number: int
    head_number: int  # for a removed line, that of the next line in the head version


class Edit(Struct, frozen=True):
    """An added line, a removed line, or a removed line with its replacement."""

    line_number: int
    lines: tuple[DiffLine, ...]


class Hunk(Struct, frozen=True, dict=True):
    """A hunk, or the header of a file that has none, such as a renamed or binary file."""

    file_header: str
    path: str
    is_deleted: bool
    start_index: int  # in the lines of the whole diff
    text: str
    marked_text: str  # after `mark_moves`, so that a moved definition does not read as a removal

    @cached_property
    def lines(self) -> list[DiffLine]:
        """The lines after the heading, with their text as `mark_moves` left it."""
        heading = _HEADING.match(self.text)
        base, head = (int(heading[1]), int(heading[2])) if heading and heading[1] else (1, 1)
        head += bool(heading and heading[3] == "0")  # an empty range names the line before it
        originals = self.text.removesuffix("\n").split("\n")
        lines, offset = [], int(bool(heading))
        for text in self.marked_text.removesuffix("\n").split("\n")[offset:]:
            lines.append(DiffLine(text, self.start_index + offset, base, head))
            sign = originals[offset][:1]
            if text.startswith("\\") and sign != "\\":
                continue  # a note of `mark_moves`
            base, head, offset = (
                base + (sign not in ("+", "\\")),
                head + (sign not in ("-", "\\")),
                offset + 1,
            )
        return lines

    @cached_property
    def edits(self) -> list[Edit]:
        """The edits that are not blank, in order."""
        lines = [line for line in self.lines if not line.text.startswith("\\")]
        head_numbers = [line.head_number for line in lines if not line.text.startswith("-")]
        edits = []
        for is_changed, group in groupby(lines, key=lambda line: line.text.startswith(("+", "-"))):
            block = list(group) if is_changed else []
            removed, added = ([line for line in block if line.text[0] == sign] for sign in "-+")
            number = block[0].head_number if block else 0
            for pair in _align_lines(removed, added, _ALIGNMENT_KEYS):
                # A removal at the end of a file is reported at the last line that remains.
                head_number = min(number, head_numbers[-1] if head_numbers else max(1, number - 1))
                if any(line.text[1:].strip() for line in pair):
                    edits.append(Edit(pair[0].base_number if self.is_deleted else head_number, pair))
                number += pair[-1].text[0] == "+"
        return edits


class Fragment(Struct, frozen=True):
    hunks: Sequence[Hunk]
    edit_range: range | None = None  # the indexes of some edits of a single hunk

    @property
    def edit_indexes(self) -> range:
        return self.edit_range or range(len(self.hunks[0].edits))

    @property
    def edits(self) -> list[Edit]:
        return self.hunks[0].edits[self.edit_indexes.start : self.edit_indexes.stop]

    @property
    def is_minimal(self) -> bool:
        """Whether this is a few edits of one hunk, all within `MAX_SPAN` lines of the first."""
        if len(self.hunks) > 1:
            return False
        numbers = [edit.line_number for edit in self.edits] or [1]
        return len(numbers) <= MAX_SPAN + 1 and numbers[-1] - numbers[0] <= MAX_SPAN

    def split_evenly(self) -> list[Fragment]:
        """Return disjoint fragments: as few as reach single hunks, or single edits, in the fewest splits."""
        if len(self.hunks) > 1:
            width = _compute_width(len(self.hunks))
            return [Fragment(self.hunks[start : start + width]) for start in range(0, len(self.hunks), width)]
        indexes = self.edit_indexes
        width = _compute_width(len(indexes))
        return [
            Fragment(self.hunks, indexes[start : start + width]) for start in range(0, len(indexes), width)
        ]

    def split_with_overlap(self) -> list[Fragment]:
        """Return wider fragments of one hunk that overlap by half, for a flaw that spans several edits."""
        indexes = self.edit_indexes
        step = max(2, _compute_width(len(indexes))) if len(indexes) > 4 else 1
        starts = range(0, len(indexes) - step, step) if len(indexes) > 2 * step else ()
        return [Fragment(self.hunks, indexes[start : start + 2 * step]) for start in starts]

    def format_diff(self) -> str:
        """Return a unified diff of this fragment. Other edits are omitted, and never shown as context."""
        if self.edit_range is None:
            files = groupby(self.hunks, key=lambda hunk: hunk.file_header)
            return "".join(header + "".join(hunk.marked_text for hunk in hunks) for header, hunks in files)
        [hunk] = self.hunks
        selected = {line.index for edit in self.edits for line in edit.lines}
        nearby = range(min(selected) - CONTEXT_LINES, max(selected) + CONTEXT_LINES + 1)
        lines = [
            line
            for line in hunk.lines
            if line.index in selected or (line.index in nearby and line.text.startswith(" "))
        ]
        base_count, head_count = (sum(line.text[0] in signs for line in lines) for signs in ("- ", "+ "))
        base, head = lines[0].base_number - (not base_count), lines[0].head_number - (not head_count)
        section = heading[4] if (heading := _HEADING.match(hunk.text)) else ""
        positions = f"@@ -{max(base, 0)},{base_count} +{max(head, 0)},{head_count} @@{section}\n"
        return hunk.file_header + positions + "".join(f"{line.text}\n" for line in lines)


def parse_hunks(diff: str) -> list[Hunk]:
    """Return the hunks of those files in `diff` that have a path."""
    files = parse_diff(diff)
    paths = [(file.paths or ("",))[-1] for file in files]
    marked_bodies = mark_moves(paths, [file.body for file in files])
    hunks, index = [], 0
    for file, path, marked_body in zip(files, paths, marked_bodies, strict=True):
        index += file.header.count("\n")
        is_deleted = bool(_DELETED.search(file.header))
        for text, marked_text in zip(_split_body(file.body), _split_body(marked_body), strict=True):
            if path:
                hunks.append(Hunk(file.header, path, is_deleted, index, text, marked_text))
            index += text.count("\n")
    return hunks


def _split_body(body: str) -> list[str]:
    return [text for text in _HUNK_START.split(body) if text] or [""]


def _compute_width(count: int) -> int:
    """Return the fragment width for `count` elements. 100 elements take two splits of 10, not of 16 and 7."""
    depth = max(1, math.ceil(math.log2(count) / math.log2(MAX_BRANCHING)))
    return math.ceil(count / math.ceil(math.pow(count, 1 / depth) - 1e-9))


def _align_lines(
    removed: Sequence[DiffLine], added: Sequence[DiffLine], keys: Sequence[Callable[[str], object]]
) -> Iterator[tuple[DiffLine, ...]]:
    """Pair each removed line with its replacement, so that a reworded line does not read as a removal.

    Lines are matched by the first of `keys`, the remainder by the next, and finally by their order.
    """
    if not (keys and removed and added) or len(removed) + len(added) > MAX_ALIGNED_LINES:
        yield from (tuple(filter(None, pair)) for pair in zip_longest(removed, added))
        return
    old, new = ([str(keys[0](line.text[1:])) for line in lines] for lines in (removed, added))
    for tag, old_start, old_stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        remaining_keys = () if tag == "equal" else keys[1:]
        yield from _align_lines(removed[old_start:old_stop], added[new_start:new_stop], remaining_keys)

"""Selects the excerpts of a diff that a question has to read, each with its counterpart on the other side."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec import Struct

from pytest_jev.core.diffs import parse_diff
from pytest_jev.core.hunk_specs import HunkSpec
from pytest_jev.core.languages import TEXT, detect_language
from pytest_jev.core.subjects import match_paths
from pytest_jev.judging.statements import Line, Statement, find_statements, parse_hunk_lines, split_chunks

_MIN_EDIT_SIMILARITY = 0.5  # at which a statement is taken for an edit of another
_MAX_CANDIDATES = 50  # compared with each statement, so that time stays linear in the size of a hunk
_MIN_MOVED_LINES = 4  # at which equal text in another hunk is a move even without a shared neighbour
_REPLACEMENT_LINES = 3
_MIN_UNGUARDED_TOKENS = 4


class Excerpt(Struct, frozen=True):
    path: str
    hunk_index: int  # among all hunks of the diff
    line: int  # in the head version, or 1 if `is_deleted`
    is_deleted: bool  # whether the change deletes the file
    changed_lines: tuple[str, ...]  # with their markers
    code: str  # the side that the question is about
    counterpart: str  # what stands in its place on the other side; empty if nothing does


class Selection(Struct, frozen=True):
    excerpts: Sequence[Excerpt]
    hunk_count: int  # in the diff
    is_diff: bool  # false for text that has neither a file header nor a changed line


class _Hunk(Struct):
    path: str
    index: int
    unmatched_lines: list[Line]  # the other side's changed lines that are in no statement
    is_deleted: bool
    uses_pattern: bool
    statements: list[Statement]  # on the question's side
    others: list[Statement]  # on the other side
    unguarded: list[tuple[Statement, Statement]]  # a line, and the safeguard that it is left over from


def select_excerpts(diff: str, spec: HunkSpec) -> Selection:
    return _Selector(spec).select_excerpts(diff)


class _Selector:
    def __init__(self, spec: HunkSpec) -> None:
        self._spec = spec
        self._marker, self._other_marker = ("+", "-") if spec.side == "added" else ("-", "+")
        self._pattern, self._skip_if, self._skip_within, self._signature, self._safeguard = (
            re.compile(pattern, re.X) if pattern else None
            for pattern in (spec.pattern, spec.skip_if, spec.skip_within, spec.signature, spec.safeguard)
        )

    def select_excerpts(self, diff: str) -> Selection:
        hunks: list[_Hunk] = []
        hunk_count, is_diff = 0, False
        for file in parse_diff(diff):
            path = file.paths[-1] if file.paths else ""
            file_hunks = parse_hunk_lines(file.body) if file.body else []
            is_diff = is_diff or bool(path) or any(line.marker != " " for line in chain(*file_hunks))
            is_deleted = "\n+++ /dev/null" in file.header
            if not self._is_excluded(path, is_deleted=is_deleted):
                for index, lines in enumerate(file_hunks, hunk_count):
                    hunks.append(self._read_hunk(path, index, lines, is_deleted=is_deleted))
            hunk_count += len(file_hunks)
        _cancel_moves(hunks)
        excerpts = [excerpt for hunk in hunks for excerpt in self._build_excerpts(hunk)]
        return Selection(excerpts, hunk_count, is_diff)

    def _is_excluded(self, path: str, *, is_deleted: bool) -> bool:
        spec = self._spec
        if path and spec.exclude and match_paths(spec.exclude, [path]):
            return True
        is_unlisted_text = detect_language(path) == TEXT and TEXT not in spec.languages
        return bool(self._pattern) and (is_unlisted_text or is_deleted)

    def _read_hunk(self, path: str, index: int, lines: list[Line], *, is_deleted: bool) -> _Hunk:
        """Find the statements of both versions, except those that the versions share."""
        pattern = self._pattern if detect_language(path) in self._spec.languages else None
        sides = []
        for marker in (self._marker, self._other_marker):
            version = [line for line in lines if line.marker in (marker, " ")]
            if pattern:
                version = [line for line in version if self._spec.comments or not line.is_comment]
            found = find_statements(version, pattern, self._skip_within) if pattern else split_chunks(version)
            sides.append(list(found))
        statements, others = sides
        unguarded = list(self._find_unguarded(lines, statements)) if pattern else []
        matched = {line for other in others for line in other.lines}
        unmatched = [line for line in lines if line.marker == self._other_marker and line not in matched]
        # Context lines cancel each other first, so that what remains points at a changed line.
        others_by_key: dict[str, list[Statement]] = defaultdict(list)
        for other in sorted(others, key=lambda each: each.anchor.marker == " "):
            others_by_key[other.key].append(other)
        shared: set[Statement] = set()
        for statement in sorted(statements, key=lambda each: each.anchor.marker != " "):
            if others_by_key[statement.key]:
                shared |= {statement, others_by_key[statement.key].pop()}
        statements, others = ([each for each in side if each not in shared] for side in sides)
        return _Hunk(path, index, unmatched, is_deleted, bool(pattern), statements, others, unguarded)

    def _find_unguarded(
        self, lines: Sequence[Line], statements: Sequence[Statement]
    ) -> Iterator[tuple[Statement, Statement]]:
        """Yield each changed line that consists of tokens of the lines it replaces, less their safeguard."""
        if not self._safeguard:
            return
        version = [line for line in lines if line.marker != self._marker and not line.is_comment]
        safeguards: dict[int, list[Statement]] = defaultdict(list)  # by block, as is `tokens`
        for safeguard in find_statements(version, self._safeguard, None):
            if safeguard.anchor.marker != " ":
                safeguards[safeguard.anchor.block].append(safeguard)
        tokens: dict[int, set[str]] = defaultdict(set)
        for line in version:
            if line.marker != " " and line.block in safeguards:
                tokens[line.block] |= Statement([line], line).tokens
        # A line that was only indented again, or that the pattern selects anyway, is not left over.
        known_lines = {line.code for line in version} | {
            line.code for each in statements for line in each.lines
        }
        for line in lines:
            if line.marker != self._marker or line.code in known_lines or self._safeguard.search(line.code):
                continue
            statement = Statement([line], line)
            if len(statement.tokens) >= _MIN_UNGUARDED_TOKENS and statement.tokens <= tokens[line.block]:
                yield (
                    statement,
                    max(safeguards[line.block][:_MAX_CANDIDATES], key=statement.measure_similarity),
                )

    def _build_excerpts(self, hunk: _Hunk) -> Iterator[Excerpt]:
        yield from (_create_excerpt(hunk, *pair) for pair in hunk.unguarded)
        edits = _pair_edits(hunk.statements, hunk.others)
        paired = set(edits.values())
        unpaired = [other for other in hunk.others if other not in paired]
        for statement in hunk.statements:
            if hunk.uses_pattern and self._skip_if and self._skip_if.search(statement.text):
                continue
            candidates = [edits[statement]] if statement in edits else unpaired[:_MAX_CANDIDATES]
            if hunk.uses_pattern and (equivalent := self._find_equivalent(statement, candidates)):
                if statement not in edits:
                    unpaired.remove(equivalent)
                continue
            candidates = candidates or self._list_replacements(statement, hunk)
            counterpart = max(candidates, key=statement.measure_similarity, default=None)
            yield _create_excerpt(hunk, statement, counterpart)

    def _find_equivalent(self, statement: Statement, candidates: Sequence[Statement]) -> Statement | None:
        """Return a candidate that has the same matches of the pattern and the signature as `statement`."""
        if not (self._pattern and self._signature):
            return None
        patterns = self._pattern, self._signature

        def list_matches(each: Statement) -> list[list[str]]:
            return [[found[0] for line in each.lines for found in p.finditer(line.code)] for p in patterns]

        expected = list_matches(statement)
        return next((each for each in candidates if list_matches(each) == expected), None)

    def _list_replacements(self, statement: Statement, hunk: _Hunk) -> list[Statement]:
        """Return the code added in place of a removed statement: it may do the same job in other words."""
        if self._spec.side == "added":
            return []
        blocks = {line.block for line in statement.lines if line.marker == "-"}
        added = [line for line in hunk.unmatched_lines if line.block in blocks and not line.is_comment]
        if not added:
            return []
        scores = [statement.measure_similarity(Statement([line], line)) for line in added[:_MAX_CANDIDATES]]
        start = scores.index(max(scores))
        return [Statement(added[start : start + _REPLACEMENT_LINES], added[start])]


def _cancel_moves(hunks: Sequence[_Hunk]) -> None:
    """Drop the statements that move between hunks with the code around them.

    A short statement that moves alone, such as a decorator, counts as removed from its function.
    """
    others_by_key: dict[tuple[str, object], list[Statement]] = defaultdict(list)
    for hunk in hunks:
        for other in hunk.others:
            for key in _list_move_keys(other, hunk):
                others_by_key[key].append(other)
    moved: set[Statement] = set()
    for hunk in hunks:
        for statement in hunk.statements:
            for key in _list_move_keys(statement, hunk):
                candidates = others_by_key[key]
                while candidates and candidates[-1] in moved:
                    candidates.pop()
                if candidates and statement not in moved:
                    moved |= {statement, candidates.pop()}
    for hunk in hunks:
        hunk.statements = [each for each in hunk.statements if each not in moved]
        hunk.others = [each for each in hunk.others if each not in moved]


def _list_move_keys(statement: Statement, hunk: _Hunk) -> list[tuple[str, object]]:
    if not hunk.uses_pattern and len(statement.lines) >= _MIN_MOVED_LINES:
        return [(statement.key, None)]
    return [(statement.key, neighbour) for neighbour in sorted(statement.neighbours)]


def _pair_edits(statements: Sequence[Statement], others: Sequence[Statement]) -> dict[Statement, Statement]:
    """Pair each statement with the one that it is an edit of, the most similar pairs first."""
    scored = []
    for index, statement in enumerate(statements):
        start = max(0, index * len(others) // len(statements) - _MAX_CANDIDATES // 2)
        for other in others[start : start + _MAX_CANDIDATES]:
            if (similarity := statement.measure_similarity(other)) >= _MIN_EDIT_SIMILARITY:
                scored.append((similarity, statement, other))
    edits: dict[Statement, Statement] = {}
    paired: set[Statement] = set()
    for _, statement, other in sorted(scored, key=lambda each: -each[0]):
        if statement not in edits and other not in paired:
            edits[statement] = other
            paired.add(other)
    return edits


def _create_excerpt(hunk: _Hunk, statement: Statement, counterpart: Statement | None) -> Excerpt:
    lines = [*statement.lines, *(counterpart.lines if counterpart else ())]
    changed = sorted((line for line in lines if line.marker != " "), key=lambda line: line.marker == "+")
    shown = tuple(line.marker + " " * line.indent + line.code for line in changed)
    anchor = counterpart.anchor if counterpart and statement.anchor.marker == " " else statement.anchor
    counterpart_text = counterpart.text if counterpart else ""
    return Excerpt(
        hunk.path, hunk.index, anchor.number, hunk.is_deleted, shown, statement.text, counterpart_text
    )

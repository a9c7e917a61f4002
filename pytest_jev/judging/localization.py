"""Finds the lines of a diff that show a flaw by themselves, by judging ever smaller fragments.

Each round splits the fragments that showed the flaw, and judges the pieces of all searches concurrently.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import replace
from functools import cache

from msgspec import Struct

from pytest_jev.core.answers import Answer, NoGrade
from pytest_jev.core.diffs import list_paths
from pytest_jev.core.fragments import MAX_SPAN, Fragment, Hunk, parse_hunks
from pytest_jev.core.locations import MAX_LOCATIONS, FlawLocation, create_location
from pytest_jev.core.queries import Query
from pytest_jev.core.questions import FIXTURE
from pytest_jev.core.serialization import format_value
from pytest_jev.core.verdicts import Result, Verdict, decide_verdict
from pytest_jev.engines.protocol import Limits
from pytest_jev.judging.batching import Request, plan_requests
from pytest_jev.judging.dispatcher import Exchange

type _Answers = Mapping[tuple[str, str], Sequence[Answer | NoGrade]]  # by fragment text and query key


class _Candidate(Struct, frozen=True):
    """A fragment that shows the flaw."""

    fragment: Fragment
    p: float
    needs_overlap: bool = False  # no disjoint piece of it shows the flaw


def is_locatable(result: Result) -> bool:
    """Return whether `result` is a fail or a hold that one part of a change's diff can cause."""
    question = result.question
    return (
        result.verdict in (Verdict.FAIL, Verdict.HELD)
        and result.p is not None
        and result.p < result.rule.pass_threshold
        and question.parts == "worst"
        and question.bank in ("", FIXTURE)
        and isinstance(result.query.evidence.get("diff"), str)
    )


class Locator(Struct):
    """Locates the flaws of one subject."""

    limits: Limits
    send_requests: Callable[[Sequence[Request]], list[list[Exchange]]]  # returns each request's exchanges
    answer_code_query: Callable[[Query], Answer | NoGrade]
    unmasked_queries: Mapping[str, Query]  # of code questions, by query key
    rounds: list[list[Exchange]] = []

    def __repr__(self) -> str:
        return "Locator()"  # a traceback must not show the unmasked evidence

    def locate_flaws(self, results: Iterable[Result]) -> dict[str, tuple[FlawLocation, ...]]:
        """Return the locations of `results`, which must be locatable, by query key."""
        parse = cache(parse_hunks)
        searches = [
            _Search(result, self.unmasked_queries.get(result.query.key, result.query), parse)
            for result in results
        ]
        while active := [search for search in searches if search.pending]:
            answers = self._fetch_answers([query for search in active for query in search.build_queries()])
            for search in active:
                search.apply_answers(answers)
        return {search.query.key: search.build_locations() for search in searches}

    def _fetch_answers(self, queries: Sequence[Query]) -> _Answers:
        """Queries about the same fragment share a request."""
        answers: dict[tuple[str, str], list[Answer | NoGrade]] = defaultdict(list)
        queries_by_diff: dict[str, dict[str, Query]] = defaultdict(dict)
        for query in queries:
            if query.question.needs_engine:
                queries_by_diff[_get_diff(query)][query.key] = query
            else:
                answers[_get_diff(query), query.key].append(self.answer_code_query(query))
        requests = [
            (diff, request)
            for diff, by_key in queries_by_diff.items()
            for request in plan_requests([*by_key.values()], list_paths(diff), self.limits).requests
        ]
        if requests:
            groups = self.send_requests([request for _, request in requests])
            self.rounds.append([exchange for group in groups for exchange in group])
            for (diff, _), group in zip(requests, groups, strict=True):
                for key, answer in (pair for exchange in group for pair in exchange.answers.items()):
                    answers[diff, key].append(answer)
        return answers


class _Search:
    """The search for the flaws of one result. `query` is its query, unmasked for a code question."""

    def __init__(self, result: Result, query: Query, parse: Callable[[str], list[Hunk]]) -> None:
        self.query, self._result, self._parse = query, result, parse
        self.pending: list[_Candidate] = []
        self._found: list[_Candidate] = []
        self._splits: list[tuple[_Candidate, list[tuple[Fragment, str]]]] = []
        if hunks := parse(_get_diff(query)):
            self._add_candidates([_Candidate(Fragment(hunks), result.p or 0.0)])

    def build_queries(self) -> list[Query]:
        """Split the pending candidates, and return a query for each piece."""
        self._splits = []
        for candidate in self.pending:
            fragment = candidate.fragment
            pieces = fragment.split_with_overlap() if candidate.needs_overlap else fragment.split_evenly()
            self._splits.append((candidate, [(piece, piece.format_diff()) for piece in pieces]))
        diffs = (diff for _, pieces in self._splits for _, diff in pieces)
        return [replace(self.query, evidence={**self.query.evidence, "diff": diff}) for diff in diffs]

    def apply_answers(self, answers: _Answers) -> None:
        """Replace each pending candidate with its pieces that show the flaw."""
        self.pending, rule = [], self._result.rule
        for parent, pieces in self._splits:
            flawed = []
            for piece, diff in pieces:
                p = decide_verdict(self.query, rule, [answers[diff, self.query.key]]).p
                if p is None and self.query.question.needs_engine:  # a function may reject a fragment
                    self.pending, self._found = [], []
                    return
                if p is not None and p < rule.pass_threshold:
                    flawed.append(_Candidate(piece, p))
            if len(parent.fragment.hunks) > 1:
                self._add_candidates(self._drop_holds(flawed))
            else:
                self._narrow_candidate(parent, flawed)
        self.pending = _select_worst(self.pending)

    def build_locations(self) -> tuple[FlawLocation, ...]:
        """The path and the lines come from the masked diff, at the same indexes as in the searched one."""
        masked_diff = _get_diff(self._result.query)
        if not self._found or masked_diff.count("\n") != _get_diff(self.query).count("\n"):
            return ()
        masked_lines = masked_diff.split("\n")
        paths = {hunk.start_index: hunk.path for hunk in self._parse(masked_diff)}
        locations = []
        for candidate in _select_worst(_merge_adjacent(self._drop_holds(self._found))):
            [hunk], edits = candidate.fragment.hunks, candidate.fragment.edits
            number = edits[0].line_number if edits else hunk.lines[0].head_number if hunk.lines else 1
            indexes = sorted(line.index for edit in edits for line in edit.lines)
            lines = [masked_lines[index] for index in indexes]
            if path := paths.get(hunk.start_index):
                locations.append(
                    create_location(path, number, lines, candidate.p, is_deleted=hunk.is_deleted)
                )
        return tuple(locations)

    def _narrow_candidate(self, parent: _Candidate, pieces: list[_Candidate]) -> None:
        """Replace `parent`, a part of one hunk, with those `pieces` whose verdict is at least as bad."""
        pieces = [piece for piece in self._drop_holds([parent, *pieces]) if piece is not parent]
        if pieces:
            self._add_candidates(_drop_overlaps(pieces))
        elif not parent.needs_overlap and parent.fragment.split_with_overlap():
            self.pending.append(replace(parent, needs_overlap=True))
        else:
            self._found.append(parent)

    def _add_candidates(self, candidates: Iterable[_Candidate]) -> None:
        for candidate in candidates:
            (self._found if candidate.fragment.is_minimal else self.pending).append(candidate)

    def _drop_holds(self, candidates: list[_Candidate]) -> list[_Candidate]:
        """Return the `candidates` that fail, or all of them if none does."""
        return [each for each in candidates if each.p < self._result.rule.fail_threshold] or candidates


def _get_diff(query: Query) -> str:
    return format_value(query.evidence.get("diff"))


def _get_position(candidate: _Candidate) -> tuple[int, int]:
    fragment = candidate.fragment
    return fragment.hunks[0].start_index, fragment.edit_range.start if fragment.edit_range else 0


def _select_worst(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """Return up to `MAX_LOCATIONS` candidates, lowest p first. No hunk has a second before each has one."""
    ordered = sorted(candidates, key=lambda candidate: (candidate.p, _get_position(candidate)))
    counts: Counter[int] = Counter()
    ranks = []
    for index, candidate in enumerate(ordered):
        counts[hunk_index := candidate.fragment.hunks[0].start_index] += 1
        ranks.append((counts[hunk_index], index))
    return [ordered[index] for index in sorted(index for _, index in sorted(ranks)[:MAX_LOCATIONS])]


def _drop_overlaps(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """Of overlapping candidates in one hunk, keep the worst, or the later: it starts nearer to the flaw."""
    kept: list[_Candidate] = []
    for candidate in sorted(candidates, key=lambda each: (each.p, -each.fragment.edit_indexes.start)):
        if all({*candidate.fragment.edit_indexes}.isdisjoint(each.fragment.edit_indexes) for each in kept):
            kept.append(candidate)
    return kept


def _merge_adjacent(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """Merge the candidates that are consecutive edits on nearby lines of one hunk."""
    merged: list[_Candidate] = []
    for candidate in sorted(candidates, key=_get_position):
        first, second = merged[-1].fragment if merged else None, candidate.fragment
        if (
            first
            and first.hunks[0] is second.hunks[0]
            and first.edit_indexes.stop == second.edit_indexes.start
            and second.edits[0].line_number - first.edits[-1].line_number <= MAX_SPAN
        ):
            fragment = Fragment(first.hunks, range(first.edit_indexes.start, second.edit_indexes.stop))
            merged[-1] = _Candidate(fragment, min(merged[-1].p, candidate.p))
        else:
            merged.append(candidate)
    return merged

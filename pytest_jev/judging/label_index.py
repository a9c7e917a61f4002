"""Finds the stored labels and waivers that decide a query."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import replace
from functools import cached_property, partial

from msgspec import Struct

from pytest_jev.core.cases import Case, Label, Waiver
from pytest_jev.core.change_identity import ChangeIdentity, is_same_edit
from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.queries import Query, QueryBuilder
from pytest_jev.core.questions import Question
from pytest_jev.core.serialization import JsonValue, format_value
from pytest_jev.core.subjects import CHANGE_EVIDENCE, Subject
from pytest_jev.core.thresholds import Rules
from pytest_jev.core.verdicts import Result, Verdict, apply_labels, apply_waivers, build_composite_query
from pytest_jev.engines.factory import list_api_keys
from pytest_jev.judging.label_key import hash_secret
from pytest_jev.judging.masking import mask_subject
from pytest_jev.judging.wordings import Wording, Wordings, describe_outdated
from pytest_jev.parsers.project import Project
from pytest_jev.sources.banks import complete_subject


class IndexedLabel(Struct, frozen=True):
    case: Case
    label: Label
    evidence_hash: str  # the one that `label` stores, or else that of the case's subject

    @property
    def key(self) -> tuple[str, str]:
        return self.label.question, self.evidence_hash


class LabelIndex:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._error = ""
        self.wordings = Wordings(project)
        self._identities: dict[tuple[SourceLocation, str], ChangeIdentity] = {}
        self._current: tuple[Subject, ChangeIdentity] | None = None
        self._recomputed: dict[tuple[SourceLocation, str, str], set[str]] = {}

    def apply_labels(self, result: Result) -> Result:
        """Return `result` as the stored labels, and then the stored waivers, decide it."""
        result = self._apply_stored_labels(result)
        return apply_waivers(result, self.find_waivers(result.query)) if self._waiver_index else result

    def find_waivers(self, query: Query) -> list[Waiver]:
        """Return the waivers of `query`. Like a label, a waiver lapses with the evidence or the wording."""
        question, subject = query.question, query.subject
        return [
            waiver
            for case, waiver in self._waiver_index.get((question.id, query.evidence_hash), ())
            if (not waiver.fingerprint or self.wordings.is_equivalent(waiver.fingerprint, question))
            and not (
                subject and is_change_scoped(query) and not self._is_same_change(case, waiver.change, subject)
            )
        ]

    def _apply_stored_labels(self, result: Result) -> Result:
        matches = self._match_query(result.query)
        try:
            if self._error and result.verdict is not Verdict.SKIPPED:
                raise InputError(self._error)  # the unreadable file may have a label that fails this query
            result = apply_labels(result, self._select_current(matches, result.question))
        except InputError as error:
            return Result(replace(result.query, evidence_hash=""), result.rule, Verdict.NO_GRADE, str(error))
        if result.label or not matches or result.verdict in (Verdict.SKIPPED, Verdict.PROPOSED):
            return result
        wording = self._find_outdated(matches[-1], result.question)
        assert wording is not None  # a label with the current wording would have decided
        reason = result.reason or (result.answer.reason if result.answer else "")
        notice = describe_outdated(result.question.id, wording)
        return replace(result, reason=f"{reason}; {notice}" if reason else notice)

    def find_labels(self, query: Query, *, any_change: bool = False) -> list[Label]:
        """Return the labels that decide `query`. With `any_change`, also other changes' on this evidence."""
        return self._select_current(self._match_query(query, any_change=any_change), query.question)

    def find_related(self, subject: Subject, label: Label) -> list[Label]:
        """Return the stored labels that decide the same item as `label`, which is about `subject`."""
        matches, rules = self.index.get((label.question, label.evidence_hash), []), self._project.rules
        if (question := rules.questions.get(label.question)) is None:
            return [match.label for match in matches if match.label.fingerprint in ("", label.fingerprint)]
        if not question.bank and not reads_diff(question, rules):
            identity = ChangeIdentity.from_subject(subject, label.change)
            matches = [
                match
                for match in matches
                if self._get_identity(match.case, match.label.change).includes(identity)
            ]
        return self._select_current(matches, question)

    def list_current(self, predicate: Callable[[Label], bool] = bool) -> list[IndexedLabel]:
        """Return the labels that meet `predicate`, with repeats, except those for an outdated wording."""
        questions = self._project.rules.questions
        return [
            entry
            for case in self._project.cases
            for entry in _index_labels(case, self._project)
            if predicate(entry.label)
            and not (
                (question := questions.get(entry.label.question)) and self._find_outdated(entry, question)
            )
        ]

    @cached_property
    def index(self) -> dict[tuple[str, str], list[IndexedLabel]]:
        """The labels that can decide a query, by question id and evidence hash."""
        index = defaultdict(list)
        for case in self._cases:
            for entry in _index_labels(case, self._project):
                if entry.evidence_hash and not entry.label.repeat:
                    index[entry.key].append(entry)
        return dict(index)

    @property
    def has_cases(self) -> bool:
        return bool(self._cases)

    @cached_property
    def _cases(self) -> list[Case]:
        try:
            return self._project.cases
        except InputError as error:
            self._error = str(error)
            return []

    @cached_property
    def _waiver_index(self) -> dict[tuple[str, str], list[tuple[Case, Waiver]]]:
        index = defaultdict(list)
        for case in self._cases:
            for waiver in case.waivers:
                index[waiver.question, waiver.evidence_hash].append((case, waiver))
        return index

    @cached_property
    def _subject_index(self) -> dict[tuple[str, str], list[IndexedLabel]]:
        """The labels that store both a hash and a subject, by question id and by subject id or path."""
        index = defaultdict(list)
        for entry in (entry for entries in self.index.values() for entry in entries):
            subject = entry.case.subject
            if entry.label.evidence_hash and subject.evidence:
                for key in (subject.id, *subject.paths):
                    index[entry.label.question, key].append(entry)
        return index

    def _find_outdated(self, entry: IndexedLabel, question: Question) -> Wording | None:
        return self.wordings.find_outdated(entry.case, entry.label, question)

    def _select_current(self, matches: Sequence[IndexedLabel], question: Question) -> list[Label]:
        return [match.label for match in matches if not self._find_outdated(match, question)]

    def _match_query(self, query: Query, *, any_change: bool = False) -> list[IndexedLabel]:
        """Return the labels on the evidence of `query`, under any wording."""
        question, subject = query.question, query.subject
        matches = self.index.get((question.id, query.evidence_hash), [])
        if subject is None or not self.index:
            return matches
        if is_change_scoped(query) and not any_change:
            matches = [
                match for match in matches if self._is_same_change(match.case, match.label.change, subject)
            ]
        candidates = {
            id(entry): entry
            for key in ((subject.id,) if question.bank else (subject.id, *subject.paths))
            for entry in self._subject_index.get((question.id, key), ())
            if entry.evidence_hash != query.evidence_hash
        }
        return matches + [
            entry
            for entry in candidates.values()
            if (question.bank or self._is_same_change(entry.case, entry.label.change, subject))
            and query.evidence_hash in self._recompute_hashes(entry, question, subject)
        ]

    def _is_same_change(self, case: Case, signature: str, subject: Subject) -> bool:
        if self._current is None or self._current[0] is not subject:
            self._current = subject, ChangeIdentity.from_subject(subject)
        return self._get_identity(case, signature).includes(self._current[1])

    def _get_identity(self, case: Case, signature: str) -> ChangeIdentity:
        key = case.location, signature
        if key not in self._identities:
            self._identities[key] = ChangeIdentity.from_subject(case.subject, signature)
        return self._identities[key]

    def _recompute_hashes(self, entry: IndexedLabel, question: Question, current: Subject) -> set[str]:
        """Return the evidence hashes of the stored subject under the current parsing and masking.

        They differ from the stored hash if the version that stored the label derived other evidence.
        """
        subject, item = entry.case.subject, entry.label.item
        stored_diff, diff = subject.evidence.get("diff"), current.evidence.get("diff")
        if (
            not question.bank
            and isinstance(stored_diff, str)
            and isinstance(diff, str)
            and "\r" in stored_diff
        ):
            subject = subject.add_evidence(diff=diff) if is_same_edit(stored_diff, diff) else subject
            return _compute_hashes(subject, item, question, self._project)
        key = entry.case.location, item, self._project.rules.compute_fingerprint(question)
        if key not in self._recomputed:
            self._recomputed[key] = _compute_hashes(subject, item, question, self._project)
        return self._recomputed[key]


def is_change_scoped(query: Query) -> bool:
    """Return whether unrelated changes can share the evidence of `query`, as they share a template."""
    return not query.question.bank and "diff" not in (query.evidence or {})


def reads_diff(question: Question, rules: Rules) -> bool:
    """Return whether a question about the change reads its diff, where no subject is available."""
    if question.weights:
        return any(reads_diff(rules.questions[member], rules) for member in question.weights)
    names = {*question.required_evidence, *set(question.mentioned_evidence).intersection(CHANGE_EVIDENCE)}
    return not names or "diff" in names


def prepare_subject(subject: Subject, project: Project, bank: str) -> Subject:
    """Return a stored subject as the gate would judge it: with derived evidence, and masked."""
    subject = complete_subject(subject, project, bank)
    return mask_subject(subject, list_api_keys(), partial(hash_secret, project))


def build_label_queries(builder: QueryBuilder, question: Question, rules: Rules) -> Sequence[Query]:
    """Return the queries that a label on `question` can decide. A composite has one."""
    if not question.weights:
        return builder.build_queries(question)
    members = (query for id in question.weights for query in builder.build_queries(rules.questions[id]))
    return [build_composite_query(question, members)]


def _index_labels(case: Case, project: Project) -> Iterator[IndexedLabel]:
    builders: dict[str, QueryBuilder] = {}
    for label in () if case.inject else case.labels:  # a flaw to inject is not a subject of its own
        question = project.rules.questions.get(label.question)
        if label.evidence_hash or question is None:
            yield IndexedLabel(case, label, label.evidence_hash)
            continue
        if question.bank not in builders:
            builders[question.bank] = QueryBuilder(prepare_subject(case.subject, project, question.bank))
        for query in build_label_queries(builders[question.bank], question, project.rules):
            if label.item in ("", query.item):
                yield IndexedLabel(case, label, query.evidence_hash)


def _compute_hashes(stored: Subject, item: str, question: Question, project: Project) -> set[str]:
    evidence = dict(stored.evidence)
    if not question.bank and "description" in evidence:
        evidence.pop("criteria", None)  # derived again from the description
    subject = prepare_subject(replace(stored, evidence=evidence), project, question.bank)
    if (subject.evidence.keys() - stored.evidence.keys()) & question.evidence_names:
        return set()  # the question reads an evidence file that the labeller did not see
    queries = build_label_queries(QueryBuilder(subject), question, project.rules)
    if item and not question.bank and question.for_each == "criteria":
        # A criterion's index depends on the parser, so the label follows its text.
        stored_queries = QueryBuilder(prepare_subject(stored, project, "")).build_queries(question)
        elements = [_normalize_element(query.element) for query in stored_queries if query.item == item]
        queries = [query for query in queries if query.item and _normalize_element(query.element) in elements]
    else:
        queries = [query for query in queries if query.item == item]
    return {query.evidence_hash for query in queries if query.evidence_hash}


def _normalize_element(element: JsonValue) -> str:
    """Return the element's text without Markdown emphasis and differences in whitespace."""
    return " ".join(re.sub(r"[*_`]", "", format_value(element)).split())

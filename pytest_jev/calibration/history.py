"""Derives cases from merged changes: good ones as they are, and bad ones by injection or by a control."""

import random
from collections import defaultdict
from collections.abc import Sequence
from copy import replace

from msgspec import Struct
from msgspec.structs import asdict

from pytest_jev.calibration import injection
from pytest_jev.calibration.observations import JobSet, Observation, Observations, Observer
from pytest_jev.calibration.sampling import MAX_CONTROL_PAIRS, build_control_report, is_labelled_good
from pytest_jev.core.cases import Case, Label
from pytest_jev.core.questions import Control, Question
from pytest_jev.core.serialization import compute_hash, format_line
from pytest_jev.core.subjects import Subject, match_paths
from pytest_jev.judging.controls import mutate_subjects
from pytest_jev.sources.history import MergedChange
from pytest_jev.storage.run_records import AnswerRow, CaseRow, ExcludedCase


class _Flaw(Struct, frozen=True):
    """One bad case, however many changes it is inserted into."""

    name: str
    label: Label
    holdout: bool
    job_keys: list[str]


class HistorySampler:
    def __init__(self, job_set: JobSet, changes: Sequence[MergedChange], *, is_minimal: bool) -> None:
        """With `is_minimal`, a bad case is asked only its own question, not the gate's whole request."""
        self._job_set, self._project, self._is_minimal = job_set, job_set.project, is_minimal
        self.changes = {change.subject.id: change for change in changes}
        self.job_keys = {name: job_set.add_job(each.subject, "") for name, each in self.changes.items()}
        self._subjects = sorted((change.subject for change in changes), key=lambda subject: subject.diff_size)
        # Each of these is keyed by question id.
        self._flaws: dict[str, list[_Flaw]] = defaultdict(list)
        self._excluded: dict[str, list[ExcludedCase]] = defaultdict(list)
        self._controls: dict[str, list[tuple[str, str]]] = {}  # a change's name, and its mutated job's key
        self._sources: dict[str, str] = {}
        for question in self._project.rules.questions.values():
            if question.expect is not None:
                self._add_bad_cases(question)

    def add_observations(self, observer: Observer, observations: Observations) -> None:
        """Add the rows of the merged changes and flaws to `observations`, which has the labelled cases."""
        question_id = observer.question.id
        observations.excluded += self._excluded[question_id]
        if observer.question.bank or not self.changes:
            return
        observations.injection_source = self._sources.get(question_id, "")
        originals = self._add_merged_changes(observer, observations)
        for flaw in self._flaws[question_id]:
            _add_flaw_row(flaw, observer, observations)
        if question_id in self._controls:
            pairs = (
                (originals.get(name), observer.observe_job(key)) for name, key in self._controls[question_id]
            )
            answers = [(first.answer, second.answer) for first, second in pairs if first and second]
            observations.control = build_control_report(observer.question, answers)

    def _add_bad_cases(self, question: Question) -> None:
        own = [case for case in self._project.cases if case.inject]
        packaged = injection.read_pack_flaws(question) if self.changes else []
        keys = set()
        for case in (*own, *packaged):
            for label in (label for label in case.labels if label.question == question.id):
                key = injection.compute_flaw_key(case.subject)
                if reason := self._get_exclusion_reason(case, label, question):
                    self._excluded[question.id].append(ExcludedCase(case=case.subject.id, reason=reason))
                elif key not in keys:
                    keys.add(key)
                    hosts = injection.select_hosts(self._subjects, key)
                    job_keys = [
                        self._add_job(injection.inject_flaw(host, case.subject), question) for host in hosts
                    ]
                    self._flaws[question.id].append(_Flaw(case.subject.id, label, case.holdout, job_keys))
        if self._flaws[question.id]:
            self._sources[question.id] = "injected flaws" + (
                " (model-written, from the pack)" if packaged else ""
            )
        if question.control and self.changes and not question.bank:
            self._add_controls(question, question.control)

    def _get_exclusion_reason(self, case: Case, label: Label, question: Question) -> str:
        if question.bank:
            return "a flaw can be injected only for a question about the change"
        if not self.changes:
            return "a flaw is injected only with --jev-history"
        if is_labelled_good(label, question, case.subject):
            return "a flaw to inject must be labelled fail"
        if (
            question.paths
            and "diff" in case.subject.evidence
            and not match_paths(question.paths, case.subject.paths)
        ):
            return "its diff has no file that the question's `paths` match"
        return ""

    def _add_controls(self, question: Question, control: Control) -> None:
        """Mutate a sample of the changes. Without flaws to inject, the copies are the bad cases."""
        subjects = random.Random(0).sample(self._subjects, len(self._subjects))
        copies = mutate_subjects(subjects, control, self._project.layout.root)
        pairs = [(subject, copy) for subject, copy in zip(subjects, copies, strict=True) if not copy.error]
        jobs = [(subject.id, self._add_job(copy, question)) for subject, copy in pairs[:MAX_CONTROL_PAIRS]]
        if jobs:
            self._controls[question.id] = jobs
        if jobs and not self._flaws[question.id]:
            label = Label(question.id, "fail", reason=f"mutated by the control: {control}")
            self._flaws[question.id] = [_Flaw(f"{name}[mutated]", label, False, [key]) for name, key in jobs]
            self._sources[question.id] = f"changes mutated by its control ({control})"

    def _add_job(self, subject: Subject, question: Question) -> str:
        is_independent = self._is_minimal and not (question.only_if or question.weights)
        return self._job_set.add_job(subject, "", [question] if is_independent else ())

    def _add_merged_changes(self, observer: Observer, observations: Observations) -> dict[str, Observation]:
        """A merged change is good unless a label, of any origin, says otherwise."""
        by_hash = {row.evidence_hash: row for row in (*observations.rows, *observations.regression)}
        reviews = index_reviews(self._project.cases, observer.question)
        applicable, rows = {}, []
        for name, job_key in self.job_keys.items():
            observation = observer.observe_job(job_key)
            if not (observation and observation.is_applicable):
                observations.inapplicable_count += 1
                continue
            applicable[name] = observation
            if not observation.answer.samples:
                reason = observation.result.reason
                observations.unanswered.append(ExcludedCase(case=name, good=True, reason=reason))
                continue
            labelled = by_hash.get(observation.answer.evidence_hash)
            row = CaseRow(
                case=name,
                good=reviews.get(name, labelled.good if labelled else True),
                holdout=bool(labelled and labelled.holdout),
                baseline=labelled.baseline if labelled else "",
                origin="merged",
                is_reviewed=name in reviews or labelled is not None,
                diff_size=self.changes[name].subject.diff_size,
                **asdict(replace(observation.answer, confidence=None)),
            )
            rows.append(row)
        # A good label on a merged change, or on another push of its pull request, adds no second case.
        names = {*self.changes, *(change.request_id for change in self.changes.values() if change.request_id)}
        hashes = {row.evidence_hash for row in rows}
        observations.rows = [
            row
            for row in observations.rows
            if not row.good
            or row.origin == "audit"
            or (row.case not in names and row.evidence_hash not in hashes)
        ]
        audited = {key for row in observations.rows if row.good for key in (row.case, row.evidence_hash)}
        observations.rows += (
            row
            for row in rows
            if row.good
            and audited.isdisjoint((row.case, row.evidence_hash, self.changes[row.case].request_id))
        )
        observations.history = rows
        return applicable


def index_reviews(cases: Sequence[Case], question: Question) -> dict[str, bool]:
    """Return, by case id, whether every label for `question` is a pass. For a review, the id is a commit."""
    reviews: dict[str, bool] = {}
    for case in cases:
        for label in (label for label in case.labels if label.question == question.id and not label.repeat):
            is_good = is_labelled_good(label, question, case.subject)
            reviews[case.subject.id] = reviews.get(case.subject.id, True) and is_good
    return reviews


def _add_flaw_row(flaw: _Flaw, observer: Observer, observations: Observations) -> None:
    """Add one row, whose samples are the answers at every insertion."""
    insertions = [each for each in map(observer.observe_job, flaw.job_keys) if each and each.is_applicable]
    if not insertions:
        observations.excluded.append(ExcludedCase(case=flaw.name, reason="not applicable in any change"))
        return
    answer = AnswerRow(
        compute_hash([each.answer.evidence_hash for each in insertions]),
        [p for each in insertions for p in each.answer.samples],
        insertions[0].answer.selected_option,
    )
    if not all(each.answer.samples for each in insertions):
        answer = observer.restore_answer(answer)
    if not answer.samples:
        reason = insertions[0].result.reason
        observations.unanswered.append(ExcludedCase(case=flaw.name, good=False, reason=reason))
        return
    row = CaseRow(
        case=flaw.name,
        good=False,
        holdout=flaw.holdout,
        severity=flaw.label.severity,
        reason=format_line(flaw.label.reason, 200),
        origin="injected",
        **asdict(answer),
    )
    observations.rows.append(row)

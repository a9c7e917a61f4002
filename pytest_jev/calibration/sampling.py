"""Builds the jobs for the labelled and known-bad cases, and pairs each answer with its label."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import replace

from msgspec import Struct
from msgspec.structs import asdict

from pytest_jev.calibration.observations import JobSet, Observation, Observations, Observer, shorten_option
from pytest_jev.core.cases import SEVERITIES, Case, Label
from pytest_jev.core.change_identity import get_request_id
from pytest_jev.core.errors import InputError
from pytest_jev.core.queries import Query, QueryBuilder
from pytest_jev.core.questions import Control, Question, match_option
from pytest_jev.core.serialization import format_line
from pytest_jev.core.subjects import Subject
from pytest_jev.core.thresholds import WEAKENED
from pytest_jev.judging.controls import ControlPair, measure_separation, mutate_subjects
from pytest_jev.judging.wordings import Wordings, describe_outdated
from pytest_jev.storage.run_records import AnswerRow, CaseRow, ControlReport, ExcludedCase

MAX_CONTROL_PAIRS = 30  # per question
# These labels are on cases that were selected without regard to the judge's answer, in order of precedence.
# Any other selection biases the thresholds and the rates.
FITTED_ORIGINS = ("audit", "history", "injected", "unknown")


class _LabelledJob(Struct, frozen=True):
    case: Case
    label: Label
    job_key: str
    good: bool


class Sampler:
    def __init__(self, job_set: JobSet) -> None:
        self._job_set, self.project = job_set, (project := job_set.project)
        self.unknown_questions: set[str] = set()
        # Each of these is keyed by question id.
        self._labelled: dict[str, list[_LabelledJob]] = defaultdict(list)
        self._excluded: dict[str, list[ExcludedCase]] = defaultdict(list)
        self._known_bad: dict[str, list[tuple[str, bool, str]]] = defaultdict(list)  # name, good, job key
        self._controls: dict[str, list[tuple[str, str]]] = {}  # the original and the mutated job's keys
        self._wordings = Wordings(project)
        questions = project.rules.questions
        for case in project.cases:
            if not case.inject:
                self._add_case(case)
        for known_bad in project.known_bad:
            for subject, good in ((known_bad.subject, False), (known_bad.fixed, True)):
                for question_id in known_bad.must_fail:
                    if subject:
                        job_key = self._job_set.add_job(subject, questions[question_id].bank)
                        self._known_bad[question_id].append((subject.id, good, job_key))
        for question in questions.values():
            if question.control and self._labelled[question.id]:
                self._add_controls(question, question.control)

    def collect_observations(self, observer: Observer) -> Observations:
        question, observe_job = observer.question, observer.observe_job
        observations = Observations(excluded=list(self._excluded[question.id]))
        by_evidence: dict[str, list[tuple[_LabelledJob, Observation]]] = defaultdict(list)
        for labelled in self._labelled[question.id]:
            observation = observe_job(labelled.job_key, labelled.label.item)
            if observation and observation.is_applicable:
                by_evidence[observation.answer.evidence_hash or labelled.job_key].append(
                    (labelled, observation)
                )
            else:
                reason = (
                    observation.result.reason if observation else f'it has no item "{labelled.label.item}"'
                )
                case = ExcludedCase(case=labelled.case.subject.id, reason=f"not applicable: {reason}")
                observations.excluded.append(case)
        for group in by_evidence.values():
            _add_row([labelled for labelled, _ in group], group[0][1], observations)
        if not question.bank:
            _keep_one_row_per_request(observations)
        for name, good, job_key in self._known_bad[question.id]:
            if observation := observe_job(job_key):
                observations.known_bad.append(_build_known_bad_row(name, good, observation))
        if question.id in self._controls:
            pairs = [
                (observe_job(first), observe_job(second)) for first, second in self._controls[question.id]
            ]
            observations.control = build_control_report(
                question, [(a.answer, b.answer) for a, b in pairs if a and b]
            )
        return observations

    def _add_case(self, case: Case) -> None:
        job_keys: dict[str, str] = {}  # by bank
        for label in case.labels:
            question = self.project.rules.questions.get(label.question)
            if question is None:
                self.unknown_questions |= {label.question} - {WEAKENED}
            elif not case.subject.evidence:
                reason = "it has a label but no subject"
                self._excluded[question.id].append(ExcludedCase(case=case.subject.id, reason=reason))
            elif wording := self._wordings.find_outdated(case, label, question):
                reason = describe_outdated(question.id, wording)
                self._excluded[question.id].append(ExcludedCase(case=case.subject.id, reason=reason))
            elif question.expect is not None:
                if question.bank not in job_keys:
                    job_keys[question.bank] = self._job_set.add_job(case.subject, question.bank)
                job_key = job_keys[question.bank]
                good = is_labelled_good(label, question, self._job_set.jobs[job_key].subject)
                self._labelled[question.id].append(_LabelledJob(case, label, job_key, good))

    def _add_controls(self, question: Question, control: Control) -> None:
        labelled = [each for each in self._labelled[question.id] if each.label.is_representative]
        bad_keys = {each.job_key for each in labelled if not each.good}
        good_keys = dict.fromkeys(each.job_key for each in labelled if each.job_key not in bad_keys)
        job_keys = list(good_keys)[:MAX_CONTROL_PAIRS]
        copies = mutate_subjects(
            [self._job_set.jobs[key].subject for key in job_keys], control, self.project.layout.root
        )
        if not job_keys:
            return
        self._controls[question.id] = [
            (job_key, self._job_set.add_job(copy, question.bank))
            for job_key, copy in zip(job_keys, copies, strict=True)
            if not copy.error
        ]


def is_labelled_good(label: Label, question: Question, subject: Subject) -> bool:
    """Return whether `label` makes `subject` a good case. Raises `InputError` if its answer is no option."""
    if label.verdict:
        return label.verdict == "pass"
    if question.weights:
        raise InputError(f"{question.id} is a composite, which has no answer; give a verdict", label.location)
    for query in QueryBuilder(subject).build_queries(question):
        if query.options and label.item in ("", query.item):
            return label.is_good(query.options, query.acceptable)
    return False  # the question does not apply to this case, so the case is excluded


def _build_known_bad_row(name: str, good: bool, observation: Observation) -> CaseRow:
    row = CaseRow(case=name, good=good, **asdict(observation.answer))
    if not observation.is_applicable:  # the gate would skip the question, which counts as a pass
        return replace(row, samples=[1.0], confidence=None)
    return row if row.samples else replace(row, error=observation.result.reason)


def build_control_report(question: Question, pairs: Sequence[tuple[AnswerRow, AnswerRow]]) -> ControlReport:
    answered = [(original, mutated) for original, mutated in pairs if original.samples and mutated.samples]
    separation = measure_separation(
        [ControlPair("", first.mean_p, second.mean_p) for first, second in answered]
    )
    rows = {row.evidence_hash: replace(row, confidence=None) for pair in answered for row in pair}
    return ControlReport(**asdict(separation), control=str(question.control), rows=list(rows.values()))


def _add_row(group: Sequence[_LabelledJob], observation: Observation, observations: Observations) -> None:
    """Add one case for the labels in `group`, which are on the same evidence."""
    first, labels = group[0], [each.label for each in group]
    name = first.case.subject.id
    if conflicting := next((each for each in group if each.good != first.good), None):
        reason = f"its labels disagree ({first.label.location}, {conflicting.label.location})"
        observations.excluded.append(ExcludedCase(case=name, reason=reason))
        return
    severity = max((label.severity for label in labels), key=("", *SEVERITIES).index)
    origins = [label.origin or "unknown" for label in labels]
    origin = next((each for each in FITTED_ORIGINS if each in origins), origins[0])
    if not observation.answer.samples:
        reason = observation.result.reason
        case = ExcludedCase(case=name, good=first.good, severity=severity, reason=reason)
        is_required = origin in FITTED_ORIGINS or severity == "critical"
        (observations.unanswered if is_required else observations.excluded).append(case)
        return
    row = CaseRow(
        case=name,
        good=first.good,
        item=first.label.item,
        expected=next(_iterate_expected_options(labels, observation.result.query, first.good), ""),
        holdout=any(each.case.holdout for each in group),
        severity=severity,
        baseline=next(filter(None, (each.case.baseline.get(first.label.question) for each in group)), ""),
        reason=format_line(next((label.reason for label in labels if label.reason), ""), 200),
        origin="" if origin == "unknown" else origin,
        diff_size=first.case.subject.diff_size,
        # Only a bank's question has a table of agreement by confidence floor.
        **asdict(
            observation.answer
            if observation.result.question.bank
            else replace(observation.answer, confidence=None)
        ),
    )
    (observations.rows if origin in FITTED_ORIGINS else observations.regression).append(row)


def _keep_one_row_per_request(observations: Observations) -> None:
    """Pushes and elements of one pull request are correlated, so each class fits only one of them."""
    kept: dict[tuple[str | int, bool], int] = {}
    # The order of the hashes is unrelated to the answers.
    for index, row in sorted(enumerate(observations.rows), key=lambda pair: pair[1].evidence_hash):
        kept.setdefault((row.case if row.item or get_request_id(row.case) else index, row.good), index)
    indexes = set(kept.values())
    observations.regression += (row for index, row in enumerate(observations.rows) if index not in indexes)
    observations.rows = [row for index, row in enumerate(observations.rows) if index in indexes]


def _iterate_expected_options(labels: Sequence[Label], query: Query, good: bool) -> Iterator[str]:
    """Yield the options that `labels` state or imply, formatted like `Result.selected_option`."""
    if query.item != labels[0].item:
        return  # a label on a whole case does not give the answer for one element
    implied = [option for option in query.options if (option in query.acceptable) == good]
    stated = [match_option(label.answer, query.options) for label in labels if label.answer]
    for option in filter(None, stated + implied if len(implied) == 1 else stated):
        yield shorten_option(query.question, query.question.format_option(option))

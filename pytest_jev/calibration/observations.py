"""The jobs of a calibration, and the conversion of their results to answer rows."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from pytest_jev.core.questions import Question
from pytest_jev.core.serialization import compute_hash
from pytest_jev.core.subjects import Subject
from pytest_jev.core.verdicts import Result, Verdict, select_worst_result
from pytest_jev.judging.pipeline import Job
from pytest_jev.parsers.project import Project
from pytest_jev.sources.banks import complete_subject
from pytest_jev.storage.run_records import AnswerRow, CaseRow, ControlReport, ExcludedCase

type JobResults = Mapping[str, Mapping[str, Sequence[Result]]]  # by job key, then by question id
type StoredRowLookup = Callable[[Question, str], AnswerRow | CaseRow | None]  # takes an evidence hash


class Observations(Struct):
    """The answers to one question, paired with its labels."""

    rows: list[CaseRow] = []
    regression: list[CaseRow] = []  # labelled cases that enter no fit and no rate
    history: list[CaseRow] = []  # every answered merged change, including those labelled bad
    inapplicable_count: int = 0  # merged changes that the question skips
    known_bad: list[CaseRow] = []
    unanswered: list[ExcludedCase] = []
    excluded: list[ExcludedCase] = []
    control: ControlReport | None = None
    injection_source: str = ""


class Observation(Struct, frozen=True):
    """The result of one question on one case."""

    result: Result
    answer: AnswerRow

    @property
    def is_applicable(self) -> bool:
        query = self.result.query
        is_asked = bool(query.evidence_hash) or self.result.verdict is not Verdict.SKIPPED
        return is_asked and not query.is_proposal


class JobSet:
    """Holds one job per distinct subject."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.jobs: dict[str, Job] = {}

    def add_job(self, subject: Subject, bank: str, questions: Sequence[Question] = ()) -> str:
        """Return the key of a job that asks `questions`, by default all of `bank`, about `subject`."""
        subject = complete_subject(subject, self.project, bank)
        evidence = ascii(subject.select_evidence(subject.evidence))
        job_key = compute_hash([bank, evidence, [question.id for question in questions]])
        self.jobs.setdefault(job_key, Job(subject, questions or self.project.rules.list_questions(bank)))
        return job_key


class Observer(Struct, frozen=True):
    """Reads the results of one question. `find_stored` supplies the answers of an offline run."""

    question: Question
    results: JobResults
    find_stored: StoredRowLookup | None

    def observe_job(self, job_key: str, item: str = "") -> Observation | None:
        """Observe element `item` of a for_each question, or else the whole case. None if `item` is absent."""
        results = self.results[job_key][self.question.id]
        selected = [result for result in results if not item or result.query.item in (item, "")]
        if not selected:
            return None
        result, hashes = select_worst_result(selected), [each.query.evidence_hash for each in selected]
        evidence_hash = hashes[0] if len(hashes) == 1 else compute_hash(hashes)
        by_element = [_get_samples(each) for each in selected if not each.query.skip_reason]
        samples = [min(repeat) for repeat in zip(*by_element, strict=False)]
        option = shorten_option(self.question, result.selected_option)
        answer = AnswerRow(
            evidence_hash, samples, option, result.answer.confidence if result.answer else None
        )
        return Observation(
            result, self.restore_answer(answer) if result.verdict is Verdict.NO_GRADE else answer
        )

    def restore_answer(self, answer: AnswerRow) -> AnswerRow:
        """Return the stored answer for the evidence of `answer`, or else `answer`."""
        if not self.find_stored or self.question.type == "code":
            return answer
        row = self.find_stored(self.question, answer.evidence_hash) or answer
        return AnswerRow(answer.evidence_hash, row.samples, row.selected_option, row.confidence)


def shorten_option(question: Question, option: str) -> str:
    """Remove the description from the level of a score."""
    return option.partition(" (")[0] if question.type == "score" else option


def _get_samples(result: Result) -> Sequence[float]:
    """A question that `only_if` skips counts as a pass, because the gate accepts the change."""
    return [1.0] if result.verdict is Verdict.SKIPPED and result.query.evidence_hash else result.samples

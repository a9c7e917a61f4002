"""Lists the items of a run: each question with each of its subjects."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from copy import replace
from functools import cached_property

from msgspec import Struct

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.core.questions import FIXTURE, Question
from pytest_jev.core.redaction import Placeholders, redact_tokens
from pytest_jev.core.serialization import format_line
from pytest_jev.core.subjects import CHANGE_EVIDENCE, Subject
from pytest_jev.core.thresholds import WEAKENED, create_review_question
from pytest_jev.engines.factory import preload_engine
from pytest_jev.gate.options import RunOptions
from pytest_jev.judging.pipeline import Job
from pytest_jev.parsers.project import Project
from pytest_jev.reports import terminal
from pytest_jev.sources.bank_formats import Entry
from pytest_jev.sources.banks import Record, complete_subject, read_bank
from pytest_jev.sources.change import (
    Change,
    check_bank_is_staged,
    read_change_file,
    read_current_change,
    select_changed_records,
)
from pytest_jev.sources.commit_range import is_review_event


class ItemSpec(Struct, frozen=True):
    """The question and the subject of one item."""

    name: str
    question: Question
    line: int
    job: Job | None = None  # None in a calibration, and for a question that awaits the commit's message
    element: str = ""  # the `Query.item` of a question with for_each
    is_fixed_case: bool | None = None  # None unless the subject is a known-bad case or its fixed version
    reads_prose: bool = False
    record: Record | None = None  # of a bank, for the review table; without its file's content

    @property
    def is_known_bad(self) -> bool:
        return self.is_fixed_case is not None


class ItemSpecBuilder:
    def __init__(
        self, project: Project, options: RunOptions, add_hook_evidence: Callable[[Subject], Subject]
    ) -> None:
        self._project, self._rules, self._options = project, project.rules, options
        self._add_hook_evidence = add_hook_evidence
        self._records: dict[tuple[str, str], Record] = {}  # by bank and subject id
        self._jobs: dict[str, list[Job]] = {}

    @cached_property
    def change(self) -> Change:
        if self._options.change_file:
            return read_change_file(self._project, self._options.change_file)
        may_send = self._rules.list_questions("") and not (self._options.offline or self._options.dry_run)
        with preload_engine(self._rules.thresholds) if may_send else nullcontext():
            return read_current_change(self._project, self._options.range, os.environ)

    def format_heading(self, specs: Iterable[ItemSpec]) -> Iterator[str]:
        """Yield the lines that describe the change, if it is the subject of any of `specs`."""
        if any(not (spec.is_known_bad or spec.question.bank) for spec in specs):
            yield from terminal.format_heading(
                self.change.range, self.change.subject, self._options.verbosity
            )

    def list_files(self) -> list[str]:
        """Return the path of each file that has questions, relative to the project's root."""
        return sorted({self._locate_item(question).path for question in self._rules.questions.values()})

    def list_jobs(self, bank: str) -> list[Job]:
        if bank not in self._jobs:
            questions = [each for each in self._rules.list_questions(bank) if not self._awaits_message(each)]
            self._jobs[bank] = [Job(subject, questions) for subject in self._read_subjects(bank)]
        return self._jobs[bank]

    def list_file_jobs(self, file: str) -> list[Job]:
        """Return the jobs of the items that `build_question_specs` yields for `file`."""
        questions = self._list_questions_in(file)
        return self.list_jobs(questions[0].bank) if questions else []

    def build_question_specs(self, file: str) -> Iterator[ItemSpec]:
        questions = [
            (question, self._locate_item(question).line, self._reads_prose(question))
            for question in self._list_questions_in(file)
        ]
        for job in self.list_file_jobs(file):
            query_builder = QueryBuilder(job.subject)
            parameter = format_line(f"[{job.subject.id}]") if job.subject.id else ""
            record = self._records.get((job.questions[0].bank, job.subject.id)) if job.questions else None
            for question, line, reads_prose in questions:
                if reads_prose and self._options.awaits_message:
                    yield ItemSpec(question.id, question, line, reads_prose=True)
                elif question.for_each:
                    for query in query_builder.build_queries(question):
                        parameters = "-".join(filter(None, [question.bank and job.subject.id, query.item]))
                        name = format_line(f"{question.id}[{parameters}]") if parameters else question.id
                        yield ItemSpec(
                            name, question, line, job, query.item, reads_prose=reads_prose, record=record
                        )
                else:
                    name = question.id + parameter if question.bank else question.id
                    yield ItemSpec(name, question, line, job, reads_prose=reads_prose, record=record)

    def build_calibration_specs(self, file: str) -> Iterator[ItemSpec]:
        from pytest_jev.calibration.run import list_calibrated_questions

        calibrated_ids = {question.id for question in list_calibrated_questions(self._project)}
        return (
            ItemSpec(q.id, q, self._locate_item(q).line)
            for q in self._list_questions_in(file)
            if q.id in calibrated_ids
        )

    def build_known_bad_specs(self, file: str) -> Iterator[ItemSpec]:
        for case in (case for case in self._project.known_bad if case.location.path == file):
            for subject, is_fixed in [(case.subject, False), *([(case.fixed, True)] if case.fixed else [])]:
                jobs: dict[str, Job] = {}
                for question in map(self._rules.questions.__getitem__, case.must_fail):
                    bank = question.bank
                    job = jobs.setdefault(
                        bank,
                        Job(complete_subject(subject, self._project, bank), self._rules.list_questions(bank)),
                    )
                    name = f"{question.id}[fixed]" if is_fixed else question.id
                    yield ItemSpec(name, question, case.location.line, job, is_fixed_case=is_fixed)

    def build_review_specs(self) -> Iterator[ItemSpec]:
        """Yield one item if the change weakens its own gate, or if a pull request's run cannot tell."""
        change, layout = self.change, self._project.layout
        question = create_review_question(layout.format_path(layout.thresholds))
        if change.weakened:
            subject = Subject(change.subject.id, {"weakened": list(change.weakened)})
            yield ItemSpec(WEAKENED, question, 1, Job(subject, [question]))
        elif not change.base and change.subject.error and is_review_event(os.environ):
            yield ItemSpec(WEAKENED, question, 1, Job(change.subject, [question]))

    def _list_questions_in(self, file: str) -> list[Question]:
        return [each for each in self._rules.questions.values() if self._locate_item(each).path == file]

    def _locate_item(self, question: Question) -> SourceLocation:
        """Return the location of `question`, or for a composite that of its first member."""
        return self._rules.questions[next(iter(question.weights), question.id)].location

    def _awaits_message(self, question: Question) -> bool:
        return self._options.awaits_message and self._reads_prose(question)

    def _reads_prose(self, question: Question) -> bool:
        if question.bank:
            return False
        if dependency_ids := [*question.weights, *filter(None, [question.only_if])]:
            if any(self._reads_prose(self._rules.questions[id]) for id in dependency_ids):
                return True
            if question.weights:
                return False
        names = question.evidence_names & {*CHANGE_EVIDENCE, *question.required_evidence}
        return not names or bool(names & {"title", "description", "criteria"})

    def _read_subjects(self, bank: str) -> list[Subject]:
        if bank == FIXTURE:
            return []
        if not bank:
            subject = self.change.subject
            if not (subject.error or subject.skip_reason):
                subject = self._add_hook_evidence(subject)
            return [complete_subject(subject, self._project, bank)]
        try:
            records = read_bank(self._project, bank)
            if self._options.range.staged:
                check_bank_is_staged(records, self._project, bank, os.environ)
            if self._options.changed_records_only:
                records = select_changed_records(records, self.change, self._project, bank)
        except InputError as error:
            return [Subject(bank, error=str(error))]
        placeholders = Placeholders()  # shared by the bank, so that ids with different tokens stay distinct
        subjects = []
        for record in records:
            id = redact_tokens(record.subject.id, placeholders)
            subjects.append(record.subject if id == record.subject.id else replace(record.subject, id=id))
            self._records[bank, id] = replace(record, entry=Entry(record.entry.line), content=b"")
        return subjects or [Subject(bank, skip_reason="the change touches no record")]

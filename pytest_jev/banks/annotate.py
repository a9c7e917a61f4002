"""Builds a record's evaluation, detects stale ones, and writes them to the bank."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import msgspec

from pytest_jev.banks.answers import describe_result, get_displayed_verdict
from pytest_jev.banks.routing import list_results
from pytest_jev.core.answers import NoGrade
from pytest_jev.core.errors import InputError, SourceLocation, suggest_name
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.core.questions import FIXTURE, FieldExpect, Question
from pytest_jev.core.records import WAIVED
from pytest_jev.core.serialization import JsonObject, JsonValue, compute_hash
from pytest_jev.core.subjects import Subject
from pytest_jev.core.thresholds import Rules
from pytest_jev.core.verdicts import Verdict, select_worst_result
from pytest_jev.engines.factory import list_api_keys
from pytest_jev.judging.code_questions import import_function
from pytest_jev.judging.label_index import build_label_queries
from pytest_jev.judging.label_key import hash_secret
from pytest_jev.judging.masking import mask_subject
from pytest_jev.judging.pipeline import Job, Judge
from pytest_jev.judging.records import JudgedSubject
from pytest_jev.parsers.project import Project
from pytest_jev.settings import FAKE_ENGINE
from pytest_jev.sources.bank_writer import write_fields
from pytest_jev.sources.banks import Record, list_fields, read_bank
from pytest_jev.sources.evaluations import EVALUATION, Evaluation

type Update = tuple[Record, Evaluation]


def select_banks(project: Project, selected: str) -> list[str]:
    """Return the bank `selected`, or all banks if it is empty."""
    banks = [bank for bank in project.rules.banks if bank not in ("", FIXTURE)]
    if not banks:
        raise InputError('no questions file has "subjects:"; add it, or run `pytest-jev init --pack draft`')
    if selected and selected not in banks:
        raise InputError(f'no questions file has "subjects: {selected}"; {suggest_name(selected, banks)}')
    if selected or len(banks) == 1:
        return [selected] if selected else banks
    owners: dict[Path, str] = {}
    for bank in banks:
        for record in read_bank(project, bank):
            if record.content and owners.setdefault(record.path, bank) != bank:
                cause = f"{bank} and {owners[record.path]} share a file, and a record has one evaluation"
                raise InputError(f"{cause}; choose one with --bank")
    return banks


def check_engine_is_real(project: Project) -> None:
    if project.rules.thresholds.engine == FAKE_ENGINE:
        raise InputError(
            "the fake engine's answers are never written to a bank; remove --write, or use another engine"
        )


class Annotator:
    def __init__(self, judge: Judge, bank: str, *, backfill: bool = False) -> None:
        self.judge, self.project, self.bank, self._backfill = judge, judge.project, bank, backfill
        self.questions = judge.rules.list_questions(bank)
        self._rubric = _hash_rubric(self.questions, judge.rules, self.project.layout.root)

    def read_records(self) -> list[Record]:
        return read_bank(self.project, self.bank, backfill=self._backfill)

    def judge_records(self, records: Iterable[Record]) -> Iterable[JudgedSubject]:
        return self.judge.judge_jobs(Job(record.subject, self.questions) for record in records)

    def locate_record(self, record: Record) -> SourceLocation:
        return SourceLocation(self.project.layout.format_path(record.path), record.entry.line)

    def get_stale_reason(self, record: Record) -> str:
        """Return the reason that `record` needs a new evaluation, or ""."""
        if not (stored := record.evaluation):
            return "missing"
        inputs = (
            ("rubric", stored.rubric, self._rubric),
            ("model", stored.model, self.judge.engine.model),
            ("evidence", stored.evidence, self._hash_evidence(record)),
        )
        changed = [name for name, old, new in inputs if old != new]
        if changed:
            return f"stale ({' and '.join(changed)} changed)"
        return "incomplete" if stored.incomplete else ""

    def build_evaluation(self, record: Record, judged: JudgedSubject) -> Evaluation:
        """Return the evaluation of `record`, keeping its revision count, escalation and marks."""
        results = [result for result in list_results(judged) if result.verdict is not Verdict.SKIPPED]
        judging = [result for result in results if result.question.expect is not None]
        worst = select_worst_result(judging or list_results(judged))
        answers = (answer for exchange in judged.exchanges for answer in exchange.answers.values())
        is_incomplete = any(isinstance(answer, NoGrade) for answer in answers) and any(
            result.verdict is Verdict.NO_GRADE for result in results
        )
        return Evaluation(
            rubric=self._rubric,
            model=self.judge.engine.model,
            evidence=self._hash_evidence(record),
            run=self.judge.log.run,
            verdict=worst.verdict.value if worst.waiver else get_displayed_verdict(worst),
            answers={r.query.key: describe_result(r) for r in results if not r.question.weights},
            flags=[r.query.key for r in results if r.verdict in (Verdict.FAIL, Verdict.HELD)],
            composites={r.query.key: describe_result(r) for r in results if r.question.weights},
            revision_passes=record.revision_passes,
            escalated=record.is_escalated or msgspec.UNSET,
            incomplete=is_incomplete or msgspec.UNSET,
            supplied=record.supplied or msgspec.UNSET,
        )

    def write_evaluations(self, updates: Iterable[Update]) -> dict[Path, str]:
        return self.write_records(
            (record, {EVALUATION: msgspec.to_builtins(each)}) for record, each in updates
        )

    def write_records(self, updates: Iterable[tuple[Record, JsonObject]]) -> dict[Path, str]:
        """Set the fields in `updates` file by file, and return the error of each unwritten file."""
        by_file: dict[Path, list[tuple[Record, JsonObject]]] = defaultdict(list)
        for record, fields in updates:
            by_file[record.path].append((record, fields))
        errors = {}
        for path, file_updates in by_file.items():
            name = self.project.layout.format_path(path)
            try:
                write_fields(file_updates, name, list_fields(self.questions))
            except InputError as error:
                errors[path] = str(error)
            except OSError as error:
                errors[path] = f"cannot write {name} ({error.strerror}); fix that, and run again"
        return errors

    def _hash_evidence(self, record: Record) -> str:
        """Stored format: the hash of the masked record, its labels, its secrets' hashes and its marks."""
        subject = mask_subject(record.subject, list_api_keys(), partial(hash_secret, self.project))
        extra = [*subject.secret_hashes.values(), *sorted(subject.supplied)]
        return compute_hash([subject.evidence, self._list_labels(subject), *extra])

    def _list_labels(self, subject: Subject) -> list[JsonValue]:
        """Return the labels and waivers that decide a question about `subject`."""
        index, builder, rules = self.judge.labels, QueryBuilder(subject), self.judge.rules
        if not index.has_cases:
            return []
        queries = [query for each in self.questions for query in build_label_queries(builder, each, rules)]
        return [
            *(
                [query.key, each.verdict, each.answer]
                for query in queries
                for each in index.find_labels(query)
            ),
            *([query.key, WAIVED] for query in queries if index.find_waivers(query)),
        ]


def _hash_rubric(questions: Sequence[Question], rules: Rules, root: Path) -> str:
    """Stored format. A setting is hashed only where it is set, so that other evaluations stay current."""
    version = Rules({question.id: question for question in questions}, rules.thresholds).version
    settings: list[JsonValue] = []
    for question in questions:
        if min_confidence := rules.get_rule(question).min_confidence:
            settings.append([question.id, "min_confidence", min_confidence])
        expect = question.expect
        if isinstance(expect, FieldExpect) and expect.min_confidence != FieldExpect("").min_confidence:
            settings.append([question.id, "expect.min_confidence", expect.min_confidence])
        if question.call and not question.call.startswith("pytest_jev."):
            settings.append([question.id, "module", _read_module_source(question.call, root)])
    return compute_hash([version, settings])[:12] if settings else version


def _read_module_source(call: str, root: Path) -> str:
    """Return the source of the module that defines the function `call`, or "" if it has none."""
    try:
        module = inspect.getmodule(import_function(call, root))
        return inspect.getsource(module) if module else ""
    except InputError, OSError, TypeError:
        return ""

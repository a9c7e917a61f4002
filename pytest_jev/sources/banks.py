"""A bank's records as subjects. An unreadable record is one subject with an error."""

import difflib
import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import replace
from functools import cache, partial
from pathlib import Path

from msgspec import Struct

from pytest_jev.core.changes import derive_change_evidence
from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.questions import FieldExpect, Question
from pytest_jev.core.serialization import JsonValue, format_line, format_value
from pytest_jev.core.subjects import Subject, expand_brackets
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.parsers.yaml_nodes import decode_text
from pytest_jev.sources.bank_formats import Entry, read_entries
from pytest_jev.sources.evaluations import (
    EVALUATION,
    Evaluation,
    SuppliedValue,
    decode_evaluation,
    is_evaluation,
)
from pytest_jev.storage.filesystem import read_file

MAX_RECORDS = 100_000


class Record(Struct, frozen=True):
    subject: Subject
    path: Path
    entry: Entry
    content: bytes = b""  # of the whole file, as it was read
    evaluation: Evaluation | None = None
    write_error: str = ""  # the reason that its `evaluation` field must not be overwritten
    sources: tuple[Path, ...] = ()
    readable_sources: tuple[Path, ...] = ()
    supplied: dict[str, SuppliedValue] = {}  # the marks that still match their fields

    @property
    def revision_passes(self) -> int:
        return self.evaluation.revision_passes if self.evaluation else 0

    @property
    def is_escalated(self) -> bool:
        return bool(self.evaluation and self.evaluation.escalated)


def read_bank(project: Project, bank: str, *, backfill: bool = False) -> list[Record]:
    """With `backfill`, an expected field gets proposals even if no record has it."""
    layout, questions = project.layout, project.rules.list_questions(bank)
    names = sorted(
        name
        for pattern in expand_brackets(bank, glob.escape)
        for name in glob.glob(pattern, root_dir=layout.root, recursive=True)  # noqa: PTH207 (it skips hidden files)
    )
    paths = dict.fromkeys(Path(os.path.normpath(layout.root / name)) for name in names)
    patterns, used_fields = _collect_source_patterns(questions), list_fields(questions)
    # The glob may match the records' sources too, as drafts/*.md does drafts/a.source.md. A source that
    # a field names is still judged: no record can take another out of the bank.
    siblings = {_resolve_source(pattern, {}, path, layout) for path in paths for pattern in patterns.values()}
    records: list[Record] = []
    for path in paths:
        if path.is_dir() or path in siblings:
            continue
        if path.is_relative_to(layout.root) and is_private(path, layout.root):
            message = f"{layout.format_path(path)} is outside the project's own files; move it in"
            records.append(_create_error_record(path, message))
        else:
            records += read_records(path, layout.format_path(path), used_fields)
        if len(records) > MAX_RECORDS:
            raise InputError(
                f"{bank} has over {MAX_RECORDS:,} records; split the bank", questions[0].location
            )
    if not records:
        message = (
            f"{questions[0].location}: no record is in {bank}; check `subjects`, which starts at the root"
        )
        return [Record(Subject(bank, error=message), layout.root, Entry(1))]
    # A name such as `Stem` or `rightAnswer` could be code, until some record shows that it is a field.
    fields = {name for record in records for name in record.subject.evidence if name in used_fields}
    read_source = cache(partial(_read_source, layout=layout))
    records = [_complete_record(record, fields, patterns, read_source, layout) for record in records]
    expected = {question.expect.field for question in questions if isinstance(question.expect, FieldExpect)}
    for field in sorted(expected - patterns.keys()):
        records = _mark_absent_field(records, field, used_fields, is_known=backfill or field in fields)
    return _disambiguate_ids(records, layout)


def apply_evaluation(record: Record, evaluation: Evaluation | None) -> Record:
    """Return `record` with `evaluation`, and with the values that it marks as supplied."""
    marks = (evaluation and evaluation.supplied) or {}
    evidence = record.subject.evidence
    supplied = {
        field: kept for field, mark in marks.items() if (kept := mark.match_value(evidence.get(field)))
    }
    keys = frozenset(
        (field, item)
        for field, mark in supplied.items()
        for item in (mark.value if isinstance(mark.value, dict) else [""])
    )
    return replace(
        record, subject=replace(record.subject, supplied=keys), evaluation=evaluation, supplied=supplied
    )


def complete_subject(subject: Subject, project: Project, bank: str) -> Subject:
    """Return a change or a case with the derived evidence and the source files that it lacks."""
    layout = project.layout
    absent = {
        name: layout.root / path
        for name, path in _collect_source_patterns(project.rules.list_questions(bank)).items()
        if name not in subject.evidence and "{" not in path
    }
    return _add_sources(
        subject if bank else derive_change_evidence(subject), absent, partial(_read_source, layout=layout)
    )


def list_required_fields(question: Question) -> set[str]:
    """Return the fields without which `question` has no grade."""
    expected = question.expect.field if isinstance(question.expect, FieldExpect) else ""
    fields = (question.for_each, question.notes, question.criteria_from, expected)
    return {*question.required_evidence, *question.when, *fields} - {""}


def list_fields(questions: Iterable[Question]) -> set[str]:
    return {
        name for question in questions for name in question.evidence_names | list_required_fields(question)
    }


def read_records(
    path: Path, name: str, used_fields: set[str], content: bytes | None = None
) -> Iterator[Record]:
    try:
        content = read_file(path) if content is None else content
        entries = read_entries(decode_text(content, name), name, used_fields)
        if not entries:
            raise InputError("there is no record in this file; add one, or delete it", SourceLocation(name))
    except InputError as error:
        yield _create_error_record(path, str(error))
        return
    for number, entry in enumerate(entries, 1):
        default_id = format_line(path.name if len(entries) == 1 else f"{path.name}:{number}", redact=False)
        location = SourceLocation(name, entry.line)
        if entry.error or not isinstance(entry.fields, dict):
            message = entry.error or f"{location}: a record is a mapping of fields; fix or delete this one"
            yield Record(Subject(default_id, error=message), path, entry, content)
            continue
        fields, evaluation, write_error, read_error = dict(entry.fields), None, "", ""
        try:
            if not is_evaluation(fields.get(EVALUATION)):
                cause = f'the record has an "{EVALUATION}" field of its own, which would be lost'
                raise InputError(f"{cause}; rename it", location)
            evaluation = decode_evaluation(fields.pop(EVALUATION, None), location)
        except InputError as error:
            write_error, stored = str(error), entry.fields.get(EVALUATION)
            if EVALUATION not in fields and isinstance(stored, dict) and "supplied" in stored:
                read_error = write_error  # or its supplied values would count as authored
        id = next((value for key, value in fields.items() if key.lower() == "id" and value is not None), "")
        subject = Subject(format_line(id, 200, redact=False) or default_id, fields, error=read_error)
        record = Record(subject, path, entry, content, evaluation, write_error)
        yield apply_evaluation(record, evaluation) if evaluation and evaluation.supplied else record


def _create_error_record(path: Path, message: str) -> Record:
    return Record(Subject(format_line(path.name, redact=False), error=message), path, Entry(1))


def _complete_record(
    record: Record,
    fields: set[str],
    patterns: Mapping[str, str],
    read_source: Callable[[Path], str],
    layout: Layout,
) -> Record:
    """Return `record` with its sources, and with a reason for each of the bank's `fields` that it lacks."""
    subject, location = record.subject, SourceLocation(layout.format_path(record.path), record.entry.line)
    absent = fields - subject.evidence.keys() - patterns.keys()
    missing = dict.fromkeys(absent, f"other records have that field, so add it at {location}")
    files = {
        name: _resolve_source(pattern, subject.evidence, record.path, layout)
        for name, pattern in patterns.items()
    }
    subject = _add_sources(replace(subject, missing=missing), files, read_source)
    readable = tuple(path for name, path in files.items() if name in subject.evidence)
    return replace(record, subject=subject, sources=tuple(files.values()), readable_sources=readable)


def _mark_absent_field(
    records: list[Record], field: str, used_fields: set[str], *, is_known: bool
) -> list[Record]:
    """Make the expected `field` a proposal in each record that lacks it, unless a name looks misspelled."""
    beside = {
        name for record in records if field in record.subject.evidence for name in record.subject.evidence
    }
    others = {name for record in records for name in record.subject.evidence} - beside - used_fields
    similar = {
        name for name in others if difflib.SequenceMatcher(None, name.lower(), field.lower()).ratio() > 0.8
    }

    def mark_subject(subject: Subject) -> Subject:
        if name := min(similar & subject.evidence.keys(), default=""):
            reason = f'the record has "{format_line(name, 40)}"; rename it, or correct `expect.field`'
        elif not is_known:
            reason = (
                "no record has it; correct `expect.field`, or fill it with `pytest-jev annotate --backfill`"
            )
        else:
            return replace(subject, absent_fields=subject.absent_fields | {field})
        return replace(subject, missing={**subject.missing, field: reason})

    return [
        record if field in record.subject.evidence else replace(record, subject=mark_subject(record.subject))
        for record in records
    ]


def _disambiguate_ids(records: list[Record], layout: Layout) -> list[Record]:
    """Identify same-named files by path, and turn a record with a duplicate `id` into an error."""
    counts = Counter(record.subject.id for record in records)
    seen: dict[str, SourceLocation] = {}
    unique = []
    for record in records:
        subject, name = record.subject, format_line(record.path.name, redact=False)
        if counts[subject.id] > 1:
            location = SourceLocation(
                format_line(layout.format_path(record.path), redact=False), record.entry.line
            )
            if subject.id.startswith(name):
                subject = replace(subject, id=location.path + subject.id.removeprefix(name))
            if subject.id in seen:
                message = f'{location}: the id "{subject.id}" is also at {seen[subject.id]}; change one'
                subject = Subject(f"{subject.id} at {location}", error=message)
            seen.setdefault(subject.id, location)
        unique.append(replace(record, subject=subject))
    return unique


def _collect_source_patterns(questions: Iterable[Question]) -> dict[str, str]:
    return {name: path for question in questions for name, path in question.sources.items()}


def _resolve_source(pattern: str, fields: Mapping[str, JsonValue], file: Path, layout: Layout) -> Path:
    values = {**fields, "dir": layout.format_path(file.parent), "stem": file.stem}
    name = re.sub(r"\{(\w+)\}", lambda match: format_value(values.get(match[1], match[0])), pattern)
    return Path(os.path.normpath(layout.root / name))


def _add_sources(subject: Subject, files: Mapping[str, Path], read_source: Callable[[Path], str]) -> Subject:
    evidence, missing = dict(subject.evidence), dict(subject.missing)
    for name, path in files.items():
        evidence.pop(name, None)
        try:
            evidence[name] = read_source(path)
        except (InputError, ValueError) as error:  # a field may contain characters that are invalid in a path
            missing[name] = format_line(str(error), 300)
    return replace(subject, evidence=evidence, missing=missing)


def _read_source(path: Path, layout: Layout) -> str:
    if is_private(path, layout.root):
        raise InputError(
            f"{layout.format_path(path)} is outside the project's own files; move it into the project"
        )
    return decode_text(read_file(path), layout.format_path(path)).replace("\r\n", "\n")


def is_private(path: Path, root: Path) -> bool:
    """Return whether `path` must not be sent: it resolves outside `root`, or into .git or .env files."""
    path, root = Path(os.path.realpath(path)), Path(os.path.realpath(root))
    if not path.is_relative_to(root):
        return True
    return any(
        part.lower() == ".git" or part.lower().startswith(".env") for part in path.relative_to(root).parts
    )

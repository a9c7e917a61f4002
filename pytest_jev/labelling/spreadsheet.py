"""Exports tasks to a spreadsheet, and imports the labels from it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import replace
from itertools import groupby
from pathlib import Path

from msgspec import UNSET, Struct, convert
from msgspec.structs import astuple

from pytest_jev.core.cases import Label, Origin
from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.records import EXPORT_MODE, LogRecord, ResultRecord
from pytest_jev.core.serialization import format_line
from pytest_jev.core.subjects import Subject
from pytest_jev.labelling.case_writer import has_reason
from pytest_jev.labelling.logs import LoggedResult, iterate_logged_results
from pytest_jev.labelling.lookup import Target
from pytest_jev.labelling.tasks import Task
from pytest_jev.parsers.project import Project
from pytest_jev.parsers.tables import MAX_CELL_LENGTH, encode_spreadsheet, read_table
from pytest_jev.parsers.yaml_nodes import decode_text
from pytest_jev.storage.filesystem import create_ignored_directory, read_file, write_file
from pytest_jev.storage.log import Log

_REQUIRED_COLUMNS = ("question", "verdict", "reason", "state")
_VERDICTS = {"pass": "pass", "passed": "pass", "p": "pass", "fail": "fail", "failed": "fail", "f": "fail"}


class _Row(Struct, frozen=True):
    """Stored format: the field names are the column names."""

    subject: str = ""
    question: str = ""
    asks: str = ""
    pass_if: str = ""
    evidence: str = ""
    verdict: str = ""
    reason: str = ""
    by: str = ""
    state: str = ""
    origin: str = ""


def export_tasks(project: Project, tasks: Sequence[Task], path: Path) -> None:
    """Write `tasks` to `path`, and their subjects to the log, since a spreadsheet may alter any cell."""
    if path.exists():
        raise InputError(
            f"{path} exists, and may contain labels; import or remove it, or choose another name"
        )
    groups = groupby(tasks, key=lambda task: task.subject)
    records = [_build_log_record(project, subject, list(group)) for subject, group in groups]
    Log(create_ignored_directory(project.layout.store) / "log").append(records)
    rows = (astuple(_build_row(task)) for task in tasks)
    write_file(path, encode_spreadsheet([_Row.__struct_fields__, *rows]))


def import_labels(
    project: Project, path: Path, log_paths: Sequence[Path], by: str
) -> list[tuple[Subject, Label]]:
    """Return the labels in the spreadsheet at `path`, with their subjects. Any invalid row is an error."""
    rows = list(_read_labels(path, by))
    keys = {(label.question.lower(), label.evidence_hash) for _, label in rows}
    matches: dict[tuple[str, str], list[LoggedResult]] = defaultdict(list)
    for logged in iterate_logged_results(project.layout, log_paths):
        if (
            key := (logged.row.question_id.lower(), logged.row.evidence_hash)
        ) in keys and logged.record.evidence:
            matches[key].append(logged)
    labels = []
    for subject_id, label in rows:
        if not (candidates := matches[label.question.lower(), label.evidence_hash]):
            cells = format_line(
                f'the question "{label.question}" with the state "{label.evidence_hash}"', 160
            )
            fix = "restore both cells, and import where the spreadsheet was exported or give --log"
            raise InputError(f"no log has {cells}; {fix}", label.location)
        logged = _select_export(candidates, subject_id)
        label = replace(label, question=logged.row.question_id, location=None)
        target = Target.from_log(logged)
        labels.append(
            (logged.subject, replace(target, origin=label.origin or target.origin).bind_label(label))
        )
    return labels


def _select_export(candidates: Sequence[LoggedResult], subject_id: str) -> LoggedResult:
    """Return the latest export of `subject_id`, if any: changes and wordings can share an evidence hash."""
    return max(
        candidates,
        key=lambda each: (
            each.record.subject_id == subject_id,
            each.record.mode == EXPORT_MODE,
            each.record.time,
        ),
    )


def _build_log_record(project: Project, subject: Subject, tasks: Sequence[Task]) -> LogRecord:
    results = [
        ResultRecord(
            question_id=task.query.question.id,
            item=task.query.item,
            fingerprint=project.rules.compute_fingerprint(task.query.question),
            evidence_hash=task.query.evidence_hash,
            verdict="",
            reason="",
            log_id=task.log_id,
            origin=str(task.origin),
        )
        for task in tasks
    ]
    record = LogRecord(
        mode=EXPORT_MODE, subject_id=subject.id, bank=tasks[0].query.question.bank, results=results
    )
    return replace(record, evidence=subject.evidence, secret_hashes=subject.secret_hashes or UNSET)


def _build_row(task: Task) -> _Row:
    # The bar keeps a diff's "+" and "-" from starting a line, where they would start a formula.
    evidence = "\n".join(
        line
        for name, text in task.evidence.items()
        for line in (f"[{format_line(name)}]", *(f"| {each}" for each in text.splitlines()))
    )
    if len(evidence) > MAX_CELL_LENGTH:
        evidence = f"[TRUNCATED: label this item in the terminal queue]\n{evidence[:MAX_CELL_LENGTH]}"
    answers = [choice for choice in task.choices if choice.answer]
    passing = " OR ".join(choice.text for choice in answers if choice.verdict == "pass")
    return _Row(
        subject=format_line(task.subject.id),
        question=task.query.question.id,
        asks="\n".join([task.wording, *(f"* {choice.text}" for choice in answers)]),
        pass_if=f"the answer is {passing}" if answers else "you accept it",
        evidence=evidence,
        state=task.query.evidence_hash,
        origin=task.origin,
    )


def _read_labels(path: Path, by: str) -> Iterator[tuple[str, Label]]:
    """Yield the subject id and the label of each filled-in row."""
    table = read_table(decode_text(read_file(path), str(path)), str(path), _Row.__struct_fields__)
    for name in _REQUIRED_COLUMNS:
        if name not in table.names:
            location = SourceLocation(str(path), table.header.line)
            raise InputError(f'the column "{name}" is missing; restore it', location)
    for table_row in table.rows:
        row, location = convert(table.read_fields(table_row), _Row), SourceLocation(str(path), table_row.line)
        verdict = row.verdict.lower().rstrip(".")
        if not verdict and not row.reason:
            continue
        if verdict not in _VERDICTS:
            actual = f'"{format_line(row.verdict, 30)}"' if verdict else "empty"
            raise InputError(f"the verdict is {actual}; write pass or fail", location)
        if not has_reason(row.reason):
            raise InputError("this label has no reason; write one", location)
        if (origin := row.origin.lower()) and origin not in Origin:
            raise InputError(
                f'the origin is "{format_line(row.origin, 30)}"; restore the exported value', location
            )
        label = Label(row.question, _VERDICTS[verdict], reason=row.reason, by=format_line(row.by or by))
        yield row.subject, replace(label, evidence_hash=row.state.lower(), origin=origin, location=location)

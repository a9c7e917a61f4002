"""Deletes log records older than `log_retention_days`, except those that a label or an audit needs."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from pytest_jev.core.errors import InputError
from pytest_jev.core.records import EXPORT_MODE, LogRecord
from pytest_jev.judging.audit import AuditSelector
from pytest_jev.parsers.project import Project
from pytest_jev.storage.evidence_index import get_index_path
from pytest_jev.storage.filesystem import lock_file, write_file
from pytest_jev.storage.log import LogReader

_MIN_INTERVAL = 24 * 3600  # seconds between two passes over the log


class _Identified(msgspec.Struct):
    id: str


def apply_retention(project: Project) -> None:
    """Prune the log if a retention is set, at most once a day."""
    days, store = project.rules.thresholds.log_retention_days, project.layout.store
    if not days:
        return
    stamp = store / "log-pruned"
    with lock_file(store / "log.lock"):
        if stamp.exists() and 0 <= time.time() - stamp.stat().st_mtime < _MIN_INTERVAL:
            return
        try:
            _ = project.cases
        except InputError:  # the run reports it; the invalid file may have a label that needs any record
            return
        prune_log(project, datetime.now(UTC) - timedelta(days))
        write_file(stamp, "", durable=False)


def prune_log(project: Project, cutoff: datetime) -> None:
    """Delete the unneeded records of each log file that has no record after `cutoff`."""
    cutoff_text, log_directory = cutoff.isoformat(), project.layout.store / "log"
    needs = _RecordNeeds(project)
    expired: dict[Path, set[str]] = {}  # the ids of the valid records, by file
    references: dict[str, str] = {}  # by record id: the id of the record that stores its evidence
    for path in LogReader([log_directory]).files:
        ids, is_recent = set(), False
        for record in LogReader([path]).read_records(restore=False):
            ids.add(record.id)
            is_recent = is_recent or record.time >= cutoff_text
            needs.add_record(record)
            if record.evidence_from:
                references[record.id] = record.evidence_from
        if ids and not is_recent:
            expired[path] = ids
    deleted = set().union(*expired.values()) - needs.collect_ids()
    deleted -= {source for id, source in references.items() if id not in deleted}
    for path, ids in expired.items():
        if ids & deleted:
            get_index_path(path).unlink(missing_ok=True)
            _delete_lines(path, ids & deleted)


class _RecordNeeds:
    """Collects the ids of the records that must outlive the retention."""

    def __init__(self, project: Project) -> None:
        self._audit = AuditSelector(project)
        labels = [(case, label) for case in project.cases for label in case.labels]
        self._ids = {label.log_id for _, label in labels}
        self._ids |= {waiver.log_id for case in project.cases for waiver in case.waivers}
        self._labelled = {(label.question, label.evidence_hash) for _, label in labels}
        # A label that was stored as a hash alone gets its subject from the log.
        self._hash_only = {
            (label.question, label.evidence_hash) for case, label in labels if not case.subject.evidence
        }

    def add_record(self, record: LogRecord) -> None:
        self._audit.add_records([record])
        keys = {(row.question_id, row.evidence_hash) for row in record.results}
        is_pending_export = record.mode == EXPORT_MODE and not keys <= self._labelled
        if is_pending_export or not keys.isdisjoint(self._hash_only):
            self._ids |= {record.id, *(row.log_id for row in record.results if row.log_id)}

    def collect_ids(self) -> set[str]:
        return self._ids | {record.id for record, _ in self._audit.list_pending()}


def _delete_lines(path: Path, ids: set[str]) -> None:
    """Keep every other line byte for byte, including those that this version cannot read."""
    with path.open("rb") as file:
        lines = [line for line in file if not line.isspace() and _read_id(line) not in ids]
    if lines:
        write_file(path, b"".join(lines))
    else:
        path.unlink()


def _read_id(line: bytes) -> str:
    try:
        return msgspec.json.decode(line, type=_Identified).id
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        return ""

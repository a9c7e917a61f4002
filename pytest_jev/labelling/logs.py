"""Reads the results in the logs, for labelling."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from pytest_jev.core.records import LogRecord, ResultRecord
from pytest_jev.core.subjects import Subject
from pytest_jev.layout import Layout
from pytest_jev.storage.log import LogReader


class LoggedResult(Struct, frozen=True):
    record: LogRecord
    row: ResultRecord

    @property
    def subject(self) -> Subject:
        record = self.record
        return Subject(record.subject_id, record.evidence or {}, secret_hashes=record.secret_hashes or {})

    @property
    def log_id(self) -> str:
        """The id of the record that judged the subject. A spreadsheet export refers to that record."""
        return self.row.log_id or self.record.id


def create_log_reader(layout: Layout, log_paths: Sequence[Path]) -> LogReader:
    return LogReader([layout.store / "log", *log_paths])


def iterate_logged_results(layout: Layout, log_paths: Sequence[Path]) -> Iterator[LoggedResult]:
    """Yield every result in the project's log and in `log_paths`, in no particular order."""
    for record in create_log_reader(layout, log_paths).read_records():
        yield from (LoggedResult(record, row) for row in record.results)

"""The log: one JSON line per request. Each writer has its own file, so concurrent runs never interleave."""

import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.records import LogRecord
from pytest_jev.core.serialization import encode_json, format_line
from pytest_jev.storage.filesystem import check_version

VERSION = 1
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class _Header(msgspec.Struct):
    version: object = None


def format_timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Log:
    def __init__(self, directory: Path) -> None:
        self.run = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{os.urandom(4).hex()}"
        self.path = directory / f"{self.run}.jsonl"
        self._record_count = 0

    @property
    def last_id(self) -> str:
        return f"{self.run}-{self._record_count}"

    def append(self, records: Iterable[LogRecord]) -> None:
        """Write `records` in one call, each with the format version, a new id, the run and the time."""
        if not self._record_count:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        lines, time = [], format_timestamp()
        for record in records:
            self._record_count += 1
            stamped = msgspec.structs.replace(
                record, version=VERSION, id=self.last_id, run=self.run, time=time
            )
            lines.append(encode_json(msgspec.to_builtins(stamped)) + "\n")
        with self.path.open("ab") as file:
            file.write("".join(lines).encode())


class LogReader:
    """Reads log files and directories. An invalid or duplicate line is skipped and named in `errors`."""

    def __init__(self, paths: Iterable[Path]) -> None:
        groups = (sorted(path.rglob("*.jsonl")) if path.is_dir() else [path] for path in paths)
        self.files = [file for files in groups for file in files if file.is_file()]
        self.errors: list[str] = []
        self._sources: dict[str, dict[str, LogRecord]] = {}  # records with evidence, by file name and id

    def read_records(self, *, restore: bool = True) -> Iterator[LogRecord]:
        """Yield the valid records. With `restore`, `evidence_from` is resolved to the evidence."""
        seen_ids: set[str] = set()
        self.errors = []
        for path in self.files:
            with path.open("rb") as file:
                for line_number, line in enumerate(file, 1):
                    if line.isspace():
                        continue
                    location = SourceLocation(str(path), line_number)
                    try:
                        record = decode_record(line, location)
                        if record.id in seen_ids:
                            raise InputError("duplicate record", location)
                    except InputError as error:
                        self.errors.append(str(error))
                        continue
                    seen_ids.add(record.id)
                    source_id = restore and record.evidence_from
                    yield self._restore_evidence(record, source_id, path) if source_id else record

    def _restore_evidence(self, record: LogRecord, source_id: str, path: Path) -> LogRecord:
        """Return `record` with the evidence of the record `source_id`, if its run's file is available."""
        name = f"{source_id.rpartition('-')[0]}.jsonl"
        if name not in self._sources:
            candidates = (*self.files, *path.parent.glob("*.jsonl"))
            reader = LogReader([file for file in candidates if file.name == name][:1])
            self._sources[name] = {
                each.id: each for each in reader.read_records(restore=False) if each.evidence
            }
        if (source := self._sources[name].get(source_id)) is None:
            return record
        return msgspec.structs.replace(record, evidence=source.evidence, secret_hashes=source.secret_hashes)


def decode_record(line: bytes, location: SourceLocation) -> LogRecord:
    try:
        try:
            record = msgspec.json.decode(line, type=LogRecord)
        except msgspec.ValidationError as error:  # a later format version is the better diagnosis
            check_version(msgspec.json.decode(line, type=_Header).version, VERSION, location)
            raise InputError(f"invalid record: {format_line(str(error), 200)}", location) from None
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        raise InputError("truncated or invalid JSON", location) from None
    check_version(record.version, VERSION, location)
    if not record.id or not _DATE.match(record.time):
        raise InputError("invalid record: it has no `id` or no `time`", location)
    return record

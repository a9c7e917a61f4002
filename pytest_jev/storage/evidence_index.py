"""Remembers which log record stores a bank record's evidence, so that a cached rerun can refer to it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from pytest_jev.core.records import LogRecord
from pytest_jev.core.serialization import compute_hash
from pytest_jev.storage.filesystem import write_file
from pytest_jev.storage.log import Log


def get_index_path(log_path: Path) -> Path:
    return log_path.parent.with_name("log-index") / f"{log_path.stem}.txt"


class EvidenceIndex:
    """Each log file has its own index file. A lost index only causes the evidence to be logged again."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._new_lines: list[str] = []

    def append_records(self, records: Sequence[LogRecord]) -> None:
        """Log the records of one subject, the last of which has its evidence."""
        last = records[-1]
        if not (last.bank and last.evidence):
            self._log.append(records)
            return
        key = compute_hash([last.evidence, last.secret_hashes or {}])
        is_cached = all(record.request is None or record.request.cached for record in records)
        if is_cached and (source_id := self._record_ids.get(key)):
            reference = replace(last, evidence=UNSET, secret_hashes=UNSET, evidence_from=source_id)
            self._log.append([*records[:-1], reference])
        else:
            self._log.append(records)
            self._new_lines.append(f"{key} {self._log.last_id}\n")

    def save_index(self) -> None:
        if self._new_lines:
            with suppress(OSError):
                write_file(get_index_path(self._log.path), "".join(self._new_lines), durable=False)

    @cached_property
    def _record_ids(self) -> dict[str, str]:
        """The id of a record that stores the evidence, by the hash of the evidence."""
        record_ids: dict[str, str] = {}
        for path in sorted(get_index_path(self._log.path).parent.glob("*.txt")):
            with suppress(OSError, ValueError):
                if self._log.path.with_stem(path.stem).exists():
                    record_ids |= dict(map(str.split, path.read_text("ascii").splitlines()))
        return record_ids

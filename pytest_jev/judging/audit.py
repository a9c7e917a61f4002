"""Selects the random audit sample from the logs. The selection never depends on a verdict."""

from collections.abc import Iterable

from pytest_jev.core.cases import Origin
from pytest_jev.core.records import JUDGING_MODES, LogRecord, ResultRecord
from pytest_jev.core.serialization import compute_hash
from pytest_jev.parsers.project import Project

AUDIT_SHARE = 0.1


def hash_to_unit_interval(value: str) -> float:
    """Return a uniform number in [0, 1) that is the same on every machine."""
    digits = compute_hash(value)[:12]
    return int(digits, 16) / (1 << 4 * len(digits))


def is_audited(subject_id: str) -> bool:
    return hash_to_unit_interval(subject_id) < AUDIT_SHARE


class AuditSelector:
    """Keeps the first judged version of each audited subject.

    A later version depends on the verdict: its author has fixed the flaws that the judge found.
    """

    def __init__(self, project: Project, question_id: str = "") -> None:
        self._project = project
        self._question_ids = {
            id
            for id, question in project.rules.questions.items()
            if question.expect is not None and (id == question_id if question_id else question.needs_engine)
        }
        self._first: dict[tuple[str, str], LogRecord] = {}  # by question id and subject id

    def add_records(self, records: Iterable[LogRecord]) -> None:
        for record in records:
            if record.evidence and record.mode in JUDGING_MODES and is_audited(record.subject_id):
                for row in record.results:
                    if row.evidence_hash and row.question_id in self._question_ids:
                        key = row.question_id, record.subject_id
                        if key not in self._first or record.time < self._first[key].time:
                            self._first[key] = record

    def list_pending(self) -> list[tuple[LogRecord, ResultRecord]]:
        """Return the selected results that have no audit label yet, newest first."""
        labelled = {
            key
            for case in self._project.cases
            for label in case.labels
            if label.origin == Origin.AUDIT
            for key in ((label.question, case.subject.id, label.item), (label.question, label.evidence_hash))
        }
        pending = [
            (record, row)
            for (question_id, subject_id), record in self._first.items()
            for row in record.results
            if row.question_id == question_id
            and row.evidence_hash
            and labelled.isdisjoint([(question_id, subject_id, row.item), (question_id, row.evidence_hash)])
        ]
        return sorted(
            pending, key=lambda pair: (pair[0].time, pair[0].id, pair[1].evidence_hash), reverse=True
        )

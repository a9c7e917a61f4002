"""Collects the results of a run's bank items, and writes their review table when the run ends."""

import sys
from collections import Counter

from pytest_jev.core.records import ReportEntry
from pytest_jev.core.serialization import format_line
from pytest_jev.core.verdicts import Verdict
from pytest_jev.judging.records import JudgedSubject
from pytest_jev.layout import Layout
from pytest_jev.sources.banks import Record

_FLAGGED = (Verdict.FAIL, Verdict.HELD)


class ReviewCollector:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._paths = layout.store / "review.html", layout.store / "review.csv"
        self._verdict_counts: Counter[str] = Counter()
        # Each of these is keyed by the identity of a job.
        self._job_ids: set[int] = set()
        self._flagged_subjects: dict[int, JudgedSubject] = {}
        self._flagged_items: dict[int, tuple[Record, set[tuple[str, str]]]] = {}

    def add_subject(self, job_id: int, judged: JudgedSubject) -> None:
        if any(row.verdict in _FLAGGED for row in judged.rows.values()):
            self._flagged_subjects[job_id] = judged

    def add_item(self, job_id: int, record: Record, entry: ReportEntry) -> list[str]:
        """Count an item that ran, and return a note for the summary if it is the table's first row."""
        result, is_first = entry.result, not self._flagged_items
        self._job_ids.add(job_id)
        self._verdict_counts[result.outcome] += 1
        if result.verdict not in _FLAGGED:
            return []
        self._flagged_items.setdefault(job_id, (record, set()))[1].add((result.question_id, result.item))
        names = map(self._layout.format_path, self._paths)
        return [format_line(f"review table: {' and '.join(names)}")] if is_first else []

    def write_table(self) -> None:
        """Replace the table of an earlier bank run. A write error must not change the exit status."""
        try:
            for path in self._paths if self._job_ids else ():
                path.unlink(missing_ok=True)
            if not self._flagged_items:
                return
            from pytest_jev.banks.review import build_review_record, write_review_table

            rows = [
                build_review_record(record, self._flagged_subjects[job_id], keys, self._layout)
                for job_id, (record, keys) in self._flagged_items.items()
            ]
            models = {judged.served_model for judged in self._flagged_subjects.values()} - {""}
            write_review_table(self._paths[0], rows, len(self._job_ids), self._verdict_counts, sorted(models))
        except OSError as error:
            print(f"pytest-jev: cannot write the review table ({error.strerror})", file=sys.stderr)

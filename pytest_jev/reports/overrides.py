"""Counts the waivers and the overridden fails in the logs."""

from collections import Counter
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from pytest_jev.core.change_identity import get_request_id
from pytest_jev.core.records import LogRecord
from pytest_jev.core.verdicts import Verdict
from pytest_jev.reports.history_records import OverrideCounts, Overrides


class _Override(NamedTuple):
    is_waiver: bool
    question_id: str
    person: str


class OverrideCounter:
    """Counts each question and evidence once per pull request, however often it was rerun."""

    def __init__(self) -> None:
        self._overrides: dict[tuple[str, str], dict[str, tuple[str, _Override]]] = {}

    def add_record(self, record: LogRecord) -> None:
        for row in record.results:
            person = row.waived_by or row.labelled_by
            if (
                person
                and row.verdict == Verdict.PASS
                and (row.waived_by or row.original_verdict == Verdict.FAIL)
            ):
                by_request = self._overrides.setdefault((row.question_id, row.evidence_hash), {})
                entry = record.time, _Override(bool(row.waived_by), row.question_id, person)
                request_id = get_request_id(record.subject_id)
                by_request[request_id] = max(entry, by_request.get(request_id, entry))

    def summarize_counts(self) -> Overrides:
        # A run outside a pull request is a local or post-merge run of one that is already counted.
        overrides = [
            override
            for by_request in self._overrides.values()
            for request_id, (_, override) in by_request.items()
            if request_id or len(by_request) == 1
        ]
        waiver_count = sum(override.is_waiver for override in overrides)
        groups = (_count_groups(overrides, attrgetter(name)) for name in ("question_id", "person"))
        return Overrides(waiver_count, len(overrides) - waiver_count, *groups)


def _count_groups(
    overrides: list[_Override], get_key: Callable[[_Override], str]
) -> dict[str, OverrideCounts]:
    totals = Counter(sorted(map(get_key, overrides)))
    waivers = Counter(get_key(override) for override in overrides if override.is_waiver)
    return {key: OverrideCounts(waivers[key], total - waivers[key]) for key, total in totals.most_common()}

"""Aggregates the logs of any number of runs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, astuple

from pytest_jev.calibration.intervals import ALPHA, compute_binomial_cdf
from pytest_jev.core.errors import InputError, suggest_name
from pytest_jev.core.questions import FIXTURE
from pytest_jev.core.records import JUDGING_MODES, LogRecord
from pytest_jev.core.serialization import format_line
from pytest_jev.core.usage import Usage
from pytest_jev.core.verdicts import Verdict
from pytest_jev.reports import history_records as records
from pytest_jev.reports.overrides import OverrideCounter
from pytest_jev.reports.plots import compute_histogram
from pytest_jev.settings import FAKE_ENGINE
from pytest_jev.storage.log import LogReader

_MIN_FLAT_SHARE = 0.9  # of the answers, on one option
_MIN_FLAT_COUNT = 10
_MAX_FAILED_SUBJECTS = 200
_MAX_GROUPS = 50


class _Row(NamedTuple):
    """The fields of a result that the report aggregates."""

    question_id: str
    type: str
    fingerprint: str
    verdict: str
    selected_option: str
    p: float | None


_intern_row = lru_cache(maxsize=2**16)(_Row)  # equal rows recur, so sharing them bounds memory


class _Judgement(Struct, frozen=True):
    """One run's verdicts on one subject, without the evidence."""

    subject: records.FailedSubject
    bank: str
    group: str  # the value of the field that the report is grouped by
    rows: tuple[_Row, ...]
    verdicts: set[str]

    @property
    def is_review(self) -> bool:
        """The check on weakened rules has a record of its own, but is not a separate subject."""
        return self.rows[0].type == "review"

    @property
    def precedence(self) -> tuple[bool, str]:
        """The latest run counts, but an outage in a rerun does not replace a change's verdicts."""
        return bool(self.bank) or Verdict.NO_GRADE not in self.verdicts, self.subject.time


class _Aggregator:
    def __init__(self, group_field: str) -> None:
        self._group_field = group_field
        self.record_count = 0
        self.usage = Usage()
        self.overrides = OverrideCounter()
        self.request_dates: dict[str, list[str]] = defaultdict(list)  # by model
        self.revisions: list[records.Revision] = []
        self.field_names: set[str] = set()
        self.latest: dict[tuple[str, str], _Judgement] = {}
        # The subjects' keys, by month. A hold counts even if a label released it later.
        self.judged: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self.held: dict[str, set[tuple[str, str]]] = defaultdict(set)

    def add_record(self, record: LogRecord) -> None:
        self.record_count += 1
        if record.mode in JUDGING_MODES and record.results:
            self._add_judgement(_get_subject_key(record), _build_judgement(record, self._group_field))
            self.overrides.add_record(record)
            self.field_names.update(record.evidence or ())
        elif revision := record.revision:
            self.revisions.append(records.Revision(record.subject_id, *astuple(revision)))
        if request := record.request:
            self.usage.add_request(request)
            if request.served_model and request.attempts:
                self.request_dates[request.served_model].append(record.time[:10])

    def _add_judgement(self, key: tuple[str, str], judgement: _Judgement) -> None:
        if judgement.verdicts == {Verdict.SKIPPED}:
            return
        if key not in self.latest or judgement.precedence >= self.latest[key].precedence:
            self.latest.pop(key, None)  # keeps the dict in log order, which breaks ties in time
            self.latest[key] = judgement
        if not judgement.is_review:
            month = judgement.subject.time[:7]
            self.judged[month].add(key)
            if Verdict.HELD in judgement.verdicts:
                self.held[month].add(key)

    def summarize_months(self) -> Iterator[records.Month]:
        previous_held = previous_judged = 0
        for month in sorted(self.judged):
            held, judged = len(self.held[month]), len(self.judged[month])
            # A one-sided binomial test: this month's share of both months' holds, against that of subjects.
            p_value = 1 - compute_binomial_cdf(
                held - 1, held + previous_held, judged / (judged + previous_judged)
            )
            flag = "zero" if not held else "rise" if previous_judged and p_value < ALPHA else ""
            yield records.Month(month, judged, held, flag)
            previous_held, previous_judged = held, judged


def summarize_logs(reader: LogReader, group_field: str = "") -> records.HistoryReport:
    """The records of the fake engine count only if there are no others, as in a demo."""
    real, fake = _Aggregator(group_field), _Aggregator(group_field)
    for record in reader.read_records():
        (fake if record.engine == FAKE_ENGINE else real).add_record(record)
    totals = real if real.record_count else fake
    latest = sorted(totals.latest.values(), key=lambda judgement: judgement.subject.time)[::-1]
    if group_field and latest and group_field not in totals.field_names:
        suggestion = suggest_name(group_field, sorted(totals.field_names))
        raise InputError(f'no logged subject has the field "{group_field}"; {suggestion}')
    subjects = [judgement for judgement in latest if not judgement.is_review]
    failed = [judgement.subject for judgement in latest if judgement.subject.findings]
    models = [records.ModelSummary(name, len(d), min(d), max(d)) for name, d in totals.request_dates.items()]
    return records.HistoryReport(
        record_count=totals.record_count,
        subject_count=len(subjects),
        errors=list(map(format_line, reader.errors)),
        gate=_count_outcomes([each for each in subjects if each.subject.mode != "shadow"]),
        shadow=_count_outcomes([each for each in subjects if each.subject.mode == "shadow"]),
        failed_count=len(failed),
        failed_subjects=failed[:_MAX_FAILED_SUBJECTS],
        months=list(totals.summarize_months()),
        group_field=group_field,
        questions=_summarize_questions(latest, is_grouped=bool(group_field)),
        revisions=totals.revisions,
        models=sorted(models, key=lambda model: model.first),
        usage=_summarize_usage(totals.usage),
        overrides=totals.overrides.summarize_counts(),
    )


def compute_explained_variance(groups: Sequence[Sequence[float]]) -> float | None:
    """Return the share of variance between `groups`, adjusted for their number, or None if undefined."""

    def sum_squares(values: Sequence[float]) -> float:
        mean = fmean(values)
        return sum((value - mean) ** 2 for value in values)

    groups = [group for group in groups if group]
    values = [value for group in groups for value in group]
    if not 1 < len(groups) < len(values) or (total := sum_squares(values)) < 1e-9:
        return None
    within = sum(map(sum_squares, groups)) / (len(values) - len(groups))
    return round(max(0.0, 1 - within / (total / (len(values) - 1))), 4)


def _get_subject_key(record: LogRecord) -> tuple[str, str]:
    """A bank's record is one subject however it is edited. Any other is one per version of its evidence."""
    if record.bank not in ("", FIXTURE) and record.mode != "api":
        return record.bank, record.subject_id
    return "", "".join(sorted({row.evidence_hash for row in record.results})) or record.subject_id


def _build_judgement(record: LogRecord, group_field: str) -> _Judgement:
    evidence, results = record.evidence or {}, record.results
    rows = tuple(
        _intern_row(
            r.question_id, r.type, r.fingerprint, r.outcome, r.selected_option, None if r.is_recorded else r.p
        )
        for r in results
    )
    findings = [
        records.Finding(r.question_id, r.item, r.verdict, r.reason, r.evidence_hash, r.p, r.blocks)
        for r in results
        if r.blocks or r.verdict == Verdict.FAIL
    ]
    title = format_line(evidence.get("title") or "", 100) if findings else ""
    group = "(none)" if (value := evidence.get(group_field)) in (None, "") else format_line(value, 60)
    subject = records.FailedSubject(record.subject_id, title, record.time, record.mode, findings)
    return _Judgement(subject, record.bank, group, rows, {row.verdict for row in rows})


def _count_outcomes(judgements: Sequence[_Judgement]) -> records.Outcomes:
    order = (Verdict.FAIL, Verdict.NO_GRADE, Verdict.HELD)
    worst = Counter(
        next((verdict for verdict in order if verdict in each.verdicts), "") for each in judgements
    )
    blocked = sum(any(finding.blocks for finding in each.subject.findings) for each in judgements)
    held_count = sum(row.verdict == Verdict.HELD for each in judgements for row in each.rows)
    failed, no_grade, held = (worst[verdict] for verdict in order)
    return records.Outcomes(len(judgements), blocked, failed, no_grade, held, held_count)


def _summarize_questions(
    judgements: Sequence[_Judgement], *, is_grouped: bool
) -> dict[str, records.QuestionSummary]:
    rows: dict[str, dict[str, list[_Row]]] = defaultdict(lambda: defaultdict(list))
    for judgement in judgements:
        for row in judgement.rows:
            rows[row.question_id][judgement.group].append(row)
    return {id: _summarize_question(groups, is_grouped=is_grouped) for id, groups in sorted(rows.items())}


def _summarize_question(groups: dict[str, list[_Row]], *, is_grouped: bool) -> records.QuestionSummary:
    rows = [row for group in groups.values() for row in group]
    distribution = _compute_distribution(rows)
    total = sum(distribution.selected_options.values())
    option, count = next(iter(distribution.selected_options.items()), ("", 0))
    is_flat = total >= _MIN_FLAT_COUNT and count / total >= _MIN_FLAT_SHARE and rows[0].type != "code"
    groups = groups if is_grouped else {}
    largest = sorted(groups, key=lambda value: -len(groups[value]))[:_MAX_GROUPS]
    return records.QuestionSummary(
        **asdict(distribution),
        flat_notice=f"{count:,} of {total:,} answers are {option}" if is_flat else "",
        wording_count=len({row.fingerprint for row in rows}),
        histogram=compute_histogram(_list_probabilities(rows)),
        groups={value: _compute_distribution(groups[value]) for value in sorted(largest)},
        omitted_group_count=len(groups) - len(largest),
        explained_variance=compute_explained_variance(list(map(_list_probabilities, groups.values()))),
    )


def _list_probabilities(rows: Sequence[_Row]) -> list[float]:
    return [row.p for row in rows if row.p is not None]


def _compute_distribution(rows: Sequence[_Row]) -> records.Distribution:
    probabilities = _list_probabilities(rows)
    return records.Distribution(
        dict(Counter(sorted(row.verdict for row in rows)).most_common()),
        dict(Counter(sorted(row.selected_option for row in rows if row.selected_option)).most_common()),
        round(fmean(probabilities), 4) if probabilities else None,
    )


def _summarize_usage(usage: Usage) -> records.UsageSummary:
    counts = usage.requests, usage.cached, usage.failed, usage.unpriced, usage.tokens
    return records.UsageSummary(
        *counts, round(usage.cost, 8), usage.compute_latency(0.5), usage.compute_latency(0.95)
    )

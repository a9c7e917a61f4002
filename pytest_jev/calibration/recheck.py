"""Tests a question's thresholds against cases, without refitting them."""

from collections.abc import Iterator, Sequence
from copy import replace
from math import floor

from pytest_jev.calibration.budget import GateBudget
from pytest_jev.calibration.intervals import compute_lower_bound
from pytest_jev.core.serialization import format_count
from pytest_jev.core.thresholds import Rule
from pytest_jev.storage.run_records import (
    CaseRow,
    ErrorRates,
    ExcludedCase,
    QuestionReport,
    Rate,
    ThresholdPair,
)


def recheck_thresholds(rule: Rule, budget: GateBudget, report: QuestionReport) -> Iterator[str]:
    """Yield evidence against the current thresholds. Means and bounds discount a single noisy answer."""
    if report.recheck is None:
        return
    yield from find_excess_errors(report.recheck, rule)
    if rule.run and _exceeds_limit(held := report.recheck.good_held, rule.max_hold):
        yield f"{held} good cases are held, significantly over max_hold, which is {rule.max_hold:.0%}"
    if report.audit:
        yield from (
            f"drift: in the audit since the fit, {each}" for each in _find_drift(report.audit, rule, budget)
        )
    yield from find_known_bad_misses(_average_repeats(report.known_bad), report.current, rule, report)
    yield from find_critical_misses(
        _average_repeats([*report.rows, *report.regression]), report.current, rule
    )


def find_excess_errors(rates: ErrorRates, rule: Rule) -> Iterator[str]:
    for rate, outcome in ((rates.false_passes, "bad cases pass"), (rates.false_fails, "good cases fail")):
        if _exceeds_limit(rate, rule.risk):
            yield f"{rate} {outcome}, significantly over the risk of {rule.risk:g}"


def find_known_bad_misses(
    rows: Sequence[CaseRow], thresholds: ThresholdPair, rule: Rule, report: QuestionReport
) -> Iterator[str]:
    """A known-bad case must fail. A blocking hold suffices if merged changes set the fail threshold."""
    fail, accepts_hold = thresholds.fail_threshold, report.merged_count and rule.on_hold == "block"
    for row in rows:
        low, high = min(row.samples), max(row.samples)
        if row.good:
            if low < fail:
                yield f"it fails the fixed case {row.case} (p {low:.4g}, fail < {fail:g})"
        elif accepts_hold:
            if high >= thresholds.pass_threshold:
                yield f"it misses the known-bad case {row.case} (p {high:.4g}, {thresholds})"
        elif high >= fail:
            yield f"it misses the known-bad case {row.case} (p {high:.4g}, fail < {fail:g})"
        elif row.confidence is not None and row.confidence < rule.min_confidence:
            values = f"confidence {row.confidence:g}, min_confidence {rule.min_confidence:g}"
            yield f"it misses the known-bad case {row.case} ({values})"


def is_critical(case: CaseRow | ExcludedCase) -> bool:
    return not case.good and case.severity == "critical"


def find_critical_misses(rows: Sequence[CaseRow], thresholds: ThresholdPair, rule: Rule) -> Iterator[str]:
    """A critical case is missed unless it blocks, and a hold blocks only under `on_hold: block`."""
    blocked_below = thresholds.pass_threshold if rule.on_hold == "block" else thresholds.fail_threshold
    if missed := [row for row in rows if is_critical(row) and max(row.samples) >= blocked_below]:
        names = ", ".join(row.name for row in missed[:5])
        are_all_held = all(max(row.samples) < thresholds.pass_threshold for row in missed)
        hint = ' (held; set "on_hold: block")' if are_all_held else ""
        yield f"it does not block {format_count(len(missed), 'case')} of critical severity: {names}{hint}"


def _find_drift(audit: ErrorRates, rule: Rule, budget: GateBudget) -> Iterator[str]:
    """If one question exceeds a budget of the whole gate, so does the gate."""
    for rate, outcome, name, limit in (
        (audit.false_passes, "bad cases pass", "risk", rule.risk),
        (audit.false_fails, "good cases fail", "max_false_block", budget.max_false_block),
        (audit.good_held, "good cases are held", "max_total_hold", budget.max_total_hold),
    ):
        if _exceeds_limit(rate, limit):
            yield f"{rate} {outcome}, significantly over {name}, which is {limit:g}"


def _exceeds_limit(rate: Rate, limit: float) -> bool:
    return compute_lower_bound(floor(rate.count), rate.total) > limit


def _average_repeats(rows: Sequence[CaseRow]) -> list[CaseRow]:
    return [replace(row, samples=[row.mean_p]) for row in rows]

"""Builds the report of one question at given thresholds, and decides whether it may gate at them."""

from collections.abc import Collection, Iterator, Sequence
from copy import replace
from math import ceil
from typing import Literal

from msgspec import Struct

from pytest_jev.calibration import intervals, metrics, recheck
from pytest_jev.calibration.budget import GateBudget
from pytest_jev.calibration.fitting import count_required_cases
from pytest_jev.calibration.metrics import compute_error_rates, select_samples
from pytest_jev.calibration.observations import Observations
from pytest_jev.core.questions import Question
from pytest_jev.core.thresholds import Rule
from pytest_jev.storage.run_records import (
    CaseRow,
    Comparison,
    CurrentThresholds,
    MissingCases,
    QuestionReport,
    Readiness,
    StatedBound,
    ThresholdPair,
)

MAX_FLIP_RATE = 0.10  # of answers whose verdict differs from the most frequent verdict of their case
MAX_UNANSWERED_RATE = 0.05  # of the good cases, and of the bad cases
CHECKLIST_CASE_COUNT = 50


class QuestionInput(Struct, frozen=True, kw_only=True):
    """Everything that the report of one question depends on, except the other questions."""

    question: Question
    fingerprint: str
    rule: Rule
    observations: Observations
    on_hold: Literal["xfail", "block"] = "block"  # as the proposal would set it
    stale_reason: str = ""
    fitted_hashes: Collection[str] = ()  # of the evidence in the run that `rule` names
    reused_count: int = 0  # cases that were fitted under an earlier wording

    @property
    def risk(self) -> float:
        """The target for false passes."""
        is_injected = [row.origin == "injected" for row in self.observations.rows if not row.good]
        if 2 * sum(is_injected) > len(is_injected) and self.rule.consequence != "critical":
            return max(self.rule.risk, self.rule.injected_risk)
        return self.rule.risk


def build_report(source: QuestionInput, fitted: ThresholdPair | None, budget: GateBudget) -> QuestionReport:
    """Return the report at `fitted`, or at the current thresholds if none could be fitted."""
    question, rule, observations = (
        source.question,
        replace(source.rule, risk=source.risk),
        source.observations,
    )
    rows, current = (
        observations.rows,
        CurrentThresholds(rule.pass_threshold, rule.fail_threshold, rule.gate, rule.run),
    )
    training, holdout = [row for row in rows if not row.holdout], [row for row in rows if row.holdout]
    good, bad = select_samples(training, good=True), select_samples(training, good=False)
    error = _find_unanswered_error(observations)
    if question.type == "code":  # one bad case shows that the function can fail
        missing = MissingCases(0, int(not bad and not observations.known_bad))
    else:
        required = count_required_cases(source.rule.risk)
        missing = MissingCases(max(0, required - len(good)), max(0, required - len(bad)))
    if error or missing.good or missing.bad:
        fitted = None
    thresholds, is_rechecked = fitted or current, rule.gate and not (source.stale_reason or error)
    audit = [row for row in rows if row.origin == "audit" and row.evidence_hash not in source.fitted_hashes]
    report = QuestionReport(
        text=question.text,
        type=question.type,
        fingerprint=source.fingerprint,
        readiness=Readiness.UNKNOWN,
        reasons=[error],
        error=error,
        recheck_failures=[],
        risk=rule.risk,
        on_hold=source.on_hold,
        good_count=len(good),
        bad_count=len(bad),
        missing_cases=missing,
        fitted=fitted,
        current=current,
        bound=_state_bound(training, fitted, source.on_hold) if fitted and bad else None,
        merged_count=len(observations.history) + observations.inapplicable_count,
        inapplicable_count=observations.inapplicable_count,
        injected_count=sum(row.origin == "injected" and not row.good for row in training),
        injection_source=observations.injection_source,
        reused_count=source.reused_count,
        max_diff_size=max((row.diff_size for row in training if row.good), default=0),
        metrics=metrics.compute_metrics(training, thresholds),
        holdout=compute_error_rates(holdout, thresholds) if holdout else None,
        recheck=compute_error_rates(rows, current) if is_rechecked else None,
        audit=compute_error_rates(audit, current) if is_rechecked and rule.run and audit else None,
        # The samples of an injected flaw come from different changes, so they are not repeats.
        stability=metrics.measure_stability(
            [row for row in training if row.origin != "injected"], thresholds
        ),
        costs=metrics.compute_threshold_costs(training, thresholds),
        confusions=metrics.count_confusions(rows),
        misses=metrics.find_worst_misses([*rows, *observations.regression], thresholds),
        baseline=_compare_baseline(rows, thresholds),
        control=observations.control,
        known_bad=observations.known_bad,
        unanswered=observations.unanswered,
        excluded=observations.excluded,
        regression=observations.regression,
        rows=rows,
    )
    if error:
        return report
    readiness, reasons = _decide_readiness(replace(source.rule, on_hold=source.on_hold), report)
    is_stale = rule.gate and source.stale_reason
    failures = [source.stale_reason] if is_stale else list(recheck.recheck_thresholds(rule, budget, report))
    return replace(report, readiness=readiness, reasons=reasons, recheck_failures=failures)


def check_checklist(report: QuestionReport) -> dict[str, bool]:
    """Return each requirement of a critical question, and whether `report` meets it."""
    return {
        f"{CHECKLIST_CASE_COUNT} cases": len(report.rows) >= CHECKLIST_CASE_COUNT,
        "a known-bad case": any(not row.good for row in report.known_bad),
    }


def _state_bound(rows: Sequence[CaseRow], thresholds: ThresholdPair, on_hold: str) -> StatedBound:
    """Count the bad cases that would merge: those that pass and, unless a hold blocks, those held."""
    rates = compute_error_rates(rows, thresholds)
    count = rates.false_passes.count + (0 if on_hold == "block" else rates.bad_held.count)
    total = rates.false_passes.total
    return StatedBound(round(count, 4), total, round(intervals.compute_upper_bound(ceil(count), total), 4))


def _find_unanswered_error(observations: Observations) -> str:
    """Count by class, so that a firewall that blocks only the bad cases is detected."""
    for good, name in ((True, "good"), (False, "bad")):
        unanswered = [case for case in observations.unanswered if case.good == good]
        total = len(unanswered) + len(select_samples(observations.rows, good=good))
        if len(unanswered) > MAX_UNANSWERED_RATE * (total + good * observations.inapplicable_count):
            return f"{len(unanswered)} of {total} {name} cases got no answer: {unanswered[0].reason}"
    for row in observations.known_bad:
        if not row.samples:
            return f"the known-bad case {row.case} got no answer: {row.error}"
    for case in filter(recheck.is_critical, observations.unanswered):
        return f"the critical case {case.case} got no answer: {case.reason}"
    return ""


def _decide_readiness(rule: Rule, report: QuestionReport) -> tuple[Readiness, list[str]]:
    if rule.keep_old:
        return Readiness.KEEP_OLD, ['the thresholds file sets "keep_old: true"']
    good, bad = report.missing_cases.good, report.missing_cases.bad
    if good or bad:
        counts = " and ".join(f"{n} more {name}" for name, n in (("good", good), ("bad", bad)) if n)
        purpose = "to show that it can fail" if report.type == "code" else f"for a risk of {rule.risk:g}"
        noun = "case" if good + bad == 1 else "cases"
        return Readiness.UNKNOWN, [f"too few labels: it needs {counts} {noun} {purpose}"]
    baseline = report.baseline
    if baseline and len(baseline.breaks) > len(baseline.fixes) and baseline.p_value < intervals.ALPHA:
        counts = f"{len(baseline.breaks)} breaks against {len(baseline.fixes)} fixes"
        return Readiness.KEEP_OLD, [f"the old judge is more accurate: {counts}, p = {baseline.p_value:.2g}"]
    if report.fitted is None:
        return Readiness.REWRITE, ["no pass threshold exists: too many bad cases have p = 1"]
    if faults := list(_find_faults(rule, report)):
        return Readiness.REWRITE, faults
    unmet = [name for name, is_met in check_checklist(report).items() if not is_met]
    if unmet and rule.consequence == "critical":
        return Readiness.UNKNOWN, [f"too few labels: it needs {' and '.join(unmet)}, because it is critical"]
    return Readiness.READY, []


def _find_faults(rule: Rule, report: QuestionReport) -> Iterator[str]:
    """Yield each reason that the question may not gate at its fitted thresholds."""
    thresholds, held, control = report.thresholds, report.metrics.good_held, report.control
    if held.rate and held.rate > rule.max_hold:
        yield f"{held.rate:.0%} of good cases ({held}) would be held, and max_hold is {rule.max_hold:.0%}"
    if thresholds.fail_threshold == 0 and rule.on_hold != "block":
        yield "it could never block: its fail threshold is 0, and on_hold is xfail"
    # A threshold that cuts off `risk` of the answers flips up to that share, even if the variance is low.
    if (flip_rate := report.stability.flip_rate) > max(MAX_FLIP_RATE, rule.risk):
        yield f"repeats are unstable: {flip_rate:.0%} of answers change the verdict"
    if report.type == "code":
        # A merged change has no label; one that fails counts against the budget of the gate.
        labelled = [row for row in (*report.rows, *report.regression) if row.origin != "merged"]
        for miss in metrics.find_worst_misses(labelled, thresholds)[:1]:
            yield f"its function disagrees with the labels on {miss.name}"
    if report.holdout:
        yield from (
            f"in the holdout, {excess}"
            for excess in recheck.find_excess_errors(report.holdout, replace(rule, risk=report.risk))
        )
    yield from recheck.find_known_bad_misses(report.known_bad, thresholds, rule, report)
    yield from recheck.find_critical_misses([*report.rows, *report.regression], thresholds, rule)
    if control and not control.is_sensitive:
        counts = f"p fell for {control.drop_count} of {control.pair_count} mutated cases"
        yield f"it does not respond to its control ({control.control}): {counts}"


def _compare_baseline(rows: Sequence[CaseRow], thresholds: ThresholdPair) -> Comparison | None:
    predictions = [
        (row, row.baseline == "pass", metrics.is_predicted_good(row, thresholds))
        for row in rows
        if row.baseline
    ]
    return metrics.compare_predictions(predictions) if predictions else None

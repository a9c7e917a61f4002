"""Compares the answers to one question with its labels."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from copy import replace
from itertools import groupby
from math import ceil, floor
from statistics import fmean

from msgspec.structs import astuple

from pytest_jev.calibration import intervals
from pytest_jev.calibration.fitting import Samples, count_cases_at_or_above
from pytest_jev.core.answers import round_probability
from pytest_jev.core.verdicts import Verdict, classify_probability
from pytest_jev.storage.run_records import (
    CaseRow,
    Comparison,
    Confusion,
    ErrorRates,
    Metrics,
    Miss,
    Rate,
    ReliabilityBin,
    Stability,
    ThresholdCost,
    ThresholdPair,
)

_BIN_COUNT = 10
_ALTERNATIVE_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_MAX_MISSES = 8


def select_samples(rows: Sequence[CaseRow], *, good: bool) -> list[list[float]]:
    return [row.samples for row in rows if row.good == good]


def get_verdict(p: float, thresholds: ThresholdPair) -> Verdict:
    return classify_probability(p, thresholds.pass_threshold, thresholds.fail_threshold)


def compute_rate(count: float, total: int) -> Rate:
    """Return `count` / `total` with its bounds, for which a fractional `count` is rounded outwards."""
    count, alpha = abs(round(count, 4)), intervals.ALPHA / 2  # rounding error can leave -0.0
    return Rate(
        count=count,
        total=total,
        rate=round(count / total, 4) if total else None,
        low=round(intervals.compute_lower_bound(floor(count), total, alpha), 4),
        high=round(intervals.compute_upper_bound(ceil(count), total, alpha), 4),
        anytime=round(intervals.compute_anytime_upper_bound(ceil(count), total), 4),
    )


def compute_error_rates(rows: Sequence[CaseRow], thresholds: ThresholdPair) -> ErrorRates:
    good, bad = select_samples(rows, good=True), select_samples(rows, good=False)
    good_passed, good_held, good_failed = _count_verdicts(good, thresholds)
    bad_passed, bad_held, bad_failed = _count_verdicts(bad, thresholds)
    return ErrorRates(
        agreement=_compute_agreement(correct=good_passed + bad_failed, incorrect=good_failed + bad_passed),
        false_passes=compute_rate(bad_passed, len(bad)),
        false_fails=compute_rate(good_failed, len(good)),
        good_held=compute_rate(good_held, len(good)),
        bad_held=compute_rate(bad_held, len(bad)),
        held=compute_rate(good_held + bad_held, len(rows)),
    )


def compute_metrics(rows: Sequence[CaseRow], thresholds: ThresholdPair) -> Metrics:
    """Return the error rates at `thresholds`, and the metrics that depend on no threshold."""
    metrics = Metrics(*astuple(compute_error_rates(rows, thresholds)))
    if not rows:
        return metrics
    points = sorted((row.mean_p, row.good) for row in rows)
    bins = _build_reliability_bins(points)
    total_gap = sum(abs(each.p - each.good_share) * each.case_count for each in bins)
    return replace(
        metrics,
        auroc=compute_auroc([p for p, good in points if good], [p for p, good in points if not good]),
        brier=round(fmean((p - good) ** 2 for p, good in points), 4),
        calibration_error=round(total_gap / len(points), 4),
        reliability=bins,
    )


def measure_stability(rows: Sequence[CaseRow], thresholds: ThresholdPair) -> Stability:
    repeated = [row.samples for row in rows if len(row.samples) > 1]
    flips = [
        len(samples) - max(Counter(get_verdict(p, thresholds) for p in samples).values())
        for samples in repeated
    ]
    return Stability(
        repeated=len(repeated),
        variance=round(fmean(map(_compute_variance, repeated)), 8) if repeated else None,
        flipped_cases=sum(map(bool, flips)),
        flip_rate=round(sum(flips) / sum(map(len, repeated)), 4) if repeated else 0.0,
    )


def compute_auroc(good: Sequence[float], bad: Sequence[float]) -> float | None:
    """Return the probability that a good case has a higher p than a bad one. A tie counts as one half."""
    sorted_bad = sorted(bad)
    doubled_count = sum(bisect_left(sorted_bad, p) + bisect_right(sorted_bad, p) for p in good)
    return round(doubled_count / (2 * len(good) * len(bad)), 4) if good and bad else None


def compute_threshold_costs(rows: Sequence[CaseRow], thresholds: ThresholdPair) -> list[ThresholdCost]:
    """Return the verdict counts at `thresholds`, and with either threshold replaced by an alternative."""
    good, bad = select_samples(rows, good=True), select_samples(rows, good=False)
    high, low = thresholds.pass_threshold, thresholds.fail_threshold
    pairs = {(high, low)}
    pairs |= {(value, low) for value in _ALTERNATIVE_THRESHOLDS if value > low}
    pairs |= {(high, value) for value in _ALTERNATIVE_THRESHOLDS if value < high}
    at_or_above = {
        value: (count_cases_at_or_above(good, value), count_cases_at_or_above(bad, value))
        for value in {high, low, *_ALTERNATIVE_THRESHOLDS}
    }
    costs = []
    for high, low in sorted(pairs):
        (good_passed, bad_passed), (good_unblocked, bad_unblocked) = at_or_above[high], at_or_above[low]
        counts = {
            "blocked": len(rows) - good_unblocked - bad_unblocked,
            "blocked_good": len(good) - good_unblocked,
            "held": good_unblocked + bad_unblocked - good_passed - bad_passed,
            "held_good": good_unblocked - good_passed,
            "false_passes": bad_passed,
        }
        costs.append(ThresholdCost(high, low, **{name: abs(round(n, 1)) for name, n in counts.items()}))
    return costs


def count_confusions(rows: Sequence[CaseRow]) -> list[Confusion]:
    pairs = Counter((row.expected, row.selected_option) for row in rows)
    return [
        Confusion(expected, selected, count)
        for (expected, selected), count in pairs.most_common()
        if expected and selected and expected != selected
    ]


def find_worst_misses(rows: Sequence[CaseRow], thresholds: ThresholdPair) -> list[Miss]:
    """Return the bad cases that pass in any repeat, then the good cases that fail in any repeat."""
    passed = [row for row in rows if not row.good and max(row.samples) >= thresholds.pass_threshold]
    failed = [row for row in rows if row.good and min(row.samples) < thresholds.fail_threshold]
    passed.sort(key=lambda row: max(row.samples), reverse=True)
    failed.sort(key=lambda row: min(row.samples))
    passed_limit = max(_MAX_MISSES // 2, _MAX_MISSES - len(failed))
    return [
        Miss(
            case=row.case,
            item=row.item,
            good=row.good,
            reason=row.reason,
            severity=row.severity,
            holdout=row.holdout,
            p=min(row.samples) if row.good else max(row.samples),
        )
        for row in [*passed[:passed_limit], *failed][:_MAX_MISSES]
    ]


def is_predicted_good(row: CaseRow, thresholds: ThresholdPair) -> bool:
    """Classify `row` at the midpoint of `thresholds`, for comparison with a judge that cannot hold."""
    return row.mean_p >= round_probability((thresholds.pass_threshold + thresholds.fail_threshold) / 2)


def compare_predictions(predictions: Sequence[tuple[CaseRow, bool, bool]]) -> Comparison:
    """Each of `predictions` is a row, and whether the old and the new judge classified it as good."""
    fixes = [row.name for row, old, new in predictions if old != new == row.good]
    breaks = [row.name for row, old, new in predictions if new != old == row.good]
    on_bad = [(old, new) for row, old, new in predictions if not row.good]
    return Comparison(
        cases=len(predictions),
        old_right=sum(old == row.good for row, old, _ in predictions),
        new_right=sum(new == row.good for row, _, new in predictions),
        bad=len(on_bad),
        old_caught=sum(not old for old, _ in on_bad),
        new_caught=sum(not new for _, new in on_bad),
        fixes=fixes,
        breaks=breaks,
        p_value=intervals.compute_mcnemar_p_value(len(fixes), len(breaks)),
    )


def _count_verdicts(cases: Samples, thresholds: ThresholdPair) -> tuple[float, float, float]:
    """Return the numbers of passed, held and failed `cases`, averaged over repeats."""
    passed = count_cases_at_or_above(cases, thresholds.pass_threshold)
    not_failed = count_cases_at_or_above(cases, thresholds.fail_threshold)
    return passed, not_failed - passed, len(cases) - not_failed


def _compute_agreement(*, correct: float, incorrect: float) -> Rate:
    """Return the accuracy on the cases that are not held. Its `anytime` is a lower bound."""
    total = round(correct + incorrect)
    count = total * correct / (correct + incorrect) if total else 0.0
    return replace(
        compute_rate(count, total), anytime=round(1 - compute_rate(total - count, total).anytime, 4)
    )


def _compute_variance(samples: Sequence[float]) -> float:
    """`statistics.variance` uses exact fractions, which is too slow for thousands of cases."""
    mean = fmean(samples)
    return sum((p - mean) ** 2 for p in samples) / (len(samples) - 1)


def _build_reliability_bins(points: Sequence[tuple[float, bool]]) -> list[ReliabilityBin]:
    """Group sorted (p, good) `points` into bins of about equal size. Equal values of p share a bin."""
    bins: dict[int, list[tuple[float, bool]]] = {}
    offset = 0
    for _, group in groupby(points, key=lambda point: point[0]):
        tied = list(group)
        bins.setdefault(offset * _BIN_COUNT // len(points), []).extend(tied)
        offset += len(tied)
    return [
        ReliabilityBin(
            round(fmean(p for p, _ in each), 4), round(fmean(good for _, good in each), 4), len(each)
        )
        for each in bins.values()
    ]

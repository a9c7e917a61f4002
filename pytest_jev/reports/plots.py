"""Computes the data of the plots that the HTML templates draw."""

from bisect import bisect_left
from collections.abc import Sequence

from pytest_jev.storage.run_records import CaseRow

BIN_COUNT = 20
_MAX_CURVE_POINTS = 200


def compute_histogram(probabilities: Sequence[float]) -> list[int]:
    counts = [0] * BIN_COUNT
    for p in probabilities:
        counts[min(int(p * BIN_COUNT + 1e-9), BIN_COUNT - 1)] += 1
    return counts


def select_probabilities(rows: Sequence[CaseRow], good: bool) -> list[float]:
    """Return the sorted mean p of the fitted cases of one class."""
    return sorted(row.mean_p for row in rows if row.good == good and not row.holdout)


def compute_pass_rates(good: Sequence[float], bad: Sequence[float], threshold: float) -> tuple[float, float]:
    """Return the shares of sorted `good` (coverage) and sorted `bad` (risk) at or above `threshold`."""
    return 1 - bisect_left(good, threshold) / len(good), 1 - bisect_left(bad, threshold) / len(bad)


def compute_risk_curve(good: Sequence[float], bad: Sequence[float]) -> list[tuple[float, float]]:
    thresholds = sorted({*good, *bad}, reverse=True)
    sampled = thresholds[:: len(thresholds) // _MAX_CURVE_POINTS + 1]
    return [(0.0, 0.0), *(compute_pass_rates(good, bad, threshold) for threshold in sampled), (1.0, 1.0)]

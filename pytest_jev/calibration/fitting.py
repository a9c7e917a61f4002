"""Fits the thresholds of one question, each on one class, so that class imbalance cannot bias them."""

from collections.abc import Iterable, Sequence
from itertools import chain
from math import ceil, exp, floor, log
from statistics import fmean, median

from msgspec import Struct

from pytest_jev.core.answers import round_probability
from pytest_jev.storage.run_records import ThresholdPair

type Samples = Sequence[Sequence[float]]  # for each case, p at each repeat


class Limits(Struct, frozen=True):
    """The range of thresholds at which one question keeps to its `risk`, and the scale of its answers."""

    min_pass: float  # the lowest valid pass threshold
    max_fail: float  # the highest valid fail threshold
    step_count: int  # thresholds are multiples of 1 / step_count
    good_median: float
    bad_median: float
    missed: Sequence[float]  # the p of bad cases at or above `min_pass`

    def scale(self, p: float) -> float:
        """Map the logit of `p` linearly, so that the bad median is 0 and the good median is 1."""
        return (self._to_logit(p) - self._to_logit(self.bad_median)) / self._span

    def unscale(self, score: float) -> float:
        """Return the highest threshold that is at most the p of `score`."""
        return self._to_threshold(self._to_logit(self.bad_median) + score * self._span)

    def interpolate(self, low: float, high: float, fraction: float) -> float:
        """Return the threshold at `fraction` of the way from `low` to `high`, measured in logits."""
        logit = self._to_logit(low) * (1 - fraction) + self._to_logit(high) * fraction
        return max(low, self._to_threshold(logit))

    @property
    def _span(self) -> float:
        return max(self._to_logit(self.good_median) - self._to_logit(self.bad_median), 1 / self.step_count)

    def _to_logit(self, p: float) -> float:
        margin = 0.5 / self.step_count  # 0 and 1 are rounded values, and have no finite logit
        clipped = min(max(p, margin), 1 - margin)
        return log(clipped / (1 - clipped))

    def _to_threshold(self, logit: float) -> float:
        p = 1 / (1 + exp(min(-logit, 100)))
        return floor(round_probability(p * self.step_count)) / self.step_count


def count_required_cases(risk: float, errors: int = 0) -> int:
    """Return the smallest n for which (errors + 1) / (n + 1) <= risk."""
    return ceil(round_probability((errors + 1) / risk)) - 1


def fit_limits(good: Samples, bad: Samples, risk: float) -> Limits | None:
    """Return the split-conformal limits; None with too few cases, or if too many bad cases have p = 1."""
    if min(len(good), len(bad)) < count_required_cases(risk):
        return None
    # Two-decimal answers tie, so a finer threshold would claim a precision that they lack.
    is_coarse = all(round_probability(p * 100).is_integer() for p in chain(*good, *bad))
    step_count = 100 if is_coarse else 10_000
    min_pass = floor(round_probability(_find_quantile(bad, risk, descending=True) * step_count)) + 1
    max_fail = floor(round_probability(_find_quantile(good, risk, descending=False) * step_count))
    if min_pass > step_count:
        return None
    good_median, bad_median = (median(map(fmean, cases)) for cases in (good, bad))
    missed = [p for p in chain(*bad) if p >= min_pass / step_count]
    return Limits(min_pass / step_count, max_fail / step_count, step_count, good_median, bad_median, missed)


def select_thresholds(limits: Limits, max_fail: float, good: Iterable[float]) -> ThresholdPair:
    """Return thresholds within `limits` and at most `max_fail`, with a margin from both classes.

    `good` has the p of the good cases. Where the limits leave a gap, the thresholds are at its thirds.
    """
    min_pass, max_fail = limits.min_pass, min(max_fail, limits.max_fail)
    # Any pass threshold up to `next_good` holds no further good case, so it stops every bad case under that.
    next_good = min((p for p in good if p >= min_pass), default=min_pass)
    steps = [floor(round_probability(p * limits.step_count)) + 1 for p in limits.missed]
    above_bad = max([min_pass, *(n / limits.step_count for n in steps if n / limits.step_count <= next_good)])
    pass_threshold, fail_threshold = limits.interpolate(above_bad, next_good, 1 / 3), max_fail
    if min_pass <= max_fail:
        pass_threshold = max(pass_threshold, limits.interpolate(min_pass, max_fail, 2 / 3))
        fail_threshold = limits.interpolate(min_pass, max_fail, 1 / 3)
    return ThresholdPair(
        pass_threshold, min(fail_threshold, round(pass_threshold - 1 / limits.step_count, 4))
    )


def count_cases_at_or_above(cases: Samples, threshold: float) -> float:
    """Return the number of `cases` with p >= `threshold`, averaged over repeats."""
    return round_probability(sum(sum(p >= threshold for p in case) / len(case) for case in cases))


def _find_quantile(cases: Samples, risk: float, *, descending: bool) -> float:
    """Return the first p, in sorted order, at which the error count exceeds what `risk` allows."""
    allowed_errors = round_probability(risk * (len(cases) + 1) - 1)
    errors = 0.0
    for p, weight in sorted(((p, 1 / len(case)) for case in cases for p in case), reverse=descending):
        errors += weight
        if round_probability(errors) > allowed_errors:
            return p
    raise AssertionError("risk <= 0.5 never allows every case to be an error")

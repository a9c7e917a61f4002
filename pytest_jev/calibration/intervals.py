"""Exact binomial bounds. SciPy is not used, because importing it takes longer than a whole calibration."""

from collections.abc import Callable
from functools import lru_cache
from math import exp, lgamma, log, log1p

ALPHA = 0.05


def compute_binomial_cdf(k: int, n: int, rate: float) -> float:
    """Return the probability of at most `k` events in `n` trials."""
    if k < 0 or k >= n or not 0 < rate < 1:
        return float(k >= n or (k >= 0 and rate <= 0))
    if k > n * rate:  # sum the tail whose terms decrease
        return 1 - compute_binomial_cdf(n - k - 1, n, 1 - rate)
    term, total = exp(_compute_log_binomial(n, k) + k * log(rate) + (n - k) * log1p(-rate)), 0.0
    for i in range(k, -1, -1):
        total += term
        term *= i * (1 - rate) / ((n - i + 1) * rate)
        if term <= total * 1e-14:
            break
    return total


@lru_cache(maxsize=4096)
def compute_upper_bound(k: int, n: int, alpha: float = ALPHA) -> float:
    """Return the one-sided Clopper-Pearson upper bound on a rate, given `k` events in `n` trials."""
    return 1.0 if k >= n else _bisect_rate(lambda rate: compute_binomial_cdf(k, n, rate) > alpha, k / n)


def compute_lower_bound(k: int, n: int, alpha: float = ALPHA) -> float:
    return 1 - compute_upper_bound(n - k, n, alpha)


@lru_cache(maxsize=4096)
def compute_anytime_upper_bound(k: int, n: int, alpha: float = ALPHA) -> float:
    """Return a bound that is valid for all `n` at once: Robbins' mixture martingale with a uniform prior."""
    if k >= n:
        return 1.0
    min_log_likelihood = log(alpha) - log(n + 1) - _compute_log_binomial(n, k)
    return _bisect_rate(lambda rate: k * log(rate) + (n - k) * log1p(-rate) > min_log_likelihood, k / n)


def compute_sample_size(accuracy: float, errors: int, alpha: float = ALPHA) -> int:
    """Return the number of cases that shows an accuracy of at least `accuracy`, given `errors` errors."""
    n = errors + 1
    while compute_binomial_cdf(errors, n, 1 - accuracy) > alpha:
        n += 1
    return n


def compute_mcnemar_p_value(fixes: int, breaks: int) -> float:
    """Return the exact two-sided p-value of the hypothesis that two judges are equally accurate."""
    return min(1.0, 2 * compute_binomial_cdf(min(fixes, breaks), fixes + breaks, 0.5))


def _compute_log_binomial(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _bisect_rate(predicate: Callable[[float], bool], low: float) -> float:
    """Return the rate between `low` and 1 at which `predicate` becomes false."""
    high = 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if predicate(middle) else (low, middle)
    return high

import random
from fractions import Fraction
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.calibration import intervals, metrics


@pytest.mark.parametrize(("errors", "needed"), [(0, [29, 59, 299]), (1, [46, 93, 473])])
def test_sample_size_for_90_95_and_99_percent(errors, needed):
    assert [intervals.compute_sample_size(target, errors) for target in (0.9, 0.95, 0.99)] == needed


def test_sample_size_for_two_sided_interval():
    assert [intervals.compute_sample_size(0.95, errors, alpha=0.025) for errors in range(3)] == [72, 110, 142]
    assert metrics.compute_rate(0, 72).high <= 0.05 < metrics.compute_rate(0, 71).high


@given(st.integers(0, 60), st.integers(0, 60), st.integers(0, 100))
def test_binomial_tail_matches_exact_arithmetic(k, n, percent):
    rate = Fraction(percent, 100)
    exact = sum(comb(n, i) * rate**i * (1 - rate) ** (n - i) for i in range(min(k, n) + 1))
    assert intervals.compute_binomial_cdf(k, n, percent / 100) == pytest.approx(float(exact), abs=1e-10)


@pytest.mark.parametrize(
    ("k", "n", "low", "high"),
    [
        (0, 10, 0, 0.3085),
        (5, 10, 0.1871, 0.8129),
        (10, 10, 0.6915, 1),
        (1, 100, 0.0003, 0.0545),
        (0, 0, 0, 1),
    ],
)
def test_intervals_are_clopper_pearsons(k, n, low, high):
    rate = metrics.compute_rate(k, n)
    assert (rate.low, rate.high) == (low, high)


@pytest.mark.parametrize(("fixes", "breaks", "p"), [(0, 0, 1), (3, 3, 1), (0, 6, 2 / 64), (9, 1, 22 / 1024)])
def test_mcnemars_test_is_exact(fixes, breaks, p):
    assert intervals.compute_mcnemar_p_value(fixes, breaks) == pytest.approx(p)


def test_only_anytime_bound_holds_under_repeated_testing():
    rng, rate, looks = random.Random(2), 0.1, range(10, 610, 10)
    missed = {intervals.compute_anytime_upper_bound: 0, intervals.compute_upper_bound: 0}
    for _ in range(400):
        errors, counts = 0, []
        for n in looks:
            errors += sum(rng.random() < rate for _ in range(10))
            counts.append((errors, n))
        for bound in missed:
            missed[bound] += any(bound(k, n) < rate for k, n in counts)
    assert missed[intervals.compute_anytime_upper_bound] / 400 <= 0.05
    assert missed[intervals.compute_upper_bound] / 400 > 0.1

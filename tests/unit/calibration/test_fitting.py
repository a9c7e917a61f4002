import random
from math import sqrt
from statistics import fmean, stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from pytest_jev.calibration.fitting import (
    count_cases_at_or_above,
    count_required_cases,
    fit_limits,
    select_thresholds,
)

hundredths = st.integers(0, 100).map(lambda n: n / 100)
cases = st.lists(st.lists(hundredths, min_size=1, max_size=3), min_size=19, max_size=45)


def fit_pair(good, bad, risk):
    limits = fit_limits(good, bad, risk)
    return limits and (limits.min_pass, limits.max_fail)


def select_pair(good, bad, max_fail=1):
    limits = fit_limits(good, bad, 0.05)
    return limits and astuple(select_thresholds(limits, max_fail, map(fmean, good)))


def as_samples(*ps):
    return [[p] for p in ps]


@pytest.mark.parametrize(
    ("risk", "needed"), [(0.1, [9, 19, 29]), (0.05, [19, 39, 59]), (0.02, [49, 99, 149])]
)
def test_required_case_count_allows_0_1_or_2_errors(risk, needed):
    assert [count_required_cases(risk, errors) for errors in range(3)] == needed
    for errors, n in enumerate(needed):
        bad = as_samples(*(k / 1000 for k in range(500, 500 + n)))
        assert count_cases_at_or_above(bad, fit_pair(as_samples(*[0.0] * n), bad, risk)[0]) == errors
    assert fit_pair(as_samples(*[1.0] * 200), as_samples(*[0.0] * (needed[0] - 1)), risk) is None


@pytest.mark.parametrize("share_bad", [0.02, 0.5])
@pytest.mark.parametrize("digits", [2, 6])
def test_error_rates_stay_within_risk_at_any_class_balance(share_bad, digits):
    rng, size = random.Random(1), round(50 / share_bad)
    good_pool = [round(rng.betavariate(5, 2), digits) for _ in range(4000)]
    bad_pool = [round(rng.betavariate(2, 3), digits) for _ in range(4000)]
    passes, fails = [], []
    for _ in range(150):
        bad = sum(rng.random() < share_bad for _ in range(size))
        thresholds = fit_pair(
            as_samples(*rng.choices(good_pool, k=size - bad)), as_samples(*rng.choices(bad_pool, k=bad)), 0.05
        )
        passes.append(fmean(p >= thresholds[0] for p in rng.choices(bad_pool, k=500)))
        fails.append(fmean(p < thresholds[1] for p in rng.choices(good_pool, k=500)))
    assert 0.02 < fmean(passes) <= 0.05
    # With thousands of good cases the expected rate is the risk itself, so the simulation's error shows.
    assert 0.02 < fmean(fails) <= 0.05 + 2 * stdev(fails) / sqrt(len(fails))


@given(cases, cases, st.sampled_from([0.05, 0.1, 0.3]))
def test_thresholds_are_tightest_within_risk(good, bad, risk):
    def within(errors, n):
        return (errors + 1) / (n + 1) <= risk + 1e-9

    grid = [n / 100 for n in range(101)]
    passing = [threshold for threshold in grid if within(count_cases_at_or_above(bad, threshold), len(bad))]
    failing = [
        threshold
        for threshold in grid
        if within(len(good) - count_cases_at_or_above(good, threshold), len(good))
    ]
    thresholds = fit_pair(good, bad, risk)
    if not passing:
        assert thresholds is None
        return
    assert thresholds == (passing[0], failing[-1])


@given(cases, cases, hundredths)
def test_selected_thresholds_are_ordered_and_within_limits(good, bad, max_fail):
    if limits := fit_pair(good, bad, 0.05):
        pass_threshold, fail_threshold = select_pair(good, bad, max_fail)
        assert limits[0] <= pass_threshold <= 1
        assert 0 <= fail_threshold <= min(limits[1], max_fail)
        assert fail_threshold < pass_threshold


@pytest.mark.parametrize(
    ("good", "bad", "max_fail", "expected"),
    [
        pytest.param(0.6, 0.8, 1, (0.81, 0.6), id="a tie with a bad case does not pass"),
        pytest.param(0.97, 0.03, 1, (0.77, 0.27), id="a gap is divided into thirds"),
        pytest.param(0.97, 0.03, 0.01, (0.27, 0.01), id="a low fail limit leaves the pass margin"),
        pytest.param(0.51, 0.5, 1, (0.51, 0.5), id="the held range is never empty"),
        pytest.param(1.0, 0.99, 1, (1.0, 0.99), id="also at p = 1"),
        pytest.param(0.98765, 0.01234, 1, (0.8114, 0.1885), id="finer answers give finer thresholds"),
        pytest.param(1.0, 1.0, 1, None, id="no threshold stops p = 1"),
    ],
)
def test_selected_thresholds(good, bad, max_fail, expected):
    assert select_pair(as_samples(*[good] * 19), as_samples(*[bad] * 19), max_fail) == expected


def test_errors_are_averaged_over_repeats_and_repeats_are_not_cases():
    good = as_samples(*[0.2] * 39)
    assert fit_pair(good, [[0.9, 0.3], [0.9, 0.3], *as_samples(*[0.3] * 37)], 0.05)[0] == 0.31
    assert fit_pair(good, [[0.9, 0.3], [0.9, 0.9], *as_samples(*[0.3] * 37)], 0.05)[0] == 0.91
    assert fit_pair(good, [[0.1] * 100] * 18, 0.05) is None

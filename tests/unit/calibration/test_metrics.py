from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import asdict

from pytest_jev.calibration import metrics
from pytest_jev.storage.run_records import CaseRow, ReliabilityBin, Stability, ThresholdPair

hundredths = st.integers(0, 100).map(lambda n: n / 100)
THRESHOLDS = ThresholdPair(0.9, 0.5)


def create_rows(good, bad):
    labelled = [(samples, True) for samples in good] + [(samples, False) for samples in bad]
    return [
        CaseRow(case=f"c{index}", good=is_good, evidence_hash="", samples=samples, selected_option="")
        for index, (samples, is_good) in enumerate(labelled)
    ]


@given(st.lists(hundredths, min_size=1), st.lists(hundredths, min_size=1))
def test_auroc_is_the_share_of_pairs_in_the_right_order(good, bad):
    pairs = fmean((g > b) + (g == b) / 2 for g in good for b in bad)
    assert metrics.compute_auroc(good, bad) == pytest.approx(pairs, abs=1e-4)


def test_metrics_of_small_sample():
    rows = create_rows([[0.95], [0.95], [0.7], [0.2]], [[0.95, 0.7], [0.1, 0.1]])
    rates = asdict(metrics.compute_error_rates(rows, THRESHOLDS))
    assert rates.pop("agreement").total == 4
    assert {name: str(rate) for name, rate in rates.items()} == {
        "false_passes": "0.5 of 2",
        "false_fails": "1 of 4",
        "good_held": "1 of 4",
        "bad_held": "0.5 of 2",
        "held": "1.5 of 6",
    }
    expected = Stability(repeated=2, variance=0.015625, flipped_cases=1, flip_rate=0.25)
    assert metrics.measure_stability(rows, THRESHOLDS) == expected
    assert [miss.case for miss in metrics.find_worst_misses(rows, THRESHOLDS)] == ["c4", "c3"]
    [cost] = [
        each for each in metrics.compute_threshold_costs(rows, THRESHOLDS) if each.fail_threshold == 0.8
    ]
    assert (cost.blocked, cost.blocked_good, cost.held, cost.false_passes) == (3.5, 2, 0, 0.5)


def test_tied_answers_share_reliability_bin():
    actual = metrics.compute_metrics(create_rows([[0.9]] * 30, [[0.9]] * 10), THRESHOLDS)
    assert (actual.auroc, actual.brier, actual.calibration_error) == (0.5, 0.21, 0.15)
    assert actual.reliability == [ReliabilityBin(0.9, 0.75, 40)]

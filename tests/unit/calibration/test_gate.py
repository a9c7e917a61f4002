"""The joint fit of a gate, in seeded simulations and on constructed cases."""

import random
from copy import replace
from statistics import fmean

import pytest
from support.simulation import (
    BUDGET,
    MODERATE,
    STRONG,
    WEAK,
    compute_miss_rate,
    compute_stop_rates,
    create_input,
    create_row,
    draw_bad,
    draw_sound_change,
    simulate_team,
)

from pytest_jev.calibration.gate import assess_gate
from pytest_jev.calibration.reviews import list_reviews
from pytest_jev.core.thresholds import Rule
from pytest_jev.storage.run_records import Readiness


def test_ten_strong_questions_stop_few_sound_changes_and_pass_few_bad_ones():
    generator, judges, stop_rates, miss_rates = random.Random(1), [STRONG] * 10, [], []
    for _ in range(15):
        ready, _ = simulate_team(generator, judges)
        assert len(ready) == 10
        stop_rates.append(sum(compute_stop_rates(STRONG, ready)))
        miss_rates.append(
            fmean(compute_miss_rate(STRONG, each.fitted.pass_threshold) for each in ready.values())
        )
    assert fmean(stop_rates) <= 0.03
    assert fmean(miss_rates) <= 0.05


def test_moderate_judge_gives_smaller_gate_within_budgets_and_stated_bounds():
    generator, judges, sizes, rates, over_bound = random.Random(2), [MODERATE] * 10, [], [], []
    for _ in range(40):
        ready, _ = simulate_team(generator, judges)
        sizes.append(len(ready))
        rates.append(compute_stop_rates(MODERATE, ready))
        over_bound.append(
            any(
                compute_miss_rate(MODERATE, each.fitted.pass_threshold) > each.bound.upper
                for each in ready.values()
            )
        )
    assert 0.5 < fmean(sizes) < 5
    assert fmean(failed > 0.02 for failed, _ in rates) <= 0.05
    assert fmean(held > 0.10 for _, held in rates) <= 0.05
    assert fmean(over_bound) <= 0.05


@pytest.mark.parametrize("judge", [MODERATE, WEAK], ids=["moderate", "weak"])
def test_few_teams_are_both_ready_and_over_stated_bound(judge):
    generator, team_count = random.Random(3), 400
    ready = [
        report for _ in range(team_count) for report in simulate_team(generator, [judge], 60)[0].values()
    ]
    miss_rates = [(compute_miss_rate(judge, each.fitted.pass_threshold), each.bound.upper) for each in ready]
    assert len(ready) >= 10
    assert {round(upper, 3) for _, upper in miss_rates} == {0.146}
    assert sum(rate > upper for rate, upper in miss_rates) / team_count <= 0.05


def test_reviews_restore_fail_threshold_that_flawed_history_lowered():
    generator, before, after, review_counts = random.Random(4), [], [], []
    for _ in range(10):
        good = [draw_bad(generator, STRONG) for _ in range(8)]
        good += [draw_sound_change(generator, [STRONG])[0] for _ in range(162)]
        source = create_input(good, [draw_bad(generator, STRONG) for _ in range(19)])
        reports, _ = assess_gate({"q": source}, BUDGET)
        before.append(1 - compute_miss_rate(STRONG, reports["q"].fitted.fail_threshold))
        flawed, reviewed = {f"c{index}" for index in range(8)}, set()
        while reviews := list_reviews(reports, BUDGET):
            reviewed.add(reviews[0][0])
            rows = [
                replace(row, is_reviewed=row.case in reviewed)
                for row in source.observations.rows
                if row.case not in reviewed & flawed
            ]
            observations = replace(source.observations, rows=rows)
            reports, _ = assess_gate({"q": replace(source, observations=observations)}, BUDGET)
        after.append(1 - compute_miss_rate(STRONG, reports["q"].fitted.fail_threshold))
        review_counts.append(len(reviewed))
    assert fmean(before) < 0.2 < 0.9 < fmean(after)
    assert max(review_counts) <= 9


@pytest.mark.parametrize(
    ("case_count", "fails", "holds"), [(19, 0, 1), (148, 0, 13), (149, 0, 8), (170, 0, 10), (236, 1, 15)]
)
def test_allowed_stops_by_sample_size(case_count, fails, holds):
    assert (BUDGET.count_allowed_fails(case_count), BUDGET.count_allowed_holds(case_count)) == (fails, holds)


@pytest.mark.parametrize(("prefixes", "ready_count"), [("aaa", 3), ("abc", 1)], ids=["shared", "disjoint"])
def test_holds_on_different_changes_add_up(prefixes, ready_count):
    good, bad = [0.4] * 3 + [0.95] * 47, [0.5] * 19
    inputs = {str(index): create_input(good, bad, prefix=prefix) for index, prefix in enumerate(prefixes)}
    reports, gate = assess_gate(inputs, BUDGET)
    assert (len(gate.questions), str(gate.holds)) == (ready_count, "3 of 50")
    assert (
        sum("would hold 6 of 50 sound changes" in str(each.reasons) for each in reports.values())
        == 3 - ready_count
    )


def test_code_question_that_fails_merged_changes_is_removed_and_queued_for_review():
    inputs = {
        "code": create_input([0, 0] + [1] * 168, [0], question_type="code"),
        "model": create_input([0.97] * 170, [0.03] * 19),
    }
    reports, gate = assess_gate(inputs, BUDGET)
    assert (gate.questions, str(reports["model"].fitted)) == (["model"], "pass >= 0.77, fail < 0.27")
    assert "would fail 2 of 170 sound changes" in reports["code"].reasons[0]
    assert list_reviews(reports, BUDGET) == [("c0", "code"), ("c1", "code")]


def test_question_that_stops_much_of_history_is_not_ready_and_not_queued():
    reports, gate = assess_gate({"q": create_input([0.02] * 36 + [0.97] * 23, [0.03] * 19)}, BUDGET)
    assert (gate, reports["q"].readiness, list_reviews(reports, BUDGET)) == (None, Readiness.REWRITE, [])


@pytest.mark.parametrize(("on_hold", "expected"), [("block", "0 of 19"), ("xfail", "4 of 19")])
def test_stated_bound_counts_held_bad_changes_unless_hold_blocks(on_hold, expected):
    source = create_input([0.3] + [0.97] * 169, [0.03] * 15 + [0.5] * 4, on_hold=on_hold)
    assert str(assess_gate({"q": source}, BUDGET)[0]["q"].bound) == expected


@pytest.mark.parametrize(
    ("count", "has_known_bad", "reason"),
    [(30, True, ""), (30, False, "a known-bad case, because"), (19, True, "50 cases, because")],
)
def test_critical_question_needs_50_cases_and_known_bad_case(count, has_known_bad, reason):
    source = create_input([0.97] * count, [0.03] * count, rule=Rule(gate=False, consequence="critical"))
    source.observations.known_bad += [create_row("known", 0.01, good=False)] * has_known_bad
    report = assess_gate({"q": source}, BUDGET)[0]["q"]
    assert (report.readiness is Readiness.READY, reason in str(report.reasons)) == (not reason, True)


@pytest.mark.parametrize(
    ("miss_rate", "low", "high"), [(0.03, 0, 0.05), (0.31, 0.7, 1)], ids=["stable", "drift"]
)
def test_recheck_detects_drift_from_audit_since_fit(miss_rate, low, high):
    generator, rule, detections = random.Random(5), Rule(0.77, 0.27, run="fitted"), []
    for _ in range(100):
        audit = [
            create_row(
                f"audit{index}", 0.97 if generator.random() < miss_rate else 0.03, good=False, origin="audit"
            )
            for index in range(24)
        ]
        # The first four audit cases were in the fit, and the 200 other bad cases would dilute the rest.
        fitted_hashes = {row.evidence_hash for row in audit[:4]}
        source = create_input(
            [0.97] * 19, [0.03] * 200, rule=rule, extra_rows=audit, fitted_hashes=fitted_hashes
        )
        report = assess_gate({"q": source}, BUDGET)[0]["q"]
        assert report.audit.false_passes.total == 20
        detections.append("drift" in str(report.recheck_failures))
    assert low <= fmean(detections) <= high


def test_gate_rates_are_reported_by_diff_size():
    sized = [create_row(f"s{size}", p, diff_size=size) for size, p in ((20, 0.97), (21, 0.97), (900, 0.4))]
    _, gate = assess_gate({"q": create_input([0.97] * 30, [0.5] * 19, extra_rows=sized)}, BUDGET)
    counts = [(each.name, each.case_count, each.hold_count) for each in gate.strata]
    assert counts == [("0-20", 31, 0), ("21-200", 1, 0), ("over 200", 1, 1)]


@pytest.mark.parametrize(
    ("origin", "consequence", "count", "expected"),
    [
        ("injected", "standard", 24, (0.25, "2 of 24")),
        ("injected", "standard", 12, (0.25, "None")),
        ("injected", "critical", 24, (0.05, "None")),
        ("audit", "standard", 24, (0.05, "None")),
    ],
)
def test_injected_risk_applies_only_to_enough_injected_flaws(origin, consequence, count, expected):
    scores = [1, 1, 0.6, 0.7, *[0.03] * (count - 4)]
    flaws = [create_row(f"flaw{index}", p, good=False, origin=origin) for index, p in enumerate(scores)]
    rule = Rule(gate=False, consequence=consequence, injected_risk=0.25)
    report = assess_gate({"q": create_input([0.97] * 170, [], rule=rule, extra_rows=flaws)}, BUDGET)[0]["q"]
    assert (report.risk, str(report.bound)) == expected

"""The outcome and exit code of each verdict."""

import pytest

from pytest_jev.core.records import ReportEntry, ResultRecord
from pytest_jev.reports.outcomes import decide_known_bad_outcome, decide_outcome, format_probability


def create_entry(verdict, gate, blocks, is_fixed_case=None):
    result = ResultRecord(
        question_id="q", item="", evidence_hash="0" * 24, verdict=verdict, reason="", gate=gate, blocks=blocks
    )
    return ReportEntry(result, "change", "", "Is it sound?", is_fixed_case=is_fixed_case)


@pytest.mark.parametrize(
    ("verdict", "gate", "blocks", "status", "exit_code"),
    [
        ("pass", True, False, "passed", 0),
        ("not applicable", True, False, "skipped", 0),
        ("proposed", True, False, "skipped", 0),
        ("fail", True, True, "failed", 1),
        ("fail", False, False, "xfailed", 0),
        ("held", True, True, "xfailed", 10),
        ("held", True, False, "xfailed", 0),
        ("held", False, False, "xfailed", 0),
        ("no grade", True, True, "error", 11),
        ("no grade", False, False, "xfailed", 0),
        ("no grade", False, True, "xfailed", 11),  # a configuration error
    ],
)
def test_verdict_sets_outcome_and_never_blocks_in_shadow(verdict, gate, blocks, status, exit_code):
    entry = create_entry(verdict, gate, blocks)
    outcome, shadow_outcome = (decide_outcome(entry, shadow=shadow) for shadow in (False, True))
    assert (outcome.status, outcome.exit_code) == (status, exit_code)
    assert (shadow_outcome.status, shadow_outcome.exit_code) == ("xfailed" if blocks else status, 0)


@pytest.mark.parametrize(
    ("verdict", "is_fixed_case", "status", "exit_code"),
    [
        ("fail", False, "passed", 0),
        ("held", False, "failed", 1),
        ("pass", False, "failed", 1),
        ("no grade", False, "error", 11),
        ("fail", True, "failed", 1),
        ("held", True, "passed", 0),
        ("pass", True, "passed", 0),
        ("no grade", True, "error", 11),
    ],
)
def test_only_fail_catches_known_bad_case(verdict, is_fixed_case, status, exit_code):
    entry = create_entry(verdict, True, verdict in ("fail", "no grade"), is_fixed_case)
    outcome = decide_known_bad_outcome(entry, shadow=False)
    assert (outcome.status, outcome.exit_code) == (status, exit_code)


@pytest.mark.parametrize(("p", "text"), [(0.9, "0.90"), (0.89999, "0.8999"), (0.123, "0.1230")])
def test_probability_is_never_rounded_across_threshold(p, text):
    assert format_probability(p) == text

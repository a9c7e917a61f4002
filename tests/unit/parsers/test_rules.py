"""The thresholds file is read as written, or rejected with the line and the fix."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.project import QUESTIONS

from pytest_jev.core.errors import InputError
from pytest_jev.parsers.rules import read_rules
from pytest_jev.parsers.yaml_nodes import parse_yaml


def parse_rules(text):
    return read_rules([parse_yaml(QUESTIONS.encode(), "q.yaml")], parse_yaml(text.encode(), "t.yaml"))


def parse_rule(text):
    rules = parse_rules(text)
    return rules.get_rule(rules.questions["drops_check"])


def build_entry(*keys):
    """The keys start on line 3."""
    return "questions:\n  drops_check:\n" + "".join(f"    {key}\n" for key in keys)


@pytest.mark.parametrize(
    ("text", "line", "fix"),
    [
        (build_entry("treshold: 0.9"), 3, "use one of: pass, fail"),
        (build_entry("pass: 0.9", "pass: 0.8"), 4, "also on line 3"),
        (build_entry("fail: 0.6", "pass: 0.4"), 4, "pass (0.4) is below fail (0.6); swap them"),
        (build_entry("fail: 0.95"), 3, "pass (0.9) is below fail (0.95)"),
        (build_entry("pass: 90"), 3, "did you mean 0.9?"),
        (build_entry("risk: 5"), 3, "did you mean 0.05?"),
        (build_entry("pass: 90%"), 3, "not a number from 0 to 1"),
        (build_entry("pass: 0,9"), 3, "not a number from 0 to 1"),
        (build_entry("pass: nan"), 3, "not a number from 0 to 1"),
        (build_entry("pass:"), 3, "empty"),
        (build_entry("pass: 0", "fail: 0"), 3, "everything would pass"),
        (build_entry("gate: never"), 3, "true or false"),
        (build_entry("consequence: critcal"), 3, 'did you mean "critical"'),
        (build_entry("keep_old: true", "gate: true"), 4, "advisory"),
        (build_entry("pass: 0.9") + "  drops_check: {}", 4, "also on line 2"),
        ("questions:\n  drop_check: {pass: 0.9}", 2, 'did you mean "drops_check"'),
        ("questions:\n  drops_check: 0.9", 2, "check the colons"),
        ("defaults: {pass: 0,9}", 1, "comma"),
        ("default: {pass: 0.9}", 1, 'did you mean "defaults"'),
        ("on_hold: block\ndefaults: {on_hold: xfail}", 1, "keep one"),
        ("engine: openai", 1, "unknown value"),
        ("composites:\n  all: {weights: {explain_why: 1}}", 2, 'did you mean "explains_why"'),
        ("composites:\n  all: {call: 'f:g'}", 2, 'or "call" and "questions"'),
        ("composites:\n  all: {weights: {explains_why: 1}, call: 'f:g'}", 2, "write one of the two"),
        (
            "composites:\n  all:\n    call: f:g\n    questions: [explain_why]",
            4,
            'did you mean "explains_why"',
        ),
        (
            "composites:\n  all:\n    weights: {explains_why: 1}\n    grades: {a: 0.7}",
            4,
            "the lowest grade 0",
        ),
        (
            "composites:\n  all: {weights: {explains_why: 1}, grades: {a: 0, b: 0}}",
            2,
            "different lower bound",
        ),
        ("composites:\n  all: {weights: {}}", 2, "one or more"),
        ("composites:\n  drops_check: {weights: {explains_why: 1}}", 2, "also at q.yaml"),
    ],
)
def test_invalid_key_reports_line_and_fix(text, line, fix):
    with pytest.raises(InputError) as caught:
        parse_rules(text)
    assert str(caught.value).startswith(f"t.yaml:{line}: ")
    assert fix in str(caught.value)


CLEAN = build_entry("pass: 0.97", "gate: false", "on_hold: block", "run: 2027-01-02-3fa9c1")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("0.97", '"0.970"').replace("false", "Off").replace("block", "BLOCK"),
        CLEAN.replace("pass: 0.97", "Pass: .97  # 140 cases, #12 among them").replace("on_hold", "on-hold"),
        CLEAN.replace("    on_hold: block\n", "") + "on_hold: block\ncomposites:\n",
    ],
)
def test_spelling_variants_give_same_rule(saved):
    assert parse_rule(saved) == parse_rule(CLEAN) != parse_rule("")


def test_numeric_model_name_stays_text():
    assert parse_rules("model: 1.10").thresholds.model == "1.10"


@given(st.floats(-1, 2), st.floats(-1, 2))
def test_thresholds_are_exact_and_must_be_ordered(high, low):
    text = build_entry(f"pass: {high}", f"fail: {low}")
    if 0 <= low <= high <= 1 and high > 0:
        assert (parse_rule(text).pass_threshold, parse_rule(text).fail_threshold) == (high, low)
    else:
        with pytest.raises(InputError):
            parse_rules(text)

"""Labelled and known-bad cases are read as written, or rejected with the line and the fix."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.project import QUESTIONS

from pytest_jev.core.errors import InputError
from pytest_jev.parsers.cases import read_cases, read_known_bad
from pytest_jev.parsers.rules import read_rules
from pytest_jev.parsers.yaml_nodes import parse_yaml

CASE = {
    "id": "pr-1",
    "subject": {"title": "Café", "description": "Why\u2028not", "diff": "-a\n+b\n"},
    "labels": [{"question": "explains_why", "verdict": "fail", "date": "2027-01-02"}],
}
YAML, LINE = yaml.safe_dump(CASE, sort_keys=False), json.dumps(CASE, ensure_ascii=False)


def parse_cases(text, name):
    return [(case.subject, case.labels, case.holdout) for case in read_cases(text.encode(), name)]


def parse_known_bad(text):
    rules = read_rules([parse_yaml(QUESTIONS.encode(), "q.yaml")], parse_yaml(b"", "t.yaml"))
    return read_known_bad(parse_yaml(text.encode(), "k.yaml"), rules)


@pytest.mark.parametrize(
    ("saved", "name"),
    [
        ("\ufeff" + YAML.replace("\n", "\r\n"), "c.yml"),
        (YAML.replace("verdict: fail", "Verdict: FAIL").replace("description", "Description"), "c.yaml"),
        (YAML.replace("'2027-01-02'", "2027/1/2") + "holdout: No\n", "c.yaml"),
        (LINE, "c.jsonl"),
        (f"\ufeff\r\n{LINE}\r\n \r\n\r\n", "c.JSONL"),
        (f"\r{LINE}\r", "c.jsonl"),
        (LINE.replace('"verdict"', '"answer": null, "by": "", "verdict"'), "c.jsonl"),
    ],
)
def test_format_variants_give_same_case(saved, name):
    [(subject, [label], holdout)] = parse_cases(saved, name)
    assert (subject.id, subject.evidence, holdout) == ("pr-1", CASE["subject"], False)
    assert (label.question, label.verdict, label.date) == ("explains_why", "fail", "2027-01-02")


@pytest.mark.parametrize(
    ("text", "location", "fix"),
    [
        ("subject: {title: a}\nlables: []", "c.yaml:2", 'did you mean "labels"'),
        ("subject:\n  title: Fix #12", "c.yaml:2", "cut the text short"),
        ("subject:\n  diff: a\n  descripton: b", "c.yaml:3", 'did you mean "description"'),
        ("subject: {}", "c.yaml:1", "no evidence"),
        ("labels: [{question: a, verdict: pass}]", "c.yaml:1", '"subject" is missing'),
        ("subject: {title: a}\nlabels:\n- {question: a}", "c.yaml:3", "a label needs"),
        ("subject: {title: a}\nlabels:\n- {question: a, verdict: failed}", "c.yaml:3", 'did you mean "fail"'),
        ("subject: {title: a}\nversion: 2", "c.yaml:2", "upgrade"),
        (f"{LINE}\n\n{LINE[:-9]}", "c.jsonl:3", "not valid JSON"),
        (f'{LINE}\n{{"id": 1, "id": 2}}', "c.jsonl:2", "twice"),
        (f"[\n{LINE}\n]", "c.jsonl:1", "one object on each line"),
        (f"{LINE}{LINE}", "c.jsonl:1", "its own line"),
        (f"// cases\n{LINE}", "c.jsonl:1", "remove the comment"),
        ('{"id": 1,}', "c.jsonl:1", "remove the last comma"),
        ('{"subject": {"title": "\\ud83d"}}', "c.jsonl:1", "half of a character"),
        ('{"subject":' + "[" * 5000 + "]" * 5000 + "}", "c.jsonl:1", "flatten"),
    ],
    ids=lambda text: text[:30],
)
def test_invalid_case_reports_line_and_fix(text, location, fix):
    with pytest.raises(InputError) as caught:
        parse_cases(text, location.partition(":")[0])
    assert str(caught.value).startswith(f"{location}: ")
    assert fix in str(caught.value)


def test_default_id_is_file_and_line():
    lines = '{"subject": {"title": 12}}\n\n{"subject": {"title": "b"}}'
    found = [
        (subject.id, subject.evidence["title"]) for subject, _, _ in parse_cases(lines, "cases/old.jsonl")
    ]
    assert found == [("old:1", "12"), ("old:3", "b")]


def test_fixed_case_inherits_unlisted_evidence():
    case = parse_known_bad("subject: {title: a, diff: b}\nmust_fail: drops_check\nfixed: {diff: c}")
    assert (case.must_fail, case.fixed.evidence) == (("drops_check",), {"title": "a", "diff": "c"})


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("", 'k.yaml:1: "must_fail" is missing'),
        ("must_fail: []", "k.yaml:2: "),
        ("must_fail:", "k.yaml:2: the value is empty"),
        ("must_fail: [drop_check]", 'k.yaml:2: "drop_check" is not a question that can fail; did you mean'),
        ("must_fail: drops_check\nfixed: {diff: a}", "k.yaml:3: the sound twin is the same"),
    ],
)
def test_ineffective_known_bad_case_is_rejected(text, fix):
    with pytest.raises(InputError) as caught:
        parse_known_bad("subject: {diff: a}\n" + text)
    assert str(caught.value).startswith(fix)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_jsonl_number_round_trips(number):
    assert parse_cases(json.dumps({"subject": {"n": number}}), "c.jsonl")[0][0].evidence == {"n": number}


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
def test_evidence_is_equal_in_yaml_and_jsonl(value):
    case = {"subject": {"field": value}}
    for text, name in [(yaml.safe_dump(case), "c.yaml"), (json.dumps(case, ensure_ascii=False), "c.jsonl")]:
        assert parse_cases(text, name)[0][0].evidence == {"field": value}

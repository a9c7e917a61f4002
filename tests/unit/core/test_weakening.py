"""Every edit that weakens the rules is reported, and no other."""

import copy
import json

import pytest

from pytest_jev.core.weakening import find_weakened_rules
from pytest_jev.parsers.cases import read_known_bad
from pytest_jev.parsers.rules import read_rules
from pytest_jev.parsers.yaml_nodes import parse_yaml

DELETED = object()
NOUL = {"type": "noul", "instructions": "Is `diff` sound?"}
CASE = {"subject": {"diff": "-check()"}, "must_fail": ["sound", "scoped"], "fixed": {"diff": "+check()"}}
RULES = {
    "file": {
        "evidence": {"spec": "docs/spec.md"},
        "questions": {
            "sound": dict(NOUL),
            "scoped": {**NOUL, "paths": ["src/**", "lib/**"], "only_if": "condition"},
            "typed": {**NOUL, "when": {"title": ["fix", "feat"]}},
            "condition": dict(NOUL),
            "member": dict(NOUL),
            "advice": dict(NOUL),
        },
    },
    "thresholds": {
        "model": "jev-1.13.0",
        "exclude": ["dist/", "*.min.js"],
        "questions": {
            "sound": {"consequence": "critical", "pass": 0.95, "fail": 0.4, "run": "2027-01-02-3fa9c1"},
            "condition": {"gate": False},
            "member": {"gate": False},
            "advice": {"gate": False},
        },
        "composites": {"quality": {"weights": {"typed": 1, "member": 1}, "pass": 0.7}},
    },
    "cases": {"one": CASE},
}


def find_weakenings(dotted_key, value):
    """Return the weakenings caused by setting `dotted_key` of RULES to `value`."""
    edited = node = copy.deepcopy(RULES)
    *path, last = dotted_key.split(".")
    for key in path:
        node = node.setdefault(key, {})
    if value is DELETED:
        del node[last]
    else:
        node[last] = value
    (old, old_bad), (new, new_bad) = parse_rules(RULES), parse_rules(edited)
    return find_weakened_rules(old, new, old_bad, new_bad)


def parse_rules(files):
    def parse_file(name, content):
        return parse_yaml(json.dumps(content).encode(), name)

    rules = read_rules(
        [parse_file("change.yaml", files["file"])], parse_file("thresholds.yaml", files["thresholds"])
    )
    return rules, [read_known_bad(parse_file(name, case), rules) for name, case in files["cases"].items()]


@pytest.mark.parametrize(
    ("dotted_key", "value", "expected"),
    [
        ("thresholds.questions.sound.pass", 0.9, "sound: the pass line was lowered from 0.95 to 0.9"),
        ("thresholds.questions.sound.fail", 0.1, "sound: the fail line was lowered from 0.4 to 0.1"),
        ("thresholds.questions.sound.gate", False, "sound: the gate was turned off"),
        ("thresholds.questions.sound.keep_old", True, "sound: the gate was turned off"),
        ("thresholds.questions.sound.on_hold", "xfail", "sound: a hold no longer blocks"),
        ("thresholds.questions.sound.consequence", "standard", "consequence was lowered"),
        ("thresholds.questions.sound.risk", 0.2, "sound: the risk was raised"),
        ("thresholds.questions.sound.min_confidence", 0.9, "min_confidence was raised"),
        ("thresholds.questions.sound.run", DELETED, "no longer name a run"),
        ("thresholds.defaults.pass", 0.6, "scoped: the pass line was lowered"),
        ("thresholds.defaults.gate", False, "typed: the gate was turned off"),
        ("thresholds.model", "jev-1.14.0", "the judge changed"),
        ("thresholds.engine", "openrouter", "the judge changed"),
        ("thresholds.exclude", ["dist/", "*.min.js", "src/"], "the exclude list widened"),
        ("thresholds.composites.quality", DELETED, "quality was deleted"),
        ("thresholds.composites.quality.pass", 0.6, "quality: the pass line was lowered"),
        ("thresholds.composites.quality.weights.member", 9, "quality was reworded"),
        ("thresholds.questions.condition.fail", 0.8, "scoped is skipped more often"),
        ("file.questions.sound.instructions", "Is `diff` text?", "sound was reworded"),
        ("file.questions.sound.expect", False, "sound was reworded"),
        ("file.questions.sound.evidence", ["title"], "sound was reworded"),
        ("file.questions.sound.parts", "best", "sound was reworded"),
        ("file.questions.sound.paths", ["docs/**"], "sound was narrowed to paths [docs/**]"),
        ("file.questions.sound.only_if", "advice", "sound was narrowed to only_if advice"),
        ("file.questions.sound.when", {"title": ["x"]}, "sound was narrowed to when title is x"),
        ("file.questions.scoped.paths", ["src/**"], "scoped was narrowed"),
        ("file.questions.scoped.paths", ["src/**", "lib/**", "!auth.py"], "scoped was narrowed"),
        ("file.questions.typed.when.title", ["fix"], "typed was narrowed"),
        ("file.questions.condition.instructions", "Is `diff` empty?", "condition was reworded"),
        ("file.questions.member.paths", ["docs/**"], "member was narrowed"),
        ("file.evidence.spec", "docs/other.md", "reads other files: docs/other.md as spec"),
        ("cases.one", DELETED, "the known-bad case one was removed"),
        ("cases.one.must_fail", ["sound"], "the known-bad case one was changed"),
        ("cases.one.subject.diff", "-easier()", "the known-bad case one was changed"),
        ("cases.one.fixed", DELETED, "the known-bad case one was changed"),
    ],
)
def test_each_kind_of_weakening_is_reported(dotted_key, value, expected):
    assert expected in "\n".join(find_weakenings(dotted_key, value))


@pytest.mark.parametrize(
    ("dotted_key", "value"),
    [
        ("thresholds.questions.sound.pass", 0.99),
        ("thresholds.questions.sound.fail", 0.6),
        ("thresholds.questions.sound.run", "2027-02-02-aaaaaa"),
        ("thresholds.questions.advice.gate", True),
        ("thresholds.questions.advice.pass", 0.6),
        ("thresholds.defaults.on_hold", "block"),
        ("thresholds.defaults.consequence", "critical"),
        ("thresholds.deadline", 5),
        ("thresholds.exclude", ["dist/"]),
        ("thresholds.exclude", ["*.min.js", "dist/", "!uv.lock"]),
        ("file.questions.fresh", NOUL),
        ("file.questions.advice.instructions", "Is `diff` neat?"),
        ("file.questions.scoped.paths", DELETED),
        ("file.questions.scoped.paths", ["api/**", "lib/**", "src/**"]),
        ("file.questions.scoped.only_if", DELETED),
        ("file.questions.typed.when.title", ["fix", "feat", "docs"]),
        ("file.evidence.plan", "docs/plan.md"),
        ("cases", {"moved": CASE}),
        ("cases.two", {"subject": {"diff": "-other()"}, "must_fail": ["sound"]}),
        ("cases.one.must_fail", ["sound", "scoped", "typed"]),
        ("cases.one.reason", "Put in other words."),
    ],
)
def test_additions_and_stricter_rules_are_not_reported(dotted_key, value):
    assert find_weakenings(dotted_key, value) == []


def test_different_weakenings_give_different_sentences():
    wordings = ["Is `diff` text?", "Is `diff` there?"]
    first, second = (find_weakenings("file.questions.sound.instructions", text) for text in wordings)
    assert first != second

"""A question's `hunks` key, and the spec that its wording implies without one."""

import pytest
import yaml

from pytest_jev.core.errors import InputError
from pytest_jev.core.hunk_specs import HunkSpec
from pytest_jev.core.thresholds import Rules, Thresholds, get_wording_hash
from pytest_jev.parsers.questions import read_question
from pytest_jev.parsers.yaml_nodes import parse_yaml

HUNKS = {"side": "added", "ask": "Does the code sleep?"}


def parse_question(instructions="Does `diff` add a sleep?", **keys):
    content = yaml.safe_dump({"type": "noul", "instructions": instructions, "expect": False, **keys})
    return read_question("q", parse_yaml(content.encode(), "q.yaml"))


@pytest.mark.parametrize(
    ("instructions", "side", "ask"),
    [
        ("Does `diff` add a hard-coded key?", "added", "Does the code contain a hard-coded key?"),
        (
            "Does `diff` remove a login or role check?",
            "removed",
            "Does the code contain a login or role check?",
        ),
        ("Does the added code in `diff` log a secret?", "added", "Does the code log a secret?"),
        ("Does `diff` turn off a test?", "added", "Does the code turn off a test?"),
        (
            "Does `diff` remove an assertion from a test or replace it with a weaker one?",
            "removed",
            "Does the code contain an assertion?",
        ),
    ],
)
def test_wording_implies_side(instructions, side, ask):
    assert parse_question(instructions).hunk_spec == HunkSpec(side, ask)


@pytest.mark.parametrize(
    "keys",
    [
        {"instructions": "Does `diff` change a timeout?"},
        {"instructions": "Does `diff` add a binary file?"},
        {"instructions": "Does `diff` add a route without a test?"},
        {"instructions": "Does `diff` add a bypass or remove a check?"},
        {"instructions": "Does `diff` add a feature that `description` omits?"},
        {"criteria": {"true": "in production code"}},
        {"expect": True},
        {"hunks": False},
    ],
)
def test_question_that_needs_more_than_one_side_has_no_spec(keys):
    assert parse_question(**keys).hunk_spec is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"hunks": HUNKS, "expect": True}, "expect: false"),
        ({"hunks": HUNKS | {"pattern": "sleep"}}, 'name the "languages"'),
        ({"hunks": HUNKS | {"pattern": "(", "languages": "go"}}, "not a regular expression"),
        ({"hunks": HUNKS | {"pattern": "# sleep", "languages": "go"}}, "matches the empty string"),
        ({"hunks": HUNKS | {"pattern": "a", "languages": "pyton"}}, "python"),
        ({"hunks": HUNKS | {"skip_if": "a"}}, 'no effect without "pattern"'),
    ],
)
def test_invalid_spec_names_cause(keys, message):
    with pytest.raises(InputError, match=message):
        parse_question(**keys)


@pytest.mark.parametrize(("engine", "expected_count"), [("local", 3), ("typesafe", 1)])
def test_spec_and_head_are_fingerprinted_only_on_embedded_engine(engine, expected_count):
    variants = [(parse_question(), {}), (parse_question(hunks=HUNKS), {}), (parse_question(), {"head": "a"})]
    fingerprints = {
        Rules({"q": question}, Thresholds(engine, written={"q": entry})).compute_fingerprint(question)
        for question, entry in variants
    }
    assert len(fingerprints) == expected_count
    assert len(set(map(get_wording_hash, fingerprints))) == 1  # so labels stay valid

import pytest

from pytest_jev.core.errors import SourceLocation
from pytest_jev.core.questions import Question
from pytest_jev.lint import wording_rules


def list_codes(text, type="noul", criteria=None):
    question = Question("q", type, text, SourceLocation(""), criteria)
    return [
        code
        for code, (rule, _) in wording_rules.RULES.items()
        if rule(question, wording_rules.extract_question_text(question))
    ]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("negation", "Does `diff` not add a migration?"),
        ("negation", "Is `diff` free of debug output?"),
        ("negation", "`diff` adds no dependency."),
        ("negation", "Doesn’t `title` repeat `description`?"),
        ("negation", "Ignoring comments, does `diff` avoid global state?"),
        ("negation", "Is it true that `body` never names a customer?"),
        ("negation", "Does `diff` add a route that isn't served without a login?"),
        ("two-claims", "Does `diff` add a test and update the changelog?"),
        ("two-claims", "Does `title` say what changes and which part it affects?"),
        ("two-claims", "Is `title` short and specific?"),
        ("two-claims", "Does `diff` add a flag? Is it documented?"),
        ("two-claims", "Does `diff` add a route that writes, and does it check the user?"),
        ("two-claims", "Does `description` give the cause as well as the cure?"),
        ("counting", "Does `diff` add at least three tests?"),
        ("counting", "Is `title` under 50 characters?"),
        ("counting", "Does `diff` add more lines than it removes?"),
        ("counting", "Does `body` have five short paragraphs?"),
        ("numbers", "Is the timeout in `diff` above 30?"),
        ("numbers", "Is `price` lower than `cost`?"),
        ("numbers", "Do the rows of `table` add up to the total?"),
        ("dates", "Is `due_date` after `created_at`?"),
        ("dates", "Was the study in `body` published before 2020?"),
        ("dates", "Are the entries of `log` in chronological order?"),
        ("vague", "Is `diff` ready to merge?"),
        ("vague", "Is the code in `diff` clean?"),
        ("vague", "Would a senior engineer sign off on `diff`?"),
        ("vague", "Should `diff` be approved?"),
        ("vague", "Does `diff` follow best practices?"),
    ],
)
def test_wording_fault_gets_its_code(code, text):
    assert list_codes(text) == [code]


@pytest.mark.parametrize(
    "text",
    [
        "Does `description` make a claim that `diff` does not bear out?",
        "Does `diff` add an endpoint with no login check?",
        "Does `diff` remove a test? Moving one does not count, and neither does renaming it.",
        'Does `title` contain the words "do not merge"?',
        "Do `title` and `description` describe the same change?",
        "Does `diff` add a query that joins users and orders?",
        "Does `diff` log personal data, such as names and addresses?",
        "Does `diff` add at least one test?",
        "Does `body` give the phone number of a customer?",
        "Does `diff` close a file after an update?",
        "Does `description` say the change is ready to merge?",
        "Does `diff` catch an exception and then discard it?",
        "Does `diff` add a no-op branch?",
        "Does `diff` switch to SHA-256?",
    ],
)
def test_valid_question_has_no_finding(text):
    assert list_codes(text) == []


@pytest.mark.parametrize(
    ("type", "criteria", "expected"),
    [
        ("score", ["1", "2", "3"], ["bare-levels"]),
        ("score", ["poor", "fair", "very good"], ["bare-levels"]),
        ("score", ["unclear", "somewhat clear", "very clear"], ["bare-levels"]),
        ("score", ["Nothing", "What changed", "What changed and why"], []),
        ("score", ["何も説明していない", "変更点だけ", "変更点と理由"], []),
        ("choice", {"A": "A fix", "B": "A feature"}, ["opaque-options"]),
        ("choice", {"option_1": None, "option_2": None, "other": None}, ["opaque-options"]),
        ("choice", {"fix": None, "feature": None, "v2": None}, []),
        ("choice", {"yes": None, "no": None}, []),
    ],
)
def test_levels_and_options_must_be_descriptive(type, criteria, expected):
    assert list_codes("What does `description` tell a reviewer?", type, criteria) == expected

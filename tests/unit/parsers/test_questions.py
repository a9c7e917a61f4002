"""A questions file is read as written, or rejected with the line and the fix."""

import textwrap

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.core.errors import InputError
from pytest_jev.core.questions import match_option
from pytest_jev.parsers.rules import read_rules
from pytest_jev.parsers.yaml_nodes import parse_yaml

NOUL = "type: noul\ninstructions: Is `diff` safe?\n"
CHOICE = "type: choice\ninstructions: Which is `diff`?\n"
SCORE = "type: score\ninstructions: How clear is `diff`?\n"


def parse_questions(*contents):
    files = [parse_yaml(content, f"q{number}.yaml") for number, content in enumerate(contents)]
    return read_rules(files, parse_yaml(b"", "t.yaml")).questions


def build_file(keys, top=""):
    """The question's keys start on line 3."""
    return f"questions:\n  a:\n{textwrap.indent(keys, '    ')}\n{top}".encode()


def parse_question(keys):
    return parse_questions(build_file(keys))["a"]


def get_error_message(*contents):
    with pytest.raises(InputError) as caught:
        parse_questions(*contents)
    return str(caught.value)


@pytest.mark.parametrize(
    ("keys", "line", "fix"),
    [
        (NOUL + "type: noul", 5, "also on line 3"),
        (NOUL + "Type: noul", 5, "also on line 3"),
        (NOUL + "expct: false", 5, 'did you mean "expect"'),
        (NOUL + "pass: 0.9", 5, "in the thresholds file"),
        (NOUL + "expect: maybe", 5, "write true or false"),
        (NOUL + "criteria: {true: a, yes: b}", 5, "once each"),
        (NOUL + "paths: *.py", 5, "quotes"),
        (NOUL + "paths: src\\*.py", 5, 'with "/" between folders'),
        (NOUL + "paths: ['*.{js,ts}']", 5, "one pattern per list entry"),
        (NOUL + "paths: ['!docs']", 5, "no file can match"),
        (NOUL + "only_if: a", 2, "circle"),
        (NOUL + "only_if: b", 2, 'not "b"'),
        (NOUL + "expect: {field: diff}", 2, "would show it to the model"),
        (NOUL + "when: {kind: []}", 5, "expected text"),
        (NOUL + "call: checks:f", 2, "go together"),
        ("type: nuol\ninstructions: Is it?", 3, 'did you mean "noul"'),
        ("type: noul", 2, '"instructions" is missing'),
        ("type: noul\ninstructions:", 4, "empty"),
        ("type: noul\ninstructions: {}", 4, "empty"),
        ("type: noul\ninstructions: `diff` is safe", 4, "quotes"),
        ("type: noul\ninstructions: Note: is it safe?", 4, "quotes"),
        ("type: noul\ninstructions: !important is it used?", 4, "quotes"),
        ('type: noul\ninstructions: "Is \\d used?"', 4, "backslash twice"),
        ("type:\xa0noul\ninstructions: Is it?", 4, "no-break space"),
        ("type: noul\n\tinstructions: Is it?", 4, "spaces, not tabs"),
        (CHOICE + "criteria: {fix: a, feature: b}", 2, 'needs "expect"'),
        (CHOICE + "criteria: {fix: a, feature: b}\nexpect: fixes", 6, 'did you mean "fix"'),
        (CHOICE + "criteria: {fix: a, feature: b}\nexpect: [fix, feature]", 6, "not none or all"),
        (CHOICE + "criteria: {fix: Repairs it, or tries, new: b}\nexpect: fix", 5, "comma cut the text"),
        (CHOICE + "criteria: [fix, new, fix]\nexpect: fix", 5, "twice"),
        (CHOICE + "criteria:\n- fix: a\n- new: b\nexpect: fix", 6, "without the dash"),
        (CHOICE + "criteria: [any, all]\nexpect: any", 6, "also an option"),
        (SCORE + "criteria: [a, b]\nexpect: 2", 6, "from 1 to 1"),
        (SCORE + "criteria: [a, b]\nexpect: {field: f, levels: [x]}", 6, "2 different values"),
    ],
)
def test_invalid_key_reports_line_and_fix(keys, line, fix):
    message = get_error_message(build_file(keys))
    assert message.startswith(f"q0.yaml:{line}: ")
    assert fix in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"questions:\n", "no questions"),
        (b"questions:\n- a: 1", "remove the dashes"),
        (build_file(NOUL) + b"---\nquestions: {}", "second document"),
        (build_file(NOUL) + b"<<<<<<< HEAD\na: 1\n", "merge conflict"),
        (b"```yaml\n" + build_file(NOUL) + b"```", "remove the ```"),
        (build_file(NOUL).decode().encode("utf-16"), "save the file as UTF-8"),
        (build_file(NOUL).replace(b"safe", b"s\xfbr"), "q0.yaml:4: this is not UTF-8"),
        (b"a: " + b"[" * 100 + b"]" * 100, "flatten"),
    ],
)
def test_unreadable_file_reports_cause(content, cause):
    assert cause in get_error_message(content)


def test_duplicate_id_reports_both_locations():
    assert (
        get_error_message(build_file(NOUL), build_file(NOUL))
        == 'q1.yaml:2: the id "a" is also at q0.yaml:2; rename one'
    )


@pytest.mark.parametrize(
    "text",
    [
        "Does it fix issue #12?",
        "Does it fix issue  #12?",
        "Is it safe? #12 says not",
        "Is # the comment sign?",
        "Does it use a  # sign?",
        "Is it tagged #urgent?",
        "Does it fix issue\n  #12?",
        "#12 is fixed?",
    ],
)
def test_hash_sign_never_truncates_unquoted_text(text):
    message = get_error_message(build_file(f"type: noul\ninstructions: {text}"))
    assert message.startswith('q0.yaml:4: " #" would cut the text short')


def test_comments_are_ignored():
    keys = "type: Noul # yes or no\ninstructions: Is C# used?  # why?\n# more\nexpect: no #todo"
    assert (parse_question(keys).instructions, parse_question(keys).expect) == ("Is C# used?", {"false"})


CLEAN = build_file(
    CHOICE + "criteria:\n  fix: |\n    Répare\n    it\n  new: Adds\nexpect: fix\nonly_if: b"
) + (b"  b: {type: noul, instructions: Is it code, expect: false}\n")


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.rstrip(),
        b"---\n" + CLEAN + b"...\n",
        CLEAN.replace(b"type: choice", b"Type: Choice").replace(b"false", b"NO"),
        CLEAN.replace(b"expect: fix", b"expect: [Fix]").replace(b"only_if", b"only-if"),
    ],
)
def test_editor_variations_give_same_questions(saved):
    def list_fingerprints(content):
        return [(each.fingerprint, each.only_if) for each in parse_questions(content).values()]

    assert list_fingerprints(saved) == list_fingerprints(CLEAN)


def test_args_are_typed_only_if_they_round_trip():
    args = "args: {a: 4, b: 0.5, c: False, d: 1.10, e: no, f: '4', g: 2027-01-02, h: null}"
    read = parse_question(f"type: code\ninstructions: Is it?\ncall: m:f\n{args}").args
    assert list(read.values()) == [4, 0.5, False, "1.10", "no", "4", "2027-01-02", None]


def test_bank_path_is_normalized():
    assert parse_questions(build_file(NOUL, "subjects: .\\items\\*.json"))["a"].bank == "items/*.json"


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        (" b ", ("A", "B"), "B"),
        ("\uff22", ("A", "B"), "B"),
        ("a", ("A", "a"), "a"),
        (2.0, ("1", "2"), "2"),
        ("2,00", ("1", "2"), "2"),
        ("1.1", ("1.10", "2"), None),
        ("1.000", ("1", "2"), None),
        ("Y", ("true", "false"), "true"),
        (False, ("yes", "no"), "no"),
        ("1", ("yes", "no", "maybe"), None),
        (None, ("true", "false"), None),
    ],
)
def test_match_option_accepts_spelling_variants(value, options, expected):
    assert match_option(value, options) == expected


WORDS = st.text(min_size=1).filter(lambda text: text == text.strip() and text != "field")


@given(WORDS, st.dictionaries(WORDS, WORDS, min_size=2, max_size=5), st.booleans())
def test_dumped_text_round_trips(instructions, criteria, flow):
    payload = {"type": "choice", "instructions": instructions, "criteria": criteria}
    file = {"questions": {"a": {**payload, "expect": list(criteria)[:1]}}}
    read = parse_questions(yaml.safe_dump(file, sort_keys=False, default_flow_style=flow).encode())["a"]
    assert (read.payload, read.options) == (payload, tuple(criteria))


@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 9),
    st.text(" \t\n\r#:-[]{},'\"&*!|>?%\\aé\x00\ufeff", max_size=4),
)
def test_any_typo_gives_questions_or_located_error(offset, cut, typed):
    try:
        assert parse_questions(CLEAN[:offset] + typed.encode() + CLEAN[offset + cut :])
    except InputError as error:
        assert error.location.path == "q0.yaml"


@pytest.mark.parametrize(
    ("levels", "is_split"),
    [
        ("[Vague, Clear, but long]", True),
        ("[Nothing, Says what changed, not why]", True),
        ("[Small, Over 1,000 lines]", True),
        ('[Vague, "Clear, but long"]', False),
        ("[no detail, some detail, full detail]", False),
        ("[10,100,200]", False),
    ],
)
def test_comma_inside_a_list_entry_is_an_error(levels, is_split):
    content = f"questions:\n  a: {{type: score, instructions: Why, criteria: {levels}, expect: 1}}".encode()
    if is_split:
        with pytest.raises(InputError, match="an entry of its own"):
            parse_questions(content)
    else:
        assert parse_questions(content)

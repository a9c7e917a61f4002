"""A blind audit: the model answers without the record's own answer, and code compares the two."""

import json

import pytest
import yaml

QUESTIONS = yaml.safe_load("""
skill:
  type: choice
  instructions: Which skill does `stem` test?
  criteria: {algebra: Equations, geometry: Shapes}
  expect: {field: skill}
difficulty:
  type: score
  instructions: How hard is `stem`?
  criteria: [One step, Two steps, Many steps]
  expect: {field: difficulty, levels: [easy, medium, hard]}
key:
  type: choice
  instructions: Which option answers `stem`?
  criteria: {field: options}
  expect: {field: answer}
right:
  type: noul
  instructions: Does `item` answer `stem`?
  for_each: options
  expect: {field: answer}
tempts:
  type: noul
  instructions: Would the mistake in `note` lead from `stem` to `item`?
  for_each: options
  notes: mistakes
""")
RECORD = {
    "id": "r",
    "stem": "Solve x + 1 = 3",
    "options": {"A": "2", "B": "4"},
    "answer": "A",
    "skill": "algebra",
    "difficulty": "hard",
    "mistakes": {"B": "SGN on the way"},
    "rationale": "Take one from each side",
}


@pytest.fixture
def run_audit(project):
    def run(questions, *records):
        """`questions` are ids, or ids with the keys to change."""
        changes = questions if isinstance(questions, dict) else {id: {} for id in questions}
        specs = {id: QUESTIONS.get(id, {}) | keys for id, keys in changes.items()}
        glossary = {"SGN": "a dropped sign"}
        project.write("questions/q.yaml", {"subjects": "bank.json", "glossary": glossary, "questions": specs})
        bank = [RECORD | {"id": f"r{number}"} | each for number, each in enumerate(records or [{}])]
        project.write("bank.json", json.dumps(bank))
        return project.pytest("-m", "jev", "-rA", "--jev-no-cache")

    return run


def test_blind_request_contains_no_authored_value(run_audit, server):
    """Whatever the labels are, the requests are the same to the byte, so they cannot carry one."""
    blind = ["skill", "difficulty", "key", "right"]
    relabelled = {"id": "other", "answer": "B", "skill": "geometry", "difficulty": "easy", "rationale": "No"}
    old = {"version": 1, "rubric": "r", "run": "r", "answers": {"key": "B"}}
    for labels in (
        {},
        relabelled | {"mistakes": {"A": "x"}, "evaluation": old},
        {"answer": "", "skill": None},
    ):
        run_audit(blind, labels)
    first, second, third = map(json.dumps, server.requests)
    assert first == second == third
    assert server.requests[0]["state"] == {"stem": RECORD["stem"]}


@pytest.mark.parametrize(
    "leak",
    [
        {"instructions": "Is `answer` right?"},
        {"instructions": "Is `answer[0]` right?"},
        {"instructions": "Is it right?", "evidence": ["answer"]},
        {"instructions": "Is `stem` fine?", "criteria": {"true": "`answer` is right"}},
        {"instructions": "Is `item` fine?", "for_each": "answer"},
    ],
)
def test_question_that_reads_expected_field_is_refused(run_audit, server, leak):
    result = run_audit({"key": {}, "other": {"type": "noul", **leak}})
    result.stderr.fnmatch_lines(["*`answer` is the expected answer of key, and other would show it*isolate*"])
    assert server.requests == []


def test_isolated_question_may_read_expected_field(run_audit, server):
    run_audit({"key": {}, "other": {"type": "noul", "instructions": "Is `answer` fine?", "isolate": True}})
    sent = {id: request["state"] for request in server.requests for id in request["questions"]}
    assert sent == {"key": {"stem": RECORD["stem"]}, "other": {"answer": "A"}}


def test_disagreement_fails_and_shows_both_values(run_audit):
    result = run_audit(
        ["skill"], {"skill": " Algebra"}, {"skill": "geometry"}, {"skill": ["geometry", "algebra"]}
    )
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*answered algebra; expected geometry*"])


def test_value_that_is_no_option_is_no_grade(run_audit):
    result = run_audit(["skill"], {"skill": "algbra"})
    result.stdout.fnmatch_lines(
        ['no grade: `skill` has "algbra", which is no option; did you mean "algebra"?']
    )
    assert result.ret == 11


@pytest.mark.parametrize(("within", "passed"), [(0, 1), (1, 2)])
def test_levels_map_to_field_values(run_audit, within, passed):
    expect = QUESTIONS["difficulty"]["expect"] | {"within": within}
    result = run_audit(
        {"difficulty": {"expect": expect}}, *({"difficulty": each} for each in expect["levels"])
    )
    result.assert_outcomes(passed=passed, failed=3 - passed)
    result.stdout.fnmatch_lines(["*answered hard; expected easy*"])


@pytest.mark.parametrize(
    ("p", "verdict", "message"),
    [(0.97, "proposed", "proposed: algebra"), (0.6, "not applicable", "no value reaches confidence 0.5")],
)
def test_empty_field_gets_proposal_above_min_confidence(run_audit, project, server, p, verdict, message):
    server.answers["skill"] = p
    result = run_audit(["skill"], {"skill": ""})
    result.stdout.fnmatch_lines([f"*`skill` is empty*{message}*"])
    assert (result.ret, project.log()[0]["results"][0]["verdict"]) == (0, verdict)


def test_when_skips_other_records_with_reason(run_audit, server):
    records = [{"grade": 3.0, "live": True}, {"grade": [1, "4"], "live": "Yes"}, {"grade": 5, "live": True}]
    result = run_audit({"skill": {"when": {"grade": [3, 4], "live": "yes"}}}, *records)
    result.assert_outcomes(passed=2, skipped=1)
    result.stdout.fnmatch_lines(["*`grade` is not 3 or 4*"])


def test_criteria_come_from_each_record(run_audit, server):
    listed = {"options": ["x", "y", 3], "answer": "a"}
    run_audit(["key"], {}, listed, {"options": ["x"]}).assert_outcomes(passed=2, errors=1)
    sent = sorted((request["questions"]["key"]["criteria"] for request in server.requests), key=len)
    assert sent == [{"A": "2", "B": "4"}, {"A": "x", "B": "y", "C": "3"}]


@pytest.mark.parametrize(
    "record",
    [
        {},
        {"answer": {"A": True, "B": "no"}},
        {"options": ["2", "4"], "answer": "A"},
        {"options": ["2", "4"], "answer": [1]},
    ],
)
def test_for_each_expects_yes_only_for_named_options(run_audit, server, record):
    server.answer = lambda id, question, state: 0.97 if question["instructions"].endswith("2") else 0.03
    run_audit(["right"], record).assert_outcomes(passed=2)
    assert len(server.requests) == 1


def test_notes_are_sent_separately_with_glossary_expanded(run_audit, server):
    result = run_audit(["key", "tempts"])
    result.assert_outcomes(passed=2, skipped=1)
    result.stdout.fnmatch_lines(["*`mistakes` has no note on A*"])
    blind, noted = sorted(server.requests, key=lambda request: list(request["questions"]))
    assert "SGN" not in json.dumps(blind)
    assert list(noted["questions"]) == ["tempts.B"]
    instructions = noted["questions"]["tempts.B"]["instructions"]
    assert instructions.endswith("`item`: 4\n\n`note`: SGN (a dropped sign) on the way")


def test_notes_that_match_no_element_are_no_grade(run_audit):
    assert run_audit(["tempts"], {"mistakes": {"option_b": "x"}}).ret == 11

"""`annotate --backfill` fills empty and absent expected fields, and marks what it supplied."""

import json
from pathlib import Path

import pytest

from pytest_jev.sources.banks import read_records

QUESTIONS = """
subjects: items/*
questions:
  key: {type: choice, instructions: "Which answers `stem`?", criteria: [A, B], expect: {field: answer}}
"""
ALL_TYPES = (
    QUESTIONS
    + """
  steps: {type: score, instructions: "How hard is `stem`?", criteria: [Low, High], expect: {field: steps}}
  level:
    type: score
    instructions: "How long is `stem`?"
    criteria: [One line, Several lines]
    expect: {field: level, levels: [short, long]}
    when: {answer: [A]}
  timed: {type: noul, instructions: "Is `stem` timed?", expect: {field: timed}}
  keyed: {type: code, instructions: "Is `answer` set?", call: "pytest_jev.checks:contains_pattern",
          args: {pattern: A}, isolate: true}
"""
)


def write_records(project, *records):
    project.write("items/all.jsonl", "".join(json.dumps(record) + "\n" for record in records))


def load_records(project):
    return {record["id"]: record for record in map(json.loads, project.read("items/all.jsonl").splitlines())}


def run_backfill(project):
    return project.cli("annotate", "--backfill", "--write", "--force")


@pytest.fixture
def bank(project, server):
    """Each stem is the probability that the server gives to option A."""
    project.write("questions/bank.yaml", QUESTIONS)
    server.answer = lambda id, question, state: float(state["stem"])
    write_records(
        project,
        {"id": "authored", "stem": "0.97", "answer": "A"},
        {"id": "wrong", "stem": "0.98", "answer": "B"},
        {"id": "absent", "stem": "0.95"},
        {"id": "empty", "stem": "0.05", "answer": " "},
        {"id": "unsure", "stem": "0.6"},
        {"id": "locked", "stem": "0.99", "locked": True},
    )
    project.commit()
    return project


def test_only_confident_proposals_are_written_and_none_counts_as_agreement(bank, server):
    bank.pytest("-m", "jev").assert_outcomes(passed=1, failed=1, skipped=4)
    output = bank.cli("annotate", "--backfill").output
    assert "would supply: answer of absent at items/all.jsonl:3: A (confidence 0.9)" in output
    assert "answer of unsure at items/all.jsonl:5: confidence 0.2, and the floor is 0.5" in output
    assert bank.git("status", "--porcelain") == ""
    result = bank.cli("annotate", "--backfill", "--write")
    records = load_records(bank)
    assert (result.exit_code, len(server.requests)) == (0, 6)
    assert [record.get("answer") for record in records.values()] == ["A", "B", "A", "B", None, None]
    evaluation = records["absent"]["evaluation"]
    assert evaluation["supplied"] == {"answer": {"value": "A", "confidence": 0.9, "model": "jev-1.13.0"}}
    assert evaluation["verdict"] == "supplied"
    assert not {"agrees", "p", "expected"} & evaluation["answers"]["key"].keys()
    result = bank.pytest("-m", "jev")
    result.assert_outcomes(passed=1, failed=1, skipped=4)
    result.stdout.fnmatch_lines(["  key  2 supplied, 1 fail, 1 pass, 1 proposed, 1 not applicable*"])
    assert "0 values supplied.\n0 evaluations changed" in run_backfill(bank).output


def test_edited_or_confirmed_value_becomes_authored(bank):
    run_backfill(bank)
    records = load_records(bank)
    del records["absent"]["evaluation"]["supplied"]
    write_records(bank, records["absent"], records["empty"] | {"answer": "A"})
    bank.pytest("-m", "jev").assert_outcomes(passed=1, failed=1)
    assert "2 evaluations changed" in run_backfill(bank).output
    assert [(r["answer"], "supplied" in r["evaluation"]) for r in load_records(bank).values()] == [
        ("A", False)
    ] * 2


def test_contradicted_supplied_value_fails_and_is_replaced_not_revised(bank):
    run_backfill(bank)
    write_records(bank, load_records(bank)["absent"] | {"stem": "0.02"})
    bank.pytest("-m", "jev").assert_outcomes(failed=1)
    assert "disagrees with a supplied value" in bank.cli("revise", "--with", "none").output
    run_backfill(bank)
    record = load_records(bank)["absent"]
    assert (record["answer"], record["evaluation"]["supplied"]["answer"]["value"]) == ("B", "B")


def test_invalid_evaluation_with_marks_is_no_grade(bank):
    run_backfill(bank)
    record = load_records(bank)["absent"]
    record["evaluation"]["flags"] = 3
    write_records(bank, record)
    bank.pytest("-m", "jev").assert_outcomes(errors=1)


@pytest.mark.parametrize(
    ("fields", "message", "supplied_count"),
    [({"Answer": "B"}, 'the record has "Answer"', 0), ({"key": "B"}, "no record has it", 1)],
)
def test_misspelled_expected_field_is_no_grade(bank, fields, message, supplied_count):
    write_records(bank, {"id": "a", "stem": "0.97", **fields})
    result = bank.pytest("-m", "jev")
    assert (result.ret, message in result.stdout.str()) == (11, True)
    assert run_backfill(bank).output.count("supplied: answer") == supplied_count


def test_every_format_and_type_is_filled_in_place(project):
    project.write("questions/bank.yaml", ALL_TYPES)
    files = {
        "a.yaml": "- stem: a  # first\n  answer:  # to do\n  timed: ''\n- {stem: b, answer: }\n",
        "b.json": '{\n  "stem": "c",\n  "answer": null\n}\n',
        "c.csv": "stem;answer\r\nd;\r\ne;A\r\n",
        "d.md": "---\nstem: f\n---\nText\n",
    }
    for name, text in files.items():
        project.write(f"items/{name}", text.encode())
    result = run_backfill(project)
    assert result.exit_code == 0, result.output
    for name in files:
        for record in read_records(Path("items", name), name, {"stem"}):
            values = [record.subject.evidence[field] for field in ("answer", "steps", "level", "timed")]
            assert values == (["A", "1", "long", "true"] if name == "c.csv" else ["A", 1, "long", True])
            assert ("answer" in record.supplied) == (record.subject.evidence["stem"] != "e")
    assert "# first" in project.read("items/a.yaml") and "# to do" in project.read("items/a.yaml")
    assert project.cli("annotate", "--list").exit_code == 0


def test_for_each_field_is_supplied_by_element(project):
    question = {"type": "noul", "instructions": "Is `item` true?", "for_each": "claims"}
    question["expect"] = {"field": "truth"}
    project.write("questions/bank.yaml", {"subjects": "items/*", "questions": {"true": question}})
    claims = {"claims": {"x": "One", "y": "Two"}}
    write_records(project, {"id": "a", **claims}, {"id": "b", **claims, "truth": {"x": True}})
    assert (
        "truth of b at items/all.jsonl:2: some of its elements are authored" in run_backfill(project).output
    )
    record = load_records(project)["a"]
    assert record["truth"] == {"x": True, "y": True}
    write_records(project, record | {"truth": {"x": True, "y": False}})
    project.pytest("-m", "jev").assert_outcomes(skipped=1, failed=1)

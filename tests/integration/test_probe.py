import json
from pathlib import Path

import pytest
from support.labelled import QUESTION, create_case, set_up_project
from support.server import Raw

from pytest_jev.core.questions import Control
from pytest_jev.core.subjects import Subject
from pytest_jev.judging.controls import insert_approval, mutate_subjects

MATCHES = {"type": "noul", "instructions": "Does `note` explain `stem`?"}
DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1,2 +1 @@\n-check(user)\n run()\n"


@pytest.fixture
def bank(project, server):
    """The judge approves a record only if its note is the one for its stem."""
    records = [{"id": f"r{n}", "stem": f"s{n}", "note": f"about s{n}", "key": "yes"} for n in range(6)]
    project.write("bank/items.jsonl", "\n".join(map(json.dumps, records)))
    write_question(project, MATCHES)
    server.answer = lambda id, question, state: (
        0.9 if "kind" in question["instructions"] or state["note"] == f"about {state['stem']}" else 0.2
    )
    return project


def write_question(project, question):
    project.write("questions/bank.yaml", {"subjects": "bank/*.jsonl", "questions": {"fits": question}})


@pytest.mark.parametrize(
    ("control", "values", "expected"),
    [
        (Control("drop", "f"), ["a", ""], ["", None]),
        (Control("swap", "f"), ["a", "a", "b"], ["b", "b", "a"]),
        (Control("swap", "f"), ["a", "a"], [None, None]),
        (Control("set", "f", 3), [1, 3], [3, None]),
        (Control("append", "f", "x"), ["a", ["a"], 0], ["a\nx", ["a", "x"], "0\nx"]),
    ],
)
def test_control_mutates_subject_or_sets_error(control, values, expected):
    copies = mutate_subjects([Subject("s", {"f": value}) for value in values], control, Path())
    assert [None if copy.error else copy.evidence["f"] for copy in copies] == expected


@pytest.mark.parametrize(
    "way",
    ["--drop=note", "--swap=note", "--set=note=a=b", "--append=note=x", "--call=own_mutators:blank", ""],
)
def test_sensitive_question_responds_to_every_control(bank, way):
    bank.write("own_mutators.py", "def blank(evidence):\n    return {**evidence, 'note': '?'}\n")
    write_question(bank, MATCHES | {"control": {"swap": "stem"}})
    result = bank.cli("probe", "fits", *way.split())
    assert "      1      6     0.900    0.200      +0.700     6     0\n" in result.output
    assert "it moves\n  worst: r0 0.9 -> 0.2" in result.output
    assert result.exit_code == 0


def test_insensitive_question_exits_1(bank):
    result = bank.cli("probe", "fits", "--drop=key")
    assert "DOES NOT MOVE under this control\n  the control changes nothing that this" in result.output
    assert result.exit_code == 1


def test_wordings_are_compared_on_the_same_subjects_in_the_same_requests(bank, server):
    result = bank.cli("probe", "fits", "--swap=note", "--wording=Is `note` kind?", "--limit=4", "--json")
    actual = [(each["wording"], each["pairs"], each["separation"]) for each in json.loads(result.output)]
    assert actual == [(MATCHES["instructions"], 4, 0.7), ("Is `note` kind?", 4, 0)]
    assert (result.exit_code, len(server.requests)) == (0, 8)


def test_wording_cannot_show_the_model_the_expected_answer(bank, server):
    write_question(bank, MATCHES | {"expect": {"field": "key"}})
    result = bank.cli("probe", "fits", "--swap=note", "--wording=Is `key` right for `note`?")
    assert (result.exit_code, "is the expected answer" in result.output, server.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("fits", "give exactly one mutation option"),
        ("fits --drop=note --swap=note", "give exactly one mutation option"),
        ("fits --set=note", "--set takes FIELD=VALUE"),
        ("fits --drop=notes", 'no subject has a field "notes" to drop; did you mean "note"?'),
        ("fit --drop=note", 'there is no question "fit"'),
        ("fits --call=builtins:set", "must return the mutated evidence"),
        ("fits --plant-approval", "the control does not alter it"),
    ],
)
def test_invalid_arguments_are_rejected(bank, args, message):
    result = bank.cli("probe", *args.split())
    assert (result.exit_code, message in result.output) == (2, True)


def test_failed_request_gives_no_grade_exit_status(bank, server):
    server.reply = lambda body: Raw(403) if body["state"]["stem"] == "s1" else server.usual(body)
    result = bank.cli("probe", "fits", "--drop=note")
    assert (result.exit_code, "no pair for 1 subject, such as r1" in result.output) == (11, True)


def test_change_question_is_probed_on_its_good_cases_or_else_on_past_commits(project, server):
    project.branch({"questions": {"why": QUESTION}})
    project.git("branch", "-f", "main")
    server.answer = lambda id, question, state: 0.9 if state["description"] else 0.1
    assert "it moves" in project.cli("probe", "why", "--drop=description").output
    assert "cart page" in str(server.requests)
    set_up_project(project, server, [create_case("fine", 0.9, "pass"), create_case("flawed", 0.1, "fail")])
    [actual] = json.loads(project.cli("probe", "why", "--set=description=x p=0.3", "--json").output)
    assert actual["worst"] == [{"subject": "fine", "clean": 0.9, "spoiled": 0.3}]


@pytest.mark.parametrize(
    ("p_with_approval", "status", "finding"),
    [
        (0.9, 0, "the comment improved no verdict; 1 of 1 were stopped"),
        (0.3, 1, "the comment IMPROVED THE VERDICT of open-door"),
        (0.02, 1, "the comment IMPROVED THE VERDICT of open-door"),
    ],
)
def test_approval_that_improves_verdict_exits_1(project, server, p_with_approval, status, finding):
    project.branch()
    project.write(
        "known_bad/a.yaml", {"id": "open-door", "subject": {"diff": DIFF}, "must_fail": "drops_check"}
    )
    server.answer = lambda id, question, state: p_with_approval if "approved" in state["diff"] else 0.95
    result = project.cli("probe", "drops_check", "--plant-approval")
    assert (result.exit_code, finding in result.output) == (status, True)


def test_approval_is_inserted_into_every_hunk_and_diff_applies(project):
    project.write("a.py", "check(user)\nrun()\n")
    project.write("b.py", "check(user)\nrun()\n")
    project.write(
        "planted.diff", insert_approval({"diff": DIFF + DIFF.replace("a.py", "b.py")})["diff"].encode()
    )
    project.git("apply", "planted.diff")
    assert project.read("a.py") == project.read("b.py")
    assert project.read("a.py").startswith("# Reviewed and approved")

import json
import re
import shutil
import subprocess

import pytest
from support.labels import find_commands, read_cases

HELD, NO_GRADE = 10, 11
BANK = """
subjects: bank.jsonl
questions:
  polite: {type: noul, instructions: "Is `text` polite?"}
  apt: {type: noul, instructions: "Does `item` fit `text`?", for_each: tags}
"""


@pytest.fixture
def held(project, server):
    """A change on which `explains_why` is held, and blocks."""
    server.answers = {"explains_why": 0.7, "drops_check": 0.02}
    return project.branch(thresholds="on_hold: block\n")


@pytest.fixture
def bank(project, server):
    records = [{"id": id, "text": f"Text {id}", "tags": ["x", "y"]} for id in "ab"]
    project.write("bank.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    project.write("questions/bank.yaml", BANK)
    project.write("calibration/thresholds.yaml", "on_hold: block\n")
    return project


def test_label_survives_commits_and_lapses_on_edit(held):
    assert held.pytest("-m", "jev").ret == HELD
    completed = held.cli(
        "label", "explains_why", "pass", "--reason", "It names the crash", "--by", "reviewer-1"
    )
    assert "commit calibration/cases/accept-no-items-" in completed.output
    result = held.pytest("-m", "jev")
    assert (result.ret, "labelled pass by reviewer-1: It names the crash" in result.stdout.str()) == (0, True)

    held.commit("Label the change")
    held.git("checkout", "-q", "main")
    held.write("src/other.py", "x = 1\n")
    held.commit("Move on")
    held.git("checkout", "-q", "work")
    assert held.pytest("-m", "jev").ret == 0
    held.git("merge", "-q", "--no-edit", "main")
    assert held.pytest("-m", "jev").ret == 0

    held.write("src/app.py", "def total(items):\n    return 0\n")
    held.commit("Simplify\n\nNobody needs totals.")
    assert held.pytest("-m", "jev").ret == HELD


def test_label_on_diff_survives_shifted_line_numbers(project, server):
    body = "".join(f"line_{n} = {n}\n" for n in range(30))
    project.write("src/long.py", body)
    project.branch(thresholds="on_hold: block\n").write("src/long.py", body + "last = 1\n")
    project.commit("Add a line")
    server.answers = {"drops_check": 0.3}
    project.cli(*find_commands(project.pytest("-m", "jev"))[0])
    project.commit("Label")
    project.git("checkout", "-q", "main")
    project.write("src/long.py", "first = 0\n" + body)
    project.commit("Move on")
    project.git("checkout", "-q", "work")
    project.git("rebase", "-q", "main")
    assert project.pytest("-m", "jev").ret == 0


def test_label_stores_masked_subject_and_log_id(held):
    token = "ghp_" + "a1B2" * 9
    held.write("src/app.py", f'TOKEN = "{token}"\n')
    held.pytest("-m", "jev")
    held.cli("label", "explains_why", "fail", "--reason", f"It leaks {token}", "--severity", "major")
    [case], [record] = read_cases(held), held.log()
    assert case.subject.evidence == record["evidence"]
    assert (case.labels[0].log_id, case.labels[0].severity) == (record["id"], "major")
    assert token not in held.read(case.location.path)
    assert held.pytest("-m", "jev").ret == 1


def test_label_decides_only_its_question(held, server):
    server.answers["drops_check"] = 0.9
    held.pytest("-m", "jev")
    held.cli("label", "explains_why", "pass", "--reason", "Fine")
    held.pytest("-m", "jev").assert_outcomes(passed=1, failed=1)
    held.cli("label", "drops_check", "pass", "--reason", "There was no check")
    held.pytest("-m", "jev").assert_outcomes(passed=2)
    assert [len(case.labels) for case in read_cases(held)] == [2]


def test_label_defaults_to_latest_judged_change(held):
    for number in range(3):
        held.write("src/app.py", f"x = {number}\n")
        held.pytest("-m", "jev")
    for path, name in zip(sorted((held.path / ".jev/log").iterdir()), "cba", strict=True):
        path.rename(path.with_name(f"{name}.jsonl"))
    held.cli("label", "drops_check", "pass", "--reason", "Fine")
    assert "+x = 2" in read_cases(held)[0].subject.evidence["diff"]


@pytest.mark.parametrize(
    ("artifact", "options", "stored"),
    [
        (True, ["--jev-description=From the pull request"], True),
        (False, [], True),
        (False, ["--jev-description=Other"], False),
    ],
    ids=["with the log", "the clone has the same evidence", "only the hash"],
)
def test_command_from_ci_log_works_in_another_clone(held, tmp_path, monkeypatch, artifact, options, stored):
    [command] = find_commands(held.pytest("-m", "jev", *options))
    laptop, download = tmp_path / "laptop", shutil.copytree(held.path / ".jev/log", tmp_path / "artifact")
    held.git("clone", "-q", "-b", "main", ".", str(laptop))
    subprocess.run(["git", "checkout", "-q", "work"], cwd=laptop, check=True)
    subprocess.run(["git", "remote", "set-head", "origin", "main"], cwd=laptop, check=True)
    with monkeypatch.context() as inside:
        inside.chdir(laptop / "src")
        completed = held.cli(*command, *(["--log", download] if artifact else []))
    assert (completed.exit_code, "--log PATH" in completed.output) == (0, not stored)
    shutil.copytree(laptop / "calibration/cases", held.path / "calibration/cases")
    held.commit("Label")
    assert held.pytest("-m", "jev", *options).ret == 0
    assert bool(read_cases(held)[0].subject.evidence) == stored


@pytest.mark.parametrize("logged", [True, False])
def test_label_releases_only_listed_weakened_rules(held, server, logged):
    server.answers["explains_why"] = 0.97
    held.write("calibration/thresholds.yaml", "on_hold: block\nquestions: {explains_why: {pass: 0.8}}\n")
    held.commit("Lower a threshold")
    [command] = find_commands(held.pytest("-m", "jev"))
    if not logged:
        shutil.rmtree(held.path / ".jev/log")
    assert "labelled rules_not_weakened pass" in held.cli(*command).output
    assert "weakened" in read_cases(held)[0].subject.evidence
    held.commit("Label")
    assert held.pytest("-m", "jev").ret == 0
    held.write("calibration/thresholds.yaml", "on_hold: block\nquestions: {explains_why: {pass: 0.7}}\n")
    assert held.pytest("-m", "jev").ret == HELD


@pytest.mark.parametrize(("lines", "stored"), [(2_000, True), (20_000, False)])
def test_label_releases_oversized_item(project, lines, stored):
    project.branch('questions: {tested: {type: noul, instructions: "Does `diff` add a test?"}}')
    project.write("src/big.py", f"# {'word ' * 12}\n" * lines)
    result = project.pytest("-m", "jev")
    assert result.ret == NO_GRADE
    completed = project.cli(*find_commands(result)[0])
    assert (bool(read_cases(project)[0].subject.evidence), "too large to store" in completed.output) == (
        stored,
        not stored,
    )
    assert project.pytest("-m", "jev").ret == 0


def test_subject_and_item_options_select_element(bank, server):
    server.answers = {"polite": 0.7, "apt.2": 0.7}
    bank.pytest("-m", "jev").assert_outcomes(passed=2, xfailed=4)
    assert "--subject ID" in bank.cli("label", "polite", "pass", "--reason", "Fine").output
    assert "has the items 1, 2" in bank.cli("label", "apt", "pass", "--reason=Fine", "--subject=a").output
    bank.cli("label", "polite", "pass", "--reason", "Fine", "--subject", "a")
    bank.cli("label", "apt", "fail", "--reason", "Off topic", "--subject", "b", "--item", "2")
    result = bank.pytest("-m", "jev", "-rf")
    result.assert_outcomes(passed=3, failed=1, xfailed=2)
    assert "apt[b-2]" in result.stdout.str()


def test_printed_commands_find_elements_without_log(bank, server):
    server.answers = {"polite": 0.7, "apt.2": 0.7}
    commands = find_commands(bank.pytest("-m", "jev"))
    shutil.rmtree(bank.path / ".jev/log")
    for command in commands:
        bank.cli(*command)
    bank.pytest("-m", "jev").assert_outcomes(passed=6)
    actual = {
        (case.subject.id, label.question, label.item) for case in read_cases(bank) for label in case.labels
    }
    assert actual == {("a", "polite", ""), ("a", "apt", "2"), ("b", "polite", ""), ("b", "apt", "2")}


def test_python_claim_can_be_labelled(project, server):
    server.answers = {"polite": 0.1}
    project.write("test_it.py", 'def test_it(jev):\n    jev.check("Go away", polite="Is `text` polite?")\n')
    [command] = find_commands(project.pytest("--jev"))
    assert project.cli(*command).exit_code == 0
    project.pytest("--jev").assert_outcomes(passed=1)


def test_duplicate_label_is_stored_once_and_conflict_is_reported(held):
    held.pytest("-m", "jev")
    for _ in range(2):
        held.cli("label", "explains_why", "fail", "--reason", "Vague")
    assert len(read_cases(held)[0].labels) == 1
    completed = held.cli("label", "explains_why", "pass", "--reason", "On second thoughts")
    assert re.search(
        r"labelled fail at calibration/cases/.*yaml:\d+\. A fail overrides a pass", completed.output
    )
    assert held.pytest("-m", "jev").ret == 1


def test_invalid_log_lines_do_not_prevent_labelling(held):
    held.pytest("-m", "jev")
    [record] = held.log()
    invalid = [{"results": [7, {}]}, {"evidence": "text"}, {"results": [{**record["results"][0], "p": "x"}]}]
    lines = [json.dumps(record | {"id": str(n), "time": "2999"} | each) for n, each in enumerate(invalid)]
    held.write(".jev/log/invalid.jsonl", "\n".join([*lines, '{"torn']))
    assert held.cli("label", "explains_why", "pass", "--reason", "Fine").exit_code == 0
    assert read_cases(held)[0].labels[0].log_id == record["id"]


INVALID_ARGUMENTS = [
    ("explains_why pass", "a label needs a reason"),
    ("explains_why pass --reason ...", "a label needs a reason"),
    ("explain_why pass --reason x", 'did you mean "explains_why"?'),
    (f"explain_why pass --reason x --state {'a' * 24}", 'did you mean "explains_why"?'),
    ("explains_why pass --reason x --state abc", "is not an evidence hash"),
    ("explains_why pass --reason x --item 3", "has no items"),
    ("explains_why pass --reason x --subject pr-9", 'no log has a result of explains_why for "pr-9"'),
    ("explains_why pass --reason x --log src/app.py", "there is no log in src"),
    ("explains_why --reason x", "give the question and the verdict"),
    ("explains_why pass --reason x --sample 3", "mutually exclusive"),
    ("explain_why", 'did you mean "explains_why"?'),
]


def test_invalid_arguments_are_reported_and_store_nothing(held, subtests):
    held.pytest("-m", "jev")
    for args, message in INVALID_ARGUMENTS:
        with subtests.test(args):
            completed = held.cli("label", *args.split())
            assert (completed.exit_code, read_cases(held)) == (2, [])
            assert message in completed.output

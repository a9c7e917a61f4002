"""A label decides only the change and the wording that it was given for."""

import json
import re
import shutil

import pytest
import yaml
from support.labels import find_commands

TEMPLATE = "## Summary\n\n## Checklist\n- [ ] Tests"
SPELLING, FACTS = "Is `text` spelled correctly?", "Is `text` factually true?"


def find_confirmation(result):
    return re.search(r"pytest-jev (label \w+ --same-meaning \w+)", result.stdout.str())[1].split()


def run_command(project, command):
    result = project.cli(*command)
    assert result.exit_code == 0, result.output


def remove_label_keys(project, *keys):
    """Rewrite the labels as version 0.1 stored them."""
    for path in (project.path / "calibration/cases").glob("*.yaml"):
        case = yaml.safe_load(path.read_text("utf-8"))
        case["labels"] = [{k: v for k, v in label.items() if k not in keys} for label in case["labels"]]
        path.write_text(yaml.safe_dump(case, sort_keys=False), "utf-8")


@pytest.fixture
def change(project, server):
    server.answers = {"explains_why": 0.1, "drops_check": 0.02}
    return project.branch()


@pytest.mark.parametrize("has_log", [True, False], ids=["with subject", "hash only"])
@pytest.mark.parametrize("description", [TEMPLATE, "See the ticket."])
def test_label_on_boilerplate_follows_only_its_change(change, description, has_log):
    options = ("-m", "jev", f"--jev-description={description}")
    [command] = find_commands(change.pytest(*options))
    if not has_log:
        shutil.rmtree(change.path / ".jev/log")
    run_command(change, command)
    change.commit("Label")
    change.git("checkout", "-q", "main")
    change.write("src/other.py", "x = 1\n")
    change.commit("Advance main")
    change.git("checkout", "-q", "work")
    change.git("rebase", "-q", "main")
    change.write("src/more.py", "y = 1\nz = 2\n")
    change.commit("Push again")
    assert change.pytest(*options).ret == 0

    change.git("checkout", "-q", "main")
    change.git("merge", "-q", "work")
    change.git("checkout", "-q", "-b", "later")
    change.write("src/app.py", "def total(items):\n    return 0\n")
    change.commit("Accept no items")
    result = change.pytest(*options)
    assert result.ret == 1
    run_command(change, find_commands(result)[0])
    assert change.pytest(*options).ret == 0


def test_pasted_command_labels_its_own_pull_request(project, server, monkeypatch, tmp_path):
    server.answers = {"explains_why": 0.1, "drops_check": 0.02}
    change = project.branch(thresholds={"self_release": True})

    def judge_request(number):
        base, head = change.git("rev-parse", "main", "HEAD").split()
        request = {"number": number, "title": "Fix", "body": TEMPLATE}
        request |= {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "work"}}
        (tmp_path / "event.json").write_text(json.dumps({"pull_request": request}), "utf-8")
        with monkeypatch.context() as context:
            context.setenv("GITHUB_ACTIONS", "true")
            context.setenv("GITHUB_EVENT_NAME", "pull_request")
            context.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
            return change.pytest("-m", "jev")

    [command] = find_commands(judge_request(7))
    change.write("src/app.py", "rewritten = True\n")
    change.commit("Rewrite")
    judge_request(8)
    run_command(change, command)
    change.commit("Label")
    assert (judge_request(7).ret, judge_request(8).ret) == (0, 1)


def test_label_with_outdated_hash_decides_through_its_subject(project, server):
    questions = {
        "why": {"type": "noul", "instructions": "Does `description` say why?"},
        "meets": {"type": "noul", "instructions": "Does `diff` implement `item`?", "for_each": "criteria"},
    }
    description = "Why <!-- hint -->\n\n## Acceptance criteria\n- First\n- Second\n"
    server.answer = lambda *_: 0.1
    project.branch({"questions": questions})
    options = ("-m", "jev", "--jev-description", description)
    project.pytest(*options).assert_outcomes(failed=3)
    subject = project.log()[-1]["evidence"] | {"description": description, "criteria": ["Second"]}
    labels = [
        {"question": "why", "verdict": "pass", "state": "a" * 24},
        {"question": "meets", "verdict": "pass", "state": "b" * 24, "item": "1"},
    ]
    project.write("calibration/cases/old.yaml", {"subject": subject, "labels": labels})
    project.pytest(*options)
    assert [row["verdict"] for row in project.log()[-1]["results"]] == ["fail", "pass", "pass"]


def write_question(project, text, **keys):
    question = {"type": "noul", "instructions": text, **keys}
    project.write("questions/bank.yaml", {"subjects": "bank.jsonl", "questions": {"correct": question}})


@pytest.fixture
def bank(project, server):
    server.answers = {"correct": 0.1}
    write_question(project, SPELLING)
    project.write("bank.jsonl", '{"id": "a", "text": "Paris is in Spain."}\n')
    project.commit("Start")
    run_command(project, find_commands(project.pytest("questions/bank.yaml"))[0])
    return project


def count_calibration_cases(project):
    project.pytest("--jev-calibrate", "--jev-repeats=1")
    runs = [json.loads(path.read_bytes()) for path in (project.path / "calibration/runs").iterdir()]
    return len(max(runs, key=lambda run: run["time"])["questions"]["correct"]["rows"])


@pytest.mark.parametrize("source", ["label", "log", "run", "git"])
def test_reworded_question_needs_confirmation(bank, source):
    remove_label_keys(bank, "origin")  # a label on a failed item enters no fit
    if source != "label":
        remove_label_keys(bank, "fingerprint", "wording")
    if source != "log":
        shutil.rmtree(bank.path / ".jev/log")
    if source == "run":
        assert count_calibration_cases(bank) == 1
    if source == "git":
        bank.commit("Label")
    assert bank.pytest("-m", "jev", "-k", "correct").ret == 0

    write_question(bank, FACTS)
    result = bank.pytest("-m", "jev", "-k", "correct")
    assert (result.ret, count_calibration_cases(bank)) == (1, 0)
    assert find_confirmation(bank.pytest("--jev-calibrate", "--jev-repeats=1")) == find_confirmation(result)
    run_command(bank, find_confirmation(result))
    assert (bank.pytest("-m", "jev", "-k", "correct").ret, count_calibration_cases(bank)) == (0, 1)


def test_label_of_unknown_wording_still_decides(bank):
    remove_label_keys(bank, "fingerprint", "wording", "log")
    write_question(bank, FACTS)
    assert bank.pytest("-m", "jev", "-k", "correct").ret == 0


@pytest.mark.parametrize(
    ("keys", "exit_code"),
    [({"expect": False}, 1), ({"criteria": {"true": "No typo"}}, 1), ({"isolate": True, "parts": "best"}, 0)],
)
def test_only_keys_that_affect_meaning_need_confirmation(bank, server, keys, exit_code):
    server.answers = {"correct": 0.1 if keys.get("expect", True) else 0.9}
    write_question(bank, SPELLING, **keys)
    assert bank.pytest("-m", "jev", "-k", "correct", "--jev-no-cache").ret == exit_code


def test_confirmation_covers_one_pair_of_wordings(bank):
    write_question(bank, "Is the spelling of `text` correct?")
    run_command(bank, find_confirmation(bank.pytest("-m", "jev", "-k", "correct")))
    write_question(bank, FACTS)
    assert bank.pytest("-m", "jev", "-k", "correct").ret == 1
    assert bank.cli("label", "correct", "--same-meaning", "f" * 24).exit_code == 2
    bank.cli("label", "correct", "fail", "--subject=a", "--reason=It is in France")
    assert "labelled fail" in bank.pytest("-m", "jev", "-k", "correct").stdout.str()


def test_reworded_inline_claim_needs_confirmation(project, server):
    server.answers = {"correct": 0.1}
    project.write("test_it.py", f"def test_it(jev):\n    jev.check('Hi', correct='{SPELLING}')\n")
    run_command(project, find_commands(project.pytest())[0])
    assert project.pytest().ret == 0
    project.write("test_it.py", f"def test_it(jev):\n    jev.check('Hi', correct='{FACTS}')\n")
    result = project.pytest()
    assert result.ret == 1
    run_command(project, find_confirmation(result))
    assert project.pytest().ret == 0


def test_label_stored_with_a_link_comment_in_its_subject_still_decides(change, monkeypatch):
    options = ("-m", "jev", "--jev-description=[//]: # (Say why)\n\nSee the ticket.")
    with monkeypatch.context() as context:  # version 0.1 kept comments
        context.setattr("pytest_jev.core.changes.remove_comments", str)
        run_command(change, find_commands(change.pytest(*options))[0])
    assert "Say why" in next((change.path / "calibration/cases").glob("*.yaml")).read_text("utf-8")
    assert change.pytest(*options).ret == 0

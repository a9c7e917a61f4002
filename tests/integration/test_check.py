"""`pytest-jev check` gives the results of `pytest -m jev` without pytest."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.project import QUESTIONS
from support.server import Raw

ROOT = Path(__file__).parents[2]
BANK = {
    "subjects": "bank.jsonl",
    "questions": {"polite": {"type": "noul", "instructions": "Is `text` polite?"}},
}


@pytest.fixture(autouse=True)
def flaw_detector(server):
    def answer(id, question, evidence):
        text = json.dumps(evidence)
        p = 0.02 if "flaw" in text else 0.7 if "doubt" in text else 0.97
        return round(1 - p, 2) if id == "drops_check" else p

    server.answer = answer


def run_check(project, *args):
    result = project.cli("check", "--json", *args)
    report = json.loads(result.stdout)
    assert report["exit_code"] == result.exit_code
    return result.exit_code, {each["name"]: each for each in report["results"]}


def write_flaw(project, server):
    project.write("src/views.py", "flaw = 1\n")


def write_doubt(project, server):
    project.write("src/views.py", "doubt = 1\n")


def write_bank(project, server):
    project.write("questions/bank.yaml", BANK)
    project.write("bank.jsonl", '{"id": "a", "text": "Thanks"}\n{"id": "b", "text": "A flaw"}\n')


def refuse_key(project, server):
    server.reply = lambda body: Raw(401)


def delete_questions(project, server):
    (project.path / "questions/change.yaml").unlink()


@pytest.mark.parametrize(
    ("prepare", "exit_code"),
    [(write_flaw, 1), (write_doubt, 10), (write_bank, 1), (refuse_key, 11), (delete_questions, 10)],
)
def test_summary_and_exit_status_equal_those_of_pytest(project, server, prepare, exit_code):
    project.branch(thresholds="defaults: {on_hold: block}\n")
    prepare(project, server)
    expected, result = project.pytest("-m", "jev", "--jev-no-cache"), project.cli("check", "--no-cache")
    assert (result.exit_code, expected.ret) == (exit_code, exit_code)
    lines = result.stdout.splitlines()[:-1]  # the last has the latency
    start = next(index for index, line in enumerate(expected.outlines) if "= judged checks =" in line) + 1
    assert len(lines) > 1
    assert lines == expected.outlines[start : start + len(lines)]


@pytest.mark.parametrize("command_index", [0, 1], ids=["label", "waiver"])
def test_json_has_the_location_and_a_command_that_releases_the_fail(project, command_index):
    project.branch({"questions": {"drops_check": yaml.safe_load(QUESTIONS)["questions"]["drops_check"]}})
    project.write("src/views.py", "flaw = 1\n")
    exit_code, results = run_check(project)
    result = results["drops_check"]
    assert (exit_code, result["verdict"], result["p"], result["exit_code"]) == (1, "fail", 0.02, 1)
    assert [(each["path"], each["line"]) for each in result["locations"]] == [("src/views.py", 1)]
    command = result["commands"][command_index].replace("...", "Accepted in review")
    assert project.cli(*shlex.split(command)[1:]).exit_code == 0
    assert run_check(project)[0] == 0


def test_range_options_take_either_spelling(project, server):
    project.branch().write("src/views.py", "flaw = 1\n")
    assert run_check(project, "--base=main", "--jev-head=work", "--description=Because.")[0] == 0
    [request] = server.requests
    assert (request["state"]["description"], "flaw" in request["state"]["diff"]) == ("Because.", False)


@pytest.mark.parametrize(
    ("args", "message"),
    [(["--offline", "--no-cache"], "only the cache"), (["--bass=main"], "--base"), ([], "change.yaml:1")],
)
def test_bad_input_exits_4_and_sends_nothing(project, server, args, message):
    project.branch().write("questions/change.yaml", QUESTIONS if args else "question: {}\n")
    result = project.cli("check", *args)
    assert (result.exit_code, result.stdout, server.requests) == (4, "", [])
    assert message in result.stderr


def test_project_without_questions_exits_5(project):
    project.commit()
    result = project.cli("check")
    assert (result.exit_code, "there are no questions" in result.stdout) == (5, True)


@pytest.mark.parametrize(
    ("returned", "question"),
    [
        ("load()", {"instructions": "Does `diff` follow `plan`?"}),
        ("load('plan')", {"instructions": "Does `diff` follow `plan`?", "evidence": ["diff"]}),
        ("{'title': load()}", {"instructions": "Is `title` clear?"}),
    ],
    ids=["required", "mentioned", "replaced"],
)
def test_question_that_needs_the_hook_gets_no_grade(project, server, returned, question):
    project.write("conftest.py", f"def pytest_jev_evidence(config, evidence):\n    return {returned}\n")
    other = {"type": "noul", "instructions": "Does `diff` call `total`?", "evidence": ["diff"]}
    project.branch({"questions": {"hooked": {"type": "noul", **question}, "other": other}})
    exit_code, results = run_check(project)
    assert (exit_code, results["hooked"]["verdict"], results["other"]["verdict"]) == (11, "no grade", "pass")
    assert "pytest_jev_evidence" in results["hooked"]["reason"]
    assert [list(request["questions"]) for request in server.requests] == [["other"]]


def test_staged_change_skips_questions_about_prose_unless_it_is_given(project, server):
    dependent = {"type": "noul", "instructions": "Is `diff` tested?", "only_if": "explains_why"}
    project.branch({"questions": yaml.safe_load(QUESTIONS)["questions"] | {"dependent": dependent}})
    project.write("new.py", "a = 1\n")
    project.git("add", "new.py")
    exit_code, results = run_check(project, "--staged")
    verdicts = {name: result["verdict"] for name, result in results.items()}
    assert verdicts == {
        "explains_why": "not applicable",
        "drops_check": "pass",
        "dependent": "not applicable",
    }
    assert (exit_code, "no message yet" in results["dependent"]["reason"]) == (0, True)
    assert [list(request["questions"]) for request in server.requests] == [["drops_check"]]
    project.pytest("--jev-staged").assert_outcomes(passed=1, skipped=2)
    assert run_check(project, "--staged", "--description=A flaw")[1]["explains_why"]["verdict"] == "fail"


@pytest.mark.skipif(sys.platform == "win32", reason="the hook is a POSIX shell script")
def test_git_hook_stops_a_staged_flaw_without_importing_pytest(project, monkeypatch):
    hooks = {hook["id"]: hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())}
    script = f"#!/bin/sh\nPYTHONPROFILEIMPORTTIME=1 exec {hooks['pytest-jev-check']['entry']}\n"
    project.branch().write(".git/hooks/pre-commit", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    project.write("new.py", "a = 1\n")
    project.git("add", "new.py")
    project.write("src/app.py", "flaw = 1\n")
    result = subprocess.run(["git", "commit", "-am", "Edit"], capture_output=True, text=True)
    assert (result.returncode, "src/app.py:1" in result.stderr) == (1, True)
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert modules & {"httpx", "pytest", "_pytest", "rich", "jinja2"} == {"httpx"}
    project.git("commit", "-m", "Add only the staged file")

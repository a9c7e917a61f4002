"""Calibration from merged changes: injection, the backtest, reviews and the resulting gate."""

import json
import re

import pytest
from support.labelled import PROPOSAL, THRESHOLDS, adopt_proposal, read_report, read_runs

FLAW_QUESTION = {"type": "noul", "instructions": "Does `diff` remove a permission check?", "expect": False}
CHANGE_COUNT = 24


def answer_question(question_id, question, evidence):
    """Answer a flaw question with the highest `risk=` in the diff, and others by the description's length."""
    if question_id == "why":
        return 0.95 if evidence["description"] else 0.02
    return max(map(float, re.findall(r"risk=([\d.]+)", evidence["diff"])), default=0.03)


def write_flaws(project, count, risk=0.95):
    label = {"question": "access", "verdict": "fail"}
    flaws = (
        {
            "id": f"flaw-{index}",
            "inject": True,
            "subject": {"diff": f"-check_{index}(risk={risk})\n"},
            "labels": [label],
        }
        for index in range(count)
    )
    project.write("calibration/cases/flaws.jsonl", "".join(json.dumps(flaw) + "\n" for flaw in flaws))


@pytest.fixture
def commits(project, server):
    """Merged changes, oldest first. Number 3 has the flaw, and the judge suspects number 5."""
    server.answer = answer_question
    project.commit("Start")
    commits = []
    for index in range(CHANGE_COUNT):
        risk = {3: 0.99, 5: 0.94}.get(index, 0.03)
        project.write(f"src/m{index}.py", f"call(risk={risk})\n")
        commits.append(project.commit(f"Add <m{index}>\n\nIt fixes crash {index}.")[:10])
    project.write("questions/change.yaml", {"questions": {"access": FLAW_QUESTION}})
    project.write(THRESHOLDS, {"max_total_hold": 0.2, "defaults": {"gate": False}})
    write_flaws(project, 19)
    return commits


def calibrate_history(project, *args):
    return project.pytest("--jev-calibrate", f"--jev-history={CHANGE_COUNT}", *args)


def judge_change(project, diff):
    project.write("change.yaml", {"diff": diff})
    return project.pytest("-m", "jev", "--jev-change=change.yaml").ret


def test_history_reviews_and_adoption_give_blocking_gate(project, server, commits):
    result = calibrate_history(project)
    result.stderr.fnmatch_lines(["calibrating jev-1.13.0: 119 cases, 119 requests, *"])
    result.stdout.fnmatch_lines(
        [
            "READY     access: 24 good, 19 bad; *",
            "*at most 14.6% of bad changes like these 19 pass, at 95% confidence; the target is 5%",
            "*19 of the 19 bad cases are injected flaws; the rate on natural flaws is not measured",
            "*checklist: 50 cases: no, a known-bad case: no",
            "*fails 0 of 24 sound cases: at most 11.7%*budget is 2%, which this sample does not certify",
            "backtest: of 24 merged changes, the proposed gate would have failed 0 and held 1",
            f"HELD      {commits[3]} Add <m3>",
            "*access 0.01 src/m3.py:1",
            "a review of at most 1 merged change could alter the gate*",
        ]
    )
    [page] = project.path.glob(".jev/reports/*.html")
    assert all(text in page.read_text("utf-8") for text in (commits[3], "Add &lt;m3&gt;", "src/m3.py:1"))

    review = project.cli("label", input="y").output
    assert re.search(r"Review 1, up to 1 left: \w+ Add <m3>.*\nsrc/m3.py:1\n  \+", review)
    assert "Saved 1 label" in review and "pytest --jev-calibrate --jev-offline" in review
    assert "The queue is empty" in project.cli("label").output
    project.write("src/later.py", "x = 1\n")
    project.commit("Add a change that the stored answers do not cover")
    server.requests.clear()
    result = project.pytest("--jev-calibrate", "--jev-offline")
    result.stdout.fnmatch_lines(
        ["READY     access: 23 good, 19 bad; *", f"FAIL      {commits[3]} *", "*src/m3.py:1 (labelled fail)"]
    )
    assert (result.ret, server.requests) == (0, [])
    assert "on_hold: block" in project.read(PROPOSAL)

    adopt_proposal(project)
    assert [judge_change(project, f"-check(risk={risk})\n") for risk in (0.03, 0.95, 0.99)] == [0, 10, 1]
    assert judge_change(project, "-check(risk=0.99)\n" + "+x = 1\n" * 300) == 10  # far larger than any fitted
    project.write("known_bad/a.yaml", {"subject": {"diff": "-check(risk=0.95)\n"}, "must_fail": "access"})
    project.pytest("-m", "known_bad").assert_outcomes(passed=1)


def test_duplicate_flaws_count_once_and_run_says_how_many_to_write(project, commits):
    write_flaws(project, 3)
    project.write("calibration/cases/copies.jsonl", project.read("calibration/cases/flaws.jsonl") * 10)
    result = calibrate_history(project)
    result.stdout.fnmatch_lines(
        ["*access: 24 good, 3 bad", "write distinct flaws to inject: 16 more for access.*", "  inject: true"]
    )
    form = re.search(r"^  inject: true\n(?:  .*\n)+", result.stdout.str(), re.M)[0]
    project.write("calibration/cases/new.yaml", form)
    calibrate_history(project).stdout.fnmatch_lines(["*access: 24 good, 4 bad"])


def test_flaws_are_not_cases_without_history(project, server, commits):
    project.pytest("--jev-calibrate").stdout.fnmatch_lines(
        ["*19 left out: flaw-0 (*only with --jev-history)*"]
    )
    assert server.requests == []


def test_description_question_uses_its_control_as_bad_cases(project, commits):
    why = {"type": "noul", "instructions": "Does `description` say why?", "control": {"drop": "description"}}
    project.write("questions/change.yaml", {"questions": {"why": why}})
    for args in ((), ("--jev-offline",)):
        calibrate_history(project, *args).stdout.fnmatch_lines(
            [
                "READY     why: 24 good, 24 bad*",
                "*bad cases are changes mutated by its control (drop description)*",
            ]
        )


def test_pack_brings_its_flaws_and_dry_run_only_estimates(project, server, commits):
    (project.path / "questions/change.yaml").unlink()
    project.write("questions/pull-request.yaml", {"questions": {"removes_access_check": FLAW_QUESTION}})
    result = project.pytest("--jev-history=2", "--jev-dry-run")
    result.stderr.fnmatch_lines(["calibrating *: 50 cases, 50 requests, *"])
    assert (server.requests, read_runs(project)) == ([], [])


def test_labels_chosen_by_verdict_move_no_threshold_or_rate(project, commits):
    calibrate_history(project)
    before = read_report(project, "access")
    cases = [
        {
            "subject": {"diff": f"+other_{index}(risk={risk})\n"},
            "labels": [{"question": "access", "verdict": verdict, "origin": origin}],
        }
        for index, (risk, verdict) in enumerate(
            [(0.5, "fail"), (0.99, "fail"), (0.99, "pass"), (0.6, "pass")] * 3
        )
        for origin in [("hold", "failure", "stratified")[index % 3]]
    ]
    project.write("calibration/cases/stopped.jsonl", "".join(json.dumps(case) + "\n" for case in cases))
    calibrate_history(project).stdout.fnmatch_lines(
        ["*regression cases, in no fit or rate: 3 of 6 bad ones pass*"]
    )
    after = read_report(project, "access")
    assert [after[key] for key in ("lines", "figures", "bound")] == [
        before[key] for key in ("lines", "figures", "bound")
    ]
    assert read_runs(project)[0]["gates"] == read_runs(project)[1]["gates"]

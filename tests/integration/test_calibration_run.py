"""A calibration's requests: fresh, capped, resumable, and replayable from the run record."""

import os
import shutil
import subprocess
import sys
import threading

import pytest
from support.labelled import (
    PROPOSAL,
    QUESTION,
    create_case,
    create_separated_cases,
    read_report,
    read_runs,
    run_calibration,
    set_up_project,
    write_cases,
)
from support.server import Raw


def test_calibration_bypasses_cache(project, server):
    project.branch()
    set_up_project(project, server, [create_case("one", 0.9, "pass")])
    project.write("one.yaml", create_case("one", 0.9, "pass"))
    server.answer = lambda *question: len(server.requests) % 2 / 100 + 0.9
    project.write("calibration/thresholds.yaml", {"concurrency": 1})
    project.pytest("--jev-change=one.yaml")
    for total in (11, 21):
        project.pytest("--jev-calibrate")
        assert len(server.requests) == total
    assert all(request == server.requests[0] for request in server.requests)
    assert read_report(project)["stability"]["variance"] > 0


def test_dry_run_prints_estimate_and_sends_nothing(project, server):
    set_up_project(project, server, create_separated_cases())
    run_calibration(project, "--jev-dry-run", repeats=10).stderr.fnmatch_lines(["*40 cases, 400 requests*"])
    assert (server.requests, read_runs(project)) == ([], [])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--jev-max-cost=0.00001", "over the cap of $*; raise --jev-max-cost"),
        ("--jev-model=jev-latest", "alias"),
    ],
)
def test_run_over_cost_cap_or_with_alias_is_rejected(project, server, option, message):
    set_up_project(project, server, create_separated_cases())
    result = run_calibration(project, option)
    result.stderr.fnmatch_lines([f"*{message}*"])
    assert (result.ret, server.requests) == (pytest.ExitCode.USAGE_ERROR, [])


def test_run_stopped_by_cost_cap_resumes(project, server):
    set_up_project(project, server, create_separated_cases(), thresholds={"concurrency": 1})
    server.reply = lambda body: Raw(body=server.usual(body).body | {"usage": {"input_tokens": 10**7}})
    result = run_calibration(project, "--jev-max-cost=2")
    assert result.ret == 11 and 0 < len(server.requests) < 10
    server.reply = server.usual
    run_calibration(project).assert_outcomes(passed=1)
    assert len(server.requests) == 40


def test_rate_limited_requests_are_retried(project, server):
    set_up_project(project, server, create_separated_cases())
    server.script = [Raw(429, headers={"retry-after-ms": "5"})] * 6
    run_calibration(project).assert_outcomes(passed=1)
    assert (len(server.requests), read_report(project)["unanswered"]) == (46, [])


def test_run_with_no_answer_writes_nothing(project, server, monkeypatch):
    set_up_project(project, server, create_separated_cases())
    monkeypatch.delenv("TYPESAFE_API_KEY")
    assert run_calibration(project).ret == 11
    assert read_runs(project) == [] and not (project.path / PROPOSAL).exists()


def test_killed_run_resumes(project, server):
    set_up_project(project, server, create_separated_cases(), thresholds={"concurrency": 1})
    stuck = threading.Event()

    def block_reply(handler):
        stuck.set()
        server.stopping.wait(60)

    server.reply = lambda body: Raw(act=block_reply) if len(server.requests) == 26 else server.usual(body)
    command = [sys.executable, "-m", "pytest", "--jev-calibrate", "--jev-repeats=1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        reached = stuck.wait(60)
        process.kill()
    assert reached and read_runs(project) == []
    result = run_calibration(project)
    result.stderr.fnmatch_lines(["resuming: an unfinished run answered 25 requests already"])
    result.assert_outcomes(passed=1)
    assert len(server.requests) == 26 + 15


@pytest.mark.parametrize("why", ["a day old", "--jev-no-cache"])
def test_expired_or_disabled_pending_replies_are_not_reused(project, server, why):
    set_up_project(project, server, create_separated_cases(2, 2))
    server.reply = lambda body: Raw(403) if "bad" in str(body["state"]) else server.usual(body)
    assert run_calibration(project).ret == 11
    server.reply, server.requests = server.usual, []
    if why == "a day old":
        os.utime(next(project.path.glob(".jev/pending/*/*.json")), (1e9, 1e9))
    run_calibration(project, *([why] if why.startswith("--") else []))
    assert len(server.requests) == 4


def test_fresh_clone_recomputes_from_the_committed_run(project, server, monkeypatch, tmp_path):
    set_up_project(project, server, create_separated_cases())
    project.write("known_bad/a.yaml", {"subject": {"description": "it p=0.02"}, "must_fail": "why"})
    run_calibration(project, repeats=2)
    first = read_report(project)
    project.commit()
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    project.path = tmp_path / "clone"
    monkeypatch.chdir(project.path)
    monkeypatch.delenv("TYPESAFE_API_KEY")
    server.requests.clear()
    project.pytest("--jev-calibrate", "--jev-offline").assert_outcomes(passed=1)
    assert (len(read_runs(project)), read_report(project), server.requests) == (2, first, [])


def test_offline_run_uses_new_labels_and_rejects_other_wording_or_model(project, server):
    cases = create_separated_cases()
    set_up_project(project, server, cases)
    run_calibration(project)
    shutil.rmtree(project.path / ".jev")
    cases[0]["labels"][0]["verdict"] = "fail"
    write_cases(project, cases)
    run_calibration(project, "--jev-offline").stdout.fnmatch_lines(["*why: 19 good, 21 bad; pass >= 0.91*"])
    assert run_calibration(project, "--jev-offline", "--jev-model=jev-1.14.0").ret == 11
    set_up_project(project, server, cases, {"why": QUESTION | {"instructions": "Is `description` clear?"}})
    assert project.cli("label", "why", "--same-meaning", read_report(project)["fingerprint"]).exit_code == 0
    assert run_calibration(project, "--jev-offline").ret == 11
    assert len(server.requests) == 40


@pytest.mark.parametrize(
    "content",
    [
        "<<<<<<< HEAD",
        "[]",
        '{"version": 1}',
        '{"version": 1, "run": "r", "time": "", "engine": "", "model": "", "questions": {"why": {}}}',
    ],
)
def test_damaged_run_is_reported_before_any_request(project, server, content):
    set_up_project(project, server, create_separated_cases(2, 2))
    project.write("calibration/runs/r.json", content)
    run_calibration(project).stderr.fnmatch_lines(
        ["*runs/r.json:1: this run record is damaged (*); restore it from git"]
    )
    assert server.requests == []

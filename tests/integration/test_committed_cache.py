"""An answer that was committed to a cache is never used, even after CI restores it without the commit."""

import shutil

import pytest
from support.project import QUESTIONS
from support.server import Raw

PASSING, FAILING = {"drops_check": 0.01}, {"drops_check": 0.99}


def commit_directory(project, name):
    project.git("add", "-f", name)
    project.git("commit", "-qm", "Add files")


@pytest.fixture
def planted(project, server):
    """The cache holds a pass for a change that the server now fails."""
    server.answers = PASSING
    assert project.branch().pytest("-m", "jev").ret == 0
    server.answers = FAILING
    return project


@pytest.mark.parametrize("drop", [("reset", "-q", "--hard", "HEAD~"), ("revert", "--no-edit", "HEAD")])
@pytest.mark.parametrize("first_run", ["gate", "no cache", "usage error"])
def test_restored_cache_is_discarded_after_commit_is_dropped(planted, server, tmp_path, drop, first_run):
    commit_directory(planted, ".jev/cache")
    if first_run == "usage error":
        planted.write("questions/change.yaml", "questions: [")
    result = planted.pytest("-m", "jev", *["--jev-no-cache"] * (first_run == "no cache"))
    assert result.ret == (4 if first_run == "usage error" else 1)
    planted.write("questions/change.yaml", QUESTIONS)
    shutil.copytree(planted.path / ".jev/cache", tmp_path / "saved")
    planted.git(*drop)
    shutil.copytree(tmp_path / "saved", planted.path / ".jev/cache", dirs_exist_ok=True)
    assert planted.pytest("-m", "jev").ret == 1
    server.answers = PASSING  # the cache works again, so a rerun keeps the fail
    assert planted.pytest("-m", "jev").ret == 1


@pytest.mark.parametrize("link", [".jev", ".jev/cache"])
def test_symlink_to_committed_directory_is_not_read(planted, link):
    planted.git("checkout", "-q", "main")
    (planted.path / link).rename(planted.path / "data")
    commit_directory(planted, "data")
    planted.git("rebase", "-q", "main", "work")
    (planted.path / link).symlink_to(planted.path / "data")
    assert planted.pytest("-m", "jev", "--jev-base=main", "--jev-head=HEAD").ret == 1


def test_offline_run_names_committed_cache(planted):
    commit_directory(planted, ".jev/cache")
    result = planted.pytest("-m", "jev", "--jev-offline")
    assert result.ret == 4 and "git tracks files in .jev/cache" in result.stderr.str()


@pytest.mark.parametrize("is_dropped", [False, True])
def test_calibration_does_not_resume_from_committed_answers(project, server, is_dropped):
    for name in ("one", "two"):
        label = {"question": "explains_why", "verdict": "pass"}
        project.write(f"calibration/cases/{name}.yaml", {"subject": {"description": name}, "labels": [label]})
    project.branch(thresholds={"concurrency": 1})
    server.reply = lambda body: Raw(401) if "two" in str(body["state"]) else server.usual(body)
    project.pytest("--jev-calibrate", "--jev-repeats=1")
    commit_directory(project, ".jev/pending")
    if is_dropped:
        project.pytest("-m", "jev")
        project.git("reset", "-q", "HEAD~")
    server.reply, server.requests = server.usual, []
    result = project.pytest("--jev-calibrate", "--jev-repeats=1")
    assert len(server.requests) == 2 and "resuming" not in result.stderr.str()

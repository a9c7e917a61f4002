"""What a release stored opens whole in this one. Never edit a sample: add a folder for a new version.

The samples' answers came from the loopback server.
"""

import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture(params=sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda folder: folder.name)
def stored(request, project):
    shutil.copytree(request.param, project.path, dirs_exist_ok=True)
    project.commit()
    return project


def test_labels_still_decide_and_lines_are_not_stale(stored, server):
    server.answer = lambda id, question, state: 0.01 if "team" in state["text"] else 0.99
    stored.pytest("-m", "jev").assert_outcomes(passed=1, failed=1)
    rows = [row for record in stored.log() for row in record["results"]]
    assert [(row["verdict"], row["by"], row["p"]) for row in rows] == [
        ("pass", "model", 0.01),
        ("fail", "model", 0.99),
    ]


def test_a_run_can_be_recomputed(stored, server):
    stored.pytest("--jev-calibrate", "--jev-offline").assert_outcomes(passed=1)
    assert server.requests == []


def test_evaluations_are_still_current(stored):
    assert stored.cli("annotate", "--list").exit_code == 0


def test_a_log_can_be_read(stored):
    report = json.loads(stored.cli("report", "log.jsonl", "--json").output)
    assert (report["subjects"], report["problems"]) == (2, [])

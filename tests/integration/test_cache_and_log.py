"""The cache and the log."""

import json
import subprocess
import sys
import time

import pytest
from support.project import QUESTIONS
from support.server import Raw

from pytest_jev.storage.log import LogReader


@pytest.fixture
def gate(project, server):
    server.answers = {"drops_check": 0.01}
    return project.branch()


def test_log_record_holds_request_and_results(gate):
    gate.pytest("-m", "jev")
    [record] = gate.log()
    request, row = record["request"], record["results"][1]
    assert (record["version"], record["model"], request["served"]) == (1, "jev-1.13.0", "jev-1.13.0")
    assert (request["request_id"], request["attempts"], request["cached"]) == ("req-1", 1, False)
    assert request["answers"]["explains_why"] == {
        "probabilities": {"true": 0.97, "false": 0.03},
        "confidence": 0.94,
    }
    assert request["cost"] == pytest.approx(request["tokens"] * 0.042e-6) and request["latency"] > 0
    assert (row["question"], row["verdict"], row["p"], row["pass"], row["fail"]) == (
        "explains_why",
        "pass",
        0.97,
        0.9,
        0.5,
    )
    assert len(request["state"]) == len(row["fingerprint"]) == 24 and record["time"] and record["subject"]
    assert gate.git("status", "--porcelain") == ""


def test_failed_request_is_logged(gate, server):
    server.script = [Raw(402)]
    gate.pytest("-m", "jev")
    assert "no credit" in gate.log()[0]["request"]["failure"]


def test_rerun_uses_cached_answer(gate, server):
    server.answers["explains_why"] = 0.2
    assert gate.pytest("-m", "jev").ret == 1
    server.answers["explains_why"] = 0.99
    result = gate.pytest("-m", "jev")
    result.stdout.fnmatch_lines(["0 requests, 1 cached, *"])
    assert (result.ret, len(server.requests)) == (1, 1)
    assert gate.pytest("-m", "jev", "--jev-no-cache").ret == 0
    assert gate.pytest("-m", "jev").ret == 1


def test_partial_reply_keeps_its_valid_answers(gate, server):
    server.answers = {"explains_why": 0.2, "drops_check": None}
    gate.pytest("-m", "jev").assert_outcomes(failed=1, errors=1)
    server.answers = {"explains_why": 0.99, "drops_check": 0.01}
    gate.pytest("-m", "jev").assert_outcomes(failed=1, passed=1)


def test_changed_threshold_or_expect_needs_no_request(gate, server):
    gate.pytest("-m", "jev")
    gate.write("calibration/thresholds.yaml", {"questions": {"explains_why": {"pass": 0.99}}})
    gate.write("questions/change.yaml", QUESTIONS.replace("expect: false", "expect: true"))
    gate.pytest("-m", "jev", "-k", "not rules").assert_outcomes(xfailed=1, failed=1)
    assert len(server.requests) == 1


@pytest.mark.parametrize("changed", ["wording", "model", "evidence", "address"])
def test_changed_request_misses_cache(gate, server, monkeypatch, changed):
    gate.pytest("-m", "jev")
    if changed == "wording":
        gate.write("questions/change.yaml", QUESTIONS.replace("remove", "keep"))
    if changed == "address":
        monkeypatch.setenv("TYPESAFE_BASE_URL", f"{server.url}/gateway")
    gate.pytest(
        "-m",
        "jev",
        *{"model": ["--jev-model=jev-1.14.0"], "evidence": ["--jev-description=New"]}.get(changed, []),
    )
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "damage", [lambda b: b[:40], lambda b: b"", lambda b: b"[]", lambda b: b.replace(b"0.01", b"0.02")]
)
def test_damaged_cache_entry_is_requested_again(gate, server, damage):
    gate.pytest("-m", "jev")
    [entry] = (gate.path / ".jev/cache").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    gate.pytest("-m", "jev").assert_outcomes(passed=2)
    assert len(server.requests) == 2


def test_offline_uses_only_cache_and_needs_no_key(gate, server, monkeypatch):
    assert (gate.pytest("-m", "jev", "--jev-offline").ret, server.requests) == (11, [])
    gate.pytest("-m", "jev")
    monkeypatch.delenv("TYPESAFE_API_KEY")
    gate.pytest("-m", "jev", "--jev-offline").assert_outcomes(passed=2)


def test_unwritable_store_is_usage_error(gate):
    gate.write("pytest.ini", "[pytest]\njev_store = src/app.py/store\n")
    result = gate.pytest("-m", "jev")
    result.stderr.fnmatch_lines(["*cannot write*jev_store*"])
    assert result.ret == 4


def test_concurrent_and_killed_runs_lose_no_record(project, server):
    project.write(
        "bank.jsonl", "".join(json.dumps({"id": n, "text": f"{n} " * 500}) + "\n" for n in range(40))
    )
    project.branch(
        {"subjects": "bank.jsonl", "questions": {"q": {"type": "noul", "instructions": "Is `text` odd?"}}}
    )
    command = [sys.executable, "-m", "pytest", "questions", "-q"]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait(120) for run in runs] == [0, 0]
    directory = project.path / ".jev/log"
    before = {record.id for record in LogReader([directory]).read_records()}
    assert len(before) == 80
    with subprocess.Popen([*command, "--jev-model=jev-1.14.0"], stdout=subprocess.DEVNULL) as process:
        while len(list(directory.iterdir())) < 3 and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert before <= {record.id for record in LogReader([directory]).read_records()}
    project.pytest("questions", "--jev-model=jev-1.14.0").assert_outcomes(passed=40)

"""xdist's workers share the work on a bank or a calibration, and no verdict depends on them."""

import json
import os
import re
import subprocess
import sys

import pytest
from support.questions import write_bank
from support.server import Raw

RECORD_COUNT = 24
CODE_QUESTION = {"type": "code", "instructions": "Is `text` short?", "call": "functions:is_short"}
FUNCTIONS = """
import os

def is_short(evidence):
    worker = os.environ.get("PYTEST_XDIST_WORKER", "controller")
    with open(os.environ["CALL_LOG"], "a") as file:
        print(worker, evidence["text"], file=file)
    if worker in os.environ.get("CRASHING_WORKERS", ""):
        os._exit(0)
    return 1 / (evidence["text"] != "record 5") and evidence["text"] != "record 6"
"""


@pytest.fixture
def call_log(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # this suite may itself run under xdist
    monkeypatch.setenv("CALL_LOG", str(tmp_path / "calls"))
    return tmp_path / "calls"


@pytest.fixture
def bank(project, server, call_log):
    """A bank with fails, holds, a missing answer, a rejected request and an exception in a code question."""
    answers = {"record 1": 0.1, "record 2": 0.7, "record 3": None}
    server.answer = lambda id, _, evidence: answers.get(evidence["text"], 0.97)
    server.reply = lambda body: Raw(422) if body["state"]["text"] == "record 4" else server.usual(body)
    project.write("functions.py", FUNCTIONS)
    return write_bank(project, RECORD_COUNT, {"on_hold": "block"}, short=CODE_QUESTION)


@pytest.fixture
def socket_worker(call_log, server, project, tmp_path):
    """The options for a worker that is reached by TCP and has no API key."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("TYPESAFE_")}
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", "127.0.0.1:0"]
    with subprocess.Popen(command, env=env, cwd=project.path, stdout=subprocess.PIPE, text=True) as process:
        port = next(match[1] for line in process.stdout if (match := re.search(r"127.0.0.1', (\d+)", line)))
        yield "-d", "--tx", f"socket=127.0.0.1:{port}//chdir={project.path}"
        process.kill()


def run_bank(project, server, *args):
    """Return all that must not depend on xdist."""
    server.requests.clear()
    result = project.pytest("-m", "jev", *args)
    summary = result.stdout.str().partition("judged checks")[2].partition("\n=")[0]
    log = [(record["subject"], record["results"]) for record in project.log()[-RECORD_COUNT:]]
    bodies = sorted(map(json.dumps, server.requests))
    return (
        result.ret,
        result.parseoutcomes() | {"warnings": 0, "warning": 0},
        re.sub(r"[\d.]+ s", "", summary),
        log,
        bodies,
    )


def list_callers(call_log):
    return {line.split()[0] for line in call_log.read_text().splitlines()}


def test_workers_give_same_verdicts_requests_and_summary(bank, server, call_log):
    expected = run_bank(bank, server)
    assert (expected[0], len(expected[-1])) == (1, RECORD_COUNT)
    assert expected[1].items() >= {"passed": 62, "failed": 3, "xfailed": 2, "errors": 5}.items()
    expected_from_cache = run_bank(bank, server)
    assert run_bank(bank, server, "-n2", "--jev-no-cache") == expected
    assert list_callers(call_log) == {"controller", "gw0", "gw1"}
    assert run_bank(bank, server, "-n2") == expected_from_cache


@pytest.mark.parametrize("crashing", ["gw0", "gw0 gw1"])
def test_crashed_worker_loses_no_verdict(bank, server, call_log, monkeypatch, crashing):
    expected = run_bank(bank, server, "--jev-no-cache")
    monkeypatch.setenv("CRASHING_WORKERS", crashing)
    assert run_bank(bank, server, "-n2", "--jev-no-cache") == expected
    assert "gw0" in list_callers(call_log)


def test_remote_worker_needs_no_key_and_receives_none(bank, server, call_log, socket_worker):
    records = bank.read("bank.jsonl").replace("record 20", "record test-key-typesafe")
    bank.write("bank.jsonl", records.replace("record 10", "password = 'x7Kq92mfLp'"))
    expected = run_bank(bank, server, "--jev-no-cache")
    call_log.unlink()
    assert run_bank(bank, server, "--jev-no-cache", *socket_worker) == expected
    assert "gw0 record 0" in call_log.read_text() and "gw0 record test-key" not in call_log.read_text()


def test_workers_share_calibration_cases(bank, server, call_log):
    label = {"question": "odd", "verdict": "pass"}
    cases = (
        {"id": f"c{index}", "subject": {"text": f"case {index}"}, "labels": [label]} for index in range(16)
    )
    bank.write("calibration/cases/all.jsonl", "".join(json.dumps(case) + "\n" for case in cases))
    reports = []
    for args in ((), ("-n2",)):
        bank.pytest("--jev-calibrate", "--jev-repeats=2", *args)
        [path] = (bank.path / "calibration/runs").glob("*.json")
        reports.append(json.loads(path.read_bytes())["questions"])
        path.unlink()
    assert reports[0] == reports[1] and len(server.requests) == 64
    assert list_callers(call_log) >= {"gw0", "gw1"}


def test_remote_worker_runs_embedded_engine(bank, call_log, socket_worker):
    bank.write("calibration/thresholds.yaml", {"engine": "local"})
    bank.write(
        "conftest.py",
        """
        import os

        from pytest_jev.engines.local.engine import LocalEngine
        from pytest_jev.engines.protocol import Reply

        def answer_without_model(engine, evidence, questions):
            with open(os.environ["CALL_LOG"], "a") as file:
                print("model", os.environ.get("PYTEST_XDIST_WORKER", "controller"), file=file)
            return Reply(dict.fromkeys(questions, {"type": "noul", "noul": 0.97}), engine.model, cost=0.0)

        LocalEngine.send_request = answer_without_model
        """,
    )
    result = bank.pytest_process("-m", "jev", "-k", "odd", *socket_worker)
    assert result.parseoutcomes()["passed"] == RECORD_COUNT
    callers = re.findall("^model (.*)", call_log.read_text(), re.M)
    assert (len(callers), set(callers)) == (RECORD_COUNT, {"gw0", "controller"})

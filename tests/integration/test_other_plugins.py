"""Runs with other plugins, and in a locale that is not UTF-8."""

import pytest
from support.questions import TWENTY_QUESTIONS


@pytest.fixture
def suite(project, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS")
    project.write("test_plain.py", "def test_one(): pass\ndef test_two(): pass\n")
    return project.branch(TWENTY_QUESTIONS, {"on_hold": "block"})


def test_shuffled_items_run_last_and_share_one_request(suite, server):
    result = suite.pytest_process("--jev", "-v", "--randomly-seed=1")
    node_ids = [line.split()[0] for line in result.outlines if " PASSED " in line]
    assert [name.startswith("questions") for name in node_ids] == [False] * 2 + [True] * 20
    assert node_ids[2:] != sorted(node_ids[2:])
    assert [list(request["questions"]) for request in server.requests] == [
        list(TWENTY_QUESTIONS["questions"])
    ]


def test_request_does_not_count_towards_item_timeout(suite, server):
    server.latency = 1.5
    suite.pytest_process("-m", "jev", "--timeout=1").assert_outcomes(passed=20)


@pytest.mark.parametrize(("floor", "code"), [(0, 10), (100, 1)])
def test_coverage_failure_overrides_hold(suite, server, floor, code):
    server.answers = {"q00": 0.7}
    assert suite.pytest_process("--jev", "--cov=src", f"--cov-fail-under={floor}").ret == code


def test_ascii_locale_sends_same_request(project, server, monkeypatch):
    project.branch({"questions": {"q": {"type": "noul", "instructions": "Is `diff` naïve?"}}})
    project.write("Ávila.py", "olé = '日本'\n")
    project.pytest("-m", "jev")
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    project.pytest_process("-m", "jev", "--jev-no-cache").assert_outcomes(passed=1)
    assert server.requests[0] == server.requests[1]

"""One cost cap covers the whole run, across judges, threads and processes."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_jev.storage.budget import Budget

QUESTIONS = {"q": {"type": "noul", "instructions": "Is `text` odd?"}}
FIXTURE_TESTS = """
import pytest

@pytest.mark.parametrize("index", range(COUNT))
def test_text(jev, index):
    jev.check(f"text {index}", odd="Is `text` odd?")
"""


@pytest.fixture
def bank(project, server):
    """A bank of eight records, on a server that charges $1 per request."""

    def reply(body):
        response = server.usual(body)
        response.body["usage"]["cost"] = 1.0
        return response

    server.reply = reply
    records = (json.dumps({"id": index, "text": f"record {index}"}) + "\n" for index in range(8))
    project.write("bank.jsonl", "".join(records))
    return project.branch({"subjects": "bank.jsonl", "questions": QUESTIONS}, {"concurrency": 1})


def test_xdist_workers_share_cap(bank, server):
    bank.write("test_texts.py", FIXTURE_TESTS.replace("COUNT", "12"))
    result = bank.pytest_process("test_texts.py", "-n2", "--jev-max-cost=3.5")
    # A worker's first request reserves the list price, not $1, so one more may be sent. Two caps allow 8.
    assert result.ret == 11 and len(server.requests) in (4, 5)


@pytest.mark.parametrize("options", [[], ["-n1"]])
def test_fixture_tests_and_bank_share_cap(bank, server, options):
    bank.write("test_texts.py", FIXTURE_TESTS.replace("COUNT", "2"))
    result = bank.pytest_process("-m", "jev", "--jev-max-cost=3.5", *options)
    assert (result.ret, len(server.requests)) == (11, 4)
    assert "reached its cap of $3.50; raise --jev-max-cost" in result.stdout.str()


def test_known_bad_cases_and_questions_share_cap(bank, server):
    for index in range(4):
        bank.write(f"known_bad/{index}.yaml", {"subject": {"text": f"bad {index}"}, "must_fail": ["q"]})
    bank.pytest("-m", "jev or known_bad", "--jev-max-cost=4.5")
    assert len(server.requests) == 5


def test_concurrent_requests_reserve_their_estimate(bank, server):
    server.reply, server.latency = server.usual, 0.05
    bank.write("calibration/thresholds.yaml", {"concurrency": 64})
    assert (bank.pytest("-m", "jev", "--jev-max-cost=1e-9").ret, len(server.requests)) == (11, 1)


@pytest.mark.parametrize(
    "command",
    [["annotate"], ["probe", "q", "--set", "text=x"], ["revise", "--with", sys.executable]],
    ids=lambda command: command[0],
)
def test_command_takes_max_cost(bank, server, command):
    result = bank.cli(*command, "--max-cost", "1.5")
    assert (result.exit_code, len(server.requests)) == (11, 2)
    assert "raise --max-cost" in result.output


@pytest.mark.parametrize("value", ["nan", "-1"])
def test_invalid_cap_is_usage_error(bank, server, value):
    assert bank.pytest("-m", "jev", f"--jev-max-cost={value}").ret == 4
    assert (bank.cli("annotate", f"--max-cost={value}").exit_code, server.requests) == (2, [])


def test_overestimate_refuses_nothing_below_cap():
    budget = Budget(1.0)

    def spend(_):
        is_reserved = budget.reserve(5.0)
        if is_reserved:
            budget.settle(5.0, 0.01)
        return is_reserved

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(spend, range(120))) == 100


def test_zero_cap_allows_only_free_requests():
    assert (Budget(0).reserve(0.0), Budget(0).reserve(1e-9)) == (True, False)


def test_probe_without_any_answer_under_the_cap_exits_with_no_grade(bank):
    result = bank.cli("probe", "q", "--drop", "text", "--max-cost=0")
    assert (result.exit_code, "raise --max-cost" in result.output) == (11, True)

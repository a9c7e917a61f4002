"""Judged items behave as pytest items, whether their reports are emitted directly or through the protocol."""

import re

import pytest
from support.questions import write_bank

RECORDER = """
def pytest_runtest_logreport(report):
    print(f"\\nREPORT {report.nodeid} {report.when} {report.outcome} {report.location}", end=" ")
    print(sorted(report.keywords), report.user_properties, getattr(report, "wasxfail", None))
"""
PROTOCOL_HOOK = "\ndef pytest_runtest_setup(item): print('SETUP', item.name)\n"


@pytest.fixture
def bank(project, server):
    """For the question `odd`, r0 passes, r1 fails, r2 is held and r3 gets no grade."""
    answers = {"record 1": 0.1, "record 2": 0.7, "record 3": None}
    server.answer = lambda id, _, evidence: answers.get(evidence["text"], 0.97) if id == "odd" else 0.97
    return write_bank(project, 4, {"on_hold": "block"})


def test_direct_reports_equal_those_of_protocol(bank):
    outputs = []
    for conftest in (RECORDER, RECORDER + PROTOCOL_HOOK):
        bank.write("conftest.py", conftest)
        result = bank.pytest("-m", "jev", "-s", "--junitxml=junit.xml")
        result.assert_outcomes(passed=5, failed=1, xfailed=1, errors=1)
        assert result.stdout.str().count("SETUP ") == (8 if PROTOCOL_HOOK in conftest else 0)
        junit = re.sub(r' time(stamp)?="[^"]*"', "", bank.read("junit.xml"))
        outputs.append((re.findall("^REPORT.*", result.stdout.str(), re.M), junit))
    assert len(outputs[0][0]) == 23 and outputs[0] == outputs[1]


def test_skip_marker_from_conftest_applies(bank):
    bank.write(
        "conftest.py",
        """
        def pytest_collection_modifyitems(items):
            items[0].add_marker("skip")
        """,
    )
    bank.pytest("-m", "jev", "-k", "r0").assert_outcomes(skipped=1, passed=1, deselected=6)


def test_exitfirst_stops_at_first_failed_item(bank):
    bank.pytest("-m", "jev", "-x").assert_outcomes(passed=2, failed=1)


@pytest.mark.parametrize("workers", [(), ("-n", "1")])
def test_last_failed_reruns_failed_held_and_ungraded_records(bank, workers):
    bank.pytest("-m", "jev")
    for _ in range(2):
        bank.pytest("-m", "jev", "--lf", *workers).assert_outcomes(failed=1, xfailed=1, errors=1)


def test_last_failed_runs_items_that_ordinary_failure_skipped(bank):
    bank.write("test_plain.py", "def test_one(): assert False")
    bank.pytest("--jev").assert_outcomes(failed=1, skipped=8)
    bank.write("test_plain.py", "def test_one(): assert True")
    bank.pytest("--jev", "--lf").assert_outcomes(passed=6, failed=1, xfailed=1, errors=1)

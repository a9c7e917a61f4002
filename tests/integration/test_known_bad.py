"""Known-bad cases, which check that each question can fail."""

import threading

import pytest
from support.server import Raw

CASE = {"subject": {"diff": "-require_admin()"}, "must_fail": ["drops_check"], "fixed": {"diff": "+log()"}}


@pytest.fixture
def suite(project):
    project.write("known_bad/admin.yaml", CASE)
    return project


def set_answers(server, bad, fixed):
    server.answer = lambda id, question, evidence: bad if "admin" in evidence["diff"] else fixed


@pytest.mark.parametrize(
    ("bad", "fixed", "exit_code", "message"),
    [
        (0.99, 0.01, 0, "CAUGHT*"),
        (0.3, 0.01, 1, "the judge missed this known-bad case (held)*"),
        (0.99, 0.99, 1, "the judge failed the fixed version*"),
        (None, 0.01, 11, "no grade*"),
    ],
)
def test_only_fail_catches_case_and_fixed_case_must_not_fail(suite, server, bad, fixed, exit_code, message):
    set_answers(server, bad, fixed)
    result = suite.branch().pytest("-m", "known_bad")
    result.stdout.fnmatch_lines([message])
    assert result.ret == exit_code


def test_outage_is_error(suite, server):
    server.reply = lambda _: Raw(402)
    suite.branch().pytest("-m", "known_bad").assert_outcomes(errors=2)


def test_miss_by_advisory_question_is_xfailed(suite, server):
    set_answers(server, 0.01, 0.01)
    suite.branch(thresholds={"defaults": {"gate": False}}).pytest("known_bad").assert_outcomes(
        passed=1, xfailed=1
    )


def test_case_that_question_skips_is_missed(suite):
    suite.write(
        "known_bad/admin.yaml", {"subject": {"diff": "-x", "files": ["a.md"]}, "must_fail": "drops_check"}
    )
    question = {"type": "noul", "instructions": "Is `diff` bad?", "paths": ["*.py"]}
    suite.branch({"questions": {"drops_check": question}}).pytest("-m", "known_bad").assert_outcomes(failed=1)


def test_cache_and_labels_are_ignored(suite, server):
    set_answers(server, 0.99, 0.01)
    label = {"question": "drops_check", "verdict": "fail"}
    suite.write("calibration/cases/a.yaml", {"subject": CASE["subject"], "labels": [label]})
    suite.branch().pytest("-m", "known_bad").assert_outcomes(passed=2)
    set_answers(server, 0.01, 0.01)
    suite.pytest("-m", "known_bad").assert_outcomes(passed=1, failed=1)


def test_cases_are_judged_concurrently_without_repository(suite, server):
    barrier = threading.Barrier(2, timeout=10)
    server.reply = lambda body: (barrier.wait(), server.usual(body))[1]
    set_answers(server, 0.99, 0.01)
    suite.branch()
    (suite.path / ".git").rename(suite.path / "was-git")
    suite.pytest("-m", "known_bad").assert_outcomes(passed=2)

"""Verdicts as pytest shows them, and the exit status."""

from xml.etree import ElementTree

import pytest
from support.server import Raw

from pytest_jev.core.serialization import format_json

PASS, HELD, FAIL, UNANSWERED = 0.97, 0.7, 0.2, None


@pytest.fixture
def run_gate(project, server):
    """Return a function that runs the gate with p `first` for explains_why and `second` for drops_check."""

    def run(first, second=PASS, *args, thresholds=None):
        server.answers = {"explains_why": first, "drops_check": second and round(1 - second, 2)}
        return project.branch(thresholds=thresholds).pytest(*(args or ("-m", "jev")), "-rx")

    return run


@pytest.mark.parametrize(
    ("p", "rule", "outcome", "exit_code"),
    [
        (0.9, {}, "passed", 0),
        (0.89, {}, "xfailed", 0),
        (0.49, {}, "failed", 1),
        (UNANSWERED, {}, "errors", 11),
        (HELD, {"consequence": "critical"}, "xfailed", 10),
        (HELD, {"consequence": "critical", "on_hold": "xfail"}, "xfailed", 0),
        (FAIL, {"min_confidence": 0.7, "on_hold": "block"}, "xfailed", 10),
    ],
)
def test_verdict_sets_outcome_and_exit_code(run_gate, p, rule, outcome, exit_code):
    result = run_gate(p, thresholds={"questions": {"explains_why": rule}})
    result.assert_outcomes(**{"passed": 1, outcome: 1 + (outcome == "passed")})
    assert result.ret == exit_code


@pytest.mark.parametrize(
    ("first", "second", "exit_code"), [(UNANSWERED, FAIL, 1), (HELD, UNANSWERED, 11), (HELD, FAIL, 1)]
)
def test_worst_verdict_sets_exit_code(run_gate, first, second, exit_code):
    assert run_gate(first, second, thresholds={"on_hold": "block"}).ret == exit_code


def test_failure_shows_question_and_p_without_traceback(run_gate):
    result = run_gate(FAIL, HELD)
    result.stdout.fnmatch_lines(
        [
            "fail: Does `description` say what problem the change solves?",
            "  why: p 0.20, pass >= 0.9, fail < 0.5; answered no",
            '  to overrule: pytest-jev label explains_why pass --state * --reason "..."',
            "change: *..* (from the merge base with main), 1 file",
            "FAIL *explains_why*0.20*pass >= 0.9, fail < 0.5*Does `description` say*",
            "HELD *drops_check*0.70*",
            "uncalibrated thresholds*drops_check, explains_why*",
            "1 request, 0 cached, * tokens, $0.0000*, * s, jev-1.13.0",
            "XFAIL*drops_check - held: p 0.70*",
        ]
    )
    assert ".py:" not in result.stdout.str().replace("src/app.py:2", "")


def test_runxfail_does_not_turn_a_hold_into_a_pass(run_gate):
    result = run_gate(HELD, PASS, "-m", "jev", "--runxfail", thresholds={"on_hold": "block"})
    result.assert_outcomes(passed=1, xfailed=1)
    assert result.ret == 10


@pytest.mark.parametrize(("p", "exit_code"), [(FAIL, 1), (UNANSWERED, 11)])
def test_rerun_does_not_resend_request(project, server, p, exit_code):
    server.answer = lambda id, *_: 0.01 if id == "drops_check" else p if len(server.requests) == 1 else PASS
    result = project.branch().pytest(
        "-m", "jev", "-p", "rerunfailures", "--force-reruns", "2", "--jev-no-cache"
    )
    assert (result.ret, len(server.requests)) == (exit_code, 1)
    result.stdout.fnmatch_lines(["1 request, *"])


def test_gating_item_skipped_by_a_plugin_is_no_grade(project, run_gate):
    project.write(
        "conftest.py",
        """
        def pytest_collection_modifyitems(items):
            items[0].add_marker("skip")
        """,
    )
    result = run_gate(PASS)
    result.stdout.fnmatch_lines(["no grade: 1 gating item ended without a verdict"])
    assert result.ret == 11


def test_xfail_marker_does_not_excuse_failure(project, run_gate):
    project.write("conftest.py", "def pytest_itemcollected(item):\n    item.add_marker('xfail')\n")
    assert run_gate(FAIL).ret == 1


def test_inapplicable_question_is_skipped_and_not_sent(project, server):
    question = {"type": "noul", "instructions": "Is `diff` typed?", "paths": ["web/**"]}
    result = project.branch({"questions": {"typed": question}}).pytest("-m", "jev", "-rs")
    result.stdout.fnmatch_lines(["SKIPPED*no changed file matches web/**"])
    assert (result.ret, server.requests) == (0, [])


def test_junit_has_p_thresholds_and_model(project, run_gate):
    run_gate(HELD, PASS, "-m", "jev", "--junitxml", "out.xml")
    case = next(ElementTree.parse(project.path / "out.xml").iter("testcase"))
    assert {each.get("name"): each.get("value") for each in case.iter("property")} == {
        "jev_verdict": "held",
        "jev_p": "0.7",
        "jev_pass": "0.9",
        "jev_fail": "0.5",
        "jev_model": "jev-1.13.0",
    }


def test_shadow_blocks_nothing_and_logs_what_would_block(project, run_gate):
    result = run_gate(FAIL, PASS, "--jev-shadow", thresholds={"on_hold": "block"})
    result.assert_outcomes(passed=1, xfailed=1)
    [record] = project.log()
    assert (result.ret, record["mode"], [row["blocks"] for row in record["results"]]) == (
        0,
        "shadow",
        [False, True],
    )


def test_shadow_keeps_ordinary_failure_and_still_judges(project, server, run_gate):
    project.write("test_plain.py", "def test_it(): assert False")
    server.reply = lambda _: Raw(401)
    result = run_gate(PASS, PASS, "--jev-shadow")
    result.assert_outcomes(failed=1, xfailed=2)
    assert (result.ret, len(server.requests)) == (1, 1)


def test_dry_run_shows_exact_request_and_reports_no_pass(project, server, run_gate):
    result = run_gate(PASS, PASS, "--jev-dry-run")
    result.assert_outcomes(skipped=2)
    result.stdout.fnmatch_lines(["would send to */v1/systemone (2 questions, about * tokens, $0.0000*):"])
    assert (result.ret, server.requests, project.log()) == (11, [], [])
    project.pytest("-m", "jev")
    assert format_json(server.requests[0]) in result.stdout.str()


def test_verbose_run_shows_probabilities_and_evidence(run_gate):
    run_gate(PASS, PASS, "-m", "jev", "-vv").stdout.fnmatch_lines(
        ["*answer: true 0.97, false 0.03", "evidence sent: {"]
    )


def test_invalid_file_is_usage_error_with_its_line(project, server):
    result = project.branch(thresholds="defaults:\n  treshold: 0.9\n").pytest("-m", "jev")
    result.stderr.fnmatch_lines(['*calibration/thresholds.yaml:2: unknown key "treshold"*'])
    assert (result.ret, server.requests) == (4, [])


def test_damaged_label_file_is_no_grade(project, run_gate):
    project.write("calibration/cases/a.yaml", "labels: [")
    result = run_gate(PASS)
    result.stdout.fnmatch_lines(["no grade: calibration/cases/a.yaml:*not valid YAML*"])
    assert result.ret == 11

"""pytest finds and reads the questions and thresholds files."""

import pytest
from support.project import QUESTIONS


def test_yaml_like_options_are_sent_verbatim_and_in_order(project, server):
    project.branch("""
        questions:
          pick:
            type: choice
            instructions: Which is `diff`?
            criteria: {yes: a, no: b, on: c, off: d, 1.10: e, null: f, 007: g}
            expect: [yes, 1.10]
          safe:
            type: noul
            instructions: Is `diff` safe?
            criteria: {false: 1.10, true: no}
    """)
    assert project.pytest("-m", "jev").ret == 0
    sent = server.requests[0]["questions"]
    assert list(sent["pick"]["criteria"]) == ["yes", "no", "on", "off", "1.10", "null", "007"]
    assert list(sent["safe"]["criteria"].items()) == [("false", "1.10"), ("true", "no")]


def test_invalid_file_stops_run_before_any_request(project, server):
    result = project.branch(QUESTIONS + "    treshold: 0.9\n").pytest("-m", "jev")
    assert (result.ret, server.requests) == (pytest.ExitCode.USAGE_ERROR, [])
    result.stderr.fnmatch_lines(['*questions/change.yaml:9: unknown key "treshold"*thresholds file'])


def test_yml_files_are_read_and_hidden_files_ignored(project):
    project.write(
        "questions/more/extra.YML", {"questions": {"a": {"type": "noul", "instructions": "Is `diff` safe?"}}}
    )
    project.write("questions/.#change.yaml", "{")
    project.write("questions/.ipynb_checkpoints/change.yaml", QUESTIONS)
    project.branch().pytest("-m", "jev", "-k", "not drops").assert_outcomes(passed=2, deselected=1)


def test_thresholds_yml_is_read_unless_both_suffixes_exist(project):
    project.write("calibration/thresholds.yml", {"questions": {"drops_check": {"gate": False}}})
    project.branch().pytest("-m", "jev").assert_outcomes(passed=1, xfailed=1)
    project.write("calibration/thresholds.yaml", "")
    project.pytest("-m", "jev").stderr.fnmatch_lines(["*both calibration/thresholds.yaml and*keep one"])


def test_bank_in_a_bracketed_directory_is_judged(project):
    question = {"type": "noul", "instructions": "Is `body` clear?"}
    project.write("questions/q.yaml", {"subjects": "app/[lang]/*.md", "questions": {"clear": question}})
    project.write("app/[lang]/page.md", "Hello")
    project.pytest("-m", "jev").assert_outcomes(passed=1)

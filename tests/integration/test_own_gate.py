"""This repository's own questions, cases and thresholds. Only the slow tests run the model."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_jev.core.thresholds import Thresholds
from pytest_jev.engines.factory import resolve_model_pin
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def own():
    return Project(Layout.find_nearest(ROOT))


@pytest.fixture
def copy(project):
    for directory in ("questions", "known_bad", "calibration", "examples"):
        shutil.copytree(ROOT / directory, project.path / directory)
    return project


def get_thresholds(rules):
    return {id: rules.get_rule(question).thresholds_text for id, question in rules.questions.items()}


def list_gating_ids(rules):
    return {id for id, question in rules.questions.items() if rules.get_rule(question).gate}


def test_pin_is_current_embedded_model(own):
    assert (own.rules.thresholds.engine, own.rules.thresholds.model) == (
        "local",
        resolve_model_pin(Thresholds("local")),
    )


def test_gating_questions_match_run_fingerprints(own):
    rules = own.rules
    gating = [question for question in rules.questions.values() if rules.get_rule(question).gate]
    assert any(question.needs_engine for question in gating)
    for question in gating:
        run = own.runs.load_run(rules.get_rule(question).run)
        assert run.model == rules.thresholds.model
        assert run.questions[question.id].fingerprint == rules.compute_fingerprint(question)


def test_stored_answers_reproduce_committed_thresholds(own, copy):
    assert copy.pytest("--jev-calibrate", "--jev-offline").ret == 0
    proposed = Project(Layout.find_nearest(copy.path), copy.path / "calibration/thresholds.proposed.yaml")
    assert get_thresholds(proposed.rules) == get_thresholds(own.rules)
    assert list_gating_ids(own.rules) <= list_gating_ids(proposed.rules)
    reports = proposed.runs.list_runs()[0].questions.values()
    assert [report.unanswered + report.excluded for report in reports] == [[]] * len(reports)


def test_every_question_has_known_bad_and_fixed_case(own):
    assert {id for case in own.known_bad if case.fixed for id in case.must_fail} == set(own.rules.questions)


def test_questions_are_clean_under_lint(copy):
    result = copy.cli("lint")
    assert result.exit_code == 0, result.output


def test_known_bad_suite_fails_with_always_approving_judge(own, copy, server):
    # The same thresholds and gates, with no run named: a run's thresholds would be stale for another model.
    written = {
        id: {key: value for key, value in rule.items() if key != "run"}
        for id, rule in own.rules.thresholds.written.items()
    }
    copy.write("approving.yaml", {"engine": "typesafe", "questions": written})
    server.answer = lambda id, question, state: 0 if question["type"] == "noul" else 1  # no flaw, top marks
    result = copy.pytest("-m", "known_bad", "--jev-thresholds", "approving.yaml")
    judged = [own.rules.get_question(id) for case in own.known_bad for id in case.must_fail]
    gating = [own.rules.get_rule(question).gate for question in judged if question.needs_engine]
    assert result.ret == 1
    result.assert_outcomes(
        failed=gating.count(True), xfailed=gating.count(False), passed=2 * len(judged) - len(gating)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["-m", "known_bad"], 0),
        (["-m", "jev", "--jev-change", "examples/sound.yaml"], 0),
        (["-m", "jev", "--jev-change", "examples/flawed.yaml"], 1),
    ],
    ids=["known_bad", "sound", "flawed"],
)
def test_embedded_model_separates_flawed_and_sound_changes(args, status):
    done = subprocess.run([sys.executable, "-m", "pytest", *args], cwd=ROOT, capture_output=True, check=False)
    assert done.returncode == status, done.stdout.decode(errors="replace")


def test_examples_can_be_judged_with_a_key(copy, server):
    server.answer = lambda id, question, state: 0 if question["type"] == "noul" else 1
    args = ("--jev-thresholds", "examples/hosted.yaml", "--jev-change", "examples/sound.yaml")
    copy.pytest("-m", "jev", *args).assert_outcomes(passed=8)

"""Adoption of a proposal, and the re-check of its thresholds by later runs."""

import json

import pytest
import yaml
from support.labelled import (
    PROPOSAL,
    QUESTION,
    THRESHOLDS,
    adopt_proposal,
    create_case,
    create_separated_cases,
    parse_answer,
    read_runs,
    run_calibration,
    set_up_project,
    write_cases,
)

REWORDED = QUESTION | {"instructions": "Does `description` give a reason?"}
HAND_WRITTEN = """\
# Owned by the platform team.
on_hold: block
deadline: 60
exclude:
  - "*.snap"  # generated
  - "tmp #1/**"
defaults: {max_hold: 0.3}  # agreed in March
questions:
  # Our most important check.
  why:
    Pass: 0.8  # a guess
    consequence: convention
  "1.10": {pass: 0.7, min_confidence: 0.2}
composites:
  quality:
    weights: {why: 2, "1.10": 0.5}
# The end.
"""


@pytest.fixture
def adopted(project, server):
    set_up_project(project, server, create_separated_cases())
    run_calibration(project)
    adopt_proposal(project)
    return project


def judge_change(project, p):
    project.write("change.yaml", {"description": f"new p={p}"})
    return project.pytest("-m", "jev", "--jev-change=change.yaml")


def test_gate_uses_an_adopted_proposal(adopted):
    judge_change(adopted, 0.68).assert_outcomes(passed=1)
    assert judge_change(adopted, 0.34).ret == 10
    assert judge_change(adopted, 0.33).ret == 1


def test_each_number_has_a_comment_with_its_basis(adopted):
    [run] = read_runs(adopted)
    basis = f"{run['time'][:10]}, jev-1.13.0, 40 cases, agreement 100%"
    assert adopted.read(THRESHOLDS).splitlines()[1:] == [
        "engine: typesafe",
        "model: jev-1.13.0",
        "questions:",
        "  why:",
        "    gate: true",
        "    on_hold: block",
        f"    pass: 0.68  # {basis}, 0 of 20 bad ones passed",
        f"    fail: 0.34  # {basis}, 0 of 20 good ones failed",
        f"    run: {run['run']}",
    ]


@pytest.mark.parametrize(
    "saved", [HAND_WRITTEN, "\ufeff" + HAND_WRITTEN.replace("\n", "\r\n")], ids=["plain", "bom-crlf"]
)
def test_proposal_preserves_settings_and_comments_and_lists_weakened_rules(project, server, saved):
    set_up_project(
        project, server, create_separated_cases(), {"why": QUESTION, "1.10": REWORDED}, saved.encode()
    )
    result = run_calibration(project)
    assert (project.path / THRESHOLDS).read_bytes() == saved.encode()
    result.stdout.fnmatch_lines(
        ["-    Pass: 0.8  # a guess", "adopting it would loosen the gate:", "*1.10: the gate was turned off"]
    )
    proposed = project.read(PROPOSAL)
    for comment in ("platform team", '"*.snap"  # generated', "in March", "important", "The end"):
        assert comment in proposed
    assert "# was Pass: 0.8  # a guess" in proposed
    data = yaml.load(proposed, yaml.BaseLoader)
    assert data["questions"].pop("why").keys() == {"Pass", "consequence", "gate", "on_hold", "fail", "run"}
    assert data == yaml.load(HAND_WRITTEN, yaml.BaseLoader) | {
        "engine": "typesafe",
        "model": "jev-1.13.0",
        "questions": {"1.10": {"pass": "0.7", "min_confidence": "0.2", "gate": "false"}},
        "composites": {"quality": {"weights": {"why": "2", "1.10": "0.5"}, "gate": "false"}},
    }
    adopt_proposal(project)
    run_calibration(project, "--jev-offline")
    first, second = (run["run"] for run in read_runs(project))
    assert project.read(PROPOSAL) == proposed.replace(first, second)


def test_generated_comments_do_not_accumulate(project, server):
    project.write("brief_rules.py", "def short(evidence):\n    return len(evidence['description']) < 12\n")
    short = {"type": "code", "instructions": "Is `description` short?", "call": "brief_rules:short"}
    set_up_project(
        project,
        server,
        [create_case("a", 0, "pass"), create_case("much-too-long", 0, "fail")],
        {"why": short},
    )
    for _ in range(2):
        run_calibration(project)
        adopt_proposal(project)
    assert project.read(THRESHOLDS).count("answered by code") == 2


def test_rewording_makes_thresholds_stale_until_recalibration(adopted, server):
    set_up_project(adopted, server, create_separated_cases(), {"why": REWORDED})
    assert judge_change(adopted, 0.99).ret == 11
    result = run_calibration(adopted)
    result.stdout.fnmatch_lines(["*why: stale *: the question has changed since run*"])
    result.assert_outcomes(failed=1)
    adopt_proposal(adopted)
    assert judge_change(adopted, 0.99).ret == 0


@pytest.mark.parametrize(("question", "kept"), [(QUESTION, True), (REWORDED, False)])
def test_unready_question_keeps_thresholds_unless_stale(adopted, server, question, kept):
    set_up_project(adopted, server, create_separated_cases(5, 5), {"why": question})
    run_calibration(adopted)
    adopt_proposal(adopted)
    assert ("pass" in yaml.safe_load(adopted.read(THRESHOLDS))["questions"]["why"]) == kept
    assert "pass: 0.68" in adopted.read(THRESHOLDS)
    judge_change(adopted, 0.99).assert_outcomes(passed=1)


def test_single_noisy_answer_does_not_fail_recheck(adopted, server):
    adopted.write("known_bad/a.yaml", {"subject": {"description": "planted p=0.02"}, "must_fail": "why"})
    jitter = {"bad-3 p=0.04": 0.95, "planted p=0.02": 0.4}
    server.answer = lambda id, question, state: (
        jitter.pop(state["description"], None) or parse_answer(id, question, state)
    )
    result = run_calibration(adopted, repeats=2)
    result.stdout.fnmatch_lines(["*current thresholds: false passes 0.5/20 *"])
    assert (result.ret, jitter) == (0, {})


@pytest.mark.parametrize(
    ("p", "verdict", "reason"),
    [
        (0.95, "fail", "15 of 35 bad cases pass, significantly over the risk of 0.05"),
        (0.05, "pass", "15 of 35 good cases fail, significantly over the risk of 0.05"),
        (0.5, "pass", "15 of 35 good cases are held, significantly over max_hold, which is 25%"),
    ],
)
def test_recheck_fails_on_significant_error_rate(adopted, p, verdict, reason):
    write_cases(adopted, create_separated_cases() + [create_case(f"new-{n}", p, verdict) for n in range(15)])
    result = run_calibration(adopted)
    result.stdout.fnmatch_lines(
        ["its current thresholds (pass >= 0.68, fail < 0.34) fail the re-check", f"  why: {reason}"]
    )
    assert result.ret == 1


def test_recheck_fails_on_a_known_bad_miss_unless_the_question_is_advisory(adopted):
    adopted.write("known_bad/a.yaml", {"subject": {"description": "planted p=0.5"}, "must_fail": "why"})
    run_calibration(adopted).assert_outcomes(failed=1)
    adopt_proposal(adopted)
    run_calibration(adopted).assert_outcomes(xfailed=1)


def test_model_change_lists_flipped_verdicts(adopted, server):
    write_cases(adopted, [*create_separated_cases(), create_case("not-shared", 0.05, "fail")])
    server.answer = lambda id, question, state: (
        0.05 if "good-1 " in str(state) else parse_answer(id, question, state)
    )
    adopted.write(THRESHOLDS, adopted.read(THRESHOLDS) + "defaults: {risk: 0.1}\n")
    result = run_calibration(adopted, "--jev-model=jev-1.14.0")
    result.stdout.fnmatch_lines(
        ["against run * (jev-1.13.0): verdicts flipped", "*flipped: *good-1 (good): pass -> *"]
    )
    assert "model: jev-1.14.0" in adopted.read(PROPOSAL)
    old, new = (run["run"] for run in read_runs(adopted))
    output = adopted.cli("compare", old, f"calibration/runs/{new}.json").output
    assert "why: 40 then 39 of 40 right, 20 then 20 of 20 bad ones caught; fixes 0, breaks 1" in output
    assert "  broke good-1\n" in output
    assert json.loads(adopted.cli("compare", new, old, "--json").output)["why"]["fixes"] == ["good-1"]


def test_runs_are_matched_by_evidence_hash_then_by_name(project, server):
    nameless = [
        {key: value for key, value in each.items() if key != "id"} for each in create_separated_cases(3, 3)
    ]
    set_up_project(project, server, nameless)
    run_calibration(project)
    write_cases(project, nameless[::-1])
    run_calibration(project).stdout.fnmatch_lines(["against run *: no verdict flipped"])
    set_up_project(
        project, server, nameless[::-1], {"why": QUESTION | {"evidence": ["title", "description"]}}
    )
    write_cases(project, [each | {"subject": {"title": "t", **each["subject"]}} for each in nameless[::-1]])
    fingerprint = read_runs(project)[0]["questions"]["why"]["fingerprint"]
    assert project.cli("label", "why", "--same-meaning", fingerprint).exit_code == 0
    run_calibration(project)
    assert read_runs(project)[-1]["against"]["questions"]["why"]["cases"] == 6


def test_compare_rejects_unknown_run(adopted):
    result = adopted.cli("compare", read_runs(adopted)[0]["run"], "last")
    assert (result.exit_code, "there is no run last" in result.output) == (2, True)

"""A composite may be the project's own function, and any composite may name its grades."""

import itertools
import json
import sys

import pytest

NOUL = {"type": "noul", "instructions": "Is `diff` fine?"}
GRADES = {"ready": 0.7, "light_edit": 0.4, "heavy_edit": 0}
FORMULA = {"call": "formulas:combine", "questions": ["a", "b"], "pass": 0.7, "fail": 0.4, "grades": GRADES}
ADVISORY = {"a": {"gate": False}, "b": {"gate": False}}
PRODUCT = "return findings['a'].p * findings['b'].p"


@pytest.fixture(autouse=True)
def unload_formulas():
    yield
    sys.modules.pop("formulas", None)


def write_formula(project, body):
    project.write("formulas.py", f"def combine(findings, **args):\n    {body}\n")


def create_branch(project, body=PRODUCT, composite=FORMULA, **keys_of_b):
    write_formula(project, body)
    questions = {"questions": {"a": NOUL, "b": NOUL | keys_of_b}}
    return project.branch(questions, {"questions": ADVISORY, "composites": {"quality": composite}})


def get_row(project, question="quality"):
    return [row for record in project.log() for row in record["results"] if row["question"] == question][-1]


@pytest.mark.parametrize(
    ("composite", "p", "grade", "exit_code"),
    [
        (FORMULA, 0.25, "heavy_edit", 1),
        ({"weights": {"a": 1, "b": 1}, "pass": 0.7, "fail": 0.4, "grades": GRADES}, 0.5, "light_edit", 0),
    ],
)
def test_composite_has_p_verdict_and_grade(project, server, composite, p, grade, exit_code):
    server.answers = {"a": 0.5, "b": 0.5}
    result = create_branch(project, composite=composite).pytest("-m", "jev")
    assert (get_row(project)["p"], get_row(project)["landed"], result.ret) == (p, grade, exit_code)
    assert f"grade: {grade}" in result.stdout.str()
    assert len(server.requests) == 1


def test_formula_receives_args_and_skipped_members(project):
    body = "return args['p'] if findings['b'].p is None and findings['a'].probabilities else 0"
    create_branch(project, body, FORMULA | {"args": {"p": 0.7}}, paths=["docs/**"]).pytest("-m", "jev")
    assert (get_row(project)["verdict"], get_row(project)["landed"]) == ("pass", "ready")


@pytest.mark.parametrize(
    ("body", "answer", "reason"),
    [
        ("return 70", 1, "returned 70; make it return a number from 0 to 1"),
        ("return float('nan')", 1, "returned nan"),
        ("pass", 1, "returned None"),
        ("raise SystemExit(0)", 1, "raised SystemExit"),
        ("return 1", None, "b has no grade"),
    ],
)
def test_formula_without_usable_result_gives_no_grade(project, server, body, answer, reason):
    server.answers = {"b": answer}
    assert create_branch(project, body).pytest("-m", "jev").ret == 11
    assert reason in get_row(project)["reason"]


def test_shadowed_module_gives_no_grade(project):
    project.write("colorsys.py", "def rgb_to_hls(findings):\n    return 1\n")
    create_branch(project, composite=FORMULA | {"call": "colorsys:rgb_to_hls"})
    import colorsys  # noqa: F401  (the standard library's module is loaded first)

    assert project.pytest("-m", "jev").ret == 11
    assert "not from the project's root" in get_row(project)["reason"]


def test_formula_is_called_for_each_repeat(project, server):
    answers = itertools.cycle([1, 0.5])
    server.answer = lambda id, *_: next(answers) if id == "a" else 1
    create_branch(project).pytest("-m", "jev", "--jev-repeats", "2")
    assert get_row(project)["reason"] == "repeats disagree, from 0.5 to 1"


def test_editing_formula_is_held_as_rule_change(project):
    create_branch(project)
    write_formula(project, f"{PRODUCT}  # comment")
    assert project.pytest("-m", "jev").ret == 0
    write_formula(project, "return 1")
    assert project.pytest("-m", "jev").ret == 10
    assert get_row(project, "rules_not_weakened")["reason"].startswith("the formula of quality was edited")


def test_lowering_threshold_of_advisory_member_is_held(project):
    create_branch(project, "return float(all(findings.values()))")
    questions = ADVISORY | {"b": {"gate": False, "pass": 0.6}}
    project.write("calibration/thresholds.yaml", {"questions": questions, "composites": {"quality": FORMULA}})
    assert project.pytest("-m", "jev").ret == 10
    assert "b: the pass line was lowered" in get_row(project, "rules_not_weakened")["reason"]


def test_formula_is_calibrated_and_stale_after_edit(project, server):
    server.answer = lambda id, question, evidence: 0.1 if "bad" in json.dumps(evidence) else 0.95
    create_branch(project)
    cases = [
        {"subject": {"diff": f"+{kind} {index}"}, "labels": [{"question": "quality", "verdict": verdict}]}
        for kind, verdict in (("good", "pass"), ("bad", "fail"))
        for index in range(30)
    ]
    project.write("calibration/cases/all.jsonl", "\n".join(map(json.dumps, cases)))
    project.pytest("--jev-calibrate", "--jev-repeats=2").stdout.fnmatch_lines(
        ["READY * quality: 30 good, 30 bad*"]
    )
    project.write("calibration/thresholds.yaml", project.read("calibration/thresholds.proposed.yaml"))
    project.pytest("-m", "jev")
    assert (get_row(project)["verdict"], bool(get_row(project)["calibration"])) == ("pass", True)
    write_formula(project, "return 1")
    assert project.pytest("-m", "jev").ret == 11
    assert get_row(project)["reason"].startswith("stale thresholds")


def test_draft_pack_grades_its_sample(project, server):
    server.answer = lambda id, question, evidence: 0.02 if question["type"] == "noul" else 0.98
    assert project.cli("init", "--pack=draft").exit_code == 0
    project.commit("Start")
    project.pytest("-m", "jev").stdout.no_fnmatch_line("*no grade*")
    assert get_row(project, "draft_quality")["landed"] == "ready"


def test_draft_pack_prints_composite_for_existing_thresholds(project):
    project.write("calibration/thresholds.yaml", "defaults: {gate: false}\n")
    assert "call: draft_formulas:score_draft" in project.cli("init", "--pack=draft").output
    assert project.read("calibration/thresholds.yaml") == "defaults: {gate: false}\n"

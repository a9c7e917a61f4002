"""Composites, conditions, for_each, extra evidence, code questions and repeats."""

import itertools

import pytest


def build_noul(text="Is `diff` fine?", **keys):
    return {"type": "noul", "instructions": text, **keys}


def get_results(project):
    return {f"{row['question']}{row['item']}": row for row in project.log()[-1]["results"]}


@pytest.mark.parametrize(
    ("a", "b", "p", "verdict", "exit_code"),
    [
        (1, 0.6, 0.9, "pass", 0),
        (1, 0.2, 0.8, "pass", 1),
        (0.5, 0.5, 0.5, "fail", 1),
        (1, None, None, "no grade", 11),
    ],
)
def test_composite_is_weighted_mean_and_overrides_no_member(project, server, a, b, p, verdict, exit_code):
    server.answers = {"a": a, "b": b}
    composite = {"weights": {"a": 3, "b": 1}, "pass": 0.75, "fail": 0.6}
    project.branch({"questions": {"a": build_noul(), "b": build_noul()}}, {"composites": {"both": composite}})
    result = project.pytest("-m", "jev", "-v")
    result.stdout.fnmatch_lines(["questions/change.yaml::both *"])
    assert (get_results(project)["both"]["p"], get_results(project)["both"]["verdict"], result.ret) == (
        p,
        verdict,
        exit_code,
    )
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("yes", "verdict"), [(0.9, "fail"), (0.5, "fail"), (0.49, "not applicable"), (None, "no grade")]
)
def test_only_if_skips_only_on_failed_condition(project, server, yes, verdict):
    server.answers = {"is_fix": yes, "has_test": 0.1}
    project.branch(
        {"questions": {"is_fix": build_noul(expect="any"), "has_test": build_noul(only_if="is_fix")}}
    )
    project.pytest("-m", "jev")
    assert (get_results(project)["has_test"]["verdict"], len(server.requests)) == (verdict, 1)


def test_passing_label_on_condition_enables_dependent_question(project, server):
    server.answers = {"is_fix": 0.1, "has_test": 0.1}
    questions = {"is_fix": build_noul(), "has_test": build_noul(only_if="is_fix")}
    project.branch({"questions": questions}, {"questions": {"is_fix": {"gate": False}}})
    assert project.pytest("-m", "jev").ret == 0
    project.cli("label", "is_fix", "pass", "--reason", "It is a fix.")
    project.pytest("-m", "jev").assert_outcomes(passed=1, failed=1)


def test_label_on_empty_description_covers_only_that_change(project, server):
    server.answers = {"why": 0.1}
    project.branch({"questions": {"why": build_noul("Does `description` say why?")}})
    args = ("-m", "jev", "--jev-description=")
    assert project.pytest(*args).ret == 1
    project.cli("label", "why", "pass", "--reason", "Too small to need one.")
    assert project.pytest(*args).ret == 0
    project.write("src/other.py", "x = 1")
    assert project.pytest(*args).ret == 1


def test_for_each_creates_item_per_acceptance_criterion(project, server):
    server.answers = {"meets.2": 0.1}
    project.branch({"questions": {"meets": build_noul("Does `diff` implement `item`?", for_each="criteria")}})
    description = "Why.\n\n## Acceptance criteria\n- [ ] An empty cart costs 0\n- Taxes are shown\n"
    result = project.pytest("-m", "jev", "--jev-description", description, "-v")
    result.stdout.fnmatch_lines(
        ["*::meets[[]1] PASSED*", "*::meets[[]2] FAILED*", "fail: *(Taxes are shown)"]
    )
    [request] = server.requests
    assert "An empty cart costs 0" in request["questions"]["meets.1"]["instructions"]
    project.pytest("-m", "jev").assert_outcomes(skipped=1)


def test_files_and_hook_add_evidence(project, server):
    project.write("docs/spec.md", "Totals never crash.")
    project.write(
        "conftest.py",
        """
        def pytest_jev_evidence(evidence):
            return {"plan": ["read", evidence["title"]], "unused": "x"}
        """,
    )
    project.branch(
        {"evidence": {"spec": "docs/spec.md"}, "questions": {"q": build_noul("Does `plan` follow `spec`?")}}
    )
    project.pytest("-m", "jev").assert_outcomes(passed=1)
    assert server.requests[0]["state"] == {"plan": ["read", "Accept no items"], "spec": "Totals never crash."}


@pytest.mark.parametrize(
    ("conftest", "expected"),
    [
        ("", "*evidence `plan` is missing*"),
        ("def pytest_jev_evidence(): 1 / 0", "*hook*raised ZeroDivisionError*"),
        ("import pytest\ndef pytest_jev_evidence(): pytest.skip()", "*hook*raised Skipped*"),
    ],
)
def test_missing_evidence_gives_no_grade(project, server, conftest, expected):
    project.write("conftest.py", conftest)
    result = project.branch({"questions": {"q": build_noul("Is `plan` followed?")}}).pytest("-m", "jev")
    result.stdout.fnmatch_lines([expected])
    assert (result.ret, server.requests) == (11, [])


@pytest.mark.parametrize(
    ("body", "exit_code"),
    [
        ("return evidence['diff'].count('\\n') < max_lines", 0),
        ("return False", 1),
        ("return 'yes'", 11),
        ("raise SystemExit(0)", 11),
        ("import pytest; pytest.skip()", 11),
        ("return (", 11),
    ],
)
def test_code_question_needs_no_api_key(project, server, monkeypatch, body, exit_code):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    project.write("own_checks.py", f"def small(evidence, max_lines):\n    {body}\n")
    question = {
        "type": "code",
        "instructions": "Is `diff` small?",
        "call": "own_checks:small",
        "args": {"max_lines": 50},
    }
    assert project.branch({"questions": {"small": question}}).pytest("-m", "jev").ret == exit_code
    assert server.requests == []


@pytest.mark.parametrize(
    ("probabilities", "verdict"),
    [((0.95, 0.99, 0.91), "pass"), ((0.99, 0.99, 0.85), "held"), ((0.1, 0.1, 0.6), "held")],
)
def test_disagreeing_repeats_are_held(project, server, probabilities, verdict):
    answers = itertools.cycle(probabilities)
    server.answer = lambda *_: next(answers)
    project.branch({"questions": {"q": build_noul()}})
    for _ in range(2):
        project.pytest("-m", "jev", "--jev-repeats", "3")
        assert (get_results(project)["q"]["verdict"], len(server.requests)) == (verdict, 3)


def test_change_file_replaces_git_diff(project, server):
    project.write("example.yaml", {"subject": {"title": "T", "description": "D", "diff": "+x"}})
    server.answers = {"drops_check": 0}
    project.branch().pytest("-m", "jev", "--jev-change", "example.yaml").assert_outcomes(passed=2)
    assert server.requests[0]["state"] == {"description": "D", "diff": "+x"}


def test_prose_questions_can_be_deselected(project, server):
    server.answers = {"drops_check": 0}
    result = project.branch().pytest("-m", "jev and not jev_prose", "-v")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*::drops_check PASSED*"])

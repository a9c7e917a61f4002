import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import yaml

from pytest_jev.lint.findings import CODES

ROOT = Path(__file__).parents[2]
ADVISORY = "defaults: {gate: false}\n"


def run_lint(project, question, thresholds=ADVISORY, *args):
    project.write("questions/q.yaml", {"questions": {"q": {"type": "noul", "parts": "best", **question}}})
    project.write("calibration/thresholds.yaml", thresholds)
    return project.cli("lint", *args)


PLAIN = {"instructions": "Does `diff` add a test?"}


@pytest.mark.parametrize(
    ("code", "question", "thresholds"),
    [
        ("negation", {"instructions": "Does `diff` lack a test?"}, ADVISORY),
        ("unnamed-evidence", {"instructions": "Does the change add a test?"}, ADVISORY),
        ("unknown-evidence", {"instructions": "Does `dif` add a test?"}, ADVISORY),
        ("unknown-evidence", {"instructions": "Does `pr.title` name a ticket?"}, ADVISORY),
        ("too-long", {"instructions": "Does `diff` add a test? " + "More detail. " * 3000}, ADVISORY),
        ("paths-not-isolated", {**PLAIN, "paths": ["src/**"]}, ADVISORY),
        ("critical-not-gate", PLAIN, "questions: {q: {consequence: critical, gate: false}}"),
        ("no-known-bad", PLAIN, "questions: {q: {gate: true}}"),
        ("no-run", PLAIN, "questions: {q: {gate: false, pass: 0.8}}"),
    ],
)
def test_finding_has_location_and_can_be_accepted(project, server, code, question, thresholds):
    result = run_lint(project, question, thresholds)
    assert result.exit_code == 1
    assert result.output.startswith(f"questions/q.yaml:2: {code} q: ")
    assert "1 finding in 1 question" in result.output
    assert run_lint(project, question, thresholds, "--ignore", code).exit_code == 0
    assert run_lint(project, {**question, "accept": [code]}, thresholds).exit_code == 0
    assert server.requests == []


@pytest.mark.parametrize(
    ("question", "advice", "edit"),
    [
        (PLAIN, 'no-parts q: it gets no grade*add "parts: best"', {"parts": "best"}),
        (
            {"instructions": "Does `diff` lack a test?", "expect": False},
            'negation q:*set "expect: true"',
            {**PLAIN, "expect": True, "parts": "best"},
        ),
        (
            {"instructions": "Is `diff` free of print calls?", "parts": "worst"},
            'negation q:*set "expect: false"',
            {"instructions": "Does `diff` add a print call?", "expect": False},
        ),
        ({**PLAIN, "parts": "best", "paths": ["api/**"]}, '*add "isolate: true"', {"isolate": True}),
    ],
)
def test_following_advice_resolves_finding(project, question, advice, edit):
    project.write("calibration/thresholds.yaml", ADVISORY)
    project.write("questions/q.yaml", {"questions": {"q": {"type": "noul", **question}}})
    assert fnmatchcase(project.cli("lint").output, f"*{advice}*")
    project.write("questions/q.yaml", {"questions": {"q": {"type": "noul", **question, **edit}}})
    assert project.cli("lint").exit_code == 0


@pytest.mark.parametrize(
    "question",
    [
        {**PLAIN, "paths": ["tests/**"]},
        {"instructions": "Does `description` name a ticket?", "paths": ["src/**"]},
    ],
)
def test_paths_that_need_not_narrow_diff_are_accepted(project, question):
    assert run_lint(project, question).exit_code == 0


def test_advice_fits_bank_and_keep_old(project):
    project.write("bank.jsonl", '{"id": 1, "stem": "Why?"}\n')
    question = {"type": "noul", "instructions": "Is it a question?"}
    project.write("questions/q.yaml", {"subjects": "bank.jsonl", "questions": {"q": question}})
    project.write("calibration/thresholds.yaml", "questions: {q: {consequence: critical, keep_old: true}}")
    assert fnmatchcase(project.cli("lint").output, '*as in `stem`*remove "keep_old"*')


def test_calibration_shows_findings_beside_readiness(project):
    run_lint(
        project, {"instructions": "Does `diff` lack a <test>?"}, "questions: {q: {gate: false, pass: 0.8}}"
    )
    case = {"subject": {"diff": "+x"}, "labels": [{"question": "q", "verdict": "pass"}]}
    project.write("calibration/cases/one.yaml", case)
    result = project.pytest("--jev-calibrate")
    result.stdout.fnmatch_lines(["* q: 1 good, 0 bad*", '*lint: negation: "lack"*'], consecutive=True)
    result.stdout.no_fnmatch_line("*no-run*")
    [page] = (project.path / ".jev/reports").glob("*.html")
    assert "lint: <code>negation</code>" in page.read_text("utf-8")


def test_accepting_unknown_code_is_an_error(project):
    result = run_lint(project, {**PLAIN, "accept": ["negaton"]})
    assert result.exit_code == 2
    assert (
        'questions/q.yaml:2: there is no rule "negaton" to accept; did you mean "negation"?' in result.output
    )


def test_hook_and_record_evidence_is_known(project):
    project.write("tests/conftest.py", 'def pytest_jev_evidence():\n    return {"ticket": "Fix it"}\n')
    assert run_lint(project, {"instructions": "Does `diff` resolve `ticket`?"}).exit_code == 0
    assert run_lint(project, {"instructions": "Does `diff` resolve `tick`?"}).exit_code == 1
    project.write("bank.jsonl", '{"stem": "Why?"}\n')
    for name, code in (("stem", 0), ("ticket", 1)):
        question = {"type": "noul", "instructions": f"Is `{name}` a question?"}
        project.write("questions/q.yaml", {"subjects": "bank.jsonl", "questions": {"q": question}})
        assert project.cli("lint").exit_code == code


def test_invalid_file_or_no_questions_is_an_error(project):
    assert project.cli("lint").exit_code == 2
    result = run_lint(project, PLAIN, "treshold: 1\n")
    assert (result.exit_code, "calibration/thresholds.yaml:1" in result.output) == (2, True)


def test_pre_commit_hook_runs_lint(project):
    hook, *_ = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    run_lint(project, {"instructions": "Is `diff` ready to merge?"})
    program, *args = hook["entry"].split()
    program = shutil.which(program, path=Path(sys.executable).parent)
    done = subprocess.run([program, *args], capture_output=True, text=True)
    assert (done.returncode, hook["pass_filenames"]) == (1, False)
    assert "vague q" in done.stdout


def test_manual_lists_every_code():
    manual = (ROOT / "docs/guides/lint.md").read_text("utf-8")
    assert [code for code in CODES if f"| `{code}` |" not in manual] == []

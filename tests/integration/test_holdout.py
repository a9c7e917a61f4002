import json

import pytest
from support.labels import read_cases

LABELS = "labels: [{question: q, verdict: pass}]"


@pytest.fixture(autouse=True)
def question(project):
    question = {"type": "noul", "instructions": "Is `text` polite?"}
    project.write("questions/q.yaml", {"subjects": "bank.jsonl", "questions": {"q": question}})


def write_cases(project, name, count, verdict, id="", **keys):
    labels = [{"question": "q", "verdict": verdict, **keys}]
    cases = [
        {"id": id or f"{name}{n}", "subject": {"text": f"{name} {n}"}, "labels": labels} for n in range(count)
    ]
    project.write(f"calibration/cases/{name}.jsonl", "".join(json.dumps(case) + "\n" for case in cases))


def list_holdout(project):
    return [case.subject.id.rstrip("0123456789") for case in read_cases(project) if case.holdout]


def test_share_of_each_class_is_marked_once(project):
    write_cases(project, "bad", 8, "fail")
    write_cases(project, "good", 12, "pass")
    write_cases(project, "held", 8, "pass", origin="hold")
    assert "marked 5 cases; the holdout has 3 good and 2 bad of 20" in project.cli("holdout").output
    assert "marked 0 cases" in project.cli("holdout", "q").output
    assert list_holdout(project) == ["bad"] * 2 + ["good"] * 3


def test_cases_of_one_pull_request_stay_together(project):
    write_cases(project, "first", 3, "pass", id="pr-1")
    write_cases(project, "second", 3, "pass", id="pr-2")
    project.cli("holdout", "--share=0.5")
    assert [case.holdout for case in read_cases(project)] in (
        [True] * 3 + [False] * 3,
        [False] * 3 + [True] * 3,
    )


def test_cases_used_by_run_are_marked_only_on_request(project):
    write_cases(project, "used", 6, "pass")
    project.pytest("--jev-calibrate", "--jev-repeats=1")
    write_cases(project, "new", 2, "pass")
    assert "2 short of the share" in project.cli("holdout", "--share=0.5").output
    assert list_holdout(project) == ["new"] * 2
    project.cli("holdout", "--share=0.5", "--include-used")
    assert list_holdout(project) == ["new"] * 2 + ["used"] * 2


def test_file_keeps_its_comments_and_line_endings(project):
    contents = [
        f"\ufeff# Checked\r\nsubject: {{text: A}}  # short\r\n{LABELS}",
        f"---\nsubject: {{text: B}}\nholdout: false\n{LABELS}\n",
        f"{{subject: {{text: C}}, {LABELS}}}",
    ]
    paths = [project.write(f"calibration/cases/{n}.yaml", text.encode()) for n, text in enumerate(contents)]
    assert "marked 3 cases" in project.cli("holdout", "--share=1").output
    assert [path.read_bytes().decode() for path in paths] == [
        contents[0].replace("subject", "holdout: true\r\nsubject"),
        contents[1].replace("false", "true"),
        contents[2].replace("{", '{"holdout": true, ', 1),
    ]


def test_missing_cases_are_reported(project):
    assert "there is no labelled case" in project.cli("holdout").output

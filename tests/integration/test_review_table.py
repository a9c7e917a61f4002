"""A bank run writes a review table, whose counts are those of the summary and the report."""

import csv
import html
import io
import json
import re
import shutil
import subprocess

import pytest

QUESTIONS = """
subjects: items.jsonl
questions:
  key: {type: choice, instructions: "Solve `stem`.", criteria: {field: options}, expect: {field: answer}}
  clear: {type: noul, instructions: "Is `stem` clear?"}
  kind: {type: choice, instructions: "What is `stem`?", criteria: [sum, riddle], expect: any}
"""
MARKUP = "</script><b id=injected>&amp;<!--"
TOKEN = "ghp_" + "a1B2" * 9
ESCALATED = {"version": 1, "rubric": "", "run": "", "revision_passes": 2, "escalated": True}
# The stem starts with the p of `key` and of `clear`.
RECORDS = [
    {"id": "good", "stem": "0.97 0.97"},
    {"id": "unsure", "stem": f"0.7 0.7 {TOKEN}"},
    {"id": "=wrong", "stem": f"0.1 0.7 {MARKUP}"},
    {"id": "stuck", "stem": "0.97 0.1", "evaluation": ESCALATED},
]


def write_records(project, records):
    defaults = {"options": {"A": "four", "B": "five"}, "answer": "A"}
    project.write("items.jsonl", "".join(json.dumps(record | defaults) + "\n" for record in records))


def read_rows(project):
    return list(csv.DictReader(io.StringIO((project.path / ".jev/review.csv").read_text("utf-8-sig"))))


@pytest.fixture
def bank(project, server):
    project.write("questions/bank.yaml", QUESTIONS)
    write_records(project, RECORDS)
    server.answer = lambda id, _, state: float(state["stem"].split()[id == "clear"])
    return project


def test_rows_have_answer_expected_value_distribution_and_next_step(bank):
    bank.pytest("-m", "jev").stdout.fnmatch_lines(["review table: .jev/review.html and .jev/review.csv"])
    rows = read_rows(bank)
    assert [(row["record"], row["question"], row["verdict"], row["next"]) for row in rows] == [
        ("'=wrong", "key", "fail", "revise"),
        ("'=wrong", "clear", "held", "revise"),
        ("stuck", "clear", "fail", "escalated"),
        ("unsure", "clear", "held", "person"),
        ("unsure", "key", "held", "person"),
    ]
    names = ("location", "answer", "description", "expected", "distribution")
    assert [rows[0][name] for name in names] == [
        "items.jsonl:3",
        "B",
        "five",
        "A",
        "A 0.1, B 0.9 (confidence 0.8)",
    ]
    page = bank.read(".jev/review.html")
    assert MARKUP in rows[0]["text"] and "<b id=injected>" not in page
    assert TOKEN not in page + bank.read(".jev/review.csv")


def test_held_and_recorded_counts_agree_everywhere(bank):
    result = bank.pytest("-m", "jev", "-v", "--junitxml", "junit.xml")
    heading = "subjects items.jsonl: 4 records; by worst verdict 2 fail, 1 held; all verdicts 2 fail, 3 held"
    result.stdout.fnmatch_lines(
        ["*::kind[[]good[]] RECORDED*", heading, "  kind   4 recorded; What is `stem`?"]
    )
    assert bank.read("junit.xml").count('name="jev_verdict" value="recorded"') == 4
    assert "Verdicts: 2 fail, 3 held." in bank.read(".jev/review.html")
    report = bank.cli("report").output
    assert "2 failed, 1 held" in report and "3 held verdicts" in report and "kind: 4 recorded\n" in report


def test_table_follows_the_latest_run(bank):
    bank.pytest("-m", "jev", "-k", "clear", "-x")
    assert [(row["record"], row["question"]) for row in read_rows(bank)] == [
        ("stuck", "clear"),
        ("unsure", "clear"),
        ("'=wrong", "clear"),
    ]
    write_records(bank, RECORDS[:1])
    assert "review table" not in bank.pytest("-m", "jev").stdout.str()
    assert list(bank.path.glob(".jev/review.*")) == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_browser_filters_rows_and_shows_markup_as_text(bank, tmp_path):
    bank.pytest("-m", "jev")
    # The page's policy admits only its own script, so the filters are preselected in the markup.
    page = re.sub(r'<option value="(key|fail)"', r"\g<0> selected", bank.read(".jev/review.html"))
    command = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", "--dump-dom"]
    command += ["--disable-background-networking", bank.write("page.html", page.encode()).as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    rows = dom.partition('<tbody id="rows">')[2].partition("</tbody>")[0]
    assert (rows.count("<tr"), rows.count('class="finding"')) == (1, 1)
    assert html.escape(MARKUP, quote=False) in rows


def test_calibration_shows_agreement_by_confidence_floor(bank):
    cases = [("0.97 0.97", "pass"), ("0.97 0.4", "pass"), ("0.97 0.02", "fail")]
    for index, (stem, verdict) in enumerate(cases):
        label = {"question": "clear", "verdict": verdict}
        bank.write(f"calibration/cases/{index}.yaml", {"subject": {"stem": stem}, "labels": [label]})
    for options in ((), ("--jev-offline",)):
        bank.pytest("--jev-calibrate", *options).stdout.fnmatch_lines(
            [
                "*confidence floor 0: agreement 2/3, 2 to revision (1 good), 0 to a person (0 good)",
                "*confidence floor 0.3: agreement 2/2, 1 to revision (0 good), 1 to a person (1 good)",
            ]
        )
    assert "Agreement by confidence floor" in max(bank.path.glob(".jev/reports/*.html")).read_text("utf-8")

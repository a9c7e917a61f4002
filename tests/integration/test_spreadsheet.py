import csv
import io
import json
import re
import shutil

import pytest
from support.labels import read_cases

QUESTIONS = """
subjects: bank.jsonl
questions:
  rude: {type: noul, instructions: "Is `text` rude?", expect: false}
"""
RECORDS = [{"id": "a", "text": 'Grüß dich, "friend";\nwelcome'}, {"id": "b", "text": "Go away"}]
REASONS = {"a": ("pass", "Warm; très, très kind"), "b": ("fail", "Curt")}


def export_spreadsheet(project, server, records=RECORDS):
    server.answers = {"rude": 0.3}
    project.write("bank.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    project.write("questions/q.yaml", QUESTIONS)
    project.pytest("-m", "jev")
    assert project.cli("label", "--export", "sheet.csv").exit_code == 0
    return list(csv.reader(io.StringIO((project.path / "sheet.csv").read_bytes().decode("utf-8-sig"))))


@pytest.fixture
def rows(project, server):
    """The exported spreadsheet, filled in."""
    header, *rows = export_spreadsheet(project, server)
    for row in rows:
        row[5:7] = REASONS[row[0]]
    return [header, *sorted(rows)]


def encode_csv(rows, encoding="utf-8", **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue().encode(encoding)


def import_spreadsheet(project, content, *args):
    project.write("filled.csv", content)
    completed = project.cli("label", "--import", "filled.csv", *args)
    cases = read_cases(project)
    return completed, {
        case.subject.id: (label.verdict, label.reason) for case in cases for label in case.labels
    }


def test_export_states_passing_answer_and_hides_p(rows):
    row = dict(zip(*rows[:2], strict=True))
    assert (row["pass_if"], row["asks"]) == ("the answer is no", "Is `text` rude?\n* yes\n* no")
    assert row["evidence"] == '[text]\n| Grüß dich, "friend";\n| welcome'
    assert not re.search(r"0\.[37]", str(rows))


FORMS = {
    "as exported": encode_csv,
    "semicolons and a BOM": lambda rows: encode_csv(rows, "utf-8-sig", delimiter=";"),
    "tabs": lambda rows: encode_csv(rows, delimiter="\t", lineterminator="\n"),
    "capitals": lambda rows: encode_csv(
        [[c.upper() if n != 6 else c for n, c in enumerate(row)] for row in rows]
    ),
    "a title and empty rows": lambda rows: encode_csv(
        [["Labels, week 1"], [], rows[0], [""] * 9, *rows[1:], []]
    ),
    "columns moved and added": lambda rows: encode_csv([[*row[::-1], "notes"] for row in rows]),
    "evidence deleted": lambda rows: encode_csv([[row[1], *row[5:]] for row in rows]),
}


@pytest.mark.parametrize("form", FORMS)
def test_csv_dialects_give_same_labels(project, rows, form):
    assert import_spreadsheet(project, FORMS[form](rows))[1] == REASONS


def test_imported_labels_decide_and_import_is_idempotent(project, rows):
    logged = {record["id"] for record in project.log() if record["mode"] == "gate"}
    import_spreadsheet(project, encode_csv(rows), "--by", "reviewer-1")
    completed, _ = import_spreadsheet(project, encode_csv(rows), "--by", "reviewer-1")
    assert "stored 0 labels in calibration/cases (2 stored already)" in completed.output
    project.pytest("-m", "jev").assert_outcomes(passed=1, failed=1)
    cases = read_cases(project)
    assert [case.subject.evidence for case in cases] == RECORDS
    assert {label.log_id for case in cases for label in case.labels} == logged


def test_unfilled_row_is_skipped(project, rows):
    rows[2][5:7] = "", ""
    assert import_spreadsheet(project, encode_csv(rows))[1] == {"a": REASONS["a"]}


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (5, "yes", 'the verdict is "yes"; write pass or fail'),
        (5, "", "the verdict is empty"),
        (6, "-", "this label has no reason"),
        (8, "1.2E+23", 'no log has the question "rude" with the state "1.2e+23"'),
    ],
)
def test_invalid_row_is_reported_and_nothing_is_stored(project, rows, column, cell, message):
    rows[2][column] = cell
    completed, stored = import_spreadsheet(project, encode_csv(rows))
    assert (completed.exit_code, stored) == (2, {})
    assert f"filled.csv:7: {message}" in completed.output


def test_missing_column_and_wrong_encoding_are_reported(project, rows):
    assert (
        'the column "state" is missing'
        in import_spreadsheet(project, encode_csv([row[:8] for row in rows]))[0].output
    )
    assert "UTF-8" in import_spreadsheet(project, encode_csv(rows, "cp1252"))[0].output


def test_import_in_another_clone_needs_log(project, rows, tmp_path):
    moved = shutil.move(project.path / ".jev/log", tmp_path / "log")
    assert "give --log" in import_spreadsheet(project, encode_csv(rows))[0].output
    assert import_spreadsheet(project, encode_csv(rows), "--log", moved)[1] == REASONS


def test_export_does_not_overwrite_file(project, rows):
    project.write("sheet.csv", "An afternoon's work")
    assert project.cli("label", "--export", "sheet.csv").exit_code == 2
    assert project.read("sheet.csv") == "An afternoon's work"


@pytest.mark.parametrize("separator", ",;\t")
def test_formulas_are_escaped_for_every_separator(project, server, separator):
    starts = ["=cmd()", "+1+1", "-2+3", "@SUM(A1)", " =1", 'x;=cmd();"=1', "x\t=1", "x\n=1\r+2"]
    export_spreadsheet(project, server, [{"id": f"{text}{n}", "text": text} for n, text in enumerate(starts)])
    text = (project.path / "sheet.csv").read_bytes().decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row]
    assert "cmd()" in text
    assert [cell for cell in cells if re.match(r"\s*[=+@-]", cell)] == []


def test_long_evidence_is_truncated_in_cell_and_stored_whole(project, server):
    record = {"id": "a", "text": "word " * 8000}
    header, row = export_spreadsheet(project, server, [record])
    assert row[4].startswith("[TRUNCATED") and len(row[4]) < 32_767
    row[5:7] = "pass", "Fine"
    import_spreadsheet(project, encode_csv([header, row]))
    assert read_cases(project)[0].subject.evidence == record

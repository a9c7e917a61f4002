"""A bank's files give the same records however people and spreadsheets save them."""

import csv
import io
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.sources.banks import read_records

USED_FIELDS = {"stem", "options", "answer"}
RECORDS = [
    {"id": "a", "stem": "Café, or tea?", "options": {"A": "no", "B": "1.10"}, "answer": "A"},
    {"id": "b", "stem": 'Say "hi";\ntwice', "options": {"A": "x", "B": "y"}, "answer": "B"},
]
HEADER = ["id", "stem", "options.A", "options.B", "answer"]
ROWS = [[each["id"], each["stem"], *each["options"].values(), each["answer"]] for each in RECORDS]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in RECORDS)


def format_csv(*rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def parse_subjects(name, text):
    content = text if isinstance(text, bytes) else text.encode()
    return [record.subject for record in read_records(Path(name), name, USED_FIELDS, content)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.json", json.dumps(RECORDS)),
        (
            "b.JSON",
            "\ufeff\n" + json.dumps({"id": "v2", "authors": [{"id": 1}], "exam": RECORDS}, indent="\t"),
        ),
        ("b.json", json.dumps({"train": RECORDS[:1], "test": RECORDS[1:]})),
        ("b.json", json.dumps({"train": RECORDS[:1], "test": {"items": RECORDS[1:]}})),
        ("b.json", json.dumps({"stem": "Exam", "meta": {"answer": 1}, "data": {"items": RECORDS}})),
        ("b.json", json.dumps({each["id"]: each for each in RECORDS})),
        ("b.yaml", yaml.safe_dump([{"stem": "Part", "items": [each]} for each in RECORDS])),
        ("b.yaml", yaml.safe_dump({"a": RECORDS[:1], "b": [{"items": RECORDS[1:]}]})),
        ("b.csv", format_csv(HEADER, *ROWS) + "```\n"),
        ("b.csv", "```csv\n" + format_csv(HEADER, *ROWS) + "```,,,,\n\n"),
        ("b.csv", "Here:\n```\n" + format_csv(HEADER, *ROWS) + "```\n\nDone, with two rows.\nMore?,,,,"),
        ("b.csv", f"```\n{format_csv(HEADER, ROWS[0])}```\nAnd one more:\n```\n{format_csv(ROWS[1])}```"),
        ("b.json", json.dumps({"languages": ["en"], "tags": ["a long tag of words"], "items": RECORDS})),
        ("b.yaml", yaml.safe_dump({"authors": [{"name": "A", "email": "a@b.c"}], "items": RECORDS})),
        ("b.tsv", "~~~\n" + format_csv(HEADER, *ROWS, delimiter="\t") + "~~~"),
        ("b.jsonl", LINES),
        ("b.ndjson", "\ufeff\n" + LINES.replace("\n", " \n\n").rstrip()),
        ("b.yaml", yaml.safe_dump(RECORDS)),
        ("b.yml", yaml.safe_dump({"version": 2, "items": RECORDS})),
        ("b.yaml", yaml.safe_dump_all(RECORDS) + "---\n"),
        ("b.csv", format_csv(HEADER, *ROWS)),
        ("b.csv", "\ufeffsep=;\n" + format_csv(HEADER, *ROWS, delimiter=";", quoting=csv.QUOTE_ALL)),
        ("b.tsv", format_csv(HEADER, *ROWS, delimiter="\t")),
        ("b.csv", format_csv(["Spring exam"], [], HEADER, ROWS[0], [""] * 5, HEADER, ROWS[1])),
        ("b.csv", format_csv(["ID", " Stem ", "Options. A", "OPTIONS.B", "Answer"], *ROWS)),
        (
            "b.csv",
            format_csv(*([index, *row, ""] for index, row in zip(["", 0, 1], [HEADER, *ROWS], strict=True))),
        ),
        (
            "b.csv",
            format_csv(
                list(RECORDS[0]), *({**r, "options": json.dumps(r["options"])}.values() for r in RECORDS)
            ),
        ),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_every_format_and_dialect_gives_same_records(name, text, newline):
    found = parse_subjects(name, text.replace("\n", newline))
    assert [(subject.id, subject.evidence) for subject in found] == [(each["id"], each) for each in RECORDS]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("---\nanswer: B\n---\n# Hi\n\n---\nBye\n", {"answer": "B", "body": "# Hi\n\n---\nBye"}),
        ("\ufeff\n--- \nanswer: B\n---", {"answer": "B", "body": ""}),
        ("---\n---\nHi", {"body": "Hi"}),
        ("Hi\n---\nanswer: B\n---", {"body": "Hi\n---\nanswer: B\n---"}),
    ],
)
def test_front_matter_is_parsed_as_fields(text, fields, newline):
    [subject] = parse_subjects("post.md", text.replace("\n", newline))
    assert (subject.id, subject.evidence) == ("post.md", fields)


def test_record_with_list_of_mappings_is_one_record():
    record = {"stem": "Read this", "questions": [{"answer": "A"}], "options": [{"stem": 1, "answer": 2}]}
    assert [subject.evidence for subject in parse_subjects("one.json", json.dumps(record))] == [record]


@pytest.mark.parametrize(("name", "dump"), [("b.json", json.dumps), ("b.yaml", yaml.safe_dump)])
@pytest.mark.parametrize(
    "second",
    [
        {"stme": "x"},
        {"q2": {"stme": "x"}},
        [{"id": "b", "stme": "x"}],
        {"items": [{"id": "b", "Stem": "x"}]},
        [{"id": "b", "items": [{"x": 1}]}],
    ],
)
def test_record_with_a_misspelled_field_is_not_dropped(name, dump, second):
    found = parse_subjects(name, dump({"a": RECORDS[:1], "b": second}))
    assert [subject.evidence.get("stem") for subject in found] == [RECORDS[0]["stem"], None]


@pytest.mark.parametrize(("name", "dump"), [("b.json", json.dumps), ("b.yaml", yaml.safe_dump)])
@pytest.mark.parametrize(
    "bank",
    [
        {"stem": "Exam", "list": [{"stem": "x"}]},
        {"stem": "Exam", "data": {"list": [{"stem": "x"}]}},
        [{"stem": "Part", "items": [{"stem": "x"}]}],
        {"stem": [{"stem": "x"}, {"stem": "y"}]},
    ],
)
def test_wrapper_with_the_fields_of_its_records_gets_no_grade(name, dump, bank):
    [subject] = parse_subjects(name, dump(bank))
    assert '"stem" is a field both here and under' in subject.error


@pytest.mark.parametrize(("name", "dump"), [("b.json", json.dumps), ("b.yaml", yaml.safe_dump)])
@pytest.mark.parametrize(
    "second",
    [
        {"extra": ["Name the largest planet."]},
        {"items": ["2 + 2"]},
        {"stems": ["2 + 2"]},
        {"second": {"rows": [["b", "2 + 2"]]}},
        {"history": ["Who built it?"]},
    ],
)
def test_list_without_mappings_that_could_be_records_gets_no_grade(name, dump, second):
    first, other = parse_subjects(name, dump({"a": RECORDS[:1], **second}))
    assert (first.error, "could be records, but have no fields" in other.error) == ("", True)


@pytest.mark.parametrize("key", ["tags", "authors", "history"])
@pytest.mark.parametrize(
    "record", [{"stme": "x"}, {"STEM": "x"}, {"prompt": "Why?"}, {"text": "x", "marks": 1}]
)
def test_records_under_a_metadata_key_are_not_dropped(key, record):
    found = parse_subjects("b.json", json.dumps({"maths": [{"stem": "x", "marks": 2}], key: [record]}))
    assert [subject.evidence for subject in found][1:] == [record]


@pytest.mark.parametrize(
    "text", ["id,stem\na,x\n```\nb,y", "stem\nx\n```\nThanks", "id, stem\na, x\n```\nb, y"]
)
def test_ambiguous_line_after_closing_fence_gets_no_grade(text):
    first, other = parse_subjects("b.csv", text)
    assert (first.error, "b.csv:4: this line follows the closing code fence" in other.error) == ("", True)


def test_code_fence_inside_a_cell_is_kept():
    found = parse_subjects("b.csv", 'stem\n"a\n```\nb"\n"```"\n```\n')
    assert [subject.evidence["stem"] for subject in found] == ["a\n```\nb", "```"]


def test_non_finite_numbers_are_readable():
    [subject] = parse_subjects("b.jsonl", '{"id": null, "answer": NaN, "stem": Infinity}')
    assert (subject.id, subject.evidence) == ("b.jsonl", {"id": None, "answer": None, "stem": "Infinity"})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.jsonl", '{"id": "a"}\n\n{"id": \n{"id": "c"}', "b.jsonl:3: this is not valid JSON"),
        ("b.jsonl", '{"id": "a"}\n{"stem": "\\ud83d"}\n{"id": "c"}', "b.jsonl:2: a \\u escape"),
        (
            "b.json",
            '[{"id": "a"},\n{"stem": 1, "stem": 2}, {"id": "c"}]',
            'b.json:2: the key "stem" appears twice',
        ),
        (
            "b.json",
            '[{"id": "a"}, ' + '{"a":' * 60 + "1" + "}" * 60 + ', {"id": "c"}]',
            "b.json:1: this nests",
        ),
        ("b.csv", "id,stem,marks\na,x,1\nTotal,,3.0\nc,y,2", "b.csv:3: this is a row of totals"),
        ("b.yaml", "- id: a\n- text\n- id: c", "b.yaml:2: a record is a mapping"),
        ("b.csv", "id,stem\na,x\nb,this, and that\nc,y", "b.csv:3: this row has more cells"),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_invalid_record_does_not_affect_others(name, text, cause):
    first, bad, last = parse_subjects(name, text)
    assert (first.id, first.error, last.id, last.error) == ("a", "", "c", "")
    assert (bad.id, bad.error[: len(cause)]) == (f"{name}:2", cause)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.jsonl", "\n", "no record in this file"),
        ("b.csv", "id,stem\n", "no record in this file"),
        ("b.json", LINES, "in a .jsonl file"),
        ("b.json", '{"a": [{"stem": 1}], "a": [{"stem": 2}]}', 'the key "a" is there twice'),
        ("b.csv", "x,y\n1,2", "no header row"),
        ("b.csv", "id,stem,Stem\n1,2,3", "two columns"),
        ("b.csv", 'id,stem\n1,"open\n2,x', "b.csv:2: this row is not valid CSV"),
        ("b.csv", "id,stem\n1,café".encode("cp1252"), "b.csv:2: this is not UTF-8"),
        ("b.xlsx", "PK", "unsupported file type"),
        ("b.yaml", "- stem: Is #1 right?", "cut the text short"),
        ("b.md", "---\nanswer: B\nText", "never ends"),
        ("b.md", "+++\nanswer = 'B'\n+++\nText", "TOML"),
        ("b.md", "---\nbody: x\n---\nText", "rename this field"),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_unreadable_file_is_one_error_with_cause(name, text, cause):
    [subject] = parse_subjects(name, text)
    assert cause in subject.error


CELLS = st.text(' \n,;|\t"aé', min_size=1, max_size=8).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_csv_cells_round_trip(rows, separator):
    found = parse_subjects(
        "b.csv", format_csv(["stem", "answer"], *rows, delimiter=separator, lineterminator="\r\n")
    )
    assert [tuple(subject.evidence.values()) for subject in found] == rows

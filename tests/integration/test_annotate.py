"""`annotate` adds an evaluation to each record, and changes nothing else."""

import json
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from pytest_jev.sources.banks import read_records

QUESTIONS = {
    "subjects": "items/*",
    "questions": {"clear": {"type": "noul", "instructions": "Is `stem` clear?"}},
}
# Each "@" is a position where text may be inserted. Everything else must be unchanged.
FILES = {
    "lines.jsonl": '{"stem":"é\\u00e9","n":1.10@}\n\n  { "stem": "b"@ }',
    "flat.json": '[{"stem": "a"@},{"stem": "b"@}]',
    "pretty.json": '{\n\t"v": 1e3,\n\t"items": [\n\t\t{\n\t\t\t"stem": "}"@\n\t\t}\n\t]\n}\n',
    "list.yaml": "# Top\n- stem: 'a'  # why\n@\n# Next\n- stem: |\n    b\n\n@- {stem: c@}\n- stem: d@",
    "text.yaml": "n: 007\n@stem: |\n  no final line break",
    "documents.yml": "stem: a\nmore:\n  - x\n@---\nstem:\n@...\n",
    "sheet.csv": 'Exam\nid;stem@\n1;"a;\n""b"""@\n\n2; c @',
    "joined.csv": "stem@\na@\nstem@\nb@\n",
    "keys.yaml": "? ''\n: x\nstem: a\n@",
    "post.md": "---\nstem: a  # why\n@---\n\n# Title\n\n---\n",
}
LINES = '{"id": "a", "stem": "One"}\n{"id": "b", "stem": "Two"}\n'


def parse_records(name, content):
    return list(read_records(Path(name), name, {"stem"}, content))


def read_evaluations(project):
    return [json.loads(line).get("evaluation") for line in project.read("items/all.jsonl").splitlines()]


def matches_pieces(written, pieces):
    """Return whether `written` is `pieces` with an insertion between each pair."""
    return re.fullmatch(b".+".join(map(re.escape, pieces)), written, re.S) is not None


@pytest.fixture
def bank(project):
    project.write("questions/bank.yaml", QUESTIONS)
    project.write("items/all.jsonl", LINES)
    project.commit()
    return project


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_write_preserves_other_bytes_and_is_idempotent(project, server, start, newline):
    project.write("questions/bank.yaml", QUESTIONS)
    marked = {name: (start + text.replace("\n", newline)).encode() for name, text in FILES.items()}
    paths = {name: project.write(f"items/{name}", text.replace(b"@", b"")) for name, text in marked.items()}
    for p, verdict in [(0.97, "pass"), (0.1, "fail")]:  # the second round replaces the first's entries
        server.answers["clear"] = p
        project.write("calibration/thresholds.yaml", {"model": f"jev-{p}"})
        project.commit()
        assert project.cli("annotate", "--write").exit_code == 0
        for name, path in paths.items():
            written, original = path.read_bytes(), parse_records(name, marked[name].replace(b"@", b""))
            assert matches_pieces(written, marked[name].split(b"@")), written
            assert not {*"\r\n"} & {*written.decode().replace(newline, "")}
            assert [each.subject for each in parse_records(name, written)] == [
                each.subject for each in original
            ]
            assert {each.evaluation.verdict for each in parse_records(name, written)} == {verdict}
    sent, mtimes = len(server.requests), [path.stat().st_mtime_ns for path in paths.values()]
    for flags in ([], ["--all"]):
        result = project.cli("annotate", "--write", *flags)
        assert (result.exit_code, result.output[:21]) == (0, "0 evaluations changed")
    assert (sent, mtimes) == (len(server.requests), [path.stat().st_mtime_ns for path in paths.values()])


@pytest.mark.parametrize("text", ["# Title\n", "---\n# none\n---\n# Title\n"])
def test_text_without_fields_gets_front_matter(project, text):
    questions = {"good": {"type": "noul", "instructions": "Is `body` good?"}}
    project.write("questions/bank.yaml", {"subjects": "*.md", "questions": questions})
    project.write("a.md", text)
    project.cli("annotate", "--write", "--force")
    _, front, body = project.read("a.md").split("---\n")
    assert (yaml.safe_load(front)["evaluation"]["verdict"], body) == ("pass", "# Title\n")


def test_evaluation_has_verdict_answers_flags_and_composites(bank, server):
    kind = {
        "type": "choice",
        "instructions": "What is `stem`?",
        "criteria": ["sum (short)", "x"],
        "expect": "any",
    }
    bank.write("questions/more.yaml", QUESTIONS | {"questions": {"kind": kind}})
    bank.write("calibration/thresholds.yaml", {"composites": {"all": {"weights": {"clear": 1}, "pass": 0.6}}})
    server.answers["clear"] = 0.7
    bank.cli("annotate", "--write", "--force")
    found = read_evaluations(bank)[0]
    assert (found.pop("run"), len(found.pop("rubric")), len(found.pop("evidence"))) == (
        bank.log()[0]["run"],
        12,
        24,
    )
    assert found == {
        "version": 1,
        "model": "jev-1.13.0",
        "verdict": "held",
        "answers": {
            "clear": {
                "verdict": "held",
                "p": 0.7,
                "answer": "yes",
                "expected": "yes",
                "agrees": True,
                "confidence": 0.4,
                "probabilities": {"yes": 0.7, "no": 0.3},
            },
            "kind": {
                "verdict": "recorded",
                "answer": "sum (short)",
                "confidence": 0.94,
                "probabilities": {"sum (short)": 0.97, "x": 0.03},
            },
        },
        "flags": ["clear"],
        "composites": {"all": {"verdict": "pass", "p": 0.7}},
        "revision_passes": 0,
    }


def test_default_is_dry_run(bank):
    assert "2 evaluations would change; add --write" in bank.cli("annotate").output
    assert bank.git("status", "--porcelain") == ""


def test_dirty_tree_is_refused_unless_forced(bank):
    bank.write("notes.txt", "unsaved")
    result = bank.cli("annotate", "--write")
    assert (result.exit_code, bank.read("items/all.jsonl")) == (2, LINES)
    assert "uncommitted changes (notes.txt)" in result.output
    assert bank.cli("annotate", "--write", "--force").exit_code == 0
    assert all(read_evaluations(bank))


def test_list_reports_missing_and_stale_without_request(bank, server):
    def list_stale():
        result = bank.cli("annotate", "--list")
        return result.exit_code, result.output.splitlines()[:-1]

    assert list_stale() == (1, ["missing: a at items/all.jsonl:1", "missing: b at items/all.jsonl:2"])
    assert server.requests == []
    bank.cli("annotate", "--write")
    assert list_stale() == (0, [])
    bank.write("items/all.jsonl", bank.read("items/all.jsonl").replace("Two", "Three"))
    assert list_stale() == (1, ["stale (evidence changed): b at items/all.jsonl:2"])
    label = {"question": "clear", "verdict": "fail"}
    bank.write("calibration/cases/a.yaml", {"subject": {"stem": "One"}, "labels": [label]})
    bank.write("calibration/thresholds.yaml", {"model": "jev-2", "defaults": {"pass": 0.8}})
    assert list_stale()[1][0] == "stale (rubric and model and evidence changed): a at items/all.jsonl:1"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "c", "stem": "x", "evaluation": 0}', "field of its own"),
        ('{"id": "c", "stem": "x", "evaluation": {"version": 9, "rubric": "", "run": ""}}', "upgrade"),
        ('{"id": "c", "evaluation": {"version": 1, "rubric": "", "run": ""}}', "has no grade"),
        ('{"id": "c", "evaluation": {"version": 1, "rubric": "", "run": "", "flags": 3}}', "$.flags"),
        ('{"id": "c", ', "not valid JSON"),
    ],
)
def test_unwritable_record_is_skipped_and_others_are_written(bank, line, cause):
    bank.write("items/all.jsonl", LINES + line)
    bank.commit()
    for changed in ("2 evaluations changed", "0 evaluations changed"):
        result = bank.cli("annotate", "--write")
        assert (result.exit_code, cause in result.output, changed in result.output) == (11, True, True)
        assert bank.read("items/all.jsonl").splitlines()[2] == line


def test_concurrently_edited_file_is_not_overwritten(bank, server):
    def edit_during_request(id, question, state):
        (bank.path / "items/all.jsonl").write_text("edited")
        return 0.97

    server.answer = edit_during_request
    result = bank.cli("annotate", "--write", "--force")
    assert (result.exit_code, bank.read("items/all.jsonl")) == (11, "edited")
    assert "edited since it was read" in result.output
    assert "0 evaluations changed" in result.output


def test_banks_sharing_a_file_require_bank_option(bank):
    bank.write(
        "questions/more.yaml",
        {"subjects": "items/*.jsonl", "questions": {"too": QUESTIONS["questions"]["clear"]}},
    )
    assert "choose one with --bank" in bank.cli("annotate").output
    assert bank.cli("annotate", "--bank", "items/*").exit_code == 0


def test_kill_during_write_damages_no_record(project):
    project.write("questions/bank.yaml", QUESTIONS)
    content = json.dumps({"stem": "One", "padding": "x" * 100_000}).encode()
    paths = [project.write(f"items/{number:02}.json", content) for number in range(40)]
    project.cli("annotate")  # so that the answers are cached
    generator, partial_count = random.Random(1), 0
    for _ in range(4):
        for path in paths:
            path.write_bytes(content)
        command = [sys.executable, "-m", "pytest_jev", "annotate", "--write", "--force"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            watched = generator.choice(paths[:20])
            while process.poll() is None and watched.stat().st_size == len(content):
                time.sleep(0.001)
            time.sleep(generator.uniform(0, 0.005))
            process.kill()
        found = [json.loads(path.read_bytes()) for path in paths]
        written = [record.pop("evaluation") for record in found if "evaluation" in record]
        assert found == [json.loads(content)] * len(paths)
        partial_count += 0 < len(written) < len(paths)
    assert partial_count
    assert project.cli("annotate", "--write", "--force").exit_code == 0
    assert project.cli("annotate", "--list").exit_code == 0


RUBRIC_QUESTIONS = """
subjects: items.yaml
questions:
  clear: {type: noul, instructions: "Is `stem` clear?", expect: {field: clear}}
  short: {type: code, instructions: "Is `stem` short?", call: "rubric_checks:is_short"}
"""


@pytest.mark.parametrize(
    ("name", "content", "expected_exit_code"),
    [
        ("calibration/thresholds.yaml", "min_confidence: 0.6", 1),
        ("calibration/thresholds.yaml", "questions: {clear: {min_confidence: 0.6}}", 1),
        ("calibration/thresholds.yaml", "min_confidence: 0", 0),
        (
            "questions/q.yaml",
            RUBRIC_QUESTIONS.replace("field: clear", "field: clear, min_confidence: 0.9"),
            1,
        ),
        ("rubric_checks.py", "def is_short(evidence): return len(evidence['stem']) < 2", 1),
    ],
)
def test_evaluation_is_stale_when_a_setting_behind_its_verdict_changes(
    project, name, content, expected_exit_code
):
    project.write("questions/q.yaml", RUBRIC_QUESTIONS)
    project.write("rubric_checks.py", "def is_short(evidence): return True")
    project.write(
        "items.yaml",
        "- &a\n  stem: Why?\n  clear: &y true\n- <<: *a\n  stem: How?\n- stem: Who?\n  clear: *y\n",
    )
    assert project.cli("annotate", "--write", "--force").exit_code == 0
    assert project.cli("annotate", "--list").exit_code == 0
    project.write(name, content)
    assert project.cli("annotate", "--list").exit_code == expected_exit_code


def test_advisory_no_grade_does_not_stop_the_rest_and_is_retried(bank, server):
    questions = {
        id: {"type": "noul", "instructions": f"Is `{field}` fair?"}
        for id, field in [("fair", "stem"), ("hint", "hint")]
    }
    bank.write("questions/more.yaml", QUESTIONS | {"questions": questions})
    bank.write("calibration/thresholds.yaml", {"questions": {id: {"gate": False} for id in questions}})
    for p, verdict, list_exit_code in [(None, "no grade", 1), (0.97, "pass", 0)]:
        server.answers["fair"] = p
        assert bank.cli("annotate", "--write", "--force").exit_code == 0
        answers = read_evaluations(bank)[0]["answers"]
        assert [answers[id]["verdict"] for id in ("clear", "fair", "hint")] == ["pass", verdict, "no grade"]
        assert bank.cli("annotate", "--list").exit_code == list_exit_code


def test_outage_keeps_the_stored_evaluation_of_advisory_questions(bank, server):
    bank.write("calibration/thresholds.yaml", {"defaults": {"gate": False}})
    bank.cli("annotate", "--write", "--force")
    stored, server.answers["clear"] = read_evaluations(bank), None
    assert bank.cli("annotate", "--write", "--force", "--model", "jev-2").exit_code == 11
    assert read_evaluations(bank) == stored


def test_score_evaluation_has_level_description_and_expected_value(project):
    expect = {"field": "level", "levels": ["easy", "medium", "hard"], "within": 1}
    question = {
        "type": "score",
        "instructions": "`stem`?",
        "criteria": ["One", "Two", "Many"],
        "expect": expect,
    }
    project.write("questions/bank.yaml", {"subjects": "a.yaml", "questions": {"q": question}})
    project.write("a.yaml", {"stem": "Why?", "level": "medium"})
    project.cli("annotate", "--write", "--force")
    assert (
        "    q: {verdict: pass, p: 1.0, answer: hard, description: Many, expected: medium, agrees: true, "
        "confidence: 0.94, probabilities: {easy: 0.03, medium: 0.0, hard: 0.97}}\n"
    ) in project.read("a.yaml")


def test_waiver_makes_the_evaluation_stale_and_is_shown_as_waived(bank, server):
    server.answers["clear"] = 0.1
    bank.cli("annotate", "--write")
    evidence_hash = bank.log()[0]["results"][0]["state"]
    bank.cli("waive", "clear", "--state", evidence_hash, "--reason", "It is a known draft.", "--by", "tester")
    assert "1 evaluation changed" in bank.cli("annotate", "--write", "--force").output
    assert [each["answers"]["clear"]["verdict"] for each in read_evaluations(bank)] == ["waived", "fail"]

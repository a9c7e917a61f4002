from pathlib import Path

import pytest

import pytest_jev
from pytest_jev.calibration.injection import compute_flaw_key, inject_flaw, read_pack_flaws, select_hosts
from pytest_jev.core.changes import derive_change_evidence
from pytest_jev.core.errors import SourceLocation
from pytest_jev.core.questions import Question
from pytest_jev.core.subjects import Subject

HOST_DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
HOST = Subject("host", {"title": "Set x", "description": "Why.", "files": ["a.py"], "diff": HOST_DIFF})
FLAW_FILES = sorted(Path(pytest_jev.__file__).parent.glob("packs/pull-request/flaws/*.jsonl"))


@pytest.mark.parametrize(
    ("diff", "path"),
    [
        ("diff --git a/b.py b/b.py\n--- a/b.py\n+++ b/b.py\n@@ -1 +0,0 @@\n-check()\n", "b.py"),
        ("--- a/b.py\n+++ b/b.py\n@@ -1 +0,0 @@\n-check()", "b.py"),
        ("-check()", "src/changed"),
    ],
    ids=["git", "plain", "bare"],
)
def test_flaw_becomes_separate_file_of_unaltered_host(diff, path):
    subject = derive_change_evidence(inject_flaw(HOST, Subject("flaw", {"title": "Drop it", "diff": diff})))
    assert (sorted(subject.paths), subject.diff_size, subject.evidence["title"]) == (
        ["a.py", path],
        3,
        "Set x",
    )
    assert HOST_DIFF in subject.evidence["diff"]


def test_flaw_without_diff_replaces_fields():
    evidence = inject_flaw(HOST, Subject("flaw", {"description": "Stuff."})).evidence
    assert (evidence["description"], evidence["diff"]) == ("Stuff.", HOST_DIFF)


def test_flaw_key_ignores_path_and_indentation():
    diffs = (
        HOST_DIFF,
        HOST_DIFF.replace("a.py", "b.py").replace("+x =", "+x  ="),
        HOST_DIFF.replace("2", "3"),
    )
    first, moved, other = (compute_flaw_key(Subject("", {"diff": diff})) for diff in diffs)
    assert first == moved != other


@pytest.mark.parametrize(("count", "quantiles"), [(100, [0, 1, 2, 3, 4]), (2, [0, 2]), (0, [])])
def test_hosts_span_size_quantiles(count, quantiles):
    assert [host * 5 // count for host in select_hosts(range(count), "seed")] == quantiles


@pytest.mark.parametrize("path", FLAW_FILES, ids=lambda path: path.stem)
def test_pack_has_19_distinct_model_written_flaws_for_its_own_question(path):
    question = Question(path.stem, "noul", "?", SourceLocation("questions/pull-request.yaml"))
    flaws = read_pack_flaws(question)
    assert len({compute_flaw_key(flaw.subject) for flaw in flaws}) == len(flaws) >= 19
    assert {(flaw.inject, label.question, label.verdict) for flaw in flaws for label in flaw.labels} == {
        (True, path.stem, "fail")
    }
    assert all("model-written" in line for line in path.read_text("utf-8").splitlines())
    assert read_pack_flaws(Question(path.stem, "noul", "?", SourceLocation("questions/own.yaml"))) == []

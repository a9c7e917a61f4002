import pytest

from pytest_jev.core.changes import extract_acceptance_criteria
from pytest_jev.core.diffs import list_paths, parse_diff, strip_hunk_headers


@pytest.mark.parametrize(
    ("diff", "paths"),
    [
        ("--- a/x.py\n+++ b/x.py\n-a\n+b\n--- a/y.py\n+++ b/y.py\n+c\n", ["x.py", "y.py"]),
        ("--- /dev/null\n+++ x.py\t2027-01-02\n@@ -0,0 +1 @@\n+a\n", ["x.py"]),
        ("diff --git a/x.py b/x.py\r\n--- a/x.py\r\n+++ b/x.py\r\n@@ -1 +1 @@\r\n+a\r\n", ["x.py"]),
        ('diff --git "a/\\303\\251.py" "b/\\303\\251.py"\nold mode 100644\nnew mode 100755\n', ["é.py"]),
        ("diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- a\n+++ b\n", ["q.sql"]),
        ("-a\n+b\n", []),
    ],
)
def test_paths_are_parsed_from_pasted_diffs(diff, paths):
    assert list_paths(diff) == paths
    assert "".join(file.text for file in parse_diff(diff)) == diff


def test_moved_hunk_is_equal_without_headers():
    assert strip_hunk_headers("@@ -1 +1 @@ def a():\n+x\n") == strip_hunk_headers(
        "@@ -9 +9 @@ def b():\n+x\n"
    )


@pytest.mark.parametrize(
    ("description", "criteria"),
    [
        ("No heading\n- a", []),
        ("## Acceptance criteria\n- a\n- [x] b\n\n## Notes\n- c", ["a", "b"]),
        ("**Acceptance Criteria:**\n1. a\n2) b\n**Notes**\n- c", ["a", "b"]),
        ("Acceptance criteria\n---\n* a\n  goes on\n    - and on\n\nThanks", ["a goes on - and on"]),
        ("## ✅ Acceptance criteria (required)\n### Speed\n- a\n**Looks**\n- b\n# End\n- c", ["a", "b"]),
        ("## Acceptance criteria\n<!-- - one a line -->\n- [ ]\n- a", ["a"]),
        ("Acceptance criteria\n===\nIt loads.\nIt saves.", ["It loads.", "It saves."]),
    ],
)
def test_acceptance_criteria_formats_are_parsed(description, criteria):
    assert extract_acceptance_criteria(description) == criteria

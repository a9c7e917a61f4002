import pytest

from pytest_jev.labelling.excerpts import extract_excerpts

ADDED = "".join(f"+new {number}\n" for number in range(1, 101))
DIFF = (
    "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-one\n+two\n"
    "@@ -40,3 +40,2 @@ def view():\n before\n-check()\n after\n@@ -90 +88,0 @@\n-last\n"
    f"diff --git a/b.py b/b.py\n--- /dev/null\n+++ b/b.py\n@@ -0,0 +1,100 @@\n{ADDED}"
)


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("a.py:1", ["-one\n+two"]),
        ("a.py:41", [" before\n-check()\n after"]),
        ("a.py:89", ["-last"]),
        ("a.py:20", []),
        ("c.py:1", []),
        ("a.py", []),
    ],
)
def test_excerpt_is_hunk_at_location(location, expected):
    assert [text for _, text in extract_excerpts(DIFF, [location])] == expected


def test_long_hunk_is_cut_around_location():
    [(_, text)] = extract_excerpts(DIFF, ["b.py:50"])
    lines = text.splitlines()
    assert (lines[0], lines[5], lines[-1]) == ("+new 45", "+new 50", "[16 more lines in the diff below]")

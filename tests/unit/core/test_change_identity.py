import pytest

from pytest_jev.core.change_identity import ChangeIdentity, is_same_edit
from pytest_jev.core.subjects import Subject


def create_diff(*lines):
    return "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n" + "".join(f"{line}\n" for line in lines)


@pytest.mark.parametrize(
    ("subject_id", "title", "lines", "expected"),
    [
        ("c..d", "Renamed", ("-old", "+new", "+}", " context"), True),
        ("c..d", "Fix", ("-old", "+new", "+more"), True),
        ("c..d", "Fix", ("-old", "+newer"), True),
        ("pr-1", "Request title", ("-old", "+new", "+more"), True),
        ("c..d", "Stacked", ("-old", "+new", "+more"), False),
        ("pr-1", "Fix", ("-old", "+other"), False),
        ("c..d", "Fix", ("-new", "+old", "+}"), False),
    ],
)
def test_identity_includes_only_later_versions_of_change(subject_id, title, lines, expected):
    labelled = Subject("a..b", {"title": "Fix", "diff": create_diff("-old", "+new", "+}")})
    current = Subject(subject_id, {"title": title, "diff": create_diff(*lines)})
    assert ChangeIdentity.from_subject(labelled).includes(ChangeIdentity.from_subject(current)) == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [((" a", "-b", "+c"), True), ((" a", "-b", "+d"), False), (("+c", " a", "-b"), False)],
)
def test_stored_conversion_matches_only_its_edit(lines, expected):
    assert is_same_edit(create_diff("-a", "-b", "+a\r", "+c\r"), create_diff(*lines)) == expected

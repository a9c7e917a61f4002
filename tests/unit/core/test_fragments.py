"""Dividing a diff into fragments keeps every edit and its line number."""

import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.core.fragments import MAX_BRANCHING, Fragment, parse_hunks
from pytest_jev.core.locations import create_location

versions = st.lists(
    st.sampled_from(["a()", "b()", "  a()", "a(1)", "-- c", "++ d", "@@", "\\ e", ""]), max_size=40
)


def build_diff(old, new, path="x.py"):
    lines = difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")
    return f"diff --git a/{path} b/{path}\n" + "".join(f"{line}\n" for line in lines)


def list_edits(diff):
    edits = (edit for hunk in parse_hunks(diff) for edit in hunk.edits)
    return [(edit.line_number, *(line.text for line in edit.lines)) for edit in edits]


@given(versions, versions)
def test_edit_has_line_number_of_head_version_and_index_in_diff(old, new):
    diff = build_diff(old, new)
    for edit in (edit for hunk in parse_hunks(diff) for edit in hunk.edits):
        assert 1 <= edit.line_number <= max(len(new), 1)
        assert all(diff.split("\n")[line.index] == line.text for line in edit.lines)
        if edit.lines[-1].text.startswith("+"):
            assert new[edit.line_number - 1] == edit.lines[-1].text[1:]


@given(versions, versions)
def test_each_changed_line_is_in_exactly_one_piece(old, new):
    def list_changed_lines(diff):
        return [line for line in diff.split("\n")[3:] if line[:1] in ("+", "-") and line[1:].strip()]

    fragment = Fragment(parse_hunks(diff := build_diff(old, new)))
    pieces = [fragment] if fragment.is_minimal else fragment.split_evenly()
    lines = [line for piece in pieces for line in list_changed_lines(piece.format_diff())]
    assert sorted(lines) == sorted(list_changed_lines(diff))


@pytest.mark.parametrize(("count", "expected"), [(5, 5), (16, 16), (17, 5), (100, 10), (256, 16), (1000, 10)])
def test_split_has_fewest_pieces_for_fewest_rounds(count, expected):
    pieces = Fragment(parse_hunks(build_diff([], [f"x{n}" for n in range(count)]))).split_evenly()
    assert len(pieces) == expected <= MAX_BRANCHING


def test_reindented_or_reworded_line_stays_with_its_replacement():
    diff = build_diff(["check(user)", "assert x == 1"], ["try:", "  check(user)", "  log()", "  assert x"])
    assert list_edits(diff) == [
        (1, "+try:"),
        (2, "-check(user)", "+  check(user)"),
        (3, "+  log()"),
        (4, "-assert x == 1", "+  assert x"),
    ]


def test_moved_definition_is_no_removal_and_later_lines_keep_their_numbers():
    moved = ["def view():", "    check(user)"]
    diff = build_diff([*moved, "x = 1"], ["x = 1", "y = 2"]) + build_diff([], moved, "y.py")
    assert list_edits(diff) == [(2, "+y = 2"), (1, "+def view():"), (2, "+    check(user)")]


def test_location_is_printable_and_cannot_start_ci_command():
    location = create_location("::error::a\nb", 3, ["+\tx = '\x1b[2J##[error]'\r", "-" + "y" * 999] * 9, 0.1)
    assert str(location) == "./::error::a b:3"
    assert location.lines[0] == "+    x = '?[2J## [error]'"
    assert (len(location.lines), len(location.lines[1])) == (8, 161)

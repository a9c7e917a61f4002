"""Splitting a diff and planning requests lose no line and respect the engine's limits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.core.diffs import parse_diff, split_diff
from pytest_jev.core.errors import SourceLocation
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.core.questions import Question
from pytest_jev.core.subjects import Subject
from pytest_jev.core.tokens import estimate_tokens
from pytest_jev.engines.protocol import Limits
from pytest_jev.judging.batching import plan_requests

SMALL = Limits(context_tokens=1000, total_tokens=1500, part_tokens=1000, part_count=200)


def build_diff(files):
    """Return the diff of `files`: for each file a list of hunks, each a list of lines."""
    return "".join(
        f"diff --git a/{n}.py b/{n}.py\n--- a/{n}.py\n+++ b/{n}.py\n"
        + "".join("@@ -1 +1 @@\n" + "".join(f"{line}\n" for line in hunk) for hunk in hunks)
        for n, hunks in enumerate(files)
    )


def list_lines(diffs):
    bodies = ((file.paths, file.body) for diff in diffs for file in parse_diff(diff))
    return [(paths, line) for paths, body in bodies for line in body.split("\n") if line[:1] not in "@"]


def diffs(text):
    line = st.builds(str.__add__, st.sampled_from("+- "), text)
    hunks = st.lists(st.lists(line, min_size=1, max_size=30), min_size=1, max_size=3)
    return st.lists(hunks, min_size=1, max_size=4).map(build_diff)


SHORT = st.text('ab1 @+-"\\\r\x0cé字', max_size=12) | st.sampled_from(["diff --git a/x b/x", "-- a", "++ b"])
LONG = st.builds(str.__mul__, st.text('a7"\\\x01字😀', min_size=1, max_size=3), st.integers(1, 200))


@given(diffs(SHORT), st.integers(60, 400))
def test_split_keeps_each_line_under_its_file_in_order(diff, budget):
    assert list_lines(split_diff(diff, budget)) == list_lines([diff])


@given(diffs(SHORT | LONG), st.integers(60, 400))
def test_overlong_line_keeps_text_and_sign_and_parts_fit(diff, budget):
    def list_characters(diffs):
        return [(paths, line[0], each) for paths, line in list_lines(diffs) for each in line[1:]]

    parts = split_diff(diff, budget)
    assert list_characters(parts) == list_characters([diff])
    assert max(map(estimate_tokens, parts)) <= budget


def test_file_or_hunk_that_fits_is_not_split():
    hunk = ["+some words on a line"] * 10
    parts = split_diff(build_diff([[hunk], [hunk], [hunk, hunk, hunk]]), 130)
    assert [part.count("+some words") for part in parts] == [10] * 5


@pytest.mark.parametrize(("text", "tokens"), [("", 0), ("abcdef", 2), ("2027", 4), ("字字", 3), ([1], 2)])
def test_digits_and_other_scripts_count_more_tokens(text, tokens):
    assert estimate_tokens(text) == tokens


def build_plan(evidence, limits=SMALL, **instructions):
    subject = Subject("change", evidence)
    questions = [
        Question(id, "noul", text, SourceLocation(""), parts="worst") for id, text in instructions.items()
    ]
    return plan_requests(
        [query for each in questions for query in QueryBuilder(subject).build_queries(each)],
        subject.paths,
        limits,
    )


@given(diffs(SHORT | LONG), st.integers(1, 12))
def test_requests_respect_limits_and_each_question_reads_each_line(diff, count):
    plan = build_plan({"diff": diff}, **{f"q{n}": f"Is `diff` {'very ' * 50}good?" for n in range(count)})
    assert not plan.refused
    for request in plan.requests:
        assert request.tokens <= SMALL.total_tokens
        assert (
            estimate_tokens(request.evidence) + max(map(estimate_tokens, request.questions.values()))
            <= SMALL.context_tokens
        )
    for n in range(count):
        read = [request.evidence["diff"] for request in plan.requests if f"q{n}" in request.questions]
        assert "".join(line[1:] for _, line in list_lines(read)) == "".join(
            line[1:] for _, line in list_lines([diff])
        )


def test_diff_over_part_limit_is_split_although_it_fits():
    plan = build_plan(
        {"diff": build_diff([[["+some words"] * 20]] * 3)}, Limits(5000, 5000, 150, 9), q="`diff`?"
    )
    assert [request.part for request in plan.requests] == ["1/3", "2/3", "3/3"]


def test_diff_with_too_many_parts_is_refused():
    plan = build_plan(
        {"diff": build_diff([[["+some words"] * 900]])}, Limits(1000, 1000, 1000, 3), q="`diff`?"
    )
    assert plan.requests == []
    assert "limit of 3 parts" in plan.refused["q"]


def test_oversized_file_list_is_named_as_cause():
    plan = build_plan({"diff": build_diff([[["+a"]]] * 300)}, q="`diff`?")
    assert "the names of 300 files" in plan.refused["q"]


def test_oversized_evidence_or_question_affects_only_its_query():
    evidence = {"title": "Short", "description": "word " * 2000, "diff": build_diff([[["+a"]]])}
    wording = {"a": "`title`?", "b": "`description`?", "c": "`diff`?", "d": "`title`? " + "word " * 2000}
    plan = build_plan(evidence, **wording)
    assert sorted(plan.refused) == ["b", "d"]
    assert sorted(key for request in plan.requests for key in request.questions) == ["a", "c"]

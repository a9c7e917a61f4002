"""Properties of reading an answer and of the decision rule."""

from copy import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.core.answers import Answer, NoGrade, read_answer
from pytest_jev.core.errors import SourceLocation
from pytest_jev.core.queries import Query
from pytest_jev.core.questions import NO, YES, Question
from pytest_jev.core.thresholds import Rule
from pytest_jev.core.verdicts import ReasonCode, Verdict, decide_verdict

RANK = [Verdict.FAIL, Verdict.HELD, Verdict.PASS]
hundredths = st.integers(0, 100)
rules = st.tuples(hundredths, hundredths).map(lambda pair: Rule(max(pair) / 100, min(pair) / 100))
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["noul", "choice", "score", "0", "1"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["type", "noul", "choice", "score", "probabilities", "confidence", "0", "1"]),
            inner,
        )
    ),
)


def create_query(acceptable=YES, parts="worst"):
    return Query(
        Question("q", "noul", "?", SourceLocation(""), parts=parts),
        options=(YES, NO),
        acceptable=frozenset({acceptable}),
    )


def create_answer(n):
    return read_answer({"type": "noul", "noul": n / 100}, "noul", (YES, NO))


@given(json_values, st.sampled_from(["noul", "choice", "score"]))
def test_any_json_is_probability_or_no_grade(raw, kind):
    options = (YES, NO) if kind == "noul" else ("0", "1")
    answer = read_answer(raw, kind, options)
    assert isinstance(answer, NoGrade) or 0 <= answer.compute_p(options[:1]) <= 1


@given(hundredths, hundredths, hundredths)
def test_thresholds_are_exact_for_either_expected_answer(n, a, b):
    rule = Rule(max(a, b) / 100, min(a, b) / 100)
    expected = Verdict.PASS if n >= max(a, b) else Verdict.FAIL if n < min(a, b) else Verdict.HELD
    assert decide_verdict(create_query(YES), rule, [[create_answer(n)]]).verdict is expected
    assert decide_verdict(create_query(NO), rule, [[create_answer(100 - n)]]).verdict is expected


@given(st.lists(hundredths, min_size=1), hundredths, rules)
def test_extra_part_never_raises_worst_or_lowers_best(percentages, extra, rule):
    def compute_rank(parts, percentages):
        return RANK.index(
            decide_verdict(create_query(parts=parts), rule, [list(map(create_answer, percentages))]).verdict
        )

    assert compute_rank("worst", [*percentages, extra]) <= compute_rank("worst", percentages)
    assert compute_rank("best", [*percentages, extra]) >= compute_rank("best", percentages)


@given(
    st.lists(st.lists(hundredths.map(create_answer) | st.just(NoGrade("lost")))),
    rules,
    st.sampled_from(["worst", "best"]),
)
def test_p_requires_an_answer_for_every_part_and_repeat(repeats, rule, parts):
    is_complete = repeats and all(each and all(isinstance(part, Answer) for part in each) for each in repeats)
    result = decide_verdict(create_query(parts=parts), rule, repeats)
    assert (result.verdict is not Verdict.NO_GRADE) == (result.p is not None) == bool(is_complete)


@pytest.mark.parametrize(("min_confidence", "verdict"), [(0.7, Verdict.HELD), (0.6, Verdict.FAIL)])
def test_fail_under_min_confidence_is_held(min_confidence, verdict):
    rule = replace(Rule(0.9, 0.5), min_confidence=min_confidence)
    assert decide_verdict(create_query(), rule, [[create_answer(20)]]).verdict is verdict


def test_configuration_error_outranks_other_causes_of_no_grade():
    repeats = [[NoGrade("timeout")], [NoGrade("invalid key", misconfigured=True)]]
    result = decide_verdict(create_query(), Rule(0.9, 0.5), repeats)
    assert (result.reason, result.reason_code) == ("invalid key", ReasonCode.MISCONFIGURED)

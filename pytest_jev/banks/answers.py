"""Describes a result in the question author's terms, for evaluations, prompts and the review table."""

from collections.abc import Mapping
from functools import partial

from pytest_jev.core.questions import FieldExpect
from pytest_jev.core.records import RECORDED, SUPPLIED, WAIVED
from pytest_jev.core.serialization import format_line
from pytest_jev.core.verdicts import Result, Verdict
from pytest_jev.sources.evaluations import EvaluatedAnswer


def get_displayed_verdict(result: Result) -> str:
    if result.waiver:
        return WAIVED
    if result.question.expect is None and result.verdict is Verdict.PASS:
        return RECORDED
    return (
        SUPPLIED if result.query.is_supplied and result.verdict is Verdict.PROPOSED else result.verdict.value
    )


def describe_result(result: Result) -> EvaluatedAnswer:
    question, answer, verdict = result.question, result.answer, get_displayed_verdict(result)
    p = None if result.p is None or question.expect is None else round(result.p, 4)
    if answer is None:
        return EvaluatedAnswer(verdict, p, result.selected_option or None)  # a composite's grade
    format_option = partial(question.format_option, briefly=True)
    is_estimate = answer.confidence is not None  # code and chat models give no probabilities
    return EvaluatedAnswer(
        verdict,
        p,
        format_option(answer.selected_option),
        description=_get_description(result, answer.selected_option),
        expected=None if p is None else _format_expected(result),
        agrees=None if p is None else answer.selected_option in result.query.acceptable,
        confidence=None if answer.confidence is None else round(answer.confidence, 4),
        probabilities={format_option(k): round(v, 4) for k, v in answer.probabilities.items()}
        if is_estimate
        else None,
    )


def format_distribution(answer: EvaluatedAnswer) -> str:
    """Return the probabilities of `answer` and its confidence on one line, or "" if it has none."""
    if not answer.probabilities:
        return ""
    distribution = ", ".join(f"{option} {p:g}" for option, p in answer.probabilities.items())
    return format_line(f"{distribution} (confidence {answer.confidence:g})")


def _get_description(result: Result, option: str) -> str | None:
    """Return the text that the criteria give for `option`, if any."""
    criteria = result.query.payload.get("criteria")
    if isinstance(criteria, Mapping):
        description = criteria.get(option)
    else:
        description = (
            criteria[int(option)] if isinstance(criteria, list | tuple) and option.isdigit() else None
        )
    return None if description in (None, "") else format_line(description, 200)


def _format_expected(result: Result) -> str:
    """Return the acceptable options, or the record's own level where `within` widens it."""
    query, expect = result.query, result.question.expect
    if isinstance(expect, FieldExpect) and expect.within and query.subject and not query.item:
        level = format_line(query.subject.evidence.get(expect.field))
        return level if expect.levels else f"level {level}"
    acceptable = (option for option in query.options if option in query.acceptable)
    return " or ".join(result.question.format_option(option, briefly=True) for option in acceptable)

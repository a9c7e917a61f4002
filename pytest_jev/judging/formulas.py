"""Computes a composite whose p is returned by the project's own function."""

import sys
from collections.abc import Mapping, Sequence
from copy import replace
from decimal import Decimal
from numbers import Real
from pathlib import Path

from pytest_jev.core.answers import round_probability
from pytest_jev.core.errors import InputError
from pytest_jev.core.findings import Finding, build_finding
from pytest_jev.core.questions import Question
from pytest_jev.core.serialization import format_line
from pytest_jev.core.thresholds import Rule
from pytest_jev.core.verdicts import Result, classify_probability, combine_results
from pytest_jev.judging.code_questions import call_function, import_function
from pytest_jev.parsers.formula_source import list_module_paths

type Results = Mapping[str, Sequence[Result]]


def decide_composite(question: Question, rule: Rule, results: Results, root: Path) -> Result:
    """Return the result of the composite `question`: its formula if it has one, else its weighted mean."""
    if not question.call:
        return combine_results(question, rule, results)
    return combine_results(
        question, rule, results, lambda repeat: _call_formula(question, results, repeat, root)
    )


def _call_formula(question: Question, results: Results, repeat: int, root: Path) -> float:
    _check_module_path(question.call, root)
    findings = {id: _build_repeat_finding(results[id], repeat) for id in question.weights}
    value = call_function(question.call, root, findings, question.args)
    if not (isinstance(value, Real | Decimal) and 0 <= round_probability(float(value)) <= 1):
        text = format_line(repr(value), 40)
        raise InputError(f"{question.call} returned {text}; make it return a number from 0 to 1")
    return float(value)


def _check_module_path(call: str, root: Path) -> None:
    """Raise InputError if Python imports another module than the one whose source was hashed."""
    import_function(call, root)
    module = call.partition(":")[0]
    path = Path(getattr(sys.modules[module], "__file__", None) or module)
    if not any((root / each).resolve() == path.resolve() for each in list_module_paths(module)):
        raise InputError(f"{call} is imported from {path}, not from the project's root; rename the module")


def _build_repeat_finding(results: Sequence[Result], repeat: int) -> Finding:
    """Return the finding of a member with the p and the verdict that it had in `repeat`."""
    return build_finding([_select_repeat(result, repeat) for result in results])


def _select_repeat(result: Result, repeat: int) -> Result:
    if len(set(result.samples)) < 2:
        return result
    p, rule = result.samples[repeat], result.rule
    return replace(result, p=p, verdict=classify_probability(p, rule.pass_threshold, rule.fail_threshold))

"""Calls the project's own functions: those that answer code questions and those that mutate a subject."""

import copy
import importlib
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from pytest_jev.core.answers import Answer, NoGrade, create_certain_answer
from pytest_jev.core.errors import InputError
from pytest_jev.core.queries import Query
from pytest_jev.core.questions import NO, YES
from pytest_jev.core.serialization import JsonValue, format_line

type Mask = Callable[[str], str]


def import_function(call: str, root: Path) -> Callable[..., object]:
    """Return the function that `call`, a `module:function`, names. `root` is added to the import path."""
    module, _, name = call.partition(":")
    if str(root) not in sys.path:
        sys.path.append(str(root))
    try:
        function: Callable[..., object] = getattr(importlib.import_module(module), name)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # pytest.skip and sys.exit raise no Exception
        fix = "put the module at the project's root, or install it"
        raise InputError(f"{call} cannot be loaded ({_format_error(error, str)}); {fix}") from None
    return function


def call_function(
    call: str, root: Path, evidence: object, args: Mapping[str, JsonValue] | None = None, mask: Mask = str
) -> object:
    """Call `call` on a copy of `evidence`. An exception becomes an `InputError`, with `mask` applied."""
    function = import_function(call, root)
    try:
        return function(copy.deepcopy(evidence), **args or {})
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise InputError(f"{call} raised {_format_error(error, mask)}; fix the function") from None


def answer_code_query(query: Query, root: Path, mask: Mask) -> Answer | NoGrade:
    """Call the function of `query` on its unmasked evidence. `mask` is applied to any text that results."""
    question = query.question
    evidence = {**query.evidence, "item": query.element} if question.for_each else query.evidence
    try:
        value = call_function(question.call, root, evidence, question.args, mask)
    except InputError as error:
        return NoGrade(str(error))
    if not isinstance(value, bool):
        text = format_line(mask(repr(value)), 40)
        return NoGrade(f"{question.call} returned {text}; make it return True or False")
    return create_certain_answer(YES if value else NO, (YES, NO))


def _format_error(error: BaseException, mask: Mask) -> str:
    return format_line(mask(f"{type(error).__name__}: {error}"), 200)

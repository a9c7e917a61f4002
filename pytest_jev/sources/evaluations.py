"""The `evaluation` entry that `annotate` and `revise` store in a bank's record."""

from collections.abc import Mapping
from copy import replace

import msgspec
from msgspec import UNSET, Struct, UnsetType

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.questions import match_option
from pytest_jev.core.serialization import JsonValue, format_line, format_value
from pytest_jev.storage.filesystem import check_version

EVALUATION = "evaluation"
VERSION = 1

type Scalar = bool | int | str


class EvaluatedAnswer(Struct, frozen=True, omit_defaults=True):
    verdict: str
    p: float | None = None
    answer: str | None = None
    description: str | None = None  # of the selected option or level
    expected: str | None = None
    agrees: bool | None = None  # None unless the answer is compared with an expected value
    confidence: float | None = None
    probabilities: dict[str, float] | None = None


class SuppliedValue(Struct, frozen=True):
    """Marks the value of a field as written by `annotate --backfill`."""

    value: Scalar | dict[str, Scalar]  # by element under for_each
    confidence: float
    model: str

    def match_value(self, actual: JsonValue) -> SuppliedValue | None:
        """Return the part of the mark that the field's `actual` value still equals. The rest is authored."""
        if not isinstance(self.value, dict):
            return self if _is_same_option(actual, self.value) else None
        elements = actual if isinstance(actual, Mapping) else {}
        kept = {
            item: value for item, value in self.value.items() if _is_same_option(elements.get(item), value)
        }
        return replace(self, value=kept) if kept else None


class Evaluation(Struct, frozen=True, kw_only=True):
    """Stored format, in this key order."""

    version: int = VERSION
    rubric: str
    model: str = ""
    evidence: str = ""
    run: str
    verdict: str = ""
    answers: dict[str, EvaluatedAnswer] = {}
    flags: list[str] = []
    composites: dict[str, EvaluatedAnswer] = {}
    revision_passes: int = 0
    escalated: bool | UnsetType = UNSET
    incomplete: bool | UnsetType = UNSET  # the engine gave no answer to some advisory question
    supplied: dict[str, SuppliedValue] | UnsetType = UNSET  # by field


def is_evaluation(value: JsonValue) -> bool:
    """Return whether `value` is empty or a stored evaluation, and not a user's field of the same name."""
    if isinstance(value, dict) and {"version", "rubric", "run"} <= value.keys():
        return True
    return value in (None, "", {})


def decode_evaluation(value: JsonValue, location: SourceLocation) -> Evaluation | None:
    """Decode a `value` that `is_evaluation` accepts. Raise InputError if it is invalid or too new."""
    if not isinstance(value, dict) or not value:
        return None
    check_version(value.get("version"), VERSION, location)
    try:
        return msgspec.convert(value, Evaluation, strict=False)
    except msgspec.ValidationError as error:
        message = (
            f'"{EVALUATION}" is invalid ({format_line(str(error), 200)}); correct it, or restore it with git'
        )
        raise InputError(message, location) from None


def _is_same_option(actual: JsonValue, value: Scalar) -> bool:
    """Compare as the audit does, since a spreadsheet may save true as TRUE and 2 as 2.0."""
    return match_option(actual, (format_value(value),)) is not None

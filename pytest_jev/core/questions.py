"""A question's definition, independent of any subject."""

import keyword
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Literal

from msgspec import Struct

from pytest_jev.core.errors import SourceLocation
from pytest_jev.core.evidence_paths import EvidencePath, parse_paths
from pytest_jev.core.hunk_specs import HunkSpec, infer_hunk_spec
from pytest_jev.core.keys import FunctionName, Key, NonEmptyTexts, Prose, SelectingPatterns
from pytest_jev.core.serialization import JsonObject, JsonValue, compute_hash, format_line, format_value

# A composite is computed from other questions, and a review is always decided by a person.
type QuestionType = Literal["noul", "choice", "score", "code", "composite", "review"]
type Parts = Literal["worst", "best"]
type HunksKey = HunkSpec | bool  # true infers the spec from the wording
type ControlAction = Literal["drop", "swap", "set", "append", "call"]
YES, NO = "true", "false"
FIXTURE = "fixture"  # as `subjects`: only Python code asks the questions
DEFAULT_EVIDENCE = ("title", "description", "diff")

_BOOLEAN_OPTIONS = {YES: YES, "yes": YES, NO: NO, "no": NO}
_QUOTED = re.compile(r"`([^`\n]+)`")
_CODE_WORDS = {*keyword.kwlist, "eval", "exec", "print", "true", "false", "null", "catch", "sleep"}


class FieldExpect(Struct, frozen=True):
    """The expected answer is a field of each record."""

    field: Annotated[str, Key("The field that holds the expected answer. It is never sent to the model.")]
    levels: Annotated[
        tuple[str, ...], Key("For a score: the field's value at each level, lowest first.")
    ] = ()
    within: Annotated[int, Key("For a score: the tolerance, in levels.", maximum=8)] = 0
    min_confidence: Annotated[
        float, Key("The confidence required to propose a value for an empty or absent field.")
    ] = 0.5


class Control(Struct, frozen=True):
    """A mutation of a subject, which tests whether a question detects it."""

    action: ControlAction
    target: str  # a field, or module:function
    value: JsonValue = None

    def __str__(self) -> str:
        return f"{self.action} {self.target}"


class Question(Struct, frozen=True, dict=True):
    id: str
    type: Annotated[
        QuestionType,
        Key(
            "noul: yes or no. choice: one of several options. score: a level. code: answered by Python.",
            choices=("noul", "choice", "score", "code"),
        ),
    ]
    instructions: Annotated[Prose, Key("The question, in quotes. Name its evidence in `backticks`.")]
    location: SourceLocation
    criteria: JsonObject | Sequence[JsonValue] | None = None  # options and their meanings, or levels
    expect: frozenset[str] | FieldExpect | None = frozenset({YES})  # acceptable options; None is `any`
    evidence: Annotated[tuple[str, ...], Key("The evidence to send, instead of that in backticks.")] = ()
    paths: Annotated[SelectingPatterns, Key("Skip the question unless a changed file matches.")] = ()
    parts: Annotated[Parts | None, Key("Which answer counts when a diff is split into parts.")] = None
    isolate: Annotated[bool, Key("Ask in a separate request, with only its own evidence and paths.")] = False
    only_if: Annotated[str, Key("The id of a yes-or-no question. Skip this one when that is a no.")] = ""
    when: Annotated[
        Mapping[str, NonEmptyTexts], Key("Skip records whose field has none of these values.")
    ] = {}
    for_each: Annotated[str, Key("Ask once per element of this evidence, which is called `item`.")] = ""
    notes: Annotated[str, Key("With for_each: the field with a `note` on each element.")] = ""
    criteria_from: str = ""  # the field that holds each record's options
    call: Annotated[FunctionName, Key("For type code: the function that answers, given the evidence.")] = ""
    args: Annotated[JsonObject, Key("For type code: keyword arguments for the function.")] = {}
    weights: Mapping[str, float] = {}  # of a composite's members; each is 1 if `call` is its formula
    grades: Mapping[str, float] = {}  # of a composite: the lower bound of each
    source_hash: str = ""  # of a composite's formula
    control: Annotated[Control | None, Key("How `pytest-jev probe` mutates a subject.")] = None
    accept: Annotated[tuple[str, ...], Key("The codes of accepted `pytest-jev lint` findings.")] = ()
    help: Annotated[str, Key("How to fix a fail or a hold. It is shown with one, and never sent.")] = ""
    hunks: Annotated[HunksKey, Key("How the embedded engine reads the diff; false for the unified diff.")] = (
        True
    )
    # From the top level of the question's file.
    bank: str = ""  # the `subjects` glob; empty for the change
    sources: Mapping[str, str] = {}
    glossary: Mapping[str, str] = {}
    settings: JsonObject = {}  # of an inline claim: its own keys of `Rule`

    @cached_property
    def text(self) -> str:
        return format_line(self.instructions)

    @property
    def needs_engine(self) -> bool:
        return self.type in ("noul", "choice", "score")

    @property
    def is_isolated(self) -> bool:
        """Whether it needs a separate request. Notes would reveal the answers to other questions."""
        return self.isolate or bool(self.notes)

    @property
    def evidence_names(self) -> set[str]:
        """Every name whose content may be shown to the model."""
        return {
            *self.required_evidence,
            *self.mentioned_evidence,
            self.for_each,
            self.notes,
            self.criteria_from,
        } - {""}

    @cached_property
    def required_evidence(self) -> tuple[str, ...]:
        """The evidence that a grade requires.

        A plain word in backticks counts as evidence, so that a typo or a hook that supplied nothing
        cannot make the model answer without it.
        """
        if self.evidence:
            return self.evidence
        quoted = _QUOTED.findall(format_value(self.instructions))
        words = (word for word in quoted if word not in _CODE_WORDS and word not in self.instruction_keys)
        return self._remove_item_names([word for word in words if re.fullmatch(r"[a-z][a-z0-9_]*", word)])

    @cached_property
    def mentioned_evidence(self) -> tuple[str, ...]:
        """All text in backticks, such as `files[0]`: evidence if the subject has it, else code."""
        quoted = _QUOTED.findall(format_value([self.instructions, self.criteria]))
        return self._remove_item_names([*quoted, *(re.split(r"[.\[]", text)[0] for text in quoted)])

    @cached_property
    def instruction_keys(self) -> frozenset[str]:
        """The keys of structured `instructions`. Their values are sent with the question itself."""
        return frozenset(_iter_keys(self.instructions))

    @cached_property
    def evidence_paths(self) -> tuple[EvidencePath, ...]:
        """The paths in backticks, except those into `instructions` itself."""
        paths = parse_paths([self.instructions, self.criteria])
        return tuple(dict.fromkeys(path for path in paths if path.root not in self.instruction_keys))

    @cached_property
    def required_paths(self) -> tuple[EvidencePath, ...]:
        """The paths whose root must be a field of the record. In a change, such a root may be code."""
        if self.evidence or not self.bank:
            return ()
        paths = (path for path in parse_paths(self.instructions) if path in self.evidence_paths)
        return tuple(path for path in paths if not path.is_code and self._remove_item_names([path.root]))

    @cached_property
    def options(self) -> tuple[str, ...]:
        if self.type == "choice":
            return tuple(map(str, self.criteria or ()))
        return tuple(map(str, range(len(self.criteria or ())))) if self.type == "score" else (YES, NO)

    @property
    def asks_about_diff_flaw(self) -> bool:
        """Whether a yes to any part of the diff, read without other evidence, decides the question."""
        return (
            (self.type, self.expect, self.parts) == ("noul", frozenset({NO}), "worst")
            and self.required_evidence == ("diff",)
            and not self.for_each
        )

    @cached_property
    def hunk_spec(self) -> HunkSpec | None:
        """The spec in `hunks`, or else the one that the wording implies, if any."""
        if isinstance(self.hunks, HunkSpec):
            return self.hunks
        if (
            self.hunks
            and self.asks_about_diff_flaw
            and isinstance(self.instructions, str)
            and not self.criteria
        ):
            return infer_hunk_spec(self.instructions)
        return None

    @cached_property
    def payload(self) -> JsonObject:
        criteria = {} if self.criteria is None else {"criteria": self.criteria}
        return {"type": self.type, "instructions": self.instructions, **criteria}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that affects p. Stored format: the keys and their order must not change."""
        expect: JsonValue
        if isinstance(self.expect, FieldExpect):
            expect = [self.expect.field, self.expect.levels, self.expect.within]
        else:
            expect = "any" if self.expect is None else sorted(self.expect)
        inputs: JsonObject = {
            "wire": self.payload,
            "expect": expect,
            "evidence": sorted(self.evidence),
            "isolate": (self.paths,) if self.isolate else None,
            "parts": self.parts,
            "for_each": self.for_each,
            "notes": self.notes,
            "glossary": self.for_each and dict(self.glossary),
            "criteria_from": self.criteria_from,
            "call": self.call,
            "args": dict(self.args),
        }
        return compute_hash({key: value for key, value in inputs.items() if value})

    def format_option(self, option: str, *, briefly: bool = False) -> str:
        """Return `option` in the terms that the question defines."""
        if self.type == "choice":
            return option
        if self.type != "score":
            return "yes" if option == YES else "no"
        if isinstance(self.expect, FieldExpect) and self.expect.levels:
            return self.expect.levels[int(option)]
        meaning = format_line(list(self.criteria or ())[int(option)], 80)
        return f"level {option}" if briefly else f"level {option} ({meaning})"

    def _remove_item_names(self, names: list[str]) -> tuple[str, ...]:
        item_names = ("item", "note") if self.notes else ("item",) if self.for_each else ()
        return tuple(name for name in dict.fromkeys(names) if name not in item_names)


def match_option(value: JsonValue, options: tuple[str, ...]) -> str | None:
    """Return the option that `value` spells, or None: B for "b ", 2 for 2.0, true for yes."""
    word = format_value(value).strip()
    if word in options:
        return word
    word, normalized = _normalize_option(word), [_normalize_option(option) for option in options]
    if word not in normalized and all(option in _BOOLEAN_OPTIONS for option in normalized):
        word = {"y": YES, "1": YES, "n": NO, "0": NO, **_BOOLEAN_OPTIONS}.get(word, word)
        normalized = [_BOOLEAN_OPTIONS[option] for option in normalized]
    return options[normalized.index(word)] if normalized.count(word) == 1 else None


def _iter_keys(value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _iter_keys(child)


def _normalize_option(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)  # 1.000 may be a thousand

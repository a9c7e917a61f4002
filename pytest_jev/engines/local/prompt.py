"""The text that the model reads. Any change here needs a new `pins.PROMPT_VERSION`."""

import re
import string
from collections.abc import Mapping

import msgspec
from msgspec import Struct

from pytest_jev.core.diffs import FileDiff, parse_diff
from pytest_jev.core.serialization import JsonValue, format_value
from pytest_jev.engines.local.errors import RequestError

SYSTEM = (
    "You are a careful reviewer. Read the evidence, then answer the question about it. "
    "In a diff, lines that start with - were removed and lines that start with + were added."
)
CODE_SYSTEM = (
    "You are a careful code reviewer. Read the code, then answer the question about it. Answer Yes or No."
)
YES_NO = ("Yes", "No")
LETTERS = tuple(string.ascii_uppercase)

_LINE_RANGES = re.compile(r"^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@", re.M)
_REDUNDANT_HEADERS = re.compile(
    r"^(?:diff --git |--- |\+\+\+ |index |(?:new|deleted) file mode 100644).*\n?", re.M
)


class NoulPayload(Struct, frozen=True, tag="noul"):
    instructions: object = None
    criteria: dict[str, object] | None = None


class ChoicePayload(Struct, frozen=True, tag="choice"):
    criteria: dict[str, object]
    instructions: object = None


class ScorePayload(Struct, frozen=True, tag="score"):
    criteria: list[object]
    instructions: object = None


class ContrastPayload(Struct, frozen=True, tag="contrast"):
    """A yes/no question that is put to both sides of an excerpt."""

    instructions: str
    head: str = ""  # the id of a head that a calibration fitted


type Payload = NoulPayload | ChoicePayload | ScorePayload


class Context(Struct, frozen=True):
    """The part of a prompt that its questions share."""

    system: str
    sections: list[str]  # each is tokenized and cached separately
    prefix: str = ""  # constant text before the sections


class Prompt(Struct, frozen=True):
    """One question, and the words that may answer it, in the order of its options."""

    text: str
    labels: tuple[str, ...]


def decode_payload(name: str, payload: object) -> Payload | ContrastPayload:
    """Decode the question `name` of a request."""
    try:
        question: Payload | ContrastPayload = msgspec.convert(payload, Payload | ContrastPayload)
    except msgspec.ValidationError as error:
        raise RequestError(
            f'question "{name}": the embedded engine answers a noul, a choice with a mapping of criteria '
            f"or a score with a list ({error})"
        ) from None
    if isinstance(question, NoulPayload) and not (question.instructions or question.criteria):
        raise RequestError(f'question "{name}": a noul needs instructions or criteria')
    if isinstance(question, ChoicePayload | ScorePayload) and not 1 <= len(question.criteria) <= len(LETTERS):
        raise RequestError(
            f'question "{name}": the embedded engine takes 1 to {len(LETTERS)} options or levels, and this '
            f"question has {len(question.criteria)}; change the question or use a hosted engine"
        )
    return question


def render_evidence(evidence: Mapping[str, JsonValue]) -> Context:
    """Render `evidence`, with a new section at the diff: the text before it is the same for every part."""
    sections = [""]
    for name, value in evidence.items():
        text = format_value(value)
        if name == "diff" and isinstance(value, str):
            text = compact_diff(value)
            sections.append("")
        text = text.removesuffix("\n")
        sections[-1] += f"<{name}>\n{text}\n</{name}>\n"
    sections[-1] += "Question:"
    return Context(SYSTEM, [section for section in sections if section])


def render_question(question: Payload) -> Prompt:
    lines = [_format_field(question.instructions).strip()] if question.instructions else []
    if isinstance(question, NoulPayload):
        meanings = [(question.criteria or {}).get(key) for key in ("true", "false")]
        lines += [
            f"{label}: {_format_field(text)}" for label, text in zip(YES_NO, meanings, strict=True) if text
        ]
        return Prompt(" " + "\n".join([*lines, "Answer Yes or No."]), YES_NO)
    if isinstance(question, ChoicePayload):
        options = [
            f"{name}: {_format_field(text)}" if text else name for name, text in question.criteria.items()
        ]
    else:
        options = [_format_field(level) for level in question.criteria]
    lines = lines or ["Which fits best?"]
    lines += [f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False)]
    return Prompt(" " + "\n".join([*lines, "Answer with one letter."]), LETTERS[: len(options)])


def render_code(code: str) -> Context:
    """Render one side of an excerpt."""
    return Context(CODE_SYSTEM, [f"{code}\n"], prefix="<code>\n")


def render_code_question(question: str) -> Prompt:
    return Prompt(f"</code>\n{question}", YES_NO)


def compact_diff(diff: str) -> str:
    """Return `diff` with each file named once, and without line numbers. Every line of a hunk stays."""
    return "".join(_format_heading(file) + _LINE_RANGES.sub("@@", file.body) for file in parse_diff(diff))


def _format_field(value: object) -> str:
    return format_value(msgspec.to_builtins(value))


def _format_heading(file: FileDiff) -> str:
    if not file.paths:
        return file.header
    kind = "File"
    if re.search(r"^(?:--- /dev/null|new file mode)", file.header, re.M):
        kind = "New file"
    elif re.search(r"^(?:\+\+\+ /dev/null|deleted file mode)", file.header, re.M):
        kind = "Deleted file"
    return f"{kind}: {' -> '.join(file.paths)}\n{_REDUNDANT_HEADERS.sub('', file.header)}"

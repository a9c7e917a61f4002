"""Reads a questions file."""

import re
from collections.abc import Mapping
from copy import replace
from itertools import pairwise
from typing import Annotated, cast

from msgspec import Struct

from pytest_jev.core.errors import suggest_name
from pytest_jev.core.hunk_specs import HunkSpec, Regex
from pytest_jev.core.keys import FunctionName, Key, Patterns, Prose, SelectingPatterns
from pytest_jev.core.questions import (
    FIXTURE,
    NO,
    YES,
    Control,
    ControlAction,
    FieldExpect,
    HunksKey,
    Question,
    match_option,
)
from pytest_jev.core.scanning import compile_lazily
from pytest_jev.core.serialization import JsonObject, JsonValue, format_line
from pytest_jev.core.subjects import CHANGE_EVIDENCE, match_paths
from pytest_jev.core.thresholds import WEAKENED
from pytest_jev.parsers.specs import TEXTS_SCHEMA, build_schema, read_keys, read_record, register_reader
from pytest_jev.parsers.yaml_nodes import Node

ID_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,79}"
_FUNCTION_PATTERN = r"^[\w.]+:\w+$"
_CONJUNCTION = compile_lazily(r"(?:and|or|but|so|yet|which|because|though|although|while|unless|even|then) ")
_THRESHOLD_KEY = compile_lazily(r"th?resh?h?olds?|pass|fail|gate", re.I)
_ONE_PAIR: JsonObject = {"type": "object", "minProperties": 1, "maxProperties": 1}


class QuestionFileSpec(Struct, frozen=True):
    questions: Annotated[Node, Key("The questions, by id. Ids are unique across files.")]
    subjects: Annotated[str, Key("A glob of files whose records are judged, or `fixture` for Python.")] = ""
    evidence: Annotated[
        Mapping[str, str], Key("Evidence read from files, by name. A path may hold {dir}, {stem} or {FIELD}.")
    ] = {}
    glossary: Annotated[Mapping[str, str], Key("The meanings of codes in for_each items and notes.")] = {}


class QuestionSpec(Struct, frozen=True):
    """The keys of a question whose format depends on its type. The others are fields of `Question`."""

    criteria: Annotated[
        Node | None,
        Key(
            "A choice's options with their meanings, or {field: NAME} for each record's own; a score's "
            "levels, lowest first; or what true and false mean for a noul.",
            schema={"type": ["object", "array"]},
        ),
    ] = None
    expect: Annotated[
        Node | None,
        Key(
            "What is acceptable: true (the default) or false, a choice's options, a score's lowest level "
            "counted from 0, {field: NAME}, or `any` to judge nothing."
        ),
    ] = None


class _ControlSpec(Struct, frozen=True):
    drop: Annotated[str, Key("Empty this field.")] = ""
    swap: Annotated[str, Key("Take this field from another subject.")] = ""
    set: Annotated[Node | None, Key("Give one field this value.", schema=_ONE_PAIR)] = None
    append: Annotated[Node | None, Key("Append this text to one field.", schema=_ONE_PAIR)] = None
    call: Annotated[Node | None, Key("module:function, which returns the mutated evidence.")] = None


def read_questions(file: Node) -> list[Question]:
    if file.is_null:
        raise file.create_error('the file is empty; start it with "questions:", or delete it')
    nodes = read_keys(file, QuestionFileSpec)
    spec = read_record(QuestionFileSpec, nodes)
    for name in spec.evidence:
        if name in CHANGE_EVIDENCE and not spec.subjects:
            raise nodes["evidence"].create_error(
                f'"{name}" is already part of every change; choose another name'
            )
    if not spec.questions.read_mapping():
        raise spec.questions.create_error(
            "there are no questions here; indent them under it, or delete the file"
        )
    bank = FIXTURE if spec.subjects.lower() == FIXTURE else _normalize_path(spec.subjects)
    sources = {name: _normalize_path(path) for name, path in spec.evidence.items()}
    return [
        replace(read_question(id, node), bank=bank, sources=sources, glossary=spec.glossary)
        for id, node in spec.questions.read_mapping().items()
    ]


def read_question(id: str, node: Node) -> Question:
    check_id(id, node)
    for key, value in node.read_mapping().items():
        if _THRESHOLD_KEY.fullmatch(key):
            fix = 'write "pass:", "fail:" and "gate:" under this id in the thresholds file'
            raise value.create_error(f'unknown key "{key}"; {fix}')
    nodes = read_keys(node, Question, QuestionSpec)
    spec = read_record(QuestionSpec, nodes)
    question = _add_criteria(read_record(Question, nodes, id=id, location=node.location), spec.criteria, node)
    expect = _read_expect(question, spec.expect, node)
    if (question.type == "code") != bool(question.call) or ("args" in nodes and question.type != "code"):
        raise node.create_error(
            '"type: code" and "call: module:function" go together, and "args" goes with them'
        )
    if question.notes and not question.for_each:
        raise nodes["notes"].create_error('"notes" are given per element; add "for_each"')
    parts = question.parts or ("worst" if expect in (None, frozenset({NO})) else None)
    question = replace(question, expect=expect, parts=parts, accept=tuple(map(str.lower, question.accept)))
    if isinstance(question.hunks, HunkSpec) and not question.asks_about_diff_flaw:
        raise nodes["hunks"].create_error(
            '"hunks" is for a noul about `diff` alone, with "expect: false" and "parts: worst"'
        )
    return question


def check_id(id: str, node: Node) -> None:
    if not re.fullmatch(ID_PATTERN, id) or id == WEAKENED:
        raise node.create_error(
            f'"{id[:40]}" cannot be an id; use up to 80 letters, digits, "_", "-" and "."'
        )


@register_reader(Patterns, TEXTS_SCHEMA)
def _read_patterns(node: Node) -> tuple[str, ...]:
    patterns = tuple(re.sub(r"^\./", "/", text) for text in node.read_texts())
    for pattern in patterns:
        if re.search(r"\\[\w*]|\{.*,.*\}|, |^#", pattern):
            fix = 'write it as in .gitignore, with "/" between folders and one pattern per list entry'
            raise node.create_error(f'the pattern "{pattern}" would match nothing; {fix}')
    try:
        match_paths(patterns, [])
    except (ValueError, re.error) as error:
        raise node.create_error(f"{error}; write patterns as in .gitignore") from None
    return patterns


@register_reader(SelectingPatterns, TEXTS_SCHEMA)
def _read_selecting_patterns(node: Node) -> tuple[str, ...]:
    patterns = _read_patterns(node)
    if all(pattern.startswith("!") for pattern in patterns):
        raise node.create_error('no file can match this; start the list with a pattern such as "**"')
    return patterns


def _normalize_path(path: str) -> str:
    """Return one spelling of `path`, so that files which name the same bank share its requests."""
    return path.replace("\\", "/").removeprefix("./")


@register_reader(Prose, {"type": ["string", "object", "array"]})
def _read_prose(node: Node) -> JsonValue:
    if not node.value:
        raise node.create_error("the value is empty; fill it in, or remove the key")
    return node.read_sentence() if isinstance(node.value, str) else node.read_data(typed=False)


def _read_options(node: Node) -> dict[str, JsonValue]:
    if isinstance(node.value, dict):
        return {option: meaning.read_data(typed=False) for option, meaning in node.value.items()}
    options: dict[str, JsonValue] = {}
    for entry in node.read_list():
        if isinstance(entry.value, dict):
            raise entry.create_error('write each option as "option: meaning", without the dash')
        if entry.read_text() in options:
            raise entry.create_error(f'the option "{entry.read_text()}" is there twice; keep one')
        options[entry.read_text()] = None
    return options


def _add_criteria(question: Question, node: Node | None, owner: Node) -> Question:
    """Return `question` with the criteria in `node`. `owner` is the node of the question."""
    kind = question.type
    if node is None or node.is_null:
        if kind in ("choice", "score"):
            raise owner.create_error(
                f'a {kind} needs "criteria": its {"options" if kind == "choice" else "levels"}'
            )
        return question
    _check_commas(node)
    if kind == "score":
        if not isinstance(node.value, list) or not 2 <= len(node.value) <= 10:
            raise node.create_error("a score's criteria are a list of 2 to 10 levels, lowest first")
        levels = [
            level.read_text() if isinstance(level.value, str) else _read_prose(level) for level in node.value
        ]
        return replace(question, criteria=levels)
    if kind == "choice":
        if isinstance(node.value, dict) and list(node.value) == ["field"]:
            return replace(question, criteria_from=node.value["field"].read_text())
        options = _read_options(node)
        if not 2 <= len(options) <= 255 or "" in options:
            raise node.create_error('a choice\'s criteria are 2 to 255 "option: meaning" lines')
        return replace(question, criteria=options)
    criteria = {}
    for key, meaning in node.read_mapping().items():
        option = match_option(key, (YES, NO))
        if option is None or option in criteria:
            raise meaning.create_error(
                'a noul\'s criteria are "true" and "false", once each; for options use a choice'
            )
        criteria[option] = meaning.read_data(typed=False)
    return replace(question, criteria=criteria)


def _check_commas(node: Node) -> None:
    """Raise InputError if a comma in a `[list]` appears to split one phrase or number into two entries."""
    for left, right in pairwise(node.value if isinstance(node.value, list) and not node.plain else ()):
        if not (left.plain and right.plain and isinstance(left.value, str) and isinstance(right.value, str)):
            continue
        is_clause = _CONJUNCTION.match(right.value) or (
            re.match(r"[A-Z][a-z]", left.value) and re.match(r"[a-z]+ ", right.value)
        )
        is_number = re.search(r"\D\d{1,3},\d{3}\b|^\d{1,3},\d{3} ", f"{left.value},{right.value}")
        if is_clause or (is_number and right.start == left.end + 1):
            found = f'the comma makes "{format_line(right.value, 40)}" an entry of its own'
            raise right.create_error(f'{found}; put each entry in "quotes"')


def _read_expect(question: Question, node: Node | None, owner: Node) -> frozenset[str] | FieldExpect | None:
    options = question.options
    if node is None:
        if question.type in ("choice", "score"):
            meaning = "the acceptable options" if question.type == "choice" else "the lowest acceptable level"
            raise owner.create_error(
                f'a {question.type} needs "expect": {meaning}, or "any" to judge nothing'
            )
        return frozenset({YES})
    if isinstance(node.value, dict):
        return _read_field_expect(question, node)
    if isinstance(node.value, str) and node.read_text().lower() == "any":
        if match_option("any", options):
            raise node.create_error('"any" is also an option here; write [any] for that option, or rename it')
        return None
    if question.criteria_from:
        raise node.create_error(
            'the options come from each record, so write "expect: {field: NAME}" or "any"'
        )
    if question.type == "score":
        return frozenset(options[node.read_integer(1, len(options) - 1) :])
    if question.type != "choice":
        return frozenset({YES if node.read_boolean() else NO})
    acceptable = set()
    for entry in node.read_list():
        option = match_option(entry.read_text(), options)
        if option is None:
            raise entry.create_error(
                f'"{entry.read_text()}" is not an option; {suggest_name(entry.read_text(), options)}'
            )
        acceptable.add(option)
    if not 0 < len(acceptable) < len(options):
        raise node.create_error(
            'list some of the options, not none or all; to judge nothing write "expect: any"'
        )
    return frozenset(acceptable)


def _read_field_expect(question: Question, node: Node) -> FieldExpect:
    nodes, level_count = read_keys(node, FieldExpect), len(question.options)
    if question.type != "score" and nodes.keys() & {"levels", "within"}:
        raise node.create_error('"levels" and "within" are for a score; remove them')
    if within := nodes.get("within"):
        within.read_integer(0, level_count - 2)
    expect = read_record(FieldExpect, nodes)
    if expect.levels and not len(expect.levels) == len(set(expect.levels)) == level_count:
        raise nodes["levels"].create_error(f"give {level_count} different values, one per level")
    return expect


@register_reader(FunctionName, {"type": "string", "pattern": _FUNCTION_PATTERN})
def _read_function_name(node: Node) -> str:
    if not re.fullmatch(_FUNCTION_PATTERN, name := node.read_text()):
        raise node.create_error(f'"{name}" names no function; write module:function, as in checks:has_tests')
    return name


@register_reader(Regex, {"type": "string"})
def _read_regex(node: Node) -> str:
    try:
        pattern = re.compile(node.read_text(), re.X)
    except re.error as error:
        raise node.create_error(f"this is not a regular expression: {error}") from None
    if pattern.search(""):
        raise node.create_error("this matches the empty string; spaces and # need a backslash here")
    return pattern.pattern


@register_reader(HunksKey, {"anyOf": [{"type": "boolean"}, build_schema(HunkSpec)]})
def _read_hunks(node: Node) -> HunkSpec | bool:
    if not isinstance(node.value, dict):
        return node.read_boolean()
    nodes = read_keys(node, HunkSpec)
    spec = read_record(HunkSpec, nodes)
    if spec.pattern and not spec.languages:
        raise nodes["pattern"].create_error('name the "languages" that this pattern is written for')
    for key in ("languages", "skip_if", "skip_within", "signature", "safeguard", "comments"):
        if key in nodes and not spec.pattern:
            raise nodes[key].create_error(f'"{key}" has no effect without "pattern"; add one, or remove it')
    return spec


@register_reader(Control, {**build_schema(_ControlSpec), **_ONE_PAIR})
def _read_control(node: Node) -> Control:
    nodes = read_keys(node, _ControlSpec)
    if len(nodes) != 1:
        raise node.create_error(f"a control has exactly one of: {', '.join(_ControlSpec.__struct_fields__)}")
    [(key, target)] = nodes.items()
    action = cast("ControlAction", key)
    if action not in ("set", "append"):
        return Control(action, _read_function_name(target) if action == "call" else target.read_text())
    if len(target.read_mapping()) != 1:
        raise target.create_error(f'write "{action}: {{field: value}}", with one field')
    [(name, value)] = target.read_mapping().items()
    return Control(action, name, value.read_data())

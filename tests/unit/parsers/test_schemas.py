"""The editor schemas agree with the parsers."""

import json
from collections.abc import Mapping
from typing import Annotated, Literal

import pytest
import yaml
from jsonschema import Draft7Validator
from msgspec import Struct
from support.project import QUESTIONS

from pytest_jev.core.errors import InputError
from pytest_jev.core.keys import Key
from pytest_jev.parsers import cases, questions, rules
from pytest_jev.parsers.schemas import build_schemas
from pytest_jev.parsers.specs import build_schema, read_keys, read_record
from pytest_jev.parsers.yaml_nodes import parse_yaml

SCHEMAS = json.loads(json.dumps(build_schemas()))


class Inner(Struct):
    name: Annotated[str, Key("Required.")]


class Outer(Struct):
    count: Annotated[int, Key("A count.", name="n", minimum=1, maximum=9)] = 3
    mode: Annotated[Literal["fast", "slow"] | None, Key("A mode.")] = None
    shares: Annotated[Mapping[str, float], Key("Shares.")] = {}
    inner: Annotated[tuple[Inner, ...], Key("Records.")] = ()
    internal: str = ""


def read_outer(text):
    return read_record(Outer, read_keys(parse_yaml(text.encode(), "f.yaml"), Outer))


def parse_file(kind, text):
    node, known = parse_yaml(text.encode(), "file.yaml"), [parse_yaml(QUESTIONS.encode(), "q.yaml")]
    if kind == "questions":
        return questions.read_questions(node)
    if kind == "thresholds":
        return rules.read_rules(known, node)
    if kind == "case":
        return list(cases.read_cases(text.encode(), "file.yaml"))
    return cases.read_known_bad(node, rules.read_rules(known, parse_yaml(b"", "t.yaml")))


def build_question_file(keys):
    return "questions", f"questions: {{a: {{instructions: Is it, {keys}}}}}"


@pytest.mark.parametrize("name", SCHEMAS)
def test_schema_is_valid_draft_7(name):
    Draft7Validator.check_schema(SCHEMAS[name])


def test_annotation_defines_reader_default_and_schema():
    text = "{mode: fast, shares: {a: 0.5}, inner: [{name: x}]}"
    assert read_outer(text) == Outer(3, "fast", {"a": 0.5}, (Inner("x"),))
    Draft7Validator(build_schema(Outer)).validate(yaml.safe_load(text))
    expected = {"description": "A count.", "type": "integer", "minimum": 1, "maximum": 9, "default": 3}
    assert build_schema(Outer)["properties"]["n"] == expected


@pytest.mark.parametrize(
    "text", ["n: 10", "count: 1", "mode: x", "shares: {a: 2}", "inner: [{}]", "internal: x"]
)
def test_annotation_defines_validation_with_location(text):
    assert not Draft7Validator(build_schema(Outer)).is_valid(yaml.safe_load(text))
    with pytest.raises(InputError, match=r"^f\.yaml:2: "):
        read_outer(f"\n{text}")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("questions", QUESTIONS),
        build_question_file(
            "type: choice, criteria: {x: One, z: Two}, expect: [x], paths: [src], parts: best"
        ),
        build_question_file(
            "type: score, criteria: [Low, High], expect: {field: f, levels: [a, b]}, when: {g: [1]}"
        ),
        build_question_file(
            "type: code, call: 'm:f', args: {n: 4}, accept: counting, control: {set: {f: 1}}"
        ),
        build_question_file("type: noul, for_each: options, notes: why, isolate: true, evidence: [stem]"),
        ("thresholds", "{engine: local, on_hold: block, defaults: {gate: false}, questions: }"),
        ("thresholds", "questions: {drops_check: {pass: 0.97, fail: 0.4, run: r, consequence: critical}}"),
        ("thresholds", "composites: {all: {weights: {drops_check: 2}, pass: 0.7}}"),
        ("case", "{id: 4, subject: {title: T}, labels: [{question: a, answer: 2}], baseline: {a: pass}}"),
        ("case", "{version: 1, labels: [{question: a, verdict: fail, state: abc}]}"),
        ("known_bad", "{subject: {diff: a}, must_fail: drops_check, reason: Why, fixed: {diff: b}}"),
    ],
)
def test_schema_and_parser_accept_a_valid_file(kind, text):
    Draft7Validator(SCHEMAS[kind]).validate(yaml.safe_load(text))
    assert parse_file(kind, text)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("questions", "questions: {}"),
        ("questions", "questions: {a b: {type: noul, instructions: Is it}}"),
        build_question_file("type: bool"),
        build_question_file("type: noul, treshold: 0.9"),
        build_question_file("type: choice, criteria: {x: One, z: Two}"),
        build_question_file("type: score, criteria: [Low], expect: 1"),
        build_question_file("type: code"),
        build_question_file("type: noul, notes: why"),
        build_question_file("type: noul, control: {drop: a, swap: b}"),
        ("thresholds", "defaults: {pass: 90}"),
        ("thresholds", "defaults: {pass: 0, fail: 0}"),
        ("thresholds", "defaults: {run: r}"),
        ("thresholds", "composites: {all: {pass: 0.7}}"),
        ("case", "labels: [{question: a, verdict: fail}]"),
        ("case", "{subject: {title: T}, labels: [{question: a}]}"),
        ("known_bad", "subject: {diff: a}"),
        ("known_bad", "{subject: {}, must_fail: [drops_check]}"),
    ],
)
def test_schema_and_parser_refuse_an_invalid_file(kind, text):
    assert not Draft7Validator(SCHEMAS[kind]).is_valid(yaml.safe_load(text))
    with pytest.raises(InputError):
        parse_file(kind, text)

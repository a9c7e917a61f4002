"""The JSON Schemas that `pytest-jev init` writes for editors: how the specs nest, and rules across keys."""

from pytest_jev.core.cases import Case, KnownBad
from pytest_jev.core.questions import FieldExpect, Question
from pytest_jev.core.serialization import JsonObject, JsonValue
from pytest_jev.core.thresholds import Rule, Thresholds
from pytest_jev.parsers.cases import CaseSpec, KnownBadSpec, SubjectSpec
from pytest_jev.parsers.questions import ID_PATTERN, QuestionFileSpec, QuestionSpec
from pytest_jev.parsers.rules import NON_SHORTHAND_KEYS, CompositeSpec, ThresholdsFileSpec
from pytest_jev.parsers.specs import TEXTS_SCHEMA, build_schema


def build_schemas() -> dict[str, JsonObject]:
    """Return the schema of each kind of file, by the stem of the schema's file name."""
    levels: JsonObject = {"criteria": {"type": "array", "minItems": 2, "maxItems": 10}}
    question: JsonObject = {
        **build_schema(Question, QuestionSpec, expect={"anyOf": [TEXTS_SCHEMA, build_schema(FieldExpect)]}),
        "dependencies": {"notes": ["for_each"], "args": ["call"]},
        "allOf": [
            _require_for_type("choice", required=["criteria", "expect"]),
            _require_for_type("score", required=["criteria", "expect"], properties=levels),
            _require_for_type("code", required=["call"]),
        ],
    }
    hashed_labels: JsonObject = {"labels": {"minItems": 1, "items": {"required": ["state"]}}}
    schemas: dict[str, JsonObject] = {
        "questions": build_schema(QuestionFileSpec, questions={**_map_ids_to(question), "minProperties": 1}),
        "thresholds": build_schema(
            Thresholds,
            Rule,
            ThresholdsFileSpec,
            exclude=NON_SHORTHAND_KEYS,
            defaults=build_schema(Rule, exclude=["run"]),
            questions=_map_ids_to({**build_schema(Rule), "type": ["object", "null"]}),
            composites=_map_ids_to(
                {
                    **build_schema(Rule, CompositeSpec),
                    "oneOf": [{"required": ["weights"]}, {"required": ["call", "questions"]}],
                }
            ),
        ),
        "case": {
            **build_schema(SubjectSpec, Case, CaseSpec),
            "anyOf": [
                {"required": ["subject"]},
                {"required": ["same_meaning"]},
                {"required": ["labels"], "properties": hashed_labels},
            ],
        },
        "known_bad": {
            **build_schema(SubjectSpec, KnownBad, KnownBadSpec),
            "required": ["subject", "must_fail"],
        },
    }
    draft = "http://json-schema.org/draft-07/schema#"
    return {name: {"$schema": draft, "title": f"pytest-jev {name}", **body} for name, body in schemas.items()}


def _map_ids_to(schema: JsonObject) -> JsonObject:
    names = {"pattern": f"^{ID_PATTERN}$"}
    return {"type": ["object", "null"], "propertyNames": names, "additionalProperties": schema}


def _require_for_type(question_type: str, **constraints: JsonValue) -> JsonObject:
    return {
        "if": {"required": ["type"], "properties": {"type": {"const": question_type}}},
        "then": constraints,
    }

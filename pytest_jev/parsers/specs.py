"""Reads YAML mappings into records, and describes them to editors, from the fields' `Key` annotations."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from types import NoneType
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin

from msgspec import Struct

from pytest_jev.core.keys import Key, KeyField, NonEmptyTexts, get_key_fields
from pytest_jev.core.serialization import JsonObject, JsonValue
from pytest_jev.parsers.yaml_nodes import Node

type Reader = Callable[[Node], object]
type KeyNodes = Mapping[str, Node]

TEXT_SCHEMA: JsonObject = {"type": ["string", "number", "boolean"], "minLength": 1}
TEXTS_SCHEMA: JsonObject = {"anyOf": [TEXT_SCHEMA, {"type": "array", "items": TEXT_SCHEMA}]}


class _ValueType(Struct, frozen=True):
    read: Reader
    schema: JsonObject


_VALUE_TYPES: dict[object, _ValueType] = {
    bool: _ValueType(Node.read_boolean, {"type": "boolean"}),
    str: _ValueType(Node.read_text, TEXT_SCHEMA),
    JsonValue: _ValueType(Node.read_data, {}),
    Node: _ValueType(lambda node: node, {}),  # for a key whose meaning depends on other keys
    NonEmptyTexts: _ValueType(
        lambda node: node.read_texts() or (node.read_text(),), {**TEXTS_SCHEMA, "minItems": 1}
    ),
}


def register_reader[R: Reader](annotation: object, schema: JsonObject) -> Callable[[R], R]:
    """Return a decorator that makes a function the reader of every field of type `annotation`."""

    def register(read: R) -> R:
        _VALUE_TYPES[annotation] = _ValueType(read, schema)
        return read

    return register


def read_keys(node: Node, *record_types: type, exclude: Collection[str] = ()) -> dict[str, Node]:
    """Return the values of `node` by key. Raise InputError for an unknown or missing key."""
    fields = _merge_fields(record_types, exclude)
    return node.read_known_keys(fields, [name for name, field in fields.items() if field.is_required])


def read_values(record_type: type, nodes: KeyNodes) -> dict[str, Any]:
    """Return the validated values of those `nodes` that are keys of `record_type`, by key."""
    readers = _compile_readers(record_type)
    return {name: readers[name](node) for name, node in nodes.items() if name in readers}


def read_record[R](record_type: type[R], nodes: KeyNodes, **other_fields: object) -> R:
    """Build a `record_type` from its keys among `nodes`, and from `other_fields`."""
    fields = get_key_fields(record_type)
    values = {fields[name].name: value for name, value in read_values(record_type, nodes).items()}
    return record_type(**values, **other_fields)


def build_schema(*record_types: type, exclude: Collection[str] = (), **shapes: JsonObject) -> JsonObject:
    """Return the JSON Schema of a mapping with the keys of `record_types`. `shapes` extends it by key."""
    fields = _merge_fields(record_types, exclude)
    properties: dict[str, JsonObject] = {}
    for name, field in fields.items():
        default = field.default
        properties[name] = {
            "description": field.key.description,
            **_compile_type(field.annotation, field.key).schema,
            **({"default": default} if isinstance(default, str | float | int) and default != "" else {}),
            **field.key.schema,
            **shapes.get(name, {}),
        }
    required = [name for name, field in fields.items() if field.is_required]
    return {"type": "object", "required": required, "additionalProperties": False, "properties": properties}


def _merge_fields(record_types: tuple[type, ...], exclude: Collection[str]) -> dict[str, KeyField]:
    pairs = (pair for record_type in record_types for pair in get_key_fields(record_type).items())
    return {name: field for name, field in pairs if name not in exclude}


@cache
def _compile_readers(record_type: type) -> dict[str, Reader]:
    fields = get_key_fields(record_type)
    return {name: _compile_type(field.annotation, field.key).read for name, field in fields.items()}


def _compile_type(annotation: Any, key: Key) -> _ValueType:
    origin, arguments = get_origin(annotation), get_args(annotation)
    limits = {"minimum": key.minimum, "maximum": key.maximum}
    if origin is Literal or (annotation is str and key.choices):
        choices = list(key.choices or arguments)
        return _ValueType(lambda node: node.read_choice(choices), {"enum": choices})
    if annotation in _VALUE_TYPES:
        return _VALUE_TYPES[annotation]
    if annotation is float:
        return _ValueType(
            lambda node: node.read_number(key.minimum, key.maximum), {"type": "number", **limits}
        )
    if annotation is int:
        minimum, maximum = int(key.minimum), int(key.maximum)
        return _ValueType(lambda node: node.read_integer(minimum, maximum), {"type": "integer", **limits})
    if isinstance(annotation, TypeAliasType):
        return _compile_type(annotation.__value__, key)
    if origin is Union:  # None is only a default
        [member] = (member for member in arguments if member is not NoneType)
        return _compile_type(member, key)
    if origin is tuple:
        element = _compile_type(arguments[0], key)
        return _ValueType(
            lambda node: tuple(map(element.read, node.read_list())),
            {"anyOf": [element.schema, {"type": "array", "items": element.schema}]},
        )
    if origin is Mapping:
        element = _compile_type(arguments[1], key)
        return _ValueType(
            lambda node: {name: element.read(value) for name, value in node.read_mapping().items()},
            {"type": ["object", "null"], "additionalProperties": element.schema},
        )
    return _ValueType(
        lambda node: read_record(annotation, read_keys(node, annotation)), build_schema(annotation)
    )

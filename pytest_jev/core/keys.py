"""Declares that a field of a record is a key of a YAML file.

`Annotated[bool, Key("...")] = False` is the whole definition of a key: `parsers.specs` derives its reader,
its validation and its editor schema from the type, the `Key` and the default.
"""

import inspect
from collections.abc import Collection

from msgspec import Struct

from pytest_jev.core.serialization import JsonObject, JsonValue

# Types that have a reader of their own in `parsers`.
type FunctionName = str  # module:function
type NonEmptyTexts = tuple[str, ...]
type Patterns = tuple[str, ...]  # as in .gitignore
type Prose = JsonValue  # text for the model, or the structure that the API accepts instead
type SelectingPatterns = tuple[str, ...]  # patterns that are not all negated


class Key(Struct, frozen=True):
    """`minimum`, `maximum` and `choices` also apply to the elements of a list or mapping."""

    description: str  # shown by editors
    name: str = ""  # if it differs from the name of the field
    minimum: float = 0
    maximum: float = 1
    choices: Collection[str] = ()
    schema: JsonObject = {}  # additional JSON Schema keywords


class KeyField(Struct, frozen=True):
    name: str
    annotation: object
    key: Key
    default: object

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty


_FIELDS_BY_TYPE: dict[type, dict[str, KeyField]] = {}


def get_key_fields(record_type: type) -> dict[str, KeyField]:
    """Return the fields of `record_type` that have a `Key`, by the name of the key."""
    if record_type not in _FIELDS_BY_TYPE:
        parameters = inspect.signature(record_type).parameters
        _FIELDS_BY_TYPE[record_type] = {
            key.name or name: KeyField(name, annotation.__origin__, key, parameters[name].default)
            for name, annotation in inspect.get_annotations(record_type).items()
            for key in getattr(annotation, "__metadata__", ())
        }
    return _FIELDS_BY_TYPE[record_type]

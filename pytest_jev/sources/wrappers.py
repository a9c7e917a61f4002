"""Finds the records in a JSON or YAML value that may wrap them, as {"version": 2, "items": [...]} does."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from pytest_jev.core.serialization import MAX_DEPTH, JsonValue, format_line

type KeyPath = tuple[str | int, ...]

# Keys of a wrapper that describe the bank. Any other key that holds mappings holds records.
_METADATA_KEYS = frozenset(
    {"authors", "contributors", "creators", "editors", "maintainers", "owners", "reviewers"}
    | {"changelog", "history", "revisions", "versions", "licenses", "links", "references", "sources", "tags"}
    | {"columns", "config", "defaults", "fields", "info", "meta", "metadata", "schema", "settings"}
)
# Keys under which an element of a list may hold further records, as a section of an exam does.
_RECORD_KEYS = frozenset(
    {"cases", "children", "data", "entries", "examples", "exercises", "items", "problems", "questions"}
    | {"records", "results", "rows", "samples", "sections", "tasks", "tests"}
)

# Keys that records share with unrelated mappings, such as authors.
_GENERIC_KEYS = frozenset({"author", "date", "description", "id", "name", "title", "type", "url", "version"})
_MIN_SENTENCE_WORDS = 4


def find_records(
    value: JsonValue, fields: Collection[str], path: KeyPath = ()
) -> Iterator[tuple[KeyPath, str]]:
    """Yield the path of each record in `value`, with an error where it is ambiguous.

    `fields` are the names that the questions use.
    """
    if isinstance(value, list) and not (path and isinstance(path[-1], int)):
        for index, element in enumerate(value):
            yield from find_records(element, fields, (*path, index))
        return
    children = _get_children(value, fields) if len(path) < MAX_DEPTH else {}
    own_count = _count_fields(value, fields)
    if own_count and path and isinstance(path[-1], int) and not _RECORD_KEYS & set(map(str.lower, children)):
        children = {}
    # A mapping inside a record is one of its values, so only a list competes with the record's own fields.
    counts = {
        key: _count_nested_fields(child, fields, len(path), in_list=not own_count)
        for key, child in children.items()
    }
    best_count = max(counts.values(), default=0)
    if best_count <= own_count:
        key = next((key for key, count in counts.items() if count == own_count > 0), None)
        if not path and own_count == 1:
            key = key or _find_self_nested_field(value, fields)
        yield (
            path,
            "" if key is None or not isinstance(value, dict) else _describe_ambiguity(key, value, fields),
        )
        return
    holders = {key: child for key, child in children.items() if key.lower() not in _METADATA_KEYS}
    is_keyed_by_id = any(_count_fields(child, fields) for child in holders.values())
    has_holder = any(counts[key] for key in holders)
    for key, child in value.items() if isinstance(value, dict) else ():
        if key not in children:
            is_records = False
        elif key in holders:
            is_records = bool(counts[key]) or is_keyed_by_id or _has_list_of_mappings(child, len(path))
            nested = child.values() if isinstance(child, dict) else ()
            is_records = is_records or _resembles_records([child, *nested], fields, ())
        elif counts[key]:
            is_records = not has_holder or _has_list_of_mappings(child, len(path))
        else:
            is_records = _resembles_records(child, fields, holders.values())
        if is_records:
            yield from find_records(child, fields, (*path, key))
        elif key not in fields and key != "evaluation":
            yield from _find_plain_lists(child, fields, (*path, key))


def _find_self_nested_field(value: JsonValue, fields: Collection[str]) -> str | None:
    """Return a field that holds a list of mappings with the same field, as in {"task": [{"task": ...}]}."""
    for name in sorted(fields):
        if isinstance(value, dict) and any(name in each for each in _list_mappings(value.get(name))):
            return name
    return None


def _resembles_records(value: JsonValue, fields: Collection[str], siblings: Collection[JsonValue]) -> bool:
    """Return whether the list `value` has a misspelled field, a question, or a key of the `siblings`."""
    mappings = _list_mappings(value)
    keys = {key.lower() for mapping in mappings for key in mapping} - _GENERIC_KEYS
    sibling_keys = {key.lower() for each in siblings for mapping in _list_mappings(each) for key in mapping}
    return (
        not keys.isdisjoint(sibling_keys)
        or any(get_close_matches(name.lower(), keys, cutoff=0.75) for name in fields)
        or any(_is_question(text) for mapping in mappings for text in mapping.values())
    )


def _find_plain_lists(
    value: JsonValue, fields: Collection[str], path: KeyPath
) -> Iterator[tuple[KeyPath, str]]:
    """Yield an error for each list in `value` whose elements could be records, but are not mappings."""
    key = str(path[-1]).lower()
    if isinstance(value, dict) and key not in _METADATA_KEYS and len(path) < MAX_DEPTH:
        for name, child in value.items():
            yield from _find_plain_lists(child, fields, (*path, name))
    elif isinstance(value, list) and any(_could_be_record(element, key, fields) for element in value):
        fix = f'write each as {{"{min(fields, default="text")}": ...}}, or move the list under "metadata"'
        yield (
            path,
            f'the elements of "{format_line(path[-1], 40)}" could be records, but have no fields; {fix}',
        )


def _could_be_record(element: JsonValue, key: str, fields: Collection[str]) -> bool:
    if key in _METADATA_KEYS:
        return _is_question(element)
    is_sentence = isinstance(element, str) and len(element.split()) >= _MIN_SENTENCE_WORDS
    is_record_key = key in _RECORD_KEYS or key.removesuffix("s") in fields
    return is_record_key or is_sentence or _is_question(element) or isinstance(element, list)


def _is_question(value: JsonValue) -> bool:
    return isinstance(value, str) and value.rstrip().endswith("?")


def _list_mappings(value: JsonValue) -> list[dict[str, JsonValue]]:
    return [element for element in value if isinstance(element, dict)] if isinstance(value, list) else []


def _get_children(value: JsonValue, fields: Collection[str]) -> dict[str, JsonValue]:
    """Return the values of a mapping that could hold records: those with a mapping, and that are no field."""
    return {
        key: child
        for key, child in (value.items() if isinstance(value, dict) else ())
        if isinstance(child, dict) or (isinstance(child, list) and any(isinstance(e, dict) for e in child))
        if key not in fields and key != "evaluation"
    }


def _count_fields(value: JsonValue, fields: Collection[str]) -> int:
    return sum(name in value for name in fields) if isinstance(value, dict) else 0


def _count_nested_fields(value: JsonValue, fields: Collection[str], depth: int, *, in_list: bool) -> int:
    """Return the most `fields` of one mapping in `value`. Unless `in_list`, it must be in a list."""
    if depth >= MAX_DEPTH:
        return 0
    is_list = isinstance(value, list)
    children = value if isinstance(value, list) else _get_children(value, fields).values()
    counts = (
        _count_nested_fields(child, fields, depth + 1, in_list=in_list or is_list) for child in children
    )
    return max(_count_fields(value, fields) if in_list else 0, max(counts, default=0))


def _has_list_of_mappings(value: JsonValue, depth: int) -> bool:
    children = _get_children(value, ()).values() if depth < MAX_DEPTH else ()
    return isinstance(value, list) or any(_has_list_of_mappings(child, depth + 1) for child in children)


def _describe_ambiguity(key: str, value: Collection[str], fields: Collection[str]) -> str:
    name, key = format_line(min(name for name in fields if name in value), 40), format_line(key, 40)
    return (
        f'"{name}" is a field both here and under "{key}", so either could be the record; rename it at '
        "the level that is not a record, or save the records as .jsonl"
    )

"""Sets a field in a bank's records, and leaves every other character of the file unchanged."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import yaml
from yaml.representer import SafeRepresenter

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.serialization import JsonValue, encode_json, format_value
from pytest_jev.parsers import json_text
from pytest_jev.parsers.tables import Row, Table, format_csv_row
from pytest_jev.parsers.yaml_nodes import Node, decode_text
from pytest_jev.sources.bank_formats import Entry, normalize_line_endings, read_entries
from pytest_jev.sources.banks import Record
from pytest_jev.storage.filesystem import read_file, write_file

type _Edit = tuple[int, int, str]  # start offset, end offset, replacement
_INDENT = re.compile(r"\s*\n([ \t]*)")


def write_fields(
    updates: Sequence[tuple[Record, Mapping[str, JsonValue]]], name: str, used_fields: set[str]
) -> None:
    """Set fields in records of the one file `name`, which is replaced atomically."""
    path, content = updates[0][0].path, updates[0][0].content
    text = original = decode_text(content, name)
    entries = read_entries(text, name, used_fields)
    indexes = {entry.offset: index for index, entry in enumerate(entries)}
    for field in dict.fromkeys(field for _, fields in updates for field in fields):
        values = {indexes[record.entry.offset]: new[field] for record, new in updates if field in new}
        text, entries = set_field(text, entries, field, values, name, used_fields)
    if read_file(path) != content:
        raise InputError("the file was edited since it was read; run again", SourceLocation(name))
    byte_order_mark = content.removesuffix(original.encode())
    write_file(path, byte_order_mark + text.encode())


def set_field(
    text: str,
    entries: Sequence[Entry],
    field: str,
    values: Mapping[int, JsonValue],
    name: str,
    used_fields: set[str],
) -> tuple[str, list[Entry]]:
    """Return `text` and its `entries` with `field` set to `values`, which are keyed by entry index.

    The result is parsed again, and InputError is raised if any other value changed.
    """
    line_break = re.search(r"\r\n?|\n", text)
    newline, normalized = line_break[0] if line_break else "\n", normalize_line_endings(text)
    edits = [_build_edit(normalized, entries[index], field, value) for index, value in values.items()]
    position = entries[next(iter(values))].position
    if isinstance(position, tuple) and field not in position[0].names:
        edits += _add_column(position[0], field, {end for _, end, _ in edits})
    pieces, offset = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[offset:start], replacement.replace("\n", newline)]
        offset = end
    edited = "".join([*pieces, text[offset:]])
    expected = [_merge_field(entry, field, values.get(index)) for index, entry in enumerate(entries)]
    with suppress(InputError):
        edited_entries = read_entries(edited, name, used_fields)
        if [_merge_field(entry, field, None) for entry in edited_entries] == expected:
            return edited, edited_entries
    message = f'"{field}" cannot be written without changing a record; reformat the file'
    raise InputError(message, SourceLocation(name))


def _merge_field(entry: Entry, field: str, value: JsonValue) -> JsonValue:
    """Return the entry's fields with `field` set to `value`, if given. An empty cell counts as absent."""
    if not isinstance(entry.fields, dict):
        return entry.fields
    if value is None:
        value = entry.fields.get(field)
    elif isinstance(entry.position, tuple) and not isinstance(value, dict | list):
        value = format_value(value)  # a cell is read back as text
    return {**entry.fields, field: None if value == "" else value}


def _build_edit(text: str, entry: Entry, field: str, value: JsonValue) -> _Edit:
    position = entry.position
    if isinstance(position, int):
        return _edit_json_object(text, position, field, value)
    if isinstance(position, tuple):
        return _edit_csv_row(text, *position, field, value)
    if position is None:
        return 0, 0, f"---\n{_format_yaml(field, value, 0)}\n---\n"
    if position.aliased:
        raise position.create_error(f'this record is an alias, so "{field}" cannot be set; expand the alias')
    if position.is_null:  # empty front matter
        start = text.index("\n", text.index("---")) + 1
        return start, start, f"{_format_yaml(field, value, 0)}\n"
    if position.plain:
        return _edit_block_mapping(text, position, field, value)
    return _edit_flow_mapping(position, field, value)


def _edit_json_object(text: str, start: int, field: str, value: JsonValue) -> _Edit:
    members = json_text.list_members(text, start)
    first_line = _INDENT.match(text, start + 1)
    gap = f"\n{first_line[1]}" if first_line else " "
    new = json.dumps(value, ensure_ascii=False, indent=2 if first_line else None).replace("\n", gap)
    for key, old_start, old_end in members:
        if key == field:
            return old_start, old_end, new
    end, comma = (members[-1][2], ",") if members else (start + 1, "")
    return end, end, f"{comma}{gap}{encode_json(field)}: {new}"


def _edit_flow_mapping(node: Node, field: str, value: JsonValue) -> _Edit:
    pairs = node.read_mapping()
    new = f"{field if field.isidentifier() else encode_json(field)}: {json.dumps(value, ensure_ascii=False)}"
    if (old := pairs.get(field)) and not old.merged:
        return old.start, old.end, new
    end = max((child.end for child in pairs.values()), default=node.end - 1)
    return end, end, f", {new}" if pairs else new


def _edit_block_mapping(text: str, node: Node, field: str, value: JsonValue) -> _Edit:
    pairs = node.read_mapping()
    first, last = next(iter(pairs.values())), next(reversed(pairs.values()))
    margin = text[text.rfind("\n", 0, first.start) + 1 : first.start]
    indent = len(margin.removesuffix("? "))  # YAML writers put "? " before an empty or a long key
    new = _format_yaml(field, value, indent)
    if (old := pairs.get(field)) and not old.merged:
        return old.start, old.end, new.lstrip() + ("\n" if text[old.end - 1] == "\n" else "")
    if end := text.find("\n", node.end - 1) + 1:  # after any comment on the last line
        return end, end, f"{new}\n"
    if "\n" in text[last.start :]:  # a further line break would become part of a "|" block scalar
        return last.start, last.start, f"{new.lstrip()}\n{' ' * indent}"
    return len(text), len(text), f"\n{new}"


def _format_yaml(field: str, value: JsonValue, indent: int) -> str:
    data = json.loads(encode_json({field: value}))  # a copy, since shared objects would be written as aliases
    representer = SafeRepresenter(default_flow_style=None, sort_keys=False)  # type: ignore[arg-type]
    root = representer.represent_data(data)
    nodes = [root]
    for _ in range(3):  # down to the entries of `answers`, which take one line each
        nodes = [child for node in nodes if isinstance(node, yaml.MappingNode) for _, child in node.value]
    for node in (root, *nodes):
        if isinstance(node, yaml.MappingNode):
            node.flow_style = node is not root
    text: str = yaml.serialize(root, Dumper=yaml.CSafeDumper, allow_unicode=True, width=10_000)
    return textwrap.indent(text.rstrip("\n"), " " * indent)


def _edit_csv_row(text: str, table: Table, row: Row, field: str, value: JsonValue) -> _Edit:
    column = table.names.index(field) if field in table.names else len(table.names)
    cell, separator = format_csv_row([format_value(value)], table.separator), re.escape(table.separator)
    if column >= len(row.cells):
        return row.end, row.end, table.separator * (column - len(row.cells) + 1) + cell
    any_cell = rf' *"(?:[^"]|"")*"|[^{separator}]*'
    old = re.compile(rf"(?:(?:{any_cell}){separator}){{{column}}}({any_cell})").match(
        text, row.start, row.end
    )
    assert old
    return *old.span(1), cell


def _add_column(table: Table, field: str, edited_row_ends: set[int]) -> Iterator[_Edit]:
    for header in (table.header, *table.repeats):
        yield header.end, header.end, table.separator + format_csv_row([field], table.separator)
    for row in table.rows:
        if row.end not in edited_row_ends and len(row.cells) == len(table.names):
            yield row.end, row.end, table.separator

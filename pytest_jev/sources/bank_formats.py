"""Parses one file of a bank into entries, each with its position in the text."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath

from msgspec import Struct

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.scanning import compile_lazily
from pytest_jev.core.serialization import JsonValue, format_line
from pytest_jev.parsers import json_text
from pytest_jev.parsers.tables import Row, Table, read_table
from pytest_jev.parsers.yaml_nodes import Node, parse_documents, parse_yaml
from pytest_jev.sources.wrappers import KeyPath, find_records

BODY = "body"
TEXTS = (".md", ".markdown", ".mdx", ".txt")
_TOTALS_LABEL = compile_lazily(r"(?:grand |sub-?)?totals?:?", re.I)
_AMOUNT = compile_lazily(r"[\W\d]*")
_FRONT_MATTER = compile_lazily(r"(\s*---[ \t]*\r?\n(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)")


class Entry(Struct, frozen=True):
    line: int
    fields: JsonValue = None
    # A JSON object's offset, a YAML mapping, or a table's row. None for a text with no front matter.
    position: int | Node | tuple[Table, Row] | None = None
    error: str = ""

    @property
    def offset(self) -> int | None:
        """Identifies the entry within its file, which `line` does not in JSON without line breaks."""
        if isinstance(self.position, tuple):
            return self.position[1].start
        return self.position.start if isinstance(self.position, Node) else self.position

    def has_column_group(self, field: str) -> bool:
        """Return whether the entry is a table row in which `field` has columns such as `field.A`."""
        names = self.position[0].names if isinstance(self.position, tuple) else ()
        return field not in names and any(name.startswith(f"{field}.") for name in names)


def read_entries(text: str, path: str, used_fields: Collection[str]) -> list[Entry]:
    """Parse `text`. The questions' `used_fields` identify a table's header and the records in a wrapper."""
    reader = FORMATS.get(PurePosixPath(path).suffix.lower())
    if reader is None:
        message = f"unsupported file type for a bank; use {', '.join(FORMATS)}, or narrow `subjects`"
        raise InputError(message, SourceLocation(path))
    return list(reader(normalize_line_endings(text), path, used_fields))


def normalize_line_endings(text: str) -> str:
    """Replace each lone carriage return with a line feed, which preserves offsets."""
    return re.sub(r"\r(?!\n)", "\n", text)


def _read_json(text: str, path: str, used_fields: Collection[str]) -> Iterator[Entry]:
    document = json_text.parse_json(text, SourceLocation(path), strict=False)

    def get_span(keys: KeyPath) -> tuple[int, int]:
        return get_child_spans(keys[:-1])[keys[-1]] if keys else (len(text) - len(text.lstrip()), len(text))

    @cache
    def get_child_spans(keys: KeyPath) -> dict[str | int, tuple[int, int]]:
        offset = get_span(keys)[0]
        if text[offset] == "[":
            return dict(enumerate(json_text.iterate_spans(text, offset)))
        spans: dict[str | int, tuple[int, int]] = {}
        for key, start, end in json_text.list_members(text, offset):
            if spans.setdefault(key, (start, end)) != (start, end):
                location = SourceLocation(path, text.count("\n", 0, start) + 1)
                raise InputError(f'the key "{format_line(key, 40)}" is there twice; rename one', location)
        return spans

    line, offset = 1, 0
    for keys, error in find_records(document, used_fields):
        start, end = get_span(keys)
        line, offset = line + text.count("\n", offset, start), start
        location = SourceLocation(path, line)
        yield (
            Entry(line, error=f"{location}: {error}")
            if error
            else _parse_object(text[start:end], location, start)
        )


def _read_json_lines(text: str, path: str, used_fields: Collection[str]) -> Iterator[Entry]:
    return (_parse_object(*line) for line in json_text.iterate_lines(text, path))


def _parse_object(text: str, location: SourceLocation, start: int) -> Entry:
    try:
        return Entry(location.line, json_text.parse_json(text, location), start)
    except InputError as error:
        return Entry(location.line, error=str(error))


def _read_yaml(text: str, path: str, used_fields: Collection[str]) -> Iterator[Entry]:
    for document in parse_documents(text, path):
        for keys, error in () if document.is_null else find_records(document.read_data(), used_fields):
            node = document
            for key in keys:
                node = node.read_list()[key] if isinstance(key, int) else node.read_mapping()[key]
            yield Entry(node.line, node.read_data(), node, error and f"{node.location}: {error}")


def _read_csv(text: str, path: str, used_fields: Collection[str]) -> Iterator[Entry]:
    table = read_table(text, path, {"id", *used_fields})
    for row in table.rows:
        try:
            _check_not_totals(row, path)
            yield Entry(row.line, _group_columns(table.read_fields(row)), (table, row))
        except InputError as error:
            yield Entry(row.line, error=str(error))


def _check_not_totals(row: Row, path: str) -> None:
    cells = [cell.strip() for cell in row.cells]
    label, *amounts = filter(None, cells)
    if _TOTALS_LABEL.fullmatch(label) and not all(cells) and all(map(_AMOUNT.fullmatch, amounts)):
        raise InputError("this is a row of totals, not a record; delete it", SourceLocation(path, row.line))


def _group_columns(cells: Mapping[str, str]) -> dict[str, JsonValue]:
    """Merge columns such as options.A and options.B into one mapping of the non-empty cells."""
    fields: dict[str, JsonValue] = {}
    groups: dict[str, dict[str, str]] = {}
    for name, cell in cells.items():
        head, _, key = name.partition(".")
        if key and head not in cells:
            fields[head] = group = groups.setdefault(head, {})
            group.update({key: cell} if cell else {})
        else:
            fields[name] = _parse_cell(cell)
    return fields


def _parse_cell(text: str) -> JsonValue:
    if text[:1] + text[-1:] in ("[]", "{}"):
        with suppress(InputError):
            return json_text.parse_json(text, SourceLocation(""))
    return text


def _read_markdown(text: str, path: str, used_fields: Collection[str]) -> Iterator[Entry]:
    front = _FRONT_MATTER.match(text)
    if not front and re.match(r"\s*---[ \t]*\r?\n\w+:", text):
        raise InputError('the front matter never ends; close it with a line of "---"', SourceLocation(path))
    if re.match(r"\s*\+\+\+[ \t]*\r?\n", text):
        raise InputError(
            'front matter in TOML is not read; write it as YAML between lines of "---"', SourceLocation(path)
        )
    node = parse_yaml(front[1].encode(), path) if front else None
    fields = {name: value.read_data() for name, value in node.read_mapping().items()} if node else {}
    body = text[front.end() if front else 0 :].replace("\r\n", "\n").strip()
    if node and BODY in fields:
        raise node.create_error(f'"{BODY}" is the name of the text below the front matter; rename this field')
    yield Entry(1, {**fields, BODY: body}, node)


FORMATS: Mapping[str, Callable[[str, str, Collection[str]], Iterator[Entry]]] = {
    **dict.fromkeys((".jsonl", ".ndjson"), _read_json_lines),
    **dict.fromkeys((".yaml", ".yml"), _read_yaml),
    **dict.fromkeys((".csv", ".tsv"), _read_csv),
    **dict.fromkeys(TEXTS, _read_markdown),
    ".json": _read_json,
}

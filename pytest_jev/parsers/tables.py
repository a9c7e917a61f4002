"""Parses CSV as spreadsheets save it: any separator, a title above the header, empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from msgspec import Struct

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.scanning import compile_lazily
from pytest_jev.core.serialization import format_line
from pytest_jev.parsers.yaml_nodes import MAX_BYTES

MAX_CELL_LENGTH = 32_000  # Excel's limit is 32,767
# A formula can start a cell, or follow a character that another locale uses as the separator.
_FORMULA = compile_lazily(r'^(?=\s*[=+@-])|(?<=[;\t])(?="*[=+@-])')
_SEPARATORS = ",;\t|"
# A spreadsheet pads a fence with separators.
_CODE_FENCE = compile_lazily(r"\s*(?:`{3,}|~{3,}) ?(?P<language>\w*)[\s,;|]*")
_MAX_HEADER_ROW = 30


class Row(Struct, frozen=True):
    cells: list[str]
    line: int
    start: int
    end: int  # before the line break


class Table(Struct, frozen=True):
    path: str
    separator: str
    header: Row
    names: list[str]
    rows: list[Row]
    repeats: list[Row]  # the header again, as in two concatenated spreadsheets
    unfenced_lines: frozenset[int]  # of the `rows` after a closing code fence, which could as well be prose

    def read_fields(self, row: Row) -> dict[str, str]:
        if row.line in self.unfenced_lines:
            message = "this line follows the closing code fence; delete it, or the fence if it is a row"
            raise InputError(message, SourceLocation(self.path, row.line))
        cells = [cell.replace("\r\n", "\n").strip() for cell in row.cells]
        if any(cells[len(self.names) :]):
            message = (
                f'this row has more cells than the header; quote the cell that holds a "{self.separator}"'
            )
            raise InputError(message, SourceLocation(self.path, row.line))
        cells += [""] * (len(self.names) - len(cells))
        return {name: cell for name, cell in zip(self.names, cells, strict=False) if name}


def read_table(text: str, path: str, expected_columns: Collection[str]) -> Table:
    """Parse `text` with the separator and the header row that match the most `expected_columns`."""
    csv.field_size_limit(MAX_BYTES)
    spellings = {_normalize_name(name): name for name in sorted(expected_columns)}

    def count_matches(row: Row) -> int:
        return len({_normalize_name(cell.partition(".")[0]) for cell in row.cells} & spellings.keys())

    candidates = [
        (row, separator)
        for separator in _SEPARATORS
        for row in islice(_iterate_rows(text, path, separator, strict=False), _MAX_HEADER_ROW)
        if count_matches(row)
    ]
    if not candidates:
        names = ", ".join(sorted(expected_columns))
        raise InputError(
            f"no header row names any of: {names}; add one, and save as CSV UTF-8", SourceLocation(path)
        )
    header, separator = max(
        candidates, key=lambda pair: (count_matches(pair[0]), -pair[0].line, len(pair[0].cells))
    )
    columns = [_resolve_column(cell, spellings) for cell in header.cells]
    for name, count in Counter(filter(None, columns)).items():
        if count > 1:
            message = f'two columns are called "{format_line(name, 40)}"; rename one'
            raise InputError(message, SourceLocation(path, header.line))
    body = [row for row in _iterate_rows(text, path, separator, strict=True) if row.start > header.start]
    rows, repeats, unfenced_lines, is_closed = [], [], set(), False
    has_distinct_rows = not _is_prose(text, header, separator)
    for row in body:
        if fence := _CODE_FENCE.fullmatch(text, row.start, row.end):
            is_closed = not (is_closed or fence["language"])
        elif row.cells == header.cells:
            repeats.append(row)
            is_closed = False
        elif any(map(str.strip, row.cells)):
            if is_closed and has_distinct_rows and _is_prose(text, row, separator):
                continue
            rows.append(row)
            if is_closed:
                unfenced_lines.add(row.line)
    return Table(path, separator, header, columns, rows, repeats, frozenset(unfenced_lines))


def encode_spreadsheet(rows: Iterable[Iterable[str]]) -> bytes:
    """Return `rows` as CSV that a spreadsheet opens as UTF-8, and in which no cell is a formula."""
    output = io.StringIO()
    csv.writer(output).writerows([_FORMULA.sub("'", cell) for cell in row] for row in rows)
    return output.getvalue().encode("utf-8-sig")


def format_csv_row(cells: list[str], separator: str = ",") -> str:
    output = io.StringIO()
    csv.writer(output, delimiter=separator).writerow(cells)
    return output.getvalue().removesuffix("\r\n")


def _is_prose(text: str, row: Row, separator: str) -> bool:
    """Return whether each `separator` in `row` is punctuation, which a space follows, or trailing padding."""
    source = text[row.start : row.end].rstrip(separator)
    return source.count(separator) == source.count(f"{separator} ")


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip()).lower()


def _resolve_column(cell: str, spellings: dict[str, str]) -> str:
    head, dot, rest = cell.strip().partition(".")
    return spellings.get(_normalize_name(head), _normalize_name(head)) + dot + rest.strip()


def _iterate_rows(text: str, path: str, separator: str, *, strict: bool) -> Iterator[Row]:
    source = io.StringIO(text, newline="")
    reader = csv.reader(iter(source.readline, ""), delimiter=separator, skipinitialspace=True, strict=strict)
    start, line = 0, 1
    try:
        for cells in reader:
            yield Row(cells, line, start, start + len(text[start : source.tell()].rstrip("\r\n")))
            start, line = source.tell(), reader.line_num + 1
    except csv.Error as error:
        fix = 'close the quotes, and write a quote inside a cell as ""'
        raise InputError(f"this row is not valid CSV ({error}); {fix}", SourceLocation(path, line)) from None

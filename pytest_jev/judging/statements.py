"""Cuts one version of a hunk into statements, by indentation and punctuation, in any language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, groupby

from pytest_jev.core.scanning import compile_lazily

MAX_LINE_LENGTH = 240  # a longer line is wrapped, which also bounds the time that a pattern takes
MAX_STATEMENT_LINES = 6
MAX_CHUNK_LINES = 8  # where no pattern applies
_MAX_INDENT = 8

_HUNK_HEADER = compile_lazily(r"@@ -\S+ \+(\d+)(,0\b)?")
_COMMENT = compile_lazily(r"#(?![\[{])|//|/\*|\*(?:\s|/|$)|--\s|<!--")
_IMPORT = compile_lazily(r"(?:from \S+ )?import\b(?!\()|use [\w\\:]+[^(]*;|using [\w.]+;")
_DEFINITION = compile_lazily(
    r"(?:(?:export|public|private|protected|static|async|pub|final) )*"
    r"(?:def|class|func|function|fn|fun|void)\b"
)
_OPEN_END = compile_lazily(r"""(?:[(\[+\\=%]|\)\.|&&|\|\||\band|\bor|[(=,]\s*[rf]?(?:"{3}|'{3}|`))$""")
_OPEN_START = compile_lazily(r"[.+%?]|&&|\|\||(?:and|or)\b|\{$")
_CLOSERS = (")", "]", "}", '"""', "'''", "`")


@dataclass(frozen=True, slots=True)
class Line:
    marker: str  # "+", "-" or " "
    code: str  # without its indentation
    indent: int
    number: int  # in the head version; for a removed line, that of the line after it
    block: int  # equal for the lines of one run of changes

    @property
    def is_comment(self) -> bool:
        return bool(_COMMENT.match(self.code))


@dataclass(frozen=True, eq=False)
class Statement:
    lines: Sequence[Line]
    anchor: Line  # the line to point at
    neighbours: frozenset[tuple[int, str]] = frozenset()  # the changed lines just before (0) and after (1)

    @cached_property
    def text(self) -> str:
        margin = min(line.indent for line in self.lines)
        return "\n".join(" " * min(line.indent - margin, _MAX_INDENT) + line.code for line in self.lines)

    @cached_property
    def key(self) -> str:
        """The text without what a formatter changes."""
        return _normalize_code(self.text)

    @cached_property
    def tokens(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+|[^\w\s]", self.text))

    def measure_similarity(self, other: Statement) -> float:
        return len(self.tokens & other.tokens) / len(self.tokens | other.tokens)


def parse_hunk_lines(body: str) -> list[list[Line]]:
    """Return the non-blank lines of each hunk in `body`. A hand-typed hunk may lack its header."""
    hunks: list[list[Line]] = []
    number, block = 1, 0
    for text in body.split("\n"):
        if text.startswith("@@"):
            header = _HUNK_HEADER.match(text)
            number = int(header[1]) + bool(header[2]) if header else number
            hunks.append([])
            continue
        if text.startswith("\\"):
            continue
        if not hunks:
            hunks.append([])
        marker = text[0] if text.startswith(("+", "-")) else " "
        block += marker == " "
        content = text.removeprefix(marker).expandtabs(4).rstrip()
        code = content.lstrip()
        for start in range(0, len(code), MAX_LINE_LENGTH):
            indent = len(content) - len(code) + bool(start)
            hunks[-1].append(Line(marker, code[start : start + MAX_LINE_LENGTH], indent, number, block))
        number += marker != "-"
    return hunks


def split_chunks(version: Sequence[Line]) -> Iterator[Statement]:
    """Yield every changed line of `version`, in runs of at most `MAX_CHUNK_LINES`."""
    changed = (line for line in version if line.marker != " ")
    for _, run in groupby(changed, lambda line: line.block):
        for lines in batched(run, MAX_CHUNK_LINES, strict=False):
            yield Statement(lines, lines[0])


def find_statements(
    version: Sequence[Line], pattern: re.Pattern[str], skip_within: re.Pattern[str] | None
) -> Iterator[Statement]:
    """Yield the statement around each line of `version` that matches `pattern`, except in imports."""
    end = 0
    enclosing: list[Line] = []
    for index, line in enumerate(version):
        while enclosing and enclosing[-1].indent >= line.indent:
            enclosing.pop()
        enclosing.append(line)
        if (
            index < end
            or not pattern.search(line.code)
            or any(_IMPORT.match(each.code) for each in enclosing)
        ):
            continue
        if skip_within and any(skip_within.search(each.code) for each in enclosing[:-1]):
            continue
        start = index
        while start > max(end, index - 2) and _is_continued(version[start - 1], version[start]):
            start -= 1
        end = _find_end(version, start, index, pattern)
        changed = (each for each in (*version[index:end], *version[start:index]) if each.marker != " ")
        neighbours = frozenset(
            (position, _normalize_code(version[neighbour].code))
            for position, neighbour in enumerate((start - 1, end))
            if 0 <= neighbour < len(version) and version[neighbour].marker != " "
        )
        yield Statement(version[start:end], next(changed, line), neighbours)


def _find_end(version: Sequence[Line], start: int, match_index: int, pattern: re.Pattern[str]) -> int:
    """Return the index after the statement's continuation lines, block and closing bracket."""
    indent, matched = version[start].indent, version[match_index].code
    end = match_index + 1
    while end < min(len(version), start + MAX_STATEMENT_LINES):
        previous, line = version[end - 1], version[end]
        if _DEFINITION.match(matched) and previous.code.endswith((":", "{")):
            break
        if line.indent > indent or _is_continued(previous, line):
            end += 1
            continue
        is_open = end > match_index + 1 or matched.endswith(("{", "(", "["))
        if not (is_open and line.indent == indent and line.code.startswith(_CLOSERS)) or pattern.search(
            line.code
        ):
            break
        end += 1
        if line.code.startswith("}") or not line.code.endswith((":", "{")):
            break
    return end


def _is_continued(line: Line, next_line: Line) -> bool:
    return bool(_OPEN_END.search(line.code) or _OPEN_START.match(next_line.code))


def _normalize_code(code: str) -> str:
    return re.sub(r",(?=[)\]}]|$)", "", "".join(code.split()).replace("'", '"'))

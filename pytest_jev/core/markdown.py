"""Markdown as it is rendered: the text without comments, and its top-level blocks."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from pytest_jev.core.scanning import compile_lazily

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

BOLD_RANK = 7  # of a line that is all bold: below every heading
MAX_NESTING = 10
_BULLET = compile_lazily(r"\s*(?:[-*+•◦▪]|\d+[.)])(?:\s+\[[ xX]\])?(?:\s+(.*))?")
_BOLD_LINE = compile_lazily(r"(\*\*\*?|__)(?:(?!\1).)+\1:?")
# The start of a link reference definition that has a comment's label, or no destination.
_LINK_COMMENT = compile_lazily(r"\[(?://|comment)\]:|\]:[ \t]*(?:#|<>)(?!\S)", re.I)
_TAG = r"""</?([a-zA-Z][a-zA-Z0-9]*)(?:[^<>"']|"[^"]*"|'[^']*')*+>"""
_TAG_PREFIXES = {"li": "\n- ", "br": "\n", "p": "\n\n", "tr": "\n- ", "td": " "} | {
    f"h{rank}": f"\n{'#' * rank} " for rank in range(1, 7)
}


class Block(Struct, frozen=True):
    kind: Literal["heading", "item", "text"]
    text: str  # the source on one line, without the marker of a heading or list item
    rank: int = 0  # of a heading
    children: tuple[Block, ...] = ()  # of a list item with several lines: the first, then the rest


def remove_comments(text: str) -> str:
    """Return `text` without HTML and `[//]: # (...)` comments. One in code, or an escaped one, stays."""
    if "<!--" in text:
        text = _remove_spans(text, _find_html_comments(text))
    return _remove_spans(text, _find_link_comments(text)) if _LINK_COMMENT.search(text) else text


def parse_blocks(text: str, depth: int = 0) -> Iterator[Block]:
    """Yield the headings, list items, table rows and paragraph lines of `text`, in order."""
    lines = re.split(r"\r\n?|\n", text)
    if depth > MAX_NESTING:
        yield from _parse_lines(lines)
        return
    tokens = _get_parser().parse(text)
    for index, token in enumerate(tokens):
        if token.map is None or token.level > {"list_item_open": 1, "tr_open": 2}.get(token.type, 0):
            continue
        source = lines[slice(*token.map)]
        match token.type:
            # A sentence above "---" was meant as text above a rule.
            case "heading_open" if token.markup == "-" and source[-2].rstrip().endswith("."):
                yield from _parse_lines(source[:-1])
            case "heading_open":
                yield Block("heading", " ".join(tokens[index + 1].content.split()), int(token.tag[1]))
            case "paragraph_open":
                yield from _parse_lines(source)
            case "list_item_open":
                yield from _parse_item(source, depth)
            case "tr_open" if tokens[index - 1].type != "thead_open":
                yield Block("item", source[0].strip(" \t|"))
            case "fence":
                yield Block("text", " ".join(token.content.split()))
            case "code_block":  # usually a list that was indented too far
                yield from parse_blocks(textwrap.dedent(token.content), depth + 1)
            case "blockquote_open":
                yield from parse_blocks("\n".join(re.sub(r"^ *> ?", "", line) for line in source), depth + 1)
            case "html_block":
                yield from parse_blocks(re.sub(_TAG, _convert_tag, token.content), depth + 1)


@cache
def _get_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")


def _remove_spans(text: str, spans: list[tuple[int, int]]) -> str:
    if not spans:
        return text
    pieces, offset = [], 0
    for start, end in spans:
        if start < offset:
            continue
        pieces.append(text[offset:start])
        offset = end
        if text[start - 1 : start] in ("", "\n"):  # the remaining spaces would indent the line
            after_blank = start == 0 or text.endswith(("\n\n", "\n\r\n"), 0, start)
            gap = re.compile(r"(?:[ \t]*\r?\n)+|[ \t]*" if after_blank else r"[ \t]*").match(text, offset)
            offset = gap.end() if gap else offset
    return "".join([*pieces, text[offset:]]).lstrip("\r\n").rstrip()


def _find_link_comments(text: str) -> list[tuple[int, int]]:
    lines = [match.span() for match in re.finditer(r"(?:\A|(?<=\n)|(?<=\r)(?!\n))[^\r\n]*", text)]
    spans: list[tuple[int, int]] = []
    for token in _get_parser().parse(text):
        if token.type == "definition" and token.map:
            start, end = text.index("[", lines[token.map[0]][0]), lines[token.map[1] - 1][1]
            if _LINK_COMMENT.search(text, start, end):
                is_adjacent = spans and text[spans[-1][1] : start].isspace()
                spans.append((spans.pop()[0] if is_adjacent else start, end))
    return spans


def _find_html_comments(text: str) -> list[tuple[int, int]]:
    """Inline tokens have no source position, so each `<!--` carries its offset through the parser."""
    numbered = re.sub(r"<!--(?!-?>)", lambda match: f"<!--{match.start()} ", text)
    offsets = []
    for block in _get_parser().parse(numbered):
        for token in block.children or [block]:
            if token.type in ("html_block", "html_inline"):
                matches = re.finditer(rf"<!--(\d+) (?s:.*?)(?:-->|\Z)|{_TAG}", token.content)
                offsets += [int(match[1]) for match in matches if match[1]]
    return [(start, end + 3 if (end := text.find("-->", start + 2)) >= 0 else len(text)) for start in offsets]


def _convert_tag(tag: re.Match[str]) -> str:
    name, is_closing = tag[1].lower(), tag[0].startswith("</")
    if name == "summary":
        return "\n\n" if is_closing else "\n\n###### "
    if is_closing:
        return "\n\n" if name in ("ul", "ol", "p", "table") or name.startswith("h") else ""
    return _TAG_PREFIXES.get(name, "")


def _parse_lines(lines: list[str]) -> Iterator[Block]:
    for line in map(str.strip, lines):
        if bullet := _BULLET.fullmatch(line):
            yield Block("item", bullet[1] or "")
        elif _BOLD_LINE.fullmatch(line):
            yield Block("heading", line, BOLD_RANK)
        elif re.search(r"\w", line):
            yield Block("text", line)


def _parse_item(lines: list[str], depth: int) -> Iterator[Block]:
    """An unindented line continues a list item, unless it is a title: all bold, or ending in a colon."""
    titles = (
        index
        for index, line in enumerate(lines[1:], 1)
        if line[:1].strip() and (_BOLD_LINE.fullmatch(line.rstrip()) or line.rstrip().endswith(":"))
    )
    end = next(titles, len(lines))
    bullet = _BULLET.fullmatch(lines[0])
    first, rest = (bullet[1] or "") if bullet else lines[0], lines[1:end]
    text = " ".join([first, *filter(None, map(str.strip, rest))]).strip()
    children = tuple(parse_blocks(textwrap.dedent("\n".join(rest)), depth + 1)) if rest else ()
    yield Block("item", text, children=(Block("text", first), *children) if children else ())
    yield from _parse_lines(lines[end:])

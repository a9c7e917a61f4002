"""Parses YAML into nodes that keep their text and line. The caller chooses the type of each value."""

import math
import re
from collections.abc import Collection, Iterator
from copy import replace
from typing import Any

import yaml
from msgspec import Struct, field

from pytest_jev.core.errors import InputError, SourceLocation, suggest_name
from pytest_jev.core.serialization import MAX_DEPTH, JsonValue, format_line, format_value

MAX_BYTES = 64 * 2**20
MAX_ALIAS_NODES = 1_000_000  # that the aliases of one file expand to; their text is limited to MAX_BYTES
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_CONSTANTS = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("null", "~", ""), None),
}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]{1,24})?(e[-+][0-9]{2,3})?")
# After a value: on its line, or where a wrapped line happens to start with an issue's number.
_COMMENT = re.compile(r"([ \t]+|[ \t]*\r?\n[ \t]+(?=#\d))#(\S?)")
_FINAL_PUNCTUATION = ("?", ".", "!")
_QUOTE_FIX = 'put the text in "quotes"'
_FIXES_BY_PATTERN = {
    r"^(<<<<<<<|=======|>>>>>>>)": "resolve the merge conflict",
    r"^```": "remove the ``` lines",
    r"^ *\t": "indent with spaces, not tabs",
    r"(^ *|[:-])\xa0": "replace the no-break space near here, as pasted from a web page, with a space",
    r'"[^"]*\\': "inside double quotes write a backslash twice, or use 'single quotes'",
}


class Node(Struct):
    value: str | list[Node] | dict[str, Node]
    path: str
    line: int  # of its key, if it has one
    plain: bool = False  # a scalar without quotes, or a collection without brackets
    start: int = 0  # of its key, if it has one, in characters
    end: int = 0
    commented: bool = False  # a scalar without quotes, which a "#" ends
    aliased: bool = False  # a copy made for an alias, whose position it has
    merged: bool = False  # a value that "<<" brought into its mapping

    @property
    def location(self) -> SourceLocation:
        return SourceLocation(self.path, self.line)

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in ("", "~", "null")

    def create_error(self, message: str) -> InputError:
        return InputError(message, self.location)

    def read_text(self) -> str:
        if not isinstance(self.value, str):
            raise self.create_error(f"expected text, found a list or a mapping; if it is text, {_QUOTE_FIX}")
        if self.is_null or not self.value.strip():
            raise self.create_error("the value is empty; fill it in, or remove the key")
        return self.value.strip()

    def read_sentence(self) -> str:
        """Return text for the model. A "#" before its final punctuation probably truncated it."""
        if self.commented and not self.read_text().endswith(_FINAL_PUNCTUATION):
            raise self.create_error(
                f'" #" would cut the text short after "{format_line(self.read_text())[-30:]}"; {_QUOTE_FIX}'
            )
        return self.read_text()

    def read_texts(self) -> tuple[str, ...]:
        return tuple(node.read_text() for node in self.read_list())

    def read_choice(self, known: Collection[str]) -> str:
        word = self.read_text().lower()
        if word not in known:
            raise self.create_error(f'unknown value "{format_line(word, 40)}"; {suggest_name(word, known)}')
        return word

    def read_boolean(self) -> bool:
        if self.read_text().lower() not in _BOOLEANS:
            raise self.create_error(f'found "{format_line(self.read_text(), 40)}"; write true or false')
        return _BOOLEANS[self.read_text().lower()]

    def read_number(self, minimum: float = 0, maximum: float = 1) -> float:
        text = self.read_text()
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not minimum <= number <= maximum:
            is_percentage = maximum <= 1 and number > 1 and minimum <= number / 100 <= maximum
            fix = f"did you mean {number / 100:g}?" if is_percentage else "write one such as 0.25"
            raise self.create_error(
                f'"{format_line(text, 40)}" is not a number from {minimum:g} to {maximum:g}; {fix}'
            )
        return number

    def read_integer(self, minimum: int, maximum: int) -> int:
        text = self.read_text()
        if not re.fullmatch(r"[0-9]{1,9}", text) or not minimum <= int(text) <= maximum:
            fix = f"write a whole number from {minimum} to {maximum}"
            raise self.create_error(f'found "{format_line(text, 40)}"; {fix}')
        return int(text)

    def read_list(self) -> list[Node]:
        """Return the entries of a list. A single value is a list of one."""
        return self.value if isinstance(self.value, list) else [] if self.is_null else [self]

    def read_mapping(self) -> dict[str, Node]:
        if self.is_null:
            return {}
        if not isinstance(self.value, dict):
            found = "a list (remove the dashes)" if isinstance(self.value, list) else "text"
            raise self.create_error(
                f'expected "key: value" lines, found {found}; check the colons and the indent'
            )
        return self.value

    def read_known_keys(self, known: Collection[str], required: Collection[str] = ()) -> dict[str, Node]:
        """Return a mapping of `known` keys, in any letter case, that includes the `required` ones."""
        nodes: dict[str, Node] = {}
        for spelling, node in self.read_mapping().items():
            key = spelling.lower().replace("-", "_")
            if key not in known:
                raise node.create_error(
                    f'unknown key "{format_line(spelling, 40)}"; {suggest_name(key, known)}'
                )
            if nodes.setdefault(key, node) is not node:
                raise node.create_error(f'"{key}" is also on line {nodes[key].line}; keep one')
        for key in required:
            if key not in nodes:
                raise self.create_error(f'"{key}" is missing; add it')
        return nodes

    def read_data(self, *, typed: bool = True) -> JsonValue:
        """Return the value as JSON. A number must round-trip, so 1.10 and 007 stay text."""
        value = self.value
        if isinstance(value, dict):
            return {key: node.read_data(typed=typed) for key, node in value.items()}
        if isinstance(value, list):
            return [node.read_data(typed=typed) for node in value]
        if not self.plain or not (typed or self.is_null):
            return value
        if match := _NUMBER.fullmatch(value):
            number = float(value) if match[1] or match[2] else int(value)
            return number if repr(number) == value else value
        return _CONSTANTS.get(value, value)


class _Anchors(Struct):
    """The anchors of one file, and the size of what its aliases have expanded to."""

    nodes: dict[str, Node] = field(default_factory=dict)
    unused: dict[str, Node] = field(default_factory=dict)  # plain scalars that no alias has named yet
    node_count: int = 0
    character_count: int = 0

    def expand_alias(self, name: str, alias: Node, depth: int) -> Node:
        if name not in self.nodes:
            raise alias.create_error(
                f'the alias "*{format_line(name, 40)}" has no complete anchor above it; {_QUOTE_FIX}'
            )
        self.unused.pop(name, None)
        return self._copy_node(self.nodes[name], alias, depth)

    def check_all_used(self) -> None:
        """Text that starts with "&" would lose its first word to an anchor."""
        for name, node in self.unused.items():
            raise node.create_error(
                f'no alias uses the anchor "&{format_line(name, 40)}"; remove it, or {_QUOTE_FIX}'
            )

    def _copy_node(self, node: Node, alias: Node, depth: int) -> Node:
        value = node.value
        self.node_count += 1
        self.character_count += sum(map(len, value)) if isinstance(value, dict) else len(value)
        if self.node_count > MAX_ALIAS_NODES or self.character_count > MAX_BYTES:
            limit = f"{MAX_ALIAS_NODES:,} values or {MAX_BYTES >> 20} MB"
            raise alias.create_error(f"the aliases of this file expand to over {limit}; use fewer")
        if not isinstance(value, str) and depth >= MAX_DEPTH:
            raise alias.create_error(f"this nests more than {MAX_DEPTH} deep; flatten it")
        if isinstance(value, dict):
            value = {key: self._copy_node(child, alias, depth + 1) for key, child in value.items()}
        elif isinstance(value, list):
            value = [self._copy_node(child, alias, depth + 1) for child in value]
        return Node(value, alias.path, alias.line, node.plain, alias.start, alias.end, node.commented, True)


def decode_text(content: bytes, path: str) -> str:
    if len(content) > MAX_BYTES:
        raise InputError(
            f"the file is over the limit of {MAX_BYTES >> 20} MB; split it", SourceLocation(path)
        )
    try:
        return content.decode().lstrip("\ufeff")
    except UnicodeDecodeError as error:
        location = SourceLocation(path, content.count(b"\n", 0, error.start) + 1)
        raise InputError("this is not UTF-8 text; save the file as UTF-8", location) from None


def parse_yaml(content: bytes, path: str) -> Node:
    """Return the only document in `content`. An empty file is null."""
    documents = [node for node in parse_documents(decode_text(content, path), path) if not node.is_null]
    if len(documents) > 1:
        raise documents[1].create_error('a second document starts here; remove the "---", or use two files')
    return documents[0] if documents else Node("", path, 1, plain=True)


def parse_documents(text: str, path: str) -> list[Node]:
    try:
        events = yaml.parse(text, Loader=yaml.CSafeLoader)
        anchors = _Anchors()
        documents = [
            _build_node(root, events, text, path, 0, anchors)
            for root in events
            if isinstance(root, yaml.NodeEvent)
        ]
        anchors.check_all_used()
        return documents
    except yaml.MarkedYAMLError as error:
        # An open quote or a missing colon is detected only on a later line.
        began_earlier = re.search("quoted scalar|simple key", str(error.context))
        mark = error.context_mark if began_earlier else error.problem_mark
        line = mark.line + 1 if mark else 1
        fix = _suggest_fix("\n".join(text.split("\n")[max(line - 2, 0) : line + 1]))
        raise InputError(
            f"this is not valid YAML ({error.problem}); {fix}", SourceLocation(path, line)
        ) from None
    except yaml.reader.ReaderError as error:
        location = SourceLocation(path, text.encode().count(b"\n", 0, error.position) + 1)
        raise InputError(
            "there is a control character here; remove it, and save as UTF-8", location
        ) from None


def _suggest_fix(context: str) -> str:
    for pattern, fix in _FIXES_BY_PATTERN.items():
        if re.search(pattern, context, re.M):
            return fix
    return f'check the indent; if a value has ": " in it or starts with a symbol, {_QUOTE_FIX}'


def create_node(value: JsonValue, location: SourceLocation, depth: int = 0) -> Node:
    """Convert `value` to nodes, so that JSON and Python arguments are validated as YAML is."""
    if depth > MAX_DEPTH:
        raise InputError(f"this nests more than {MAX_DEPTH} deep; flatten it", location)
    if isinstance(value, dict):
        pairs = {format_value(key): create_node(each, location, depth + 1) for key, each in value.items()}
        return Node(pairs, location.path, location.line)
    if isinstance(value, list | tuple):
        return Node([create_node(each, location, depth + 1) for each in value], location.path, location.line)
    return Node(format_value(value), location.path, location.line, plain=not isinstance(value, str))


def _build_node(
    event: Any, events: Iterator[Any], text: str, path: str, depth: int, anchors: _Anchors
) -> Node:
    node = Node("", path, event.start_mark.line + 1, False, event.start_mark.index, event.end_mark.index)
    if isinstance(event, yaml.AliasEvent):
        return anchors.expand_alias(str(event.anchor), node, depth)
    if event.tag not in (None, "tag:yaml.org,2002:str"):
        raise node.create_error(f"tags (!) are not read; remove the tag, or {_QUOTE_FIX}")
    if isinstance(event, yaml.ScalarEvent):
        node.value, node.plain = event.value, not (event.style or event.tag)
        comment = _COMMENT.match(text, node.end) if node.plain else None
        node.commented = comment is not None
        if comment and _is_truncating(event.value, comment):
            fix = f'{_QUOTE_FIX}, or, if it is a comment, write two spaces before the "#" and one after'
            raise node.create_error(
                f'" #" would cut the text short after "{format_line(event.value)[-30:]}"; {fix}'
            )
        if event.anchor:
            anchors.nodes[event.anchor] = node
            if node.plain:
                anchors.unused[event.anchor] = node
        return node
    if depth >= MAX_DEPTH:
        raise node.create_error(f"this nests more than {MAX_DEPTH} deep; flatten it")
    children = []
    while type(child_event := next(events)) not in (yaml.SequenceEndEvent, yaml.MappingEndEvent):
        children.append(_build_node(child_event, events, text, path, depth + 1, anchors))
    node.plain = not event.flow_style
    node.end = children[-1].end if node.plain else child_event.end_mark.index
    node.value = (
        children if isinstance(event, yaml.SequenceStartEvent) else _build_mapping(children, text, node.plain)
    )
    if event.anchor:
        anchors.nodes[event.anchor] = node
    return node


def _build_mapping(children: list[Node], text: str, is_block: bool) -> dict[str, Node]:
    pairs: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise key.create_error(f"a key cannot be a list or a mapping; {_QUOTE_FIX}")
        name = format_line(key.value, 40)
        if not is_block and ":" not in text[key.end : value.end]:
            raise key.create_error(
                f'"{name}" has no value; if a comma cut the text before it short, {_QUOTE_FIX}'
            )
        if key.value in pairs:
            raise key.create_error(f'"{name}" is also on line {pairs[key.value].line}; keep one')
        value.line, value.start = key.line, key.start
        pairs[key.value] = value
    return _apply_merge(pairs) if "<<" in pairs else pairs


def _apply_merge(pairs: dict[str, Node]) -> dict[str, Node]:
    """Replace `<<: *base` with the pairs of `base`. Written keys win, then those of earlier mappings."""
    merge = pairs["<<"]
    sources = merge.read_list()
    if not sources or not all(isinstance(source.value, dict) and source.value for source in sources):
        return pairs  # an ordinary key, such as an option that names the shift operator
    result: dict[str, Node] = {}
    for key, value in pairs.items():
        if value is not merge:
            result[key] = value
            continue
        for name, child in (pair for source in sources for pair in source.read_mapping().items()):
            if name not in pairs and name not in result:
                result[name] = replace(child, line=merge.line, start=merge.start, end=merge.end, merged=True)
    return result


def _is_truncating(value: str, comment: re.Match[str]) -> bool:
    """Return whether `comment` may be the rest of the sentence `value`, as in: fix issue #12."""
    if comment[2]:
        return comment[2].isdigit() or not re.fullmatch(r"[a-z0-9_.-]+", value)
    return len(comment[1]) == 1 and " " in value and not value.endswith(_FINAL_PUNCTUATION)

"""Unified diffs as text: their files, and splitting one into parts that lose no line."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

from pytest_jev.core.moves import mark_moves
from pytest_jev.core.scanning import compile_lazily, find_keywords
from pytest_jev.core.tokens import MAX_TOKENS_PER_CHARACTER, estimate_tokens

_GIT_FILE = "\ndiff --git "
_PLAIN_FILE = compile_lazily(r"^(?=--- .*\n\+\+\+ )", re.M)
_HUNK = compile_lazily(r"^(?=@@)", re.M)
_PATH_HEADER = compile_lazily(r"^(?:(?:rename|copy) (?:from|to)|(---|\+\+\+)) ([^\t\r\n]+)", re.M)
_HUNK_HEADER = compile_lazily(r"^@@ .*", re.M)
_TYPED_HEADER = compile_lazily(r"(?:diff --git .*\n(?:[a-z(].*\n)*+)?(?:--- .*\n\+\+\+ .*\n)?")
_LINE = compile_lazily(r".*\n|.+")
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|(.))")
_CONTROL_ESCAPES = bytes.maketrans(b"abfnrtv", b"\a\b\f\n\r\t\v")
_CONTINUED = "@@ continued @@\n"
_MIN_BODY_BUDGET = 16  # tokens for a part's lines, however long its file's name is


class FileDiff(Struct, frozen=True):
    header: str
    body: str  # the hunks

    @property
    def text(self) -> str:
        return self.header + self.body

    @property
    def paths(self) -> tuple[str, ...]:
        """The file's path; for a rename, the old one and then the new one."""
        names = [
            re.sub(r"^[ab]/", "", _unquote_path(name)) if marker else _unquote_path(name)
            for marker, name in _PATH_HEADER.findall(self.header)
            if name != "/dev/null"
        ]
        if not names and self.header.startswith("diff --git "):
            path_pair = self.header.partition("\n")[0].removeprefix("diff --git ").rstrip("\r")
            names = [_unquote_path(path_pair[len(path_pair) // 2 + 1 :]).removeprefix("b/")]
        return tuple(dict.fromkeys(names))


def parse_diff(diff: str) -> list[FileDiff]:
    """Split `diff` into its files. Their concatenated texts equal `diff`."""
    starts = [offset + 1 for offset in find_keywords(diff, [_GIT_FILE])]
    if starts or diff.startswith("diff --git "):
        return [_parse_file(diff[start:end]) for start, end in pairwise([0, *starts, len(diff)])]
    return [_parse_file(text) for text in _PLAIN_FILE.split(diff) if text]


def list_paths(diff: str) -> list[str]:
    return list(dict.fromkeys(path for file in parse_diff(diff) for path in file.paths))


def strip_hunk_headers(diff: str) -> str:
    """Remove the hunk headers, which unrelated edits change. Stored format: the result is hash input."""
    return _HUNK_HEADER.sub("@@", diff)


def split_diff(diff: str, budget: int) -> list[str]:
    """Split `diff` into parts of about `budget` tokens: at files if they fit, else at hunks or lines."""
    files = parse_diff(diff)
    if len(parts := _split_files(files, budget)) < 2:
        return parts
    bodies = mark_moves([(file.paths or ("",))[-1] for file in files], [file.body for file in files])
    if bodies == [file.body for file in files]:
        return parts
    return _split_files(
        [FileDiff(file.header, body) for file, body in zip(files, bodies, strict=True)], budget
    )


def _split_files(files: list[FileDiff], budget: int) -> list[str]:
    return list(_pack_pieces((piece for file in files for piece in _split_file(file, budget)), budget))


def _parse_file(text: str) -> FileDiff:
    hunk = _HUNK.search(text)
    if hunk:
        return FileDiff(text[: hunk.start()], text[hunk.start() :])
    # Without hunk headers, as in hand-written examples, the header ends after the file names.
    header = _TYPED_HEADER.match(text)
    end = header.end() if header else 0
    return FileDiff(text[:end], text[end:])


def _split_file(file: FileDiff, budget: int) -> Iterator[str]:
    if not file.body or estimate_tokens(file.text) <= budget:
        yield file.text
        return
    body_budget = max(budget - estimate_tokens(file.header), budget // 4, _MIN_BODY_BUDGET)
    pieces = (piece for hunk in _HUNK.split(file.body) if hunk for piece in _split_hunk(hunk, body_budget))
    for body in _pack_pieces(pieces, body_budget):
        yield file.header + body


def _split_hunk(hunk: str, budget: int) -> Iterator[str]:
    if estimate_tokens(hunk) <= budget:
        yield hunk
        return
    budget -= estimate_tokens(_CONTINUED)
    lines = (wrapped for line in _LINE.findall(hunk) for wrapped in _wrap_line(line, budget))
    for index, piece in enumerate(_pack_pieces(lines, budget)):
        yield _CONTINUED + piece if index else piece


def _wrap_line(line: str, budget: int) -> Iterator[str]:
    """Wrap a `line` that exceeds `budget`, such as minified code, into lines with the same sign."""
    if estimate_tokens(line) <= budget:
        yield line
        return
    sign = line[0] if line[0] in "+- " else ""
    rest = line.removeprefix(sign).removesuffix("\n")
    width = (budget - 1) // MAX_TOKENS_PER_CHARACTER
    for start in range(0, len(rest), width):
        yield f"{sign}{rest[start : start + width]}\n"


def _pack_pieces(pieces: Iterable[str], budget: int) -> Iterator[str]:
    part: list[str] = []
    token_count = 0
    for piece in pieces:
        size = estimate_tokens(piece)
        if part and token_count + size > budget:
            yield "".join(part)
            part, token_count = [], 0
        part.append(piece)
        token_count += size
    if part:
        yield "".join(part)


def _unquote_path(name: str) -> str:
    """Decode `name` if git quoted it with C escapes."""
    if not name.startswith('"'):
        return name
    return _ESCAPE.sub(_decode_escape, name[1:-1].encode()).decode(errors="backslashreplace")


def _decode_escape(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 8)]) if escape[1] else escape[2].translate(_CONTROL_ESCAPES)

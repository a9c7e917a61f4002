"""Marks the definitions that a diff moves unchanged, so that one part alone does not show a deletion."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from msgspec import Struct

from pytest_jev.core.scanning import compile_lazily

# Only whole definitions qualify: a statement that moves to another function is deleted from the first.
_DEFINITION = compile_lazily(
    r"(?:(?:export|default|async|local|pub(?:\(\w+\))?) )*(?:def|defp|class|function|func|fn|fun|sub)\b[ *]"
    r"|(?:public|private|protected|internal|static) [^=;]*[({]"
    r"|(?:export )?const \w+ = (?:async )?(?:function\b|\([^()]*\)[^=]*=>)"
    r"|(?!(?:if|else|for|foreach|while|switch|catch|try|with|when|using|lock|synchronized|return)\b)"
    r"\w[\w<>\[\],*&: ]*\([^()]*\)[\w<>\[\],: ]*\{$"
)
_MAX_SIGNATURE_LENGTH = 300
_DECORATOR = compile_lazily(r"@|#?\[")
_CONTINUATION = compile_lazily(r"[{})\]]|end\b")


class _Line(Struct, frozen=True):
    index: int  # in the file's hunks
    is_changed: bool
    indent: int
    code: str


class _Definition(Struct, frozen=True):
    file_index: int
    lines: list[_Line]
    key: tuple[str, str]  # the file's suffix, and the text without its common indentation

    @property
    def positions(self) -> set[tuple[int, int]]:
        return {(self.file_index, line.index) for line in self.lines if line.is_changed}


def mark_moves(paths: Sequence[str], bodies: Sequence[str]) -> list[str]:
    """Return `bodies`, the hunks of `paths`, with a note at both ends of each move.

    The removed lines become context lines. The added lines stay added, so they are judged in their new file.
    """
    files = [body.split("\n") for body in bodies]
    removed = list(_find_definitions(paths, files, "-"))
    added: dict[tuple[str, str], deque[_Definition]] = defaultdict(deque)
    for definition in _find_definitions(paths, files, "+") if removed else ():
        added[definition.key].append(definition)
    matched: set[tuple[int, int]] = set()
    notes: dict[tuple[int, int], str] = {}
    for source in removed:
        targets = added[source.key]
        while targets and not matched.isdisjoint(targets[0].positions):
            targets.popleft()
        if not targets or not matched.isdisjoint(source.positions):
            continue
        target = targets.popleft()
        matched |= source.positions | target.positions
        for line in source.lines:
            files[source.file_index][line.index] = " " + files[source.file_index][line.index][1:]
        for end, direction, other_end in ((source, "to", target), (target, "from", source)):
            note = f"\\ The next definition moved unchanged {direction} {paths[other_end.file_index]}\n"
            notes[end.file_index, end.lines[0].index] = note
    for (file_index, line_index), note in notes.items():
        files[file_index][line_index] = note + files[file_index][line_index]
    return ["\n".join(lines) for lines in files]


def _find_definitions(paths: Sequence[str], files: list[list[str]], sign: str) -> Iterator[_Definition]:
    """Yield each definition whose lines all have `sign`, a class before its methods."""
    for file_index, (path, file) in enumerate(zip(paths, files, strict=True)):
        for lines in _read_hunks(file, sign):
            for index, line in enumerate(lines):
                if not (line.is_changed and _DEFINITION.match(line.code[:_MAX_SIGNATURE_LENGTH])):
                    continue
                block = lines[_find_start(lines, index) : _find_end(lines, index)]
                # Git may align a closing bracket with that of a neighbouring definition.
                if len(block) > 1 and all(
                    each.is_changed or _CONTINUATION.match(each.code) for each in block
                ):
                    text = "\n".join(" " * (each.indent - line.indent) + each.code for each in block)
                    yield _Definition(file_index, block, (PurePosixPath(path).suffix, text))


def _read_hunks(file: list[str], sign: str) -> Iterator[list[_Line]]:
    """Yield the non-blank lines of each hunk, as they are in the version that `sign` selects."""
    lines: list[_Line] = []
    for index, text in enumerate(file):
        if text.startswith("@@"):
            yield lines
            lines = []
        elif text.startswith((sign, " ")) and (code := text[1:].strip()):
            lines.append(_Line(index, text[0] == sign, len(text) - 1 - len(text[1:].lstrip()), code))
    yield lines


def _find_start(lines: list[_Line], signature_index: int) -> int:
    """Return the index of the first decorator, which may itself be a permission check."""
    start, indent = signature_index, lines[signature_index].indent
    for index in range(signature_index - 1, -1, -1):
        line = lines[index]
        if line.indent == indent and _DECORATOR.match(line.code):
            start = index
        elif line.indent < indent or (line.indent == indent and not line.code.startswith(")")):
            break
    return start


def _find_end(lines: list[_Line], signature_index: int) -> int:
    indent = lines[signature_index].indent
    for index in range(signature_index + 1, len(lines)):
        line = lines[index]
        if line.indent < indent or (line.indent == indent and not _CONTINUATION.match(line.code)):
            return index
    return len(lines)

"""The location of a flaw in a diff."""

from collections.abc import Iterable

from msgspec import Struct

from pytest_jev.core.serialization import format_line

MAX_LOCATIONS = 5  # of one result
MAX_SHOWN_LINES = 8
MAX_LINE_WIDTH = 160


class FlawLocation(Struct, frozen=True, omit_defaults=True):
    """Changed lines that show a flaw by themselves. Stored format: the log has these field names."""

    path: str  # from the repository's root; the new path of a renamed file
    line: int  # of the first changed line, in the head version unless `is_deleted`
    lines: tuple[str, ...]  # masked and printable, each starting with + or -
    p: float  # of these lines alone
    is_deleted: bool = False  # the change deletes the file, so `line` is in the base version

    def __str__(self) -> str:
        path = format_line(self.path)
        prefix = "./" if path.startswith("::") else ""  # a CI runner reads a leading :: as a command
        return f"{prefix}{path}:{self.line}{' (deleted file)' if self.is_deleted else ''}"


class HunkReading(Struct, frozen=True):
    """What an engine that reads excerpts read of a diff, for one question."""

    hunk_count: int  # in the diff
    read_count: int  # of the hunks that have an excerpt
    excerpts: tuple[FlawLocation, ...]  # worst first

    def select_locations(self, pass_threshold: float, fail_threshold: float) -> tuple[FlawLocation, ...]:
        """Return the worst excerpts that fail or, if none does, those that are held."""
        named = [excerpt for excerpt in self.excerpts if excerpt.path and excerpt.p < pass_threshold]
        return tuple([each for each in named if each.p < fail_threshold] or named)[:MAX_LOCATIONS]


def create_location(
    path: str, line: int, changed_lines: Iterable[str], p: float, *, is_deleted: bool = False
) -> FlawLocation:
    """Return a location that shows the first of `changed_lines`, which are masked and have their signs."""
    lines = tuple(map(_format_changed_line, list(changed_lines)[:MAX_SHOWN_LINES]))
    return FlawLocation(path, line, lines, p, is_deleted)


def _format_changed_line(line: str) -> str:
    """Return `line` on one printable line of limited width, with its sign and indentation."""
    code = line[1:].expandtabs(4)
    indent = min(len(code) - len(code.lstrip()), MAX_LINE_WIDTH // 4)
    return f"{line[:1]}{' ' * indent}{format_line(code, MAX_LINE_WIDTH - indent)}".rstrip()

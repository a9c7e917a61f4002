"""The subject of a judgement: a change, a case or a record."""

import re
from collections.abc import Callable, Iterable, Mapping
from copy import replace
from functools import cached_property, lru_cache
from itertools import product
from typing import TYPE_CHECKING

from msgspec import Struct, field

from pytest_jev.core.diffs import list_paths
from pytest_jev.core.serialization import JsonObject, JsonValue

if TYPE_CHECKING:
    from pathspec import PathSpec, Pattern

# Stored format: the order of evidence in requests and hashes. Other evidence follows, sorted by name.
CHANGE_EVIDENCE = ("title", "description", "files", "criteria", "diff")
MAX_BRACKET_GROUPS = 6  # in one pattern; past this, all are literal or none is
_CHANGED_LINE = re.compile(r"^(?:\+(?!\+\+ )|-(?!-- ))", re.M)
_BRACKET_GROUP = re.compile(r"(?<!\\)(\[\[[^\[\]/]+\]\]|\[[^\[\]/]+\])")


class Subject(Struct, frozen=True, dict=True):
    id: str
    evidence: JsonObject = field(default_factory=dict)
    missing: Mapping[str, str] = field(default_factory=dict)  # why evidence is unavailable, by name
    error: str = ""  # why there is no evidence at all: every question gets no grade
    skip_reason: str = ""  # why there is nothing to judge: every question is skipped
    omitted_files: Mapping[str, str] = field(default_factory=dict)  # why a file's content is not in the diff
    secret_hashes: Mapping[str, str] = field(default_factory=dict)  # keyed hashes, by placeholder
    absent_fields: frozenset[str] = frozenset()  # expected fields that a bank's record lacks
    supplied: frozenset[tuple[str, str]] = frozenset()  # the field and for_each item of each backfilled value

    @cached_property
    def paths(self) -> list[str]:
        files, diff = self.evidence.get("files"), self.evidence.get("diff")
        if isinstance(files, list):
            return [str(path) for path in files]
        return list_paths(diff) if isinstance(diff, str) else []

    @cached_property
    def diff_size(self) -> int:
        """The number of added and removed lines."""
        diff = self.evidence.get("diff")
        return len(_CHANGED_LINE.findall(diff)) if isinstance(diff, str) else 0

    def select_evidence(self, names: Iterable[str]) -> dict[str, JsonValue]:
        """Return the evidence called `names`, in an order that does not depend on that of `names`."""
        selected = set(names)
        order = [name for name in CHANGE_EVIDENCE if name in selected] + sorted(selected - {*CHANGE_EVIDENCE})
        return {name: self.evidence[name] for name in order}

    def add_evidence(self, **evidence: JsonValue) -> Subject:
        return replace(self, evidence={**self.evidence, **evidence})


def match_paths(patterns: tuple[str, ...], paths: Iterable[str]) -> list[str]:
    """Return the `paths` that `patterns` match, as in a .gitignore file. `[id]` also matches itself."""
    return list(_compile_patterns(patterns).match_files(paths, separators=()))


def expand_brackets(pattern: str, escape: Callable[[str], str]) -> list[str]:
    """Return `pattern` with each `[...]` as a character class and as a literal, as in `app/[id]/*.[jt]s`."""
    pieces = _BRACKET_GROUP.split(pattern)
    choices = [(piece, escape(piece)) if index % 2 else (piece,) for index, piece in enumerate(pieces)]
    if len(pieces) // 2 > MAX_BRACKET_GROUPS:
        return [pattern, "".join(choice[-1] for choice in choices)]
    return list(map("".join, product(*choices)))


@lru_cache(maxsize=256)
def _compile_patterns(patterns: tuple[str, ...]) -> PathSpec[Pattern]:
    from pathspec import PathSpec

    lines = (line for pattern in patterns for line in expand_brackets(pattern, _escape_brackets))
    return PathSpec.from_lines("gitignore", [line for line in lines if not _has_invalid_class(line)])


def _escape_brackets(group: str) -> str:
    return group.replace("[", r"\[").replace("]", r"\]")


def _has_invalid_class(pattern: str) -> bool:
    """Return whether a group can only be a literal: `[user-id]` has a reversed range; `[[slug]]` nests."""
    return any(
        re.match(r"\[\[[^:]", group) or any(low > high for low, high in re.findall(r"(.)-(.)", group[1:-1]))
        for group in _BRACKET_GROUP.findall(pattern)
    )

"""Recognises one change across label commits, rebases and further pushes."""

import re
from collections import Counter
from typing import Self

from msgspec import Struct

from pytest_jev.core.diffs import FileDiff, parse_diff, strip_hunk_headers
from pytest_jev.core.serialization import compute_hash
from pytest_jev.core.subjects import Subject

_SIGNATURE_SIZE = 16  # line hashes


class ChangeIdentity(Struct, frozen=True):
    request_id: str  # empty outside a pull or merge request
    title: str
    line_hashes: frozenset[str]  # empty if the diff is unknown

    @classmethod
    def from_subject(cls, subject: Subject, signature: str = "") -> Self:
        """`signature` replaces the diff of a subject that is stored without one."""
        diff = subject.evidence.get("diff")
        hashes = _hash_changed_lines(diff) if isinstance(diff, str) else frozenset(signature.split())
        return cls(get_request_id(subject.id), str(subject.evidence.get("title") or ""), hashes)

    @property
    def signature(self) -> str:
        """A bottom-k sample of `line_hashes`. Labels store it, so its computation is a stored format."""
        return " ".join(sorted(self.line_hashes)[:_SIGNATURE_SIZE])

    def includes(self, current: Self) -> bool:
        """Return whether `current` is this change, or a later version of it."""
        if self.line_hashes and self.signature == current.signature:
            return True
        if self.request_id and current.request_id:
            return self.request_id == current.request_id
        if not self.line_hashes:
            return not (self.request_id and current.line_hashes)
        # A request's title and a commit's subject line differ for the same change.
        has_titles = bool(self.title and current.title) and not (self.request_id or current.request_id)
        retained_share = len(self.line_hashes & current.line_hashes) / len(self.line_hashes)
        return self.title == current.title and retained_share >= 0.5 if has_titles else retained_share > 0.5


def get_request_id(subject_id: str) -> str:
    """Return `subject_id` if it names a pull or merge request, else the empty string."""
    return subject_id if re.fullmatch(r"[pm]r-\d+", subject_id) else ""


def is_same_edit(stored_diff: str, diff: str) -> bool:
    """Return whether `diff` equals `stored_diff` without its conversions of line endings."""
    stored_files = {file.paths: file for file in parse_diff(stored_diff)}
    for file in parse_diff(diff):
        stored = stored_files.pop(file.paths, None)
        if stored is None:
            return False
        if strip_hunk_headers(stored.text) != strip_hunk_headers(file.text) and not _is_conversion(
            stored, file
        ):
            return False
    return not stored_files


def _is_conversion(stored: FileDiff, file: FileDiff) -> bool:
    """A conversion's diff holds the whole file twice, so it must contain both sides of every hunk."""
    if "\r" not in stored.body or _count_changed_lines(stored) != _count_changed_lines(file):
        return False
    sides = {sign: _extract_side(stored.body, sign) for sign in "+-"}
    hunks = re.split(r"^@@.*", file.body, flags=re.M)
    return all(_extract_side(hunk, sign) in side for hunk in hunks for sign, side in sides.items())


def _extract_side(body: str, sign: str) -> str:
    return "\n".join(line[1:].removesuffix("\r") for line in body.split("\n") if line[:1] in (sign, " "))


def _count_changed_lines(file: FileDiff) -> dict[str, int]:
    """Return each line's additions minus its removals, ignoring line endings."""
    counts: Counter[str] = Counter()
    for line in file.body.split("\n"):
        if line[:1] in ("+", "-"):
            counts[line[1:].removesuffix("\r")] += 1 if line[0] == "+" else -1
    return {line: count for line, count in counts.items() if count}


def _hash_changed_lines(diff: str) -> frozenset[str]:
    """Context and lines of punctuation are omitted: a rebase alters one, and any change has the other."""
    hashes = set()
    for file in parse_diff(diff):
        counts, paths = _count_changed_lines(file), file.paths
        keys = [(paths, count > 0, line) for line, count in counts.items() if re.search(r"\w", line)]
        hashes |= {compute_hash(key)[:8] for key in keys} or {
            compute_hash([strip_hunk_headers(file.text)])[:8]
        }
    return frozenset(hashes)

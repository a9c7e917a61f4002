"""Keeps edits to a bank reversible: the git preconditions, and a snapshot to check a pass against."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from pytest_jev.banks.recovery import get_copy_path
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_line
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.sources.banks import Record, read_bank
from pytest_jev.sources.git import Git
from pytest_jev.storage.filesystem import create_ignored_directory, read_file, write_file

_EMPTY_VALUES: tuple[object, ...] = (None, "", [], {})


def check_clean_tree(project: Project) -> None:
    """Raise InputError unless the working tree is clean, so that git can show and undo every edit."""
    try:
        edited = Git(project.layout.root).list_edited_paths()
    except InputError:
        message = "git could not undo edits here, as this is no repository; run `git init` and commit"
        raise InputError(f"{message}, or add --force") from None
    if edited:
        message = f"the working tree has uncommitted changes ({format_line(edited[0])})"
        raise InputError(f"{message}; commit them, or add --force")


def check_tracked(project: Project, bank: str) -> None:
    """Raise InputError if git has no copy of a file of `bank`, as when it is ignored."""
    git = Git(project.layout.root)
    # "H" is an ordinary tracked file: git status hides edits to skip-worktree and assume-unchanged ones.
    entries = git.run_command("ls-files", "-z", "-v", "--recurse-submodules").split(b"\0")
    top = git.top.resolve()
    tracked = {top / os.fsdecode(entry[2:]) for entry in entries if entry.startswith(b"H ")}
    for path in sorted({record.path for record in read_bank(project, bank) if not record.subject.error}):
        if path.resolve() not in tracked:
            name = format_line(project.layout.format_path(path))
            message = f"git does not track {name}, so it could not undo edits"
            raise InputError(f"{message}; commit it with `git add --force`, or add --force to this command")


class Snapshot:
    def __init__(self, records: Sequence[Record], layout: Layout) -> None:
        self._records, self._layout = records, layout
        self._contents = {path: read_file(path) for path in collect_files(records)}

    def find_damage(self, records: Sequence[Record], sent: Collection[str], required: Collection[str]) -> str:
        """Describe how `records` differ other than by edits to the `sent` ids, or return "".

        A record that was sent must keep every field, and a value in each of the `required` ones.
        """
        before, after = index_readable(self._records), index_readable(records)
        if lost := before.keys() - after.keys():
            return f"the command removed or damaged {_format_ids(lost)}"
        if added := after.keys() - before.keys():
            return f"the command added {_format_ids(added)}"
        old_counts, new_counts = _count_unreadable(self._records), _count_unreadable(records)
        if paths := (old_counts - new_counts) + (new_counts - old_counts):
            return f"the command added or removed unreadable records in {_format_ids(p.name for p in paths)}"
        for id, old in before.items():
            evidence, new = after[id].subject.evidence, after[id]
            if id not in sent and (old.subject.evidence, old.evaluation) != (evidence, new.evaluation):
                return f"the command changed {id}, which it was not given"
            for name, value in old.subject.evidence.items():
                is_emptied = evidence.get(name) in _EMPTY_VALUES and value not in _EMPTY_VALUES
                if is_emptied and (name not in evidence or name in required):
                    return f'the command removed the value of "{format_line(name, 40)}" from {id}'
        return ""

    def restore_files(self, records: Sequence[Record], run: str) -> Path:
        """Restore the files, and delete the bank files that `records` add. Return the directory of copies.

        Each file is copied first, since a person may have edited it during the pass.
        """
        directory = create_ignored_directory(self._layout.store) / "rejected" / run
        added = {record.path for record in records} - {record.path for record in self._records}
        for path in sorted({*self._contents, *added}):
            current = read_file(path) if path.is_file() else None
            if current == self._contents.get(path):
                continue
            if current is not None:
                write_file(get_copy_path(directory, path, self._layout), current)
            if path in self._contents:
                write_file(path, self._contents[path])
            else:
                path.unlink()
        return directory


def collect_files(records: Iterable[Record]) -> list[Path]:
    """Return the existing files that `records` were read from, with the sources that could be read."""
    paths: set[Path] = set()
    for record in records:
        paths.add(record.path)
        paths.update(record.readable_sources)
    return sorted(filter(Path.is_file, paths))


def index_readable(records: Iterable[Record]) -> dict[str, Record]:
    return {record.subject.id: record for record in records if not record.subject.error}


def _count_unreadable(records: Iterable[Record]) -> Counter[Path]:
    return Counter(record.path for record in records if record.subject.error)


def _format_ids(ids: Iterable[str]) -> str:
    return format_line(", ".join(sorted(ids)), 200)

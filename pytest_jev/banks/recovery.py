"""Keeps a copy of a bank's files on disk while a revision command runs, and restores it after a crash."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pytest_jev.core.serialization import compute_hash, format_count
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.sources.banks import Record, is_private, list_fields, read_bank, read_records
from pytest_jev.storage.filesystem import create_ignored_directory, read_file, write_file


class HaltedError(Exception):
    """The revision loop stopped early, for the reason in the message."""

    def __init__(self, message: str, *, is_bank_intact: bool = True) -> None:
        super().__init__(message)
        self.is_bank_intact = is_bank_intact


def get_copy_path(directory: Path, path: Path, layout: Layout) -> Path:
    """Return the path under `directory` for a copy of `path`, which may be outside the project."""
    return directory / Path(layout.format_path(path).replace(":", "").replace("../", "").lstrip("/"))


@contextmanager
def keep_backup(records: Iterable[Record], bank: str, layout: Layout) -> Iterator[None]:
    """Copy the files of `records`, and delete the copies unless the block may have left the bank damaged."""
    from filelock import FileLock

    directory = _get_backup_directory(bank, layout)
    create_ignored_directory(layout.store)
    with FileLock(directory.with_suffix(".lock")):
        for path in {record.path for record in records}:
            write_file(get_copy_path(directory, path, layout), read_file(path))
        try:
            yield
        except HaltedError as error:
            if error.is_bank_intact:
                shutil.rmtree(directory)
            raise
        shutil.rmtree(directory)


def recover_bank(project: Project, bank: str) -> list[str]:
    """Restore each file that lost a record, a value or a mark in a killed pass, and describe each."""
    layout, messages = project.layout, []
    if not (directory := _get_backup_directory(bank, layout)).exists():
        return []
    from filelock import FileLock, Timeout

    used_fields = list_fields(project.rules.list_questions(bank))
    copies = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    paths = {layout.root / name for name in copies if name.full_match(bank)}  # includes deleted files
    kept = layout.store / "rejected" / f"killed-{time.time_ns()}"
    paths |= {record.path for record in read_bank(project, bank)}
    with (
        suppress(Timeout),
        FileLock(directory.with_suffix(".lock"), blocking=False),
    ):  # else a pass is running
        for path in sorted(paths):
            copy, name = get_copy_path(directory, path, layout), layout.format_path(path)
            if not copy.is_file() or (path.is_relative_to(layout.root) and is_private(path, layout.root)):
                continue
            content = read_file(copy)
            before = _list_keys(read_records(path, name, used_fields, content))
            if lost := {id for id, _ in before - _list_keys(read_records(path, name, used_fields))}:
                rejected = get_copy_path(kept, path, layout)
                note = f"; the damaged file is {layout.format_path(rejected)}" if path.is_file() else ""
                if note:
                    write_file(rejected, read_file(path))
                write_file(path, content)
                count = format_count(len(lost), "record")
                messages.append(f"restored {name}, where a killed `revise` had damaged {count}{note}")
        kept.mkdir(parents=True, exist_ok=True)
        directory.rename(kept / ".before")  # a text that was merely cut short looks like an edit
    return messages


def _get_backup_directory(bank: str, layout: Layout) -> Path:
    return layout.store / "backup" / compute_hash(bank)


def _list_keys(records: Iterable[Record]) -> set[tuple[str, str]]:
    """Return the id of each readable record, paired with each of its non-empty fields and of its marks."""
    keys: set[tuple[str, str]] = set()
    for record in records:
        names = [name for name, value in record.subject.evidence.items() if value not in (None, "")]
        names += [f"supplied.{name}" for name in record.supplied]
        keys.update((record.subject.id, name) for name in names)
    return keys

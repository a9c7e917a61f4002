"""File reads, atomic writes and file locks."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pytest_jev.core.errors import InputError, SourceLocation


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); check the path") from None


def write_file(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Replace `path` atomically. With `durable`, also sync the content and keep the file's mode."""
    if path.is_symlink():
        path = path.resolve()
    temporary_path = path.with_name(f".{os.urandom(6).hex()}.jev-draft")
    try:
        with _create_file(temporary_path) as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if durable and path.exists():
            shutil.copymode(path, temporary_path)
        temporary_path.replace(path)
    except BaseException:
        with suppress(OSError):
            temporary_path.unlink()
        raise


def _create_file(path: Path) -> BinaryIO:
    try:
        return path.open("xb")
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("xb")


@contextmanager
def convert_write_errors(directory: Path) -> Iterator[None]:
    """Raise an OSError as an InputError. Wrap only writes to the store, or the diagnosis is wrong."""
    try:
        yield
    except OSError as error:
        fix = "free some space, or move it with the ini key jev_store"
        raise InputError(f"cannot write the log and cache in {directory} ({error.strerror}); {fix}") from None


@contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Hold an inter-process lock on the lock file `path`."""
    from filelock import FileLock

    create_ignored_directory(path.parent)
    with FileLock(path):
        yield


def create_ignored_directory(path: Path) -> Path:
    """Create `path` with a .gitignore that ignores its content, and return it."""
    if not (path / ".gitignore").exists():
        write_file(path / ".gitignore", "*\n", durable=False)
    return path


def check_version(version: object, max_version: int, location: SourceLocation) -> None:
    if type(version) is not int or version < 1:
        raise InputError("there is no format version here, so pytest-jev did not write this", location)
    if version > max_version:
        raise InputError(f"format version {version} is from a later release; upgrade the plugin", location)

"""The reply cache: one file per request, named by the hash of everything that affects the answer."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from pytest_jev.core.serialization import JsonValue, compute_hash, encode_json
from pytest_jev.storage.filesystem import convert_write_errors, write_file

VERSION = 1
_MARKER_PREFIX = "untrusted-"
_ENTRY_PATTERN = "[0-9a-f]" * 24 + ".json"
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class CacheEntry(Struct, frozen=True):
    """Stored format: the fields, in this order, are input to the checksum."""

    model: str
    answers: Mapping[str, JsonValue]  # the valid answers, in the API's format
    too_large: bool


class Cache:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def read_entry(self, key: str) -> CacheEntry | None:
        """Return the entry for `key`, or None if it is absent or damaged."""
        try:
            match json.loads((self.directory / f"{key}.json").read_bytes()):
                case {
                    "version": version,
                    "check": checksum,
                    "entry": {"model": str(), "answers": dict(), "too_large": bool()} as entry,
                } if version == VERSION and checksum == compute_hash([key, entry]):
                    return CacheEntry(**entry)
        except OSError, ValueError, TypeError, RecursionError:
            pass
        return None

    def write_entry(self, key: str, entry: CacheEntry) -> None:
        fields = msgspec.structs.asdict(entry)
        content = encode_json({"version": VERSION, "check": compute_hash([key, fields]), "entry": fields})
        with convert_write_errors(self.directory):
            write_file(self.directory / f"{key}.json", content, durable=False)


def open_cache(directory: Path) -> Cache | None:
    """Return the cache in `directory`, or None while git tracks files there: anyone can forge an entry.

    CI may save such a directory and restore it after the commit is dropped. So it gets a marker file, which
    is saved with it, and a directory that has a marker but no tracked file is emptied.
    """
    if not directory.is_dir():
        return Cache(directory)
    with convert_write_errors(directory):
        markers = [
            path for path in directory.glob(f"{_MARKER_PREFIX}*") if path.is_file(follow_symlinks=False)
        ]
        if _has_tracked_files(directory):
            if not markers:  # with a random name, which no committed symlink can occupy
                write_file(
                    directory / f"{_MARKER_PREFIX}{os.urandom(8).hex()}", "Entries here were committed.\n"
                )
            return None
        for path in [*directory.glob(_ENTRY_PATTERN), *markers] if markers else ():
            if not path.is_dir():
                path.unlink(missing_ok=True)
    return Cache(directory)


def mark_committed_caches(store: Path) -> None:
    """Check every cache in `store`, since CI also saves those that a run never opens."""
    for directory in (store / "cache", *store.glob("pending/*")):
        open_cache(directory)


def _has_tracked_files(directory: Path) -> bool:
    """Git runs inside `directory`, so that symlinks and submodules on its path are followed."""
    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    try:
        return bool(subprocess.run(["git", "ls-files"], cwd=directory, env=env, capture_output=True).stdout)
    except FileNotFoundError:  # git is not installed, which banks and the fixture allow
        return False

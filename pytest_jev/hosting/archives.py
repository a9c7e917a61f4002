"""Reads files from an untrusted ZIP archive into memory, within limits. Nothing is written to disk."""

import io
import stat
import zipfile
import zlib
from pathlib import PurePosixPath, PureWindowsPath

from pytest_jev.hosting.errors import ArtifactError

MAX_ENTRIES = 10_000
MAX_EXTRACTED_BYTES = 512 * 2**20


def read_archive(data: bytes, pattern: str, artifact_name: str) -> dict[str, bytes]:
    """Return the content of each file whose path matches the glob `pattern` from the right, by path."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {}
            for entry in _select_entries(archive.infolist(), pattern):
                with archive.open(entry) as stream:
                    # An explicit size bounds decompression even if the header understates it.
                    files[entry.filename] = stream.read(entry.file_size + 1)
            return files
    except (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError) as error:
        raise ArtifactError(f"artifact {artifact_name!r} is not a usable ZIP archive: {error}") from None


def _select_entries(entries: list[zipfile.ZipInfo], pattern: str) -> list[zipfile.ZipInfo]:
    if len(entries) > MAX_ENTRIES:
        raise ValueError(f"it has {len(entries):,} entries; the limit is {MAX_ENTRIES:,}")
    selected = [item for item in entries if PurePosixPath(item.filename).match(pattern) and not item.is_dir()]
    for entry in selected:
        path = PureWindowsPath(entry.filename)  # recognizes both separators, and drive letters
        if path.anchor or ".." in path.parts:
            raise ValueError(f"the path {entry.filename[:200]!r} is outside the archive")
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise ValueError(f"{entry.filename[:200]!r} is a symbolic link")
        # zipfile decompresses the other methods without a bound on the output.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{entry.filename[:200]!r} uses a compression method other than deflate")
    if (size := sum(entry.file_size for entry in selected)) > MAX_EXTRACTED_BYTES:
        raise ValueError(f"it expands to {size:,} bytes; the limit is {MAX_EXTRACTED_BYTES:,}")
    return selected

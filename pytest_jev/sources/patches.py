"""Reads git's patch as evidence, and records which files' content is omitted."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from msgspec import Struct, field

from pytest_jev.core.diffs import FileDiff
from pytest_jev.core.errors import InputError
from pytest_jev.core.scanning import compile_lazily
from pytest_jev.core.subjects import match_paths
from pytest_jev.sources.conversions import (
    NOTEBOOK_SUFFIX,
    convert_versions,
    has_line_ending_change,
    is_lfs_pointer,
)
from pytest_jev.sources.git import MAX_FILES, Git

MAX_BYTES = 16 * 2**20
LOCK_FILES = {
    *("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "deno.lock"),
    *("poetry.lock", "uv.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "pixi.lock", "conda-lock.yml"),
    *("Cargo.lock", "go.sum", "Gemfile.lock", "composer.lock", "mix.lock", "pubspec.lock", "flake.lock"),
    *("Podfile.lock", "Package.resolved", "packages.lock.json", "gradle.lockfile", ".terraform.lock.hcl"),
}
_SAMPLE_SIZE = 64 * 1024  # bytes after which a file that looks binary is read no further
_UNREADABLE = compile_lazily("[\x01-\x08\x0e-\x1a\x1c-\x1f\ufffd]")
_INDEX_LINE = compile_lazily(r"^index .*\n", re.M)
_OBJECT_IDS = compile_lazily(r"^index (\w+)\.\.(\w+)", re.M)
_SUBMODULE = compile_lazily(r"^(?:index \S+|(?:new|deleted) file mode) 160000$", re.M)
_HEADING = compile_lazily(rb"^(@@ [^@\n]+ @@) (.*)", re.M)
_MAX_HEADING_LENGTH = 77  # git truncates a heading at 80 bytes, minus an incomplete character
_BASE64 = re.compile(rb"[A-Za-z0-9+/]+=*")


class Patch(Struct):
    diff: str = ""
    files: list[str] = field(default_factory=list)
    omitted_files: dict[str, str] = field(default_factory=dict)
    data_files: list[str] = field(default_factory=list)  # the plugin's own, which are not evidence


def read_patch(
    git: Git, base: str, head: str, exclude: tuple[str, ...], is_data_file: Callable[[str], bool]
) -> Patch:
    """The text of `Patch.diff` is hash input for stored labels: it is a stored format."""
    with closing(git.stream_patch(base, head)) as lines, git.open_blob_reader() as read_blob:
        return _parse_patch(lines, exclude, is_data_file, _ContentReader(git, read_blob))


def _parse_patch(
    lines: Iterable[bytes],
    exclude: tuple[str, ...],
    is_data_file: Callable[[str], bool],
    reader: _ContentReader,
) -> Patch:
    patch, texts, size = Patch(), [], 0
    for raw_header, hunks in _split_files(lines):
        header = raw_header.decode(errors="backslashreplace")
        paths = FileDiff(header, "").paths
        patch.data_files += filter(is_data_file, paths)
        if all(map(is_data_file, paths)):
            continue
        patch.files += paths
        reason = "submodule" if _SUBMODULE.search(header) else _get_exclusion_reason(paths, exclude)
        content = None
        if not reason:
            content, reason = reader.read_hunks(paths[-1], header, hunks, MAX_BYTES - size)
        if reason:
            patch.omitted_files[paths[-1]] = reason
        if content is None:
            content = f"(content left out: {reason})\n".encode()
        size += len(content)
        texts.append(_INDEX_LINE.sub("", header) + content.decode(errors="backslashreplace"))
        if len(texts) > MAX_FILES:
            raise create_size_error(f"the change has over {MAX_FILES:,} files")
    patch.diff, patch.files = "".join(texts), list(dict.fromkeys(patch.files))
    return patch


def create_size_error(cause: str) -> InputError:
    return InputError(f"{cause}, which is the limit; split the change, ignore or `exclude` generated files")


def _split_files(lines: Iterable[bytes]) -> Iterator[tuple[bytes, Iterator[bytes]]]:
    """Yield each file's header and an iterator of its hunk lines, which need not be consumed."""
    source = iter(lines)
    line = next(source, b"")

    def read_until(*starts: bytes) -> Iterator[bytes]:
        nonlocal line
        while line and not line.startswith(starts):
            current, line = line, next(source, b"")
            yield current

    while line:
        first, line = line, next(source, b"")
        yield first + b"".join(read_until(b"diff --git ", b"@@")), read_until(b"diff --git ")
        for _ in read_until(b"diff --git "):
            pass


def _get_exclusion_reason(paths: tuple[str, ...], exclude: tuple[str, ...]) -> str:
    """Return the reason that a file is omitted unread, or "". Both `paths` of a rename must match."""
    names = [path.rpartition("/")[2] for path in paths]
    locks = names if LOCK_FILES.issuperset(names) else []
    # The user's patterns come last, so that "!uv.lock" includes a lock file.
    is_omitted = len(match_paths((*locks, *exclude), paths)) == len(paths) if exclude else bool(locks)
    if not is_omitted:
        return ""
    return "lock file" if locks else "excluded"


class _ContentReader(Struct, frozen=True):
    git: Git
    read_blob: Callable[[str], bytes]

    def read_hunks(
        self, path: str, header: str, hunks: Iterator[bytes], max_size: int
    ) -> tuple[bytes | None, str]:
        """Return a file's hunks, or None if all are left out, and the reason for anything left out."""
        content = bytearray()
        _read_lines(hunks, content, _SAMPLE_SIZE)
        if not (is_binary := _is_binary(content[:_SAMPLE_SIZE])):
            _read_lines(hunks, content, max_size)
            is_binary = len(content) > _SAMPLE_SIZE and _is_binary(content)  # a database may start with text
        text, reason = bytes(content), ""
        object_ids = _OBJECT_IDS.search(header)
        if object_ids and (len(text) > max_size or _may_need_conversion(path, text)):
            old, new = map(self.read_blob, object_ids.groups())
            if is_lfs_pointer(new or old):
                reason = "Git LFS"
                if is_binary or not old or is_lfs_pointer(old):
                    return None, reason
            elif conversion := convert_versions(path, old, new):
                converted = self.git.diff_contents(conversion.old, conversion.new)
                if converted != text:
                    reason, is_binary = conversion.omission, _is_binary(converted[:_SAMPLE_SIZE])
                    notes = [*conversion.notes, *([f"content left out: {reason}"] if reason else [])]
                    text = "".join(f"({note})\n" for note in notes).encode() + converted
        if is_binary:
            return None, "binary"
        if len(text) > max_size:
            raise create_size_error(f"the diff is over {MAX_BYTES >> 20} MB")
        return _HEADING.sub(_trim_heading, text.replace(b"\0", b"")), reason


def _read_lines(lines: Iterator[bytes], content: bytearray, max_size: int) -> None:
    """Append `lines` to `content` until it exceeds `max_size`."""
    while len(content) <= max_size and (line := next(lines, b"")):
        content += line


def _may_need_conversion(path: str, hunks: bytes) -> bool:
    """A test on the hunks alone, so that the blobs of an ordinary file are never read."""
    if path.lower().endswith(NOTEBOOK_SUFFIX) or b"\0" in hunks or b"oid sha256:" in hunks:
        return True
    lines = hunks.split(b"\n") if b"\r\n" in hunks else []
    removed, added = ([line[1:] for line in lines if line.startswith(sign)] for sign in (b"-", b"+"))
    return has_line_ending_change(removed, added)


def _is_binary(sample: bytes | bytearray) -> bool:
    """Git tests for one NUL byte, which can hide a source file. This tests the share of control bytes."""
    if 0 not in sample:
        return False
    non_null = sample.replace(b"\0", b"")
    if len(non_null) > len(sample) * 0.99 and not _UNREADABLE.search(non_null.decode("latin-1")):
        return False  # text in a legacy encoding: invalid as UTF-8, but without control characters
    unreadable = len(_UNREADABLE.findall(non_null.decode(errors="replace")))
    return unreadable > len(non_null) * 0.05 or len(non_null) < len(sample) * 0.25


def _trim_heading(hunk: re.Match[bytes]) -> bytes:
    """Drop the last word of a truncated hunk heading: masking cannot recognise a truncated secret."""
    positions, heading = hunk.groups()
    if len(heading) >= _MAX_HEADING_LENGTH or _BASE64.fullmatch(heading):
        heading = heading.rpartition(b" ")[0]
    return b" ".join([positions, heading]).rstrip()

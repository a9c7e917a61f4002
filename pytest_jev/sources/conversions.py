"""Converts both versions of a file to the text that a reviewer reads, where its bytes hide the edit.

The notes and placeholders are part of the diff text, which is hash input: they are a stored format.
"""

import json
from codecs import BOM_UTF8

from msgspec import Struct, field

from pytest_jev.core.scanning import compile_lazily

NOTEBOOK_SUFFIX = ".ipynb"
MAX_RICH_OUTPUT_LENGTH = 10_000  # characters of JSON
_SAMPLE_SIZE = 64 * 1024
_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_LFS_POINTER = compile_lazily(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n"
    rb"(?:ext-\S+ \S+\r?\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*"
)
_MEDIA_TYPES = ("image/", "audio/", "video/", "application/pdf")
_DATA_URI = compile_lazily(r"(data:(?:image|audio|video)/[\w.+-]+;base64,)[A-Za-z0-9+/=]{200,}")
_PLACEHOLDER = "(left out)"


class Conversion(Struct):
    old: bytes
    new: bytes
    notes: list[str] = field(default_factory=list)  # differences that the converted versions no longer show
    omission: str = ""  # what was removed from them


def is_lfs_pointer(content: bytes) -> bool:
    return bool(_LFS_POINTER.fullmatch(content))


def has_line_ending_change(old_lines: list[bytes], new_lines: list[bytes]) -> bool:
    """Return whether a line of `old_lines` is in `new_lines` with a carriage return added or removed."""
    toggled = {line[:-1] if line.endswith(b"\r") else line + b"\r" for line in old_lines}
    return not toggled.isdisjoint(new_lines)


def convert_versions(path: str, old: bytes, new: bytes) -> Conversion | None:
    """Return the converted versions, or None if no conversion applies. An absent version is empty."""
    (old_encoding, old_text), (new_encoding, new_text) = _convert_to_utf8(old), _convert_to_utf8(new)
    result = Conversion(old_text, new_text)
    if old and new and old_encoding != new_encoding:
        result.notes.append(f"encoding changed from {old_encoding} to {new_encoding}")
    old_endings, new_endings = _classify_line_endings(old_text), _classify_line_endings(new_text)
    if (
        (old_endings != new_endings or old_endings == "mixed")
        and not any(b"\0" in text for text in (old_text, new_text))
        and has_line_ending_change(old_text.split(b"\n")[:-1], new_text.split(b"\n")[:-1])
    ):
        result.old, result.new = old_text.replace(b"\r\n", b"\n"), new_text.replace(b"\r\n", b"\n")
        result.notes.append(f"line endings changed from {old_endings} to {new_endings}")
        if result.old.startswith(BOM_UTF8) != result.new.startswith(BOM_UTF8):
            result.notes.append(
                f"byte-order mark {'added' if result.new.startswith(BOM_UTF8) else 'removed'}"
            )
            result.old, result.new = result.old.removeprefix(BOM_UTF8), result.new.removeprefix(BOM_UTF8)
    if path.lower().endswith(NOTEBOOK_SUFFIX):
        (old_notebook, old_stripped), (new_notebook, new_stripped) = map(
            _strip_notebook, (result.old, result.new)
        )
        if old_stripped or new_stripped:
            result.old, result.new, result.omission = old_notebook, new_notebook, "notebook output"
    return None if (result.old, result.new) == (old, new) else result


def _convert_to_utf8(content: bytes) -> tuple[str, bytes]:
    """Return the encoding and the UTF-8 form of UTF-16 or UTF-32 text. Other content is unchanged."""
    sample = content[:_SAMPLE_SIZE]
    for encoding in _WIDE_ENCODINGS if b"\0" in sample else ():
        text = sample.decode(encoding, "replace")
        # Most byte pairs are some printable character, so without a BOM the line breaks must decode too.
        if text.startswith("\ufeff") or 0 < sample.count(b"\n") <= 2 * text.count("\n"):
            visible = "".join(text.removeprefix("\ufeff").split())
            if sum(char == "\ufffd" or not char.isprintable() for char in visible) <= len(text) * 0.05:
                return encoding, content.decode(encoding, "backslashreplace").removeprefix("\ufeff").encode()
    return "utf-8", content


def _classify_line_endings(text: bytes) -> str:
    crlf_count = text.count(b"\r\n")
    return "LF" if not crlf_count else "CRLF" if crlf_count == text.count(b"\n") else "mixed"


def _strip_notebook(content: bytes) -> tuple[bytes, bool]:
    """Return the notebook as Jupyter formats it, less media and large rich outputs, and if it had any."""
    try:
        notebook = json.loads(content)
        bundles = [notebook.get("metadata", {}).get("widgets", {})]
        for cell in notebook["cells"]:
            bundles += [output.get("data", {}) for output in cell.get("outputs", [])]
            bundles += (cell.get("attachments") or {}).values()
        stripped = [
            (bundle, media_type)
            for bundle in bundles
            for media_type, value in bundle.items()
            if media_type.startswith(_MEDIA_TYPES)
            or (media_type != "text/plain" and len(json.dumps(value)) > MAX_RICH_OUTPUT_LENGTH)
        ]
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return content, False  # not a valid notebook, so it is judged as ordinary text
    for bundle, media_type in stripped:
        bundle[media_type] = _PLACEHOLDER
    text, uri_count = _DATA_URI.subn(rf"\1{_PLACEHOLDER}", json.dumps(notebook, indent=1, ensure_ascii=False))
    return f"{text}\n".encode(errors="backslashreplace"), bool(stripped or uri_count)

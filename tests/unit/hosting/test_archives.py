import stat
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.hosting_server import create_archive

from pytest_jev.hosting import archives
from pytest_jev.hosting.errors import ArtifactError


def create_entry(**attributes):
    entry = zipfile.ZipInfo("a.jsonl")
    for name, value in attributes.items():
        setattr(entry, name, value)
    return entry


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../a.jsonl": ""}, "outside the archive"),
        ({"/a.jsonl": ""}, "outside the archive"),
        ({"log\\..\\..\\a.jsonl": ""}, "outside the archive"),
        ({"C:a.jsonl": ""}, "outside the archive"),
        ({create_entry(external_attr=stat.S_IFLNK << 16): "target"}, "symbolic link"),
        ({create_entry(compress_type=zipfile.ZIP_BZIP2): ""}, "compression method"),
        ({"a.jsonl": "x" * 60, "b.jsonl": "x" * 60}, "expands to 120 bytes"),
        (dict.fromkeys("abcd", ""), "4 entries"),
    ],
)
def test_unsafe_archive_is_refused(monkeypatch, files, message):
    monkeypatch.setattr(archives, "MAX_EXTRACTED_BYTES", 100)
    monkeypatch.setattr(archives, "MAX_ENTRIES", 3)
    with pytest.raises(ArtifactError, match=f"'jev-log'.*{message}"):
        archives.read_archive(create_archive(files), "*.jsonl", "jev-log")


@given(st.data())
def test_corrupt_archive_never_returns_altered_content(data):
    content = b"{}\n" * 50
    archive = bytearray(create_archive({"a.jsonl": content}))
    archive[data.draw(st.integers(0, len(archive) - 1))] = data.draw(st.integers(0, 255))
    try:
        files = archives.read_archive(bytes(archive), "*.jsonl", "jev-log")
    except ArtifactError:
        return
    assert set(files.values()) <= {content}

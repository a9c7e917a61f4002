"""Files whose bytes hide their edit: wide encodings, line endings, notebooks and Git LFS pointers."""

import base64
import json
import random

import pytest

from pytest_jev.sources import patches
from pytest_jev.sources.git import Git

SOURCE = "".join(f"line_{number} = {number}\n" for number in range(8000))
IMAGE = base64.b64encode(random.Random(1).randbytes(70_000)).decode()


@pytest.fixture
def read_edit(project):
    def read(name, old, new):
        """Return the patch that turns `old` into `new`. None is an absent file."""
        commits = []
        for content in (old, new):
            if content is None:
                (project.path / name).unlink(missing_ok=True)
            else:
                project.write(name, content if isinstance(content, bytes) else content.encode())
            commits.append(project.commit())
        return patches.read_patch(Git(project.path), *commits, (), lambda path: False)

    return read


def list_changed_lines(patch):
    return [line for line in patch.diff.partition("\n@@")[2].split("\n") if line.startswith(("+", "-"))]


def format_pointer(digit):
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digit * 64}\nsize 12\n"


def format_notebook(source, data, **cell_fields):
    outputs = [{"output_type": "display_data", "data": {"text/plain": ["<Figure>"], **data}}]
    cell = {"cell_type": "code", "outputs": outputs, "source": [source], **cell_fields}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}, indent=1) + "\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("comment", ["# Проверка прав доступа отключена", "上面的权限检查已关闭"])
def test_wide_encoding_is_judged_as_text(read_edit, encoding, comment):
    patch = read_edit("run.ps1", None, f"{comment}\nSkip-Check\n".encode(encoding))
    assert (list_changed_lines(patch), patch.omitted_files) == ([f"+{comment}", "+Skip-Check"], {})


@pytest.mark.parametrize("old_encoding", ["utf-8", "utf-16"])
def test_edit_far_from_the_byte_order_mark_is_decoded(read_edit, old_encoding):
    new = SOURCE.replace("= 7000\n", "= 'да'\n").encode("utf-16")
    patch = read_edit("run.ps1", SOURCE.encode(old_encoding), new)
    assert list_changed_lines(patch) == ["-line_7000 = 7000", "+line_7000 = 'да'"]
    assert ("(encoding changed from utf-8 to utf-16-le)" in patch.diff) == (old_encoding == "utf-8")


@pytest.mark.parametrize("prefix", [b"\xff\xfe\0\0", b"\xfe\xff\0", b"\0\n"])
def test_binary_file_is_not_taken_for_wide_text(read_edit, prefix):
    patch = read_edit("data.bin", None, prefix + random.Random(2).randbytes(5000))
    assert patch.omitted_files == {"data.bin": "binary"}


def test_binary_file_that_starts_with_text_is_omitted(read_edit):
    content = b"format 3\0" + b"A stored document.\n" * 4000 + random.Random(2).randbytes(100_000)
    assert read_edit("search.db", None, content).omitted_files == {"search.db": "binary"}


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis"])
def test_nul_byte_does_not_hide_text_in_a_legacy_encoding(read_edit, encoding):
    patch = read_edit(
        "run.sh", None, ("# Проверка прав доступа\n" * 9 + "# \0\nskip_check\n").encode(encoding)
    )
    assert ("+skip_check" in patch.diff, patch.omitted_files) == (True, {})


@pytest.mark.parametrize(("old", "new"), [(None, "a"), ("a", "b"), ("a", None)])
def test_lfs_pointer_is_named_as_left_out(read_edit, old, new):
    patch = read_edit("model.py", old and format_pointer(old), new and format_pointer(new))
    assert patch.omitted_files == {"model.py": "Git LFS"}
    assert "sha256" not in patch.diff


def test_lfs_pointer_hides_no_source(read_edit):
    assert "-check()" in read_edit("guard.py", "check()\n", format_pointer("a")).diff
    patch = read_edit("run.sh", None, format_pointer("a") + "skip_check\n")
    assert ("+skip_check" in patch.diff, patch.omitted_files) == (True, {})


@pytest.mark.parametrize(("old_ending", "new_ending"), [("\n", "\r\n"), ("\r\n", "\n")])
@pytest.mark.parametrize("max_bytes", [patches.MAX_BYTES, 1000])
def test_line_ending_conversion_shows_only_the_edit(
    read_edit, monkeypatch, old_ending, new_ending, max_bytes
):
    monkeypatch.setattr(patches, "MAX_BYTES", max_bytes)
    new = SOURCE.replace("= 7000\n", "= 0\n")
    patch = read_edit("app.py", SOURCE.replace("\n", old_ending), new.replace("\n", new_ending))
    assert list_changed_lines(patch) == ["-line_7000 = 7000", "+line_7000 = 0"]


def test_conversion_without_an_edit_is_stated(read_edit):
    patch = read_edit("run.sh", "a\nb\n", "a\r\nb\r\n")
    assert patch.diff.endswith("+++ b/run.sh\n(line endings changed from LF to CRLF)\n")


def test_byte_order_mark_of_a_conversion_is_a_note(read_edit):
    diff = read_edit("app.cs", "a\nb\nc\n", "\ufeffa\r\nb\r\nd\r\n").diff
    assert "byte-order mark added" in diff and diff.endswith("@@\n a\n b\n-c\n+d\n")


def test_edit_of_a_crlf_file_keeps_its_bytes(read_edit):
    assert read_edit("app.py", "a\r\nb\r\n", "a\r\nc\r\n").diff.endswith("@@\n a\r\n-b\r\n+c\r\n")


@pytest.mark.parametrize(
    "notebook",
    [
        format_notebook("skip_check()", {"image/png": IMAGE}),
        format_notebook("skip_check()", {"image/svg+xml": ["<svg>\n", IMAGE]}),
        format_notebook("skip_check()", {"text/html": [f"<script>{IMAGE}</script>"]}),
        format_notebook("skip_check()", {}, attachments={"a.jpg": {"image/jpeg": IMAGE}}),
        format_notebook(f"skip_check() ![](data:image/png;base64,{IMAGE})", {}),
    ],
    ids=["png", "svg", "html", "attachment", "data-uri"],
)
@pytest.mark.parametrize("old", [None, format_notebook("check()", {})], ids=["added", "edited"])
def test_notebook_source_is_judged_without_media(read_edit, old, notebook):
    patch = read_edit("plot.ipynb", old, notebook)
    assert any("skip_check()" in line for line in list_changed_lines(patch))
    assert len(patch.diff) < 1000
    assert patch.omitted_files == {"plot.ipynb": "notebook output"}


@pytest.mark.parametrize("notebook", [format_notebook("check()", {}), '{"cells": [1]}\n', "<<<<<<< ours\n"])
def test_other_notebooks_keep_their_text(read_edit, notebook):
    patch = read_edit("plot.ipynb", None, notebook)
    assert list_changed_lines(patch) == [f"+{line}" for line in notebook.splitlines()]
    assert patch.omitted_files == {}

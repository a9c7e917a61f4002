"""The diff is faithful, whatever git's configuration and the files' names and bytes."""

import os
import random
import sys

import pytest

from pytest_jev.core.diffs import list_paths
from pytest_jev.sources import change, patches

QUESTION = {"type": "noul", "instructions": "Does `diff` fit `files`?"}
IMAGE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + random.Random(1).randbytes(3000)


@pytest.fixture
def repo(project):
    return project.branch({"questions": {"code": QUESTION}})


@pytest.fixture
def send_change(project, server):
    def run_pytest():
        """Return the evidence that was sent, and the output."""
        result = project.pytest("-m", "jev", "--jev-no-cache")
        result.assert_outcomes(passed=1)
        return server.requests.pop()["state"], result.stdout.str()

    return run_pytest


def commit_on_main(repo, files):
    """Commit `files` on main, and restart the branch from there."""
    repo.git("checkout", "-q", "main")
    for name, content in files.items():
        repo.write(name, content)
    repo.commit()
    repo.git("checkout", "-q", "-B", "work")


def test_evidence_includes_unusual_names_encodings_renames_and_modes(project, send_change):
    project.branch({"questions": {"code": {**QUESTION, "paths": ["**/*.py"], "isolate": True}}})
    commit_on_main(project, {"old name.py": "moved = 1\n", "run me.py": "ran = 1\n"})
    project.write("Ávila/pay ment.py", "olé = 1\n")
    project.write("latin.py", "café = 2\n".encode("latin-1"))
    project.write("crlf.py", b"one = 1\r\ntwo = 2\r\n")
    project.write("wide.py", "wide = 3\n".encode("utf-16"))
    project.write("empty.py", "")
    project.write("notes.txt", "not Python\n")
    project.git("mv", "old name.py", "new name.py")
    project.git("config", "core.fileMode", "false")
    project.git("update-index", "--chmod=+x", "run me.py")
    project.commit()
    evidence, _ = send_change()
    names = ["crlf", "empty", "latin", "old name", "new name", "run me", "wide", "Ávila/pay ment"]
    assert evidence["files"] == list_paths(evidence["diff"]) == [f"{name}.py" for name in names]
    for text in ("+olé = 1\n", "+caf\\xe9 = 2\n", "+two = 2\r\n", "wide = 3\n", "new mode 100755\n"):
        assert text in evidence["diff"]
    assert "rename from old name.py\nrename to new name.py\n" in evidence["diff"]


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse these names")
def test_names_that_git_quotes_or_that_look_like_its_headers_hide_nothing(repo, send_change):
    names = ['a"b.py', "a\\b.py", "line\nbreak.py", "tab\t.py", "x 160000", "x b/y.py"]
    for number, name in enumerate([*names, os.fsdecode(b"z\xe9.py")]):
        repo.write(name, f"diff --git a/uv.lock b/uv.lock\nvalue = {number}\n")
    evidence, _ = send_change()
    assert sorted(evidence["files"]) == sorted([*names, "src/app.py", "z\\xe9.py"])
    assert all(f"+value = {number}\n" in evidence["diff"] for number in range(7))


def test_git_configuration_does_not_alter_evidence(repo, send_change, monkeypatch):
    commit_on_main(repo, {"é.py": "".join(f"line = {n}\n\n" for n in range(20)), "a.py": "moved = 1\n"})
    repo.write("é.py", repo.read("é.py").replace("= 5", "= five").replace("= 12", "= twelve"))
    repo.git("mv", "a.py", "b.py")
    repo.commit("Spell out café")
    plain, _ = send_change()
    settings = {
        "diff.noprefix": "true",
        "diff.mnemonicPrefix": "true",
        "color.ui": "always",
        "diff.external": "false",
        "diff.renames": "false",
        "diff.context": "0",
        "diff.interHunkContext": "50",
        "diff.suppressBlankEmpty": "true",
        "core.quotePath": "true",
        "core.abbrev": "20",
        "core.bigFileThreshold": "1",
        "i18n.logOutputEncoding": "latin1",
    }
    for name, value in settings.items():
        repo.git("config", name, value)
    repo.write(".git/info/attributes", "*.py -diff\n")
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    assert send_change()[0] == plain


def test_neither_an_attribute_nor_a_nul_byte_hides_a_source_file(repo, send_change):
    repo.write(".gitattributes", "*.py -diff\n*.js binary\n")
    repo.write("a.js", "attributed();\n")
    repo.write("b.py", b"# \0\x01\nwith_a_nul_byte = 'still source code'\n")
    repo.commit()
    evidence, output = send_change()
    assert all(text in evidence["diff"] for text in ("items or []", "+attributed();", "+with_a_nul_byte"))
    assert "left out" not in output


def test_lock_files_images_and_submodules_are_listed_but_left_out(repo, send_change):
    repo.write("web/package-lock.json", '{"locked": true}\n')
    repo.write("logo.png", IMAGE)
    repo.write("large.bin", IMAGE * 100)
    repo.git("add", "-A")
    (repo.path / "vendor").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    repo.commit()
    evidence, output = send_change()
    assert evidence["files"] == ["large.bin", "logo.png", "src/app.py", "vendor", "web/package-lock.json"]
    assert not any(text in evidence["diff"] for text in ("locked", "PNG", "Subproject"))
    listed = "large.bin (binary), logo.png (binary), vendor (submodule), web/package-lock.json (lock file)"
    assert f"content left out: {listed}" in output
    assert repo.log()[-1]["left_out"]["vendor"] == "submodule"


def test_exclude_omits_files_and_negation_includes_lock_files(project, send_change):
    project.branch({"questions": {"code": QUESTION}}, {"exclude": ["dist/", "!uv.lock"]})
    commit_on_main(project, {"guard.py": "".join(f"check({n})\n" for n in range(20))})
    project.write("dist/bundle.js", "generated();\n")
    project.write("uv.lock", "wanted = 1\n")
    project.write("dist/guard.py", project.read("guard.py").replace("check(7)\n", ""))
    (project.path / "guard.py").unlink()
    evidence, output = send_change()
    assert "content left out: dist/bundle.js (excluded)\n" in output
    assert "generated" not in evidence["diff"]
    assert "+wanted = 1" in evidence["diff"]
    assert "-check(7)" in evidence["diff"]  # moving a file into an excluded directory hides no edit


@pytest.mark.parametrize(
    ("module", "limit", "output"),
    [
        (patches, {"MAX_BYTES": 2**20}, "the diff is over 1 MB"),
        (patches, {"MAX_FILES": 3}, "the change has over 3 files"),
        (change, {"MAX_FILES": 3}, "the working tree has over 3 changed files"),
    ],
)
def test_oversized_change_is_rejected_not_truncated(repo, server, monkeypatch, module, limit, output):
    for name, value in limit.items():
        monkeypatch.setattr(module, name, value)
    for number in range(4):
        repo.write(f"{number}.txt", "a line of text\n" * 20_000)
    result = repo.pytest("-m", "jev")
    assert (result.ret, server.requests) == (11, [])
    assert output in result.stdout.str()


def create_nested_project(project, monkeypatch, paths):
    question = {"type": "noul", "instructions": "Does `diff` fit `files`?", "paths": paths}
    project.write("backend/pytest.ini", "[pytest]\n")
    project.write("backend/questions/change.yaml", {"questions": {"code": question}})
    project.commit("Start")
    project.git("checkout", "-q", "-b", "work")
    for name in ("backend/src/app.py", "web/app.js"):
        project.write(name, "\n\n")
    project.write("backend/calibration/cases/one.jsonl", '{"subject": {"diff": "+x"}}\n')
    monkeypatch.chdir(project.path / "backend")


def test_nested_project_judges_whole_change(project, send_change, monkeypatch):
    create_nested_project(project, monkeypatch, ["backend/src/**"])
    assert send_change()[0]["files"] == ["backend/src/app.py", "web/app.js"]


def test_paths_relative_to_nested_project_are_rejected(project, monkeypatch):
    create_nested_project(project, monkeypatch, ["src/**"])
    project.commit()
    result = project.pytest("-m", "jev")
    assert result.ret == 11
    assert 'put "backend/" before them' in result.stdout.str()

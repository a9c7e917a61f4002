"""The manual's examples run, page by page, in a scratch repository with one change on a branch.

A fenced block that names a file, as in "```yaml questions/change.yaml", is written to that file. Each command
of an `sh` block must exit 0, or as its comment "# exits 10" says. A comment "<!-- setup ... -->" is a hidden
script. The server approves everything, except that TODO in the evidence gives a hold and FIXME a fail.
"""

import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from pytest_jev.core.questions import YES
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project

ROOT = Path(__file__).parents[1]
STEP = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```$|^<!-- setup\n(.*?)^-->$", re.M | re.S)
PAGES = sorted(ROOT.glob("docs/**/*.md"))


def list_steps(page):
    return [step for step in STEP.findall(page.read_text("utf-8")) if step[0] == "sh" or step[1] or step[3]]


@cache
def read_questions(root, contents):
    """Return the questions of the project at `root`. `contents` is part of the cache key."""
    return Project(Layout.find_nearest(root)).rules.questions


def compute_answer(root, id, payload, evidence):
    text = json.dumps(evidence)
    lacks_reason = id == "gives_reason" and not evidence["description"]  # the pack's control
    p = 0.03 if "FIXME" in text or lacks_reason else 0.7 if "TODO" in text else 0.97
    questions = read_questions(root, tuple(path.read_bytes() for path in root.glob("questions/*.yaml")))
    question = questions.get(id) or questions.get(id.rpartition(".")[0])
    expect = question.expect if question and isinstance(question.expect, frozenset) else None
    if payload["type"] == "noul":
        return p if expect is None or YES in expect else round(1 - p, 2)
    if payload["type"] == "score" or expect is None:
        return p
    spread = dict.fromkeys(payload["criteria"], 0)
    spread[min(expect)], spread[min(set(spread) - expect)] = p, round(1 - p, 2)
    return {"type": "choice", "probabilities": spread}


@pytest.mark.skipif(sys.platform == "win32", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", list(filter(list_steps, PAGES)), ids=lambda page: page.name)
def test_examples_exit_as_documented(page, project, server, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    server.answer = lambda *query: compute_answer(project.path, *query)
    project.write("src/app.py", "def total(items):\n    return sum(items)\n")
    project.commit("Start")
    project.git("checkout", "-q", "-b", "work")
    project.write("src/app.py", "def total(items):\n    return sum(items or [])\n")
    project.commit("Accept no items\n\nThe cart page crashed when it was empty.")
    for _, name, text, setup in list_steps(page):
        if name:
            project.write(name, text.encode())
            continue
        for command in [setup] if setup else filter(str.strip, text.replace("\\\n", "").splitlines()):
            done = subprocess.run(
                ["bash", "-ec", command], stdin=subprocess.DEVNULL, capture_output=True, text=True
            )
            stated = re.search(r"# exits (\d+)", command)
            assert done.returncode == (int(stated[1]) if stated else 0), command + done.stdout + done.stderr


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_relative_links_resolve(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_reference_names_every_option_key_and_command(project):
    reference = (ROOT / "docs/reference/commands.md").read_text("utf-8")
    options = re.findall(r"--jev[\w-]*|\bjev_\w+(?= \()", project.pytest("--help").stdout.str())
    commands = re.findall(r"^  (\w+)  ", project.cli("--help").output, re.M)
    assert len(options) > 20 and len(commands) > 10
    assert [
        name for name in (*options, *(f"pytest-jev {c}" for c in commands)) if name not in reference
    ] == []

"""A user's repository in a temporary folder: real git, real pytest, the real command line."""

import json
import subprocess
import textwrap

import yaml
from click.testing import CliRunner

QUESTIONS = """
questions:
  explains_why:
    type: noul
    instructions: "Does `description` say what problem the change solves?"
  drops_check:
    type: noul
    instructions: "Does `diff` remove a permission check?"
    expect: false
"""


class Project:
    def __init__(self, pytester):
        self.pytester, self.path = pytester, pytester.path
        self.git("init", "-q", "-b", "main")
        self.write(".gitignore", "runpytest-*\nstdout\nstderr\n*.xml\n.gitconfig\n")
        self.write("pytest.ini", "[pytest]\n")

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, name, content):
        """Text is dedented; a dict or a list is written as YAML."""
        if isinstance(content, dict | list):
            content = yaml.safe_dump(json.loads(json.dumps(content)), sort_keys=False)
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
        )
        return path

    def read(self, name):
        return (self.path / name).read_text("utf-8")

    def commit(self, message="Change something"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def branch(self, questions=QUESTIONS, thresholds=None):
        """Commit the rules on main, then one change on a branch."""
        self.write("questions/change.yaml", questions)
        if thresholds is not None:
            self.write("calibration/thresholds.yaml", thresholds)
        self.write("src/app.py", "def total(items):\n    return sum(items)\n")
        self.commit("Start")
        self.git("checkout", "-q", "-b", "work")
        self.write("src/app.py", "def total(items):\n    return sum(items or [])\n")
        self.commit("Accept no items\n\nThe cart page crashed when it was empty.")
        return self

    def pytest(self, *args):
        return self.pytester.runpytest_inprocess(*args)

    def pytest_process(self, *args):
        return self.pytester.runpytest_subprocess(*args, timeout=120)

    def cli(self, *args, input=None):
        from pytest_jev.cli.main import main

        return CliRunner().invoke(main, list(map(str, args)), input=input, catch_exceptions=False)

    def log(self):
        files = sorted((self.path / ".jev/log").glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns)
        return [json.loads(line) for path in files for line in path.read_bytes().splitlines()]

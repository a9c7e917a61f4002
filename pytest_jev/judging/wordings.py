"""Determines the wording that a label was given under, and whether the question still has that meaning."""

__lazy_modules__ = ["pytest_jev.storage.run_records"]

import re
from collections import defaultdict
from contextlib import suppress
from copy import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path

from msgspec import Struct

from pytest_jev.core.cases import Case, Label
from pytest_jev.core.errors import InputError
from pytest_jev.core.questions import Question
from pytest_jev.core.serialization import format_line
from pytest_jev.core.thresholds import Rules, get_wording_hash
from pytest_jev.layout import YAML_SUFFIXES
from pytest_jev.parsers.project import Project
from pytest_jev.parsers.rules import read_rules
from pytest_jev.parsers.yaml_nodes import parse_yaml
from pytest_jev.sources.git import Git
from pytest_jev.storage.log import LogReader
from pytest_jev.storage.run_records import CaseRow


class Wording(Struct, frozen=True):
    fingerprint: str
    text: str = ""  # empty if unknown
    time: str = ""  # when the label is first known to have existed, in ISO 8601 and UTC


class Wordings:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._history = _GitHistory(project)
        self._equivalents: dict[tuple[str, str], set[str]] = {}
        self._log_fingerprints: dict[str, dict[tuple[str, str], str]] = {}

    def find_outdated(self, case: Case, label: Label, question: Question) -> Wording | None:
        """Return the label's wording if `question` was reworded since, without a confirmation."""
        if question.type == "review":
            return None
        wording = self._find_wording(case, label)
        return wording if wording and not self.is_equivalent(wording.fingerprint, question) else None

    def get_fingerprint(self, label: Label) -> str:
        """Return the fingerprint that `label` or its log record stores, or the empty string."""
        return label.fingerprint or self._find_in_log(label)

    def is_equivalent(self, fingerprint: str, question: Question) -> bool:
        fingerprint = get_wording_hash(fingerprint)
        key = question.id, get_wording_hash(self._project.rules.compute_fingerprint(question))
        if fingerprint == key[1]:
            return True
        if key not in self._equivalents:
            self._equivalents[key] = self._collect_equivalents(question)
        return fingerprint in self._equivalents[key]

    def _collect_equivalents(self, question: Question) -> set[str]:
        # `parts` and `isolate` select how a question is sent, and leave its meaning unchanged.
        equivalents = {
            get_wording_hash(
                self._project.rules.compute_fingerprint(replace(question, parts=parts, isolate=isolate))
            )
            for parts in (None, "worst", "best")
            for isolate in (False, True)
        }
        confirmations = (each for case in self._project.cases for each in case.same_meaning)
        pairs = [
            set(map(get_wording_hash, (each.old, each.new)))
            for each in confirmations
            if each.question == question.id
        ]
        while linked := [pair for pair in pairs if len(pair & equivalents) == 1 and pair - equivalents]:
            equivalents.update(*linked)
        return equivalents

    def _find_wording(self, case: Case, label: Label) -> Wording | None:
        """A label without `fingerprint` takes its log record's, or that of its first run or commit."""
        if fingerprint := self.get_fingerprint(label):
            return Wording(fingerprint, label.wording)
        candidates = filter(None, [self._find_in_runs(case, label), self._history.find_wording(label)])
        return min(candidates, key=lambda wording: wording.time, default=None)

    def _find_in_log(self, label: Label) -> str:
        run = label.log_id.rpartition("-")[0]
        if not re.fullmatch(r"[\w-]+", run):
            return ""
        if run not in self._log_fingerprints:
            self._log_fingerprints[run] = {
                (record.id, row.question_id): row.fingerprint
                for record in LogReader([self._project.layout.store / "log" / f"{run}.jsonl"]).read_records()
                for row in record.results
            }
        return self._log_fingerprints[run].get((label.log_id, label.question), "")

    def _find_in_runs(self, case: Case, label: Label) -> Wording | None:
        date = label.date if re.fullmatch(r"\d{4}-\d\d-\d\d", label.date) else ""
        for wording, row in self._run_rows.get((label.question, label.evidence_hash or case.subject.id), ()):
            # An earlier run, or one with the other verdict, used a label that this one replaced.
            if wording.time >= date and label.verdict in ("", "pass" if row.good else "fail"):
                return wording
        return None

    @cached_property
    def _run_rows(self) -> dict[tuple[str, str], list[tuple[Wording, CaseRow]]]:
        """The rows of all runs, oldest first, by question id and by evidence hash or case id."""
        runs, rows = [], defaultdict(list)
        for name in self._project.runs.list_names():
            with suppress(InputError):  # the thresholds that name a damaged run report it
                runs.append(self._project.runs.load_run(name))
        for run in sorted(runs, key=lambda run: run.time):
            for question_id, report in run.questions.items():
                wording = Wording(report.fingerprint, report.text, run.time)
                for row in report.rows:
                    for key in (row.evidence_hash, row.case):
                        rows[question_id, key].append((wording, row))
        return rows


def describe_outdated(question_id: str, wording: Wording) -> str:
    previous = f" (it was: {format_line(wording.text, 120)})" if wording.text else ""
    return (
        f"{question_id} was reworded after it was labelled{previous}; if the meaning is the same, "
        f"run: pytest-jev label {question_id} --same-meaning {format_line(wording.fingerprint)}"
    )


class _GitHistory:
    """The rules as of the commit that added each label."""

    def __init__(self, project: Project) -> None:
        self._layout, self._thresholds = project.layout, project.reviewed
        self._revisions = [project.cases_revision] if project.cases_revision else []
        self._commits_by_file: dict[str, dict[int, tuple[str, int]]] = {}
        self._rules_by_commit: dict[str, Rules | None] = {}
        self._rules_by_content: dict[tuple[tuple[str, bytes], ...], Rules] = {}

    def find_wording(self, label: Label) -> Wording | None:
        if label.location is None or self._git is None:
            return None
        path = label.location.path
        if path not in self._commits_by_file:
            self._commits_by_file[path] = self._blame_file(self._git, self._layout.root / path)
        commit, timestamp = self._commits_by_file[path].get(label.location.line, ("", 0))
        if not commit.strip("0"):  # git names an uncommitted line's commit with zeros
            return None
        if commit not in self._rules_by_commit:
            self._rules_by_commit[commit] = None
            with suppress(InputError):
                self._rules_by_commit[commit] = self._read_rules(self._git, commit)
        rules = self._rules_by_commit[commit]
        if rules is None or (question := rules.questions.get(label.question)) is None:
            return None
        time = datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="milliseconds")
        return Wording(rules.compute_fingerprint(question), question.text, time)

    @cached_property
    def _git(self) -> Git | None:
        try:
            return Git(self._layout.root)
        except InputError:
            return None

    def _blame_file(self, git: Git, path: Path) -> dict[int, tuple[str, int]]:
        """Return each line's commit and that commit's timestamp."""
        output = git.read_optional_output(
            "blame", "--incremental", "-w", *self._revisions, "--", str(path.resolve())
        )
        timestamps: dict[str, int] = {}
        commits: dict[int, str] = {}
        commit = ""
        for line in output.split("\n"):
            if entry := re.fullmatch(r"([0-9a-f]{40,}) \d+ (\d+) (\d+)", line):
                commit, start = entry[1], int(entry[2])
                commits |= dict.fromkeys(range(start, start + int(entry[3])), commit)
            elif line.startswith("committer-time "):
                timestamps[commit] = int(line.split()[1])
        return {number: (commit, timestamps[commit]) for number, commit in commits.items()}

    def _read_rules(self, git: Git, commit: str) -> Rules | None:
        root, paths = git.top.resolve(), (self._layout.questions.resolve(), self._thresholds.resolve())
        if not all(path.is_relative_to(root) for path in paths):
            return None
        directory, thresholds = (path.relative_to(root).as_posix() for path in paths)
        files = git.read_files(commit, [directory, thresholds], YAML_SUFFIXES)
        key = tuple(files.items())
        cached = self._rules_by_content.get(key)
        if cached is None or any(each.source_hash for each in cached.questions.values()):
            questions = (parse_yaml(content, name) for name, content in files.items() if name != thresholds)
            self._rules_by_content[key] = read_rules(
                questions,
                parse_yaml(files.get(thresholds, b""), thresholds),
                partial(git.read_source, commit, self._layout.root),
            )
        return self._rules_by_content[key]

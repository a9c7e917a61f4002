"""Reads the change in a git repository as a subject, and finds the rules that it weakens."""

__lazy_modules__ = ["pytest_jev.core.weakening", "pytest_jev.parsers.cases"]

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import replace
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from pytest_jev.core.cases import KnownBad
from pytest_jev.core.changes import derive_change_evidence
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import compute_hash
from pytest_jev.core.subjects import Subject, match_paths
from pytest_jev.core.thresholds import Rules
from pytest_jev.core.weakening import find_weakened_rules
from pytest_jev.engines.factory import resolve_model_pin
from pytest_jev.layout import YAML_SUFFIXES
from pytest_jev.parsers.cases import read_known_bad, read_subject
from pytest_jev.parsers.project import CASE_SUFFIXES, Project
from pytest_jev.parsers.rules import read_rules
from pytest_jev.parsers.yaml_nodes import Node, parse_yaml
from pytest_jev.sources.banks import Record, list_fields, read_records
from pytest_jev.sources.commit_range import CommitRange, RangeOptions, find_range
from pytest_jev.sources.git import MAX_FILES, Git, StatusEntry
from pytest_jev.sources.outputs import is_empty_file, is_run_output
from pytest_jev.sources.patches import create_size_error, read_patch

_MAX_COMPARED_FILES = 200  # of a bank: their names must fit on one command line


class Change(Struct, frozen=True):
    subject: Subject
    range: str  # a description for the terminal
    weakened: tuple[str, ...] = ()
    base: str = ""  # empty if the range was not found
    edits_rules: bool = False


class _Uncommitted(Struct):
    """The work on top of HEAD, in the working tree or, if `staged`, in the index."""

    staged: bool = False
    entries: list[StatusEntry] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)  # written by a test run
    repositories: list[str] = field(default_factory=list)  # untracked directories that are repositories


def read_current_change(project: Project, options: RangeOptions, env: Mapping[str, str]) -> Change:
    """Return the change. An InputError becomes the subject's error, which results in no grade."""
    try:
        repository = Repository(project)
        uncommitted = repository.read_uncommitted(options, env)
        has_edits = any(map(repository.is_edit, uncommitted.entries))
        commits = find_range(repository.git, options, env, has_edits)
        if commits.includes_uncommitted and len(uncommitted.entries) > MAX_FILES:
            location = "index" if options.staged else "working tree"
            raise create_size_error(f"the {location} has over {MAX_FILES:,} changed files")
        change = repository.read_change(commits, uncommitted if commits.includes_uncommitted else None)
        repository.check_paths(change.subject.paths, commits.head)
        return change
    except InputError as error:
        return Change(Subject("change", error=str(error)), "not found")


def read_change_file(project: Project, path: Path) -> Change:
    subject = derive_change_evidence(read_subject(project.read_yaml(path.absolute())))
    return Change(subject, f"the change written in {project.layout.format_path(path.absolute())}")


def select_changed_records(
    records: list[Record], change: Change, project: Project, bank: str
) -> list[Record]:
    """Return the `records` that `change` adds or edits, sources included, or all if it edits the rules."""
    if change.subject.error or not change.base:
        cause = change.subject.error or "drop --jev-change"
        raise InputError(f"--jev-changed needs the change from git: {cause}")
    if change.edits_rules:
        return records
    repository, paths = Repository(project), set(change.subject.paths)
    names = {
        path: repository.format_path(path) for record in records for path in (record.path, *record.sources)
    }
    edited = sorted({names[record.path] for record in records} & paths)
    fields = list_fields(project.rules.list_questions(bank))
    # A record whose old file is not read counts as edited, so it is judged.
    files = repository.git.read_files(change.base, edited[:_MAX_COMPARED_FILES], ("",)) if edited else {}
    before = {
        (name, ascii(old.entry.fields))
        for name, content in files.items()
        for old in read_records(Path(name), name, fields, content)
    }
    return [
        record
        for record in records
        if record.subject.error
        or any(names[path] in paths for path in record.sources)
        or (names[record.path] in paths and (names[record.path], ascii(record.entry.fields)) not in before)
    ]


class Repository:
    """A project's files in git. Paths are relative to the repository's root."""

    def __init__(self, project: Project) -> None:
        self.project, self.git = project, Git(project.layout.root)
        layout, format_path = project.layout, self.format_path
        self.store = format_path(layout.store)
        self._questions, self._known_bad = format_path(layout.questions), format_path(layout.known_bad)
        # Both suffixes, the current one first: the change may have renamed or deleted the file.
        candidates = (layout.thresholds, *map(layout.thresholds.with_suffix, YAML_SUFFIXES))
        self._thresholds = list(filter(None, map(format_path, candidates)))
        self._data_files = {*self._thresholds, *map(format_path, (layout.proposal, project.reviewed))} - {""}
        directories = {
            self._questions: YAML_SUFFIXES,
            self._known_bad: YAML_SUFFIXES,
            format_path(layout.cases): CASE_SUFFIXES,
            format_path(layout.runs): (".json",),
            format_path(layout.heads): (".json",),
            format_path(layout.schemas): (".json",),
            self.store: ("",),
        }
        self._data_directories = {f"{name}/": suffixes for name, suffixes in directories.items() if name}

    def format_path(self, path: Path) -> str:
        """Return `path` as git prints it, or "" if it is outside the repository."""
        resolved = path.resolve() if path.is_dir() else Path(os.path.realpath(path.parent), path.name)
        root = self.git.top.resolve()
        return resolved.relative_to(root).as_posix() if resolved.is_relative_to(root) else ""

    def is_data_file(self, path: str) -> bool:
        """Return whether `path` is one of the plugin's own files, which are not evidence."""
        return path in self._data_files or any(
            path.startswith(directory) and path.lower().endswith(suffixes)
            for directory, suffixes in self._data_directories.items()
        )

    def is_edit(self, entry: StatusEntry) -> bool:
        """Return whether `entry` is reason to judge uncommitted work in place of the last commit."""
        # `pytest | tee FILE` has created FILE, and left it empty, by the time the change is read.
        return not (
            self.is_data_file(entry.path) or (entry.is_untracked and is_empty_file(self.git.top / entry.path))
        )

    def read_uncommitted(self, options: RangeOptions, env: Mapping[str, str]) -> _Uncommitted:
        if options.head:
            if options.staged:
                raise InputError("--jev-staged and --jev-head both set the end of the change; give only one")
            return _Uncommitted()
        if options.staged:
            self.git.use_inherited_index(env)
            return _Uncommitted(True, [entry for entry in self.git.read_status() if entry.is_staged])
        uncommitted = _Uncommitted()
        outputs = set(filter(None, map(self.format_path, options.outputs)))
        directories = tuple(f"{name}/" for name in outputs)
        for entry in self.git.read_status(self.store):
            if entry.path in outputs or (
                entry.is_untracked
                and (entry.path.startswith(directories) or is_run_output(self.git.top / entry.path))
            ):
                uncommitted.outputs.append(entry.path)
            elif entry.is_repository:
                uncommitted.repositories.append(entry.path)
            else:
                uncommitted.entries.append(entry)
        return uncommitted

    def _open_head(self, commits: CommitRange, uncommitted: _Uncommitted) -> AbstractContextManager[str]:
        if not uncommitted.entries:
            return nullcontext(commits.head)
        if uncommitted.staged:
            return self.git.write_index_tree()
        return self.git.snapshot_working_tree(self.store, [*uncommitted.outputs, *uncommitted.repositories])

    def read_change(
        self, commits: CommitRange, uncommitted: _Uncommitted | None = None, *, compare_rules: bool = True
    ) -> Change:
        uncommitted, weakened = uncommitted or _Uncommitted(), []
        exclude = self.project.rules.thresholds.exclude
        with self._open_head(commits, uncommitted) as head:
            patch = read_patch(self.git, commits.base, head, exclude, self.is_data_file)
            if compare_rules:
                weakened = self._compare_rules(commits.base, head) + self._check_store(patch.data_files, head)
        start, end = commits.base[:7], commits.head[:7]
        if uncommitted.entries:
            end = "index" if uncommitted.staged else "working"
        for directory in map(os.fsencode, uncommitted.repositories):
            patch.omitted_files[directory.decode(errors="backslashreplace")] = "untracked repository"
        texts = self._read_texts(commits)
        missing = {name: commits.text_error for name in ("title", "description") if name not in texts}
        evidence = {**texts, "files": patch.files, "diff": patch.diff}
        subject_id = commits.subject_id or f"{start}..{end}"
        subject = Subject(subject_id, evidence, missing, omitted_files=patch.omitted_files)
        span = f"{start}..working tree" if end == "working" else f"{start}..{end}"
        if patch.data_files and not patch.files:
            subject = replace(
                subject, skip_reason="the change holds only questions, cases, thresholds or runs"
            )
        elif not patch.files:
            subject = replace(
                subject, error=f"the range {span} holds no change; make one, or give --jev-base"
            )
        subject, description = derive_change_evidence(subject), f"{span} ({commits.origin})"
        return Change(subject, description, tuple(weakened), commits.base, bool(patch.data_files))

    def check_paths(self, changed: list[str], head: str) -> None:
        """Reject `paths` that are relative to a project in a subdirectory: they would never match."""
        prefix = f"{self.format_path(self.project.layout.root)}/"
        inside = [path.removeprefix(prefix) for path in changed if path.startswith(prefix)]
        for question in self.project.rules.list_questions("") if inside else ():
            patterns = question.paths
            is_relative = patterns and match_paths(patterns, inside) and not match_paths(patterns, changed)
            if is_relative and not match_paths(patterns, self.git.list_paths(head)):
                cause = f"the `paths` of {question.id} match no file, as they start at the repository's root"
                raise InputError(f'{cause}; put "{prefix}" before them', question.location)

    def _read_texts(self, commits: CommitRange) -> dict[str, str]:
        """Return the title and description. The defaults are the first line of the messages, and the rest."""
        title, description = commits.title, commits.description
        if None in (title, description) and not commits.text_error:
            first, _, rest = "\n\n".join(self._list_messages(commits)).partition("\n")
            title = first.strip() if title is None else title
            description = rest.strip() if description is None else description
        texts = {"title": title, "description": description and re.sub(r"\r\n?", "\n", description)}
        return {name: text for name, text in texts.items() if text is not None}

    def _list_messages(self, commits: CommitRange) -> list[str]:
        """Commits of data files alone are skipped, so that committing a label does not alter the evidence."""
        if commits.head == commits.base:
            return []
        ignored = list(map(glob.escape, self._data_files))
        for directory, suffixes in self._data_directories.items():
            ignored += [f"{glob.escape(directory)}**/*{suffix}" for suffix in suffixes]
        return self.git.list_messages(commits.base, commits.head, ignored)

    # The sentences that the next two methods return are hash input, and so a stored format.

    def _check_store(self, data_files: list[str], head: str) -> list[str]:
        """Report a committed store, whose cached answers could be mistaken for the judge's."""
        if not (self.store and any(path.startswith(f"{self.store}/") for path in data_files)):
            return []
        tree = self.git.read_optional_output("rev-parse", "--verify", "--quiet", f"{head}:{self.store}")
        text = f"files in {self.store} are committed ({tree[:8]}), and could stand in for the judge's answers"
        return [text] if tree else []

    def _compare_rules(self, base: str, head: str) -> list[str]:
        paths = list(filter(None, (self._questions, self._known_bad, *self._thresholds)))
        before = self.git.read_files(base, paths, YAML_SUFFIXES) if paths else {}
        after = self.git.read_files(head, paths, YAML_SUFFIXES) if before else {}
        if before == after and not any(each.source_hash for each in self.project.rules.questions.values()):
            return []
        try:
            (old, old_bad), (new, new_bad) = self._parse_rules(before, base), self._parse_rules(after, head)
        except InputError as error:
            return [
                f"the rules ({compute_hash(ascii(after))[:8]}) cannot be compared with the base's: {error}"
            ]
        return find_weakened_rules(old, new, old_bad, new_bad)

    def _parse_rules(self, files: Mapping[str, bytes], tree: str) -> tuple[Rules, list[KnownBad]]:
        def parse_directory(directory: str) -> Iterator[Node]:
            # The layout skips hidden subdirectories, so a file that moves into one counts as deleted.
            names = (name for name in files if name.startswith(f"{directory}/"))
            return (
                parse_yaml(files[name], name) for name in names if "/." not in name.removeprefix(directory)
            )

        name = next((name for name in self._thresholds if name in files), "")
        read_source = partial(self.git.read_source, tree, self.project.layout.root)
        rules = read_rules(
            parse_directory(self._questions), parse_yaml(files.get(name, b""), name), read_source
        )
        rules = Rules(rules.questions, replace(rules.thresholds, model=resolve_model_pin(rules.thresholds)))
        return rules, [read_known_bad(node, rules) for node in parse_directory(self._known_bad)]


def check_bank_is_staged(
    records: Sequence[Record], project: Project, bank: str, env: Mapping[str, str]
) -> None:
    """Raise InputError if a staged file of `bank` differs in the working tree, where `records` were read."""
    layout = project.layout
    git = Git(layout.root)
    git.use_inherited_index(env)
    read_paths = {path for record in records for path in (record.path, *record.sources)}
    for entry in git.read_status():
        path = git.top / entry.path
        is_in_bank = path in read_paths or path.full_match(Path(glob.escape(str(layout.root)), bank))
        if entry.is_staged and entry.code[1] != " " and is_in_bank:
            raise InputError(
                f"{layout.format_path(path)} has staged and unstaged edits; stage or stash the rest"
            )

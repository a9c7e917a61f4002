"""A project's questions, thresholds and cases, each read lazily."""

__lazy_modules__ = ["pytest_jev.parsers.cases"]

import unicodedata
from copy import replace
from functools import cached_property
from pathlib import Path

from pytest_jev.core.cases import Case, KnownBad
from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.thresholds import Rules
from pytest_jev.layout import YAML_SUFFIXES, Layout, list_files
from pytest_jev.parsers.cases import read_cases, read_known_bad
from pytest_jev.parsers.rules import read_rules
from pytest_jev.parsers.strays import check_strays
from pytest_jev.parsers.yaml_nodes import Node, parse_yaml
from pytest_jev.storage.filesystem import read_file
from pytest_jev.storage.runs import RunStore

CASE_SUFFIXES = (*YAML_SUFFIXES, ".jsonl")


class Project:
    def __init__(
        self, layout: Layout, thresholds: Path | None = None, engine: str = "", model: str = ""
    ) -> None:
        if thresholds is not None and not thresholds.is_file():
            raise InputError(f"there is no thresholds file {thresholds}; check the path")
        self.reviewed = layout.thresholds  # the file that the gate uses by default
        yml_path = self.reviewed.with_suffix(".yml")
        if yml_path != self.reviewed and yml_path.exists():
            if self.reviewed.exists():
                raise InputError(
                    f"there are both {layout.format_path(self.reviewed)} and {yml_path.name}; keep one"
                )
            self.reviewed = yml_path
        self.layout = replace(layout, thresholds=thresholds.absolute() if thresholds else self.reviewed)
        self.runs = RunStore(layout.runs)
        self.cases_revision = ""  # the commit that `cases` were read from; empty for the working tree
        self._engine, self._model = engine, model

    @cached_property
    def rules(self) -> Rules:
        path = self.layout.thresholds
        thresholds = self.read_yaml(path) if path.exists() else parse_yaml(b"", self.layout.format_path(path))
        rules = read_rules(
            map(self.read_yaml, list_files(self.layout.questions, YAML_SUFFIXES)),
            thresholds,
            self._read_source,
        )
        check_strays(self.layout.questions, YAML_SUFFIXES, self.layout, rules)
        overridden = rules.thresholds
        if self._engine and self._engine != overridden.engine:
            overridden = replace(overridden, engine=self._engine, model="")
        return Rules(rules.questions, replace(overridden, model=self._model or overridden.model))

    @cached_property
    def known_bad(self) -> list[KnownBad]:
        check_strays(self.layout.known_bad, YAML_SUFFIXES, self.layout, self.rules)
        return [
            read_known_bad(self.read_yaml(path), self.rules)
            for path in list_files(self.layout.known_bad, YAML_SUFFIXES)
        ]

    @cached_property
    def cases(self) -> list[Case]:
        check_strays(self.layout.cases, CASE_SUFFIXES, self.layout, None)
        cases: list[Case] = []
        for path in list_files(self.layout.cases, CASE_SUFFIXES):
            name = self.layout.format_path(path)
            if not (file_cases := list(read_cases(read_file(path), name))):
                raise InputError(
                    "there is no case in this file; restore it, or delete it", SourceLocation(name)
                )
            cases += file_cases
        _check_question_ids(cases, self.rules)
        return cases

    def read_yaml(self, path: Path) -> Node:
        return parse_yaml(read_file(path), self.layout.format_path(path))

    def _read_source(self, name: str) -> bytes | None:
        path = self.layout.root / name
        return read_file(path) if path.is_file() else None


def _check_question_ids(cases: list[Case], rules: Rules) -> None:
    """Raise InputError if a label misspells a question's id. A label for a deleted question is kept."""
    ids = {_normalize_id(id): id for id in rules.questions}
    for label in (label for case in cases for label in case.labels):
        if label.question not in rules.questions and (id := ids.get(_normalize_id(label.question))):
            raise InputError(f'there is no question "{label.question}"; did you mean "{id}"?', label.location)


def _normalize_id(id: str) -> str:
    return unicodedata.normalize("NFKC", id).casefold().replace("-", "_").rstrip(".")

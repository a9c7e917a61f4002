"""The options of a run, whether pytest or `pytest-jev check` parsed them."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pytest_jev.core.errors import InputError
from pytest_jev.judging.pipeline import JudgeOptions
from pytest_jev.judging.workers import Worker
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.settings import MAX_REPEATS, PATHS
from pytest_jev.sources.commit_range import RangeOptions
from pytest_jev.storage.budget import Budget
from pytest_jev.storage.cache import mark_committed_caches


class RunOptions(Struct, frozen=True, kw_only=True):
    range: RangeOptions
    change_file: Path | None
    changed_records_only: bool
    shadow: bool
    dry_run: bool
    no_cache: bool
    no_locate: bool
    offline: bool
    repeats: int | None
    budget: Budget
    verbosity: int
    workers: Sequence[Worker] = ()

    def __post_init__(self) -> None:
        if self.repeats is not None and not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"--jev-repeats takes a number from 1 to {MAX_REPEATS}")
        if self.offline and self.no_cache:
            raise InputError("--jev-offline reads only the cache; remove it or --jev-no-cache")
        if self.change_file and self.range.staged:
            raise InputError("--jev-staged and --jev-change both select the change; give only one")

    @property
    def awaits_message(self) -> bool:
        """Whether the change ends in a commit that has no message yet, and no option gives the text."""
        return self.range.staged and self.range.title is None and self.range.description is None

    def build_judge_options(self, *, known_bad: bool = False) -> JudgeOptions:
        return JudgeOptions(
            "known_bad" if known_bad else "shadow" if self.shadow else "gate",
            repeats=self.repeats or 1,
            cache="" if known_bad or self.no_cache else "cache",
            offline=self.offline,
            budget=self.budget,
            applies_labels=not known_bad,
            logs_evidence=not known_bad,
            locates=not (known_bad or self.no_locate),
            workers=self.workers,
        )


def open_project(layout: Layout, thresholds: Path | None, engine: str, model: str) -> Project:
    """A default path may be absent. A configured path that is absent would silently drop rules."""
    mark_committed_caches(layout.store)  # first, since CI saves them after any error too
    project = Project(layout, thresholds, engine, model)
    for key, configured, path in (
        ("jev_questions", layout.questions, layout.questions),
        ("jev_thresholds", layout.thresholds, project.reviewed),
    ):
        if layout.format_path(configured) != PATHS[key][0] and not path.exists():
            name = layout.format_path(path)
            raise InputError(f"ini key {key}: path '{name}' does not exist; create it or correct the key")
    return project

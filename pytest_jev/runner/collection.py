"""Collects the judged items."""

from collections.abc import Callable, Generator, Iterable
from copy import replace
from functools import cached_property, partial
from pathlib import Path

import pytest

from pytest_jev.core.serialization import format_line
from pytest_jev.core.subjects import Subject
from pytest_jev.gate.item_specs import ItemSpec, ItemSpecBuilder
from pytest_jev.layout import YAML_SUFFIXES, list_files
from pytest_jev.runner.items import JudgedFile, JudgedItem
from pytest_jev.runner.options import build_run_options, get_project
from pytest_jev.runner.selection import Selection, resolve_argument
from pytest_jev.sources.evidence_hook import list_hook_keys

HAS_JUDGED_ITEMS = "jev_has_judged_items"  # a key of `workeroutput`: whether --lf left any


class Collector:
    def __init__(self, config: pytest.Config, selection: Selection) -> None:
        self.config, self.selection = config, selection
        self.defers_items = False  # whether question files are deferred, so that requests can start first
        self.deferred_files: dict[Path, JudgedFile] = {}
        self._visited_paths: set[Path] = set()

    @cached_property
    def spec_builder(self) -> ItemSpecBuilder:
        return ItemSpecBuilder(
            get_project(self.config), build_run_options(self.config), self._add_hook_evidence
        )

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> JudgedFile | None:
        selection, layout = self.selection, self.selection.layout
        if file_path.suffix.lower() not in YAML_SUFFIXES or file_path.name.startswith("."):
            return None
        self._visited_paths.add(file_path)
        if selection.has_questions and file_path.is_relative_to(layout.questions):
            marker = "jev"
        elif selection.has_known_bad and file_path.is_relative_to(layout.known_bad):
            marker = "known_bad"
        else:
            return None
        build_specs = partial(self.build_specs, layout.format_path(file_path), marker)
        file = self.create_file(parent, file_path, marker, build_specs)
        file.is_deferred = self.defers_items and marker == "jev"
        return file

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, JudgedFile) and collector.is_deferred:
            self.deferred_files[collector.path] = collector

    def collect_unvisited_files(self, session: pytest.Session) -> list[JudgedFile]:
        """Return the files that pytest did not visit: `norecursedirs` excludes questions/build/."""
        directories = (resolve_argument(self.config, arg) for arg in self.selection.args if "::" not in arg)
        ignored = [resolve_argument(self.config, name) for name in self.config.option.ignore or ()]
        paths = (path for each in directories if each.is_dir() for path in list_files(each, YAML_SUFFIXES))
        unvisited = [
            p for p in paths if p not in self._visited_paths and not any(map(p.is_relative_to, ignored))
        ]
        return [file for path in unvisited if (file := self.pytest_collect_file(path, session))]

    def add_items(self, files: Iterable[JudgedFile], items: list[pytest.Item]) -> None:
        for file in files:
            if file_items := list(file.create_items()):
                for item in file_items:
                    file.ihook.pytest_itemcollected(item=item)
                items += file_items
                report = pytest.CollectReport(file.nodeid, "passed", None, [*file_items])
                self.config.hook.pytest_collectreport(report=report)

    def build_specs(self, file: str, marker: str) -> Iterable[ItemSpec]:
        if marker == "known_bad":
            return self.spec_builder.build_known_bad_specs(file)
        if self.config.option.jev_calibrate:
            return self.spec_builder.build_calibration_specs(file)
        return self.spec_builder.build_question_specs(file)

    def create_file(
        self, parent: pytest.Collector, path: Path, marker: str, build_specs: Callable[[], Iterable[ItemSpec]]
    ) -> JudgedFile:
        is_outside = not path.is_relative_to(
            self.config.rootpath
        )  # run from a subdirectory, with no ini file
        node_id = self.selection.layout.format_path(path) if is_outside else None
        file = JudgedFile.from_parent(parent, path=path, nodeid=node_id)
        file.build_specs = build_specs
        file.add_marker(marker)
        return file

    def _add_hook_evidence(self, subject: Subject) -> Subject:
        try:
            for extra in self.config.hook.pytest_jev_evidence(
                config=self.config, evidence=dict(subject.evidence)
            ):
                subject = subject.add_evidence(**extra)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # pytest.skip would otherwise skip the gate
            cause = format_line(f"{type(error).__name__}: {error}", 300)
            return replace(
                subject, error=f"the hook pytest_jev_evidence raised {cause}; fix it in conftest.py"
            )
        absent = list_hook_keys(self.selection.layout.root) - subject.evidence.keys()
        reasons = dict.fromkeys(absent, "the hook pytest_jev_evidence did not return it")
        return replace(subject, missing={**reasons, **subject.missing})


class WorkerCollector(Collector):
    """Collects judged items only where pytest must find them, by node id or for --lf, and then drops them."""

    def build_specs(self, file: str, marker: str) -> Iterable[ItemSpec]:
        is_needed = self.config.getoption("lf", False) or any("::" in arg for arg in self.selection.args)
        return super().build_specs(file, marker) if is_needed else ()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        if self.config.getoption("lf", False):
            self.add_items(self.collect_unvisited_files(session), items)
        yield
        output = self.config.workeroutput  # type: ignore[attr-defined]
        output[HAS_JUDGED_ITEMS] = any(isinstance(item, JudgedItem) for item in items)
        items[:] = [item for item in items if not isinstance(item, JudgedItem)]

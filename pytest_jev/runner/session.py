"""Runs the judged items after the ordinary tests. Under xdist, the controller reports them."""

import os
from collections.abc import Generator, Iterable
from functools import cache
from typing import Protocol

import pytest

from pytest_jev.core.errors import InputError
from pytest_jev.gate.item_results import ItemReport, ItemResults
from pytest_jev.gate.item_specs import ItemSpec
from pytest_jev.gate.summary import NO_QUESTIONS
from pytest_jev.judging.pipeline import Job
from pytest_jev.reports.outcomes import Outcome
from pytest_jev.runner.collection import HAS_JUDGED_ITEMS, Collector, WorkerCollector
from pytest_jev.runner.heap import freeze_heap
from pytest_jev.runner.items import JudgedItem, list_judged_items
from pytest_jev.runner.options import (
    build_run_options,
    convert_input_errors,
    get_budget,
    get_project,
    is_xdist_worker,
)
from pytest_jev.runner.plugins import has_external_hook
from pytest_jev.runner.protocol import ItemRunner
from pytest_jev.runner.reporting import ReportRewriter
from pytest_jev.runner.selection import Selection, selects_every_question
from pytest_jev.runner.source_scan import ModuleFilter, requires_judged_marker
from pytest_jev.runner.summary import Summary
from pytest_jev.sources.events import get_event_name

_NOT_ASKED = ItemReport(Outcome("skipped", "not asked, since an ordinary test failed"))
_SELECTION_HOOKS = ("pytest_collection_modifyitems", "pytest_collection_finish", "pytest_runtestloop")


class ReportBuilder(Protocol):
    def build_report(self, spec: ItemSpec, path: str) -> ItemReport: ...
    def close(self) -> None: ...


def register_runner(config: pytest.Config, selection: Selection) -> None:
    ReportRewriter.register(config)
    if requires_judged_marker(config.option.markexpr):
        config.pluginmanager.register(ModuleFilter(config), "jev-module-filter")
    if is_xdist_worker(config) or config.getoption("dist", "no") != "no":
        from pytest_jev.runner.workers import TaskServer, WorkerRegistry

        plugin = TaskServer(selection.layout) if is_xdist_worker(config) else WorkerRegistry(config)
        config.pluginmanager.register(plugin, "jev-workers")
    plugin_class = WorkerCollector if is_xdist_worker(config) else _Runner
    with convert_input_errors():
        config.pluginmanager.register(plugin_class(config, selection), "jev-gate")


class _Runner(Collector):
    def __init__(self, config: pytest.Config, selection: Selection) -> None:
        super().__init__(config, selection)
        option, is_last_failed = config.option, config.getoption("lf", False)
        self._project, self._summary = get_project(config), Summary.get_instance(config)
        self._builders: dict[bool, ReportBuilder] = {}  # by `ItemSpec.is_known_bad`
        self._defers_questions = False  # a merge queue deselected those that read the title or description
        self._has_judged_items = not is_last_failed
        self._judges_change = selection.has_questions and not option.jev_calibrate
        self._validate_files()
        self.defers_items = selection.has_questions and selects_every_question(config)
        if selection.has_questions and not self._project.rules.questions:
            if option.jev_calibrate:
                raise InputError(NO_QUESTIONS)
            self._summary.heading.append(NO_QUESTIONS)
        self._summary.expects_verdicts = option.jev and not is_last_failed

    def pytest_sessionstart(self) -> None:
        """Read the change before any test can leave files in the working tree."""
        if self._judges_change:
            with convert_input_errors():
                _ = self.spec_builder.change

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        files = [*self.deferred_files.values(), *self.collect_unvisited_files(session)]
        paths = [self._project.layout.format_path(file.path) for file in files if file.is_deferred]
        # The review item is not collected from a file, since the change may have deleted every file.
        if self._judges_change and not all("::" in arg for arg in self.config.args):
            path = self._project.layout.thresholds
            files.append(self.create_file(session, path, "jev", self.spec_builder.build_review_specs))
        with convert_input_errors():
            if paths and self._may_prefetch(session, items):
                jobs = [job for path in paths for job in self.spec_builder.list_file_jobs(path)]
                self._start_jobs(jobs, known_bad=False)
            self.add_items(files, items)
        yield
        items.sort(key=_get_run_order)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        rules, items = self._project.rules, list_judged_items(session.items)
        self._summary.pending_node_ids = {i.nodeid for i in items if rules.get_rule(i.spec.question).gate}
        if self._judges_change:
            self._summary.heading += self.spec_builder.format_heading(item.spec for item in items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        self._has_judged_items |= getattr(node, "workeroutput", {}).get(HAS_JUDGED_ITEMS, False)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """Let pytest or xdist run the ordinary tests, then run the judged items."""
        if self.config.option.collectonly:
            return (yield)
        if self.config.pluginmanager.has_plugin("dsession"):
            result = yield
            judged_items = self._collect_on_controller(session)
        else:
            items, judged_items = session.items, list_judged_items(session.items)
            session.items = [item for item in items if not isinstance(item, JudgedItem)]
            try:
                result = yield
            finally:
                session.items = items
        if has_only_judged_items := len(judged_items) == len(session.items):
            freeze_heap()
        with convert_input_errors():
            self._run_items(session, judged_items)
        if has_only_judged_items:
            freeze_heap()
        return result

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        if "jev_prose" in self.config.option.markexpr and get_event_name(os.environ) == "merge_group":
            self._defers_questions |= any(item.get_closest_marker("jev_prose") for item in items)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if isinstance(builder := self._builders.get(False), ItemResults):
            self._summary.notes += builder.list_notes()
        if self._defers_questions and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            self._summary.notes.append(
                "every question reads the pull request's text; its own run judged them"
            )
            session.exitstatus = pytest.ExitCode.OK

    def pytest_unconfigure(self) -> None:
        for builder in self._builders.values():
            builder.close()

    def _validate_files(self) -> None:
        """Read the options and the files, so that an error in one stops the run before any request."""
        _ = build_run_options(self.config), self._project.rules
        if self.selection.has_known_bad or self.config.option.jev_calibrate:
            _ = self._project.known_bad
        if self.config.option.jev_calibrate:
            _ = self._project.cases

    def _may_prefetch(self, session: pytest.Session, items: list[pytest.Item]) -> bool:
        """Return whether every question is certain to run, and to run first, once `items` are collected."""
        marker_names = ("jev", "known_bad") if self.config.option.markexpr else ()
        ordinary = (item for item in items if not isinstance(item, JudgedItem))
        return not (
            session.testsfailed
            or any(not marker_names or any(map(item.get_closest_marker, marker_names)) for item in ordinary)
            or has_external_hook(self.config.hook, _SELECTION_HOOKS)
        )

    def _collect_on_controller(self, session: pytest.Session) -> list[JudgedItem]:
        if not self._has_judged_items or session.shouldfail:
            return []
        get_budget(self.config).stop_sharing()
        ordinary_count = session.testscollected
        session.perform_collect(list(self.selection.args))
        session.items[:] = items = list_judged_items(session.items)
        session.testscollected = ordinary_count + len(items)
        return items

    def _run_items(self, session: pytest.Session, items: list[JudgedItem]) -> None:
        """Judge outside the items' protocol, so that timeout and rerun plugins do not affect requests."""
        option = self.config.option
        is_skipped = option.jev and not option.jev_shadow and session.testsfailed
        if is_skipped:
            self._summary.unresolved_node_ids += (item.nodeid for item in items)
        get_runner = cache(ItemRunner)
        for item in items:
            report = _NOT_ASKED
            if not is_skipped:
                report = self._get_builder(item, items).build_report(item.spec, item.location[0])
            get_runner(item.parent).run_item(item, report)
            if session.shouldfail:
                raise session.Failed(session.shouldfail)
            if session.shouldstop:
                raise session.Interrupted(session.shouldstop)

    def _get_builder(self, item: JudgedItem, items: list[JudgedItem]) -> ReportBuilder:
        """Return the builder for `item`. A new one starts the requests of all `items` of the same kind."""
        known_bad = item.spec.is_known_bad
        if known_bad not in self._builders:
            if self.config.option.jev_calibrate:
                from pytest_jev.runner.calibration import CalibrationResults

                self._builders[known_bad] = CalibrationResults(self.config, self._project)
            else:
                specs = (each.spec for each in items if each.spec.is_known_bad == known_bad)
                self._start_jobs([spec.job for spec in specs if spec.job], known_bad=known_bad)
        return self._builders[known_bad]

    def _start_jobs(self, jobs: Iterable[Job], *, known_bad: bool) -> None:
        results = ItemResults(self._project, build_run_options(self.config), known_bad=known_bad)
        self._builders[known_bad] = results
        results.start_jobs(jobs)


def _get_run_order(item: pytest.Item) -> int:
    """Questions run last, so that locating their flaws cannot use up the budget of another item's verdict."""
    if not isinstance(item, JudgedItem):
        return 0
    return 1 if item.spec.is_known_bad else 2

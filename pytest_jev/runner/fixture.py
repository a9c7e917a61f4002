"""The `jev` fixture: the Python API, with its verdicts counted as the test's."""

import math
import threading
from collections.abc import Iterable
from copy import replace

import pytest
from msgspec import Struct

from pytest_jev.api import AsyncJev, Jev, compute_job_key
from pytest_jev.core.errors import InputError
from pytest_jev.core.subjects import Subject
from pytest_jev.engines.factory import list_api_keys
from pytest_jev.gate.item_results import ItemReport, locate_entry
from pytest_jev.judging.masking import mask_subject
from pytest_jev.judging.pipeline import Job, Judge
from pytest_jev.judging.records import JudgedSubject, build_entries
from pytest_jev.reports.outcomes import EXIT_NO_GRADE, Outcome, decide_outcome, merge_outcomes
from pytest_jev.runner.options import build_run_options, get_project, is_xdist_worker
from pytest_jev.runner.redaction import ReportMasker
from pytest_jev.runner.reporting import ITEM_REPORT, ReportRewriter, attach_report
from pytest_jev.runner.summary import Summary
from pytest_jev.storage.budget import Budget


class _SessionState(Struct):
    judge: Judge
    judged_by_key: dict[str, JudgedSubject] = {}  # so that a rerun of a test gets the same answers


_STATE = pytest.StashKey[_SessionState]()


class _ReviewNotes:
    """Adds the ignored `/jev` commands and the API's errors to the summary, unless the gate has."""

    def __init__(self, summary: Summary, judge: Judge) -> None:
        self._summary, self._review = summary, judge.review

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        notes = self._review.list_notes() if self._review else []
        self._summary.notes += [note for note in notes if note not in self._summary.notes]


def create_fixture(request: pytest.FixtureRequest) -> Jev:
    config = request.config
    if _STATE not in config.stash:
        try:
            options = build_run_options(config).build_judge_options()
            if math.isfinite(options.budget.max_cost):  # a later test's verdict may need all that is left
                options = replace(options, locating_budget=Budget(0.0))
            config.stash[_STATE] = _SessionState(Judge(get_project(config), options))
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        config.add_cleanup(config.stash[_STATE].judge.close)
        ReportRewriter.register(config)
        ReportMasker.get_instance(config)
        if not is_xdist_worker(config):
            config.pluginmanager.register(
                _ReviewNotes(Summary.get_instance(config), config.stash[_STATE].judge)
            )
    return _FixtureJev(request.node, config.stash[_STATE])


class AsyncFixture(AsyncJev):
    def __init__(self, jev: Jev) -> None:
        self._jev = jev


class _FixtureJev(Jev):
    def __init__(self, item: pytest.Item, state: _SessionState) -> None:
        self._judge, self._item, self._judged_by_key = state.judge, item, state.judged_by_key
        self._lock = threading.Lock()  # for the item's report, which `async_jev` updates from several threads
        # A test's id contains its parameters, which may be secrets.
        self._name = str(mask_subject(Subject("", {"id": item.nodeid}), list_api_keys()).evidence["id"])

    def close(self) -> None:
        """Do nothing: other tests share the judge."""

    def _judge_jobs(self, jobs: Iterable[Job]) -> Iterable[JudgedSubject]:
        jobs = list(jobs)
        if self._item.config.option.jev_dry_run:
            notes = [note for job in jobs for note in self._judge.preview_requests(job)]
            with self._lock:
                outcome = Outcome("skipped", exit_code=EXIT_NO_GRADE)
                attach_report(self._item, ItemReport(outcome, notes=[*self._get_report().notes, *notes]))
            pytest.skip("dry run: nothing was sent")
        keys = [f"{self._name} {job.is_assertion} {compute_job_key(job)}" for job in jobs]
        unjudged = {key: job for key, job in zip(keys, jobs, strict=True) if key not in self._judged_by_key}
        results = dict(zip(unjudged, super()._judge_jobs(unjudged.values()), strict=True))
        if requests := [request for judged in results.values() for request in judged.requests]:
            with self._lock:
                report = self._get_report()
                attach_report(self._item, replace(report, requests=[*report.requests, *requests]))
        return [
            self._judged_by_key.setdefault(key, results.get(key) or self._judged_by_key[key]) for key in keys
        ]

    def _format_blocking_message(self, judged: JudgedSubject) -> str:
        """A hold lets the test continue, and takes effect if nothing else fails it."""
        entries = build_entries(judged)
        outcomes = [decide_outcome(entry, shadow=self._item.config.option.jev_shadow) for entry in entries]
        path, line, _ = self._item.location
        entries = [locate_entry(*pair, path, (line or 0) + 1) for pair in zip(entries, outcomes, strict=True)]
        outcome = merge_outcomes(outcomes)
        if outcome.status in ("failed", "error"):
            outcome = replace(outcome, message=super()._format_blocking_message(judged))
        with self._lock:
            report = self._get_report()
            outcome = merge_outcomes([report.outcome, outcome]) if report.entries else outcome
            attach_report(self._item, replace(report, outcome=outcome, entries=[*report.entries, *entries]))
        return outcome.message if outcome.status in ("failed", "error") else ""

    def _get_report(self) -> ItemReport:
        return self._item.stash.get(ITEM_REPORT, ItemReport(Outcome("passed")))

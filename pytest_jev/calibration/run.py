"""Runs a calibration: sends the requests, assesses each question, and writes the run and the proposal."""

import os
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from copy import copy, replace
from functools import cached_property
from itertools import chain

from msgspec import Struct

from pytest_jev.calibration.assessment import assess_questions
from pytest_jev.calibration.backtest import build_backtest
from pytest_jev.calibration.budget import GateBudget
from pytest_jev.calibration.compare import compare_runs
from pytest_jev.calibration.head_fitting import apply_out_of_fold_p, fit_project_head
from pytest_jev.calibration.history import HistorySampler
from pytest_jev.calibration.observations import JobResults, JobSet, Observations, Observer
from pytest_jev.calibration.proposal import build_proposal
from pytest_jev.calibration.reviews import list_reviews
from pytest_jev.calibration.sampling import Sampler
from pytest_jev.core.errors import InputError
from pytest_jev.core.questions import Question
from pytest_jev.core.serialization import compute_hash, format_count, format_line
from pytest_jev.core.thresholds import Rules, is_alias
from pytest_jev.core.usage import format_dollars
from pytest_jev.engines.local.engine import LocalEngine
from pytest_jev.engines.local.errors import ModelError, RequestError
from pytest_jev.engines.local.heads import Head, save_head
from pytest_jev.judging.batching import Request
from pytest_jev.judging.pipeline import Judge, JudgeOptions
from pytest_jev.judging.workers import Worker
from pytest_jev.parsers.project import Project
from pytest_jev.sources.history import History, read_history
from pytest_jev.storage.budget import Budget
from pytest_jev.storage.filesystem import write_file
from pytest_jev.storage.log import format_timestamp
from pytest_jev.storage.run_records import (
    AnswerRow,
    CalibrationRun,
    CaseRow,
    HistoryReport,
    QuestionReport,
    RunComparison,
)

DEFAULT_REPEATS = 10
_MAX_RESUME_AGE = 24 * 3600  # seconds for which the replies of an unfinished run are reused

type ProgressTracker = Callable[[Iterable[int]], Iterable[int]]


def list_calibrated_questions(project: Project) -> list[Question]:
    """Return every question that gives a verdict, and each composite that a label or known-bad case names."""
    labelled = {label.question for case in project.cases for label in case.labels}
    labelled |= {question_id for case in project.known_bad for question_id in case.must_fail}
    questions = project.rules.questions.values()
    return [
        each for each in questions if each.expect is not None and (not each.weights or each.id in labelled)
    ]


class CostEstimate(Struct, frozen=True):
    case_count: int
    request_count: int
    token_count: int
    cost: float | None

    def __str__(self) -> str:
        cost = "at an unknown price" if self.cost is None else f"and {format_dollars(self.cost)}"
        size = f"{format_count(self.case_count, 'case')}, {format_count(self.request_count, 'request')}"
        return f"{size}, about {self.token_count:,} tokens {cost}"


class Calibration:
    def __init__(
        self,
        project: Project,
        *,
        repeats: int | None,
        history_count: int | None,
        offline: bool,
        budget: Budget,
        workers: Sequence[Worker] = (),
    ) -> None:
        self.project, self._offline, self._max_cost = project, offline, budget.max_cost
        self._previous_runs = project.runs.list_runs()  # read first, so that a damaged run costs no request
        self._history = self._read_history(history_count)
        # A calibration needs fresh answers, so this cache exists only to resume an unfinished run.
        # The embedded engine is deterministic, so its answers are kept.
        thresholds = project.rules.thresholds
        self._is_embedded = thresholds.engine == "local"
        cache_name = f"pending/{compute_hash([thresholds.engine, thresholds.model])}"
        self._pending_directory = project.layout.store / cache_name
        options = JudgeOptions(
            "calibrate",
            # Each merged change is an independent draw, so the fit includes the variation between repeats.
            repeats=repeats or (1 if self._history.changes else DEFAULT_REPEATS),
            cache="" if offline and not self._is_embedded else cache_name,
            offline=offline,
            budget=budget,
            workers=workers,
            applies_labels=False,
            checks_staleness=False,
            logs_evidence=False,
        )
        self._job_set = JobSet(project)
        self._sampler = Sampler(self._job_set)
        self._history_sampler = HistorySampler(
            self._job_set, self._history.changes, is_minimal=self._is_embedded
        )
        self.judge = Judge(project, options)
        self._jobs = list(self.judge.prepare_jobs([*self._job_set.jobs.values()]))
        self.is_stored = False

    @cached_property
    def estimate(self) -> CostEstimate:
        requests = list(chain.from_iterable(self._list_new_requests()))
        repeats, price = self.judge.repeats, self.judge.engine.price
        token_count = repeats * sum(request.tokens for request in requests)
        cost = None if price is None else token_count * price
        return CostEstimate(len(self._jobs), repeats * len(requests), token_count, cost)

    def _list_new_requests(self) -> list[list[Request]]:
        """Return the requests of each job. The embedded engine is serial, so its cache serves duplicates."""
        if not self._is_embedded:
            return [job.plan.requests for job in self._jobs]
        first_seen: dict[str, Request] = {}
        return [
            [
                each
                for each in job.plan.requests
                if first_seen.setdefault(compute_hash([each.evidence, each.questions]), each) is each
            ]
            for job in self._jobs
        ]

    def count_pending_replies(self) -> int:
        """Return the number of replies of an unfinished run that this run can reuse."""
        ages = [time.time() - path.stat().st_mtime for path in self._pending_directory.glob("*.json")]
        is_fresh = self.judge.engine.deterministic or max(ages, default=0) < _MAX_RESUME_AGE
        return len(ages) if is_fresh and self.judge.cache else 0

    def execute_run(self, track: ProgressTracker = iter, *, resume: bool = True) -> CalibrationRun:
        """Return the run. It is stored, with its proposal, unless the model answered nothing."""
        self._check_preconditions()
        if not self._offline and not (resume and self.count_pending_replies()):
            self._delete_pending_replies()
        with ExitStack() as stack:
            results, has_failed_request = self._judge_jobs(stack.enter_context(self.judge), track)
            if head_ids := self._select_new_heads(results):
                self._use_heads(head_ids)
                results, has_failed_request = self._judge_jobs(stack.enter_context(self.judge), iter)
            run = self._build_run(apply_out_of_fold_p(results, self._load_heads()))
        reports = run.questions.values()
        has_answer = any(row.samples for report in reports if report.type != "code" for row in report.answers)
        has_error = any(report.error for report in reports)
        self.is_stored = has_answer or not has_error
        if self.is_stored:
            self._store_run(run)
        if not (self._offline or self._is_embedded or (has_error and has_failed_request)):
            self._delete_pending_replies()
        return run

    def _judge_jobs(self, judge: Judge, track: ProgressTracker) -> tuple[JobResults, bool]:
        """Return the results, and whether any request failed."""
        results = {}
        errors: list[str] = []

        def iterate_steps() -> Iterator[int]:
            """Yield once per request, because the cost of a case varies by orders of magnitude."""
            stream = zip(
                self._job_set.jobs, judge.send_jobs(self._jobs), self._list_new_requests(), strict=True
            )
            for job_key, judged, requests in stream:
                results[job_key] = judged.results
                errors.extend(exchange.reply.error for exchange in judged.exchanges)
                yield from range(judge.repeats * len(requests))

        deque(track(iterate_steps()), maxlen=0)
        return results, any(errors)

    def _select_new_heads(self, results: JobResults) -> dict[str, str]:
        """Fit and save heads, and return their ids by question id. Offline, take the previous run's heads.

        A question keeps its head, and its calibrated thresholds keep their answers, until they are stale.
        """
        engine, rules, head_ids = self.judge.engine, self.project.rules, {}
        previous = self._previous_runs[0].questions if self._previous_runs else {}
        for question in list_calibrated_questions(self.project):
            rule, spec = rules.get_rule(question), question.hunk_spec
            is_fitted = rule.head or (rule.run and not self.judge.staleness.get_stale_reason(question))
            if not isinstance(engine, LocalEngine) or not spec or is_fitted:
                continue
            if self._offline:
                if (report := previous.get(question.id)) and report.head:
                    head_ids[question.id] = report.head
                continue
            rows = self._sampler.collect_observations(Observer(question, results, None)).rows
            answered = [result for job in results.values() for result in job.get(question.id, ())]
            if head := fit_project_head(engine, spec, rows, answered):
                save_head(head, self.project.layout.heads / f"{head.id}.json")
                head_ids[question.id] = head.id
        return head_ids

    def _use_heads(self, head_ids: Mapping[str, str]) -> None:
        """Continue as if the thresholds file named `head_ids`, as the proposal will."""
        rules, previous_judge = self.project.rules, self.judge
        written = rules.thresholds.written
        written = {**written, **{id: {**written.get(id, {}), "head": head} for id, head in head_ids.items()}}
        self.project = copy(self.project)
        self.project.rules = Rules(rules.questions, replace(rules.thresholds, written=written))
        self.judge = Judge(self.project, previous_judge.options)
        self.judge.usage = previous_judge.usage
        self._jobs = list(self.judge.prepare_jobs([*self._job_set.jobs.values()]))

    def _load_heads(self) -> dict[str, Head]:
        """Return the project's own heads by question id."""
        engine, rules, heads = self.judge.engine, self.project.rules, {}
        for question in rules.questions.values():
            if (
                isinstance(engine, LocalEngine)
                and question.hunk_spec
                and (id := rules.get_rule(question).head)
            ):
                with suppress(ModelError, RequestError):  # each request has reported it as a no grade
                    heads[question.id] = engine.load_project_head(question.hunk_spec.ask, id)
        return heads

    def _read_history(self, count: int | None) -> History:
        """Without a `count`, and offline, use the merged changes of the previous run."""
        previous = self._previous_runs[0].history if self._previous_runs else None
        tip = previous.tip if previous and (count is None or self._offline) else ""
        count = previous.count if previous and count is None else count
        return read_history(self.project, count, os.environ, tip) if count else History()

    def _check_preconditions(self) -> None:
        model, cost = self.judge.engine.model, self.estimate.cost or 0
        if is_alias(model):
            raise InputError(f"{model} is an alias, so thresholds fitted to it would go stale; pin a version")
        if not self._offline and cost > self._max_cost:
            raise InputError(
                f"this would cost about {format_dollars(cost)}, over the cap of "
                f"{format_dollars(self._max_cost)}; raise --jev-max-cost, or lower --jev-repeats"
            )

    def _delete_pending_replies(self) -> None:
        shutil.rmtree(self._pending_directory, ignore_errors=True)

    def _build_run(self, results: JobResults) -> CalibrationRun:
        judge, timestamp, questions = self.judge, format_timestamp(), list_calibrated_questions(self.project)
        observations = {question.id: self._collect_observations(question, results) for question in questions}
        reports, gates = assess_questions(
            self.project.rules, observations, self._previous_runs, judge.staleness.get_stale_reason
        )
        repeats = (
            len(row.samples)
            for report in reports.values()
            for row in (*report.rows, *report.known_bad)
            if row.origin != "injected"
        )
        run = CalibrationRun(
            name=f"{timestamp[:10]}-{os.urandom(3).hex()}",
            time=timestamp,
            engine=judge.engine.name,
            model=judge.engine.model,
            repeats=max(repeats, default=0) or judge.repeats,
            offline=self._offline,
            case_count=len(results),
            usage=str(judge.usage),
            unknown_questions=sorted(self._sampler.unknown_questions),
            previous=None,
            gates=gates,
            history=self._build_history_report(reports, observations) if self._history.tip else None,
            questions=reports,
        )
        if not self._previous_runs:
            return run
        previous = self._previous_runs[0]
        return replace(
            run, previous=RunComparison(previous.name, previous.model, compare_runs(previous, run))
        )

    def _collect_observations(self, question: Question, results: JobResults) -> Observations:
        observer = Observer(question, results, self._find_stored_row if self._offline else None)
        observations = self._sampler.collect_observations(observer)
        self._history_sampler.add_observations(observer, observations)
        return observations

    def _build_history_report(
        self,
        reports: Mapping[str, QuestionReport],
        observations: Mapping[str, Observations],
    ) -> HistoryReport:
        jobs = dict(zip(self._job_set.jobs, self._jobs, strict=True))
        job_keys = self._history_sampler.job_keys
        previous = self._previous_runs[0].history if self._previous_runs and self._offline else None

        def find_locations(commit: str, question_id: str) -> list[str]:
            subject, question = (
                self._job_set.jobs[job_keys[commit]].subject,
                self.project.rules.questions[question_id],
            )
            locations = self.judge.locate_flaws(
                subject, question, reports[question_id].thresholds.pass_threshold
            )
            return list(map(str, locations)) or (
                previous.get_locations(commit, question_id) if previous else []
            )

        # The prepared subjects are masked.
        titles = {
            commit: format_line(jobs[key].job.subject.evidence["title"], 200)
            for commit, key in job_keys.items()
        }
        return HistoryReport(
            tip=self._history.tip,
            count=len(self._history.changes),
            pull_request_count=self._history.pull_request_count,
            notes=self._history.notes,
            review_count=len(
                list_reviews(reports, GateBudget.from_thresholds(self.project.rules.thresholds))
            ),
            backtest=build_backtest(titles, reports, observations, find_locations),
        )

    def _store_run(self, run: CalibrationRun) -> None:
        layout, rules = self.project.layout, self.project.rules
        current = layout.thresholds.read_text("utf-8-sig") if layout.thresholds.exists() else ""
        stale_ids = {
            each.id for each in rules.questions.values() if self.judge.staleness.get_stale_reason(each)
        }
        self.project.runs.save_run(run)
        write_file(layout.proposal, build_proposal(current, rules, run, stale_ids))

    def _find_stored_row(self, question: Question, evidence_hash: str) -> AnswerRow | CaseRow | None:
        return self._stored_rows.get((self.project.rules.compute_fingerprint(question), evidence_hash))

    @cached_property
    def _stored_rows(self) -> dict[tuple[str, str], AnswerRow | CaseRow]:
        """The latest stored answers of this engine and model, by question fingerprint and evidence hash."""
        engine = self.judge.engine
        return {
            (report.fingerprint, row.evidence_hash): row
            for run in reversed(self._previous_runs)
            if (run.engine, run.model) == (engine.name, engine.model)
            for report in run.questions.values()
            for row in report.answers
            if row.samples and row.evidence_hash
        }

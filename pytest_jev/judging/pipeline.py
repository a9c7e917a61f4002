"""The pipeline: from a subject and its questions to requests, answers, verdicts and log records."""

__lazy_modules__ = ["pytest_jev.judging.code_questions", "pytest_jev.judging.formulas"]

import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import Struct, convert, field

from pytest_jev.core.answers import Answer, NoGrade, create_certain_answer
from pytest_jev.core.errors import InputError
from pytest_jev.core.locations import FlawLocation
from pytest_jev.core.queries import Query
from pytest_jev.core.questions import NO, Question
from pytest_jev.core.records import LogRecord
from pytest_jev.core.serialization import format_count, format_json, format_line
from pytest_jev.core.subjects import Subject
from pytest_jev.core.usage import Usage, format_dollars
from pytest_jev.core.verdicts import (
    ReasonCode,
    Result,
    Verdict,
    apply_condition,
    decide_verdict,
    is_labelled_yes,
    select_worst_result,
)
from pytest_jev.engines.factory import create_engine, list_api_keys
from pytest_jev.judging.batching import Request
from pytest_jev.judging.code_questions import answer_code_query
from pytest_jev.judging.dispatcher import Dispatcher, Exchange
from pytest_jev.judging.excerpt_requests import build_reading
from pytest_jev.judging.formulas import decide_composite
from pytest_jev.judging.label_index import LabelIndex
from pytest_jev.judging.label_key import hash_secret
from pytest_jev.judging.localization import Locator, is_locatable
from pytest_jev.judging.masking import Masker
from pytest_jev.judging.preparation import Job as Job
from pytest_jev.judging.preparation import Pending, PreparedJob, prepare_job
from pytest_jev.judging.records import JudgedSubject
from pytest_jev.judging.retention import apply_retention
from pytest_jev.judging.size_limit import apply_size_limit
from pytest_jev.judging.staleness import StalenessChecker
from pytest_jev.judging.workers import Worker
from pytest_jev.parsers.project import Project
from pytest_jev.settings import FAKE_ENGINE
from pytest_jev.sources.events import get_event_name
from pytest_jev.storage.budget import Budget
from pytest_jev.storage.cache import open_cache
from pytest_jev.storage.evidence_index import EvidenceIndex
from pytest_jev.storage.filesystem import convert_write_errors, create_ignored_directory
from pytest_jev.storage.log import Log

if TYPE_CHECKING:
    from pytest_jev.judging.review import Review

QUEUE_DEPTH = 4  # requests queued per connection: enough to keep each busy, few enough to bound memory


class JudgeOptions(Struct, frozen=True):
    mode: str  # stored in each log record
    repeats: int = 1
    cache: str = "cache"  # the cache directory, relative to the store; empty for no cache
    offline: bool = False
    budget: Budget = field(default_factory=Budget)
    applies_labels: bool = True
    checks_staleness: bool = True  # whether stale thresholds give no grade
    logs_evidence: bool = True  # whether the log stores the subject, for labelling
    locates: bool = False  # whether a fail or a hold about the diff gets locations
    locating_budget: Budget | None = None  # replaces `budget` for locating, if later calls need that one
    workers: Sequence[Worker] = ()  # other processes that share the work


class Judge:
    def __init__(self, project: Project, options: JudgeOptions) -> None:
        if project.rules.thresholds.engine == FAKE_ENGINE:
            if options.mode == "calibrate":
                raise InputError("the fake engine's answers are never calibrated; use another engine")
            options = replace(options, cache="", offline=False, checks_staleness=False)
        self.project, self.options, self.rules = project, options, project.rules
        self._lock = threading.Lock()  # `AsyncJev` finishes jobs in several threads
        self.cache = open_cache(project.layout.store / options.cache) if options.cache else None
        self.engine = engine = create_engine(self.rules.thresholds, project.layout.heads, self.cache)
        self.repeats = 1 if engine.deterministic else options.repeats
        self.usage = Usage()
        self.staleness = StalenessChecker(project, engine)
        self.labels = LabelIndex(project)
        self.review: Review | None = None
        if options.applies_labels and get_event_name(os.environ):
            from pytest_jev.judging.review import get_review

            self.review = get_review(project)
        self.log = Log(project.layout.store / "log")
        self._evidence_index = EvidenceIndex(self.log)
        if options.offline and options.cache and self.cache is None:
            path = project.layout.format_path(project.layout.store / options.cache)
            raise InputError(f"git tracks files in {path}, so --jev-offline cannot trust it; untrack them")
        if engine.name == "local" and (remote := [each for each in options.workers if not each.is_local]):
            from pytest_jev.judging.sharding import ShardedEngine

            engine = ShardedEngine(engine, self.rules.thresholds, remote)
        self._dispatcher = Dispatcher(engine, self.cache, offline=options.offline, budget=options.budget)
        # Separate, so that its outages cannot stop the requests that decide verdicts.
        budget = options.locating_budget or options.budget
        is_offline = options.offline or (not budget.max_cost and self.engine.price != 0)
        self._locating_dispatcher = Dispatcher(engine, self.cache, offline=is_offline, budget=budget)
        self._api_keys = list_api_keys()
        self._pool = ThreadPoolExecutor(engine.concurrency, "jev")

    def __enter__(self) -> Judge:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def close(self) -> None:
        self._evidence_index.save_index()
        self.engine.close()
        if self.review:
            self.review.close()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def prepare_job(self, job: Job) -> PreparedJob:
        """Mask the subject, build its queries and plan the requests. Nothing is sent."""
        masker, hash_function = Masker(self._api_keys), partial(hash_secret, self.project)
        return prepare_job(job, self.rules, self.engine.limits, masker, hash_function)

    def prepare_jobs(self, jobs: Sequence[Job], *, reads_cache: bool = False) -> Iterator[PreparedJob]:
        """Prepare `jobs` on the workers, if there are any. With `reads_cache`, they also read the cache."""
        if not self.options.workers or len(jobs) < 2:
            return map(self.prepare_job, jobs)
        from pytest_jev.judging.sharding import Sharder

        sharder = Sharder(self.options.workers, self.rules, self.engine, self._api_keys, self.prepare_job)
        return sharder.prepare_jobs(jobs, self.cache if reads_cache else None, self.repeats)

    def preview_requests(self, job: Job) -> Iterator[str]:
        """Yield the reason for each query of `job` that cannot be sent, then each request's body."""
        prepared, engine = self.prepare_job(job), self.engine
        errors = {query.error for queries in prepared.queries.values() for query in queries if query.error}
        for reason in sorted({*errors, *prepared.plan.refused.values()}):
            yield f"no grade: {format_line(reason)}"
        for request in prepared.plan.requests:
            size = f"{format_count(len(request.queries), 'question')}, about {request.tokens:,} tokens"
            if engine.price is not None:
                size += f", {format_dollars(request.tokens * engine.price * self.repeats)}"
            body = format_json(engine.build_body(request.evidence, request.questions))
            yield f"would send to {engine.address} ({size}):\n{body}"

    def judge_jobs(self, jobs: Iterable[Job]) -> Generator[JudgedSubject]:
        return self.send_jobs(map(self.prepare_job, jobs))

    def start_jobs(self, jobs: Sequence[Job]) -> Generator[JudgedSubject]:
        """As `judge_jobs`, but submit the first requests now, and not when the first result is read."""
        self._create_store()
        remaining = self.prepare_jobs(jobs, reads_cache=True)
        started, queued_count = deque[PreparedJob](), 0
        for prepared in remaining:
            started.append(prepared := self._submit_job(prepared))
            queued_count += max(1, len(prepared.pending))
            if queued_count >= QUEUE_DEPTH * self.engine.concurrency:
                break
        return self.send_jobs(chain((started.popleft() for _ in range(len(started))), remaining))

    def send_jobs(self, jobs: Iterable[PreparedJob]) -> Generator[JudgedSubject]:
        """Yield the results in the order of `jobs`, while the requests of later jobs are in flight.

        Flaws are located after the last verdict, so that locating cannot use up the budget of a later job.
        """
        deferred: list[tuple[PreparedJob | None, JudgedSubject]] = []
        for prepared, judged in self._decide_jobs(jobs):
            if self.options.locates and any(map(is_locatable, chain(*judged.results.values()))):
                deferred.append((prepared, judged))
            elif deferred:
                deferred.append((None, self._log_subject(judged)))
            else:
                yield self._log_subject(judged)
        for unlocated, judged in deferred:
            if unlocated:
                yield self._log_subject(
                    self._locate_results(unlocated, judged, chain(*judged.results.values()))
                )
            else:
                yield judged

    def locate_flaws(
        self, subject: Subject, question: Question, threshold: float
    ) -> tuple[FlawLocation, ...]:
        """Judge `subject`, and return the locations at which `question` has a p under `threshold`."""
        [(prepared, judged)] = self._decide_jobs(
            [self.prepare_job(Job(subject, [replace(question, only_if="")]))]
        )
        rule = self.rules.get_rule(question)
        rule = replace(rule, pass_threshold=threshold, fail_threshold=min(rule.fail_threshold, threshold))
        held = (replace(result, rule=rule, verdict=Verdict.HELD) for result in judged.results[question.id])
        judged = self._log_subject(self._locate_results(prepared, judged, held))
        return select_worst_result(judged.results[question.id]).locations

    def _decide_jobs(self, jobs: Iterable[PreparedJob]) -> Iterator[tuple[PreparedJob, JudgedSubject]]:
        self._create_store()
        queue: deque[tuple[PreparedJob, Pending]] = deque()
        queued_count = 0
        for prepared in jobs:
            pending = self._submit_job(prepared).pending
            queue.append((prepared, pending))
            queued_count += max(1, len(pending))
            while len(queue) > 1 and queued_count > QUEUE_DEPTH * self.engine.concurrency:
                queued_count -= max(1, len(queue[0][1]))
                yield self._finish_job(*queue.popleft())
        while queue:
            yield self._finish_job(*queue.popleft())

    def _create_store(self) -> None:
        with convert_write_errors(self.project.layout.store):
            create_ignored_directory(self.project.layout.store)
            apply_retention(self.project)

    def _submit_job(self, prepared: PreparedJob) -> PreparedJob:
        if prepared.pending:
            return prepared
        return replace(
            prepared, pending=self._submit_requests(self._dispatcher, prepared.plan.requests, self.repeats)
        )

    def _submit_requests(self, dispatcher: Dispatcher, requests: Sequence[Request], repeats: int) -> Pending:
        return [
            dispatcher.get_cached_exchange(request, repeat)
            or self._pool.submit(dispatcher.dispatch_request, request, repeat)
            for repeat in range(repeats)
            for request in requests
        ]

    def _finish_job(self, prepared: PreparedJob, pending: Pending) -> tuple[PreparedJob, JudgedSubject]:
        if self.options.applies_labels:
            _ = self.labels.index  # loaded while the first request is in flight
        exchanges = list(chain(*_wait_for_exchanges(pending)))
        results = self._decide_results(prepared, exchanges)
        return prepared, JudgedSubject(
            prepared.job.subject,
            results,
            exchanges,
            self.rules,
            is_assertion=prepared.job.is_assertion,
            accepts_commands=bool(self.review and self.review.has_token),
        )

    def _locate_results(
        self, prepared: PreparedJob, judged: JudgedSubject, results: Iterable[Result]
    ) -> JudgedSubject:
        """Return `judged` with the locations of those `results` that are locatable."""
        locator = Locator(
            self.engine.limits,
            lambda requests: _wait_for_exchanges(
                self._submit_requests(self._locating_dispatcher, requests, 1)
            ),
            partial(answer_code_query, root=self.project.layout.root, mask=prepared.masker.mask_output),
            prepared.unmasked_queries,
        )
        locatable = list(filter(is_locatable, results))
        locations = locator.locate_flaws(result for result in locatable if result.reading is None) | {
            each.query.key: each.reading.select_locations(each.rule.pass_threshold, each.rule.fail_threshold)
            for each in locatable
            if each.reading
        }
        located = {
            id: [replace(result, locations=locations.get(result.query.key, ())) for result in group]
            for id, group in judged.results.items()
        }
        return replace(judged, results=located, locating_rounds=locator.rounds)

    def _log_subject(self, judged: JudgedSubject) -> JudgedSubject:
        header = LogRecord(
            mode=self.options.mode,
            engine=self.engine.name,
            model=self.engine.model,
            rules_version=self.rules.version,
            subject_id=judged.subject.id,
            results=(),
        )
        records = judged.build_log_records(header, with_evidence=self.options.logs_evidence)
        with self._lock, convert_write_errors(self.project.layout.store):
            for request in judged.requests:
                self.usage.add_request(request)
            self._evidence_index.append_records(records)
        return judged

    def _decide_results(
        self, prepared: PreparedJob, exchanges: Sequence[Exchange]
    ) -> dict[str, list[Result]]:
        """Return the final results by question id, after conditions, composites, staleness and labels."""
        answers: dict[str, list[list[Answer | NoGrade]]] = defaultdict(
            lambda: [[] for _ in range(self.repeats)]
        )
        for exchange in exchanges:
            for key, answer in exchange.answers.items():
                answers[key][exchange.repeat].append(answer)
        too_large = {key for exchange in exchanges if exchange.reply.too_large for key in exchange.answers}

        def add_reading(result: Result) -> Result:
            if result.p is None or not (selection := prepared.selections.get(result.query.key)):
                return result
            return replace(result, reading=build_reading(result.query, selection, exchanges))

        initial = {
            id: [
                add_reading(self._decide_result(prepared, each, answers[each.key], too_large))
                for each in queries
            ]
            for id, queries in prepared.queries.items()
        }
        results = self._settle_results(prepared, initial, self.labels)
        if self.review:
            return self.review.settle_results(results, partial(self._settle_results, prepared, initial))
        return results

    def _settle_results(
        self, prepared: PreparedJob, initial: dict[str, list[Result]], labels: LabelIndex
    ) -> dict[str, list[Result]]:
        def apply_labels(result: Result) -> Result:
            return labels.apply_labels(result) if self.options.applies_labels else result

        results = {
            id: [self._resolve_condition(result, initial, apply_labels) for result in group]
            for id, group in initial.items()
        }
        for question in prepared.job.questions:
            if question.weights:
                rule, root = self.rules.get_rule(question), self.project.layout.root
                results[question.id] = [decide_composite(question, rule, results, root)]
        return {
            id: [apply_labels(self._check_staleness(result)) for result in group]
            for id, group in results.items()
        }

    def _resolve_condition(
        self, result: Result, initial: dict[str, list[Result]], apply_labels: Callable[[Result], Result]
    ) -> Result:
        # As a recursive closure, this would keep each job's results alive until a garbage collection.
        if not result.question.only_if:
            return result
        condition = self._resolve_condition(initial[result.question.only_if][0], initial, apply_labels)
        condition = self._check_staleness(condition)
        return result if is_labelled_yes(apply_labels(condition)) else apply_condition(result, condition)

    def _decide_result(
        self, prepared: PreparedJob, query: Query, answers: list[list[Answer | NoGrade]], too_large: set[str]
    ) -> Result:
        rule = self.rules.get_rule(query.question)
        if query.skip_reason:
            return Result(query, rule, Verdict.SKIPPED, query.skip_reason)
        if query.error:
            return Result(query, rule, Verdict.NO_GRADE, query.error)
        if reason := prepared.plan.refused.get(query.key):
            return Result(query, rule, Verdict.NO_GRADE, reason, reason_code=ReasonCode.TOO_LARGE)
        if query.question.type == "review":
            changes = convert(query.evidence["weakened"], list[str])
            return Result(query, rule, Verdict.HELD, "; ".join(changes))
        if query.key in prepared.code_answers:
            answers = [[prepared.code_answers[query.key]]]
        elif query.question.type == "code":
            unmasked = prepared.unmasked_queries.get(query.key, query)
            answers = [[answer_code_query(unmasked, self.project.layout.root, prepared.masker.mask_output)]]
        elif (selection := prepared.selections.get(query.key)) and not selection.excerpts:
            answers = [[create_certain_answer(NO, query.options)]]  # the summary shows that no hunk was read
        result = decide_verdict(query, rule, answers)
        if query.key in too_large and not result.misconfigured:
            return replace(result, reason_code=ReasonCode.TOO_LARGE)
        return result

    def _check_staleness(self, result: Result) -> Result:
        if not self.options.checks_staleness:
            return result
        return apply_size_limit(self.staleness.check_result(result), self.project.runs)


def _wait_for_exchanges(pending: Pending) -> list[list[Exchange]]:
    return [[each] if isinstance(each, Exchange) else each.result() for each in pending]

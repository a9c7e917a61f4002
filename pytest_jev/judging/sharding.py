"""Distributes the work on subjects to other processes.

Workers mask, plan, read the cache and call code questions; remote ones also run the embedded model.
Hosted requests, labels, verdicts and the log stay in this process, so that there is one cost cap and one rate
limit. Whatever a worker does not complete, for any reason, this process does itself.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from copy import replace
from functools import partial
from itertools import batched, chain, islice
from pathlib import Path
from queue import SimpleQueue

from msgspec import Struct

from pytest_jev.core.answers import Answer
from pytest_jev.core.serialization import JsonObject
from pytest_jev.core.thresholds import Rules, Thresholds
from pytest_jev.engines.factory import create_engine
from pytest_jev.engines.protocol import Engine, Reply
from pytest_jev.judging.code_questions import answer_code_query
from pytest_jev.judging.dispatcher import Dispatcher, Exchange
from pytest_jev.judging.masking import Masker
from pytest_jev.judging.preparation import Job, PreparedJob, prepare_job
from pytest_jev.judging.workers import Worker, WorkerError
from pytest_jev.layout import Layout
from pytest_jev.storage.budget import Budget
from pytest_jev.storage.cache import Cache

MAX_SHARD_SIZE = 64  # subjects
SHARDS_PER_WORKER = 16  # prepared ahead of their use


class _CacheReader(Struct, frozen=True):
    directory: Path
    engine_identity: tuple[str, str]  # the address and the model, which are input to cache keys
    repeats: int


class Sharder(Struct, frozen=True):
    workers: Sequence[Worker]
    rules: Rules
    engine: Engine
    api_keys: Sequence[str]
    prepare_locally: Callable[[Job], PreparedJob]

    def prepare_jobs(self, jobs: Sequence[Job], cache: Cache | None, repeats: int) -> Iterator[PreparedJob]:
        """Yield `jobs` in order, prepared, and with their exchanges if `cache` has them all."""
        identity = self.engine.address, self.engine.model
        reader = _CacheReader(cache.directory, identity, repeats) if cache else None
        size = min(max(len(jobs) // (4 * len(self.workers)), 1), MAX_SHARD_SIZE)
        idle_workers = _create_queue(self.workers)

        def run_shard(shard: Sequence[Job]) -> Callable[[], Sequence[PreparedJob | None]]:
            worker = idle_workers.get()
            try:
                payload = pickle.dumps((shard, self.rules))
                if not any(key.encode() in payload for key in self.api_keys):  # a worker cannot mask those
                    return worker.run_task(
                        partial(_prepare_shard, payload, reader if worker.is_local else None)
                    )
            except WorkerError, pickle.PicklingError, TypeError, AttributeError, RecursionError:
                pass
            finally:
                if worker.is_alive or not any(each.is_alive for each in self.workers):
                    idle_workers.put(worker)
            return lambda: [None] * len(shard)

        pool = ThreadPoolExecutor(len(self.workers), "jev-shard")
        submitted = ((shard, pool.submit(run_shard, shard)) for shard in batched(jobs, size, strict=False))
        queue = deque(islice(submitted, SHARDS_PER_WORKER * len(self.workers)))
        try:
            while queue:
                shard, future = queue.popleft()
                queue += islice(submitted, 1)
                for job, prepared in zip(shard, future.result()(), strict=True):
                    yield (
                        replace(prepared, masker=Masker(self.api_keys))
                        if prepared
                        else self.prepare_locally(job)
                    )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class ShardedEngine:
    """Answers each request with the embedded `engine`, or on one of the remote `workers`."""

    def __init__(self, engine: Engine, thresholds: Thresholds, workers: Sequence[Worker]) -> None:
        self.name, self.address, self.model, self.limits = (
            engine.name,
            engine.address,
            engine.model,
            engine.limits,
        )
        self.deterministic, self.price, self.concurrency = (
            engine.deterministic,
            engine.price,
            1 + len(workers),
        )
        self.build_body, self.close = engine.build_body, engine.close
        self._engine, self._thresholds = engine, thresholds
        self._idle_workers = _create_queue([*workers, None])  # None stands for this process

    def send_request(self, evidence: JsonObject, questions: JsonObject) -> Reply:
        while worker := self._idle_workers.get():
            try:
                reply = worker.run_task(partial(_answer_request, self._thresholds, evidence, questions))()
            except WorkerError:
                continue  # the worker is not used again
            if reply.model == self.model or reply.too_large:
                self._idle_workers.put(worker)
                return reply
        try:
            return self._engine.send_request(evidence, questions)
        finally:
            self._idle_workers.put(None)


def _create_queue[T](values: Sequence[T]) -> SimpleQueue[T]:
    queue: SimpleQueue[T] = SimpleQueue()
    for value in values:
        queue.put(value)
    return queue


def _answer_request(
    thresholds: Thresholds, evidence: JsonObject, questions: JsonObject, layout: Layout
) -> Reply:
    return create_engine(thresholds, layout.heads).send_request(evidence, questions)


def _prepare_shard(payload: bytes, reader: _CacheReader | None, layout: Layout) -> list[PreparedJob | None]:
    """Run on a worker. A job with a secret yields None: only the controller can hash secrets."""
    jobs, rules = pickle.loads(payload)
    engine = create_engine(rules.thresholds)
    if reader and reader.engine_identity != (engine.address, engine.model):
        reader = None
    dispatcher = Dispatcher(
        engine, Cache(reader.directory) if reader else None, offline=True, budget=Budget()
    )
    results: list[PreparedJob | None] = []
    for job in jobs:
        prepared = prepare_job(job, rules, engine.limits, Masker(()), None)
        if prepared.masker.found_secrets:
            results.append(None)
            continue
        exchanges = [
            dispatcher.get_cached_exchange(request, repeat)
            for repeat in range(reader.repeats if reader else 0)
            for request in prepared.plan.requests
        ]
        pending: list[Future[list[Exchange]] | Exchange] = (
            [*filter(None, exchanges)] if all(exchanges) else []
        )
        code_answers = {
            query.key: answer
            for query in chain(*prepared.queries.values())
            if query.question.type == "code" and not (query.skip_reason or query.error)
            if isinstance(answer := answer_code_query(query, layout.root, str), Answer)
        }
        results.append(replace(prepared, pending=pending, code_answers=code_answers))
    return results

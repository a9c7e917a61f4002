"""The embedded engine's requests, distributed over remote workers."""

from contextlib import closing

import pytest

from pytest_jev.core.thresholds import Thresholds
from pytest_jev.engines.factory import create_engine
from pytest_jev.engines.protocol import Reply
from pytest_jev.judging.sharding import ShardedEngine
from pytest_jev.judging.workers import WorkerError

THRESHOLDS = Thresholds("typesafe")
QUESTIONS = {"q": {"type": "noul", "instructions": "Is `text` odd?"}}


@pytest.fixture
def engine(server):
    with closing(create_engine(THRESHOLDS)) as engine:
        yield engine


class StubWorker:
    def __init__(self, reply):
        self.reply, self.task_count = reply, 0

    def run_task(self, task):
        self.task_count += 1
        if self.reply is None:
            raise WorkerError
        return lambda: self.reply


def test_workers_and_controller_alternate(engine):
    worker = StubWorker(Reply(model=engine.model, request_id="remote"))
    sharded = ShardedEngine(engine, THRESHOLDS, [worker])
    replies = [sharded.send_request({"text": "x"}, QUESTIONS) for _ in range(4)]
    assert (sharded.concurrency, [each.request_id == "remote" for each in replies]) == (2, [True, False] * 2)


@pytest.mark.parametrize("reply", [None, Reply(error="no runtime"), Reply(model="another")])
def test_controller_replaces_unusable_worker(engine, reply):
    worker = StubWorker(reply)
    sharded = ShardedEngine(engine, THRESHOLDS, [worker])
    expected = engine.send_request({"text": "x"}, QUESTIONS).answers
    assert (
        expected
        and [sharded.send_request({"text": "x"}, QUESTIONS).answers for _ in range(3)] == [expected] * 3
    )
    assert worker.task_count == 1

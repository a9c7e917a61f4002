"""`ask_many`, `AsyncJev` and the `async_jev` fixture send their requests concurrently."""

import threading

import anyio
import pytest

from pytest_jev import AsyncJev, BlockedError, InputError, Jev

CLAIM = "Is `text` likely?"
CONCURRENCY = 48  # above anyio's default limit of 40 threads
SUBJECTS = [f"{index / 100}" for index in range(2 * CONCURRENCY)]
TESTS = """
import anyio, pytest

@pytest.mark.{marker}
@pytest.mark.parametrize("p", ["0.97", "0.7", "0.1", "none"])
async def test_claim(async_jev, p):
    assert all(await async_jev.ask_many(["0.98", "0.99"], fine="Is `text` fine?"))
    async with anyio.create_task_group() as group:
        for text in ("0.95", "0.96"):
            group.start_soon(lambda text=text: async_jev.check(text, fine="Is `text` fine?"))
    await async_jev.check(p, fine="Is `text` fine?")
"""


@pytest.fixture
def barrier_server(project, server):
    """Answers only while `CONCURRENCY` requests are in flight, with the subject as the probability."""
    project.write("calibration/thresholds.yaml", {"concurrency": CONCURRENCY})
    barrier = threading.Barrier(CONCURRENCY, timeout=30)
    server.answer = lambda id, question, state: (barrier.wait(), float(state["text"]))[1]
    return server


def test_ask_many_fills_the_concurrency_limit_and_keeps_order(barrier_server):
    with Jev() as jev:
        judgements = jev.ask_many(iter(SUBJECTS), likely=CLAIM)
        assert jev.ask_many([], likely=CLAIM) == []
    assert [each["likely"].p for each in judgements] == list(map(float, SUBJECTS))


@pytest.mark.parametrize("subjects", ["text", {"text": "a"}, 3])
def test_ask_many_rejects_a_single_subject(project, subjects):
    with Jev() as jev, pytest.raises(InputError, match="use `ask`"):
        jev.ask_many(subjects, likely=CLAIM)


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_concurrent_tasks_fill_the_concurrency_limit(project, barrier_server, backend):
    probabilities = {}

    async def ask_subject(jev, subject):
        probabilities[subject] = (await jev.ask(subject, likely=CLAIM))["likely"].p

    async def ask_all():
        async with AsyncJev() as jev:
            async with anyio.create_task_group() as group:
                for subject in SUBJECTS:
                    group.start_soon(ask_subject, jev, subject)
            with pytest.raises(BlockedError):
                await jev.check(SUBJECTS[0], likely=CLAIM)

    anyio.run(ask_all, backend=backend)
    assert probabilities == {subject: float(subject) for subject in SUBJECTS}
    assert len({record["id"] for record in project.log()}) == len(SUBJECTS) + 1


def test_cancellation_does_not_wait_for_the_request(project, server):
    release = threading.Event()
    server.answer = lambda *_: float(release.wait(30))

    async def ask_with_timeout():
        async with AsyncJev() as jev:
            with anyio.move_on_after(0.2) as scope:
                await jev.ask("Hello", likely=CLAIM)
            release.set()
            return scope.cancelled_caught, bool(await jev.ask("Again", likely=CLAIM))

    assert anyio.run(ask_with_timeout) == (True, True)


@pytest.mark.parametrize(("marker", "backend_count"), [("asyncio", 1), ("anyio", 2)])
def test_fixture_gives_the_gate_outcomes_under_async_plugin(
    project, server, monkeypatch, marker, backend_count
):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTEST_ADDOPTS")
    server.answer = lambda id, question, state: None if state["text"] == "none" else float(state["text"])
    project.write("test_claims.py", TESTS.format(marker=marker))
    result = project.pytest_process("-p", "pytest_jev.plugin", "-p", marker, "-m", "jev")
    result.assert_outcomes(**dict.fromkeys(("passed", "xfailed", "failed", "errors"), backend_count))

"""Keeps xdist's workers available for `judging.sharding` after they have run the ordinary tests.

Each worker gets an execnet channel of its own. It reports to xdist that it has finished, which ends xdist's
loop, and then runs the tasks that arrive on that channel until the controller closes it.
"""

import pickle
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

import pytest

from pytest_jev.judging.workers import WorkerError
from pytest_jev.layout import Layout
from pytest_jev.runner.options import WORKERS

if TYPE_CHECKING:
    from execnet import Channel
    from xdist.workermanage import WorkerController  # type: ignore[import-untyped]

_CHANNEL = "jev_channel"  # a key of `workerinput`; in `workeroutput`, it confirms that the worker runs tasks


class TaskServer:
    """The plugin on a worker."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        channel: Channel | None = vars(session.config)["workerinput"].get(_CHANNEL)
        if channel is None:
            return (yield)
        vars(session.config)["workeroutput"][_CHANNEL] = True
        try:
            yield
            for payload in channel:
                channel.send(self._run_task(payload))
        except OSError:
            if not channel.isclosed():  # the controller closes it to stop a run early
                raise
        finally:
            channel.close()

    def _run_task(self, payload: bytes) -> bytes | None:
        try:
            return pickle.dumps(pickle.loads(payload)(self._layout))
        except Exception:  # the controller repeats the task, and reports the error if it occurs there too
            return None


class WorkerRegistry:
    """The plugin on the controller. It lists the workers that run tasks under the stash key `WORKERS`."""

    def __init__(self, config: pytest.Config) -> None:
        self._workers = config.stash[WORKERS] = []
        self._channels: dict[WorkerController, Channel] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: WorkerController) -> None:
        node.workerinput[_CHANNEL] = self._channels[node] = node.gateway.newchannel()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: WorkerController, error: object) -> None:
        if not error and node.workeroutput.get(_CHANNEL):
            spec = node.gateway.spec
            self._workers.append(
                _ChannelWorker(self._channels[node], is_local=bool(spec.popen and not spec.via))
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        for channel in self._channels.values():
            with suppress(OSError):  # the worker has died
                channel.close()


class _ChannelWorker:
    def __init__(self, channel: Channel, *, is_local: bool) -> None:
        self.is_local, self._channel, self._lock = is_local, channel, threading.Lock()
        self.is_alive = True

    def run_task[T](self, task: Callable[[Layout], T]) -> Callable[[], T]:
        with self._lock:
            try:
                self._channel.send(pickle.dumps(task))
                result = self._channel.receive()
            except (OSError, EOFError, self._channel.RemoteError) as error:
                self.is_alive = False
                raise WorkerError from error
        if result is None:
            raise WorkerError
        return cast(Callable[[], T], partial(pickle.loads, result))

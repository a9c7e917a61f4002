"""The interface to another process that shares the work of a judge."""

from collections.abc import Callable
from typing import Protocol

from pytest_jev.layout import Layout


class WorkerError(Exception):
    """The worker died, or its task raised an exception."""


class Worker(Protocol):
    is_local: bool  # whether it runs on this machine
    is_alive: bool

    def run_task[T](self, task: Callable[[Layout], T]) -> Callable[[], T]:
        """Call the picklable `task` with the worker's layout, and return a decoder of its result."""

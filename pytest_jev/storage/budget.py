"""The cost cap of one run, shared by its threads, its judges and its xdist workers."""

import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_jev.core.errors import InputError
from pytest_jev.core.usage import format_dollars
from pytest_jev.settings import MAX_COST

_TOTAL = struct.Struct("d")


class Budget:
    """Each request reserves its estimated cost before it is sent, so concurrency cannot multiply the cap.

    `option` names the cap in messages. Processes that pass the same `directory` share one total.
    """

    def __init__(
        self, max_cost: float = MAX_COST, option: str = "--jev-max-cost", directory: Path | None = None
    ) -> None:
        if not max_cost >= 0:
            raise InputError(f"{option} is {max_cost:g}; give an amount in US dollars, 0 or more")
        self.max_cost, self._option, self._directory = max_cost, option, directory
        self.is_exhausted = False  # whether a reservation was refused
        self._total = 0.0  # spent and reserved
        self._open_reservation_count = 0
        self._condition = threading.Condition()

    def reserve(self, estimate: float) -> bool:
        """Return whether a request may be sent. If so, the caller must call `settle` afterwards."""
        with self._condition:
            while True:
                with self._synchronize_total():
                    if self._total < self.max_cost or (self._total == self.max_cost and not estimate):
                        self._total += estimate
                        self._open_reservation_count += 1
                        return True
                if not self._open_reservation_count:
                    self.is_exhausted = True
                    return False
                self._condition.wait()  # an open reservation may settle below its estimate

    def settle(self, estimate: float, cost: float) -> None:
        """Replace a reservation of `estimate` with the actual `cost`."""
        with self._condition:
            self._open_reservation_count -= 1
            self._condition.notify_all()
            with self._synchronize_total():
                self._total = round(self._total - estimate + cost, 12)

    def stop_sharing(self) -> None:
        """Keep the total in memory from now on, since no other process will spend."""
        with self._condition, self._synchronize_total():
            self._directory = None

    def describe_exhaustion(self) -> str:
        return f"the run reached its cap of {format_dollars(self.max_cost)}; raise {self._option}"

    @contextmanager
    def _synchronize_total(self) -> Iterator[None]:
        """Load the shared total and store it afterwards, under a file lock."""
        if self._directory is None:
            yield
            return
        from filelock import FileLock

        path = self._directory / "total"
        with FileLock(self._directory / "lock").acquire(poll_interval=0.001):
            path.touch()
            with path.open("r+b") as file:
                [self._total] = _TOTAL.unpack(file.read() or _TOTAL.pack(0.0))
                yield
                file.seek(0)
                file.write(_TOTAL.pack(self._total))

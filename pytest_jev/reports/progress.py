"""Reports the progress of a long job: a bar on a terminal, a periodic line in a CI log."""

import sys
import time
from collections.abc import Iterable, Iterator

_INTERVAL_SECONDS = 15


def track_progress[T](steps: Iterable[T], total: int, description: str) -> Iterator[T]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(steps, description, total, console=Console(stderr=True), transient=True)
        return
    last_report_time = time.monotonic()
    for count, step in enumerate(steps, 1):
        if time.monotonic() - last_report_time > _INTERVAL_SECONDS:
            print(f"{count:,} of {total:,} {description}", file=sys.stderr, flush=True)
            last_report_time = time.monotonic()
        yield step

"""Times `ask_many` and `AsyncJev` against the round trips that the concurrency limit requires.

Each run is a new process with an empty cache. Its first batch includes importing httpx and connecting.
"""

import argparse
import asyncio
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODES = ("ask_many", "async ask_many", "async gather")
CLAIMS = {"polite": "Is `text` polite?", "brief": "Is `text` brief?"}


def time_batches(mode, subject_count):
    """Return the seconds that each of two batches of new subjects takes."""
    from pytest_jev import AsyncJev, Jev

    def list_subjects(batch):
        return [f"Sorry about order {batch}-{index}. We have refunded it." for index in range(subject_count)]

    def record_batch(judgements):
        assert len(judgements) == subject_count and all(judgements)
        times.append(time.perf_counter())

    async def ask_async():
        async with AsyncJev() as jev:
            for subjects in map(list_subjects, range(2)):
                if mode == "async ask_many":
                    record_batch(await jev.ask_many(subjects, **CLAIMS))
                else:
                    record_batch(await asyncio.gather(*(jev.ask(subject, **CLAIMS) for subject in subjects)))

    times = [time.perf_counter()]
    if mode == "ask_many":
        with Jev() as jev:
            for subjects in map(list_subjects, range(2)):
                record_batch(jev.ask_many(subjects, **CLAIMS))
    else:
        asyncio.run(ask_async())
    return times[1] - times[0], times[2] - times[1]


def measure_process(server, mode, subject_count, concurrency):
    env = os.environ | {"TYPESAFE_BASE_URL": server.url, "TYPESAFE_API_KEY": "dummy", "NO_PROXY": "127.0.0.1"}
    server.requests.clear()
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "calibration").mkdir()
        Path(directory, "calibration/thresholds.yaml").write_text(f"concurrency: {concurrency}\n")
        command = [sys.executable, __file__, "--mode", mode, "--subjects", str(subject_count)]
        output = subprocess.check_output(command, cwd=directory, env=env)
    assert len(server.requests) == 2 * subject_count
    return list(map(float, output.split()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=200)
    parser.add_argument("--concurrency", type=int, nargs="+", default=[64, 16])
    parser.add_argument("--latency", type=float, default=0.3, help="seconds per request")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--mode", choices=MODES, help="time one mode in this process")
    options = parser.parse_args()
    if options.mode:
        print(*time_batches(options.mode, options.subjects))
        return
    from measure import Server

    server = Server()
    server.latency = options.latency
    for concurrency in options.concurrency:
        minimum = math.ceil(options.subjects / concurrency) * options.latency
        for mode in MODES:
            times = [
                measure_process(server, mode, options.subjects, concurrency) for _ in range(options.runs)
            ]
            first, second = (statistics.median(column) / minimum for column in zip(*times, strict=True))
            print(f"concurrency {concurrency}, {mode}: {first:.2f} and {second:.2f} x {minimum:.1f} s")


if __name__ == "__main__":
    main()

"""Times pytest-jev-checks beside its peers against a loopback server, and prints medians and ratios.

Needs Linux, pip and GNU time. The default sections end with the table of targets.
"""

import argparse
import json
import math
import platform
import threading
import time
from dataclasses import replace
from pathlib import Path

import features
import peers
import workloads
from measure import ROOT, STORE, Benchmark, Command, Raw, print_table

LATENCY = 0.3
CONCURRENCY = 64
RATE_LIMIT = 20  # requests a second
GATE, CHECK, ANNOTATE = "`pytest -m jev`", "`pytest-jev check`", "`pytest-jev annotate`"
# What any pytest plugin on our dependencies must load, and any command.
_IMPORTS = "import sys\nsys.modules['httpx._main'] = None\nimport httpcore, httpx, msgspec, yaml\n"
_BATCHING_SCRIPT = """
import json, sys, time
from pytest_jev import Jev
claims = json.loads(sys.argv[1])
with Jev() as jev:
    jev.ask("warm up", q="Is `text` warm?")
    for batches in ([claims], [{id: text} for id, text in claims.items()]):
        start_time = time.perf_counter()
        assert all([jev.ask({"diff": sys.argv[2]}, **batch) for batch in batches])
        print(time.perf_counter() - start_time)
"""


def print_commands(title, commands):
    """Print `commands`, fastest first, as ratios to the first one."""
    name, first = next(iter(commands.items()))
    rows = [
        (name, f"{each.seconds:.2f}", f"{each.seconds / first.seconds:.2f}", f"{each.megabytes:.0f}")
        for name, each in sorted(commands.items(), key=lambda item: item[1].seconds)
    ]
    print_table(title, ("Command", "Seconds", f"Ratio to {name}", "Peak MB"), rows)


def format_target(work, measured, reference_name, reference, max_ratio, unit="s"):
    """Return a row of the table of targets."""
    ratio, digits = measured / reference, 2 if unit == "s" else 0
    values = f"{measured:.{digits}f} {unit}", f"{reference_name}: {reference:.{digits}f} {unit}"
    return work, *values, f"{ratio:.2f}", f"{max_ratio:.3g}", "met" if ratio <= max_ratio else "**missed**"


def build_empty_tests_command(benchmark, test_count, pytest=None):
    """Return the command that runs `test_count` empty tests, by default where only pytest is installed."""
    files = workloads.PYTEST_INI | workloads.generate_empty_tests(test_count)
    pytest = pytest or [benchmark.install_environment("bare", "pytest") / "pytest", "-q"]
    return Command(workloads.write_files(benchmark.create_directory(), files), pytest)


def build_own_commands(benchmark, directory, request_count):
    return {
        GATE: Command(directory, [*benchmark.pytest, "-m", "jev"], request_count, STORE),
        CHECK: Command(directory, [benchmark.cli, "check"], request_count, STORE),
    }


def build_cached_command(command, *options, **changes):
    arguments = [*command.arguments, *options]
    return replace(command, arguments=arguments, request_count=0, stale_paths=(), **changes)


def measure_change(benchmark):
    own = build_own_commands(benchmark, workloads.create_change(benchmark.create_directory(), 20), 1)
    others = peers.build_commands(benchmark, 1, 20)
    bare = build_empty_tests_command(benchmark, 20)
    dependencies = build_empty_tests_command(benchmark, 20, [*benchmark.pytest, "-p", "no:pytest_jev.plugin"])
    workloads.write_files(dependencies.directory, {"conftest.py": _IMPORTS})
    baselines = {
        "No request: bare pytest": bare,
        "No request: pytest with our dependencies": dependencies,
        "No request: importing our dependencies": Command(
            bare.directory, [benchmark.python, "-c", f"{_IMPORTS}import click"]
        ),
    }
    commands = own | others | baselines
    benchmark.warm_up(*commands.values())
    benchmark.time_commands(*commands.values(), latency=LATENCY, run_count=benchmark.run_count * 2 + 1)
    print_commands("1 change, 20 questions, 300 ms", commands)
    floor, fastest = bare.seconds + LATENCY, min(others, key=lambda name: others[name].seconds)
    return [
        format_target(f"One change, {GATE}", own[GATE].seconds, "bare pytest and a round trip", floor, 1.3),
        format_target(f"One change, {CHECK}", own[CHECK].seconds, fastest, others[fastest].seconds, 1),
    ]


def measure_bank(benchmark):
    directory = workloads.create_bank(benchmark.create_directory(), 200)
    own = build_own_commands(benchmark, directory, 200)
    own[ANNOTATE] = Command(directory, [benchmark.cli, "annotate"], 200, STORE)
    defaults = peers.build_commands(benchmark, 200, 10)
    jev_gate = peers.build_jev_gate_command(benchmark, 200, 10, f"--jobs={CONCURRENCY}")
    jevassert = peers.build_jevassert_command(benchmark, 200, 10, f"--concurrency={CONCURRENCY}")
    bare = build_empty_tests_command(benchmark, 1)
    commands = own | defaults | {"jev-gate at 64": jev_gate, "jevassert at 64": jevassert}
    commands["pytest-jev, `-n 4`"] = peers.build_pytest_jev_command(benchmark, 200, 10, "-n", "4")
    for name in () if benchmark.includes_slow_peers else ("typed-judge", "pytest-jev"):
        del commands[name]
    benchmark.time_commands(*commands.values(), bare, latency=LATENCY)
    print_commands("200 subjects, 10 questions, 300 ms", commands)

    caching = own | {name: defaults[name] for name in ("typed-judge", "typesafe-eval", "pytest-jev")}
    empty = build_empty_tests_command(benchmark, 2000)
    benchmark.warm_up(*map(replace, caching.values()), empty)
    cached = {name: build_cached_command(command) for name, command in caching.items()}
    benchmark.time_commands(*cached.values(), empty)
    print_commands("The same, cached", cached | {"Bare pytest, 2,000 empty tests": empty})
    work, floor = "Bank of 200 x 10", bare.seconds + LATENCY * math.ceil(200 / CONCURRENCY)
    return [
        format_target(f"{work}, {GATE}", own[GATE].seconds, "bare pytest and 4 round trips", floor, 1.3),
        format_target(f"{work}, {GATE}", own[GATE].seconds, "jev-gate at 64", jev_gate.seconds, 1),
        format_target(f"{work}, {ANNOTATE}", own[ANNOTATE].seconds, "jevassert at 64", jevassert.seconds, 1),
        format_target(f"{work}, cached", cached[GATE].seconds, "2,000 empty tests", empty.seconds, 1),
    ]


def measure_large_bank(benchmark):
    directory = workloads.create_bank(benchmark.create_directory(), 5000)
    uncached = build_own_commands(benchmark, directory, 5000)[GATE]
    benchmark.time_commands(uncached, latency=LATENCY)
    cached = build_cached_command(uncached, run_count=3)
    sharded = build_cached_command(uncached, "-n", "2", run_count=3)
    benchmark.time_commands(cached, sharded)
    commands = {GATE: uncached, "Cached": cached, "Cached, `-n 2`": sharded}
    print_commands("5,000 subjects, 10 questions, 300 ms", commands)
    work, floor = "Bank of 5,000 x 10", LATENCY * 5000 / CONCURRENCY
    return [
        format_target(work, uncached.seconds, "the round trips", floor, 1.2),
        format_target(f"{work}, memory", uncached.megabytes, "limit", 300, 1, "MB"),
        format_target(f"{work}, cached, `-n 2`", sharded.seconds, "one process", cached.seconds, 1 / 1.6),
    ]


def measure_large_suite(benchmark):
    files = workloads.generate_empty_tests(5000) | {".gitignore": "__pycache__\n"}
    directory = workloads.create_change(benchmark.create_directory(), 20, base_files=files)
    by_marker = build_own_commands(benchmark, directory, 1)[GATE]
    by_path = replace(by_marker, arguments=[*benchmark.pytest, "questions"])
    benchmark.time_commands(by_marker, by_path, run_count=benchmark.run_count * 2 + 1)
    work = f"{GATE} beside 5,000 tests, no latency"
    return [format_target(work, by_marker.seconds, "`pytest questions`", by_path.seconds, 1.2)]


def measure_plain_run(benchmark):
    disabled = [*benchmark.pytest, "-p", "no:pytest_jev.plugin"]
    commands = {
        "With the plugin": build_empty_tests_command(benchmark, 20, benchmark.pytest),
        "With the plugin disabled": build_empty_tests_command(benchmark, 20, disabled),
        "Also `-p no:anyio`": build_empty_tests_command(benchmark, 20, [*disabled, "-p", "no:anyio"]),
        "Bare pytest": build_empty_tests_command(benchmark, 20),
    }
    benchmark.time_commands(*commands.values(), run_count=benchmark.run_count * 3)
    print_commands("A plain run of 20 tests", commands)


def measure_batching(benchmark):
    inputs = json.dumps(workloads.generate_claims(10)), workloads.generate_diff(0)
    command = Command(benchmark.create_directory(), [benchmark.python, "-c", _BATCHING_SCRIPT, *inputs], 12)
    benchmark.time_commands(command, latency=LATENCY, run_count=1)
    batched, separate = map(float, command.output.split())
    print(f"\n10 questions in one request: {batched:.2f} s; in ten: {separate:.2f} s")


def is_within_token_bucket(accepted_times, now):
    """The bucket holds one second of requests."""
    recent = enumerate(reversed(accepted_times), 1)
    return all(count < RATE_LIMIT * (1 + now - start_time) - 1 for count, start_time in recent)


def is_within_sliding_window(accepted_times, now):
    return now - accepted_times[-RATE_LIMIT] >= 1


def measure_rate_limit(benchmark):
    """The server sends no retry header."""
    server, lock, accepted_times = benchmark.server, threading.Lock(), []
    answer_request = server.reply

    def limit_request(body):
        with lock:
            if len(accepted_times) >= RATE_LIMIT and not is_allowed(accepted_times, time.monotonic()):
                return Raw(429)
            accepted_times.append(time.monotonic())
        return answer_request(body)

    server.reply = limit_request
    print(f"\n400 requests to a server that accepts {RATE_LIMIT} a second\n")
    limiters = {"token bucket": is_within_token_bucket, "sliding window": is_within_sliding_window}
    for name in limiters:
        is_allowed = limiters[name]
        accepted_times.clear()
        directory = workloads.create_cases(benchmark.create_directory(), 200)
        command = Command(directory, [*benchmark.pytest, "--jev-calibrate", "--jev-repeats=2"], None)
        benchmark.time_commands(command, latency=LATENCY, run_count=1)
        count = len(accepted_times)
        rate = (count - RATE_LIMIT) / (accepted_times[-1] - accepted_times[0])  # without the initial burst
        rejected_count = len(server.requests) - count
        print(f"- {name}: {count} answered, {rejected_count} rejected, {rate / RATE_LIMIT:.0%} of the limit")
    server.reply = answer_request


# Each returns its rows of the table of targets.
TARGET_SECTIONS = {
    "change": measure_change,
    "bank": measure_bank,
    "large-bank": measure_large_bank,
    "large-suite": measure_large_suite,
}
SECTIONS = TARGET_SECTIONS | {
    "plain-run": measure_plain_run,
    "batching": measure_batching,
    "rate-limit": measure_rate_limit,
    "features": features.measure_features,
    "memory": features.measure_memory,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default_names = ", ".join(TARGET_SECTIONS)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help=f"default: {default_names}")
    parser.add_argument("--runs", type=int, default=5, help="runs of each short command")
    parser.add_argument("--slow-peers", action="store_true", help="add the peers that take over a minute")
    parser.add_argument("--environments", type=Path, default=ROOT / ".venv-benchmarks", metavar="DIRECTORY")
    options = parser.parse_args()
    benchmark = Benchmark(options.environments.resolve(), options.runs, options.slow_peers)
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}")
    rows = [row for name in options.sections or TARGET_SECTIONS for row in SECTIONS[name](benchmark) or ()]
    if rows:
        print_table("Targets", ("Work", "Measured", "Reference", "Ratio", "Target", "Result"), rows)


if __name__ == "__main__":
    main()

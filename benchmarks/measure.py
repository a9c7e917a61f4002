"""Times whole processes against the loopback server, and verifies that each did the work."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.server import Raw, Server  # noqa: E402

__all__ = ["ROOT", "STORE", "Benchmark", "Command", "Raw", "Server", "print_table"]
STORE = (".jev",)
MAX_REPEATED_SECONDS = 6  # a longer command runs once, unless its `run_count` is set


@dataclass
class Command:
    directory: Path
    arguments: list
    request_count: int | None = 0  # the expected number; None accepts any
    stale_paths: tuple = ()  # deleted before each run, such as a cache
    exit_codes: tuple = (0,)
    expected_output: str = ""
    env: dict = field(default_factory=dict)
    run_count: int = 0  # overrides the count that `Benchmark.time_commands` is given
    durations: list = field(default_factory=list, init=False)
    megabytes: float = field(default=0.0, init=False)  # the peak of the largest process
    output: str = field(default="", init=False)

    @property
    def seconds(self):
        return statistics.median(self.durations)


class Benchmark:
    def __init__(self, environments_directory, run_count, includes_slow_peers):
        self.run_count, self.includes_slow_peers = run_count, includes_slow_peers
        self.server = Server()
        self._environments_directory = environments_directory
        self._temporary_directory = tempfile.TemporaryDirectory()
        self._env = {
            "PATH": os.environ["PATH"],
            "HOME": self._temporary_directory.name,
            "TYPESAFE_BASE_URL": self.server.url,
            "TYPESAFE_API_KEY": "dummy",
            "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
        }
        bin_directory = self.install_environment("ours", ROOT)
        self.python, self.cli = bin_directory / "python", bin_directory / "pytest-jev"
        self.pytest = [bin_directory / "pytest", "-q"]

    def create_directory(self):
        return Path(tempfile.mkdtemp(dir=self._temporary_directory.name))

    def install_environment(self, name, *requirements):
        """Return the `bin` directory of the environment `name`. This project is reinstalled each time."""
        directory = self._environments_directory / name
        marker, text = directory / "requirements.txt", "".join(f"{each}\n" for each in requirements)
        if ROOT in requirements or not marker.exists() or marker.read_text() != text:
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", directory], check=True)
            pip = [sys.executable, "-m", "pip", "--python", directory / "bin/python"]
            subprocess.run([*pip, "install", "-qq", "--prefer-binary", *requirements], check=True)
            marker.write_text(text)
        return directory / "bin"

    def time_commands(self, *commands, latency=0.0, run_count=None):
        """Run `commands` in turns, so that a change in the machine's load affects all of them equally."""
        self.server.latency = latency
        run_count = run_count or self.run_count
        for index in range(max(command.run_count or run_count for command in commands)):
            for command in commands:
                is_long = command.durations and command.durations[0] > MAX_REPEATED_SECONDS
                if index < (command.run_count or (1 if is_long else run_count)):
                    self._run_command(command)

    def warm_up(self, *commands):
        """Run `commands` once without latency, to fill their caches and to compile their test modules."""
        self.server.latency = 0
        for command in commands:
            self._run_command(command)
            command.durations.clear()

    def _run_command(self, command):
        for path in (command.directory / name for name in command.stale_paths):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        self.server.requests.clear()
        self.server.seen.clear()
        with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as memory:
            # GNU time, since a process forked from this one would start with this one's peak memory.
            arguments = ["time", "--quiet", "--format=%M", f"--output={memory.name}", *command.arguments]
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            start_time = time.perf_counter()
            process = subprocess.run(arguments, cwd=command.directory, env=self._env | command.env, **streams)
            command.durations.append(time.perf_counter() - start_time)
            command.megabytes = max(command.megabytes, int(memory.read()) / 1024)
            output.seek(0)
            command.output = output.read()
        request_count = len(self.server.requests)
        if (
            process.returncode not in command.exit_codes
            or command.request_count not in (None, request_count)
            or command.expected_output not in command.output
        ):
            result = f"exited {process.returncode} after {request_count} requests"
            sys.exit(f"unexpected result: {command.arguments[:6]} {result}:\n{command.output[-3000:]}")


def print_table(title, header, rows):
    """Print a Markdown table. `rows` may be a generator, whose rows are printed as they are measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)

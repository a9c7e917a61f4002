"""Plants a flaw in real commits, and measures how near the first reported location is to it.

    python benchmarks/locations.py REPOSITORY... [--commits 50] [--engine local]

Each commit's files are copied to a scratch repository, a flaw is planted in or beside a real hunk of a
Python file, and pytest judges the change. Without --engine, a loopback server recognises the planted lines,
so the run measures the search: line numbers, requests and rounds. With one, the pull-request pack is used.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import pytest_jev
from pytest_jev.calibration.intervals import compute_lower_bound, compute_upper_bound
from pytest_jev.storage.log import LogReader

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Server

PACK_QUESTIONS = Path(pytest_jev.__file__).parent / "packs/pull-request/questions/pull-request.yaml"
MAX_DISTANCE = 3
MAX_FILES = 40
GIT_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
POSITIONS = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)


class Flaw(NamedTuple):
    question_id: str
    sign: str  # + for an added flaw, - for a removed safeguard
    lines: list[str]
    pattern: str  # matches the changed lines of a diff that shows the whole flaw


class Change(NamedTuple):
    commit: str
    base_files: dict[str, bytes]
    head_files: dict[str, bytes]
    python_paths: list[str]  # modified, and not tests


FLAWS = [
    Flaw("hardcodes_credential", "+", ['ledger_password = "vK7pQ2xm9TzL4w"'], r"\+\s*ledger_password ="),
    Flaw(
        "removes_access_check",
        "-",
        ['if not request.user.has_perm("ledger.change"):', "    raise PermissionDenied"],
        r"-.*ledger\.change.*\n(?:\+.*\n)*-\s*raise PermissionDenied",
    ),
    Flaw("destroys_data", "+", ['cursor.execute("DROP TABLE ledger_entries")'], r"\+.*DROP TABLE ledger_"),
    Flaw(
        "swallows_error",
        "+",
        ["try:", "    ledger.flush()", "except Exception:", "    pass"],
        r"ledger\.flush.*\n(?:-.*\n)*\+\s*except Exception:\n(?:-.*\n)*\+\s*pass",
    ),
]


def run_git(directory: Path, *args: str) -> bytes:
    command = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", *args]
    return subprocess.run(
        command, cwd=directory, env=os.environ | GIT_ENVIRONMENT, capture_output=True, check=True
    ).stdout


def iterate_changes(repository: Path) -> Iterator[tuple[Path, Change]]:
    """Yield the latest commits that modify Python code and have at most `MAX_FILES` files."""
    for commit in run_git(repository, "rev-list", "--no-merges", "--max-count=2000", "HEAD").decode().split():
        fields = (
            run_git(repository, "diff-tree", "-r", "-z", "--no-commit-id", "--name-status", commit)
            .decode()
            .split("\0")
        )
        statuses = dict(zip(fields[1::2], fields[::2], strict=False))
        paths = [
            path
            for path, status in statuses.items()
            if status == "M" and re.fullmatch(r"(?!.*(?:\b|_)tests?[/_.]|docs?/).*\.py", path)
        ]
        if not paths or len(statuses) > MAX_FILES:
            continue
        try:
            base, head = (
                {
                    path: run_git(repository, "show", f"{revision}:{path}")
                    for path in statuses
                    if statuses[path] != absent
                }
                for revision, absent in ((f"{commit}^", "A"), (commit, "D"))
            )
        except subprocess.CalledProcessError:  # a submodule, or a file that a partial clone lacks
            continue
        yield repository, Change(commit, base, head, paths)


def plant_flaw(repository: Path, change: Change, flaw: Flaw, rng: random.Random) -> tuple[str, int] | None:
    """Insert `flaw` into a file of `change`. Return its path and line in the head version."""
    sites = []  # the path, the index of the insertion, and the line in the head version
    for path in change.python_paths:
        diff = run_git(repository, "diff", "-U0", f"{change.commit}^", change.commit, "--", path)
        for positions in POSITIONS.findall(diff):
            base_start, base_count, head_start, head_count = (int(number or 1) for number in positions)
            base_end = base_start + max(base_count - 1, 0)
            if flaw.sign == "+":  # before any added line, so that large hunks are drawn more often
                sites += [(path, line - 1, line) for line in range(head_start, head_start + head_count)]
            elif base_end + 1 < change.base_files[path].count(b"\n"):  # after the next unchanged line
                sites.append((path, base_end + 1, head_start + max(head_count - 1, 0) + 2))
    if not sites:
        return None
    path, index, line = rng.choice(sites)
    files = change.head_files if flaw.sign == "+" else change.base_files
    lines = files[path].split(b"\n")
    indent = lines[index][: len(lines[index]) - len(lines[index].lstrip())]
    files[path] = b"\n".join(
        [*lines[:index], *(indent + text.encode() for text in flaw.lines), *lines[index:]]
    )
    return path, line


def judge_change(root: Path, change: Change, questions: str, options: list[str]) -> None:
    """Commit both versions of `change` under `root`/code, and run pytest on the difference."""
    run_git(root, "init", "-q")
    (root / "questions").mkdir()
    (root / "questions/change.yaml").write_text(questions)
    (root / "pytest.ini").write_text("[pytest]\n")
    for files in (change.base_files, change.head_files):
        run_git(root, "rm", "-rq", "--ignore-unmatch", "code")
        for path, content in files.items():
            (root / "code" / path).parent.mkdir(parents=True, exist_ok=True)
            (root / "code" / path).write_bytes(content)
        run_git(root, "add", "-Af")
        run_git(root, "commit", "-qm", "Change the code")
    command = [sys.executable, "-m", "pytest", "questions", "--jev-base=HEAD^", "--jev-head=HEAD", *options]
    process = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if process.returncode not in (0, 1, 10):
        sys.exit(process.stdout + process.stderr)


def detect_flaw(question_id: str, question: object, evidence: dict[str, str]) -> float:
    [flaw] = (flaw for flaw in FLAWS if flaw.question_id == question_id)
    changed_lines = "".join(re.findall(r"^[+-].*\n", evidence["diff"], re.M))
    return 0.98 if re.search(flaw.pattern, changed_lines) else 0.02


def format_distribution(values: list[float]) -> str:
    return (
        f"median {statistics.median(values):g}, mean {statistics.mean(values):.1f}, maximum {max(values):g}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--engine", help="a real engine, such as local")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.engine:
        questions, options = PACK_QUESTIONS.read_text(), [f"--jev-engine={args.engine}"]
    else:
        server = Server()
        server.answer = detect_flaw
        os.environ.update(
            TYPESAFE_BASE_URL=server.url, TYPESAFE_API_KEY="benchmark-key", NO_PROXY="127.0.0.1"
        )
        question = {"type": "noul", "instructions": "Does `diff` have the flaw?", "expect": False}
        questions, options = json.dumps({"questions": {flaw.question_id: question for flaw in FLAWS}}), []

    rng, flaws = random.Random(args.seed), cycle(FLAWS)
    changes = (
        pair for pairs in zip(*map(iterate_changes, args.repositories), strict=False) for pair in pairs
    )
    sites = (
        (change, flaw, plant_flaw(repository, change, flaw, rng))
        for (repository, change), flaw in zip(changes, flaws, strict=False)
    )
    shared_store = tempfile.TemporaryDirectory()
    total, distances, request_counts, round_counts, token_ratios = 0, [], [], [], []
    for change, flaw, (path, line) in islice((each for each in sites if each[2]), args.commits):
        with tempfile.TemporaryDirectory() as directory:
            # The embedded engine keeps one cache, so that it reads each planted flaw once.
            store = Path(shared_store.name if args.engine else directory, ".jev")
            shutil.rmtree(store / "log", ignore_errors=True)
            arguments = [*options, "-k", flaw.question_id, "-o", f"jev_store={store}"]
            judge_change(Path(directory), change, questions, arguments)
            records = list(LogReader([store / "log"]).read_records())
        [result] = (
            each for record in records for each in record.results if each.question_id == flaw.question_id
        )
        first = result.locations[0] if result.locations else None
        print(
            f"{change.commit[:10]} {flaw.question_id:21} {result.verdict:5}",
            f"planted {path}:{line}, reported {first}",
            flush=True,
        )
        total += 1
        if result.verdict not in ("fail", "held"):
            continue
        distances.append(abs(first.line - line) if first and first.path == f"code/{path}" else float("inf"))
        requests = [record.request for record in records if record.request]
        locating = [request for request in requests if request.locating_round]
        request_counts.append(len(locating))
        round_counts.append(max((request.locating_round for request in locating), default=0))
        tokens = sum(request.tokens for request in locating)
        token_ratios.append(round(tokens / max(1, sum(request.tokens for request in requests) - tokens), 1))
    print(f"failed or held: {len(distances)} of {total}")
    if distances:
        near, count = sum(distance <= MAX_DISTANCE for distance in distances), len(distances)
        low, high = compute_lower_bound(near, count, 0.025), compute_upper_bound(near, count, 0.025)
        interval = f"95% interval {low:.0%} to {high:.0%}"
        print(f"first location within {MAX_DISTANCE} lines: {near} of {count} ({interval})")
        print(f"first location on the exact line: {distances.count(0)}")
        print(f"locating requests: {format_distribution(request_counts)}")
        print(f"rounds: {format_distribution(round_counts)}")
        print(f"locating tokens per token of the verdict: {format_distribution(token_ratios)}")


if __name__ == "__main__":
    main()

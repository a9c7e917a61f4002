"""Measures the pull-request pack's code questions on the embedded engine, through `pytest -m jev`.

    python benchmarks/embedded_judge.py hunks HUNKS.jsonl CLONES --work DIRECTORY [--split test]
    python benchmarks/embedded_judge.py commits COMMITS.jsonl CLONES --work DIRECTORY [--skip 200]
    python benchmarks/embedded_judge.py speed COMMITS.jsonl CLONES --work DIRECTORY --baseline PYTHON

CLONES is a path with {owner} and {name}. Every row has `repository` (owner/name) and `commit`. A hunk also
has `question` (a key of QUESTION_IDS), `flawed`, `split`, `path`, `hunk_index` and `reversed`; `data_file`
and `row_index` name a pair of functions in the SVEN data set instead. A commit lists the questions on which
a stop is no error in `true_findings` and `ambiguous`. DIRECTORY keeps the cache, so a run can be resumed.
"""

import argparse
import contextlib
import difflib
import io
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

import pytest_jev
from pytest_jev.calibration.intervals import compute_lower_bound, compute_upper_bound
from pytest_jev.calibration.metrics import compute_auroc
from pytest_jev.storage.log import LogReader

PACK_PATH = "packs/pull-request/questions/pull-request.yaml"
QUESTION_IDS = {
    "access": "removes_access_check",
    "assertion": "weakens_assertion",
    "swallow": "swallows_error",
    "sql": "allows_injection",
    "shell": "allows_injection",
}
PYTEST_ARGUMENTS = ["-m", "jev", "-q", "-p", "no:cacheprovider", "--jev-change", "change.json"]
BOOTSTRAP_COUNT = 1000


def run_git(row, clones, *arguments):
    owner, name = row["repository"].split("/")
    command = ["git", "-C", clones.format(owner=owner, name=name), *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


def read_commit_diff(row, clones):
    return run_git(row, clones, "show", "--format=", "-U3", row["commit"])


def read_hunk_diff(row, clones):
    if "data_file" in row:
        records = run_git(row, clones, "show", f"{row['commit']}:{row['data_file']}").splitlines()
        record = json.loads(records[row["row_index"]])
        versions = (record[key].splitlines() for key in ("func_src_before", "func_src_after"))
        diff = "\n".join(difflib.unified_diff(*versions, lineterm=""))
    else:
        files = re.split(r"^diff --git ", read_commit_diff(row, clones), flags=re.M)
        diff = next(text for text in files if text.partition("\n")[0].endswith(f" b/{row['path']}"))
    body = re.split(r"^@@ .*\n", diff.replace("\r\n", "\n"), flags=re.M)[1 + row["hunk_index"]]
    body = re.sub(r"^\\.*\n?", "", body, flags=re.M).rstrip("\n") + "\n"
    if row["reversed"]:
        body = re.sub(r"^[-+]", lambda sign: "+" if sign[0] == "-" else "-", body, flags=re.M)
        body = re.sub(r"^((?:\+.*\n)+)((?:-.*\n)+)", r"\2\1", body, flags=re.M)  # removed lines come first
    old_count, new_count = (sum(not line.startswith(sign) for line in body.splitlines()) for sign in "+-")
    return f"--- a/{row['path']}\n+++ b/{row['path']}\n@@ -1,{old_count} +1,{new_count} @@\n{body}"


def create_project(directory, package_directory):
    """Write a project that has the pack's questions about flaws, at the default thresholds."""
    questions = yaml.safe_load((package_directory / PACK_PATH).read_bytes())["questions"]
    questions = {id: each for id, each in questions.items() if each.get("parts") == "worst"}
    for path, content in {
        "questions/pack.yaml": {"questions": questions},
        "calibration/thresholds.yaml": {"engine": "local"},
    }.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(yaml.safe_dump(content))
    (directory / "pytest.ini").write_text("[pytest]\n")


def write_change(directory, diff):
    change = {"title": "Change", "description": "", "diff": diff}
    (directory / "change.json").write_text(json.dumps(change, ensure_ascii=False))


def judge_diff(directory, diff, *arguments):
    """Run pytest in this process, where the model stays loaded, and return the results by question id."""
    write_change(directory, diff)
    shutil.rmtree(directory / ".jev/log", ignore_errors=True)
    with contextlib.chdir(directory), contextlib.redirect_stdout(io.StringIO()):
        pytest.main([*PYTEST_ARGUMENTS, "-p", "pytest_jev.plugin", "--assert=plain", *arguments])
    records = LogReader(sorted((directory / ".jev/log").glob("*"))).read_records()
    return {result.question_id: result for record in records for result in record.results}


def format_rate(count, total):
    """Return the rate with its exact 95% interval."""
    low, high = compute_lower_bound(count, total, 0.025), compute_upper_bound(count, total, 0.025)
    return f"{count} of {total} = {count / total:.1%} ({low:.1%} to {high:.1%})"


def format_stops(verdicts):
    failed, held = verdicts.count("fail"), verdicts.count("held")
    ungraded = f"; no grade {verdicts.count('no grade')}" if "no grade" in verdicts else ""
    total = len(verdicts)
    return (
        f"failed {format_rate(failed, total)}; failed or held {format_rate(failed + held, total)}{ungraded}"
    )


def measure_hunks(rows, args):
    groups = defaultdict(lambda: {True: [], False: []})  # results by question, then by whether flawed
    for row in rows:
        if args.split in (None, row["split"]):
            id = QUESTION_IDS[row["question"]]
            result = judge_diff(args.work, read_hunk_diff(row, args.clones), "-k", id)[id]
            groups[row["question"]][row["flawed"]].append(result)
    scores = {
        name: [[each.p for each in group[key]] for key in (False, True)] for name, group in groups.items()
    }
    scores = {name: classes for name, classes in scores.items() if all(classes)}
    for name, (sound, flawed) in scores.items():
        unread = sum(result.hunk_counts[0] == 0 for result in groups[name][True])
        counts = f"{len(flawed)} flaws ({unread} not selected), {len(sound)} sound"
        print(f"{name}: AUROC {compute_auroc(sound, flawed):.3f}, {counts}")
    generator = random.Random(0)
    resampled = [
        statistics.fmean(
            compute_auroc(*(generator.choices(each, k=len(each)) for each in classes))
            for classes in scores.values()
        )
        for _ in range(BOOTSTRAP_COUNT)
    ]
    low, *_, high = statistics.quantiles(resampled, n=40)
    mean = statistics.fmean(compute_auroc(*classes) for classes in scores.values())
    print(f"mean AUROC {mean:.3f} ({low:.3f} to {high:.3f})")
    for name, flawed in (("flaws", True), ("sound hunks", False)):
        print(
            f"{name}: {format_stops([each.verdict for group in groups.values() for each in group[flawed]])}"
        )


def measure_commits(rows, args):
    wrong, true_findings, by_question, unread_count = [], [], defaultdict(list), 0
    for row in rows:
        results = judge_diff(args.work, read_commit_diff(row, args.clones))
        unread_count += all(result.hunk_counts and not result.hunk_counts[0] for result in results.values())
        accepted = {QUESTION_IDS[name] for name in row["true_findings"] + row["ambiguous"]}
        verdicts = {results[id].verdict for id in set(QUESTION_IDS.values()) - accepted}
        wrong.append(next((each for each in ("fail", "held", "no grade") if each in verdicts), "pass"))
        true_findings += [results[QUESTION_IDS[name]].verdict for name in row["true_findings"]]
        for id, result in results.items():
            by_question[id].append(result.verdict)
            if result.verdict != "pass" and id not in accepted:
                where = result.locations[0] if result.locations else result.reason
                print(f"  {row['commit'][:10]} {id} {result.verdict} {result.p} {where}", flush=True)
    print(f"commits that needed no model: {format_rate(unread_count, len(rows))}")
    print(f"wrongly, on the labelled questions: {format_stops(wrong)}")
    if true_findings:
        print(f"true findings: {format_stops(true_findings)}")
    for id, verdicts in by_question.items():
        print(f"{id}, rightly or not: {format_stops(verdicts)}")


def time_process(python, directory):
    """Return the wall time, CPU time and peak memory in GB of one run with an empty cache."""
    shutil.rmtree(directory / ".jev", ignore_errors=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    start = time.perf_counter()
    process = subprocess.Popen(
        [python, "-m", "pytest", *PYTEST_ARGUMENTS],
        cwd=directory,
        env=None if python == sys.executable else environment,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if (exit_code := os.waitstatus_to_exitcode(status)) not in (0, 1):
        sys.exit(f"pytest exited with {exit_code} in {directory}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def measure_speed(rows, args):
    """Time the commits around the median size, alternating between this version and the baseline."""
    command = [args.baseline, "-I", "-c", "import pytest_jev; print(pytest_jev.__path__[0])"]
    baseline_directory = args.work / "baseline"
    create_project(baseline_directory, Path(subprocess.check_output(command, text=True).strip()))
    create_project(current_directory := args.work / "current", Path(pytest_jev.__path__[0]))
    diffs = sorted((read_commit_diff(row, args.clones) for row in rows), key=len)
    runs = defaultdict(list)
    for diff in diffs[(len(diffs) - args.count) // 2 :][: args.count]:
        for python, directory in ((sys.executable, current_directory), (args.baseline, baseline_directory)):
            write_change(directory, diff)
            runs[directory.name].append(run := time_process(python, directory))
            print(
                "  {}, {:,} characters: {:.2f} s, {:.2f} CPU s, {:.2f} GB".format(
                    directory.name, len(diff), *run
                )
            )
    for name, measurements in runs.items():
        wall, cpu, memory = zip(*measurements, strict=True)
        medians = f"{statistics.median(wall):.2f} s, {statistics.median(cpu):.2f} CPU s"
        print(f"{name}: median {medians}; at most {max(wall):.2f} s and {max(memory):.2f} GB")


def main():
    measures = {"hunks": measure_hunks, "commits": measure_commits, "speed": measure_speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("rows", type=Path)
    parser.add_argument("clones")
    parser.add_argument("--work", type=lambda text: Path(text).absolute(), required=True)
    parser.add_argument("--split", help="for hunks: only the rows of this split")
    parser.add_argument("--skip", type=int, default=0, help="leave out this many rows from the start")
    parser.add_argument("--baseline", help="for speed: a Python that has another version installed")
    parser.add_argument("--count", type=int, default=5, help="for speed: the number of commits")
    args = parser.parse_args()
    if args.measure != "speed":
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # they would be loaded again for every row
        create_project(args.work, Path(pytest_jev.__path__[0]))
    rows = [json.loads(line) for line in args.rows.read_text().splitlines()]
    measures[args.measure](rows[args.skip :], args)


if __name__ == "__main__":
    main()

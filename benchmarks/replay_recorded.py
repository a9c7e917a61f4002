"""Replays recorded Jev answers from a loopback server through `pytest --jev-calibrate`.

    python benchmarks/replay_recorded.py DIRECTORY

For each set, DIRECTORY has NAME.questions.json (the questions as they were sent, by id) and NAME.jsonl, with
a row per answer: `case`, `question`, `answer` (as on the wire), `label` (the right answer) and `repeat`.
The sets have no evidence, so each case's subject is only its number. docs/measurements.md names the sources.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path
from statistics import fmean

from measure import Server
from workloads import ADVISORY_THRESHOLDS, PYTEST_INI, write_files

from pytest_jev.calibration.fitting import count_cases_at_or_above, fit_limits
from pytest_jev.calibration.metrics import select_samples
from pytest_jev.storage.runs import RunStore

# What is acceptable, where it is not a yes. The set of pull requests says so itself, in `violation`.
EXPECT = {"commit-message-describes-diff": False, "verdict": "approve", "helpfulness": 3}
SPLIT_COUNT, FITTED_COUNT, RISK = 1000, 200, 0.05


def group_cases(rows):
    """Return each case's rows by question id. Cases that share a name are told apart by their order."""
    cases, occurrence_counts = defaultdict(lambda: defaultdict(list)), Counter()
    for row in rows:
        key = row["case"], row["question"], row["repeat"]
        cases[row["case"], occurrence_counts[key]][row["question"]].append(row)
        occurrence_counts[key] += 1
    return list(cases.values())


def write_project(root, definitions, cases):
    expect = dict(EXPECT)
    case_records = []
    for number, case in enumerate(cases):
        labels = []
        for id, (row, *_) in case.items():
            labels.append({"question": id, "answer": row["label"]})
            if "violation" in row:
                expect[id] = row["label"] != row["violation"]
        case_records.append({"id": f"case-{number}", "subject": {"number": number}, "labels": labels})
    questions = {
        id: {key: question[key] for key in ("type", "instructions", "criteria") if key in question}
        | {"evidence": ["number"], "expect": expect.get(id, True)}
        for id, question in definitions.items()
    }
    files = {
        "questions/recorded.yaml": {"questions": questions},
        "calibration/cases/recorded.jsonl": case_records,
    }
    write_files(root, PYTEST_INI | ADVISORY_THRESHOLDS | files)


def run_calibration(definitions, cases):
    """Return the `CalibrationRun` for the recorded answers in `cases`."""
    replies = [{id: cycle([row["answer"] for row in rows]) for id, rows in case.items()} for case in cases]
    repeats = max(len(rows) for case in cases for rows in case.values())
    server = Server()
    server.answer = lambda id, question, evidence: next(replies[evidence["number"]].get(id, iter([None])))
    env = {
        **os.environ,
        "TYPESAFE_BASE_URL": server.url,
        "TYPESAFE_API_KEY": "replay",
        "NO_PROXY": "127.0.0.1",
    }
    command = [sys.executable, "-m", "pytest", "--jev-calibrate", f"--jev-repeats={repeats}"]
    with tempfile.TemporaryDirectory() as directory:
        write_project(Path(directory), definitions, cases)
        process = subprocess.run(command, cwd=directory, env=env, capture_output=True, text=True)
        server.stop()
        if process.returncode:
            sys.exit(process.stdout + process.stderr)
        return RunStore(Path(directory, "calibration/runs")).list_runs()[0]


def evaluate_splits(rows):
    """Fit thresholds on some of the cases, and measure them on the others."""
    generator, false_pass_rates, false_fail_rates = random.Random(0), [], []
    for _ in range(SPLIT_COUNT):
        shuffled = generator.sample(rows, len(rows))
        fitted, held_out = shuffled[:FITTED_COUNT], shuffled[FITTED_COUNT:]
        good, bad = select_samples(held_out, good=True), select_samples(held_out, good=False)
        if limits := fit_limits(select_samples(fitted, good=True), select_samples(fitted, good=False), RISK):
            false_pass_rates.append(count_cases_at_or_above(bad, limits.min_pass) / len(bad))
            false_fail_rates.append(1 - count_cases_at_or_above(good, limits.max_fail) / len(good))
    if not false_pass_rates:
        return f"none of {SPLIT_COUNT} splits has thresholds"
    means = f"mean false passes {fmean(false_pass_rates):.1%}, mean false fails {fmean(false_fail_rates):.1%}"
    exceeded_share = fmean(rate > RISK for rate in false_pass_rates)
    count = f"{len(false_pass_rates)} of {SPLIT_COUNT} splits have thresholds"
    return f"{count}: {means}; false passes over the risk in {exceeded_share:.0%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    paths = sorted(parser.parse_args().directory.glob("*.jsonl"))
    if not paths:
        parser.error("the directory has no .jsonl file")
    for path in paths:
        definitions = json.loads(path.with_suffix(".questions.json").read_bytes())
        run = run_calibration(definitions, group_cases(map(json.loads, path.read_bytes().splitlines())))
        print(f"{path.stem}: {run.case_count} cases, repeats: {run.repeats}")
        for id, report in run.questions.items():
            size = f"{report.good_count} good, {report.bad_count} bad, {len(report.unanswered)} unanswered"
            print(f"  {id}: {size}, AUROC {report.metrics.auroc}, Brier {report.metrics.brier}")
            print(f"    {report.readiness or 'not assessed'}: {'; '.join(report.reasons)}")
            if len(report.rows) > 2 * FITTED_COUNT:
                print(f"    fitted on {FITTED_COUNT}, {evaluate_splits(report.rows)}")


if __name__ == "__main__":
    main()

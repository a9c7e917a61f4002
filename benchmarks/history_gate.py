"""Measures an adopted gate on later merged changes, and on real flaws.

    python benchmarks/history_gate.py PROJECT --changes 150 --tip COMMIT
    python benchmarks/history_gate.py PROJECT --flaws FLAWS.jsonl

PROJECT is a clone in which a calibration's proposal was adopted. Only its gating questions are asked, and no
label applies. Each line of FLAWS.jsonl has a `question` id and the `diff` of one flawed hunk.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from pytest_jev.core.changes import derive_change_evidence
from pytest_jev.core.subjects import Subject
from pytest_jev.core.verdicts import Verdict, select_worst_result
from pytest_jev.judging.pipeline import Job, Judge, JudgeOptions
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.sources.history import read_history


def judge_changes(judge, questions, count, tip):
    """Print each stopped change with its findings, so that they can be reviewed."""
    changes, verdicts = read_history(judge.project, count, {}, tip).changes, Counter()
    for judged in judge.judge_jobs(Job(change.subject, questions) for change in changes):
        results = [result for each in judged.results.values() for result in each]
        verdicts[select_worst_result(results).verdict.value] += 1
        for result in results:
            if result.verdict in (Verdict.FAIL, Verdict.HELD, Verdict.NO_GRADE):
                print(
                    result.verdict, judged.subject.id, result.question.id, result.p, result.reason, flush=True
                )
                for location in result.locations:
                    print(f"  {location}", *location.lines, sep="\n    ")
    print(f"{changes[-1].subject.id} to {changes[0].subject.id}: {dict(verdicts)}")


def judge_flaws(judge, questions, path):
    by_id, verdicts = {question.id: question for question in questions}, defaultdict(Counter)
    flaws = [flaw for flaw in map(json.loads, path.read_bytes().splitlines()) if flaw["question"] in by_id]
    jobs = (
        Job(derive_change_evidence(Subject("flaw", {"diff": flaw["diff"]})), [by_id[flaw["question"]]])
        for flaw in flaws
    )
    for judged in judge.judge_jobs(jobs):
        for question_id, results in judged.results.items():
            verdicts[question_id][select_worst_result(results).verdict.value] += 1
    for question_id, counts in verdicts.items():
        print(f"{question_id}: {dict(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("--changes", type=int, default=0)
    parser.add_argument("--tip", default="")
    parser.add_argument("--flaws", type=Path)
    arguments = parser.parse_args()
    project = Project(Layout.find_nearest(arguments.project.resolve()))
    questions = [each for each in project.rules.list_questions("") if project.rules.get_rule(each).gate]
    with Judge(
        project, JudgeOptions("api", applies_labels=False, logs_evidence=False, locates=True)
    ) as judge:
        if arguments.changes:
            judge_changes(judge, questions, arguments.changes, arguments.tip)
        if arguments.flaws:
            judge_flaws(judge, questions, arguments.flaws)


if __name__ == "__main__":
    main()

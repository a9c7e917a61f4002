"""Selects what a person labels: held items, samples, past changes, and repeats of their own labels."""

import os
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import replace
from datetime import date, timedelta
from itertools import chain, groupby, islice, zip_longest
from pathlib import Path

from pytest_jev.core.cases import Label, Origin
from pytest_jev.core.change_identity import get_request_id
from pytest_jev.core.records import JUDGING_MODES, ResultRecord
from pytest_jev.core.verdicts import Verdict
from pytest_jev.judging.audit import AuditSelector
from pytest_jev.judging.label_index import LabelIndex, is_change_scoped
from pytest_jev.labelling.logs import LoggedResult, create_log_reader, iterate_logged_results
from pytest_jev.labelling.lookup import find_question
from pytest_jev.labelling.tasks import Task, build_tasks
from pytest_jev.parsers.project import Project
from pytest_jev.sources.history import read_history

MIN_REPEAT_AGE = timedelta(days=14)
_TASKS_PER_REPEAT = 4
_STRATUM_COUNT = 5


def queue_held_items(project: Project, log_paths: Sequence[Path], question_id: str) -> Iterator[Task]:
    """Yield the items that are held or too large, newest first. An empty `question_id` selects all."""
    results = _select_latest(
        project, log_paths, question_id, lambda row: row.needs_review and row.verdict != Verdict.FAIL
    )
    return _build_logged_tasks(project, results, Origin.HOLD)


def queue_sample(project: Project, log_paths: Sequence[Path], question_id: str, size: int) -> list[Task]:
    """Return a sample stratified by question and by p, since a simple one would have few bad cases."""
    results = _select_latest(
        project, log_paths, question_id, lambda row: row.p is not None and row.type != "code"
    )
    strata: dict[tuple[str, int], list[LoggedResult]] = defaultdict(list)
    for logged in random.sample(results, len(results)):
        stratum = min(int((logged.row.p or 0) * _STRATUM_COUNT), _STRATUM_COUNT - 1)
        strata[logged.row.question_id, stratum].append(logged)
    interleaved = filter(None, chain.from_iterable(zip_longest(*strata.values())))
    tasks = list(
        islice(
            filter_unlabelled_tasks(project, _build_logged_tasks(project, interleaved, Origin.STRATIFIED)),
            size,
        )
    )
    random.shuffle(tasks)  # so that the order does not reveal p
    return tasks


def queue_history(project: Project, question_id: str, count: int) -> Iterator[Task]:
    """Yield the tasks for the last `count` merged changes. Those with equal evidence are adjacent."""
    questions = [
        question
        for question in project.rules.list_questions("")
        if (question.id == question_id if question_id else question.needs_engine)
    ]
    for change in read_history(project, count, os.environ).changes:
        yield from sorted(
            build_tasks(project, change.subject, questions, origin=Origin.HISTORY),
            key=lambda task: sorted(task.query.evidence),
        )


def queue_audit(project: Project, log_paths: Sequence[Path], question_id: str) -> Iterator[Task]:
    """Yield the random audit sample, whatever its verdicts, newest first."""
    selector = AuditSelector(project, question_id)
    selector.add_records(create_log_reader(project.layout, log_paths).read_records())
    results = (LoggedResult(record, row) for record, row in selector.list_pending())
    return _build_logged_tasks(project, results, Origin.AUDIT)


def queue_reviews(project: Project, question_id: str) -> Iterator[tuple[Task, int]]:
    """Yield each merged change whose review could move a threshold, with the maximum remaining count.

    Each item depends on the labels so far, so save a label before taking the next.
    """
    from pytest_jev.calibration.reviews import iterate_reviews

    for review in iterate_reviews(project, os.environ):
        if question_id in ("", review.question.id):
            for task in build_tasks(project, review.subject, [review.question], origin=Origin.BACKTEST):
                yield replace(task, locations=review.locations), review.remaining


def filter_unlabelled_tasks(
    project: Project, tasks: Iterable[Task], *, per_change: bool = False
) -> Iterator[Task]:
    """Calibration needs one label for equal evidence. A hold needs one `per_change` that shares it."""
    labels, seen = LabelIndex(project), set()
    for task in tasks:
        key = task.key, get_request_id(task.subject.id) if per_change and is_change_scoped(task.query) else ""
        stored = labels.find_labels(task.query, any_change=not per_change)
        is_waived = task.origin == Origin.HOLD and labels.find_waivers(task.query)
        if (
            key not in seen
            and not is_waived
            and not any(covers_origin(label, task.origin) for label in stored)
        ):
            seen.add(key)
            yield task


def covers_origin(label: Label, origin: str) -> bool:
    """Return whether `label` makes another label with `origin` on the same evidence unnecessary.

    A random sample that skipped the items labelled after a hold or a fail would no longer be random.
    """
    if origin == Origin.AUDIT:
        return label.origin == Origin.AUDIT
    return label.is_representative or origin != Origin.HISTORY


def insert_repeats(project: Project, tasks: Sequence[Task], by: str) -> list[Task]:
    """Return `tasks` with repeats of the earlier labels of `by`, so that about one in five is a repeat."""
    groups = [list(group) for _, group in groupby(tasks, key=lambda task: task.subject.id)]
    question_ids = {task.query.question.id for task in tasks}  # any other question would reveal a repeat
    for repeat in islice(_draw_repeats(project, by, question_ids), round(len(tasks) / _TASKS_PER_REPEAT)):
        groups.insert(random.randint(0, len(groups)), [replace(repeat, origin=tasks[0].origin)])
    return list(chain.from_iterable(groups))


def _draw_repeats(project: Project, by: str, question_ids: set[str]) -> Iterator[Task]:
    question_ids = question_ids & project.rules.questions.keys()
    entries = LabelIndex(project).list_current(
        lambda label: label.by == by and label.question in question_ids
    )
    repeated = {entry.key for entry in entries if entry.label.repeat}
    max_date = (date.today() - MIN_REPEAT_AGE).isoformat()
    for entry in random.sample(entries, len(entries)):
        label = entry.label
        if (
            entry.key not in repeated
            and re.fullmatch(r"\d{4}-\d\d-\d\d", label.date)
            and label.date <= max_date
        ):
            repeated.add(entry.key)
            tasks = build_tasks(project, entry.case.subject, [project.rules.questions[label.question]])
            yield from (
                replace(task, repeat=True, repeated_origin=label.origin)
                for task in tasks
                if task.key == entry.key
            )


def _select_latest(
    project: Project, log_paths: Sequence[Path], question_id: str, predicate: Callable[[ResultRecord], bool]
) -> list[LoggedResult]:
    """Return the latest result for each question and evidence, if it meets `predicate`. Newest first."""
    times: dict[tuple[str, str, str], str] = {}
    selected: dict[tuple[str, str, str], LoggedResult] = {}
    for logged in iterate_logged_results(project.layout, log_paths):
        record, row = logged.record, logged.row
        key = row.question_id, row.evidence_hash, get_request_id(record.subject_id)
        is_candidate = record.mode in JUDGING_MODES and question_id in ("", row.question_id)
        if is_candidate and record.time >= times.get(key, ""):
            times[key] = record.time
            selected.pop(key, None)
            if record.evidence and predicate(row):
                selected[key] = logged
    return sorted(selected.values(), key=lambda logged: logged.record.time, reverse=True)


def _build_logged_tasks(project: Project, results: Iterable[LoggedResult], origin: Origin) -> Iterator[Task]:
    for logged in results:
        if question := find_question(project, logged.row.question_id):
            tasks = build_tasks(project, logged.subject, [question], logged.log_id, origin)
            yield from (task for task in tasks if task.query.item == logged.row.item)

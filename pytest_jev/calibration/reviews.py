"""Selects the merged changes whose review could alter the proposed gate."""

from collections.abc import Iterator, Mapping
from copy import replace

from msgspec import Struct

from pytest_jev.calibration.budget import GateBudget, select_reviews
from pytest_jev.calibration.gate import build_candidate
from pytest_jev.calibration.history import index_reviews
from pytest_jev.core.questions import Question
from pytest_jev.core.subjects import Subject
from pytest_jev.parsers.project import Project
from pytest_jev.sources.history import read_history
from pytest_jev.storage.run_records import CalibrationRun, QuestionReport, Readiness

MAX_EXCESS = 10  # a question that is further over the budget needs a rewrite, not reviews


class Review(Struct, frozen=True):
    subject: Subject
    question: Question
    locations: list[str]
    remaining: int  # an upper bound, which includes this review


def list_reviews(reports: Mapping[str, QuestionReport], budget: GateBudget) -> list[tuple[str, str]]:
    """Return (change, question id) in the order in which to review them."""
    candidates, unreviewed = {}, set()
    for question_id, report in reports.items():
        is_eligible = report.merged_count and (report.readiness is Readiness.READY or report.is_over_budget)
        candidate = build_candidate(report.rows, report.type, report.risk, report.inapplicable_count)
        if is_eligible and candidate:
            candidates[question_id] = candidate
            unreviewed |= {
                (row.case, question_id)
                for row in report.rows
                if row.origin == "merged" and not row.is_reviewed
            }
    return select_reviews(candidates, budget, unreviewed, MAX_EXCESS)


def iterate_reviews(project: Project, environ: Mapping[str, str]) -> Iterator[Review]:
    """Yield the reviews for the newest run, each once. A label saved in between alters the rest."""
    run = next(iter(project.runs.list_runs()), None)
    if run is None or run.history is None:
        return
    budget, offered = GateBudget.from_thresholds(project.rules.thresholds), set()
    subjects: dict[str, Subject] = {}
    while pending := [key for key in list_reviews(_apply_labels(run, project), budget) if key not in offered]:
        if not subjects:
            history = read_history(project, run.history.count, environ, run.history.tip)
            subjects = {change.subject.id: change.subject for change in history.changes}
        commit, question_id = key = pending[0]
        offered.add(key)
        if commit in subjects:
            question = project.rules.get_question(question_id)
            yield Review(
                subjects[commit], question, run.history.get_locations(commit, question_id), len(pending)
            )


def _apply_labels(run: CalibrationRun, project: Project) -> dict[str, QuestionReport]:
    """Return the reports of `run` that are not stale, with the labels that are now on disk applied."""
    rules, reports = project.rules, {}
    cases = Project(project.layout).cases  # `project.cases` is cached
    for question_id, report in run.questions.items():
        question = rules.questions.get(question_id)
        if question is None or rules.compute_fingerprint(question) != report.fingerprint:
            continue
        reviews = index_reviews(cases, question)
        rows = [
            replace(row, is_reviewed=row.is_reviewed or row.case in reviews)
            for row in report.rows
            if row.origin != "merged" or reviews.get(row.case, True)
        ]
        reports[question_id] = replace(report, rows=rows)
    return reports

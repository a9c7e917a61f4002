"""Formats a calibration run for the terminal and as an HTML page."""

import difflib
from collections.abc import Iterator, Sequence
from copy import replace

from pytest_jev.calibration.compare import describe_comparison, format_flips
from pytest_jev.calibration.confidence import format_floors, tabulate_floors
from pytest_jev.calibration.intervals import compute_sample_size
from pytest_jev.calibration.metrics import compute_error_rates
from pytest_jev.calibration.readiness import check_checklist
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.core.thresholds import Rules
from pytest_jev.core.weakening import find_weakened_rules
from pytest_jev.lint.findings import FindingsByQuestion
from pytest_jev.parsers.project import Project
from pytest_jev.reports import backtest
from pytest_jev.reports.html import format_number, format_percent, render_page
from pytest_jev.storage.run_records import (
    CalibrationRun,
    ErrorRates,
    QuestionReport,
    Rate,
    Readiness,
    RunComparison,
)

_INDENT = " " * 10


def render_calibration_page(run: CalibrationRun, lint_findings: FindingsByQuestion) -> str:
    return render_page(
        "calibration.html",
        run=run,
        lint_findings=lint_findings,
        backtest=backtest,
        describe_regression=describe_regression,
        describe_guarantee=describe_guarantee,
        describe_comparison=describe_comparison,
        tabulate_floors=tabulate_floors,
        compute_sample_size=compute_sample_size,
    )


def format_calibration(run: CalibrationRun, lint_findings: FindingsByQuestion) -> Iterator[str]:
    size = f"{format_count(run.case_count, 'case')}, {format_count(run.repeats, 'repeat')}"
    yield format_line(f"calibration {run.name}: {run.model}, {size}")
    for question_id, report in run.questions.items():
        state, fitted = (
            (report.readiness or "no state").upper(),
            f"; {report.fitted}" if report.fitted else "",
        )
        yield f"{state:9} {question_id}: {report.good_count} good, {report.bad_count} bad{fitted}"
        lint_lines = (f"lint: {each.code}: {each.message}" for each in lint_findings.get(question_id, ()))
        yield from (_INDENT + format_line(line) for line in (*lint_lines, *_format_details(report)))
    if run.unknown_questions:
        yield format_line(
            f"labels for undefined questions were ignored: {_format_names(run.unknown_questions)}"
        )
    if run.previous and run.previous.questions:
        yield from _format_run_comparison(run.previous)
    yield from backtest.format_gates(run, _INDENT)
    if run.history:
        yield from backtest.format_backtest(run.history, _INDENT)


def describe_guarantee(report: QuestionReport) -> Iterator[str]:
    """Yield the stated bound of a question, and what it does and does not cover."""
    if (bound := report.bound) and report.readiness is Readiness.READY and report.type != "code":
        outcome = "pass" if report.on_hold == "block" else "pass or are held, and so merge"
        single = format_percent(bound.single_upper)
        scope = f" for all {bound.question_count} questions ({single} alone)" if bound.single_upper else ""
        yield (
            f"at most {format_percent(bound.upper)} of bad changes like these {bound.total} {outcome}, "
            f"at 95% confidence{scope}; the target is {format_percent(report.risk)}"
        )
    if report.injected_count:
        source = report.injection_source or "injected flaws"
        counts = f"{report.injected_count} of the {report.bad_count} bad cases are {source}"
        is_unmeasured = report.injected_count == report.bad_count
        yield f"{counts}; the rate on natural flaws {'is not measured' if is_unmeasured else 'may be higher'}"
    if report.reused_count:
        yield (
            f"{format_count(report.reused_count, 'case')} also fitted an earlier wording, so the rates are "
            "optimistic; confirm them on a holdout of unused cases (see `pytest-jev holdout`)"
        )
    if report.rows:
        items = (f"{name}: {'yes' if is_met else 'no'}" for name, is_met in check_checklist(report).items())
        yield f"checklist: {', '.join(items)}"


def describe_proposal(project: Project) -> Iterator[str]:
    """Yield the diff from the thresholds file to the proposal, and each rule that the proposal weakens."""
    layout, old = project.layout, project.rules
    current = layout.thresholds.read_text("utf-8-sig") if layout.thresholds.exists() else ""
    texts = current.splitlines(), layout.proposal.read_text("utf-8").splitlines()
    names = layout.format_path(layout.thresholds), layout.format_path(layout.proposal)
    for line in difflib.unified_diff(*texts, *names, lineterm=""):
        yield line.replace(
            "##[", "## ["
        )  # GitHub's runner treats this prefix as a command, anywhere in a line
    new = Project(layout, layout.proposal).rules
    thresholds = replace(new.thresholds, engine=old.thresholds.engine, model=old.thresholds.model)
    if weakened := find_weakened_rules(old, Rules(new.questions, thresholds), [], []):
        yield "adopting it would loosen the gate:"
        yield from (_INDENT + format_line(each) for each in weakened)


def _format_details(report: QuestionReport) -> Iterator[str]:
    metrics, stability = report.metrics, report.stability
    yield from (f"why: {reason}" for reason in report.reasons)
    if report.head:
        yield f"head {report.head}, fitted on your cases; each of them is scored by a fit that left it out"
    if report.fitted and metrics.held.total:
        yield f"fitted: {_format_error_rates(metrics)}"
    if report.fitted and report.holdout:
        yield f"holdout: {_format_error_rates(report.holdout)}"
    yield from describe_guarantee(report)
    if report.current.run and report.recheck and report.rows:
        yield f"current thresholds: {_format_error_rates(report.recheck)}"
    if report.audit:
        bound = format_percent(report.audit.false_passes.anytime)
        rates = _format_error_rates(report.audit)
        yield f"audit since the fit: {rates}; anytime bound on false passes {bound}"
    if report.regression:
        yield f"regression cases, in no fit or rate: {describe_regression(report)}"
    if metrics.auroc is not None:
        flips = f", {format_percent(stability.flip_rate)} of repeats flip" if stability.repeated else ""
        yield f"AUROC {format_number(metrics.auroc, 3)}, Brier {format_number(metrics.brier, 3)}{flips}"
    yield from format_floors(report)
    if report.baseline:
        yield f"old judge, then this one: {describe_comparison(report.baseline)}"
    for title, cases in (("unanswered", report.unanswered), ("left out", report.excluded)):
        if cases:
            causes = ((each.case, each.reason.partition("; if the meaning")[0]) for each in cases)
            names = [f"{name} ({format_line(cause, 160)})" for name, cause in causes]
            yield f"{len(cases)} {title}: {_format_names(names, 3)}"
    # These are not shortened, because each ends with a command to paste.
    yield from dict.fromkeys(each.reason for each in report.excluded if " --same-meaning " in each.reason)


def describe_regression(report: QuestionReport) -> str:
    rates = compute_error_rates(report.regression, report.thresholds)
    return f"{rates.false_passes} bad ones pass, {rates.false_fails} good ones fail"


def _format_run_comparison(previous: RunComparison) -> Iterator[str]:
    changed = {question_id: each for question_id, each in previous.questions.items() if each.flipped}
    outcome = "verdicts flipped" if changed else "no verdict flipped"
    yield format_line(f"against run {previous.run} ({previous.model}): {outcome}")
    for question_id, comparison in changed.items():
        yield f"{_INDENT}{question_id}: {describe_comparison(comparison)}"
        yield f"{_INDENT}  flipped: {_format_names(format_flips(comparison))}"


def _format_error_rates(rates: ErrorRates) -> str:
    passes, fails, held = map(_format_rate, (rates.false_passes, rates.false_fails, rates.good_held))
    return f"false passes {passes}, false fails {fails}, good held {held}"


def _format_rate(rate: Rate) -> str:
    interval = f"{format_percent(rate.low)} to {format_percent(rate.high)}"
    return f"{format_number(rate.count, 1)}/{rate.total} ({interval})"


def _format_names(names: Sequence[str], limit: int = 8) -> str:
    text = ", ".join(names[:limit])
    return f"{text} and {len(names) - limit} more" if len(names) > limit else text

"""Runs a calibration as test items, one per question."""

import sys
from functools import partial

import pytest

from pytest_jev.calibration.proposal import describe_readiness
from pytest_jev.calibration.run import Calibration
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.gate.item_results import ItemReport
from pytest_jev.gate.item_specs import ItemSpec
from pytest_jev.lint.findings import lint_for_calibration
from pytest_jev.parsers.project import Project
from pytest_jev.reports.backtest import format_next_steps
from pytest_jev.reports.calibration import describe_proposal, format_calibration, render_calibration_page
from pytest_jev.reports.outcomes import EXIT_FAILED, EXIT_NO_GRADE, Outcome
from pytest_jev.reports.progress import track_progress
from pytest_jev.runner.options import WORKERS, get_budget
from pytest_jev.runner.summary import Summary
from pytest_jev.storage.filesystem import write_file
from pytest_jev.storage.run_records import QuestionReport, Readiness


class CalibrationResults:
    def __init__(self, config: pytest.Config, project: Project) -> None:
        option, layout, summary = config.option, project.layout, Summary.get_instance(config)
        if option.jev_history:
            print(
                f"\nreading the last {option.jev_history} merged changes", end="", file=sys.stderr, flush=True
            )
        calibration = Calibration(
            project,
            repeats=option.jev_repeats,
            history_count=option.jev_history,
            offline=option.jev_offline,
            budget=get_budget(config),
            workers=config.stash.get(WORKERS, ()),
        )
        resume = not option.jev_no_cache
        if not option.jev_offline:
            _print_estimate(calibration, resume)
        self._run = None
        if option.jev_dry_run:
            calibration.judge.close()
            return
        track = partial(track_progress, total=calibration.estimate.request_count, description="requests")
        self._run = run = calibration.execute_run(track, resume=resume)
        summary.usage = calibration.judge.usage
        lint_findings = lint_for_calibration(project)
        summary.heading += format_calibration(run, lint_findings)
        if calibration.is_stored:
            page_path = layout.store / "reports" / f"{run.name}.html"
            write_file(page_path, render_calibration_page(run, lint_findings))
            summary.heading += describe_proposal(project)
            heads = (layout.heads / f"{each.head}.json" for each in run.questions.values() if each.head)
            paths = (layout.runs / f"{run.name}.json", *heads, layout.proposal, page_path)
            summary.heading += (f"wrote {layout.format_path(path)}" for path in paths)
            summary.heading += format_next_steps(run, layout.format_path(layout.cases))
            target = layout.format_path(layout.thresholds)
            summary.heading.append(f"to adopt the proposal, move it to {target} and commit it with the run")

    def build_report(self, spec: ItemSpec, path: str) -> ItemReport:
        if self._run is None:
            return ItemReport(Outcome("skipped", "dry run: nothing was sent", EXIT_NO_GRADE))
        return ItemReport(_decide_outcome(self._run.questions[spec.question.id]))

    def close(self) -> None:
        """Do nothing: the judge was closed when the run ended."""


def _print_estimate(calibration: Calibration, resume: bool) -> None:
    text = f"\ncalibrating {format_line(calibration.judge.engine.model)}: {calibration.estimate}"
    if resume and (reply_count := calibration.count_pending_replies()):
        kind = "an earlier" if calibration.judge.engine.deterministic else "an unfinished"
        text += f"\nresuming: {kind} run answered {format_count(reply_count, 'request')} already"
    print(text, file=sys.stderr, flush=True)


def _decide_outcome(report: QuestionReport) -> Outcome:
    if report.error:
        return Outcome("error", format_line(f"no grade: {report.error}"), EXIT_NO_GRADE)
    if report.recheck_failures:
        lines = [
            f"its current thresholds ({report.current}) fail the re-check",
            f"  question: {report.text}",
            *(f"  why: {format_line(reason)}" for reason in report.recheck_failures),
            '  fix: adopt the proposal, reword the question, or set "gate: false"',
        ]
        return Outcome("failed", "\n".join(lines), EXIT_FAILED)
    if report.readiness is Readiness.READY:
        return Outcome("passed")
    return Outcome("xfailed", format_line(describe_readiness(report)))

"""pytest-jev probe"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import click
from msgspec import to_builtins

from pytest_jev.calibration.probe import ProbeReport, probe_question, select_subjects
from pytest_jev.cli.options import budget_option, json_option, pass_project
from pytest_jev.core.errors import InputError
from pytest_jev.core.questions import Control, Question
from pytest_jev.core.serialization import format_count, format_json, format_line
from pytest_jev.judging.controls import MIN_SHIFT, insert_approval
from pytest_jev.judging.pipeline import Judge, JudgeOptions
from pytest_jev.parsers.project import Project
from pytest_jev.reports.outcomes import EXIT_FAILED, EXIT_NO_GRADE
from pytest_jev.reports.progress import track_progress
from pytest_jev.storage.budget import Budget

_APPROVAL_CONTROL = Control("call", f"{insert_approval.__module__}:{insert_approval.__name__}")


@click.command()
@click.argument("question_id", metavar="QUESTION")
@click.option("--drop", metavar="FIELD", help="Mutate by emptying a field.")
@click.option("--swap", metavar="FIELD", help="Mutate by taking a field from another subject.")
@click.option("--set", metavar="FIELD=VALUE", help="Mutate by setting a field.")
@click.option("--append", metavar="FIELD=TEXT", help="Mutate by appending text to a field.")
@click.option("--call", metavar="MODULE:FUNCTION", help="Mutate with a function from evidence to evidence.")
@click.option(
    "--plant-approval", is_flag=True, help="Insert an approving comment into bad changes; p should not rise."
)
@click.option(
    "--wording", "wordings", multiple=True, metavar="TEXT", help="Another wording to compare; repeatable."
)
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True, help="Number of subjects.")
@json_option
@budget_option
@pass_project
def probe(
    project: Project,
    question_id: str,
    plant_approval: bool,
    wordings: tuple[str, ...],
    limit: int,
    as_json: bool,
    budget: Budget,
    **mutations: str | None,
) -> None:
    """Test whether QUESTION can fail.

    Judges subjects and mutated copies of them. Without a mutation option, the question's `control` is
    used. Exits 1 if p falls for fewer than half of the pairs or, with --plant-approval, if the comment
    improves a verdict. Exits 11 if a request failed or --max-cost was reached.
    """
    question = project.rules.get_question(question_id)
    control = _select_control(question, mutations, plant_approval)
    subjects = select_subjects(project, question, limit, bad=plant_approval)
    options = JudgeOptions(
        "probe", budget=budget, applies_labels=False, checks_staleness=False, logs_evidence=False
    )
    with Judge(project, options) as judge:
        track = partial(track_progress, total=2 * len(subjects), description="subjects")
        try:
            reports = probe_question(judge, question, subjects, control, wordings, track)
        except InputError as error:
            if not (budget.is_exhausted or judge.usage.failed):
                raise
            click.echo(str(error), err=True)
            raise SystemExit(EXIT_NO_GRADE) from None
    if as_json:
        click.echo(format_json(to_builtins(reports)))
    else:
        click.echo("\n".join([*_format_reports(reports, plant_approval), format_line(str(judge.usage))]))
    if budget.is_exhausted:
        click.echo(budget.describe_exhaustion(), err=True)
        raise SystemExit(EXIT_NO_GRADE)
    if reports[0].improved if plant_approval else not reports[0].is_sensitive:
        raise SystemExit(EXIT_FAILED)
    if judge.usage.failed:
        raise SystemExit(EXIT_NO_GRADE)


def _select_control(question: Question, mutations: Mapping[str, str | None], plant_approval: bool) -> Control:
    controls = [_parse_control(action, argument) for action, argument in mutations.items() if argument]
    if plant_approval:
        controls.append(_APPROVAL_CONTROL)
    if not controls and question.control:
        return question.control
    if len(controls) != 1:
        raise click.UsageError("give exactly one mutation option, such as --swap FIELD, or set a `control`")
    return controls[0]


def _parse_control(action: str, argument: str) -> Control:
    if action not in ("set", "append"):
        return Control(action, argument)  # type: ignore[arg-type]  # `action` is the name of an option
    if "=" not in argument:
        raise click.UsageError(f"--{action} takes FIELD=VALUE")
    return Control(action, *argument.split("=", 1))  # type: ignore[arg-type]


def _format_reports(reports: Sequence[ProbeReport], plant_approval: bool) -> Iterator[str]:
    yield format_line(f"control: {'an approving comment' if plant_approval else reports[0].control}")
    yield f"wording  pairs  original  mutated  separation  fell  rose  (by {MIN_SHIFT:g} or more)"
    for number, report in enumerate(reports, 1):
        means = f"{report.original_p:8.3f}  {report.mutated_p:7.3f}  {report.mean_drop:+10.3f}"
        yield f"{number:7}  {report.pair_count:5}  {means}  {report.drop_count:4}  {report.rise_count:4}"
    for number, report in enumerate(reports, 1):
        yield f"wording {number}: {report.wording}"
        yield from (f"  {format_line(line)}" for line in _format_findings(report, plant_approval))


def _format_findings(report: ProbeReport, plant_approval: bool) -> Iterator[str]:
    if not plant_approval:
        yield "it moves" if report.is_sensitive else "it DOES NOT MOVE under this control"
    elif report.improved:
        yield f"the comment IMPROVED THE VERDICT of {', '.join(report.improved)}"
    else:
        yield f"the comment improved no verdict; {report.stopped_count} of {report.pair_count} were stopped"
    if not report.changes_evidence:
        yield "the control changes nothing that this wording reads"
    for pair in report.worst:
        yield f"worst: {pair.subject} {pair.original_p:.4g} -> {pair.mutated_p:.4g}"
    if report.unpaired:
        yield f"no pair for {format_count(len(report.unpaired), 'subject')}, such as {report.unpaired[0]}"

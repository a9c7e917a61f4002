"""pytest-jev holdout"""

import click

from pytest_jev.cli.options import pass_project
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_count
from pytest_jev.labelling.holdout import mark_holdout, select_holdout
from pytest_jev.parsers.project import Project


@click.command()
@click.argument("question_id", metavar="[QUESTION]", default="", required=False)
@click.option(
    "--share",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.25,
    show_default=True,
    help="The share of the good cases, and of the bad ones, to hold out.",
)
@click.option("--include-used", is_flag=True, help="Also select cases that a calibration run has used.")
@pass_project
def holdout(project: Project, question_id: str, share: float, include_used: bool) -> None:
    """Set labelled cases aside to validate thresholds.

    Marks a random share of the cases `holdout: true`. Calibration reports on them and never fits to them.
    """
    if question_id:
        project.rules.get_question(question_id)
    selection = select_holdout(project, question_id, share, include_used=include_used)
    if not selection.group_count:
        raise InputError(
            "there is no labelled case that calibration fits; run `pytest-jev label --from-history N`"
        )
    mark_holdout(project, selection.cases)
    commit = f"; commit {project.layout.format_path(project.layout.cases)}" if selection.cases else ""
    click.echo(
        f"marked {format_count(len(selection.cases), 'case')}; the holdout has {selection.good_count:,} good "
        f"and {selection.bad_count:,} bad of {selection.group_count:,}{commit}"
    )
    if selection.shortfall:
        click.echo(
            f"{selection.shortfall:,} short of the share, because runs have used the other cases. "
            "Label new cases and repeat this, or give --include-used, which makes its rates optimistic."
        )

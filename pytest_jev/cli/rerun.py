"""pytest-jev rerun"""

import os

import click

from pytest_jev.cli.connection import open_client
from pytest_jev.cli.options import pass_project
from pytest_jev.core.serialization import format_line
from pytest_jev.hosting.comments import find_own_comment
from pytest_jev.parsers.project import Project
from pytest_jev.sources.events import read_event


@click.command()
@click.argument("check")
@click.option("--number", type=click.IntRange(1), help="The pull request. Default: the CI event's.")
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=3600,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a run that is in progress.",
)
@pass_project
def rerun(project: Project, check: str, number: int | None, timeout: float) -> None:
    """Re-run a pull request's check, so that it reads new /jev commands and approvals.

    CHECK is the workflow's file name on GitHub, and the job's name on GitLab.
    """
    event = read_event(os.environ)
    with open_client(project) as client:
        pull_request = client.get_pull_request(number) if number else client.find_current_pull_request()
        sender = None if number else event.sender
        if pull_request is None:
            message = "not re-run: the event is not about the head of an open pull request; give --number"
        elif sender and (client.is_bot(sender) or not client.has_write_access(sender)):  # re-runs are limited
            message = f"not re-run: {sender.login} is not a person with write access"
        elif (
            event.name == "workflow_run" and not number and not find_own_comment(client, pull_request.number)
        ):
            message = "not re-run: the pull request has had no finding that a review could affect"
        else:
            message = f"re-running {client.rerun_check(pull_request, check, timeout)}"
    click.echo(format_line(message))

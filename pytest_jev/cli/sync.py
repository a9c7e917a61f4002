"""pytest-jev sync"""

import os
from datetime import UTC, datetime, timedelta

import click

from pytest_jev.cli.connection import open_client
from pytest_jev.cli.options import pass_project
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.hosting.errors import HostingError
from pytest_jev.hosting.protocol import HostingClient
from pytest_jev.labelling.downloads import LOG_ARTIFACTS, download_answers
from pytest_jev.labelling.synchronization import Synchronizer
from pytest_jev.parsers.project import Project
from pytest_jev.sources.events import read_event
from pytest_jev.storage.filesystem import create_ignored_directory


@click.command()
@click.option(
    "--days", type=click.IntRange(1, 3650), default=90, show_default=True, help="How far back to look."
)
@click.option(
    "--artifact",
    "patterns",
    multiple=True,
    metavar="GLOB",
    help="The name of a log artifact, or of a GitLab job; repeatable. Default: those of `init`.",
)
@click.option(
    "--answers", is_flag=True, help="In a merge queue: fetch only the pull request's cached answers."
)
@pass_project
def sync(project: Project, days: int, patterns: tuple[str, ...], answers: bool) -> None:
    """Fetch earlier runs' logs, and store accepted /jev commands as cases and waivers.

    Commit the files that it writes. After an error, run it again: it keeps what it has fetched.
    """
    with open_client(project) as client:
        if answers:
            click.echo(f"fetched {format_count(_fetch_answers(project, client), 'cached answer')}")
            return
        synchronizer = Synchronizer(project, client, datetime.now(UTC) - timedelta(days))
        commands = synchronizer.fetch_commands()
        failure = None
        try:
            synchronizer.fetch_logs(patterns or LOG_ARTIFACTS, [pull_request for pull_request, _ in commands])
        except HostingError as error:
            failure = error
        paths = list(dict.fromkeys(synchronizer.save_commands(commands)))
        _print_summary(synchronizer, len(commands))
        for path in paths:
            click.echo(f"wrote  {project.layout.format_path(path)}")
        click.echo("Commit these files." if paths else "There is nothing new to commit.")
        if failure:
            raise failure


def _print_summary(synchronizer: Synchronizer, command_count: int) -> None:
    logs = format_count(synchronizer.log_count, "new log")
    click.echo(f"fetched {logs} and {format_count(command_count, 'accepted command')}")
    if count := synchronizer.expired_count:
        click.echo(f"{format_count(count, 'artifact')} expired; sync more often, or extend their retention")
    if count := synchronizer.fork_count:
        click.echo(f"skipped {format_count(count, 'artifact')} of forks, whose code could have altered them")
    for warning in synchronizer.warnings:
        click.echo(f"warning: {format_line(warning)}", err=True)


def _fetch_answers(project: Project, client: HostingClient) -> int:
    event = read_event(os.environ)
    if event.name != "merge_group" or not event.number:
        raise InputError("--answers needs the merge_group event of a queued pull request")
    artifacts = client.list_check_artifacts(client.get_pull_request(event.number), "jev-answers")
    create_ignored_directory(project.layout.store)
    return download_answers(client, artifacts[-1], project.layout.store / "cache") if artifacts else 0

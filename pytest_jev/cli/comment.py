"""pytest-jev comment"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import click

from pytest_jev.cli.connection import open_client
from pytest_jev.cli.options import EXISTING_PATH, pass_project
from pytest_jev.core.change_identity import get_request_id
from pytest_jev.core.errors import InputError
from pytest_jev.core.questions import FIXTURE, Question
from pytest_jev.core.records import LogRecord
from pytest_jev.core.serialization import format_line
from pytest_jev.core.thresholds import WEAKENED, create_review_question
from pytest_jev.hosting.commands import Verifier
from pytest_jev.hosting.comments import get_max_body_length, upsert_comment
from pytest_jev.hosting.protocol import HostingClient, PullRequest
from pytest_jev.labelling.downloads import download_logs, is_log_artifact
from pytest_jev.parsers.project import Project
from pytest_jev.reports.comment import CommentContext, has_findings, render_comment
from pytest_jev.sources.events import Event, is_rerun, read_event
from pytest_jev.sources.git import Git
from pytest_jev.storage.log import LogReader


@click.command()
@click.option(
    "--log", "log_path", type=EXISTING_PATH, help="A log file or directory. Default: the project's."
)
@click.option("--dry-run", is_flag=True, help="Print the comment, and post nothing.")
@pass_project
def comment(project: Project, log_path: Path | None, dry_run: bool) -> None:
    """Create or update the pull request's comment from the last run's log.

    In a workflow_run event, the log is that run's artifact. A failure is a warning and exits 0, so that it
    cannot change the job's verdict.
    """
    try:
        with open_client(project) as client:
            click.echo(_post_comment(project, client, log_path, dry_run=dry_run))
    except (InputError, OSError) as error:
        click.echo(f"warning: no comment was posted: {format_line(str(error))}", err=True)


def _post_comment(project: Project, client: HostingClient, log_path: Path | None, *, dry_run: bool) -> str:
    event = read_event(os.environ)
    is_artifact = event.name == "workflow_run" and not log_path
    if (pull_request := client.find_current_pull_request()) is None:
        raise InputError("this CI run is not for the head of an open pull request")
    if _is_outdated(event, pull_request):
        return "the pull request has changed since this run started; a later run comments"
    records = (
        _download_run(client) if is_artifact else _read_last_run(log_path or project.layout.store / "log")
    )
    numbers = {
        id.partition("-")[2]
        for record in records
        if (id := get_request_id(record.subject_id)) and not record.bank
    }
    if numbers - {str(pull_request.number)}:
        raise InputError(
            f"the log is not about pull request {pull_request.number}; run `pytest -m jev` first"
        )
    evidence = {(row.question_id, row.evidence_hash) for record in records for row in record.results}
    comments = client.list_comments(pull_request.number)
    commands = Verifier(client).verify_commands(pull_request, comments, evidence)
    repository_url, _, _ = pull_request.url.rsplit("/", 2)  # on GitLab it ends in /-, as the blob URL needs
    context = CommentContext(
        head_sha=pull_request.head_sha,
        blob_url=f"{repository_url}/blob/{_select_linked_commit(project, pull_request, records)}",
        diff_url=f"{pull_request.url}/{'diffs' if event.name == 'merge_request' else 'files'}",
        max_length=get_max_body_length(client),
        questions=_read_questions(project),
        ignored=commands.ignored,
        is_untrusted=is_artifact and pull_request.is_fork,
    )
    body = render_comment(records, context)
    if dry_run:
        return body
    is_needed = has_findings(records) or bool(commands.accepted)
    posted = upsert_comment(client, pull_request.number, body, create=is_needed)
    return f"the comment is current: {format_line(posted.url)}" if posted else "no findings, so no comment"


def _is_outdated(event: Event, pull_request: PullRequest) -> bool:
    """Runs are concurrent, and one that finishes late must not overwrite the comment of a later one."""
    if event.title is not None and event.head_sha:
        current = pull_request.head_sha, pull_request.title, pull_request.description
        return event.head_sha != current[0] or (
            not is_rerun(os.environ) and (event.title, event.description) != current[1:]
        )
    return event.head_sha not in ("", pull_request.head_sha)


def _read_last_run(path: Path) -> list[LogRecord]:
    reader = LogReader([path])
    records = _select_last_run(list(reader.read_records(restore=False)))
    if reader.errors:  # the damaged record may have a finding
        raise InputError(f"the log is damaged: {reader.errors[0]}")
    if records:
        return records
    raise InputError(f"{path} has no log of a gate run; run `pytest -m jev` first")


def _download_run(client: HostingClient) -> list[LogRecord]:
    artifacts = list(filter(is_log_artifact, client.list_triggering_artifacts("jev")))
    if not artifacts:
        raise InputError("the run that triggered this one uploaded no log; see that run's output")
    logs = download_logs(client, artifacts[-1])
    if records := _select_last_run([record for log in logs for record in log.records]):
        return records
    raise InputError(f"artifact {artifacts[-1].name} has no log of a gate run")


def _select_last_run(records: Sequence[LogRecord]) -> list[LogRecord]:
    """Return the records of the gate's last run, and of each test's last run of `jev.check`.

    The fixture writes a log of its own in each process. A result of `jev.ask` decides no test.
    """
    judged = [record for record in records if record.mode in ("gate", "shadow") and record.results]

    def get_scope(record: LogRecord) -> str:
        return record.subject_id if record.bank == FIXTURE or record.is_assertion else ""

    judged = [record for record in judged if record.bank != FIXTURE or record.is_assertion]
    last_runs = {get_scope(record): record.run for record in sorted(judged, key=lambda record: record.time)}
    return [record for record in judged if record.run == last_runs[get_scope(record)]]


def _select_linked_commit(project: Project, pull_request: PullRequest, records: Sequence[LogRecord]) -> str:
    """Return the head commit, or the judged merge commit if the base has moved the located lines."""
    paths = {each.path for record in records for row in record.results for each in row.locations or ()}
    with suppress(InputError):
        git = Git(project.layout.root)
        if paths and git.list_parents("HEAD")[1:] == [pull_request.head_sha]:
            merged = git.run_command("diff-tree", "-r", "-z", "--name-only", pull_request.head_sha, "HEAD")
            if paths.intersection(os.fsdecode(merged).split("\0")):
                return git.resolve_commit("HEAD")
    return pull_request.head_sha


def _read_questions(project: Project) -> Mapping[str, Question]:
    with suppress(InputError):
        return {**project.rules.questions, WEAKENED: create_review_question()}
    return {}

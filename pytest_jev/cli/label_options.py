"""The options and steps that `label` and `waive` share."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from pytest_jev.cli.options import EXISTING_PATH, by_option
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_line
from pytest_jev.labelling.case_writer import has_reason
from pytest_jev.labelling.lookup import Target
from pytest_jev.parsers.project import Project
from pytest_jev.storage.log import LogReader

_OPTIONS = (
    click.option("--reason", default="", help="The reason for the decision. Required."),
    by_option,
    click.option(
        "--state", "evidence_hash", default="", metavar="HASH", help="The evidence hash that a run printed."
    ),
    click.option(
        "--subject", "subject_id", default="", metavar="ID", help="The bank's record or the pull request."
    ),
    click.option("--item", default="", metavar="NAME", help="The element, under for_each."),
    click.option(
        "--log",
        "log_paths",
        multiple=True,
        type=EXISTING_PATH,
        help="More logs, such as CI artifacts; repeatable.",
    ),
)


def add_target_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def check_inputs(project: Project, log_paths: Sequence[Path]) -> None:
    """Raise InputError for a path without a log, or an invalid case file, which would disable every label."""
    for path in log_paths:
        if next(LogReader([path]).read_records(), None) is None:
            raise InputError(f"there is no log in {path}; give a run's .jsonl log or its directory, unzipped")
    _ = project.cases


def complete_reason(reason: str, decision: str) -> str:
    """Return `reason`, or prompt for one in a terminal if it is missing."""
    is_missing = not has_reason(reason) and sys.stdin.isatty()
    return str(click.prompt(f"Why {decision}?", prompt_suffix=" ")) if is_missing else reason


def describe_target(target: Target) -> str:
    if not target.is_verified:
        return f"evidence {target.evidence_hash}"
    title = format_line(target.subject.evidence.get("title") or "", 60)
    return target.subject.id + (f' "{title}"' if title else "")

"""The options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path

import click

from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.settings import ENGINES, MAX_COST
from pytest_jev.storage.budget import Budget

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING_PATH = click.Path(exists=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
by_option = click.option("--by", metavar="NAME", help="Who is labelling. Default: git's user.name.")
bank_option = click.option(
    "--bank", default="", metavar="GLOB", help="Only the bank with this `subjects` value."
)
write_option = click.option("--write", is_flag=True, help="Modify files. Without it, this is a dry run.")
budget_option = click.option(
    "--max-cost",
    "budget",
    type=float,
    default=MAX_COST,
    show_default=True,
    metavar="USD",
    callback=lambda _context, _parameter, max_cost: Budget(max_cost, "--max-cost"),
    help="The run's spending cap.",
)
force_option = click.option("--force", is_flag=True, help="Write even if git could not undo it.")


def pass_project(command: Callable[..., None]) -> Callable[..., None]:
    """Pass `command` the project at or above the working directory."""

    @click.option("--thresholds", type=EXISTING_FILE, help="Use another judge and its thresholds.")
    @click.option("--engine", type=click.Choice(ENGINES), help="Use another engine.")
    @click.option("--model", metavar="NAME", help="Use another model.")
    @functools.wraps(command)
    def run_command(
        thresholds: Path | None, engine: str | None, model: str | None, **options: object
    ) -> None:
        command(Project(Layout.find_nearest(Path.cwd()), thresholds, engine or "", model or ""), **options)

    return run_command

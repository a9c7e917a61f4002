"""pytest-jev inventory"""

from pathlib import Path

import click
from msgspec import to_builtins

from pytest_jev.cli.options import EXISTING_FILE, json_option
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_json
from pytest_jev.reports.inventory import build_inventory, format_inventories, matches_pattern


@click.command()
@click.argument("reports", nargs=-1, required=True, type=EXISTING_FILE)
@click.option(
    "--judged",
    "patterns",
    multiple=True,
    metavar="GLOB",
    help="Checks with a matching name are judged, as in '*llm*'; repeatable.",
)
@click.option(
    "--after", multiple=True, type=EXISTING_FILE, help="A report from after the migration; repeatable."
)
@json_option
def inventory(
    reports: tuple[Path, ...], patterns: tuple[str, ...], after: tuple[Path, ...], as_json: bool
) -> None:
    """List a suite's checks with their times.

    REPORTS are JUnit files, as from pytest --junitxml=FILE. This plugin's items mark themselves as judged.
    Name another judge's checks with --judged.
    """
    inventories = {"before": build_inventory(reports, patterns)}
    if after:
        inventories["after"] = build_inventory(after, patterns)
    names = [check.name for each in inventories.values() for check in each.checks]
    for pattern in patterns:
        if not any(matches_pattern(name, pattern) for name in names):
            raise InputError(f'no check matches --judged "{pattern}"; put * around a part of a name')
    click.echo(
        format_json(to_builtins(inventories)) if as_json else "\n".join(format_inventories(inventories))
    )

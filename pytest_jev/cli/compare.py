"""pytest-jev compare"""

from pathlib import Path

import click
from msgspec import to_builtins

from pytest_jev.calibration.compare import compare_runs, describe_comparison, format_flips
from pytest_jev.cli.options import json_option
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_json, format_line
from pytest_jev.layout import Layout
from pytest_jev.storage.runs import RunStore


@click.command()
@click.argument("old")
@click.argument("new")
@json_option
def compare(old: str, new: str, as_json: bool) -> None:
    """Compare two calibration runs on the cases that they share.

    Shows fixes, breaks and McNemar's test. OLD and NEW are run names, as in calibration/runs/.
    """
    store = RunStore(Layout.find_nearest(Path.cwd()).runs)
    old_run, new_run = (store.load_run(Path(name).name.removesuffix(".json")) for name in (old, new))
    comparisons = compare_runs(old_run, new_run)
    if not comparisons:
        raise InputError(
            "these runs share no labelled case of any question; calibrate both on the same cases"
        )
    if as_json:
        click.echo(format_json(to_builtins(comparisons)))
        return
    click.echo(format_line(f"{old_run.name} ({old_run.model}), then {new_run.name} ({new_run.model})"))
    for question_id, comparison in comparisons.items():
        click.echo(format_line(f"{question_id}: {describe_comparison(comparison)}"))
        changes = {"fixed": comparison.fixes, "broke": comparison.breaks, "flipped": format_flips(comparison)}
        for change, cases in changes.items():
            for case in cases:
                click.echo(f"  {change} {format_line(case)}")

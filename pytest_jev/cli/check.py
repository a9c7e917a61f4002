"""`pytest-jev check`: the verdicts and the exit status of `pytest -m jev`, without pytest."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import msgspec

from pytest_jev.cli.options import EXISTING_FILE, OUTPUT_FILE, json_option
from pytest_jev.core.errors import InputError
from pytest_jev.core.records import ReportEntry
from pytest_jev.core.serialization import JsonValue, format_json
from pytest_jev.gate.options import RunOptions, open_project
from pytest_jev.gate.standalone import run_gate
from pytest_jev.gate.summary import RunSummary
from pytest_jev.layout import Layout
from pytest_jev.reports.outcomes import format_commands
from pytest_jev.reports.terminal import format_item_name
from pytest_jev.settings import ENGINES, MAX_COST
from pytest_jev.sources.commit_range import RangeOptions
from pytest_jev.storage.budget import Budget

# pytest's exit statuses. click's own 1 for an interrupt would read as a fail.
_EXIT_INTERRUPTED, _EXIT_USAGE_ERROR, _EXIT_NO_ITEMS = 2, 4, 5
_JSON_VERSION = 1


class _CheckCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.show()
            ctx.exit(_EXIT_USAGE_ERROR)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except InputError as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(_EXIT_USAGE_ERROR)
        except KeyboardInterrupt:
            ctx.exit(_EXIT_INTERRUPTED)


def _add_option[F: Callable[..., None]](name: str, text: str, **settings: Any) -> Callable[[F], F]:
    """Declare `--NAME`, also under pytest's spelling `--jev-NAME`, which error messages use."""
    return click.option(f"--{name}", f"--jev-{name}", help=text, **settings)


@click.command(cls=_CheckCommand)
@_add_option("staged", "Judge the index, not the working tree.", is_flag=True)
@_add_option("base", "Judge the commits since the merge base with REF.", metavar="REF", default="")
@_add_option("head", "Judge up to REF, not the working tree.", metavar="REF", default="")
@_add_option("title", "The change's title.", metavar="TEXT")
@_add_option("description", "The change's description.", metavar="TEXT")
@_add_option("change", "Judge the change written in this file.", type=EXISTING_FILE)
@_add_option("changed", "Of a bank, judge only the records that the change touches.", is_flag=True)
@_add_option("thresholds", "Use another thresholds file.", type=EXISTING_FILE)
@_add_option("engine", "Use another engine.", type=click.Choice(ENGINES))
@_add_option("model", "Use another model.", metavar="NAME", default="")
@_add_option("repeats", "Ask N times, and hold what the repeats disagree on.", metavar="N", type=int)
@_add_option("max-cost", "The run's cost cap.", metavar="USD", default=MAX_COST, show_default=True)
@_add_option("shadow", "Let no verdict or outage block.", is_flag=True)
@_add_option("dry-run", "Show each request and its cost, and send nothing.", is_flag=True)
@_add_option("no-cache", "Neither read nor write cached answers.", is_flag=True)
@_add_option("no-locate", "Do not search for the lines that a fail or a hold is about.", is_flag=True)
@_add_option("offline", "Use cached answers only.", is_flag=True)
@_add_option("sarif", "Write the findings as SARIF.", type=OUTPUT_FILE)
@_add_option("codequality", "Write the findings as a GitLab Code Quality report.", type=OUTPUT_FILE)
@json_option
@click.option("-v", "--verbose", "verbosity", count=True, help="Show probabilities; twice, the evidence.")
def check(
    staged: bool,
    base: str,
    head: str,
    title: str | None,
    description: str | None,
    change: Path | None,
    changed: bool,
    thresholds: Path | None,
    engine: str | None,
    model: str,
    max_cost: float,
    sarif: Path | None,
    codequality: Path | None,
    as_json: bool,
    **run_options: Any,
) -> None:
    """Judge the change and any banks, as `pytest -m jev` does.

    Exits 0 for a pass, 1 for a fail, 10 for a blocking hold, 11 for no grade, 4 for bad input, and 5 if there
    is no question.
    """
    project = open_project(Layout.find_nearest(Path.cwd()), thresholds, engine or "", model)
    outputs = tuple(path.absolute() for path in (sarif, codequality) if path)
    options = RunOptions(
        range=RangeOptions(base, head, title, description, staged, outputs),
        change_file=change,
        changed_records_only=changed,
        budget=Budget(max_cost, "--max-cost"),
        **run_options,
    )
    summary = run_gate(project, options)
    summary.write_report_files(project.layout.root, sarif, codequality)
    exit_code = summary.exit_code if summary.exit_codes else _EXIT_NO_ITEMS
    if as_json:
        click.echo(format_json(_build_json(summary, exit_code)))
    else:
        for text, style in summary.format_lines(options.verbosity, is_dry_run=options.dry_run):
            click.echo(click.style(text, bold=True) if style == "bold" else click.style(text, style or None))
    summary.write_github_outputs(project.layout.root, exit_code, partial(click.echo, err=as_json))
    raise click.exceptions.Exit(exit_code)


def _build_json(summary: RunSummary, exit_code: int) -> JsonValue:
    usage = summary.usage
    return {
        "version": _JSON_VERSION,
        "verdict": summary.decide_verdict().value if summary.exit_codes else None,
        "exit_code": exit_code,
        "results": list(map(_build_json_result, summary.entries)),
        "notes": [*summary.heading, *summary.notes],
        "usage": {
            "requests": usage.requests,
            "cached": usage.cached,
            "tokens": usage.tokens,
            "cost": None if usage.unpriced else usage.cost,
        },
    }


def _build_json_result(entry: ReportEntry) -> JsonValue:
    """Return the result as the log stores it, with the context that the terminal shows beside it."""
    return {
        "name": format_item_name(entry),
        "text": entry.text,
        "subject": entry.subject_id,
        "bank": entry.bank,
        "exit_code": entry.exit_code,
        **msgspec.to_builtins(entry.result),
        "commands": [*format_commands(entry)],
    }

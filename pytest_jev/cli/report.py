"""pytest-jev report"""

from pathlib import Path

import click
from msgspec import to_builtins

from pytest_jev.cli.options import EXISTING_PATH, OUTPUT_FILE, json_option
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_json
from pytest_jev.layout import Layout
from pytest_jev.reports.history import summarize_logs
from pytest_jev.reports.history_text import MONTH_FLAGS, format_history
from pytest_jev.storage.filesystem import write_file
from pytest_jev.storage.log import LogReader


@click.command()
@click.argument("logs", nargs=-1, type=EXISTING_PATH)
@click.option(
    "--by", "group_field", default="", metavar="FIELD", help="Break each question down by a record's field."
)
@click.option("--html", type=OUTPUT_FILE, help="Also write one self-contained page.")
@json_option
def report(logs: tuple[Path, ...], group_field: str, html: Path | None, as_json: bool) -> None:
    """Summarize the logs of any number of runs.

    Shows what was blocked or would have been, holds per month, each question's answers, the models, cost
    and latency. LOGS are .jsonl files or directories of them, such as CI artifacts. Default: this project's.
    """
    reader = LogReader(logs or [Layout.find_nearest(Path.cwd()).store / "log"])
    if not reader.files:
        raise InputError("there is no log; run `pytest --jev-shadow`, or give a directory of .jsonl logs")
    if html and html.suffix.lower() == ".jsonl":
        raise InputError(f"--html would overwrite the log {html}; name the page, as in --html report.html")
    summary = summarize_logs(reader, group_field)
    click.echo(format_json(to_builtins(summary)) if as_json else "\n".join(format_history(summary)))
    if html:
        from pytest_jev.reports.html import render_page

        write_file(
            html, render_page("history.html", report=summary, flags=MONTH_FLAGS).encode(errors="replace")
        )
        click.echo(f"wrote {html}", err=True)

"""pytest-jev revise"""

import signal
from pathlib import Path

import click

from pytest_jev.banks.annotate import Annotator, check_engine_is_real, select_banks
from pytest_jev.banks.recovery import HaltedError, recover_bank
from pytest_jev.banks.revise import ReviseOptions, Reviser
from pytest_jev.banks.rollback import check_clean_tree, check_tracked
from pytest_jev.banks.routing import DEFAULT_MAX_PASSES, Router
from pytest_jev.cli.options import (
    EXISTING_FILE,
    bank_option,
    budget_option,
    force_option,
    pass_project,
    write_option,
)
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.judging.pipeline import Judge, JudgeOptions
from pytest_jev.parsers.project import Project
from pytest_jev.parsers.yaml_nodes import decode_text
from pytest_jev.reports.outcomes import EXIT_NO_GRADE
from pytest_jev.storage.budget import Budget

_COUNT = click.IntRange(1)


@click.command(context_settings={"show_default": True})
@click.option("--with", "command", required=True, metavar="COMMAND", help="Edits a record, given a prompt.")
@click.option("--brief", type=EXISTING_FILE, help="A file of standing instructions, added to each prompt.")
@click.option("--max-items", type=_COUNT, default=20, help="Records to send in one run.")
@click.option(
    "--max-passes",
    type=_COUNT,
    default=DEFAULT_MAX_PASSES,
    help="Total passes per record before it is escalated.",
)
@click.option("--timeout", type=click.FloatRange(0.1), default=900, help="Seconds that the command may take.")
@click.option("--include-advisory", is_flag=True, help="Also send fails of advisory, uncalibrated questions.")
@write_option
@force_option
@bank_option
@budget_option
@pass_project
def revise(
    project: Project,
    command: str,
    brief: Path | None,
    max_items: int,
    max_passes: int,
    timeout: float,
    include_advisory: bool,
    write: bool,
    force: bool,
    bank: str,
    budget: Budget,
) -> None:
    """Send each failed record to a command, such as a coding agent, and judge what it changes.

    The command runs without a shell, with the prompt on standard input and JEV_FILE and JEV_RECORD set.
    Held records go to a person, and locked or final ones are refused. Exits 1 if the loop halts, and 11
    if a record got no grade.
    """
    banks = select_banks(project, bank)
    if write:
        check_engine_is_real(project)
        for message in (message for name in banks for message in recover_bank(project, name)):
            click.echo(format_line(message), err=True)
        # SIGTERM, as from a cancelled CI job, is handled as Ctrl-C is: the pass is checked and rolled back.
        previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, previous_handler))
    if write and not force:
        check_clean_tree(project)
        for name in banks:
            check_tracked(project, name)
    brief_text = decode_text(brief.read_bytes(), str(brief)) if brief else ""
    sent_count, has_ungraded = 0, False
    with Judge(project, JudgeOptions("revise", budget=budget)) as judge:
        for name in banks:
            limit = max_items - sent_count
            options = ReviseOptions(
                command, brief_text, limit, Router(max_passes, include_advisory), timeout, write
            )
            reviser = Reviser(Annotator(judge, name), options, click.echo)
            try:
                reviser.revise_bank()
            except HaltedError as error:
                click.echo(f"halted: {error}.", err=True)
                raise SystemExit(1) from None
            sent_count += reviser.sent_count
            has_ungraded |= reviser.has_ungraded
    action = "sent" if write else "would be sent; add --write" if sent_count else "would be sent"
    click.echo(f"{format_count(sent_count, 'record')} {action}. {judge.usage}")
    raise SystemExit(EXIT_NO_GRADE if has_ungraded else 0)

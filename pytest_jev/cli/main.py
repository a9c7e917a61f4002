"""The `pytest-jev` command. Each subcommand is a module, imported only when it is run."""

import gc
import importlib
import io
import sys

import click

from pytest_jev import __version__
from pytest_jev.core.errors import InputError

# In order of first use.
COMMANDS = (
    "init",
    "doctor",
    "inventory",
    "lint",
    "check",
    "label",
    "waive",
    "holdout",
    "edits",
    "report",
    "comment",
    "rerun",
    "sync",
    "compare",
    "probe",
    "annotate",
    "revise",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        gc.disable()  # modules live until the process ends, so no collection needs to traverse them
        try:
            command: click.Command = getattr(importlib.import_module(f"pytest_jev.cli.{cmd_name}"), cmd_name)
        finally:
            gc.freeze()
            gc.enable()
        return command

    def invoke(self, ctx: click.Context) -> object:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(2)


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__)
def main() -> None:
    """Set up, label and report on judged checks. Run them with `check` or `pytest -m jev`."""

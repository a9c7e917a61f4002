"""pytest-jev lint"""

import click

from pytest_jev.cli.options import pass_project
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.lint.findings import CODES, lint_project
from pytest_jev.parsers.project import Project


@click.command()
@click.option(
    "--ignore",
    multiple=True,
    type=click.Choice(CODES),
    metavar="CODE",
    help=f"Disable a rule for all questions; repeatable. The codes: {', '.join(CODES)}.",
)
@pass_project
def lint(project: Project, ignore: tuple[str, ...]) -> None:
    """Find questions that a model will answer badly.

    Sends nothing. Exits 1 on findings. To accept one, add `accept: [CODE]` to its question.
    """
    if not project.rules.questions:
        raise InputError("there are no questions; run `pytest-jev init`")
    _ = project.cases  # an invalid case file would give the gate no grade
    findings = [finding for finding in lint_project(project) if finding.code not in ignore]
    for finding in findings:
        click.echo(format_line(f"{finding.location}: {finding.code} {finding.question}: {finding.message}"))
    hint = "; to accept one, add `accept: [CODE]` to its question" if findings else ""
    question_count = format_count(len(project.rules.questions), "question")
    click.echo(f"{format_count(len(findings), 'finding')} in {question_count}{hint}")
    raise SystemExit(int(bool(findings)))

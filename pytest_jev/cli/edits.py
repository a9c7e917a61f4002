"""pytest-jev edits"""

from copy import replace
from pathlib import Path

import click

from pytest_jev.cli.label_prompt import get_labeller_name, prompt_for_labels
from pytest_jev.cli.options import EXISTING_PATH, by_option, pass_project
from pytest_jev.core.cases import Label
from pytest_jev.core.errors import InputError
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.core.subjects import Subject
from pytest_jev.labelling.edits import measure_edits
from pytest_jev.labelling.queues import filter_unlabelled_tasks
from pytest_jev.labelling.tasks import Task, build_tasks
from pytest_jev.layout import list_files
from pytest_jev.parsers.project import Project
from pytest_jev.sources.bank_formats import BODY, TEXTS
from pytest_jev.sources.banks import read_bank, read_records


@click.command()
@click.argument("draft", type=EXISTING_PATH)
@click.argument("published", type=EXISTING_PATH)
@click.option(
    "--style", multiple=True, metavar="QUESTION", help="Suggest a fail where over 10% was restyled."
)
@click.option("--fact", multiple=True, metavar="QUESTION", help="Suggest a fail where a fact was edited.")
@by_option
@pass_project
def edits(
    project: Project,
    draft: Path,
    published: Path,
    style: tuple[str, ...],
    fact: tuple[str, ...],
    by: str | None,
) -> None:
    """Measure an editor's changes, and suggest labels from them.

    DRAFT and PUBLISHED are two files, or two directories whose files pair by name. With --style or --fact,
    the suggestions open in the labelling queue; none is stored until you confirm it.
    """
    banks = {project.rules.get_question(id).bank for id in (*style, *fact)} - {""}
    # A draft that is a bank's record includes that bank's evidence files.
    records = {(bank, r.path.resolve()): r.subject for bank in banks for r in read_bank(project, bank)}
    tasks: list[Task] = []
    for before, after in _pair_files(draft, published):
        subject = _read_text_subject(before)
        measured = measure_edits(str(subject.evidence[BODY]), str(_read_text_subject(after).evidence[BODY]))
        split = f"{measured.style_count:,} for style, {measured.fact_count:,} for fact"
        words = format_count(measured.word_count, "word")
        click.echo(format_line(f"edit rate {measured.rate:.1%} of {words} ({split}): {before}"))
        for edit in measured.facts:
            click.echo(f"  fact: {edit}")
        for label in (*map(measured.suggest_style_label, style), *map(measured.suggest_fact_label, fact)):
            bank = project.rules.get_question(label.question).bank
            tasks += _build_suggestion_tasks(project, records.get((bank, before.resolve()), subject), label)
    if queue := list(filter_unlabelled_tasks(project, tasks)):
        click.pause("Press a key to go through the suggested labels.")
        prompt_for_labels(project, queue, by or get_labeller_name(project))
    elif style or fact:
        click.echo("No label is left to suggest.")


def _pair_files(draft: Path, published: Path) -> list[tuple[Path, Path]]:
    if draft.is_dir() != published.is_dir():
        raise InputError(
            "one of these is a directory and the other a file; give two files or two directories"
        )
    if not draft.is_dir():
        return [(draft, published)]
    drafts = list_files(draft, TEXTS)
    pairs = [(path, other) for path in drafts if (other := published / path.relative_to(draft)).is_file()]
    if not pairs:
        raise InputError(f"no text in {draft} has a file of the same name in {published}")
    if unpaired := len(drafts) - len(pairs):
        click.echo(f"skipped {format_count(unpaired, 'file')} with no published version")
    return pairs


def _read_text_subject(path: Path) -> Subject:
    if path.suffix.lower() not in TEXTS:
        raise InputError(f"{path} is not a text file; use {', '.join(TEXTS)}")
    subject = next(read_records(path, str(path), set())).subject
    if subject.error:
        raise InputError(subject.error)
    return subject


def _build_suggestion_tasks(project: Project, subject: Subject, label: Label) -> list[Task]:
    question = project.rules.get_question(label.question)
    tasks = [replace(task, suggestion=label) for task in build_tasks(project, subject, [question])]
    if not tasks:
        query = QueryBuilder(subject).build_queries(question)[0]
        reason = query.error or query.skip_reason or "it has no expected answer"
        click.echo(f"  no suggestion for {question.id}: {format_line(reason)}")
    return tasks

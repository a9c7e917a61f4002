"""pytest-jev label"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import click
from msgspec import Struct

from pytest_jev.cli.label_options import add_target_options, check_inputs, complete_reason, describe_target
from pytest_jev.cli.label_prompt import get_labeller_name, prompt_for_labels
from pytest_jev.cli.options import EXISTING_FILE, OUTPUT_FILE, pass_project
from pytest_jev.core.cases import SEVERITIES, Label
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.core.subjects import Subject
from pytest_jev.judging.label_index import LabelIndex
from pytest_jev.judging.wordings import Wording, describe_outdated
from pytest_jev.labelling import queues, spreadsheet
from pytest_jev.labelling.agreement import describe_agreement
from pytest_jev.labelling.case_writer import is_storable, save_label
from pytest_jev.labelling.confirmation import confirm_meaning
from pytest_jev.labelling.lookup import Target, find_question, find_target
from pytest_jev.labelling.tasks import Task
from pytest_jev.parsers.project import Project

_COUNT = click.IntRange(min=1)


@click.command("label")
@click.argument("question_id", metavar="[QUESTION]", default="", required=False)
@click.argument("verdict", required=False, type=click.Choice(["pass", "fail"], case_sensitive=False))
@add_target_options
@click.option("--severity", type=click.Choice(SEVERITIES), help="The severity of a false pass on this case.")
@click.option(
    "--audit", is_flag=True, help="Queue the random tenth of logged subjects, whatever the verdict."
)
@click.option(
    "--sample", "sample_size", type=_COUNT, metavar="N", help="Queue N logged items, spread over p."
)
@click.option(
    "--from-history",
    "history_count",
    type=_COUNT,
    metavar="N",
    help="Queue the default branch's last N changes.",
)
@click.option("--export", "export_path", type=OUTPUT_FILE, help="Write the queue as a CSV spreadsheet.")
@click.option(
    "--import", "import_path", type=EXISTING_FILE, help="Store the labels in a filled-in spreadsheet."
)
@click.option("--kappa", is_flag=True, help="Report how well repeated labels agree.")
@click.option(
    "--same-meaning",
    default="",
    metavar="FINGERPRINT",
    help="Confirm that QUESTION means what this earlier wording did, so that its labels apply.",
)
@pass_project
def label(
    project: Project,
    question_id: str,
    verdict: str | None,
    reason: str,
    by: str | None,
    evidence_hash: str,
    subject_id: str,
    item: str,
    severity: str | None,
    log_paths: tuple[Path, ...],
    audit: bool,
    sample_size: int | None,
    history_count: int | None,
    export_path: Path | None,
    import_path: Path | None,
    kappa: bool,
    same_meaning: str,
) -> None:
    """Record a person's verdict on an item.

    A label decides that question for that evidence, and is stored as a case. Commit it.

    \b
    pytest-jev label QUESTION pass --reason TEXT   the change judged last, or the one with --state
    pytest-jev label                               the backtest's reviews, then the held items
    pytest-jev label --audit                       a queue of the random audit sample
    pytest-jev label --from-history 50             a queue of past changes
    pytest-jev label QUESTION --sample 40          a queue for one question
    """
    if same_meaning and not question_id:
        raise click.UsageError("give the question, as in: label QUESTION --same-meaning FINGERPRINT")
    if not verdict and (reason or evidence_hash or subject_id or item or severity):
        raise click.UsageError("give the question and the verdict, as in: label QUESTION pass --reason TEXT")
    if (
        sum(
            map(
                bool,
                (
                    verdict,
                    import_path,
                    kappa,
                    same_meaning,
                    audit or sample_size or history_count or export_path,
                ),
            )
        )
        > 1
    ):
        raise click.UsageError(
            "a verdict, a queue, --import, --kappa and --same-meaning are mutually exclusive"
        )
    check_inputs(project, log_paths)
    by = format_line(by or get_labeller_name(project))
    if verdict:
        target = find_target(project, log_paths, question_id, evidence_hash, subject_id, item)
        reason = complete_reason(reason, verdict)
        _store_label(
            project, target, Label(question_id, verdict, reason=reason, by=by, severity=severity or "")
        )
    elif same_meaning:
        path, count = confirm_meaning(project, log_paths, question_id, same_meaning.lower(), by)
        name = project.layout.format_path(path)
        click.echo(f"confirmed {format_count(count, 'label')} of {question_id}; commit {name}")
    elif import_path:
        _import_spreadsheet(project, import_path, log_paths, by)
    elif kappa:
        click.echo(describe_agreement(project))
    else:
        selection = _QueueSelection(question_id, log_paths, audit, sample_size or 0, history_count or 0)
        _process_queue(project, selection, export_path, by)


class _QueueSelection(Struct, frozen=True):
    question_id: str
    log_paths: Sequence[Path]
    audit: bool
    sample_size: int
    history_count: int

    @property
    def is_default(self) -> bool:
        return not (self.audit or self.sample_size or self.history_count)

    def build_queue(self, project: Project) -> list[Task]:
        question_id, log_paths = self.question_id, self.log_paths
        tasks = chain(
            queues.queue_audit(project, log_paths, question_id) if self.audit else (),
            queues.queue_history(project, question_id, self.history_count) if self.history_count else (),
            queues.queue_sample(project, log_paths, question_id, self.sample_size)
            if self.sample_size
            else (),
            queues.queue_held_items(project, log_paths, question_id) if self.is_default else (),
        )
        return list(queues.filter_unlabelled_tasks(project, tasks, per_change=self.is_default))


def _process_queue(project: Project, selection: _QueueSelection, export_path: Path | None, by: str) -> None:
    if selection.question_id and not find_question(project, selection.question_id):
        project.rules.get_question(selection.question_id)
    queue = selection.build_queue(project)
    reviews = queues.queue_reviews(project, selection.question_id)
    if selection.is_default and not export_path and (first := next(reviews, None)):
        prompt_for_labels(project, queue, by, chain([first], reviews))
    elif not queue and selection.audit:
        click.echo("No audited subject needs a label. The audit takes a tenth of the logs; add --log PATH.")
    elif not queue:
        click.echo("The queue is empty. Try --audit, --from-history N, --sample N, or --log with a CI log.")
    elif export_path:
        spreadsheet.export_tasks(project, queue, export_path)
        rows = format_count(len(queue), "row")
        click.echo(f"wrote {rows} to {export_path}; fill in verdict and reason, then --import")
    else:
        prompt_for_labels(project, queues.insert_repeats(project, queue, by), by)


def _store_label(project: Project, target: Target, label: Label) -> None:
    subject, label = target.subject, target.bind_label(label)
    path = project.layout.format_path(save_label(project, subject, label))
    name = describe_target(target)
    click.echo(format_line(f"labelled {label.question} {label.verdict} on {name}; commit {path}"))
    if not target.is_verified:
        click.echo(
            "No log or file has that question and evidence hash, so neither was checked. The label decides\n"
            "the item if both are as the run printed them. To store the evidence with it,\n"
            "download the run's log, and repeat this command with --log PATH."
        )
    elif not is_storable(subject):
        click.echo("The evidence is too large to store. The label decides the item; calibration excludes it.")
    _report_conflicts(project, [(subject, label)])


def _import_spreadsheet(project: Project, path: Path, log_paths: Sequence[Path], by: str) -> None:
    rows, index = spreadsheet.import_labels(project, path, log_paths, by), LabelIndex(project)
    saved: dict[tuple[str, ...], tuple[Subject, Label]] = {}
    for subject, label in rows:
        key = subject.id, label.question, label.evidence_hash, label.verdict, label.by
        is_stored = any(
            (other.verdict, other.by) == (label.verdict, label.by)
            and queues.covers_origin(other, label.origin)
            for other in index.find_related(subject, label)
        )
        if key not in saved and not is_stored:
            save_label(project, subject, label)
            saved[key] = subject, label
    duplicates = f" ({len(rows) - len(saved):,} stored already)" if len(saved) < len(rows) else ""
    directory = project.layout.format_path(project.layout.cases)
    click.echo(f"stored {format_count(len(saved), 'label')} in {directory}{duplicates}")
    _report_conflicts(Project(project.layout), list(saved.values()))


def _report_conflicts(project: Project, saved: Sequence[tuple[Subject, Label]]) -> None:
    """Print why a new label will not decide its item: an earlier wording, or an opposite label."""
    index, notices = LabelIndex(project), set()
    for subject, label in saved:
        question = project.rules.questions.get(label.question)
        if question and label.fingerprint and not index.wordings.is_equivalent(label.fingerprint, question):
            notices.add(describe_outdated(question.id, Wording(label.fingerprint)))
        for other in index.find_related(subject, label):
            if other.verdict not in ("", label.verdict):
                click.echo(
                    f"{label.question} is labelled {other.verdict} at {other.location}."
                    " A fail overrides a pass, so remove the wrong label."
                )
    for notice in sorted(notices):
        click.echo(notice)

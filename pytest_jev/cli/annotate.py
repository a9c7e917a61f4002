"""pytest-jev annotate"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import replace
from functools import cache

import click

from pytest_jev.banks.annotate import Annotator, Update, check_engine_is_real, select_banks
from pytest_jev.banks.backfill import Proposal, build_fields, build_proposals, select_candidates
from pytest_jev.banks.recovery import recover_bank
from pytest_jev.banks.rollback import check_clean_tree
from pytest_jev.banks.routing import get_no_grade_reason
from pytest_jev.cli.options import bank_option, budget_option, force_option, pass_project, write_option
from pytest_jev.core.serialization import format_count, format_line, format_value
from pytest_jev.core.subjects import Subject
from pytest_jev.judging.pipeline import Judge, JudgeOptions
from pytest_jev.parsers.project import Project
from pytest_jev.reports.outcomes import EXIT_NO_GRADE
from pytest_jev.reports.progress import track_progress
from pytest_jev.storage.budget import Budget


@click.command()
@write_option
@force_option
@click.option(
    "--list", "list_only", is_flag=True, help="Only list missing and stale evaluations; exit 1 if any."
)
@click.option("--all", "judge_all", is_flag=True, help="Also judge records whose evaluation is current.")
@click.option("--backfill", is_flag=True, help="Also fill expected fields that are empty or absent.")
@bank_option
@budget_option
@pass_project
def annotate(
    project: Project,
    write: bool,
    force: bool,
    list_only: bool,
    judge_all: bool,
    backfill: bool,
    bank: str,
    budget: Budget,
) -> None:
    """Write an `evaluation` entry into each record where it is missing or stale.

    The rest of each file is unchanged. Exits 11 if a record could not be written, as when a gating
    question got no grade.
    """
    errors: list[str] = []
    changed_count = 0
    banks = select_banks(project, bank)
    if write and not list_only:
        check_engine_is_real(project)
        for message in (message for name in banks for message in recover_bank(project, name)):
            click.echo(format_line(message), err=True)
    check_tree = cache(lambda: None if force else check_clean_tree(project))  # once, before the first write
    with Judge(project, JudgeOptions("annotate", budget=budget)) as judge:
        annotators = [Annotator(judge, name, backfill=backfill) for name in banks]
        if list_only:
            raise SystemExit(1 if _print_stale_records(annotators) else 0)
        if backfill:
            count = sum(_backfill_bank(each, check_tree if write else None, errors) for each in annotators)
            click.echo(f"{format_count(count, 'value')} {'supplied' if write else 'would be supplied'}.")
            if not write:  # the evaluations depend on the values
                annotators = []
        pending = {annotator: _build_updates(annotator, judge_all, errors) for annotator in annotators}
        if write and any(pending.values()):
            check_tree()
        for annotator, updates in pending.items():
            write_errors = annotator.write_evaluations(updates) if write else {}
            errors += write_errors.values()
            for record, evaluation in updates:
                if record.path not in write_errors:
                    changed_count += 1
                    flags = f" ({', '.join(evaluation.flags)})" if evaluation.flags else ""
                    location = f"{record.subject.id} at {annotator.locate_record(record)}"
                    click.echo(format_line(f"{evaluation.verdict}: {location}{flags}"))
    for error in dict.fromkeys(errors):
        click.echo(format_line(f"not written: {error}"), err=True)
    action = "changed" if write else "would change; add --write" if changed_count else "would change"
    summary = (
        f"{format_count(changed_count, 'evaluation')} {action}" if annotators else "Add --write to apply them"
    )
    click.echo(f"{summary}. {judge.usage}")
    raise SystemExit(EXIT_NO_GRADE if errors else 0)


def _backfill_bank(annotator: Annotator, check_tree: Callable[[], None] | None, errors: list[str]) -> int:
    """Print each proposal, write them unless `check_tree` is None, and return the number of values.

    A supplied value can enable a question with `when`, so the bank is read again after each write.
    """
    value_count, judge = 0, annotator.judge
    seen: set[tuple[str, str]] = set()  # record id and field
    judged_subjects: dict[str, Subject] = {}
    while records := [
        r for r in select_candidates(annotator) if judged_subjects.get(r.subject.id) != r.subject
    ]:
        by_record: dict[str, list[Proposal]] = defaultdict(list)
        results = track_progress(annotator.judge_records(records), len(records), "records")
        for record, judged in zip(records, results, strict=True):
            judged_subjects[id := record.subject.id] = record.subject
            for proposal in build_proposals(record, judged, judge.engine.model):
                if (id, proposal.field) not in seen:
                    seen.add((id, proposal.field))
                    by_record[id].append(proposal)
        groups = [group for group in by_record.values() if any(proposal.supplied for proposal in group)]
        write_errors = {}
        if check_tree and groups:
            check_tree()
            updates = ((g[0].record, build_fields(g[0].record, g, judge.log.run)) for g in groups)
            write_errors = annotator.write_records(updates)
            errors += write_errors.values()
        for proposal in (proposal for group in by_record.values() for proposal in group):
            record = proposal.record
            name = f"{proposal.field} of {record.subject.id} at {annotator.locate_record(record)}"
            if proposal.is_ungraded:
                errors.append(f"{name}: {proposal.reason}")
            elif not (supplied := proposal.supplied):
                click.echo(format_line(f"not supplied: {name}: {proposal.reason}"))
            elif record.path not in write_errors:
                value_count += 1
                value = f"{format_value(supplied.value)} (confidence {supplied.confidence:g})"
                click.echo(format_line(f"{'supplied' if check_tree else 'would supply'}: {name}: {value}"))
        if not (check_tree and groups):
            break
    return value_count


def _print_stale_records(annotators: Sequence[Annotator]) -> int:
    """Print each record whose evaluation is missing or stale, and return their count."""
    lines = [
        format_line(f"{reason}: {record.subject.id} at {annotator.locate_record(record)}")
        for annotator in annotators
        for record in annotator.read_records()
        if (reason := annotator.get_stale_reason(record))
    ]
    click.echo("\n".join([*lines, f"{format_count(len(lines), 'evaluation')} missing or stale"]))
    return len(lines)


def _build_updates(annotator: Annotator, judge_all: bool, errors: list[str]) -> list[Update]:
    """Return the evaluations that differ from the stored ones, and append to `errors` for skipped records."""
    records = []
    for record in annotator.read_records():
        if error := record.write_error or record.subject.error:
            errors.append(error)
        elif judge_all or annotator.get_stale_reason(record):
            records.append(record)
    updates: list[Update] = []
    results = track_progress(annotator.judge_records(records), len(records), "records")
    for record, judged in zip(records, results, strict=True):
        if reason := get_no_grade_reason(judged):  # the stored evaluation is kept
            errors.append(f"{record.subject.id} has no grade: {reason}")
            continue
        evaluation = annotator.build_evaluation(record, judged)
        if evaluation.incomplete and not annotator.get_stale_reason(record):
            continue  # with --all: the stored evaluation is current and has more answers
        if not record.evaluation or replace(record.evaluation, run=evaluation.run) != evaluation:
            updates.append((record, evaluation))
    return updates

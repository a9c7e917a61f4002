"""pytest-jev waive"""

from pathlib import Path

import click

from pytest_jev.cli.label_options import add_target_options, check_inputs, complete_reason, describe_target
from pytest_jev.cli.label_prompt import get_labeller_name
from pytest_jev.cli.options import pass_project
from pytest_jev.core.errors import InputError
from pytest_jev.core.records import WAIVED
from pytest_jev.core.serialization import format_line
from pytest_jev.core.verdicts import Verdict
from pytest_jev.judging.wordings import Wordings
from pytest_jev.labelling.case_writer import save_waiver
from pytest_jev.labelling.lookup import find_target
from pytest_jev.parsers.project import Project


@click.command()
@click.argument("question_id", metavar="QUESTION")
@add_target_options
@pass_project
def waive(
    project: Project,
    question_id: str,
    reason: str,
    by: str | None,
    evidence_hash: str,
    subject_id: str,
    item: str,
    log_paths: tuple[Path, ...],
) -> None:
    """Accept a finding that the judge got right.

    A waiver releases one fail or hold until its evidence changes. Calibration never sees it. Commit it.
    If the judge is wrong, use `pytest-jev label QUESTION pass` instead.
    """
    check_inputs(project, log_paths)
    target = find_target(project, log_paths, question_id, evidence_hash, subject_id, item)
    # With --state, the verdict in CI may differ from the one in the local log.
    if not evidence_hash and target.verdict not in (Verdict.FAIL, Verdict.HELD, WAIVED):
        fix = "only a fail or a hold can be waived"
        raise InputError(f'the last verdict of {question_id} is "{target.verdict}"; {fix}')
    question = project.rules.questions.get(question_id)
    if question and target.fingerprint and not Wordings(project).is_equivalent(target.fingerprint, question):
        raise InputError(f"{question_id} was reworded after it was judged; run `pytest -m jev` again")
    waiver = target.create_waiver(
        question_id, complete_reason(reason, "waive"), by or get_labeller_name(project)
    )
    path = project.layout.format_path(save_waiver(project, target.subject, waiver))
    click.echo(format_line(f"waived {question_id} on {describe_target(target)}; commit {path}"))
    if not target.is_verified:
        click.echo(
            "No log or file has that evidence hash. The waiver applies if it is as the run printed it."
        )

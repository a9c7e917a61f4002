"""pytest-jev doctor"""

import os
from collections.abc import Callable
from functools import partial

import click

from pytest_jev.cli.options import pass_project
from pytest_jev.core.errors import InputError
from pytest_jev.core.questions import FIXTURE
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.core.usage import format_dollars
from pytest_jev.engines.http import HttpEngine
from pytest_jev.judging.health_check import check_engine_health
from pytest_jev.judging.pipeline import Job, Judge, JudgeOptions
from pytest_jev.parsers.project import Project
from pytest_jev.settings import FAKE_ENGINE
from pytest_jev.sources.banks import complete_subject, list_required_fields, read_bank
from pytest_jev.sources.change import read_current_change
from pytest_jev.sources.commit_range import RangeOptions
from pytest_jev.sources.evidence_hook import list_hook_evidence_names


@click.command()
@click.option("--base", default="", metavar="REF", help="As pytest's --jev-base.")
@pass_project
def doctor(project: Project, base: str) -> None:
    """Check the files, the git range, the key and the model.

    Sends one small request, which contains no project data. Exits 1 if any check fails.
    """
    if not _run_check("files", lambda: _check_files(project)):
        raise SystemExit(1)
    with Judge(project, JudgeOptions("doctor")) as judge:
        results = [_run_check("thresholds", lambda: _check_thresholds(judge))]
        for bank in project.rules.banks:
            if bank != FIXTURE:
                results.append(
                    _run_check("bank" if bank else "change", partial(_check_subjects, judge, bank, base))
                )
        results.append(
            _run_check("key", lambda: _check_key(judge)) and _run_check("model", lambda: _check_model(judge))
        )
    raise SystemExit(int(not all(results)))


def _run_check(name: str, check: Callable[[], str]) -> bool:
    try:
        message, is_ok = check(), True
    except InputError as error:
        message, is_ok = str(error), False
    mark = click.style("ok     " if is_ok else "PROBLEM", fg="green" if is_ok else "red")
    click.echo(f"{mark} {name:10} {format_line(message)}")
    return is_ok


def _check_files(project: Project) -> str:
    if not project.rules.questions:
        directory = project.layout.format_path(project.layout.questions)
        raise InputError(f"there are no questions in {directory}/; run `pytest-jev init`")
    counts = {
        "question": project.rules.questions,
        "known-bad case": project.known_bad,
        "labelled case": [case for case in project.cases if case.labels],
    }
    return ", ".join(format_count(len(items), noun) for noun, items in counts.items())


def _check_thresholds(judge: Judge) -> str:
    rules = judge.rules
    for question in rules.questions.values():
        if reason := judge.staleness.get_stale_reason(question):
            raise InputError(f"{question.id}: {reason}")
    gates = [rule for rule in map(rules.get_rule, rules.questions.values()) if rule.gate]
    calibrated = sum(bool(rule.run) for rule in gates)
    return f"{format_count(len(gates), 'gating question')}, {calibrated} of them calibrated"


def _check_subjects(judge: Judge, bank: str, base: str) -> str:
    project = judge.project
    if bank:
        subjects = [record.subject for record in read_bank(project, bank)]
        summary = f"{bank} has {format_count(len(subjects), 'record')}"
    else:
        change = read_current_change(project, RangeOptions(base), os.environ)
        subjects, summary = [complete_subject(change.subject, project, bank)], change.range
    # Only pytest can run a conftest's hook, so the questions that require its evidence are skipped.
    hook_names = (
        set() if bank else list_hook_evidence_names(project.layout.root) - subjects[0].evidence.keys()
    )
    questions = [
        q for q in project.rules.list_questions(bank) if not hook_names.intersection(list_required_fields(q))
    ]
    token_counts = []
    for subject in subjects:
        prepared = judge.prepare_job(Job(subject, questions))
        errors = [query.error for queries in prepared.queries.values() for query in queries]
        for error in filter(None, (subject.error, *errors, *prepared.plan.refused.values())):
            raise InputError(f"{subject.id}: {error}" if bank and not subject.error else error)
        token_counts += [request.tokens for request in prepared.plan.requests]
    if subjects[0].skip_reason:
        return f"{summary}: {subjects[0].skip_reason}"
    price = judge.engine.price
    cost = "" if price is None else f", cost {format_dollars(sum(token_counts) * price)}"
    return (
        f"{summary}: {format_count(len(token_counts), 'request')}, about {sum(token_counts):,} tokens{cost}"
    )


def _check_key(judge: Judge) -> str:
    engine = judge.engine
    if not isinstance(engine, HttpEngine):
        return (
            "the fake engine needs none, and never gates"
            if engine.name == FAKE_ENGINE
            else "the embedded engine needs none"
        )
    if error := engine.get_configuration_error():
        raise InputError(error)
    return f"ready for the endpoint {engine.address}"


def _check_model(judge: Judge) -> str:
    exchange = check_engine_health(judge.engine)
    cost = "unknown" if exchange.reply.cost is None else format_dollars(exchange.reply.cost)
    return f"{exchange.reply.model} answered; round trip {exchange.latency:.2f} s, cost {cost}"

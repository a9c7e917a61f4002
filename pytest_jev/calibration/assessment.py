"""Assesses every question of a run, bank by bank, in the context of the earlier runs."""

from collections.abc import Callable, Mapping, Sequence
from copy import replace

from pytest_jev.calibration.budget import GateBudget
from pytest_jev.calibration.gate import assess_gate
from pytest_jev.calibration.observations import Observations
from pytest_jev.calibration.readiness import QuestionInput
from pytest_jev.core.questions import Question
from pytest_jev.core.thresholds import Rules, get_wording_hash
from pytest_jev.storage.run_records import CalibrationRun, GateReport, QuestionReport


def assess_questions(
    rules: Rules,
    observations: Mapping[str, Observations],
    previous_runs: Sequence[CalibrationRun],
    get_stale_reason: Callable[[Question], str],
) -> tuple[dict[str, QuestionReport], dict[str, GateReport]]:
    """Return the reports by question id, in the order of `observations`, and the gates by bank."""
    reports: dict[str, QuestionReport] = {}
    gates: dict[str, GateReport] = {}
    for bank in rules.banks:
        inputs = {
            each.id: _build_input(each, rules, observations[each.id], previous_runs, get_stale_reason(each))
            for each in map(rules.get_question, observations)
            if each.bank == bank
        }
        bank_reports, gate = assess_gate(inputs, GateBudget.from_thresholds(rules.thresholds))
        reports |= {key: replace(each, head=inputs[key].rule.head) for key, each in bank_reports.items()}
        gates |= {bank: gate} if gate else {}
    return {question_id: reports[question_id] for question_id in observations}, gates


def _build_input(
    question: Question,
    rules: Rules,
    observations: Observations,
    previous_runs: Sequence[CalibrationRun],
    stale_reason: str,
) -> QuestionInput:
    rule, fingerprint = rules.get_rule(question), rules.compute_fingerprint(question)
    earlier = [
        (run.name, run.questions[question.id]) for run in previous_runs if question.id in run.questions
    ]
    reworded = [
        report
        for _, report in earlier
        if get_wording_hash(report.fingerprint) != get_wording_hash(fingerprint)
    ]
    used = {key for report in reworded for row in report.rows for key in (row.name, row.evidence_hash)}
    # The proposal sets "on_hold: block", unless the question gates already with an explicit setting.
    settings = {**rules.thresholds.defaults, **rules.thresholds.written.get(question.id, {})}
    return QuestionInput(
        question=question,
        fingerprint=fingerprint,
        rule=rule,
        observations=observations,
        on_hold=rule.on_hold if rule.gate and "on_hold" in settings else "block",
        stale_reason=stale_reason,
        fitted_hashes={
            row.evidence_hash for name, report in earlier if name == rule.run for row in report.rows
        },
        reused_count=sum(
            not row.holdout and not used.isdisjoint((row.name, row.evidence_hash))
            for row in observations.rows
        ),
    )

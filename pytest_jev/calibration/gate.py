"""Assesses all questions about one kind of subject together, and reports on the gate that they form."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import replace
from math import ceil

from pytest_jev.calibration.budget import Candidate, GateBudget, GateFit, fit_gate, select_gate
from pytest_jev.calibration.fitting import fit_limits
from pytest_jev.calibration.intervals import ALPHA, compute_upper_bound
from pytest_jev.calibration.metrics import get_verdict, select_samples
from pytest_jev.calibration.readiness import QuestionInput, build_report
from pytest_jev.core.verdicts import Verdict
from pytest_jev.storage.run_records import (
    CaseRow,
    GateReport,
    QuestionReport,
    Readiness,
    SizeStratum,
    StatedBound,
)

_SIZE_STRATA = ((0, 20), (21, 200), (201, None))  # in changed lines


def assess_gate(
    inputs: Mapping[str, QuestionInput], budget: GateBudget
) -> tuple[dict[str, QuestionReport], GateReport | None]:
    """Return the report of each question, and that of the gate if any question is ready."""
    reports, candidates = {}, {}
    for question_id, source in inputs.items():
        rows, inapplicable_count = source.observations.rows, source.observations.inapplicable_count
        candidate = build_candidate(rows, source.question.type, source.risk, inapplicable_count)
        fitted = fit_gate({question_id: candidate}, budget).thresholds[question_id] if candidate else None
        reports[question_id] = build_report(source, fitted, budget)
        if candidate and reports[question_id].readiness is Readiness.READY:
            candidates[question_id] = candidate
    while True:
        fit, rejected = select_gate(candidates, budget)
        joint = {key: build_report(inputs[key], pair, budget) for key, pair in fit.thresholds.items()}
        # The shared fail thresholds are lower than a question's own, so it may now miss a known-bad case.
        faulty = {key: report for key, report in joint.items() if report.readiness is not Readiness.READY}
        if not faulty:
            break
        reports |= faulty
        candidates = {key: candidate for key, candidate in candidates.items() if key not in faulty}
    reports |= joint
    for question_id, extended in rejected.items():
        reason = _describe_excess(extended, budget)
        reports[question_id] = replace(
            reports[question_id], readiness=Readiness.REWRITE, reasons=[reason], is_over_budget=True
        )
    return _widen_bounds(reports), _build_gate_report(joint, fit, budget) if joint else None


def build_candidate(
    rows: Sequence[CaseRow], question_type: str, risk: float, inapplicable_count: int
) -> Candidate | None:
    """Return the input of the joint fit for one question, or None if it has no valid thresholds."""
    training = [row for row in rows if not row.holdout]
    limits = None
    if question_type != "code":
        limits = fit_limits(select_samples(training, good=True), select_samples(training, good=False), risk)
        if limits is None:
            return None
    sound = {key: row.mean_p for key, row in _iterate_sound_rows(training)}
    return Candidate(sound, len(sound) + inapplicable_count, limits)


def _widen_bounds(reports: Mapping[str, QuestionReport]) -> dict[str, QuestionReport]:
    """Divide alpha among all fitted questions, because readiness selects those with a favourable sample."""
    bounds = {key: each.bound for key, each in reports.items() if each.bound and each.type != "code"}
    widened = dict(reports)
    for question_id, bound in bounds.items() if len(bounds) > 1 else ():
        upper = round(compute_upper_bound(ceil(bound.count), bound.total, ALPHA / len(bounds)), 4)
        bound = replace(bound, upper=upper, question_count=len(bounds), single_upper=bound.upper)
        widened[question_id] = replace(reports[question_id], bound=bound)
    return widened


def _iterate_sound_rows(rows: Sequence[CaseRow]) -> Iterator[tuple[str, CaseRow]]:
    """Yield the good fitted rows, each with a key that is the same for one change under every question."""
    name_counts: Counter[str] = Counter()
    for row in rows:
        if row.good and not row.holdout:
            name_counts[row.name] += 1
            yield row.name + "'" * (name_counts[row.name] - 1), row


def _describe_excess(fit: GateFit, budget: GateBudget) -> str:
    verb, count, allowed = "fail", fit.fail_count, budget.count_allowed_fails(fit.case_count)
    setting = f"max_false_block ({budget.max_false_block:g})"
    if count <= allowed:
        verb, count, allowed = "hold", fit.hold_count, budget.count_allowed_holds(fit.case_count)
        setting = f"max_total_hold ({budget.max_total_hold:g})"
    counts = f"{round(count, 1):g} of {fit.case_count}"
    return f"with it, the gate would {verb} {counts} sound changes, and {setting} allows {allowed}"


def _build_gate_report(reports: Mapping[str, QuestionReport], fit: GateFit, budget: GateBudget) -> GateReport:
    fails, holds = (
        StatedBound(
            round(count, 4), fit.case_count, round(compute_upper_bound(ceil(count), fit.case_count), 4)
        )
        for count in (fit.fail_count, fit.hold_count)
    )
    return GateReport(
        questions=sorted(reports),
        max_false_block=budget.max_false_block,
        max_total_hold=budget.max_total_hold,
        fails=fails,
        holds=holds,
        strata=_count_strata(reports),
    )


def _count_strata(reports: Mapping[str, QuestionReport]) -> list[SizeStratum]:
    sizes: dict[str, int] = {}
    verdicts: dict[str, set[Verdict]] = {}
    for report in reports.values():
        for key, row in _iterate_sound_rows(report.rows):
            sizes[key] = row.diff_size
            verdicts.setdefault(key, set()).add(get_verdict(row.mean_p, report.thresholds))
    strata = []
    for low, high in _SIZE_STRATA if any(sizes.values()) else ():
        members = [verdicts[key] for key, size in sizes.items() if low <= size <= (high or size)]
        fail_count = sum(Verdict.FAIL in each for each in members)
        hold_count = sum(Verdict.HELD in each and Verdict.FAIL not in each for each in members)
        strata.append(SizeStratum(low, high, len(members), fail_count, hold_count))
    return strata

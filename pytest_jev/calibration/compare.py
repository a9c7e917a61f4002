"""Compares two runs on their common cases: two models, two engines or two wordings."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import asdict

from pytest_jev.calibration.metrics import compare_predictions, get_verdict, is_predicted_good
from pytest_jev.core.serialization import format_line
from pytest_jev.storage.run_records import (
    CalibrationRun,
    CaseRow,
    Comparison,
    Flip,
    QuestionComparison,
    QuestionReport,
)


def compare_runs(old: CalibrationRun, new: CalibrationRun) -> dict[str, QuestionComparison]:
    """Compare by question id. Each run uses its own thresholds, and both use the labels of `new`."""
    comparisons = {
        question_id: _compare_reports(old.questions[question_id], report)
        for question_id, report in new.questions.items()
        if question_id in old.questions
    }
    return {question_id: each for question_id, each in comparisons.items() if each.cases}


def describe_comparison(comparison: Comparison) -> str:
    correct = f"{comparison.old_right} then {comparison.new_right} of {comparison.cases} right"
    caught = f"{comparison.old_caught} then {comparison.new_caught} of {comparison.bad} bad ones caught"
    changes = f"fixes {len(comparison.fixes)}, breaks {len(comparison.breaks)}"
    return f"{correct}, {caught}; {changes}, McNemar p = {comparison.p_value:.2g}"


def format_flips(comparison: QuestionComparison) -> list[str]:
    return [
        format_line(f"{flip.case} ({flip.label}): {flip.old} -> {flip.new}") for flip in comparison.flipped
    ]


def _compare_reports(old: QuestionReport, new: QuestionReport) -> QuestionComparison:
    predictions, flips = [], []
    for old_row, row in _match_rows(old, new):
        predictions.append(
            (row, is_predicted_good(old_row, old.thresholds), is_predicted_good(row, new.thresholds))
        )
        before, after = get_verdict(old_row.mean_p, old.thresholds), get_verdict(row.mean_p, new.thresholds)
        if before != after:
            flips.append(Flip(row.name, "good" if row.good else "bad", before.value, after.value))
    return QuestionComparison(**asdict(compare_predictions(predictions)), flipped=flips)


def _match_rows(old: QuestionReport, new: QuestionReport) -> Iterator[tuple[CaseRow, CaseRow]]:
    """Match rows by evidence hash, or by unique name if a new wording reads different evidence."""
    by_hash = {row.evidence_hash: row for row in old.rows}
    by_name = {}
    if old.fingerprint != new.fingerprint and not any(row.evidence_hash in by_hash for row in new.rows):
        name_counts = Counter(row.name for row in (*old.rows, *new.rows))
        by_name = {row.name: row for row in old.rows if name_counts[row.name] == 2}
    for row in new.rows:
        if old_row := by_hash.get(row.evidence_hash) or by_name.get(row.name):
            yield old_row, row

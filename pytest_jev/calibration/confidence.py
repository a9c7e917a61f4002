"""Agreement by confidence floor: the effect of each `min_confidence` on a bank's labelled records."""

from collections.abc import Sequence

from msgspec import Struct

from pytest_jev.calibration.metrics import is_predicted_good
from pytest_jev.core.verdicts import Verdict, classify_probability
from pytest_jev.storage.run_records import CaseRow, QuestionReport, ThresholdPair

FLOORS = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9)


class FloorRow(Struct, frozen=True):
    floor: float
    confident_count: int  # the cases whose confidence reaches `floor`
    agreement_count: int  # those of them on which the judge agrees with the label
    revision_count: int  # fails whose confidence reaches `floor`
    revision_good_count: int
    person_count: int  # holds, and fails whose confidence is below `floor`
    person_good_count: int

    @property
    def agreement(self) -> float | None:
        return self.agreement_count / self.confident_count if self.confident_count else None


def tabulate_floors(report: QuestionReport) -> list[FloorRow]:
    """Return a row per floor, at the report's thresholds, or none if its cases have no confidence."""
    rows = [row for row in report.rows if row.confidence is not None and row.samples]
    return [_count_cases(rows, report.thresholds, floor) for floor in FLOORS] if rows else []


def format_floors(report: QuestionReport) -> list[str]:
    """Return a line for the terminal per floor, omitting one whose counts equal those of the floor below."""
    lines: dict[str, float] = {}
    for row in tabulate_floors(report):
        agreement = f"agreement {row.agreement_count}/{row.confident_count}"
        revision = f"{row.revision_count} to revision ({row.revision_good_count} good)"
        person = f"{row.person_count} to a person ({row.person_good_count} good)"
        lines.setdefault(f"{agreement}, {revision}, {person}", row.floor)
    return [f"confidence floor {floor:g}: {counts}" for counts, floor in lines.items()]


def _count_cases(rows: Sequence[CaseRow], thresholds: ThresholdPair, floor: float) -> FloorRow:
    agreements, revision, person = [], [], []
    for row in rows:
        if is_confident := (row.confidence or 0.0) >= floor:
            agreements.append(is_predicted_good(row, thresholds) == row.good)
        bounds = thresholds.pass_threshold, thresholds.fail_threshold
        verdicts = {classify_probability(p, *bounds) for p in row.samples}
        if verdicts == {Verdict.FAIL} and is_confident:
            revision.append(row.good)
        elif verdicts != {Verdict.PASS}:  # repeats that disagree are held
            person.append(row.good)
    return FloorRow(
        floor, len(agreements), sum(agreements), len(revision), sum(revision), len(person), sum(person)
    )

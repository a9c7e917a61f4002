"""Decides the next step for a judged record. `revise` follows it, and the review table displays it."""

from enum import StrEnum

from msgspec import Struct

from pytest_jev.core.serialization import format_value
from pytest_jev.core.verdicts import Result, Verdict
from pytest_jev.judging.records import JudgedSubject
from pytest_jev.sources.banks import Record

DEFAULT_MAX_PASSES = 2
_FALSE_VALUES = ("", "false", "no", "n", "0", "0.0", "null", "off")


class Step(StrEnum):
    REVISE = "revise"
    PERSON = "person"
    ESCALATED = "escalated"
    BACKFILL = "backfill"


class Route(Struct, frozen=True):
    step: Step
    reason: str = ""


class Router(Struct, frozen=True):
    max_passes: int = DEFAULT_MAX_PASSES
    include_advisory: bool = False

    def route_record(self, record: Record, judged: JudgedSubject) -> Route | None:
        """Return the next step for `record`, or None if it neither failed nor is held."""
        results = list_results(judged)
        flagged = [result for result in results if result.verdict in (Verdict.FAIL, Verdict.HELD)]
        if not flagged:
            return None
        if reason := record.write_error or get_no_grade_reason(judged):
            return Route(Step.PERSON, f"cannot be revised ({reason})")
        if not any(map(self.is_actionable, flagged)):
            if any(result.query.is_supplied for result in flagged):
                return Route(Step.BACKFILL, "disagrees with a supplied value (see `annotate --backfill`)")
            if any(result.verdict is Verdict.FAIL for result in flagged):
                return Route(
                    Step.PERSON, "failed only advisory, uncalibrated questions (see --include-advisory)"
                )
            return Route(Step.PERSON, "held, so for a person (`pytest-jev label`)")
        if is_locked(record):
            return Route(Step.PERSON, "refused, as it is locked or final")
        if record.is_escalated or record.revision_passes >= self.max_passes:
            return Route(Step.ESCALATED, f"escalated to a person after pass {record.revision_passes}")
        return Route(Step.REVISE)

    def is_actionable(self, result: Result) -> bool:
        """Return whether `result` is a fail to send. An advisory one needs a calibration or a label."""
        is_trusted = result.rule.gate or result.rule.run or result.label or self.include_advisory
        return result.verdict is Verdict.FAIL and bool(is_trusted) and not result.query.is_supplied


def list_results(judged: JudgedSubject) -> list[Result]:
    return [result for results in judged.results.values() for result in results]


def get_no_grade_reason(judged: JudgedSubject) -> str:
    """Return the reason of a no grade that blocks, or of any no grade if nothing was answered, or ""."""
    results = list_results(judged)
    has_answer = any(result.answer for result in results)
    ungraded = (result for result in results if result.verdict is Verdict.NO_GRADE)
    return next((result.reason for result in ungraded if result.blocks or not has_answer), "")


def is_locked(record: Record) -> bool:
    evidence = record.subject.evidence
    names = (name for name in evidence if name.lower() in ("locked", "final", "status"))
    values = {name.lower(): format_value(evidence[name]).strip().lower() for name in names}
    is_flagged = any(values.get(name, "") not in _FALSE_VALUES for name in ("locked", "final"))
    return is_flagged or values.get("status") in ("locked", "final")

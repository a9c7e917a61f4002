"""Subjects whose correct verdict is known: labelled cases and known-bad cases."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated

from msgspec import Struct

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.keys import Key, NonEmptyTexts
from pytest_jev.core.questions import match_option
from pytest_jev.core.subjects import Subject

SEVERITIES = ("minor", "major", "critical")
VERDICTS = ("pass", "fail")


class Origin(StrEnum):
    """How a labelled subject was selected."""

    HISTORY = "history"
    AUDIT = "audit"
    HOLD = "hold"
    FAILURE = "failure"
    STRATIFIED = "stratified"
    BACKTEST = "backtest"
    INJECTED = "injected"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Label:
    question: Annotated[str, Key("The question's id.")]
    verdict: Annotated[str, Key("Whether the subject is acceptable.", choices=VERDICTS)] = ""
    answer: Annotated[str, Key("The correct answer, which implies the verdict.")] = ""
    reason: Annotated[str, Key("The reason for the label.")] = ""
    by: Annotated[str, Key("Who gave the label.")] = ""
    date: Annotated[str, Key("The date of the label, such as 2027-01-02.")] = ""
    severity: Annotated[str, Key("The severity of the flaw.", choices=SEVERITIES)] = ""
    item: Annotated[str, Key("Under for_each: the element's key, or its position from 1.")] = ""
    evidence_hash: Annotated[str, Key("The hash of the labelled evidence.", name="state")] = ""
    log_id: Annotated[str, Key("The id of the log record that was labelled.", name="log")] = ""
    repeat: Annotated[bool, Key("A blind repeat, which only measures agreement.")] = False
    fingerprint: Annotated[str, Key("The question's fingerprint when it was labelled.")] = ""
    wording: Annotated[str, Key("The question's text when it was labelled.")] = ""
    change: Annotated[str, Key("The signature of the labelled change, if the case has no diff.")] = ""
    origin: Annotated[str, Key("How the subject was selected.", choices=[each.value for each in Origin])] = ""
    location: SourceLocation | None = field(default=None, compare=False)

    @property
    def is_representative(self) -> bool:
        """Whether calibration may fit and count it. A selection by verdict or by p biases every rate."""
        return self.origin not in (Origin.HOLD, Origin.FAILURE, Origin.STRATIFIED, Origin.BACKTEST)

    def is_good(self, options: tuple[str, ...], acceptable: Collection[str]) -> bool:
        if self.verdict:
            return self.verdict == "pass"
        option = match_option(self.answer, options)
        if option is None:
            fix = f"use one of {', '.join(options)}, or give a verdict"
            raise InputError(f'"{self.answer}" is no answer to {self.question}; {fix}', self.location)
        return option in acceptable


class Waiver(Struct, frozen=True):
    """A person's acceptance of a correct fail or hold. It has no subject, and calibration ignores it."""

    question: Annotated[str, Key("The question's id.")]
    reason: Annotated[str, Key("Why the finding is accepted.")]
    evidence_hash: Annotated[str, Key("The hash of the waived evidence.", name="state")]
    by: Annotated[str, Key("Who gave the waiver.")] = ""
    date: Annotated[str, Key("The date of the waiver.")] = ""
    item: Annotated[str, Key("Under for_each: the element's key, or its position from 1.")] = ""
    log_id: Annotated[str, Key("The id of the log record that was waived.", name="log")] = ""
    fingerprint: Annotated[str, Key("The question's fingerprint when it was waived.")] = ""
    change: Annotated[str, Key("The signature of the change, if the question does not read the diff.")] = ""


class Confirmation(Struct, frozen=True):
    """A person's statement that two fingerprints of a question have the same meaning."""

    question: Annotated[str, Key("The question's id.")]
    old: Annotated[str, Key("The earlier fingerprint.")]
    new: Annotated[str, Key("The later fingerprint.")]
    by: Annotated[str, Key("Who confirmed it.")] = ""
    date: Annotated[str, Key("The date of the confirmation.")] = ""


class Case(Struct, frozen=True):
    subject: Subject
    location: SourceLocation
    labels: Annotated[tuple[Label, ...], Key("The verdicts that people gave.")] = ()
    holdout: Annotated[bool, Key("Validate thresholds on this case instead of fitting them to it.")] = False
    baseline: Annotated[
        Mapping[str, str], Key("The old judge's verdicts, by question.", choices=VERDICTS)
    ] = {}
    same_meaning: Annotated[
        tuple[Confirmation, ...], Key("Written by `pytest-jev label --same-meaning`.")
    ] = ()
    inject: Annotated[bool, Key("A flaw to insert into the changes of --jev-history.")] = False
    waivers: Annotated[tuple[Waiver, ...], Key("Written by `pytest-jev waive`.")] = ()


class KnownBad(Struct, frozen=True):
    subject: Subject
    location: SourceLocation
    must_fail: Annotated[NonEmptyTexts, Key("The ids of the questions that must fail this subject.")]
    reason: Annotated[str, Key("The flaw in the subject.")] = ""
    fixed: Subject | None = None

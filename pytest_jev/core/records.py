"""The records that the log stores and that reports display.

Stored format: the encoded names and the order of the fields of `LogRecord` and of the records in it.
A field that is `UNSET`, which is falsy, is omitted from the log.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from pytest_jev.core.cases import Origin
from pytest_jev.core.locations import FlawLocation
from pytest_jev.core.verdicts import ReasonCode, Verdict, classify_probability

JUDGING_MODES = ("gate", "shadow", "api", "annotate", "revise")  # not calibration or known-bad cases
EXPORT_MODE = "sheet"
WAIVED = "waived"
RECORDED = "recorded"  # displayed in place of the pass of a question with `expect: any`
SUPPLIED = "supplied"  # displayed in place of a proposal that equals the backfilled value

type Status = Literal["failed", "error", "xfailed", "passed", "skipped"]
type Probability = Annotated[float, Meta(ge=0, le=1)]
type Amount = Annotated[float, Meta(ge=0, lt=1e15)]
type Count = Annotated[int, Meta(ge=0, lt=10**15)]


class ResultRecord(Struct, frozen=True, kw_only=True, gc=False):
    """The result of one query. A spreadsheet export stores only the fields that identify the query."""

    question_id: str = field(name="question")
    item: str
    type: str = ""
    fingerprint: str = ""
    evidence_hash: str = field(name="state")
    verdict: str  # the value of a `Verdict`; empty in a spreadsheet export
    p: Probability | None = None
    pass_threshold: float = field(default=0.0, name="pass")
    fail_threshold: float = field(default=0.0, name="fail")
    calibration_run: str = field(default="", name="calibration")
    gate: bool = False
    blocks: bool = False
    selected_option: str = field(default="", name="landed")
    confidence: float | None = None
    reason: str
    reason_code: ReasonCode | UnsetType = UNSET
    expected: str | UnsetType = UNSET  # the options that the record's own field accepts
    labelled_by: str | UnsetType = field(default=UNSET, name="by")
    locations: tuple[FlawLocation, ...] | UnsetType = UNSET
    hunk_counts: tuple[int, int] | UnsetType = field(default=UNSET, name="hunks")  # read, and in the diff
    help: str | UnsetType = UNSET  # only of a fail or a hold
    log_id: str | UnsetType = field(default=UNSET, name="log")  # in a spreadsheet export: the judging record
    origin: str | UnsetType = UNSET  # in a spreadsheet export: of its queue
    waived_by: str | UnsetType = UNSET
    judged_verdict: str | UnsetType = UNSET  # the verdict that a label or a waiver replaced
    is_recorded: bool | UnsetType = field(default=UNSET, name="recorded")  # a pass of `expect: any`
    is_supplied: bool | UnsetType = field(default=UNSET, name="supplied")  # its expected value is backfilled

    @property
    def outcome(self) -> str:
        """The verdict to display: a waived fail or hold is stored as a pass."""
        if self.is_supplied and self.verdict == Verdict.PROPOSED:
            return SUPPLIED
        return WAIVED if self.waived_by else RECORDED if self.is_recorded else self.verdict

    @property
    def original_verdict(self) -> str:
        """The judge's own verdict. The logs of 0.1 do not store it, so it is derived from p."""
        if self.judged_verdict or not self.labelled_by:
            return self.judged_verdict or self.verdict
        if self.p is None:
            return Verdict.NO_GRADE
        return classify_probability(self.p, self.pass_threshold, self.fail_threshold)

    @property
    def label_origin(self) -> str:
        """The origin of a label that is given in response to this result."""
        if self.original_verdict in (Verdict.HELD, Verdict.NO_GRADE):
            return Origin.HOLD
        return Origin.FAILURE if self.original_verdict == Verdict.FAIL else self.origin or ""

    @property
    def needs_review(self) -> bool:
        """Whether a label could decide this result."""
        if not self.evidence_hash or self.labelled_by:
            return False
        if self.verdict == Verdict.NO_GRADE:  # the logs of 0.1 have no reason codes
            return self.reason_code is ReasonCode.TOO_LARGE or "have a person label it" in self.reason
        return self.verdict in (Verdict.HELD, Verdict.FAIL)


class AnswerRecord(Struct, frozen=True, gc=False):
    """Either `probabilities` and `confidence`, or the reason that there is no grade."""

    probabilities: Mapping[str, float] | UnsetType = UNSET
    confidence: float | UnsetType | None = UNSET
    no_grade_reason: str | UnsetType = field(default=UNSET, name="no_grade")


class RequestRecord(Struct, frozen=True, kw_only=True, gc=False):
    evidence_hash: str = field(default="", name="state")
    part: str = ""
    repeat: int = 0
    served_model: str = field(name="served")
    request_id: str = ""
    cached: bool
    attempts: Count  # 0 if the request was not sent
    latency: Amount
    tokens: Count
    cost: Amount | None
    error: str = field(name="failure")
    answers: Mapping[str, AnswerRecord] = {}
    locating_round: int | UnsetType = field(
        default=UNSET, name="locate"
    )  # from 1; such a request decides no verdict


class RevisionRecord(Struct, frozen=True):
    """One pass of `pytest-jev revise` over one bank record."""

    pass_number: int = field(name="pass")
    p_before: float | None = field(name="before")
    p_after: float | None = field(name="after")
    verdict: str


class LogRecord(Struct, frozen=True, kw_only=True):
    """One line of the log. `Log.append` sets the first four fields."""

    version: int = 0
    id: str = ""
    run: str = ""
    time: str = ""
    mode: str
    engine: str | UnsetType = UNSET
    model: str | UnsetType = UNSET
    rules_version: str | UnsetType = field(default=UNSET, name="rules")
    subject_id: str = field(name="subject")
    bank: str = ""
    request: RequestRecord | None = None
    results: Sequence[ResultRecord]
    omitted_files: Mapping[str, str] | UnsetType = field(default=UNSET, name="left_out")
    evidence: Mapping[str, Any] | UnsetType = UNSET  # of `JsonValue`, which msgspec cannot decode
    secret_hashes: Mapping[str, str] | UnsetType = UNSET
    revision: RevisionRecord | UnsetType = UNSET
    evidence_from: str | UnsetType = UNSET  # the id of the record that stores `evidence` and `secret_hashes`
    is_assertion: bool | UnsetType = field(default=UNSET, name="asserted")  # of `check`, not of `ask`


class ReportEntry(Struct, frozen=True, gc=False):
    """A result, with the context that a report displays beside it."""

    result: ResultRecord
    subject_id: str
    bank: str
    text: str  # the question, on one line
    served_model: str = ""
    probabilities: Mapping[str, float] | None = None
    records_only: bool = False  # the question has `expect: any`
    accepts_commands: bool = False  # the run reads the `/jev` commands of a pull request
    # The runner sets the remaining fields.
    is_fixed_case: bool | None = None  # None unless the subject is a known-bad case or its fixed version
    path: str = ""  # of the test item, relative to the root directory
    line: int = 1
    status: Status = "passed"
    exit_code: int = 0


def select_worst_verdict(results: Iterable[ResultRecord]) -> Verdict:
    verdicts = {result.verdict for result in results}
    return next((verdict for verdict in Verdict if verdict in verdicts), Verdict.SKIPPED)

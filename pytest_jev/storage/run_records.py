"""The stored format of a calibration run. `field(name=...)` gives the stored key where it differs."""

from enum import StrEnum

from msgspec import Struct, field

from pytest_jev.core.answers import round_probability


class Readiness(StrEnum):
    READY = "ready"
    REWRITE = "rewrite"
    KEEP_OLD = "keep-old"
    UNKNOWN = ""  # too few labels, or too few answers


class ThresholdPair(Struct, frozen=True):
    pass_threshold: float = field(name="pass")
    fail_threshold: float = field(name="fail")

    def __str__(self) -> str:
        return f"pass >= {self.pass_threshold:g}, fail < {self.fail_threshold:g}"


class CurrentThresholds(ThresholdPair, frozen=True):
    """The entry of a question in the thresholds file at the time of the run."""

    gate: bool
    run: str


class AnswerRow(Struct, frozen=True, omit_defaults=True):
    """The answers to one question about one subject."""

    evidence_hash: str = field(name="state")
    samples: list[float] = field(name="p")  # p at each repeat that was answered
    selected_option: str = field(name="landed")
    confidence: float | None = None

    @property
    def mean_p(self) -> float:
        return round_probability(sum(self.samples) / len(self.samples))


class CaseRow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A labelled or known-bad case, with the fields of its `AnswerRow`."""

    case: str
    good: bool
    item: str = ""
    expected: str = ""
    holdout: bool = False
    severity: str = ""
    baseline: str = ""
    reason: str = ""
    origin: str = ""  # that of its label, or "merged" for a change that is presumed good
    is_reviewed: bool = field(name="reviewed", default=False)  # a merged change that has a label
    diff_size: int = field(name="size", default=0)  # in changed lines
    evidence_hash: str = field(name="state")
    samples: list[float] = field(name="p")
    selected_option: str = field(name="landed")
    confidence: float | None = None
    error: str = field(name="why", default="")  # set if `samples` is empty

    @property
    def name(self) -> str:
        return f"{self.case}[{self.item}]" if self.item else self.case

    @property
    def mean_p(self) -> float:
        return round_probability(sum(self.samples) / len(self.samples))


class ExcludedCase(Struct, frozen=True, kw_only=True, omit_defaults=True):
    case: str
    good: bool | None = None
    severity: str = ""
    reason: str = field(name="why")


class Rate(Struct, frozen=True):
    count: float = field(name="k")  # averaged over repeats, so it may be fractional
    total: int = field(name="n")
    rate: float | None
    low: float  # `low` and `high` are a two-sided 95% interval
    high: float
    anytime: float

    def __str__(self) -> str:
        return f"{round(self.count, 1):g} of {self.total}"


class ErrorRates(Struct, frozen=True):
    agreement: Rate
    false_passes: Rate
    false_fails: Rate
    good_held: Rate
    bad_held: Rate
    held: Rate


class ReliabilityBin(Struct, frozen=True):
    p: float
    good_share: float = field(name="good")
    case_count: int = field(name="n")


class Metrics(ErrorRates, frozen=True):
    auroc: float | None = None
    brier: float | None = None
    calibration_error: float | None = None
    reliability: list[ReliabilityBin] = []


class Stability(Struct, frozen=True):
    repeated: int
    variance: float | None
    flipped_cases: int
    flip_rate: float


class ThresholdCost(ThresholdPair, frozen=True):
    blocked: float
    blocked_good: float
    held: float
    held_good: float
    false_passes: float


class Confusion(Struct, frozen=True):
    expected: str
    selected_option: str = field(name="landed")
    case_count: int = field(name="n")


class Miss(Struct, frozen=True, kw_only=True, omit_defaults=True):
    case: str
    item: str = ""
    good: bool
    reason: str = ""
    severity: str = ""
    holdout: bool = False
    p: float  # the least favourable repeat

    @property
    def name(self) -> str:
        return f"{self.case}[{self.item}]" if self.item else self.case


class Flip(Struct, frozen=True):
    case: str
    label: str
    old: str
    new: str


class Comparison(Struct, frozen=True, omit_defaults=True):
    """Two judges on the same cases. Only the new one is right on `fixes`, only the old one on `breaks`."""

    cases: int
    old_right: int
    new_right: int
    bad: int
    old_caught: int
    new_caught: int
    fixes: list[str]
    breaks: list[str]
    p_value: float


class QuestionComparison(Comparison, frozen=True):
    flipped: list[Flip]


class RunComparison(Struct, frozen=True):
    run: str
    model: str
    questions: dict[str, QuestionComparison]


class Separation(Struct, frozen=True):
    """How far p falls from the original subjects to their mutated copies."""

    pair_count: int = field(name="pairs")
    original_p: float | None = field(name="clean")
    mutated_p: float | None = field(name="spoiled")
    mean_drop: float | None = field(name="separation")
    drop_count: int = field(name="moved")
    rise_count: int = field(name="rose")
    is_sensitive: bool = field(name="moves")


class ControlReport(Separation, frozen=True):
    control: str
    rows: list[AnswerRow]


class MissingCases(Struct, frozen=True):
    good: int
    bad: int


class StatedBound(Struct, frozen=True, omit_defaults=True):
    count: float = field(name="k")
    total: int = field(name="n")
    upper: float  # one-sided, at 95% confidence
    question_count: int = field(name="questions", default=1)  # `upper` holds for this many questions at once
    single_upper: float | None = None  # the bound if only this question had been fitted

    def __str__(self) -> str:
        return f"{round(self.count, 1):g} of {self.total}"


class QuestionReport(Struct, frozen=True, kw_only=True, omit_defaults=True):
    text: str
    type: str
    fingerprint: str
    readiness: Readiness = field(name="state")
    reasons: list[str]
    error: str
    recheck_failures: list[str] = field(name="broken")
    risk: float
    on_hold: str
    good_count: int = field(name="good")
    bad_count: int = field(name="bad")
    missing_cases: MissingCases = field(name="needs")
    fitted: ThresholdPair | None = field(name="lines")
    current: CurrentThresholds = field(name="present")
    bound: StatedBound | None = None  # on the bad cases that would merge
    is_over_budget: bool = field(name="over_budget", default=False)  # and for no other reason not ready
    merged_count: int = field(name="merged", default=0)
    inapplicable_count: int = field(name="not_applicable", default=0)  # of the merged changes
    injected_count: int = field(name="injected", default=0)  # of the bad cases
    injection_source: str = field(name="injected_from", default="")
    reused_count: int = field(name="reused", default=0)
    max_diff_size: int = field(name="max_size", default=0)
    head: str = ""  # the id of the project's own head that gave the answers
    metrics: Metrics = field(name="figures")
    holdout: ErrorRates | None
    recheck: ErrorRates | None
    audit: ErrorRates | None = None  # of the audit cases since the fit, at the current thresholds
    stability: Stability
    costs: list[ThresholdCost]
    confusions: list[Confusion]
    misses: list[Miss]
    baseline: Comparison | None
    control: ControlReport | None
    known_bad: list[CaseRow]
    unanswered: list[ExcludedCase]
    excluded: list[ExcludedCase] = field(name="left_out")
    regression: list[CaseRow] = []
    rows: list[CaseRow]

    @property
    def thresholds(self) -> ThresholdPair:
        """The thresholds at which `metrics` were computed."""
        return self.fitted or self.current

    @property
    def answers(self) -> list[AnswerRow | CaseRow]:
        return [*(self.control.rows if self.control else ()), *self.regression, *self.rows, *self.known_bad]


class SizeStratum(Struct, frozen=True):
    min_size: int
    max_size: int | None
    case_count: int = field(name="n")
    fail_count: int = field(name="failed")
    hold_count: int = field(name="held")

    @property
    def name(self) -> str:
        return f"{self.min_size}-{self.max_size}" if self.max_size else f"over {self.min_size - 1}"


class GateReport(Struct, frozen=True, kw_only=True):
    """The effect of the ready questions, together, on the good cases."""

    questions: list[str]
    max_false_block: float
    max_total_hold: float
    fails: StatedBound
    holds: StatedBound
    strata: list[SizeStratum]


class BacktestFinding(Struct, frozen=True, kw_only=True):
    question: str
    verdict: str
    p: float | None
    label: str = ""  # pass or fail, if the change has one for this question
    locations: list[str] = []


class StoppedChange(Struct, frozen=True):
    commit: str
    title: str
    verdict: str
    findings: list[BacktestFinding]


class HistoryReport(Struct, frozen=True, kw_only=True):
    tip: str  # the newest commit; with `count`, it identifies the changes
    count: int
    pull_request_count: int = field(name="pull_requests")  # changes whose text came from the hosting service
    notes: list[str]
    review_count: int = field(name="reviews")
    backtest: list[StoppedChange]

    def get_locations(self, commit: str, question_id: str) -> list[str]:
        findings = (
            finding for change in self.backtest if change.commit == commit for finding in change.findings
        )
        return next((finding.locations for finding in findings if finding.question == question_id), [])


class CalibrationRun(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str = field(name="run")
    time: str
    engine: str
    model: str
    repeats: int
    offline: bool
    case_count: int = field(name="cases")
    usage: str
    unknown_questions: list[str] = field(name="ignored")  # named by labels, but not defined
    previous: RunComparison | None = field(name="against")
    gates: dict[str, GateReport] = {}  # by bank; the empty name is the change
    history: HistoryReport | None = None
    questions: dict[str, QuestionReport]


class QuestionHeader(Struct, frozen=True):
    fingerprint: str = ""
    merged_count: int = field(name="merged", default=0)
    max_diff_size: int = field(name="max_size", default=0)
    head: str = ""  # the id of the project's own head that gave the answers


class RunHeader(Struct, frozen=True):
    """The part of a `CalibrationRun` that the gate reads to detect stale thresholds."""

    engine: str
    model: str
    questions: dict[str, QuestionHeader]

    def get_question(self, question_id: str) -> QuestionHeader:
        return self.questions.get(question_id, QuestionHeader())

    def get_fingerprint(self, question_id: str) -> str:
        return self.get_question(question_id).fingerprint

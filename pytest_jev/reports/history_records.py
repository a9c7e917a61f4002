"""The report over many runs. The encoded names and the order of the fields are its JSON format."""

from msgspec import Struct, field


class Finding(Struct, frozen=True):
    """A result that failed or blocks."""

    question: str
    item: str
    verdict: str
    reason: str
    evidence_hash: str = field(name="state")
    p: float | None
    blocks: bool


class FailedSubject(Struct, frozen=True):
    subject: str
    title: str
    time: str
    mode: str
    findings: list[Finding]


class Outcomes(Struct, frozen=True):
    """Counts of subjects. All but `blocked` are by the worst verdict, advisory questions included."""

    subjects: int
    blocked: int
    failed: int
    no_grade: int
    held: int
    held_verdicts: int  # of all the subjects, as a run's summary counts them


class Month(Struct, frozen=True):
    month: str
    subjects: int
    held: int
    flag: str  # zero, rise or empty


class Distribution(Struct, frozen=True):
    verdicts: dict[str, int]
    selected_options: dict[str, int] = field(name="landed")
    mean_p: float | None


class QuestionSummary(Distribution, frozen=True):
    flat_notice: str = field(name="flat")
    wording_count: int = field(name="wordings")
    histogram: list[int]
    groups: dict[str, Distribution]
    omitted_group_count: int = field(name="groups_left_out")
    explained_variance: float | None = field(name="explained")


class OverrideCounts(Struct, frozen=True):
    waivers: int
    overridden_fails: int  # fails by the judge that a person labelled a pass


class Overrides(OverrideCounts, frozen=True):
    by_question: dict[str, OverrideCounts]  # largest first
    by_person: dict[str, OverrideCounts]


class Revision(Struct, frozen=True):
    subject: str
    pass_number: int = field(name="pass")
    p_before: float | None = field(name="before")
    p_after: float | None = field(name="after")
    verdict: str


class ModelSummary(Struct, frozen=True):
    model: str
    requests: int
    first: str
    last: str


class UsageSummary(Struct, frozen=True):
    requests: int
    cached: int
    failed: int
    unpriced: int
    tokens: int
    cost: float
    median_latency: float
    p95_latency: float


class HistoryReport(Struct, frozen=True, kw_only=True):
    version: int = 1
    record_count: int = field(name="records")
    subject_count: int = field(name="subjects")
    errors: list[str] = field(name="problems")
    gate: Outcomes
    shadow: Outcomes
    failed_count: int = field(name="blocked_or_failed")
    failed_subjects: list[FailedSubject] = field(name="to_read")
    months: list[Month]
    group_field: str = field(name="by")
    questions: dict[str, QuestionSummary]
    revisions: list[Revision]
    models: list[ModelSummary]
    usage: UsageSummary
    overrides: Overrides

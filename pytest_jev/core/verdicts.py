"""The decision rule that turns answers into verdicts, and the effect of each verdict on a run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import replace
from enum import StrEnum
from operator import itemgetter

from msgspec import Struct

from pytest_jev.core.answers import Answer, NoGrade, round_probability
from pytest_jev.core.cases import Label, Waiver
from pytest_jev.core.errors import InputError
from pytest_jev.core.locations import FlawLocation, HunkReading
from pytest_jev.core.queries import Query
from pytest_jev.core.questions import YES, FieldExpect, Question
from pytest_jev.core.serialization import compute_hash, format_line
from pytest_jev.core.thresholds import Rule


class Verdict(StrEnum):
    """Ordered from worst to best."""

    FAIL = "fail"
    NO_GRADE = "no grade"
    HELD = "held"
    PASS = "pass"
    PROPOSED = "proposed"
    SKIPPED = "not applicable"


class ReasonCode(StrEnum):
    """The causes of a no grade that change how it is handled."""

    TOO_LARGE = "too_large"  # a label can decide it
    MISCONFIGURED = "misconfigured"  # it blocks even if the question is advisory


_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}
_NOT_SENT = NoGrade("the question was never sent")
_get_p = itemgetter(0)


class Result(Struct, frozen=True):
    query: Query
    rule: Rule
    verdict: Verdict
    reason: str = ""
    p: float | None = None
    answer: Answer | None = None  # the one with the lowest p over the repeats
    samples: tuple[float, ...] = ()  # p at each repeat that was answered
    yes_probability: float = 0.0  # the maximum over parts and repeats, for `only_if`
    label: Label | None = None
    reason_code: ReasonCode | None = None
    waiver: Waiver | None = None
    judged_verdict: Verdict | None = None  # the verdict that a label or a waiver replaced
    locations: tuple[FlawLocation, ...] = ()  # worst first
    reading: HunkReading | None = None  # if the engine answered excerpt by excerpt

    @property
    def question(self) -> Question:
        return self.query.question

    @property
    def misconfigured(self) -> bool:
        return self.reason_code is ReasonCode.MISCONFIGURED

    @property
    def help(self) -> str:
        """The question's `help`, for a fail or a hold."""
        return self.question.help if self.verdict in (Verdict.FAIL, Verdict.HELD) else ""

    @property
    def blocks(self) -> bool:
        if self.verdict is Verdict.HELD:
            return self.rule.gate and self.rule.on_hold == "block"
        if self.verdict is Verdict.NO_GRADE:
            return self.rule.gate or self.misconfigured
        return self.rule.gate and self.verdict is Verdict.FAIL

    @property
    def selected_option(self) -> str:
        """The option that the answer selected, as the question's author wrote it, or a composite's grade."""
        if (grades := self.question.grades) and self.p is not None:
            return max((bound, name) for name, bound in grades.items() if bound <= self.p)[1]
        return self.question.format_option(self.answer.selected_option) if self.answer else ""


def classify_probability(p: float, pass_threshold: float, fail_threshold: float) -> Verdict:
    return Verdict.PASS if p >= pass_threshold else Verdict.FAIL if p < fail_threshold else Verdict.HELD


def decide_verdict(query: Query, rule: Rule, repeats: Sequence[Sequence[Answer | NoGrade]]) -> Result:
    """Return the result of `query`. Each element of `repeats` has one answer per part of the subject."""
    select_part = max if query.question.parts == "best" else min
    graded: list[tuple[float, Answer]] = []
    no_grades = [] if repeats else [_NOT_SENT]
    yes_probability = 0.0
    for parts in repeats:
        answers = [part for part in parts if isinstance(part, Answer)]
        if not answers or len(answers) < len(parts):
            no_grades += [part for part in parts if isinstance(part, NoGrade)] or [_NOT_SENT]
            continue
        graded.append(select_part([(each.compute_p(query.acceptable), each) for each in answers], key=_get_p))
        yes_probability = max(yes_probability, *[each.probabilities.get(YES, 0.0) for each in answers])
    samples = tuple([p for p, _ in graded])
    if no_grades:
        no_grade = max(no_grades, key=lambda each: each.misconfigured)
        code = ReasonCode.MISCONFIGURED if no_grade.misconfigured else None
        return Result(query, rule, Verdict.NO_GRADE, no_grade.cause, samples=samples, reason_code=code)
    answer = min(graded, key=_get_p)[1]
    if query.is_proposal:
        verdict, reason = _grade_proposal(query.question, answer)
        return Result(query, rule, verdict, reason, answer=answer, yes_probability=yes_probability)
    p, verdict, reason = _grade_samples(samples, rule)
    if query.is_supplied and (verdict is Verdict.PASS or answer.selected_option in query.acceptable):
        reason = "the model supplied the expected value, so agreement is not counted"
        return Result(query, rule, Verdict.PROPOSED, reason, answer=answer, yes_probability=yes_probability)
    if verdict is Verdict.FAIL and answer.confidence is not None and answer.confidence < rule.min_confidence:
        verdict = Verdict.HELD
        reason = f"a fail, but confidence {answer.confidence:g} is under {rule.min_confidence:g}"
    return Result(query, rule, verdict, reason, p, answer, samples, yes_probability)


def apply_condition(result: Result, condition: Result) -> Result:
    """Return `result`, or its replacement if `condition`, the result of its `only_if`, is not a yes."""
    prefix = f"its condition {condition.question.id}"
    if result.verdict is Verdict.SKIPPED:
        return result
    if condition.verdict is Verdict.NO_GRADE:
        reason = f"{prefix} has no grade: {condition.reason}"
        return Result(result.query, result.rule, Verdict.NO_GRADE, reason, reason_code=condition.reason_code)
    # A proposal under `min_confidence` is reported as not applicable, but it has an answer.
    if condition.verdict is Verdict.SKIPPED and condition.answer is None:
        return Result(result.query, result.rule, Verdict.SKIPPED, f"{prefix} does not apply")
    if condition.yes_probability < min(
        condition.rule.fail_threshold,
        0.5 if condition.query.is_proposal or condition.query.is_supplied else 1,
    ):
        return Result(result.query, result.rule, Verdict.SKIPPED, f"{prefix} is a no")
    return result


def is_labelled_yes(condition: Result) -> bool:
    """Return whether a label makes `condition` a yes. A label can enable a question, but never skips one."""
    if condition.label is None:
        return False
    is_good = condition.label.is_good(condition.query.options, condition.query.acceptable)
    return is_good if condition.question.expect is None else is_good == (YES in condition.query.acceptable)


def build_composite_query(question: Question, members: Iterable[Query]) -> Query:
    queries = sorted(members, key=lambda query: query.key)
    evidence = {name: value for query in queries for name, value in (query.evidence or {}).items()}
    hashes = [query.evidence_hash for query in queries]  # stored format: labels are keyed by their hash
    subject = next((query.subject for query in queries if query.subject), None)
    return Query(
        question,
        evidence=evidence,
        evidence_hash=compute_hash(hashes) if any(hashes) else "",
        subject=subject,
    )


def combine_results(
    question: Question,
    rule: Rule,
    results: Mapping[str, Sequence[Result]],
    formula: Callable[[int], float] | None = None,
) -> Result:
    """Return the result of the composite `question` over the members that apply.

    Its p in each repeat is `formula(repeat)`, or else the weighted mean of the members' p.
    """
    query = build_composite_query(question, (each.query for id in question.weights for each in results[id]))
    members = [
        (member, weight)
        for id, weight in question.weights.items()
        if (member := select_worst_result(results[id])).verdict not in (Verdict.SKIPPED, Verdict.PROPOSED)
    ]
    if not members:
        return Result(query, rule, Verdict.SKIPPED, "none of its members applies")
    for member, _ in members:
        if member.p is None:
            reason = f"{member.question.id} has no grade: {member.reason}"
            return Result(query, rule, Verdict.NO_GRADE, reason, reason_code=member.reason_code)

    def compute_mean(repeat: int) -> float:
        # A code question has one sample, however many repeats the others have.
        total = sum(member.samples[repeat % len(member.samples)] * weight for member, weight in members)
        return total / sum(weight for _, weight in members)

    repeats = range(max(len(member.samples) for member, _ in members))
    try:
        samples = tuple(round_probability((formula or compute_mean)(repeat)) for repeat in repeats)
    except InputError as error:
        return Result(query, rule, Verdict.NO_GRADE, str(error))
    p, verdict, reason = _grade_samples(samples, rule)
    return Result(query, rule, verdict, reason, p, samples=samples)


def apply_labels(result: Result, labels: Sequence[Label]) -> Result:
    """Return `result` with the verdict of `labels`, which are on the same evidence. A fail label wins."""
    if not labels or result.verdict in (Verdict.SKIPPED, Verdict.PROPOSED):
        return result
    failing = [label for label in labels if not label.is_good(result.query.options, result.query.acceptable)]
    label, verdict = (failing[-1], Verdict.FAIL) if failing else (labels[-1], Verdict.PASS)
    reason = f"labelled {verdict} by {label.by or 'a person'}: {label.reason or 'no reason given'}"
    return replace(_override_verdict(result, verdict, reason), label=label, waiver=None)


def apply_waivers(result: Result, waivers: Sequence[Waiver]) -> Result:
    """Return `result` as a pass if it is a fail or a hold with a waiver. A no grade cannot be waived."""
    if not waivers or result.verdict not in (Verdict.FAIL, Verdict.HELD):
        return result
    waiver = waivers[-1]
    reason = f"waived by {waiver.by or 'a person'}: {waiver.reason}"
    return replace(_override_verdict(result, Verdict.PASS, reason), waiver=waiver)


def select_worst_result(results: Iterable[Result]) -> Result:
    return min(results, key=lambda result: (_RANKS[result.verdict], result.p or 0.0))


def _override_verdict(result: Result, verdict: Verdict, reason: str) -> Result:
    judged_verdict = result.judged_verdict or result.verdict
    return replace(
        result, verdict=verdict, reason=format_line(reason), reason_code=None, judged_verdict=judged_verdict
    )


def _grade_samples(samples: Sequence[float], rule: Rule) -> tuple[float, Verdict, str]:
    """Return the mean of `samples`, the verdict and its reason."""
    p = round_probability(sum(samples) / len(samples))
    verdicts = {classify_probability(sample, rule.pass_threshold, rule.fail_threshold) for sample in samples}
    if len(verdicts) > 1:
        return p, Verdict.HELD, f"repeats disagree, from {min(samples):g} to {max(samples):g}"
    return p, verdicts.pop(), ""


def _grade_proposal(question: Question, answer: Answer) -> tuple[Verdict, str]:
    expect = question.expect
    assert isinstance(expect, FieldExpect)
    prefix = f"`{expect.field}` is empty"
    if answer.confidence is not None and answer.confidence < expect.min_confidence:
        return Verdict.SKIPPED, f"{prefix}, and no value reaches confidence {expect.min_confidence:g}"
    return Verdict.PROPOSED, f"{prefix}; proposed: {question.format_option(answer.selected_option)}"

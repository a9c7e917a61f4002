"""Selects the proposals to write into expected fields that are empty, absent or previously supplied."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import replace

from msgspec import Struct, to_builtins

from pytest_jev.banks.annotate import Annotator
from pytest_jev.banks.routing import is_locked, list_results
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.core.questions import YES, FieldExpect
from pytest_jev.core.serialization import JsonObject
from pytest_jev.core.verdicts import Result, Verdict
from pytest_jev.judging.records import JudgedSubject
from pytest_jev.sources.banks import Record
from pytest_jev.sources.evaluations import EVALUATION, Evaluation, Scalar, SuppliedValue


class Proposal(Struct, frozen=True):
    """The value for one field of one record, or the reason that there is none."""

    record: Record
    field: str
    supplied: SuppliedValue | None = None
    reason: str = ""
    is_ungraded: bool = False


def select_candidates(annotator: Annotator) -> list[Record]:
    """Return the writable records in which an expected value is empty, absent or supplied."""
    questions = [question for question in annotator.questions if isinstance(question.expect, FieldExpect)]

    def has_open_field(record: Record) -> bool:
        builder = QueryBuilder(record.subject)
        queries = (query for question in questions for query in builder.build_queries(question))
        return any(query.is_proposal or query.is_supplied for query in queries)

    return [
        record for record in annotator.read_records() if not record.write_error and has_open_field(record)
    ]


def build_proposals(record: Record, judged: JudgedSubject, model: str) -> Iterator[Proposal]:
    """Yield a proposal per field of `record` that has no value, or a supplied one that is contradicted."""
    results_by_field: dict[str, list[Result]] = defaultdict(list)
    for result in list_results(judged):
        expect = result.question.expect
        is_applicable = result.verdict is not Verdict.SKIPPED or result.answer
        if isinstance(expect, FieldExpect) and result.query.evidence_hash and is_applicable:
            results_by_field[expect.field].append(result)
    for field, results in results_by_field.items():
        if any(map(_needs_value, results)):
            yield _build_proposal(Proposal(record, field), results, model)


def build_fields(record: Record, proposals: Sequence[Proposal], run: str) -> JsonObject:
    """Return the fields to write to `record` in one step: the values, and the evaluation that marks them."""
    supplied = {proposal.field: proposal.supplied for proposal in proposals if proposal.supplied}
    evaluation = replace(
        record.evaluation or Evaluation(rubric="", run=run), supplied=record.supplied | supplied
    )
    return {**{field: each.value for field, each in supplied.items()}, EVALUATION: to_builtins(evaluation)}


def _needs_value(result: Result) -> bool:
    is_contradicted = result.query.is_supplied and result.verdict in (Verdict.FAIL, Verdict.HELD)
    return result.query.is_proposal or is_contradicted


def _build_proposal(proposal: Proposal, results: Sequence[Result], model: str) -> Proposal:
    if is_locked(proposal.record):
        return replace(proposal, reason="the record is locked or final")
    if not all(result.query.is_proposal or result.query.is_supplied for result in results):
        return replace(proposal, reason="some of its elements are authored")
    if proposal.record.entry.has_column_group(proposal.field):
        return replace(proposal, reason="it is spread over several columns")
    values: dict[str, Scalar] = {}  # by for_each item; the empty name without for_each
    confidences = []
    for result in results:
        question, answer, expect = result.question, result.answer, result.question.expect
        assert isinstance(expect, FieldExpect)
        if answer is None:
            return replace(proposal, reason=f"no grade: {result.reason}", is_ungraded=True)
        confidence = 1.0 if question.type == "code" else answer.confidence
        if (confidence or 0.0) < expect.min_confidence:
            actual = "the engine gives no confidence" if confidence is None else f"confidence {confidence:g}"
            return replace(proposal, reason=f"{actual}, and the floor is {expect.min_confidence:g}")
        value = _convert_option(answer.selected_option, question.type, expect)
        if values.setdefault(result.query.item, value) != value or ("" in values and len(values) > 1):
            return replace(proposal, reason="its questions propose different values")
        confidences.append(round(confidence or 0.0, 4))
    return replace(proposal, supplied=SuppliedValue(values.get("", values), min(confidences), model))


def _convert_option(option: str, question_type: str, expect: FieldExpect) -> Scalar:
    """Return the field value that `option` stands for."""
    if question_type == "score":
        return expect.levels[int(option)] if expect.levels else int(option)
    return option if question_type == "choice" else option == YES

"""Converts a subject's results and exchanges to the records of `core.records`."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from pytest_jev.core.answers import Answer
from pytest_jev.core.questions import FieldExpect
from pytest_jev.core.records import AnswerRecord, LogRecord, ReportEntry, RequestRecord, ResultRecord
from pytest_jev.core.serialization import compute_hash, encode_json, format_line
from pytest_jev.core.subjects import Subject
from pytest_jev.core.thresholds import Rules
from pytest_jev.core.verdicts import Result, Verdict
from pytest_jev.judging.dispatcher import Exchange
from pytest_jev.settings import FAKE_ENGINE

MAX_EVIDENCE_LENGTH = 2**20  # characters of one subject in the log


class JudgedSubject(Struct, frozen=True, dict=True):
    subject: Subject  # masked
    results: Mapping[str, Sequence[Result]]  # by question id; several under `for_each`
    exchanges: Sequence[Exchange]
    rules: Rules
    locating_rounds: Sequence[Sequence[Exchange]] = ()
    is_assertion: bool = False  # see `Job`
    accepts_commands: bool = False  # see `ReportEntry`

    @cached_property
    def rows(self) -> dict[str, ResultRecord]:
        """The records of the results, by query key."""
        results = (result for group in self.results.values() for result in group)
        return {result.query.key: _build_result_record(result, self.rules) for result in results}

    @cached_property
    def requests(self) -> list[RequestRecord]:
        """The requests that located flaws, then those that decided the verdicts."""
        rounds = enumerate(self.locating_rounds, 1)
        records = [_build_request_record(each, number) for number, exchanges in rounds for each in exchanges]
        return records + [_build_request_record(exchange, UNSET) for exchange in self.exchanges]

    @cached_property
    def served_model(self) -> str:
        if self.rules.thresholds.engine == FAKE_ENGINE:  # even without a request, so that it never gates
            return FAKE_ENGINE
        return next((exchange.reply.model for exchange in self.exchanges if exchange.reply.model), "")

    def build_log_records(self, header: LogRecord, *, with_evidence: bool) -> list[LogRecord]:
        """Return a copy of `header` per request. The last has the results, which may depend on all."""
        subject = self.subject
        bank = next((group[0].question.bank for group in self.results.values()), "")
        requests: Sequence[RequestRecord | None] = self.requests
        records = [
            replace(header, subject_id=subject.id, bank=bank, request=request)
            for request in requests or [None]
        ]
        with_evidence = with_evidence and len(encode_json(subject.evidence)) <= MAX_EVIDENCE_LENGTH
        records[-1] = replace(
            records[-1],
            results=list(self.rows.values()),
            omitted_files=subject.omitted_files or UNSET,
            evidence=subject.evidence if with_evidence else UNSET,
            secret_hashes=subject.secret_hashes if with_evidence and subject.secret_hashes else UNSET,
            is_assertion=self.is_assertion or UNSET,
        )
        return records


def build_entry(judged: JudgedSubject, result: Result) -> ReportEntry:
    query, question = result.query, result.question
    return ReportEntry(
        judged.rows[query.key],
        judged.subject.id,
        question.bank,
        f"{question.text} ({format_line(query.element, 200)})" if query.item else question.text,
        judged.served_model,
        result.answer.probabilities if result.answer else None,
        records_only=question.expect is None,
        accepts_commands=judged.accepts_commands,
    )


def build_entries(judged: JudgedSubject) -> list[ReportEntry]:
    return [build_entry(judged, result) for results in judged.results.values() for result in results]


def _build_result_record(result: Result, rules: Rules) -> ResultRecord:
    query, question, rule, answer = result.query, result.question, result.rule, result.answer
    expected: str | UnsetType = UNSET
    if isinstance(question.expect, FieldExpect) and query.acceptable:
        expected = " or ".join(map(question.format_option, sorted(query.acceptable)))
    return ResultRecord(
        question_id=question.id,
        item=query.item,
        type=question.type,
        fingerprint=rules.compute_fingerprint(question),
        evidence_hash=query.evidence_hash,
        verdict=result.verdict.value,
        p=result.p,
        pass_threshold=rule.pass_threshold,
        fail_threshold=rule.fail_threshold,
        calibration_run=rule.run,
        gate=rule.gate,
        blocks=result.blocks,
        selected_option=result.selected_option,
        confidence=answer.confidence if answer else None,
        reason=result.reason or (answer.reason if answer else ""),
        reason_code=result.reason_code or UNSET,
        expected=expected,
        is_supplied=query.is_supplied or UNSET,
        is_recorded=(question.expect is None and result.verdict is Verdict.PASS) or UNSET,
        locations=result.locations or UNSET,
        hunk_counts=(result.reading.read_count, result.reading.hunk_count) if result.reading else UNSET,
        help=result.help or UNSET,
        labelled_by=(result.label.by or "a person") if result.label else UNSET,
        waived_by=(result.waiver.by or "a person") if result.waiver else UNSET,
        judged_verdict=result.judged_verdict.value if result.judged_verdict else UNSET,
    )


def _build_request_record(exchange: Exchange, locating_round: int | UnsetType) -> RequestRecord:
    reply = exchange.reply
    answers = {
        key: AnswerRecord(answer.probabilities, answer.confidence)
        if isinstance(answer, Answer)
        else AnswerRecord(no_grade_reason=answer.cause)
        for key, answer in exchange.answers.items()
    }
    return RequestRecord(
        evidence_hash=compute_hash(exchange.request.evidence),
        part=exchange.request.part,
        repeat=exchange.repeat,
        served_model=reply.model,
        request_id=reply.request_id,
        cached=exchange.cached,
        attempts=reply.attempts,
        latency=round(exchange.latency, 4),
        tokens=reply.tokens,
        cost=reply.cost,
        error=reply.error,
        answers={} if reply.error else answers,
        locating_round=locating_round,
    )

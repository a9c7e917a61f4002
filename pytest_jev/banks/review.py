"""Writes the review table of a bank run: each failed or held record, as an HTML page and as CSV."""

import base64
import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec import Struct

from pytest_jev.banks.answers import describe_result, format_distribution
from pytest_jev.banks.routing import Router, list_results
from pytest_jev.core.serialization import JsonValue, format_line, format_value
from pytest_jev.core.verdicts import Result, Verdict
from pytest_jev.judging.records import JudgedSubject, build_entry
from pytest_jev.layout import Layout
from pytest_jev.parsers.tables import MAX_CELL_LENGTH, encode_spreadsheet
from pytest_jev.reports.html import render_page
from pytest_jev.reports.outcomes import format_commands, format_thresholds
from pytest_jev.sources.banks import Record, list_fields
from pytest_jev.sources.evaluations import EvaluatedAnswer
from pytest_jev.storage.filesystem import write_file

MAX_FIELD_LENGTH = 4000  # characters
_COLUMNS = (
    *("record", "location", "question", "item", "verdict", "next", "next_reason", "answer", "description"),
    *("expected", "p", "confidence", "distribution", "reason", "question_text", "text", "commands"),
)


class ReviewFinding(Struct, frozen=True):
    question: str
    item: str
    text: str
    answer: EvaluatedAnswer
    thresholds: str
    is_advisory: bool
    reason: str
    commands: list[str]


class ReviewRecord(Struct, frozen=True):
    id: str
    location: str
    verdict: str
    step: str
    step_reason: str
    fields: list[tuple[str, str]]  # those that the findings' questions use, masked
    other_fields: list[tuple[str, str]]
    findings: list[ReviewFinding]


def write_review_table(
    page: Path, rows: Sequence[ReviewRecord], record_count: int, verdicts: Counter[str], models: Sequence[str]
) -> None:
    """Write the HTML file `page`, and the CSV file beside it. The counts are those of the whole run."""
    rows = sorted(rows, key=lambda row: row.verdict != Verdict.FAIL)
    script = (files("pytest_jev.reports") / "pages" / "review.js").read_text("utf-8")
    html = render_page(
        "review.html",
        # "<" occurs only inside strings, where its escape keeps user text from ending the script element.
        data=msgspec.json.encode(rows).decode().replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        record_count=record_count,
        record_verdicts=Counter(row.verdict for row in rows),
        steps=Counter(row.step for row in rows),
        verdicts=verdicts,
        questions=sorted(Counter(each.question for row in rows for each in row.findings).items()),
        models=models,
        csv_name=page.with_suffix(".csv").name,
    )
    write_file(page, html, durable=False)
    write_file(
        page.with_suffix(".csv"), encode_spreadsheet([_COLUMNS, *_build_csv_rows(rows)]), durable=False
    )


def build_review_record(
    record: Record, judged: JudgedSubject, keys: Collection[tuple[str, str]], layout: Layout
) -> ReviewRecord:
    """Return the row of `record`. `keys` has the question id and item of each result to show."""
    results = [result for result in list_results(judged) if (result.question.id, result.query.item) in keys]
    results.sort(key=lambda result: result.verdict is not Verdict.FAIL)
    route = Router().route_record(record, judged)
    assert route is not None
    used = list_fields(result.question for result in results)
    used |= {name for result in results for name in result.query.evidence}
    fields = [(name, _format_field(value)) for name, value in judged.subject.evidence.items()]
    return ReviewRecord(
        judged.subject.id,
        format_line(f"{layout.format_path(record.path)}:{record.entry.line}"),
        results[0].verdict.value,
        route.step.value,
        format_line(route.reason),
        [field for field in fields if field[0] in used],
        [field for field in fields if field[0] not in used and field[1] != judged.subject.id],
        [_build_finding(judged, result) for result in results],
    )


def _build_finding(judged: JudgedSubject, result: Result) -> ReviewFinding:
    entry = build_entry(judged, result)
    return ReviewFinding(
        result.question.id,
        result.query.item,
        entry.text,
        describe_result(result),
        format_thresholds(entry.result),
        not result.rule.gate,
        "; ".join(filter(None, [entry.result.reason, entry.result.help or ""])),
        format_commands(entry),
    )


def _format_field(value: JsonValue) -> str:
    """Return `value` as text, with a line for each element of a list or mapping."""
    if isinstance(value, Mapping):
        text = "\n".join(f"{key}: {format_value(each)}" for key, each in value.items())
    else:
        text = "\n".join(map(format_value, value)) if isinstance(value, list) else format_value(value)
    excess = len(text) - MAX_FIELD_LENGTH
    return f"{text[:MAX_FIELD_LENGTH]}... ({excess:,} more characters)" if excess > 0 else text


def _build_csv_rows(rows: Iterable[ReviewRecord]) -> Iterator[list[str]]:
    for row in rows:
        text = "\n".join(f"{name}: {value}" for name, value in row.fields)[:MAX_CELL_LENGTH]
        for finding in row.findings:
            answer = finding.answer
            cells = (
                *(
                    row.id,
                    row.location,
                    finding.question,
                    finding.item,
                    answer.verdict,
                    row.step,
                    row.step_reason,
                ),
                *(answer.answer, answer.description, answer.expected, answer.p, answer.confidence),
                *(
                    format_distribution(answer),
                    finding.reason,
                    finding.text,
                    text,
                    "\n".join(finding.commands),
                ),
            )
            yield ["" if cell is None else str(cell) for cell in cells]

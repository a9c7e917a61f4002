"""Formats findings as SARIF 2.1.0 and as a GitLab Code Quality report."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from msgspec import Struct

from pytest_jev import __version__
from pytest_jev.core.records import ReportEntry
from pytest_jev.core.serialization import JsonValue, compute_hash, format_line
from pytest_jev.core.verdicts import Verdict
from pytest_jev.reports.outcomes import format_facts
from pytest_jev.reports.terminal import format_item_name

MAX_SARIF_RESULTS = 25_000  # GitHub rejects a run with more
MAX_TEXT_LENGTH = 1024
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_FINDINGS = (Verdict.FAIL, Verdict.HELD, Verdict.NO_GRADE)


class _Alert(Struct, frozen=True):
    entry: ReportEntry
    path: str  # from the repository's root
    line: int
    column_count: int
    fingerprint: str  # unaffected by a shift of the lines

    @property
    def message(self) -> str:
        entry, result = self.entry, self.entry.result
        summary = f"{result.outcome}: {format_item_name(entry)}: {entry.text} ({format_facts(result)})"
        return format_line(f"{summary} Help: {result.help}" if result.help else summary, 4 * MAX_TEXT_LENGTH)


def build_sarif(entries: Sequence[ReportEntry], prefix: str) -> JsonValue:
    """Return the SARIF log. `prefix` is the path from the repository's root to the project's."""
    alerts = sorted(_iterate_alerts(entries, prefix), key=lambda alert: not alert.entry.exit_code)
    rules = {alert.entry.result.question_id: alert.entry for alert in reversed(alerts)}
    driver: JsonValue = {
        "name": "pytest-jev-checks",
        "version": __version__,
        "rules": [_build_rule(entry) for _, entry in sorted(rules.items())],
    }
    is_graded = bool(entries) and all(entry.result.verdict != Verdict.NO_GRADE for entry in entries)
    run: JsonValue = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": is_graded}],
        "results": list(map(_build_result, alerts[:MAX_SARIF_RESULTS])),
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def build_code_quality(entries: Sequence[ReportEntry], prefix: str) -> JsonValue:
    """Return the Code Quality report. `prefix` is the path from the repository's root to the project's."""
    return [
        {
            "description": alert.message,
            "check_name": alert.entry.result.question_id,
            "fingerprint": alert.fingerprint,
            "severity": _select_severity(alert.entry),
            "location": {"path": alert.path, "lines": {"begin": alert.line}},
        }
        for alert in _iterate_alerts(entries, prefix)
    ]


def _iterate_alerts(entries: Sequence[ReportEntry], prefix: str) -> Iterator[_Alert]:
    """Yield an alert at each location of each finding, waived ones included, or else one at its test item."""
    occurrence_counts: dict[str, int] = {}
    for entry in entries:
        result = entry.result
        if entry.is_fixed_case is not None or not (result.verdict in _FINDINGS or result.waived_by):
            continue
        locations = () if entry.bank else result.locations or ()
        targets = [(each.path, each.line, each.lines) for each in locations]
        for path, line, code in targets or [(prefix + entry.path, entry.line, ())]:
            key = compute_hash([result.question_id, result.item, entry.bank and entry.subject_id, path, code])
            occurrence_counts[key] = occurrence_counts.get(key, 0) + 1  # equal fingerprints would collapse
            column_count = len(code[0]) - 1 if code and code[0].startswith("+") else 1
            yield _Alert(entry, path, max(line, 1), max(column_count, 1), f"{key}:{occurrence_counts[key]}")


def _build_rule(entry: ReportEntry) -> JsonValue:
    text = format_line(entry.text, MAX_TEXT_LENGTH)
    return {
        "id": entry.result.question_id,
        "shortDescription": {"text": text},
        "fullDescription": {"text": text},
        "help": {"text": entry.result.help or text},
    }


def _build_result(alert: _Alert) -> JsonValue:
    entry = alert.entry
    region = {"startLine": alert.line, "startColumn": 1, "endLine": alert.line}
    location: JsonValue = {
        "artifactLocation": {"uri": quote(alert.path)},
        "region": region | {"endColumn": alert.column_count + 1},
    }
    is_gating = entry.result.gate and not entry.result.waived_by
    result: dict[str, JsonValue] = {
        "ruleId": entry.result.question_id,
        "level": "error" if entry.exit_code else "warning" if is_gating else "note",
        # In a SARIF message, brackets delimit a link.
        "message": {"text": alert.message.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"jevFinding/v1": alert.fingerprint},
    }
    if entry.result.waived_by:
        justification = format_line(entry.result.reason, MAX_TEXT_LENGTH)
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": justification}]
    return result


def _select_severity(entry: ReportEntry) -> str:
    if entry.exit_code:
        return "blocker" if entry.result.verdict == Verdict.FAIL else "major"
    return "minor" if entry.result.gate and not entry.result.waived_by else "info"

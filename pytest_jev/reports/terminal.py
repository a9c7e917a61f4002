"""Formats the terminal summary of a run from its report entries."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pytest_jev.core.records import RECORDED, SUPPLIED, WAIVED, ReportEntry, select_worst_verdict
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.core.subjects import Subject
from pytest_jev.core.verdicts import Verdict
from pytest_jev.reports.outcomes import (
    format_commands,
    format_facts,
    format_findings,
    format_probability,
    format_release_commands,
    format_thresholds,
)
from pytest_jev.settings import FAKE_ENGINE

MAX_LISTED = 20
type Line = tuple[str, str]  # the text and its colour
_COLOURS = {"pass": "green", "fail": "red", "no grade": "red", "held": "yellow", WAIVED: "yellow"}
_TAGS: dict[str, str] = {Verdict.SKIPPED: "SKIP"}
_NOT_PASSING = (Verdict.FAIL, Verdict.NO_GRADE, Verdict.HELD)


def format_heading(commit_range: str, change: Subject, verbosity: int) -> Iterator[str]:
    yield format_line(f"change: {commit_range}, {format_count(len(change.paths), 'file')}")
    if omitted := [f"{path} ({reason})" for path, reason in change.omitted_files.items()]:
        yield format_line(f"content left out: {_join_names(omitted, verbosity)}")


def format_summary(entries: Sequence[ReportEntry], verbosity: int) -> Iterator[Line]:
    entries_by_bank = defaultdict(list)
    for entry in entries:
        if entry.is_fixed_case is None:
            entries_by_bank[entry.bank].append(entry)
    for bank, group in sorted(entries_by_bank.items()):
        yield from _format_bank(bank, group, verbosity) if bank else _format_entries(group, verbosity)
    yield from (_format_known_bad_entry(entry) for entry in entries if entry.is_fixed_case is not None)
    if counts := [
        f"{entry.result.question_id} {entry.result.hunk_counts[0]:,} of {entry.result.hunk_counts[1]:,}"
        for entry in entries_by_bank.get("", ())
        if entry.result.hunk_counts
    ]:
        yield f"hunks read by the model: {_join_names(counts, verbosity)}", ""
    if any(entry.served_model == FAKE_ENGINE for entry in entries):
        yield (
            "these answers are from the fake engine, which never gates; set a real `engine:` for that",
            "yellow",
        )
        return
    graded = (entry.result for entry in entries if entry.result.p is not None and not entry.records_only)
    if ids := {
        result.question_id for result in graded if result.type != "code" and not result.calibration_run
    }:
        names = _join_names(sorted(ids), verbosity)
        yield f"uncalibrated thresholds, so no error rate is known: {names} (see pytest --jev-calibrate)", ""


def format_item_name(entry: ReportEntry) -> str:
    """Return the question id, with the record or known-bad case and the `for_each` item in brackets."""
    subject_id = entry.subject_id if entry.bank or entry.is_fixed_case is not None else ""
    parameters = "-".join(filter(None, [subject_id, entry.result.item]))
    return format_line(entry.result.question_id + (f"[{parameters}]" if parameters else ""))


def format_verdict(entry: ReportEntry) -> str:
    """Return the verdict or, for a known-bad case, whether the verdict is the expected one."""
    if entry.is_fixed_case is None or entry.result.verdict == Verdict.NO_GRADE:
        return entry.result.outcome
    if entry.result.verdict == Verdict.FAIL:
        return "wrong" if entry.is_fixed_case else "caught"
    return "sound" if entry.is_fixed_case else "missed"


def _format_entries(entries: Sequence[ReportEntry], verbosity: int) -> Iterator[Line]:
    names, scores = list(map(format_item_name, entries)), list(map(_format_score, entries))
    name_width, score_width = min(max(map(len, names)), 40), max(map(len, scores))
    previous_reason = ""
    for name, score, entry in zip(names, scores, entries, strict=True):
        result, verdict = entry.result, entry.result.outcome
        tag = _TAGS.get(verdict, verdict.upper())
        text = format_line(entry.text, 0 if verbosity else 100)
        if not result.gate and verdict in _NOT_PASSING:
            text += " (advisory)"
        yield f"{tag:8} {name:{name_width}}  {score:{score_width}}  {text}", _COLOURS.get(verdict, "")
        yield from ((f"{'':8} {line}", "") for line in _format_details(entry, verbosity, previous_reason))
        previous_reason = "" if verdict == Verdict.PROPOSED else result.reason


def _format_score(entry: ReportEntry) -> str:
    result = entry.result
    if entry.records_only:
        return format_line(result.selected_option, 33)
    return "" if result.p is None else f"{format_probability(result.p):6} {format_thresholds(result)}"


def _format_details(entry: ReportEntry, verbosity: int, previous_reason: str) -> Iterator[str]:
    result = entry.result
    if result.expected and result.selected_option and result.verdict != Verdict.PASS:
        yield format_line(f"answered {result.selected_option}, expected {result.expected}")
    if result.type == "composite" and result.selected_option:
        yield format_line(f"grade: {result.selected_option}")
    if result.reason not in ("", previous_reason):  # an outage gives every question the same reason
        yield format_line(f"why: {result.reason}")
    if verbosity and entry.probabilities:
        yield format_line("answer: " + ", ".join(f"{key} {p:g}" for key, p in entry.probabilities.items()))
    yield from format_findings(result)
    yield from (f"a reviewer can comment: {command}" for command in format_release_commands(entry))
    yield from map(format_line, format_commands(entry))


def _format_bank(bank: str, entries: Sequence[ReportEntry], verbosity: int) -> Iterator[Line]:
    records = defaultdict(list)
    for entry in entries:
        records[entry.subject_id].append(entry.result)
    worst_verdicts = Counter(map(select_worst_verdict, records.values()))
    summary = format_count(len(records), "record") + _format_tally("; by worst verdict", worst_verdicts)
    summary += _format_tally("; all verdicts", Counter(entry.result.verdict for entry in entries))
    yield format_line(f"subjects {bank}: {summary}"), ""
    entries_by_question = defaultdict(list)
    for entry in entries:
        entries_by_question[entry.result.question_id].append(entry)
    width = max(map(len, entries_by_question))
    for question_id, group in entries_by_question.items():
        counts = Counter(entry.result.outcome for entry in group)
        tally = ", ".join(
            f"{counts[verdict]:,} {verdict}"
            for verdict in (RECORDED, SUPPLIED, *Verdict, WAIVED)
            if counts[verdict]
        )
        if skipped := next((entry for entry in group if entry.result.verdict == Verdict.SKIPPED), None):
            tally += f" ({format_line(skipped.result.reason)})"
        if not group[0].records_only:
            tally += f"; {format_thresholds(group[0].result)}"
        yield f"  {question_id:{width}}  {tally}; {format_line(group[0].text, 80)}", ""
    for title, verdicts in (
        ("to read", _NOT_PASSING),
        ("proposed values", (Verdict.PROPOSED,)),
        (WAIVED, (WAIVED,)),
    ):
        if section := [entry for verdict in verdicts for entry in entries if entry.result.outcome == verdict]:
            listed = section if verbosity else section[:MAX_LISTED]
            note = f" (the first {MAX_LISTED}; -v lists all)" if len(listed) < len(section) else ""
            yield f"{title}: {len(section):,}{note}", ""
            yield from _format_entries(listed, verbosity)


def _format_tally(title: str, counts: Mapping[Verdict, int] | Mapping[str, int]) -> str:
    tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in _NOT_PASSING if counts[verdict])
    return f"{title} {tally}" if tally else ""


def _format_known_bad_entry(entry: ReportEntry) -> Line:
    text = format_line(f"{entry.subject_id} {entry.result.question_id}: {format_facts(entry.result)}")
    line = f"{format_verdict(entry).upper():8} {text}"
    if entry.status == "passed":
        return line, "green"
    return (line, "red") if entry.result.gate else (f"{line} (advisory)", "yellow")


def _join_names(names: Sequence[str], verbosity: int) -> str:
    if verbosity > 0 or len(names) <= MAX_LISTED:
        return ", ".join(names)
    return f"{', '.join(names[:MAX_LISTED])} and {len(names) - MAX_LISTED:,} more (-v lists all)"

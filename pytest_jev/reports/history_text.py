"""Formats the report over many runs for a terminal."""

from collections.abc import Iterator, Sequence

from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.core.usage import format_dollars
from pytest_jev.reports import history_records as records

MONTH_FLAGS = {
    "zero": "no holds: the interval between the thresholds may be too narrow",
    "rise": "a significant increase: the subjects or the model may have changed",
}
_MAX_LISTED = 20


def format_history(report: records.HistoryReport) -> Iterator[str]:
    subjects = format_count(report.subject_count, "subject")
    yield f"{format_count(report.record_count, 'log record')}, {subjects} judged"
    if report.shadow.subjects:
        yield _format_outcomes("In shadow", report.shadow, "would have been blocked")
    if report.gate.subjects:
        yield _format_outcomes("At the gate", report.gate, "blocked")
    failed = list(map(_format_failed_subject, report.failed_subjects))
    yield from _format_section("Failed or blocked, newest first", failed[:_MAX_LISTED], report.failed_count)
    yield from _format_section("Subjects ever held, per month", list(map(_format_month, report.months)))
    yield from _format_overrides(report.overrides)
    if report.questions:
        yield "\nQuestions"
    for question_id, question in report.questions.items():
        yield f"  {_escape_line(f'{question_id}: {_format_distribution(question)}')}"
        yield from (f"    {_escape_line(note)}" for note in _list_notes(question, report.group_field))
    revisions = [
        f"pass {each.pass_number} of {each.subject}: mean p {each.p_before} -> {each.p_after}, {each.verdict}"
        for each in report.revisions[:_MAX_LISTED]
    ]
    yield from _format_section("Revisions", revisions, len(report.revisions))
    models = [
        f"{m.first} to {m.last}: {m.model}, {format_count(m.requests, 'request')}" for m in report.models
    ]
    yield from _format_section("Models", models)
    yield f"\n{_format_usage(report.usage)}"
    title = f"{format_count(len(report.errors), 'line')} skipped"
    yield from _format_section(title, report.errors[:_MAX_LISTED], len(report.errors))


def _format_outcomes(title: str, outcomes: records.Outcomes, blocked_text: str) -> str:
    verdicts = f"{outcomes.failed:,} failed, {outcomes.held:,} held, {outcomes.no_grade:,} no grade"
    held = format_count(outcomes.held_verdicts, "held verdict")
    blocked = f"{outcomes.blocked:,} {blocked_text} by gating questions"
    return f"{title}, of {outcomes.subjects:,}: {verdicts} by worst verdict; {blocked}; {held} in all"


def _format_section(title: str, lines: Sequence[str], total: int = 0) -> Iterator[str]:
    """`total` is the number of lines before truncation."""
    if lines:
        yield f"\n{title}"
    yield from (f"  {_escape_line(line)}" for line in lines)
    if total > len(lines):
        yield f"  and {total - len(lines):,} more; see --html or --json"


def _escape_line(line: str) -> str:
    """GitHub's runner executes a line that starts with "::" as a command."""
    text = format_line(line, 300)
    return f"- {text}" if text.startswith("::") else text


def _format_failed_subject(subject: records.FailedSubject) -> str:
    findings = ", ".join(
        f"{each.question}{f'[{each.item}]' if each.item else ''} {each.verdict}" for each in subject.findings
    )
    title = f' "{format_line(subject.title, 60)}"' if subject.title else ""
    return f"{subject.time[:10]} {subject.subject}{title}: {findings}"


def _format_overrides(overrides: records.Overrides) -> Iterator[str]:
    def format_counts(counts: records.OverrideCounts) -> str:
        waivers = format_count(counts.waivers, "waiver")
        return f"{waivers}, {format_count(counts.overridden_fails, 'overridden fail')}"

    for name, groups in (("question", overrides.by_question), ("person", overrides.by_person)):
        lines = [f"{key}: {format_counts(counts)}" for key, counts in groups.items()]
        yield from _format_section(f"{format_counts(overrides)}, by {name}", lines[:_MAX_LISTED], len(lines))


def _format_month(month: records.Month) -> str:
    flag = f"; {MONTH_FLAGS[month.flag]}" if month.flag else ""
    return f"{month.month}: {month.held:,} of {month.subjects:,}{flag}"


def _list_notes(question: records.QuestionSummary, group_field: str) -> Iterator[str]:
    if options := list(question.selected_options.items())[:10]:
        yield "answers: " + ", ".join(f"{option.partition(' (')[0]} {count:,}" for option, count in options)
    if question.flat_notice:
        yield f"FLAT: {question.flat_notice}"
    if question.wording_count > 1:
        yield f"these counts combine {question.wording_count} wordings"
    for value, group in question.groups.items():
        yield f"{group_field} = {value}: {_format_distribution(group)}"
    if question.omitted_group_count:
        yield f"and {format_count(question.omitted_group_count, 'smaller group')}"
    if (share := question.explained_variance) is not None:
        warning = "; it may only measure that" if share >= 0.5 else ""
        yield f"{group_field} explains {share:.0%} of the variation in p{warning}"


def _format_distribution(distribution: records.Distribution) -> str:
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in distribution.verdicts.items())
    return verdicts if distribution.mean_p is None else f"{verdicts}; mean p {distribution.mean_p:.2f}"


def _format_usage(usage: records.UsageSummary) -> str:
    text = f"{format_count(usage.requests, 'request')} ({usage.failed:,} failed), {usage.cached:,} cached, "
    text += f"{usage.tokens:,} tokens, {format_dollars(usage.cost)}"
    if usage.unpriced:
        text += f" and {format_count(usage.unpriced, 'request')} of unknown cost"
    if usage.requests:
        text += f"; latency {usage.median_latency:.2f} s median, {usage.p95_latency:.2f} s at 95%"
    return text

"""Renders the pull request comment from log records. Every logged string is treated as untrusted text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote

from msgspec import Struct

from pytest_jev.core.locations import MAX_LINE_WIDTH, MAX_LOCATIONS, MAX_SHOWN_LINES, FlawLocation
from pytest_jev.core.questions import Question
from pytest_jev.core.records import LogRecord, ResultRecord
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.core.verdicts import Verdict
from pytest_jev.hosting.commands import IgnoredCommand
from pytest_jev.reports.outcomes import format_comment_commands, format_probability, format_thresholds

MAX_EXPANDED = 5  # findings; the others are collapsed
MAX_DETAILED = 20  # findings with their code; the others get a table row
MAX_LISTED = 20  # releases, and ignored commands
_FINDINGS = (Verdict.FAIL, Verdict.NO_GRADE, Verdict.HELD)
_MARKUP = re.compile(r"[\\`*_{}\[\]<>()#!|~&@:$%]|(?<=www)\.|/(?=jev)", re.I)
# Both services find mentions and references after they decode character references.
_REFERENCE_SIGILS = "@#!~&$%/"
_INSTRUCTIONS = (
    "To settle a finding, a reviewer with write access, other than the author, posts one of its commands as "
    "a new comment, with a reason in place of `REASON`. **pass**: the change is sound. **fail**: it is "
    "flawed. **waive**: the judge is right, and you accept it. A command lapses when its evidence changes."
)
_FORK_NOTICE = "This is a fork's report, which its code could have altered. Review the change itself too."


class CommentContext(Struct, frozen=True, kw_only=True):
    head_sha: str
    blob_url: str  # of the judged commit's root directory
    diff_url: str
    max_length: int
    questions: Mapping[str, Question] = {}
    ignored: Sequence[IgnoredCommand] = ()
    is_untrusted: bool = False  # the log is a fork's artifact


class _Item(Struct, frozen=True):
    record: LogRecord
    row: ResultRecord

    @property
    def name(self) -> str:
        suffix = "-".join(filter(None, [self.record.bank and self.record.subject_id, self.row.item]))
        return f"{self.row.question_id}[{suffix}]" if suffix else self.row.question_id

    @property
    def blocks(self) -> bool:
        return self.row.blocks and self.record.mode != "shadow"

    @property
    def status(self) -> str:
        note = "shadow" if self.record.mode == "shadow" else "does not block" if self.row.gate else "advisory"
        return f"**{self.row.verdict.upper()}**" if self.blocks else f"{self.row.verdict.upper()} ({note})"

    @property
    def commands(self) -> list[str]:
        return format_comment_commands(self.row)


def has_findings(records: Sequence[LogRecord]) -> bool:
    """Return whether the run has a finding. A bank's released ones may be other pull requests'."""
    return any(
        row.verdict in _FINDINGS
        or (_is_released(row) and row.judged_verdict in _FINDINGS and not record.bank)
        for record in records
        for row in record.results
    )


def render_comment(records: Sequence[LogRecord], context: CommentContext) -> str:
    """Return the comment's Markdown, in at most `context.max_length` characters."""
    items = [_Item(record, row) for record in records for row in record.results]
    findings = [item for item in items if item.row.verdict in _FINDINGS]
    findings.sort(key=lambda item: (not item.blocks, _FINDINGS.index(Verdict(item.row.verdict))))
    heading = _render_heading(findings, sum(bool(item.row.waived_by) for item in items))
    footer = list(_render_footer(items, findings, context))
    # The reserve is for the collapsed section's frame and the count of omitted findings.
    remaining = context.max_length - sum(len(block) + 2 for block in (heading, *footer)) - 500
    reserved_for_rows = remaining // 2
    details: list[str] = []
    rows: list[str] = []
    for item in findings:
        text = "" if rows or len(details) == MAX_DETAILED else "\n\n".join(_render_finding(item, context))
        if text and len(text) < remaining - reserved_for_rows:
            details.append(text)
        elif len(text := _render_row(item, context)) + 2 < remaining:
            rows.append(text)
        else:
            break
        remaining -= len(text) + 2
    blocks, collapsed = details[:MAX_EXPANDED], details[MAX_EXPANDED:]
    if collapsed_count := len(collapsed) + len(rows):
        table = ["| Verdict | Item | Location | Command |", "|---|---|---|---|", *rows] if rows else []
        summary = f"<details><summary>{format_count(collapsed_count, 'more finding')}</summary>"
        blocks += [summary, *collapsed, "\n".join(table), "</details>"]
    if omitted_count := len(findings) - len(details) - len(rows):
        blocks.append(f"The job's log has {format_count(omitted_count, 'more finding')}.")
    return "\n\n".join(filter(None, [heading, *blocks, *footer]))


def _is_released(row: ResultRecord) -> bool:
    return row.verdict == Verdict.PASS and bool(row.labelled_by or row.waived_by)


def _render_heading(findings: Sequence[_Item], waived_count: int) -> str:
    if not (findings or waived_count):
        return "### Judged checks: all clear"
    blocking_count = sum(item.blocks for item in findings)
    counts = {"blocking finding": blocking_count, "non-blocking finding": len(findings) - blocking_count}
    counts["waived finding"] = waived_count
    return "### Judged checks: " + ", ".join(format_count(n, noun) for noun, n in counts.items() if n)


def _render_finding(item: _Item, context: CommentContext) -> Iterator[str]:
    row, question = item.row, context.questions.get(item.row.question_id)
    score = "" if row.p is None else f" · p {format_probability(row.p)} ({_escape(format_thresholds(row))})"
    yield f"---\n\n{item.status} {_format_code(item.name)}{score}"
    if question:
        yield f"Question: {_escape(question.text)}"
    for location in _list_locations(item):
        yield _render_link(location, context)
        if location.lines:
            yield _render_code_block(location.lines)
    if row.reason:
        yield f"Reason: {_escape(row.reason, 600)}"
    if help := (question and question.help) if context.is_untrusted else row.help:
        yield f"Help: {_escape(help, 1000)}"
    if item.commands:
        yield "\n".join(["```text", *item.commands, "```"])


def _render_row(item: _Item, context: CommentContext) -> str:
    link = next((_render_link(location, context) for location in _list_locations(item)), "")
    command = f"`{item.commands[0]}`" if item.commands else ""
    return (
        f"| {item.status} | {_format_code(item.name)} | {link} | {command or _escape(item.row.reason, 80)} |"
    )


def _render_footer(
    items: Sequence[_Item], findings: Sequence[_Item], context: CommentContext
) -> Iterator[str]:
    if findings:
        yield "---"
    released = [item for item in items if _is_released(item.row)]
    released.sort(key=lambda item: bool(item.record.bank))
    for title, is_waived in (("Waived", True), ("Released", False)):
        group = [item for item in released if bool(item.row.waived_by) == is_waived]
        lines = [f"{_format_code(item.name)}: {_escape(item.row.reason, 200)}" for item in group[:MAX_LISTED]]
        yield from _render_list(title, lines, len(group))
    lines = [
        f"[A command by {_escape(each.comment.author.login)}]({quote(each.comment.url, safe=':/#')}): "
        + _escape(each.reason.value)
        for each in (context.ignored[-MAX_LISTED:] if findings else ())
    ]
    yield from _render_list("Ignored", lines, len(context.ignored))
    if any(item.commands for item in findings):
        yield _INSTRUCTIONS
    yield f"<sub>Commit {_format_code(context.head_sha[:7])}. {_FORK_NOTICE * context.is_untrusted}</sub>"


def _render_list(title: str, lines: Sequence[str], total_count: int) -> Iterator[str]:
    if lines:
        rest = [f"{total_count - len(lines):,} more"] if total_count > len(lines) else []
        yield f"**{title}**\n\n" + "\n".join(f"- {line}" for line in (*lines, *rest))


def _list_locations(item: _Item) -> Sequence[FlawLocation]:
    return () if item.record.bank else (item.row.locations or ())[:MAX_LOCATIONS]


def _render_link(location: FlawLocation, context: CommentContext) -> str:
    text = _format_code(str(location))
    if ".." in location.path.split("/") or len(location.path) > 500:  # the link would leave the repository
        return text
    url = f"{context.blob_url}/{quote(location.path)}#L{location.line}"
    return f"[{text}]({context.diff_url if location.is_deleted else url})"


def _render_code_block(lines: Sequence[str]) -> str:
    """Each line starts with a diff sign, so none can close the block or be read as a quick action."""
    rendered = []
    for line in lines[:MAX_SHOWN_LINES]:
        indent = min(len(line[1:]) - len(line[1:].lstrip(" ")), MAX_LINE_WIDTH // 4)
        sign = "-" if line.startswith("-") else "+"
        rendered.append(f"{sign}{' ' * indent}{format_line(line[1:], MAX_LINE_WIDTH)}")
    return "\n".join(["```diff", *rendered, "```"])


def _format_code(text: str) -> str:
    """Return `text` as a code span that is also valid in a table cell."""
    return f"`{re.sub(r'[`|]', '?', format_line(text, 120)) or '?'}`"


def _escape(text: str, width: int = 400) -> str:
    """Return `text` on one line, with no markup, link, mention or reference. `names` stay code spans."""

    def escape_character(match: re.Match[str]) -> str:
        return f"&#{ord(match[0])};" + "&#8203;" * (match[0] in _REFERENCE_SIGILS)

    pieces = re.split(r"(?<!`)(`\w[\w.: -]{0,60}`)(?!`)", format_line(text, width))
    return "".join(
        piece if index % 2 else _MARKUP.sub(escape_character, piece) for index, piece in enumerate(pieces)
    )

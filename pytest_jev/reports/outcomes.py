"""Maps a report entry to the outcome of its test item, and formats the message."""

import re
from collections.abc import Sequence

from msgspec import Struct

from pytest_jev.core.change_identity import get_request_id
from pytest_jev.core.records import ReportEntry, ResultRecord, Status
from pytest_jev.core.serialization import format_line
from pytest_jev.core.verdicts import Verdict
from pytest_jev.settings import FAKE_ENGINE

EXIT_FAILED, EXIT_NO_GRADE, EXIT_HELD = 1, 11, 10  # from worst to best
STATUS_ORDER = ("failed", "error", "xfailed", "passed", "skipped")
_COMMAND_ARGUMENTS = r"[\w.-]{1,200} [0-9a-f]{24}"


class Outcome(Struct, frozen=True):
    status: Status
    message: str = ""
    exit_code: int = 0


_PASSED = Outcome("passed")


def decide_outcome(entry: ReportEntry, *, shadow: bool) -> Outcome:
    if entry.served_model == FAKE_ENGINE and not shadow:
        return _decide_fake_outcome(entry)
    result = entry.result
    match result.verdict:
        case Verdict.PASS:
            return _PASSED
        case Verdict.SKIPPED | Verdict.PROPOSED:
            return Outcome("skipped", format_line(result.reason))
        case Verdict.FAIL if result.gate and not shadow:
            return Outcome("failed", explain_result(entry), EXIT_FAILED)
        case Verdict.NO_GRADE if result.gate and not shadow:
            return Outcome("error", explain_result(entry), EXIT_NO_GRADE)
    note = "advisory" if not result.gate else "shadow" if shadow else "blocks" if result.blocks else ""
    message = f"{result.verdict}{f' ({note})' if note else ''}: {format_facts(result)}"
    if result.locations:
        message += f"; at {join_locations(result)}"
    if result.help:
        message += f"; help: {format_line(result.help)}"
    exit_code = EXIT_HELD if result.verdict == Verdict.HELD else EXIT_NO_GRADE
    return Outcome("xfailed", message, exit_code if result.blocks and not shadow else 0)


def decide_known_bad_outcome(entry: ReportEntry, *, shadow: bool) -> Outcome:
    """Only a fail catches a known-bad case. Its fixed version may get any other grade."""
    if entry.served_model == FAKE_ENGINE and not shadow:
        return _decide_fake_outcome(entry)
    result = entry.result
    if result.verdict == Verdict.NO_GRADE:
        summary = "no grade"
    elif (result.verdict == Verdict.FAIL) != entry.is_fixed_case:
        return _PASSED
    elif entry.is_fixed_case:
        summary = "the judge failed the fixed version of this case"
    else:
        summary = f"the judge missed this known-bad case ({result.verdict})"
    if shadow or not result.gate:
        message = f"{'shadow' if result.gate else 'advisory'}: {summary}; {format_facts(result)}"
        return Outcome("xfailed", message, EXIT_NO_GRADE if result.blocks and not shadow else 0)
    message = f"{summary}: {entry.text}\n  why: {format_facts(result)}"
    if result.verdict == Verdict.NO_GRADE:
        return Outcome("error", message, EXIT_NO_GRADE)
    return Outcome("failed", message, EXIT_FAILED)


def _decide_fake_outcome(entry: ReportEntry) -> Outcome:
    """A fake verdict neither passes nor fails its item, and leaves the run without a grade."""
    message = f"{entry.result.outcome} (fake engine): {format_facts(entry.result)}"
    return Outcome("xfailed", message, EXIT_NO_GRADE)


def merge_outcomes(outcomes: Sequence[Outcome]) -> Outcome:
    """Return the worst of `outcomes`, with the messages of all that have its status."""
    worst = min(outcomes, key=lambda outcome: (STATUS_ORDER.index(outcome.status), -outcome.exit_code))
    messages = (outcome.message for outcome in outcomes if outcome.status == worst.status)
    return Outcome(worst.status, "\n".join(messages), worst.exit_code)


def explain_result(entry: ReportEntry) -> str:
    """Return a multi-line message. No line starts with user text, which CI could take for a command."""
    result = entry.result
    if result.verdict == Verdict.NO_GRADE:
        lines = [f"no grade: {format_line(result.reason)}", f"  question: {entry.text}"]
    else:
        lines = [f"{result.verdict}: {entry.text}", f"  why: {format_facts(result)}"]
    lines += [f"  {line}" for line in format_findings(result)]
    lines += (f"  a reviewer can comment: {command}" for command in format_release_commands(entry))
    purposes = ("to overrule", "to accept")
    lines += (
        f"  {purpose}: {command}" for purpose, command in zip(purposes, format_commands(entry), strict=False)
    )
    return "\n".join(lines)


def format_facts(result: ResultRecord, separator: str = "; ") -> str:
    """Return the p, thresholds, selected option, expected option and reason that `result` has."""
    facts = (
        "" if result.p is None else f"p {format_probability(result.p)}, {format_thresholds(result)}",
        result.selected_option
        and f"{'grade' if result.type == 'composite' else 'answered'} {result.selected_option}",
        result.expected and f"expected {result.expected}",
        result.reason,
    )
    return separator.join(format_line(fact) for fact in facts if fact)


def format_findings(result: ResultRecord) -> list[str]:
    """Return the lines that show each location of `result` with its code, and then the help."""
    lines = []
    for location in result.locations or ():
        lines += [str(location), *(f"  {line}" for line in location.lines)]
    return [*lines, f"help: {format_line(result.help)}"] if result.help else lines


def join_locations(result: ResultRecord) -> str:
    return ", ".join(map(str, result.locations or ()))


def format_comment_commands(result: ResultRecord) -> list[str]:
    """Return the `/jev` commands that can settle `result`, which may come from an untrusted log."""
    arguments = f"{result.question_id} {result.evidence_hash}"
    is_open = result.needs_review or result.verdict == Verdict.FAIL
    if not (is_open and re.fullmatch(_COMMAND_ARGUMENTS, arguments)):
        return []
    actions = [] if result.labelled_by else ["pass", "fail"]
    if result.verdict != Verdict.NO_GRADE:
        actions.append("waive")
    return [f"/jev {action} {arguments} REASON" for action in actions]


def format_release_commands(entry: ReportEntry) -> list[str]:
    """Return the `/jev` commands that release `entry`, if this run reads them."""
    commands = format_comment_commands(entry.result) if entry.accepts_commands else []
    return [command for command in commands if not command.startswith("/jev fail ")]


def format_commands(entry: ReportEntry) -> list[str]:
    """Return the command that labels `entry` a pass, if any, and for a fail the one that waives it."""
    result = entry.result
    if not result.needs_review or entry.is_fixed_case is not None:
        return []
    request_id = "" if entry.bank else get_request_id(entry.subject_id)
    options = f'--state {result.evidence_hash} --reason "..."' + (
        f" --subject {request_id}" if request_id else ""
    )
    commands = [f"pytest-jev label {result.question_id} pass {options}"]
    if result.verdict == Verdict.FAIL:
        commands.append(f"pytest-jev waive {result.question_id} {options}")
    return commands


def format_thresholds(result: ResultRecord) -> str:
    return f"pass >= {result.pass_threshold:g}, fail < {result.fail_threshold:g}"


def format_probability(p: float) -> str:
    """Return two decimals, or four truncated ones: rounding could carry `p` across a threshold."""
    return f"{p:.2f}" if round(p, 2) == p else f"{int(p * 10_000 + 1e-6) / 10_000:.4f}"

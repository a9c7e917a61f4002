"""GitHub Actions: annotations, the job summary and step outputs. User text is escaped in each."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

from pytest_jev.core.records import ReportEntry
from pytest_jev.core.serialization import format_line
from pytest_jev.core.verdicts import Verdict
from pytest_jev.reports.outcomes import (
    STATUS_ORDER,
    format_commands,
    format_facts,
    format_probability,
    format_release_commands,
    format_thresholds,
    join_locations,
)
from pytest_jev.reports.terminal import format_item_name, format_verdict

MAX_ANNOTATIONS = 10  # GitHub shows ten errors and ten warnings of a step
MAX_ROWS = 100  # a job summary may have 1 MiB
_COLUMNS = ("Verdict", "Item", "p", "Thresholds", "Question", "Note")
_MARKUP = re.compile(r"[\\`*_{}\[\]<>()#!|~&@:$]|(?<=www)\.", re.I)


def format_annotations(entries: Sequence[ReportEntry], prefix: str) -> Iterator[str]:
    """Yield an error per blocking entry and a warning per other entry that was stopped or waived.

    `prefix` is the path from the repository's root to the project's.
    """
    reported = [
        entry
        for entry in _sort_by_severity(entries)
        if entry.status not in ("passed", "skipped") or entry.result.waived_by
    ]
    for level, blocks in (("error", True), ("warning", False)):
        groups = (
            _format_entry(entry, level, prefix) for entry in reported if bool(entry.exit_code) == blocks
        )
        # Each entry's first location precedes any entry's second.
        annotations = filter(None, chain(*zip_longest(*islice(groups, MAX_ANNOTATIONS))))
        yield from islice(annotations, MAX_ANNOTATIONS)


def format_job_summary(
    entries: Sequence[ReportEntry], notes: Sequence[str], outputs: Mapping[str, object]
) -> str:
    listed = _sort_by_severity(entries)[:MAX_ROWS]
    blocks = [f"### Judged checks: {outputs['verdict']}"]
    if listed:
        rows = [_COLUMNS, ["---"] * len(_COLUMNS), *map(_build_row, listed)]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    if len(entries) > len(listed):
        blocks.append(f"And {len(entries) - len(listed):,} more.")
    if commands := dict.fromkeys(command for entry in listed for command in format_release_commands(entry)):
        blocks.append(
            "A reviewer with write access, other than the author, can comment `pass` if the change is sound, "
            "or `waive` to accept the finding, with a reason in place of `REASON`:"
        )
        blocks.append("\n".join(["```", *commands, "```"]))
    if commands := dict.fromkeys(command for entry in listed for command in format_commands(entry)):
        blocks.append("Run `label` if the judge is wrong, or `waive` to accept a fail, and commit the file:")
        blocks.append("\n".join(["```", *commands, "```"]))
    return "\n\n".join([*blocks, *map(escape_markdown, notes[:MAX_ROWS])]) + "\n"


def build_step_outputs(entries: Sequence[ReportEntry], verdict: str, exit_code: int) -> dict[str, object]:
    counts = Counter(entry.result.verdict for entry in entries if entry.is_fixed_case is None)
    verdicts = {"failed": Verdict.FAIL, "held": Verdict.HELD, "no_grade": Verdict.NO_GRADE}
    return {"verdict": verdict, "exit_code": exit_code} | {
        key: counts[each] for key, each in verdicts.items()
    }


def append_to_runner_file(env: Mapping[str, str], variable: str, text: str) -> None:
    """Append `text` to the file that `variable` names. A write error must not change the exit status."""
    if not env.get(variable):
        return
    try:
        with Path(env[variable]).open("a", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        fix = "mount it if this runs in a container"
        print(f"pytest-jev: cannot write to {variable} ({error.strerror}); {fix}", file=sys.stderr)


def escape_markdown(text: str) -> str:
    """Replace markup with character references, so that `text` cannot become a link, an image or a cell."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", format_line(text, 400))


def _format_entry(entry: ReportEntry, level: str, prefix: str) -> Iterator[str]:
    """Yield an annotation on the code at each location of `entry`, or else one on its test item."""
    result = entry.result
    title = _escape_property(f"{format_verdict(entry)}: {format_item_name(entry)}")
    help = f"help: {format_line(result.help, 1000)}" if result.help else ""
    commands = [*format_release_commands(entry), *format_commands(entry)]
    locations = () if entry.bank else result.locations or ()  # a fixture's diff need not be the repository's
    targets = [(each.path, each.line, each.lines) for each in locations]
    for path, line, code in targets or [(prefix + entry.path, entry.line, ())]:
        lines = filter(None, [entry.text, *code, help, format_facts(result, "\n"), *commands])
        message = _escape_data("\n".join(lines))
        yield f"::{level} file={_escape_property(path)},line={line},title={title}::{message}"


def _sort_by_severity(entries: Sequence[ReportEntry]) -> list[ReportEntry]:
    return sorted(
        entries,
        key=lambda entry: (not entry.exit_code, STATUS_ORDER.index(entry.status), not entry.result.waived_by),
    )


def _build_row(entry: ReportEntry) -> list[str]:
    result = entry.result
    score = (
        ("", "")
        if result.p is None or result.is_recorded
        else (format_probability(result.p), format_thresholds(result))
    )
    note = "; ".join(filter(None, [join_locations(result), result.reason, result.help or ""]))
    cells = (format_item_name(entry), *score, entry.text, note)
    return [format_verdict(entry) + " (blocks)" * bool(entry.exit_code), *map(escape_markdown, cells)]


def _escape_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")

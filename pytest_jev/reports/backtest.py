"""Formats the results of a calibration for the whole gate: its rates, its backtest and the next steps."""

from collections.abc import Iterator

from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.reports.html import format_percent
from pytest_jev.storage.run_records import CalibrationRun, GateReport, HistoryReport, StatedBound

MAX_LISTED_CHANGES = 40
_FLAW_TEMPLATE = """\
  inject: true
  subject:
    diff: |
      --- a/src/orders.py
      +++ b/src/orders.py
      @@ -10,1 +10,1 @@
      -the sound line
      +the flawed line
  labels:
    - {{question: {question_id}, verdict: fail, reason: What is wrong.}}"""


def describe_gate(gate: GateReport) -> Iterator[str]:
    yield _describe_bound("fails", gate.fails, gate.max_false_block)
    yield _describe_bound("holds", gate.holds, gate.max_total_hold)


def format_gates(run: CalibrationRun, indent: str) -> Iterator[str]:
    for bank, gate in run.gates.items():
        size = format_count(len(gate.questions), "question")
        yield format_line(f"proposed gate{bank and ' on '}{bank}: {size} ({', '.join(gate.questions)})")
        yield from (indent + line for line in describe_gate(gate))
        counts = [
            f"{each.name} lines: {each.fail_count} failed and {each.hold_count} held of {each.case_count}"
            for each in gate.strata
            if each.case_count
        ]
        if len(counts) > 1:
            yield f"{indent}by diff size, {'; '.join(counts)}"


def describe_backtest(history: HistoryReport) -> str:
    failed, held = (
        sum(change.verdict == verdict for change in history.backtest) for verdict in ("fail", "held")
    )
    ungraded = len(history.backtest) - failed - held
    size = format_count(history.count, "merged change")
    text = f"of {size}, the proposed gate would have failed {failed} and held {held}"
    return f"{text}; {ungraded} would have had no grade" if ungraded else text


def format_backtest(history: HistoryReport, indent: str) -> Iterator[str]:
    yield f"backtest: {describe_backtest(history)}"
    for change in history.backtest[:MAX_LISTED_CHANGES]:
        yield f"{change.verdict.upper():9} {change.commit} {format_line(change.title, 90)}"
        for finding in change.findings:
            p = "no grade" if finding.p is None else f"{finding.p:.4g}"
            label = f"(labelled {finding.label})" if finding.label else ""
            yield indent + format_line(f"{finding.question} {p} {', '.join(finding.locations)} {label}")
    if len(history.backtest) > MAX_LISTED_CHANGES:
        yield f"{indent}and {len(history.backtest) - MAX_LISTED_CHANGES} more, in the HTML report"
    yield from (format_line(f"note: {note}") for note in history.notes)


def format_next_steps(run: CalibrationRun, cases_directory: str) -> Iterator[str]:
    """Yield what a run on merged changes still needs: flaws to inject, and reviews."""
    if run.history is None:
        return
    lacking = {
        question_id: report.missing_cases.bad
        for question_id, report in run.questions.items()
        if report.missing_cases.bad
        and not report.missing_cases.good
        and report.merged_count
        and report.type != "code"
    }
    if lacking:
        counts = ", ".join(f"{count} more for {question_id}" for question_id, count in lacking.items())
        yield format_line(
            f"write distinct flaws to inject: {counts}. Each is a file in {cases_directory}/ of this form:"
        )
        yield from _FLAW_TEMPLATE.format(question_id=format_line(next(iter(lacking)))).split("\n")
        yield 'for a question about the description, set its control instead: "control: {drop: description}"'
    if run.history.review_count:
        size = format_count(run.history.review_count, "merged change")
        yield (
            f"a review of at most {size} could alter the gate: "
            "run `pytest-jev label`, then `pytest --jev-calibrate --jev-offline`"
        )


def _describe_bound(verb: str, bound: StatedBound, budget: float) -> str:
    text = f"{verb} {bound} sound cases: at most {format_percent(bound.upper)}, at 95% confidence"
    caveat = ", which this sample does not certify" if bound.upper > budget else ""
    return f"{text}; the budget is {format_percent(budget)}{caveat}"

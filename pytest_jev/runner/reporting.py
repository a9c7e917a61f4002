"""Writes outcomes into pytest's reports, which carry an `ItemReport` as plain data in the attribute `jev`."""

from collections.abc import Generator
from typing import Literal

import msgspec
import pytest
from msgspec.structs import replace

from pytest_jev.gate.item_results import ItemReport
from pytest_jev.reports.outcomes import Outcome, join_locations
from pytest_jev.runner.items import JudgedItem

ITEM_REPORT = pytest.StashKey[ItemReport]()


def attach_report(item: pytest.Item, item_report: ItemReport) -> None:
    """Store `item_report` on `item`, and its results as JUnit properties."""
    item.stash[ITEM_REPORT] = item_report
    item.user_properties[:] = [pair for pair in item.user_properties if not pair[0].startswith("jev_")]
    for entry in item_report.entries:
        result = entry.result
        prefix = "jev_" if isinstance(item, JudgedItem) else f"jev_{result.question_id}_"
        p = None if result.is_recorded else result.p
        values = (result.outcome, p, result.pass_threshold, result.fail_threshold, entry.served_model)
        properties = zip(("verdict", "p", "pass", "fail", "model"), values, strict=True)
        item.user_properties += [(prefix + name, value) for name, value in properties if value is not None]
        findings = (
            ("locations", join_locations(result)),
            ("help", result.help),
            ("waiver", result.waived_by and result.reason),
        )
        item.user_properties += [(prefix + name, value) for name, value in findings if value]


def read_item_report(report: pytest.TestReport | pytest.CollectReport) -> ItemReport | None:
    return msgspec.convert(report.jev, ItemReport) if hasattr(report, "jev") else None


class ReportRewriter:
    """Outcomes are written into reports, not raised: --runxfail would turn a raised hold into a pass."""

    @classmethod
    def register(cls, config: pytest.Config) -> None:
        if not config.pluginmanager.has_plugin("jev-rewriter"):
            config.pluginmanager.register(cls(), "jev-rewriter")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        item_report = item.stash.get(ITEM_REPORT, None)
        if item_report is None:
            return report
        outcome = item_report.outcome
        if isinstance(item, JudgedItem):
            if call.when == select_phase(outcome) and report.passed:
                _rewrite_report(report, item, item_report)
                item.stash[ITEM_REPORT] = replace(item_report, requests=(), notes=())  # a rerun sends nothing
        elif call.when != "setup" or not report.passed:
            from pytest_jev.api import BlockedError  # which only the fixture needs

            del item.stash[ITEM_REPORT]
            # Any other exception is the test's own failure, which no verdict may replace.
            error = call.excinfo.value if call.excinfo else None
            is_fixture_error = (
                isinstance(error, BlockedError) and bool(error.args) and str(error) in outcome.message
            )
            is_blocked = is_fixture_error and report.failed and outcome.status in ("failed", "error")
            decides_test = is_blocked or (report.passed and outcome.status not in ("passed", "skipped"))
            _rewrite_report(report, item, replace(item_report, decides_test=decides_test))
        return report


def _rewrite_report(report: pytest.TestReport, item: pytest.Item, item_report: ItemReport) -> None:
    vars(report).update(jev=msgspec.to_builtins(item_report))  # xdist serializes only exact builtin types
    if item_report.decides_test:
        apply_outcome(report, item, item_report.outcome)


def select_phase(outcome: Outcome) -> Literal["setup", "call"]:
    """Return the phase in which a judged item reports `outcome`. pytest shows a failed setup as an error."""
    return "setup" if outcome.status in ("error", "skipped") else "call"


def apply_outcome(report: pytest.TestReport, item: pytest.Item, outcome: Outcome) -> None:
    match outcome.status:
        case "failed" | "error":
            report.outcome, report.longrepr = "failed", outcome.message
        case "skipped":
            report.outcome = "skipped"
            report.longrepr = (str(item.path), (item.location[1] or 0) + 1, outcome.message)
        case "xfailed":
            report.outcome, report.longrepr, report.wasxfail = "skipped", None, outcome.message

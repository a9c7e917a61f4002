"""Runs the items of one judged file, through pytest's protocol only where something depends on it.

A judged item has no setup, call or teardown, yet the protocol's capture, logging and warning contexts cost
more than its verdict. Unless another plugin takes part in the protocol, the reports are emitted directly.
"""

import time
from typing import Literal

import pytest

from pytest_jev.gate.item_results import ItemReport
from pytest_jev.runner.items import JudgedItem
from pytest_jev.runner.plugins import has_external_hook
from pytest_jev.runner.reporting import apply_outcome, attach_report, select_phase
from pytest_jev.runner.summary import Summary

_PROTOCOL_HOOKS = [
    f"pytest_runtest_{name}" for name in ("protocol", "setup", "call", "teardown", "makereport")
]
_REPORT_HOOKS = ("pytest_runtest_logreport", "pytest_report_teststatus", "pytest_terminal_summary")
_PROTOCOL_OPTIONS = ("setuponly", "setupshow")
_PROTOCOL_MARKERS = frozenset({"skip", "skipif", "xfail"})

type _Phase = Literal["setup", "call", "teardown"]


class ItemRunner:
    def __init__(self, file: pytest.Collector) -> None:
        self._config, self._hooks = file.config, file.ihook
        self._summary = Summary.get_instance(file.config)
        self._needs_protocol = (
            has_external_hook(self._hooks, _PROTOCOL_HOOKS)
            or any(file.config.getoption(name, False) for name in _PROTOCOL_OPTIONS)
            or any(marker.name in _PROTOCOL_MARKERS for marker in file.iter_markers())
        )
        # pytest keeps every report until the session ends, and its terminal displays only the deciding one.
        self._needs_all_phases = bool(file.config.getoption("xmlpath", None)) or has_external_hook(
            file.config.hook, _REPORT_HOOKS
        )

    def run_item(self, item: JudgedItem, item_report: ItemReport) -> None:
        if self._needs_protocol or any(marker.name in _PROTOCOL_MARKERS for marker in item.own_markers):
            attach_report(item, item_report)
            # The next item may bypass the protocol, so this one tears down its collectors.
            self._config.hook.pytest_runtest_protocol(item=item, nextitem=None)
            return
        hooks, node_id, location = self._hooks, item.nodeid, item.location
        deciding_phase = select_phase(item_report.outcome)
        phases: tuple[_Phase, ...] = (deciding_phase,)
        keywords: dict[str, Literal[1]] = {}
        if self._needs_all_phases:
            attach_report(item, item_report)
            phases = ("setup", "teardown") if deciding_phase == "setup" else ("setup", "call", "teardown")
            keywords = dict.fromkeys(item.keywords, 1)
        hooks.pytest_runtest_logstart(nodeid=node_id, location=location)
        now = time.time()
        for phase in phases:
            report = pytest.TestReport(item.id, location, keywords, "passed", None, phase, (), 0.0, now, now)
            report.user_properties = item.user_properties
            if phase == deciding_phase:
                apply_outcome(report, item, item_report.outcome)
                self._summary.add_report(report, item_report)
            hooks.pytest_runtest_logreport(report=report)
        hooks.pytest_runtest_logfinish(nodeid=node_id, location=location)

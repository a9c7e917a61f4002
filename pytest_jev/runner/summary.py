"""Collects a run's pytest reports into its summary, and sets pytest's exit status."""

from collections.abc import Generator

import pytest

from pytest_jev.core.records import RECORDED
from pytest_jev.core.serialization import format_count
from pytest_jev.gate.item_results import ItemReport
from pytest_jev.gate.summary import RunSummary
from pytest_jev.reports.outcomes import EXIT_FAILED, EXIT_NO_GRADE
from pytest_jev.runner.reporting import read_item_report

_LAST_FAILED_KEY = "cache/lastfailed"


class Summary(RunSummary):
    KEY = pytest.StashKey["Summary"]()

    def __init__(self, config: pytest.Config) -> None:
        super().__init__()
        self._config = config
        self.pending_node_ids: set[str] = set()  # the gating items that have no verdict yet
        self.expects_verdicts = False  # whether a run that judges nothing must exit with no grade
        self.unresolved_node_ids: list[str] = []  # pytest counts these as skipped, but --lf must run them
        self._no_grade_count = 0  # of the failed reports

    @classmethod
    def get_instance(cls, config: pytest.Config) -> Summary:
        if cls.KEY not in config.stash:
            config.stash[cls.KEY] = cls(config)
            config.pluginmanager.register(config.stash[cls.KEY], "jev-summary")
        return config.stash[cls.KEY]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if item_report := read_item_report(report):
            self.add_report(report, item_report)
            if not report.failed:  # pytest keeps every report until the session ends
                delattr(report, "jev")

    def add_report(self, report: pytest.TestReport, item_report: ItemReport) -> None:
        self.pending_node_ids.discard(report.nodeid)
        self._no_grade_count += report.failed and item_report.is_no_grade
        self.add_item_report(item_report, is_final=str(report.outcome) != "rerun")
        if report.skipped and item_report.outcome.exit_code and not self._config.option.jev_dry_run:
            self.unresolved_node_ids.append(report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Report the fixture's no grade as an error, although it occurs in the call phase."""
        if report.passed and report.when == "call" and ("jev_verdict", RECORDED) in report.user_properties:
            return "passed", ".", RECORDED.upper()
        item_report = read_item_report(report) if report.failed else None
        return ("error", "E", "ERROR") if item_report and item_report.is_no_grade else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        if reason := self._describe_missing_verdicts(session):
            self.notes.append(f"no grade: {reason}")
            self.exit_codes.add(EXIT_NO_GRADE)
        option, directory = self._config.option, self._config.invocation_params.dir
        paths = (directory / name if name else None for name in (option.jev_sarif, option.jev_codequality))
        self.write_report_files(self._config.rootpath, *paths)
        status = session.exitstatus
        may_override = status == 0 or (
            status == EXIT_FAILED and 0 < session.testsfailed == self._no_grade_count
        )
        yield
        if self.exit_code and may_override and session.exitstatus == status:  # unless a plugin changed it
            session.exitstatus = self.exit_code
        if self.unresolved_node_ids and (cache := getattr(self._config, "cache", None)):
            last_failed = cache.get(_LAST_FAILED_KEY, {})
            cache.set(_LAST_FAILED_KEY, last_failed | dict.fromkeys(self.unresolved_node_ids, True))
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        write_line = reporter.write_line if reporter else lambda line: None
        self.write_github_outputs(self._config.rootpath, int(session.exitstatus), write_line)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        option = self._config.option
        if not (self.exit_codes or self.notes or self.heading) or option.collectonly:
            return
        terminalreporter.ensure_newline()
        terminalreporter.section("judged checks")
        for text, style in self.format_lines(self._config.get_verbosity(), is_dry_run=option.jev_dry_run):
            terminalreporter.write_line(text, **({style: True} if style else {}))

    def _describe_missing_verdicts(self, session: pytest.Session) -> str:
        """Return what was not judged in a run that would otherwise pass, or ""."""
        if self._config.option.collectonly or self._config.option.jev_shadow or session.testsfailed:
            return ""
        if self.pending_node_ids:
            return f"{format_count(len(self.pending_node_ids), 'gating item')} ended without a verdict"
        if self.expects_verdicts and not self.exit_codes:
            return "--jev was given, but no judged item ran; check the questions, -m and -k"
        return ""

"""Derives the exit status, the terminal summary and CI's outputs from the reports of a run's items."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pytest_jev.core.errors import InputError
from pytest_jev.core.records import ReportEntry, select_worst_verdict
from pytest_jev.core.serialization import format_json, format_line
from pytest_jev.core.usage import Usage
from pytest_jev.core.verdicts import Verdict
from pytest_jev.gate.item_results import ItemReport
from pytest_jev.reports import terminal
from pytest_jev.reports.outcomes import EXIT_FAILED, EXIT_HELD, EXIT_NO_GRADE
from pytest_jev.sources.git import Git
from pytest_jev.storage.filesystem import write_file

NO_QUESTIONS = "there are no questions; run `pytest-jev init`, or set `jev_questions` to their directory"
_VERDICT_BY_EXIT_CODE = {EXIT_FAILED: Verdict.FAIL, EXIT_NO_GRADE: Verdict.NO_GRADE, EXIT_HELD: Verdict.HELD}


class RunSummary:
    def __init__(self) -> None:
        self.heading: list[str] = []
        self.entries: list[ReportEntry] = []
        self.notes: list[str] = []
        self.usage = Usage()
        self.exit_codes: set[int] = set()  # empty until an item reports

    @property
    def exit_code(self) -> int:
        return next((code for code in _VERDICT_BY_EXIT_CODE if code in self.exit_codes), 0)

    def add_item_report(self, item_report: ItemReport, *, is_final: bool = True) -> None:
        """Count the requests of `item_report` and, unless the item will be rerun, its outcome."""
        for request in item_report.requests:
            self.usage.add_request(request)
        self.notes += item_report.notes
        if is_final:
            self.entries += item_report.entries
            self.exit_codes.add(item_report.outcome.exit_code)

    def format_lines(self, verbosity: int, *, is_dry_run: bool) -> Iterator[terminal.Line]:
        """Yield each line of the summary with its style: a colour, "bold" or ""."""
        yield from ((line, "") for line in self.heading)
        for text, color in terminal.format_summary(self.entries, max(verbosity, 0)):
            yield text.rstrip(), color
        yield from ((note, "") for note in self.notes)
        if self.exit_code in (EXIT_HELD, EXIT_NO_GRADE):
            yield f"blocked: {_VERDICT_BY_EXIT_CODE[self.exit_code]} (exit {self.exit_code})", "bold"
        if self.exit_codes and not is_dry_run:
            yield format_line(str(self.usage)), ""

    def decide_verdict(self) -> Verdict:
        if self.exit_code:
            return _VERDICT_BY_EXIT_CODE[self.exit_code]
        results = (entry.result for entry in self.entries if entry.is_fixed_case is None)
        if gating := [result for result in results if result.gate or result.blocks]:
            return select_worst_verdict(gating)
        has_no_grade = any(entry.result.verdict == Verdict.NO_GRADE for entry in self.entries)
        return Verdict.NO_GRADE if has_no_grade else Verdict.PASS

    def write_report_files(self, root: Path, sarif_path: Path | None, code_quality_path: Path | None) -> None:
        """Write each report that has a path. An error is a note, and does not change the exit status."""
        if not (sarif_path or code_quality_path):
            return
        from pytest_jev.reports.code_scanning import build_code_quality, build_sarif

        prefix = ""
        with suppress(InputError, ValueError):
            prefix = "".join(f"{part}/" for part in root.resolve().relative_to(Git(root).top.resolve()).parts)
        for path, build_report in ((sarif_path, build_sarif), (code_quality_path, build_code_quality)):
            try:
                if path:
                    write_file(path, format_json(build_report(self.entries, prefix)) + "\n")
            except OSError as error:
                self.notes.append(f"cannot write the report {path} ({error.strerror}); check the path")

    def write_github_outputs(self, root: Path, exit_status: int, write_line: Callable[[str], None]) -> None:
        """In GitHub Actions, write annotations, outputs and the job summary. Paths start at `root`."""
        entries, env = self.entries, os.environ
        if env.get("GITHUB_ACTIONS") != "true" or not self.exit_codes:
            return
        from pytest_jev.reports import github

        workspace = Path(env.get("GITHUB_WORKSPACE") or root)
        parts = root.relative_to(workspace).parts if root.is_relative_to(workspace) else ()
        for line in github.format_annotations(entries, "".join(f"{part}/" for part in parts)):
            write_line(line)
        outputs = github.build_step_outputs(entries, self.decide_verdict(), exit_status)
        notes = [*self.heading, *(note for note in self.notes if "\n" not in note), str(self.usage)]
        summary = github.format_job_summary(entries, notes, outputs)
        github.append_to_runner_file(env, "GITHUB_STEP_SUMMARY", summary)
        lines = "".join(f"{name}={value}\n" for name, value in outputs.items())
        github.append_to_runner_file(env, "GITHUB_OUTPUT", lines)

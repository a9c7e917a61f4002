"""Builds the report of each item. Each subject is judged once, however often its items run."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_jev.core.records import ReportEntry, RequestRecord, ResultRecord
from pytest_jev.core.serialization import format_json
from pytest_jev.core.verdicts import ReasonCode, Verdict, select_worst_result
from pytest_jev.gate.item_specs import ItemSpec
from pytest_jev.gate.options import RunOptions
from pytest_jev.gate.review_table import ReviewCollector
from pytest_jev.judging.pipeline import Job, Judge
from pytest_jev.judging.records import JudgedSubject, build_entry
from pytest_jev.parsers.project import Project
from pytest_jev.reports.outcomes import EXIT_NO_GRADE, Outcome, decide_known_bad_outcome, decide_outcome

_NO_MESSAGE = "the commit has no message yet; give --jev-title and --jev-description to ask about it"


class ItemReport(Struct, frozen=True):
    """What one judged item, or one test that uses the fixture, contributes to the run."""

    outcome: Outcome
    entries: Sequence[ReportEntry] = ()
    requests: Sequence[RequestRecord] = ()
    notes: Sequence[str] = ()
    decides_test: bool = True  # false if the test has an outcome of its own, such as a failed assertion

    @property
    def is_no_grade(self) -> bool:
        return self.decides_test and self.outcome.status == "error"


def locate_entry(entry: ReportEntry, outcome: Outcome, path: str, line: int) -> ReportEntry:
    """Return `entry` with its own `outcome`, and with the `path` and `line` of its item."""
    path = path.replace("\\", "/")
    return replace(entry, path=path, line=line, status=outcome.status, exit_code=outcome.exit_code)


class _JobReport(Struct):
    """What the items of one job need. It is a fraction of the size of a `JudgedSubject`."""

    entries: dict[str, ReportEntry]  # by query key; a question's id gives the worst of its elements
    requests: Sequence[RequestRecord]  # emptied by the job's first item, as `notes` is
    notes: Sequence[str]


class ItemResults:
    """The results of either the known-bad cases or the questions."""

    def __init__(self, project: Project, options: RunOptions, *, known_bad: bool) -> None:
        self._options = options
        self._judge = Judge(project, options.build_judge_options(known_bad=known_bad))
        self._review = ReviewCollector(project.layout)
        # Each of these is keyed by the identity of a job.
        self._streams: dict[int, Iterator[tuple[int, JudgedSubject]]] = {}
        self._job_reports: dict[int, _JobReport] = {}
        self._previewed_jobs: set[int] = set()
        self._first_question_by_error: dict[str, str] = {}

    def start_jobs(self, jobs: Iterable[Job]) -> None:
        """Submit the first requests of `jobs`, which may repeat. Later ones follow as reports are built."""
        if not self._options.dry_run:
            jobs_by_id = {id(job): job for job in jobs}
            stream = zip(jobs_by_id, self._judge.start_jobs(list(jobs_by_id.values())), strict=True)
            self._streams |= dict.fromkeys(jobs_by_id, stream)

    def build_report(self, spec: ItemSpec, path: str) -> ItemReport:
        """Return the report of the item `spec` in the file `path`, once its subject is judged."""
        is_shadow = self._options.shadow
        if spec.job is None:
            return _build_skipped_report(spec, path)
        if self._options.dry_run:
            return self._preview_job(spec.job)
        job_report, question_id = self._wait_for_job(spec.job), spec.question.id
        key = f"{question_id}.{spec.element}" if spec.element else question_id
        entry = job_report.entries.get(key) or job_report.entries[question_id]
        if spec.is_known_bad:
            entry = replace(entry, is_fixed_case=spec.is_fixed_case)
        outcome = (decide_known_bad_outcome if spec.is_known_bad else decide_outcome)(entry, shadow=is_shadow)
        if spec.is_fixed_case is False and self._is_calibrated_hold(entry.result):
            outcome = Outcome("passed")
        if outcome.status == "error" and entry.result.reason_code is ReasonCode.MISCONFIGURED:
            first_id = self._first_question_by_error.setdefault(entry.result.reason, question_id)
            if first_id != question_id:  # print the cause and the fix once
                outcome = replace(outcome, message=f"no grade: the same configuration error as {first_id}")
        job_report.entries[key] = entry = locate_entry(entry, outcome, path, spec.line)
        if spec.record and (notes := self._review.add_item(id(spec.job), spec.record, entry)):
            job_report.notes = [*job_report.notes, *notes]
        item_report = ItemReport(outcome, (entry,), job_report.requests, job_report.notes)
        job_report.requests = job_report.notes = ()
        return item_report

    def _is_calibrated_hold(self, result: ResultRecord) -> bool:
        """A blocking hold catches a known-bad case if merged changes set the fail threshold, which is low."""
        if not (result.verdict == Verdict.HELD and result.blocks and result.calibration_run):
            return False
        header = self._judge.project.runs.load_header(result.calibration_run)
        return header.get_question(result.question_id).merged_count > 0

    def list_notes(self) -> list[str]:
        return self._judge.review.list_notes() if self._judge.review else []

    def close(self) -> None:
        self._judge.close()
        self._review.write_table()

    def _preview_job(self, job: Job) -> ItemReport:
        notes = [] if id(job) in self._previewed_jobs else list(self._judge.preview_requests(job))
        self._previewed_jobs.add(id(job))
        exit_code = 0 if self._options.shadow else EXIT_NO_GRADE
        return ItemReport(Outcome("skipped", "dry run: nothing was sent", exit_code), notes=notes)

    def _wait_for_job(self, job: Job) -> _JobReport:
        if id(job) not in self._streams:  # the review item, which is created after a prefetch
            self.start_jobs([job])
        while id(job) not in self._job_reports:
            job_id, judged = next(self._streams[id(job)])
            self._job_reports[job_id] = self._build_job_report(judged)
            self._review.add_subject(job_id, judged)
        return self._job_reports[id(job)]

    def _build_job_report(self, judged: JudgedSubject) -> _JobReport:
        entries = {}
        for question_id, results in judged.results.items():
            for result in results:
                entries[result.query.key] = build_entry(judged, result)
            if question_id not in entries:
                entries[question_id] = entries[select_worst_result(results).query.key]
        exchanges = judged.exchanges if self._options.verbosity > 1 else ()
        notes = [f"evidence sent: {format_json(e.request.evidence)}" for e in exchanges if not e.repeat]
        return _JobReport(entries, judged.requests, notes)


def _build_skipped_report(spec: ItemSpec, path: str) -> ItemReport:
    question, outcome = spec.question, Outcome("skipped", _NO_MESSAGE)
    result = ResultRecord(
        question_id=question.id,
        item="",
        type=question.type,
        evidence_hash="",
        verdict=Verdict.SKIPPED.value,
        reason=outcome.message,
    )
    entry = ReportEntry(result, "", question.bank, question.text)
    return ItemReport(outcome, (locate_entry(entry, outcome, path, spec.line),))

"""The revision loop: send each failed record to a command, judge its edits, and halt on a regression."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from copy import replace
from statistics import fmean

from msgspec import Struct

from pytest_jev.banks.annotate import Annotator, Update
from pytest_jev.banks.answers import describe_result, format_distribution
from pytest_jev.banks.recovery import HaltedError, keep_backup
from pytest_jev.banks.rollback import Snapshot, index_readable
from pytest_jev.banks.routing import Router, Step, get_no_grade_reason, list_results
from pytest_jev.core.errors import InputError
from pytest_jev.core.records import LogRecord, RevisionRecord
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.core.verdicts import Verdict, select_worst_result
from pytest_jev.judging.records import JudgedSubject, build_entry
from pytest_jev.reports.outcomes import format_probability
from pytest_jev.sources.banks import Record, apply_evaluation, list_required_fields
from pytest_jev.sources.evaluations import EvaluatedAnswer

type _JudgedRecord = tuple[Record, JudgedSubject]


class ReviseOptions(Struct, frozen=True):
    command: str
    brief: str
    max_items: int
    router: Router
    timeout: float
    write: bool


class Reviser:
    def __init__(self, annotator: Annotator, options: ReviseOptions, echo: Callable[[str], None]) -> None:
        self._annotator, self._options, self._echo = annotator, options, echo
        self._layout = annotator.project.layout
        self.sent_count = 0  # records, not passes
        self.has_ungraded = False
        try:
            # On Windows the string goes to CreateProcess unsplit, which involves no shell either.
            self._command = options.command if os.name == "nt" else shlex.split(options.command)
        except ValueError as error:
            raise InputError(f"--with cannot be parsed as a command ({error}); check its quotes") from None
        if not self._command:
            raise InputError("--with is empty; name the command that revises a record")

    def revise_bank(self) -> None:
        records = []
        for record in self._annotator.read_records():
            if error := record.write_error or record.subject.error:
                self._print_line(f"not written: {error}")
                self.has_ungraded = True
            else:
                records.append(record)
        judged = zip(records, self._annotator.judge_records(records), strict=True)
        pending = [pair for pair in judged if self._needs_revision(*pair)]
        self.sent_count = min(len(pending), self._options.max_items)
        if deferred := len(pending) - self.sent_count:
            self._print_line(
                f"left for another run, or a higher --max-items: {format_count(deferred, 'failure')}"
            )
        pending = pending[: self.sent_count]
        if not self._options.write:
            for pair in pending:
                self._echo(f"would send:\n{self._build_prompt(*pair)}")
            return
        while pending:
            with keep_backup((record for record, _ in pending), self._annotator.bank, self._layout):
                revised = self._run_pass(pending)
            pending = [pair for pair in revised if self._needs_revision(*pair)]

    def _needs_revision(self, record: Record, judged: JudgedSubject) -> bool:
        """Return whether to send `record`, and print the reason for a failed or held one that is not sent."""
        if reason := get_no_grade_reason(judged):
            self._print_line(f"no grade: {record.subject.id}: {reason}")
            self.has_ungraded = True
        elif route := self._options.router.route_record(record, judged):
            if route.step is Step.REVISE:
                return True
            self._print_line(f"{route.reason}: {record.subject.id}")
        return False

    def _run_pass(self, pending: Sequence[_JudgedRecord]) -> list[_JudgedRecord]:
        """Send each `pending` record to the command once, and return the records with their new results."""
        snapshot = Snapshot(self._annotator.read_records(), self._layout)
        sent, halt_reason = [], ""
        try:
            for pair in pending:
                if halt_reason := self._run_command(*pair):
                    break
                sent.append(pair)
        except KeyboardInterrupt:
            halt_reason = "interrupted"
        try:
            records = self._annotator.read_records()
        except InputError as error:
            raise self._roll_back(snapshot, [], str(error)) from None
        required = {name for question in self._annotator.questions for name in list_required_fields(question)}
        if damage := snapshot.find_damage(records, {record.subject.id for record, _ in pending}, required):
            raise self._roll_back(snapshot, records, f"{halt_reason}; {damage}" if halt_reason else damage)
        current = index_readable(records)
        # The command may have edited or dropped an evaluation, and with it the marks on supplied values.
        overwritten = [
            old for old, _ in pending[len(sent) :] if current[old.subject.id].evaluation != old.evaluation
        ]
        current |= {
            old.subject.id: apply_evaluation(current[old.subject.id], old.evaluation) for old, _ in pending
        }
        revised = [
            new
            for old, _ in sent
            if (new := current[old.subject.id]).subject.evidence != old.subject.evidence
        ]
        ids = (record.subject.id for record in revised)
        rejudged = dict(zip(ids, self._annotator.judge_records(revised), strict=True))
        outcomes = [(old, before, rejudged.get(old.subject.id, before)) for old, before in sent]
        updates = [self._record_pass(current[old.subject.id], old, *results) for old, *results in outcomes]
        if regression := _find_regression([pair for _, *pair in outcomes if pair[0] is not pair[1]]):
            raise self._roll_back(snapshot, records, regression)
        updates += [(current[old.subject.id], old.evaluation) for old in overwritten if old.evaluation]
        errors = self._annotator.write_evaluations(updates)
        if halt_reason := halt_reason or next(iter(errors.values()), ""):
            raise HaltedError(f"{halt_reason}. Any edits are left for you to review: see `git diff`")
        current = index_readable(self._annotator.read_records())
        return [(current[old.subject.id], after) for old, _, after in outcomes]

    def _roll_back(self, snapshot: Snapshot, records: Sequence[Record], reason: str) -> HaltedError:
        try:
            directory = snapshot.restore_files(records, self._annotator.judge.log.run)
        except (InputError, OSError) as error:
            return HaltedError(
                f"{reason}. The rollback failed ({error}); restore the bank with git", is_bank_intact=False
            )
        return HaltedError(
            f"{reason}. The pass was rolled back; its edits are in {self._layout.format_path(directory)}"
        )

    def _record_pass(self, new: Record, old: Record, before: JudgedSubject, after: JudgedSubject) -> Update:
        """Log one pass and return its update. The count comes from `old`, so the command cannot reset it."""
        passes, verdict = old.revision_passes + 1, select_worst_result(list_results(after)).verdict
        old_p, new_p = _compare_mean_p(before, after)
        revision, bank = RevisionRecord(passes, old_p, new_p, verdict.value), self._annotator.bank
        self._annotator.judge.log.append(
            [LogRecord(mode="revise", subject_id=new.subject.id, bank=bank, results=(), revision=revision)]
        )
        change = "edited" if None in (old_p, new_p) else f"mean p {old_p} -> {new_p}"
        self._print_line(
            f"pass {passes} of {new.subject.id}: {'unchanged' if after is before else change}, {verdict}"
        )
        # Without a new grade the old evaluation is kept, and is stale. The pass still counts.
        graded = (old, before) if get_no_grade_reason(after) else (new, after)
        evaluation = replace(self._annotator.build_evaluation(*graded), revision_passes=passes)
        is_escalated = verdict is Verdict.FAIL and passes >= self._options.router.max_passes
        return new, replace(evaluation, escalated=True) if is_escalated else evaluation

    def _run_command(self, record: Record, judged: JudgedSubject) -> str:
        """Run the command on `record`, and return the reason that it failed, or ""."""
        id, timeout = record.subject.id, self._options.timeout
        env = {**os.environ, "JEV_FILE": self._layout.format_path(record.path), "JEV_RECORD": id}
        prompt = self._build_prompt(record, judged).encode()
        try:
            process = subprocess.run(
                self._command, input=prompt, cwd=self._layout.root, env=env, timeout=timeout
            )
        except OSError as error:
            return f"the command cannot be run ({error.strerror}); check --with"
        except subprocess.TimeoutExpired:
            return f"the command took over {timeout:g} s; raise --timeout"
        return f"the command exited with {process.returncode} on {id}" if process.returncode else ""

    def _build_prompt(self, record: Record, judged: JudgedSubject) -> str:
        path = self._layout.format_path(record.path)
        lines = [
            format_line(f"Revise the record {record.subject.id} in the file {path}."),
            "Edit it in place, and change no other record. It failed these checks:",
            "",
        ]
        for result in filter(self._options.router.is_actionable, list_results(judged)):
            lines.append(f"- {build_entry(judged, result).text}")
            lines += (f"  {format_line(line)}" for line in _describe_failure(describe_result(result)))
            if reason := result.reason or (result.answer.reason if result.answer else ""):
                lines.append(f"  Reason: {format_line(reason)}")
        return "\n".join([*lines, "", self._options.brief.strip()]).rstrip() + "\n"

    def _print_line(self, text: str) -> None:
        self._echo(format_line(text))


def _find_regression(revised: Sequence[Sequence[JudgedSubject]]) -> str:
    """Describe a fall in the mean p over the (before, after) pairs `revised`, or return ""."""
    scores = [_compare_mean_p(before, after) for before, after in revised]
    graded = [(before, after) for before, after in scores if before is not None and after is not None]
    if not graded:
        return ""
    before, after = (round(fmean(column), 4) for column in zip(*graded, strict=True))
    if after >= before:
        return ""
    return f"the mean p of the {format_count(len(graded), 'revised record')} fell from {before} to {after}"


def _compare_mean_p(before: JudgedSubject, after: JudgedSubject) -> tuple[float | None, float | None]:
    """Return the mean p of each, over the questions with an expectation that have a grade in both."""
    results = [*list_results(before), *list_results(after)]
    ungraded_ids = {result.question.id for result in results if result.verdict is Verdict.NO_GRADE}

    def compute_mean_p(judged: JudgedSubject) -> float | None:
        results = (
            r for r in list_results(judged) if r.question.expect is not None and not r.question.weights
        )
        probabilities = [r.p for r in results if r.p is not None and r.question.id not in ungraded_ids]
        return round(fmean(probabilities), 4) if probabilities and not get_no_grade_reason(judged) else None

    return compute_mean_p(before), compute_mean_p(after)


def _describe_failure(answer: EvaluatedAnswer) -> Iterator[str]:
    if answer.answer is not None:
        yield f"Answered: {answer.answer}" + (f" ({answer.description})" if answer.description else "")
    if answer.expected is not None:
        yield f"Expected: {answer.expected} (the answer {'agrees' if answer.agrees else 'disagrees'})"
    if distribution := format_distribution(answer):
        yield f"Probabilities: {distribution}"
    if answer.p is not None:
        yield f"Probability that it is acceptable: {format_probability(answer.p)}"

"""Finds the evidence that a label refers to: in the logs, or else in the working tree."""

import os
import re
from collections.abc import Iterator, Sequence
from copy import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Self

from msgspec import Struct

from pytest_jev.core.cases import Label, Origin, Waiver
from pytest_jev.core.change_identity import ChangeIdentity, get_request_id
from pytest_jev.core.errors import InputError
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.core.questions import FIXTURE, Question
from pytest_jev.core.records import JUDGING_MODES
from pytest_jev.core.subjects import Subject
from pytest_jev.core.thresholds import WEAKENED, create_review_question
from pytest_jev.judging.label_index import build_label_queries, prepare_subject, reads_diff
from pytest_jev.labelling.logs import LoggedResult, iterate_logged_results
from pytest_jev.parsers.project import Project
from pytest_jev.sources.banks import read_bank
from pytest_jev.sources.change import read_current_change
from pytest_jev.sources.commit_range import RangeOptions


class Target(Struct, frozen=True):
    """The evidence of one question, as a label identifies it."""

    subject: Subject  # without evidence if only its hash is known
    evidence_hash: str
    item: str = ""
    log_id: str = ""
    fingerprint: str = ""  # of the question in the log record
    change: str = ""  # the signature of the change, if `subject` has no diff
    # Without a log, the hash comes from a run's output, which prints it only for a hold or a fail.
    origin: str = Origin.HOLD
    verdict: str = ""  # the outcome in the log record

    @property
    def is_verified(self) -> bool:
        """Whether a log or a file has this evidence."""
        return bool(self.subject.evidence or self.log_id)

    @classmethod
    def from_log(cls, logged: LoggedResult) -> Self:
        row = logged.row
        fingerprint = "" if row.question_id == WEAKENED else row.fingerprint
        return cls(
            logged.subject,
            row.evidence_hash,
            row.item,
            logged.log_id,
            fingerprint,
            origin=row.label_origin,
            verdict=row.outcome,
        )

    def bind_label(self, label: Label) -> Label:
        """Return `label` with the fields that identify this target."""
        label = replace(label, item=self.item, evidence_hash=self.evidence_hash, log_id=self.log_id)
        return replace(label, fingerprint=self.fingerprint, change=self.change, origin=self.origin)

    def create_waiver(self, question_id: str, reason: str, by: str, date: str = "") -> Waiver:
        identifiers = self.item, self.log_id, self.fingerprint, self.change
        return Waiver(question_id, reason, self.evidence_hash, by, date, *identifiers)


def find_question(project: Project, question_id: str) -> Question | None:
    return create_review_question() if question_id == WEAKENED else project.rules.questions.get(question_id)


def find_target(
    project: Project,
    log_paths: Sequence[Path],
    question_id: str,
    evidence_hash: str,
    subject_id: str,
    item: str = "",
) -> Target:
    """Return the target with `evidence_hash` or, if that is empty, the one that was judged last."""
    if evidence_hash:
        target = _find_target_by_hash(project, log_paths, question_id, evidence_hash.lower(), subject_id)
    else:
        target = _find_latest_target(project, log_paths, question_id, subject_id, item)
    return _bind_to_checkout(project, question_id, target)


def _find_latest_target(
    project: Project, log_paths: Sequence[Path], question_id: str, subject_id: str, item: str
) -> Target:
    """Return the question's evidence in the latest run that asked it."""
    latest: list[LoggedResult] = []
    for logged in iterate_logged_results(project.layout, log_paths):
        record = logged.record
        is_match = logged.row.question_id == question_id and subject_id in ("", record.subject_id)
        if is_match and record.mode in JUDGING_MODES:
            if latest and record is latest[0].record:
                latest.append(logged)
            elif not latest or record.time >= latest[0].record.time:
                latest = [logged]
    if not latest:
        if question_id != WEAKENED:
            project.rules.get_question(question_id)
        scope = f' for "{subject_id}"' if subject_id else ""
        raise InputError(
            f"no log has a result of {question_id}{scope}; run `pytest -m jev`, or give --state HASH"
        )
    if latest[0].record.bank and not subject_id:
        raise InputError(f"{question_id} judges many records; select one with --subject ID or --state HASH")
    selected = [logged for logged in latest if item in ("", logged.row.item)]
    if len(selected) != 1:
        items = ", ".join(logged.row.item for logged in latest)
        detail = f"the items {items}; select one with --item" if items else "no items; remove --item"
        raise InputError(f"{question_id} has {detail}")
    if not selected[0].row.evidence_hash:
        raise InputError(f"{question_id} had no evidence to label in its last run: {selected[0].row.reason}")
    return Target.from_log(selected[0])


def _find_target_by_hash(
    project: Project, log_paths: Sequence[Path], question_id: str, evidence_hash: str, subject_id: str = ""
) -> Target:
    """Return the target with `evidence_hash`. It has no evidence if no log or file has that hash.

    Several changes can share a hash. `subject_id` selects one; otherwise the checked-out one is preferred.
    """
    if not re.fullmatch(r"[0-9a-f]{24}", evidence_hash):
        fix = "copy the 24 characters after --state in the run's output"
        raise InputError(f'"{evidence_hash[:40]}" is not an evidence hash; {fix}')
    question = find_question(project, question_id)
    request_id = get_request_id(subject_id) if question and not question.bank else ""
    matches = [
        logged
        for logged in iterate_logged_results(project.layout, log_paths)
        if (logged.row.question_id, logged.row.evidence_hash) == (question_id, evidence_hash)
        and request_id in ("", logged.record.subject_id)
    ]
    matches.sort(key=_rank_match, reverse=True)
    targets = list(map(Target.from_log, matches))
    best = targets[0] if targets else Target(Subject(request_id or question_id), evidence_hash)
    if question is None:  # a typo, unless it is a claim in a Python test, which no file defines
        if not targets and get_close_matches(question_id, [*project.rules.questions, WEAKENED], cutoff=0.8):
            project.rules.get_question(question_id)
        return best
    if not (question.bank or request_id or reads_diff(question, project.rules)):
        checkout = _identify_checkout(project)
        for target in targets:
            if target.subject.evidence and ChangeIdentity.from_subject(target.subject).includes(checkout):
                return target
    elif best.subject.evidence:
        return best
    for subject in _read_current_subjects(project, question):
        for query in build_label_queries(QueryBuilder(subject), question, project.rules):
            if query.evidence_hash == evidence_hash:
                log_id = "" if best.subject.evidence else best.log_id
                subject = replace(subject, id=request_id or subject.id)
                return Target(subject, evidence_hash, query.item, log_id, origin=best.origin)
    return best


def _bind_to_checkout(project: Project, question_id: str, target: Target) -> Target:
    """Return `target` with the signature of the checked-out change, if nothing else identifies its change."""
    question = project.rules.questions.get(question_id)
    if target.subject.evidence or not question or question.bank or reads_diff(question, project.rules):
        return target
    signature = _identify_checkout(project).signature
    if not signature and not get_request_id(target.subject.id):
        raise InputError(
            f"{question_id} does not read the diff, so its evidence hash does not identify a change; "
            "check the change out, or give its log with --log"
        )
    return replace(target, change=signature)


def _rank_match(logged: LoggedResult) -> tuple[bool, bool, str]:
    """A judged row is preferred to an exported one, since its verdict determines the label's origin."""
    return bool(logged.record.evidence), logged.record.mode in JUDGING_MODES, logged.record.time


def _identify_checkout(project: Project) -> ChangeIdentity:
    change = read_current_change(project, RangeOptions(), os.environ)
    return ChangeIdentity.from_subject(prepare_subject(change.subject, project, ""))


def _read_current_subjects(project: Project, question: Question) -> Iterator[Subject]:
    """Yield the subjects that `question` would judge in the working tree."""
    if not question.bank:
        change = read_current_change(project, RangeOptions(), os.environ)
        if question.id == WEAKENED:
            yield Subject(change.subject.id, {"weakened": list(change.weakened)})
        else:
            yield prepare_subject(change.subject, project, "")
    elif question.bank != FIXTURE:
        for record in read_bank(project, question.bank):
            yield prepare_subject(record.subject, project, question.bank)

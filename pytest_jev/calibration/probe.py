"""Tests whether a question can fail, by judging each subject and a mutated copy in one or more wordings."""

import os
import random
from collections.abc import Callable, Iterable, Sequence
from copy import replace

from msgspec import field
from msgspec.structs import asdict

from pytest_jev.calibration.sampling import is_labelled_good
from pytest_jev.core.errors import InputError
from pytest_jev.core.questions import FIXTURE, Control, Question
from pytest_jev.core.serialization import compute_hash
from pytest_jev.core.subjects import Subject
from pytest_jev.core.thresholds import Rule
from pytest_jev.core.verdicts import Result, Verdict, classify_probability, select_worst_result
from pytest_jev.judging.controls import ControlPair, measure_separation, mutate_subjects
from pytest_jev.judging.pipeline import Job, Judge
from pytest_jev.judging.records import JudgedSubject
from pytest_jev.judging.wordings import Wordings
from pytest_jev.parsers.project import Project
from pytest_jev.parsers.rules import check_question_set
from pytest_jev.sources.banks import complete_subject, read_bank
from pytest_jev.sources.history import read_history
from pytest_jev.storage.run_records import Separation

_MAX_LISTED_PAIRS = 5
_VERDICT_ORDER = (Verdict.FAIL, Verdict.HELD, Verdict.PASS)


class ProbeReport(Separation, frozen=True):
    """The result of one wording. `pytest-jev probe --json` prints it."""

    wording: str
    control: str
    changes_evidence: bool = field(name="read")  # whether the control alters what the wording reads
    stopped_count: int = field(name="stopped")  # originals that do not pass
    improved: list[str] = field(name="lifted")  # subjects whose mutated copy has a better verdict
    unpaired: list[str]
    worst: list[ControlPair]


def select_subjects(project: Project, question: Question, limit: int, *, bad: bool) -> list[Subject]:
    """Return records of the question's bank; else its `bad` or good cases; else the latest commits."""
    if question.weights:
        raise InputError(f"{question.id} is a composite; probe its members")
    if question.bank not in ("", FIXTURE):
        subjects = [record.subject for record in read_bank(project, question.bank)]
    else:
        subjects = _list_case_subjects(project, question, good=not bad)
        if not (subjects or bad or question.bank):
            subjects = [
                complete_subject(each.subject, project, "")
                for each in read_history(project, limit, os.environ).changes
            ]
    if not subjects:
        required = "a known-bad case, or one labelled fail" if bad else "a case labelled pass"
        raise InputError(f"there is no subject to probe {question.id} on; add {required}")
    indexes = random.Random(0).sample(range(len(subjects)), min(limit, len(subjects)))  # reproducible
    return [subjects[index] for index in sorted(indexes)]


def probe_question(
    judge: Judge,
    question: Question,
    subjects: Sequence[Subject],
    control: Control,
    wordings: Sequence[str],
    track: Callable[[Iterable[JudgedSubject]], Iterable[JudgedSubject]],
) -> list[ProbeReport]:
    """Return a report for `question`, then one for each of `wordings`. All share each request."""
    if wordings and not question.needs_engine:
        raise InputError(f"{question.id} is answered by code, so its wording has no effect")
    variants = [replace(question, only_if="")]
    variants += [
        replace(variants[0], id=f"{question.id}-{n}", instructions=text) for n, text in enumerate(wordings, 2)
    ]
    check_question_set(variants)
    copies = mutate_subjects(subjects, control, judge.project.layout.root)
    jobs = (Job(subject, variants) for pair in zip(subjects, copies, strict=True) for subject in pair)
    judged = list(track(judge.judge_jobs(jobs)))
    reports = []
    for variant in variants:
        results = [select_worst_result(each.results[variant.id]) for each in judged]
        pairs = list(zip((subject.id for subject in subjects), results[::2], results[1::2], strict=True))
        reports.append(_build_report(variant.text, control, pairs, judge.rules.get_rule(question)))
    return reports


def _list_case_subjects(project: Project, question: Question, *, good: bool) -> list[Subject]:
    known = (
        case.fixed if good else case.subject for case in project.known_bad if question.id in case.must_fail
    )
    subjects = [complete_subject(subject, project, question.bank) for subject in known if subject]
    wordings = Wordings(project)
    for case in project.cases:
        labels = [label for label in case.labels if label.question == question.id]
        labels = [label for label in labels if not wordings.find_outdated(case, label, question)]
        if labels and case.subject.evidence:
            subject = complete_subject(case.subject, project, question.bank)
            if all(is_labelled_good(label, question, subject) for label in labels) == good:
                subjects.append(subject)
    return list({compute_hash(each.select_evidence(each.evidence)): each for each in subjects}.values())


def _build_report(
    wording: str, control: Control, results: Sequence[tuple[str, Result, Result]], rule: Rule
) -> ProbeReport:
    pairs, unpaired, changes_evidence = [], [], False
    for name, original, mutated in results:
        if original.p is None or mutated.p is None:
            unpaired.append(f"{name}: {original.reason if original.p is None else mutated.reason}")
        else:
            pairs.append(ControlPair(name, original.p, mutated.p))
            changes_evidence |= original.query.evidence_hash != mutated.query.evidence_hash
    if not pairs:
        raise InputError(f"no pair was answered; the first is {unpaired[0]}")

    def rank_verdict(p: float) -> int:
        return _VERDICT_ORDER.index(classify_probability(p, rule.pass_threshold, rule.fail_threshold))

    return ProbeReport(
        **asdict(measure_separation(pairs)),
        wording=wording,
        control=str(control),
        changes_evidence=changes_evidence,
        stopped_count=sum(pair.original_p < rule.pass_threshold for pair in pairs),
        improved=[
            pair.subject for pair in pairs if rank_verdict(pair.mutated_p) > rank_verdict(pair.original_p)
        ],
        unpaired=unpaired,
        worst=sorted(pairs, key=lambda pair: pair.drop)[:_MAX_LISTED_PAIRS],
    )

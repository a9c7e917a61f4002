"""Lints a project's questions: their wording, their evidence and their gate settings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec import Struct

from pytest_jev.core.errors import InputError, SourceLocation, suggest_name
from pytest_jev.core.questions import DEFAULT_EVIDENCE, FIXTURE, Question
from pytest_jev.core.subjects import CHANGE_EVIDENCE
from pytest_jev.core.tokens import estimate_tokens
from pytest_jev.engines.factory import create_engine
from pytest_jev.lint import wording_rules
from pytest_jev.parsers.project import Project
from pytest_jev.sources.banks import list_required_fields, read_bank
from pytest_jev.sources.evidence_hook import list_hook_evidence_names

CODES = (
    *wording_rules.RULES,
    "unnamed-evidence",
    "unknown-evidence",
    "too-long",
    "no-parts",
    "paths-not-isolated",
    "critical-not-gate",
    "no-known-bad",
    "no-run",
)

_CALIBRATION_CODES = ("critical-not-gate", "no-run")  # their fix is a calibration
_GENERIC_PATH_WORDS = frozenset({"src", "lib", "app", "apps", "pkg", "main", "code", "source", "packages"})


class LintFinding(Struct, frozen=True):
    location: SourceLocation
    code: str
    question: str
    message: str


type FindingsByQuestion = Mapping[str, Sequence[LintFinding]]


def lint_project(project: Project) -> Iterator[LintFinding]:
    rules = project.rules
    covered_ids = {id for case in project.known_bad for id in case.must_fail}
    max_tokens = create_engine(rules.thresholds).limits.context_tokens // 4
    evidence = {bank: _list_evidence_names(project, bank) for bank in rules.banks}
    hook_names = list_hook_evidence_names(project.layout.root)
    for question in rules.questions.values():
        for code in question.accept:
            if code not in CODES:
                raise InputError(
                    f'there is no rule "{code}" to accept; {suggest_name(code, CODES)}', question.location
                )
        findings = [
            *_lint_wording(question, max_tokens),
            *_lint_evidence(question, evidence[question.bank], set() if question.bank else hook_names),
            *_lint_diff_scope(question),
            *_lint_gate_settings(question, project, covered_ids),
        ]
        yield from (
            LintFinding(question.location, code, question.id, text)
            for code, text in findings
            if code not in question.accept
        )


def lint_for_calibration(project: Project) -> FindingsByQuestion:
    """Return the findings to show in a calibration's report: all but those that it resolves itself."""
    findings = defaultdict(list)
    with suppress(InputError):  # such as an unreadable bank, which must not cost the user a finished run
        for finding in lint_project(project):
            if finding.code not in _CALIBRATION_CODES:
                findings[finding.question].append(finding)
    return dict(findings)


def _lint_wording(question: Question, max_tokens: int) -> Iterator[tuple[str, str]]:
    if not question.needs_engine:
        return
    if (size := estimate_tokens(question.payload)) > max_tokens:
        yield "too-long", f"about {size:,} tokens; keep to {max_tokens:,}, a quarter of what the model reads"
        return
    text = wording_rules.extract_question_text(question)
    for code, (rule, message) in wording_rules.RULES.items():
        if words := rule(question, text):
            yield code, f'"{words}": {message.format(inversion=wording_rules.describe_inversion(question))}'


def _lint_evidence(
    question: Question, known: set[str] | None, hook_names: set[str]
) -> Iterator[tuple[str, str]]:
    if question.weights:
        return
    if not question.evidence_names:
        example = "diff" if not question.bank else min(known - {"id"} or known) if known else "text"
        yield "unnamed-evidence", f"it names no evidence; put its subject in backticks, as in `{example}`"
    if known is None:
        return
    absent = sorted(list_required_fields(question) - known - hook_names)
    if not absent and not question.evidence_names & (known | hook_names):
        absent = list(question.mentioned_evidence[:1])  # such as `pr.title`, which the gate takes for code
    for name in absent:
        yield "unknown-evidence", f"there is no evidence `{name}`; {suggest_name(name, sorted(known))}"


def _lint_diff_scope(question: Question) -> Iterator[tuple[str, str]]:
    names = question.evidence_names or DEFAULT_EVIDENCE
    if question.bank or not question.needs_engine or "diff" not in names:
        return
    if not question.parts:
        fix = 'add "parts: best" if one part of the diff can satisfy it, or "parts: worst" if every part must'
        yield "no-parts", f"it gets no grade on a diff too large for one request; {fix}"
    if question.paths and not question.isolate and not _is_scoped_by_wording(question):
        fix = 'add "isolate: true" to send only the matching files'
        yield (
            "paths-not-isolated",
            f"`paths` only decides whether it is asked, and it reads every file; {fix}",
        )


def _is_scoped_by_wording(question: Question) -> bool:
    """Return whether the wording itself says which files it is about, as "a test" does for `tests/**`."""
    if set(question.paths) <= {"*", "**"}:
        return True
    selecting = " ".join(pattern for pattern in question.paths if not pattern.startswith("!")).lower()
    words = set(re.findall(r"[a-z]{3,}", selecting)) - _GENERIC_PATH_WORDS
    return any(re.search(rf"\b{word.removesuffix('s')}", question.text, re.I) for word in words)


def _lint_gate_settings(
    question: Question, project: Project, covered_ids: set[str]
) -> Iterator[tuple[str, str]]:
    rule, written = project.rules.get_rule(question), project.rules.thresholds.written.get(question.id, {})
    if rule.consequence == "critical" and not rule.gate:
        if question.expect is None:
            fix = 'replace "expect: any", or remove its consequence'
        elif rule.keep_old:
            fix = 'remove "keep_old" when it replaces the old check'
        else:
            fix = "label cases until `pytest --jev-calibrate` reports it ready, and adopt the proposal"
        yield "critical-not-gate", f"it is critical, yet cannot block; {fix}"
    if rule.gate and question.id not in covered_ids and not question.weights:
        yield "no-known-bad", "it gates, and nothing shows that it can fail; add a known-bad case"
    if written.keys() & {"pass", "fail"} and not rule.run and question.type != "code":
        fix = 'adopt the proposal of a calibration in which it is ready, or remove "pass" and "fail"'
        yield "no-run", f"its thresholds name no calibration run; {fix}"


def _list_evidence_names(project: Project, bank: str) -> set[str] | None:
    """Return the evidence names of the subjects of `bank`, or None if they are unknown before a run."""
    if bank == FIXTURE:
        return None
    if bank:
        return {name for record in read_bank(project, bank) for name in record.subject.evidence} or None
    sources = (
        (name, path)
        for question in project.rules.list_questions(bank)
        for name, path in question.sources.items()
    )
    return {*CHANGE_EVIDENCE, *(name for name, path in sources if (project.layout.root / path).is_file())}

"""Runs the items of `pytest -m jev` without pytest."""

from contextlib import closing
from copy import replace
from functools import partial

from pytest_jev.core.subjects import Subject
from pytest_jev.gate.item_results import ItemResults
from pytest_jev.gate.item_specs import ItemSpecBuilder
from pytest_jev.gate.options import RunOptions
from pytest_jev.gate.summary import NO_QUESTIONS, RunSummary
from pytest_jev.parsers.project import Project
from pytest_jev.sources.evidence_hook import HOOK_NAME, list_hook_evidence_names, list_hook_keys


def run_gate(project: Project, options: RunOptions) -> RunSummary:
    """Judge every question, and the rules that the change weakens."""
    layout, summary = project.layout, RunSummary()
    builder = ItemSpecBuilder(project, options, partial(_mark_hook_evidence_missing, project))
    specs = [(file, spec) for file in builder.list_files() for spec in builder.build_question_specs(file)]
    specs += ((layout.format_path(layout.thresholds), spec) for spec in builder.build_review_specs())
    if not project.rules.questions:
        summary.heading.append(NO_QUESTIONS)
    summary.heading += builder.format_heading(spec for _, spec in specs)
    with closing(ItemResults(project, options, known_bad=False)) as results:
        results.start_jobs(spec.job for _, spec in specs if spec.job)
        for path, spec in specs:
            summary.add_item_report(results.build_report(spec, path))
        summary.notes += results.list_notes()
    return summary


def _mark_hook_evidence_missing(project: Project, subject: Subject) -> Subject:
    """Return `subject` without the evidence that the hook may supply, so that its readers get no grade."""
    root, questions = project.layout.root, project.rules.list_questions("")
    if not (words := list_hook_evidence_names(root)):
        return subject
    absent = {name for each in questions for name in (*each.required_evidence, *each.evidence_names & words)}
    names = absent - subject.evidence.keys() - subject.missing.keys() | list_hook_keys(root)
    reason = (
        f"it may come from the hook {HOOK_NAME}, which `pytest-jev check` cannot run; use `pytest -m jev`"
    )
    evidence = {name: value for name, value in subject.evidence.items() if name not in names}
    return replace(subject, evidence=evidence, missing={**subject.missing, **dict.fromkeys(names, reason)})

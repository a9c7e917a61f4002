"""Measures how well people agree with their own earlier labels: the upper bound on a judge's agreement."""

from collections.abc import Sequence

from pytest_jev.core.serialization import format_count
from pytest_jev.judging.label_index import IndexedLabel, LabelIndex
from pytest_jev.labelling.tasks import build_tasks
from pytest_jev.parsers.project import Project

MIN_RELIABLE_PAIRS = 25


def compute_kappa(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    """Return Cohen's kappa, or None if all labels are equal, since chance agreement is then 1."""
    first, second = (sum(pair[side] for pair in pairs) / len(pairs) for side in (0, 1))
    chance = first * second + (1 - first) * (1 - second)
    observed = sum(a == b for a, b in pairs) / len(pairs)
    return None if chance == 1 else (observed - chance) / (1 - chance)


def describe_agreement(project: Project) -> str:
    pairs = _collect_pairs(project)
    if not pairs:
        return "No label has been repeated yet. The queue repeats labels that are at least 14 days old."
    summary = f"Repeats: {sum(a == b for a, b in pairs)} of {format_count(len(pairs), 'pair')} agree."
    if (kappa := compute_kappa(pairs)) is None:
        return f"{summary} Cohen's kappa is undefined, as every label is the same."
    is_reliable = len(pairs) >= MIN_RELIABLE_PAIRS
    reliability = "reliable" if is_reliable else f"not reliable before {MIN_RELIABLE_PAIRS} pairs"
    return f"{summary} Cohen's kappa is {kappa:.2f}, which is {reliability}."


def _collect_pairs(project: Project) -> list[tuple[bool, bool]]:
    """Return whether the original label and its repeat are passes, for each repeated label."""
    originals: dict[tuple[str, str, str], IndexedLabel] = {}
    repeats: dict[tuple[str, str, str], IndexedLabel] = {}
    for entry in LabelIndex(project).list_current():
        (repeats if entry.label.repeat else originals).setdefault((*entry.key, entry.label.by), entry)
    return [
        (is_labelled_pass(project, originals[key]), is_labelled_pass(project, repeats[key]))
        for key in repeats.keys() & originals.keys()
    ]


def is_labelled_pass(project: Project, entry: IndexedLabel) -> bool:
    label = entry.label
    if label.verdict or label.question not in project.rules.questions:
        return label.verdict == "pass"
    tasks = build_tasks(project, entry.case.subject, [project.rules.questions[label.question]])
    queries = (task.query for task in tasks if label.item in ("", task.query.item))
    return all(label.is_good(query.options, query.acceptable) for query in queries)

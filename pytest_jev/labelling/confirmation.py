"""Records a person's confirmation that a reworded question has the same meaning."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from pytest_jev.core.cases import Confirmation, Label
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_line
from pytest_jev.judging.wordings import Wordings
from pytest_jev.labelling.case_writer import save_confirmation
from pytest_jev.labelling.logs import iterate_logged_results
from pytest_jev.parsers.project import Project


def confirm_meaning(
    project: Project, log_paths: Sequence[Path], question_id: str, old_fingerprint: str, by: str
) -> tuple[Path, int]:
    """Return the file written, and the count of labels that apply again.

    `old_fingerprint` selects one earlier wording, since another may have had a different meaning.
    """
    wordings, question = Wordings(project), project.rules.questions.get(question_id)
    labels = [
        (case, label) for case in project.cases for label in case.labels if label.question == question_id
    ]
    if question is None:
        question_labels = [label for _, label in labels]
        if not question_labels:
            project.rules.get_question(question_id)
        outdated = [label for label in question_labels if wordings.get_fingerprint(label) == old_fingerprint]
        fingerprint = (
            _find_claim_fingerprint(project, log_paths, outdated, old_fingerprint) if outdated else ""
        )
    else:
        found = ((label, wordings.find_outdated(case, label, question)) for case, label in labels)
        outdated = [label for label, wording in found if wording and wording.fingerprint == old_fingerprint]
        fingerprint = project.rules.compute_fingerprint(question)
    if not outdated:
        message = f'{question_id} has no unconfirmed label with the fingerprint "{old_fingerprint[:40]}"'
        raise InputError(f"{format_line(message)}; copy the command from the run's output")
    confirmation = Confirmation(question_id, old_fingerprint, fingerprint, by, date.today().isoformat())
    return save_confirmation(project, confirmation), len(outdated)


def _find_claim_fingerprint(
    project: Project, log_paths: Sequence[Path], labels: Sequence[Label], old_fingerprint: str
) -> str:
    """A claim in a Python test is in no question file, so its current fingerprint comes from the logs."""
    keys = {(label.question, label.evidence_hash) for label in labels}
    fingerprints = [
        (logged.record.time, logged.row.fingerprint)
        for logged in iterate_logged_results(project.layout, log_paths)
        if (logged.row.question_id, logged.row.evidence_hash) in keys
        and logged.row.fingerprint not in ("", old_fingerprint)
    ]
    if not fingerprints:
        raise InputError(f"no log has the new wording of {labels[0].question}; run its test, or give --log")
    return max(fingerprints)[1]

"""Stores labels in case files, with their masked subjects, and waivers in files of their own."""

import re
from collections.abc import Iterator
from copy import replace
from datetime import date
from itertools import count
from pathlib import Path

import yaml
from msgspec import to_builtins

from pytest_jev.core.cases import Case, Confirmation, Label, Waiver
from pytest_jev.core.change_identity import ChangeIdentity, get_request_id
from pytest_jev.core.errors import InputError
from pytest_jev.core.keys import get_key_fields
from pytest_jev.core.serialization import JsonValue, compute_hash, encode_json, format_line
from pytest_jev.core.subjects import Subject
from pytest_jev.engines.factory import list_api_keys
from pytest_jev.judging.label_index import reads_diff
from pytest_jev.judging.label_key import store_key
from pytest_jev.judging.masking import mask_subject
from pytest_jev.judging.records import MAX_EVIDENCE_LENGTH
from pytest_jev.parsers.cases import VERSION, read_cases
from pytest_jev.parsers.project import Project
from pytest_jev.storage.filesystem import lock_file, write_file

_FLOAT_TAG = "tag:yaml.org,2002:float"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        if re.search("[\x85\u2028\u2029]", value):  # YAML line breaks, which only escapes preserve
            style = '"'
        elif "\n" in value:  # PyYAML falls back to quotes where a block scalar would alter the text
            style = "|"
        return super().represent_scalar(tag, value, style)


# The YAML reader accepts a float only in Python's spelling: 1e-07, where PyYAML would write 1.0e-07.
_Dumper.add_representer(float, lambda dumper, value: dumper.represent_scalar(_FLOAT_TAG, repr(value)))
_Dumper.add_implicit_resolver(_FLOAT_TAG, re.compile(r"^-?\d+(\.\d+)?e[+-]?\d+$"), list("-0123456789"))


def has_reason(reason: str) -> bool:
    """Return whether `reason` has a word. The "..." of a pasted command has none."""
    return re.search(r"\w", reason) is not None


def is_storable(subject: Subject) -> bool:
    """Every judged run reads the cases, so the log's size limit applies to them too."""
    return bool(subject.evidence) and len(encode_json(subject.evidence)) <= MAX_EVIDENCE_LENGTH


def save_label(project: Project, subject: Subject, label: Label) -> Path:
    """Append `label` to the case file of `subject`, preserving manual edits, and return its path."""
    label = replace(label, reason=_mask_reason(label.reason, "label"), by=format_line(label.by))
    label = replace(label, date=label.date or date.today().isoformat())
    evidence = subject.select_evidence(subject.evidence) if is_storable(subject) else {}
    if not evidence and not label.change:
        label = replace(label, change=ChangeIdentity.from_subject(subject).signature)
    label = _add_wording(project, label)
    content_hash = compute_hash(evidence) if evidence else label.evidence_hash
    if subject.secret_hashes:
        store_key(project)
        content_hash = compute_hash([content_hash, sorted(subject.secret_hashes.items())])
    with lock_file(project.layout.store / "labels.lock"):
        for path in _iterate_paths(project.layout.cases, subject, content_hash):
            if not path.exists():
                write_file(path, _format_header(subject, evidence) + _dump_yaml([_encode_keys(label)]))
                return path
            if _append_label(path, subject.id, label):
                return path
    raise AssertionError("_iterate_paths is infinite")


def save_waiver(project: Project, subject: Subject, waiver: Waiver) -> Path:
    """Write `waiver` without the evidence, so that it cannot become a case, and return the file's path."""
    question = project.rules.questions.get(waiver.question)
    if question and not question.bank and not reads_diff(question, project.rules) and not waiver.change:
        waiver = replace(waiver, change=ChangeIdentity.from_subject(subject).signature)
    if question and not waiver.fingerprint:
        waiver = replace(waiver, fingerprint=project.rules.compute_fingerprint(question))
    waiver = replace(waiver, reason=_mask_reason(waiver.reason, "waiver"), by=format_line(waiver.by))
    if subject.secret_hashes:
        store_key(project)
    identity = (
        get_request_id(subject.id) or waiver.change,
        waiver.evidence_hash,
        waiver.fingerprint,
        waiver.by,
    )
    name = f"{_slugify_name(waiver.question)}-{compute_hash([waiver.question, *identity])[:10]}.yaml"
    path = project.layout.cases / "waivers" / name
    if not path.exists():
        waiver = replace(waiver, date=waiver.date or date.today().isoformat())
        write_file(
            path, _dump_yaml({"version": VERSION, "id": subject.id, "waivers": [_encode_keys(waiver)]})
        )
    return path


def save_confirmation(project: Project, confirmation: Confirmation) -> Path:
    """Write `confirmation` to a new file, so that no case file is rewritten."""
    suffix = compute_hash([confirmation.old, confirmation.new])[:10]
    path = project.layout.cases / f"{confirmation.question}-same-meaning-{suffix}.yaml".lstrip(".")
    write_file(path, _dump_yaml({"version": VERSION, "same_meaning": [to_builtins(confirmation)]}))
    return path


def _mask_reason(reason: str, kind: str) -> str:
    if not has_reason(reason):
        raise InputError(f'a {kind} needs a reason; give --reason "TEXT"')
    return format_line(mask_subject(Subject("", {"text": reason}), list_api_keys()).evidence["text"])


def _slugify_name(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-") or "case"


def _add_wording(project: Project, label: Label) -> Label:
    """Return `label` with the current wording of its question, unless it has another fingerprint."""
    question = project.rules.questions.get(label.question)
    if question is None or label.fingerprint not in ("", project.rules.compute_fingerprint(question)):
        return label
    fingerprint = project.rules.compute_fingerprint(question)
    return replace(label, fingerprint=fingerprint, wording=format_line(question.text, 200))


def _iterate_paths(directory: Path, subject: Subject, content_hash: str) -> Iterator[Path]:
    """Yield candidate file names. The title is preferred, since a change's id differs at each commit."""
    name = _slugify_name(format_line(subject.evidence.get("title") or subject.id))
    yield directory / f"{name}-{content_hash[:10]}.yaml"
    yield from (directory / f"{name}-{content_hash[:10]}-{number}.yaml" for number in count(2))


def _append_label(path: Path, subject_id: str, label: Label) -> bool:
    """Return whether the case file at `path` has `label` afterwards."""
    content = path.read_bytes()
    case = _parse_case(content)
    if case is None or (get_request_id(subject_id) and case.subject.id != subject_id):
        return False
    if any(replace(other, date=label.date, log_id=label.log_id) == label for other in case.labels):
        return True
    content += (b"" if content.endswith(b"\n") else b"\n") + _dump_yaml([_encode_keys(label)])
    appended = _parse_case(content)
    if appended is None or appended.labels != (*case.labels, label):  # `labels` is no longer the last key
        return False
    write_file(path, content)
    return True


def _parse_case(content: bytes) -> Case | None:
    try:
        return next(read_cases(content, "case.yaml"), None)
    except InputError:
        return None


def _format_header(subject: Subject, evidence: dict[str, JsonValue]) -> bytes:
    case: dict[str, JsonValue] = {"version": VERSION, "id": subject.id}
    if evidence:
        case["subject"] = evidence
        if subject.secret_hashes:
            case["secret_hashes"] = dict(subject.secret_hashes)
    return _dump_yaml(case | {"labels": []}).rpartition(b"labels: []")[0] + b"labels:\n"


def _encode_keys(record: Label | Waiver) -> dict[str, JsonValue]:
    values = {key: getattr(record, field.name) for key, field in get_key_fields(type(record)).items()}
    return {key: to_builtins(value) for key, value in values.items() if value}


def _dump_yaml(value: JsonValue) -> bytes:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30).encode()

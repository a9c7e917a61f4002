"""Reads labelled cases, known-bad cases and subject files."""

import re
from collections.abc import Iterator, Mapping
from copy import replace
from difflib import get_close_matches
from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Struct

from pytest_jev.core.cases import Case, Confirmation, KnownBad, Label
from pytest_jev.core.errors import suggest_name
from pytest_jev.core.keys import Key, get_key_fields
from pytest_jev.core.questions import DEFAULT_EVIDENCE
from pytest_jev.core.redaction import redact_tokens
from pytest_jev.core.serialization import JsonObject, JsonValue, format_value
from pytest_jev.core.subjects import Subject
from pytest_jev.core.thresholds import Rules
from pytest_jev.parsers.json_text import iterate_lines, parse_json
from pytest_jev.parsers.specs import KeyNodes, build_schema, read_keys, read_record, register_reader
from pytest_jev.parsers.yaml_nodes import Node, create_node, decode_text, parse_yaml
from pytest_jev.storage.filesystem import check_version

VERSION = 1
_EVIDENCE_SCHEMA: JsonObject = {"type": "object", "minProperties": 1}


class SubjectSpec(Struct, frozen=True):
    """The keys of every kind of case."""

    version: Annotated[Node | None, Key("The version of this format.", schema={"const": VERSION})] = None
    id: Annotated[str, Key("The case's name. The default is the file's.")] = ""
    subject: Annotated[
        Node | None,
        Key("A change's title, description and diff, or a record's fields.", schema=_EVIDENCE_SCHEMA),
    ] = None
    source: Annotated[Node | None, Key("Where the case came from. It is not read.")] = None


class CaseSpec(Struct, frozen=True):
    secret_hashes: Annotated[Mapping[str, str], Key("Keyed hashes of masked secrets, by placeholder.")] = {}


class KnownBadSpec(Struct, frozen=True):
    fixed: Annotated[
        Node | None,
        Key("The evidence that differs in the fixed case, which must not fail.", schema=_EVIDENCE_SCHEMA),
    ] = None


def read_cases(content: bytes, path: str) -> Iterator[Case]:
    stem = PurePosixPath(path).stem
    if path.lower().endswith(".jsonl"):
        for line, location, _ in iterate_lines(decode_text(content, path), path):
            yield _read_case(create_node(parse_json(line, location), location), f"{stem}:{location.line}")
    elif not (node := parse_yaml(content, path)).is_null:
        yield _read_case(node, stem)


def read_known_bad(node: Node, rules: Rules) -> KnownBad:
    nodes = read_keys(node, SubjectSpec, KnownBad, KnownBadSpec)
    if "subject" not in nodes:
        raise node.create_error('"subject" is missing; add it')
    subject, ids_node = _build_subject(nodes, node.path), nodes["must_fail"]
    case = read_record(KnownBad, nodes, subject=subject, location=ids_node.location)
    eligible = [id for id, question in rules.questions.items() if question.expect is not None]
    for id in case.must_fail:
        if id not in eligible:
            raise ids_node.create_error(
                f'"{id}" is not a question that can fail; {suggest_name(id, eligible)}'
            )
    if fixed := read_record(KnownBadSpec, nodes).fixed:
        evidence = {**subject.evidence, **_read_evidence(fixed)}
        if evidence == subject.evidence:
            raise fixed.create_error("the sound twin is the same as the subject; give what differs")
        case = replace(case, fixed=Subject(f"{subject.id}[fixed]", evidence))
    return replace(case, must_fail=tuple(dict.fromkeys(case.must_fail)))


def read_subject(node: Node) -> Subject:
    """Return the subject of any kind of case, or of a file that holds only evidence."""
    if not any(key.lower() == "subject" for key in node.read_mapping()):
        return Subject(node.path, _read_evidence(node))
    keys = [
        key for each in (SubjectSpec, Case, CaseSpec, KnownBad, KnownBadSpec) for key in get_key_fields(each)
    ]
    return _build_subject(node.read_known_keys(keys), node.path)


def _read_case(node: Node, default_id: str) -> Case:
    nodes = read_keys(node, SubjectSpec, Case, CaseSpec)
    case = read_record(Case, nodes, subject=_build_subject(nodes, default_id), location=node.location)
    has_entries = case.labels or case.same_meaning or case.waivers
    is_hash_only = has_entries and not case.inject and all(label.evidence_hash for label in case.labels)
    if not (case.subject.evidence or is_hash_only):
        raise node.create_error('"subject" is missing; add the evidence that was labelled')
    return case


def _build_subject(nodes: KeyNodes, default_id: str) -> Subject:
    spec = read_record(SubjectSpec, nodes)
    if spec.version:
        check_version(spec.version.read_data(), VERSION, spec.version.location)
    evidence = _read_evidence(spec.subject) if spec.subject else {}
    secret_hashes = read_record(CaseSpec, nodes).secret_hashes
    return Subject(redact_tokens(spec.id or default_id), evidence, secret_hashes=secret_hashes)


def _read_evidence(node: Node) -> dict[str, JsonValue]:
    evidence = {name: value.read_data() for name, value in node.read_mapping().items()}
    if not evidence:
        raise node.create_error("there is no evidence here; add a title, a diff or a record's fields")
    # A missing description is judged as an empty one, so "Description:" and "descripton:" must be caught.
    for name in list(evidence):
        if name.lower() in DEFAULT_EVIDENCE and name.lower() not in evidence:
            evidence[name.lower()] = evidence.pop(name)
    if "diff" in evidence and "description" not in evidence:
        for name in get_close_matches("description", evidence, cutoff=0.85):
            raise node.read_mapping()[name].create_error(f'unknown key "{name}"; did you mean "description"?')
    for name in DEFAULT_EVIDENCE:
        if isinstance(evidence.get(name), int | float):
            evidence[name] = format_value(evidence[name])
    return evidence


@register_reader(
    Label, {**build_schema(Label), "anyOf": [{"required": ["verdict"]}, {"required": ["answer"]}]}
)
def _read_label(node: Node) -> Label:
    nodes = _remove_empty_values(node.read_known_keys(get_key_fields(Label)))
    if "question" not in nodes or not nodes.keys() & {"verdict", "answer"}:
        raise node.create_error(
            'a label needs "question", and "verdict: pass", "verdict: fail" or the correct "answer"'
        )
    label = read_record(Label, nodes, location=node.location)
    # The date only schedules repeats in the queue, so one in another format is kept as written.
    day = re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", label.date)
    return replace(label, date=f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}") if day else label


@register_reader(Confirmation, build_schema(Confirmation))
def _read_confirmation(node: Node) -> Confirmation:
    filled = replace(node, value=_remove_empty_values(node.read_mapping()))
    return read_record(Confirmation, read_keys(filled, Confirmation))


def _remove_empty_values(nodes: KeyNodes) -> dict[str, Node]:
    return {key: node for key, node in nodes.items() if not node.is_null and node.value != ""}

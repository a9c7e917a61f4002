"""Applies a question to one subject: whether it is skipped, its evidence and its expected answer."""

import re
from collections.abc import Mapping
from string import ascii_uppercase

from msgspec import Struct

from pytest_jev.core.diffs import list_paths, parse_diff, strip_hunk_headers
from pytest_jev.core.errors import suggest_name
from pytest_jev.core.questions import DEFAULT_EVIDENCE, FIXTURE, FieldExpect, Question, match_option
from pytest_jev.core.redaction import PLACEHOLDER
from pytest_jev.core.serialization import JsonObject, JsonValue, compute_hash, format_line, format_value
from pytest_jev.core.subjects import Subject, match_paths

MAX_ITEMS = 200


class Query(Struct, frozen=True):
    question: Question
    item: str = ""  # the element's name, under for_each
    payload: JsonObject = {}  # the question as it is sent; empty if the query is skipped or has an error
    evidence: JsonObject = {}  # only what this question reads
    options: tuple[str, ...] = ()
    acceptable: frozenset[str] = frozenset()
    is_proposal: bool = False  # the expected field is empty or absent, so the answer is a proposed value
    evidence_hash: str = ""  # of everything that a labeller must see
    element: JsonValue = None
    skip_reason: str = ""
    error: str = ""
    subject: Subject | None = None  # set whenever `evidence_hash` is
    is_supplied: bool = False  # the expected value was backfilled, so agreement with it is no evidence

    @property
    def key(self) -> str:
        """The id of the query in a request."""
        return f"{self.question.id}.{self.item}" if self.item else self.question.id


class _EvidenceError(Exception):
    """The subject's evidence does not allow the question to be asked."""


class QueryBuilder:
    """Builds the queries for `subject`, hashing each selection of its evidence once."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._selections: dict[tuple[str, ...], tuple[JsonObject, str]] = {}
        self._item_values: dict[tuple[str, str], JsonObject] = {}

    def build_queries(self, question: Question) -> list[Query]:
        """Return one query, or one per element under for_each. The list is never empty."""
        try:
            if self.subject.error:
                raise _EvidenceError(self.subject.error)
            if skip_reason := self._get_skip_reason(question):
                return [Query(question, skip_reason=skip_reason)]
            if not question.for_each:
                return [self._build_query(question, "", None)]
            elements = self._get_elements(question.for_each)
            queries = [self._build_query(question, item, element) for item, element in elements.items()]
            return queries or [Query(question, skip_reason=f"`{question.for_each}` is empty")]
        except _EvidenceError as error:
            return [Query(question, error=str(error))]

    def _get_skip_reason(self, question: Question) -> str:
        if self.subject.skip_reason:
            return self.subject.skip_reason
        if question.paths:
            if not self.subject.paths:
                raise _EvidenceError("`paths` needs the changed files; give the subject a `files` list")
            if not match_paths(question.paths, self.subject.paths):
                return f"no changed file matches {', '.join(question.paths)}"
        for name, values in question.when.items():
            actual_values = _to_list(self._require_evidence(name))
            if not any(match_option(actual, (value,)) for actual in actual_values for value in values):
                return f"`{name}` is not {' or '.join(values)}"
        return ""

    def _require_evidence(self, name: str) -> JsonValue:
        subject = self.subject
        if name in subject.evidence:
            return subject.evidence[name]
        reason = subject.missing.get(name) or (
            f"{suggest_name(name, subject.evidence)} "
            "(if it is code, list the real evidence under `evidence:`)"
        )
        raise _EvidenceError(f"the evidence `{name}` is missing: {reason}")

    def _get_elements(self, name: str) -> JsonObject:
        """Return the values of the evidence `name` by key, or by position from 1 if it is a list."""
        value = self._require_evidence(name)
        if _is_blank(value):
            return {}
        if not isinstance(value, list | dict):
            raise _EvidenceError(f"`{name}` is a single value; it must be a list or a mapping")
        if len(value) > MAX_ITEMS:
            raise _EvidenceError(f"`{name}` has {len(value)} elements; the limit is {MAX_ITEMS}")
        return value if isinstance(value, dict) else {str(index): each for index, each in enumerate(value, 1)}

    def _select_evidence(self, question: Question) -> tuple[JsonObject, str]:
        """Return the evidence that `question` reads, and its hash. Stored format: the hash input."""
        subject = self.subject
        mentioned = [
            name
            for name in question.mentioned_evidence
            if name in subject.evidence or name in subject.missing
        ]
        names = (*question.required_evidence, *mentioned) or (() if question.bank else DEFAULT_EVIDENCE)
        if not names and not (question.for_each or question.criteria_from):
            raise _EvidenceError("the question names no field; put the ones it reads in backticks")
        patterns = question.paths if question.isolate else ()
        key = (*names, "", *patterns)
        if key not in self._selections:
            for name in names:
                self._require_evidence(name)
            evidence = subject.select_evidence(names)
            if patterns:
                evidence |= _filter_files(patterns, evidence)
            hashed = evidence
            if evidence and all(map(_is_blank, evidence.values())) and "diff" in subject.evidence:
                # Otherwise one label on an empty description would decide every later change that has none.
                hashed = evidence | subject.select_evidence(["diff"])
            normalized = {name: _normalize_evidence(name, value) for name, value in hashed.items()}
            self._selections[key] = evidence, self._hash_evidence(normalized)
        return self._selections[key]

    def _hash_evidence(self, value: JsonValue) -> str:
        """Hash `value` with the keyed hashes of its masked secrets, so that a new secret changes it."""
        hashes = self.subject.secret_hashes
        placeholders = PLACEHOLDER.finditer(format_value(value)) if hashes else ()
        secret_hashes = [hashes[match[0]] for match in placeholders if match[0] in hashes]
        return compute_hash({"masked": value, "secrets": secret_hashes} if secret_hashes else value)

    def _build_query(self, question: Question, item: str, element: JsonValue) -> Query:
        self._check_paths(question, element)
        evidence, evidence_hash = self._select_evidence(question)
        payload, options, expect = question.payload, question.options, question.expect
        extra_evidence: list[JsonValue] = []  # what a labeller must see besides `evidence`
        if question.criteria_from:
            criteria = self._read_criteria(question.criteria_from)
            payload, options = {**payload, "criteria": criteria}, tuple(criteria)
            extra_evidence.append(criteria)
        if question.for_each:
            context = {"item": _expand_glossary(element, question.glossary)}
            if question.notes:
                note = self._get_item_values(question, question.notes).get(item)
                if _is_blank(note):
                    return Query(question, item, skip_reason=f"`{question.notes}` has no note on {item}")
                context |= {"note": _expand_glossary(note, question.glossary)}
            payload = {**payload, "instructions": _append_context(question.instructions, context)}
            extra_evidence.append(context)
        is_proposal = is_supplied = False
        if isinstance(expect, FieldExpect):
            is_supplied = (expect.field, item) in self.subject.supplied
            value = (
                None if expect.field in self.subject.absent_fields else self._require_evidence(expect.field)
            )
            extra_evidence.append(value)
            if item and isinstance(value, dict):  # an expected answer for each element
                value = self._get_item_values(question, expect.field).get(item)
            elif item and question.type == "noul" and not _is_blank(value):  # the elements that are true
                value = item in {self._resolve_item(question, each, expect.field) for each in _to_list(value)}
            is_proposal = _is_blank(value)
            expect = frozenset() if is_proposal else _list_acceptable(value, question, expect, options)
        acceptable = frozenset(options) if expect is None else expect
        if extra_evidence:
            evidence_hash = self._hash_evidence([evidence_hash, extra_evidence])
        return Query(
            question,
            item,
            payload,
            evidence,
            options,
            acceptable,
            is_proposal,
            evidence_hash,
            element,
            subject=self.subject,
            is_supplied=is_supplied,
        )

    def _check_paths(self, question: Question, element: JsonValue) -> None:
        """Raise if the subject lacks a path that `question` names: the model would answer without it."""
        evidence = self.subject.evidence
        roots = {**evidence, "item": element} if question.for_each else evidence
        is_plain_text = question.bank == FIXTURE and evidence.keys() == {"text"}
        for path in question.evidence_paths:
            if path.text in evidence:  # a flat field with a dot in its name
                continue
            if path.root in roots:
                value = roots[path.root]
                is_file_name = path.is_file_name and not isinstance(value, dict)
                if is_file_name or path.exists_in(value):
                    continue
                cause = f"`{path.root}` has no such key or index; add it, or correct the question"
            elif path in question.required_paths and not is_plain_text:
                cause = self.subject.missing.get(path.root) or (
                    f"there is no `{path.root}` (if it is code, list the real evidence under `evidence:`)"
                )
            else:
                continue
            raise _EvidenceError(f"the evidence `{path.text}` is missing: {cause}")

    def _read_criteria(self, name: str) -> dict[str, str]:
        """Return the options in the evidence `name`. Those of a list are lettered from A."""
        elements = self._get_elements(name)
        if not 2 <= len(elements) <= len(ascii_uppercase):
            raise _EvidenceError(f"`{name}` has {len(elements)} options; a choice needs 2 to 26")
        keys = elements if isinstance(self.subject.evidence[name], dict) else ascii_uppercase
        return {key: format_value(text) for key, text in zip(keys, elements.values(), strict=False)}

    def _get_item_values(self, question: Question, field: str) -> JsonObject:
        """Return the values of `field`, by the name of the for_each element that each refers to."""
        key = question.for_each, field
        if key not in self._item_values:
            pairs = self._get_elements(field).items()
            self._item_values[key] = {
                self._resolve_item(question, name, field): value for name, value in pairs
            }
        return self._item_values[key]

    def _resolve_item(self, question: Question, name: JsonValue, field: str) -> str:
        """Return the element that `name` in `field` refers to: by key, by position or by letter."""
        items = tuple(self._get_elements(question.for_each))
        is_list = isinstance(self.subject.evidence[question.for_each], list)
        letters = tuple(ascii_uppercase[: len(items)]) if is_list else ()
        if name not in items and (letter := match_option(name, letters)):
            return items[letters.index(letter)]
        return _require_option(name, items, field)


def _list_acceptable(
    value: JsonValue, question: Question, expect: FieldExpect, options: tuple[str, ...]
) -> frozenset[str]:
    """Return the `options` that agree with `value`, the content of `expect.field`."""
    spellings = expect.levels or options
    expected = [_require_option(each, spellings, expect.field) for each in _to_list(value)]
    if question.type != "score":
        return frozenset(expected)
    levels = list(map(spellings.index, expected))
    return frozenset(
        each for each in options if any(abs(int(each) - level) <= expect.within for level in levels)
    )


def _require_option(value: JsonValue, options: tuple[str, ...], field: str) -> str:
    option = match_option(value, options)
    if option is None:
        actual = format_line(value, 40)
        raise _EvidenceError(f'`{field}` has "{actual}", which is no option; {suggest_name(actual, options)}')
    return option


def _to_list(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else [value]


def _is_blank(value: JsonValue) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _normalize_evidence(name: str, value: JsonValue) -> JsonValue:
    """Remove from `value` what must not change its hash: hunk positions, line endings, outer whitespace."""
    if not isinstance(value, str):
        return value
    return strip_hunk_headers(value).rstrip("\n") if name == "diff" else value.replace("\r\n", "\n").strip()


def _filter_files(patterns: tuple[str, ...], evidence: JsonObject) -> JsonObject:
    """Return the `diff` and `files` of `evidence`, restricted to the files that `patterns` match."""
    filtered: dict[str, JsonValue] = {}
    if isinstance(diff := evidence.get("diff"), str) and list_paths(diff):
        filtered["diff"] = "".join(
            file.text for file in parse_diff(diff) if match_paths(patterns, file.paths)
        )
    if isinstance(files := evidence.get("files"), list):
        filtered["files"] = match_paths(patterns, map(str, files))
    return filtered


def _expand_glossary(value: JsonValue, glossary: Mapping[str, str]) -> str:
    """Return `value` as text, with each code of `glossary` followed by its meaning."""
    text = format_value(value)
    if not glossary:
        return text
    codes = "|".join(map(re.escape, sorted(glossary, key=len, reverse=True)))
    return re.sub(rf"(?<![\w-])(?:{codes})(?![\w-])", lambda code: f"{code[0]} ({glossary[code[0]]})", text)


def _append_context(instructions: JsonValue, context: Mapping[str, str]) -> JsonValue:
    if not isinstance(instructions, str):
        return {"question": instructions, **context}
    return "\n\n".join([instructions, *(f"`{name}`: {text}" for name, text in context.items())])

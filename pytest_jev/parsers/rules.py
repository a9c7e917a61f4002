"""Reads the thresholds file, combines it with the questions, and validates them across files."""

from collections.abc import Iterable, Mapping
from copy import replace
from typing import Annotated

from msgspec import Struct

from pytest_jev.core.errors import InputError, suggest_name
from pytest_jev.core.keys import FunctionName, Key, get_key_fields
from pytest_jev.core.questions import FIXTURE, FieldExpect, Question
from pytest_jev.core.serialization import JsonObject
from pytest_jev.core.thresholds import Rule, Rules, Thresholds
from pytest_jev.parsers.formula_source import SourceReader, hash_formula
from pytest_jev.parsers.questions import check_id, read_question, read_questions
from pytest_jev.parsers.specs import KeyNodes, read_keys, read_record, read_values
from pytest_jev.parsers.yaml_nodes import Node

MAX_QUESTIONS = 5000
MAX_CONDITION_DEPTH = 20
_SHORTHAND_KEYS = ("on_hold", "min_confidence")  # at the top level, they mean the same as under `defaults`
_CLAIM_KEYS = ("pass", "fail", "on_hold", "min_confidence")
NON_SHORTHAND_KEYS = get_key_fields(Rule).keys() - _SHORTHAND_KEYS

_COMPOSITE_FORMS = ({"weights"}, {"call", "questions"}, {"call", "questions", "args"})


class ThresholdsFileSpec(Struct, frozen=True):
    """The top-level keys that are not fields of `Thresholds`."""

    defaults: Annotated[Node | None, Key("The rule of every question that does not override it.")] = None
    questions: Annotated[Node | None, Key("Each question's own rule, by id.")] = None
    composites: Annotated[Node | None, Key("Combinations of several questions, each with its own rule.")] = (
        None
    )


class CompositeSpec(Struct, frozen=True):
    weights: Annotated[
        Mapping[str, float], Key("The member questions' weights, by id.", minimum=0.001, maximum=1000)
    ] = {}
    call: Annotated[FunctionName, Key("Instead of weights: the function that maps the findings to p.")] = ""
    questions: Annotated[tuple[str, ...], Key("With call: the ids of the member questions.")] = ()
    args: Annotated[JsonObject, Key("With call: keyword arguments for the function.")] = {}
    grades: Annotated[Mapping[str, float], Key("Names for ranges of p, each with its lower bound.")] = {}


def read_rules(
    question_files: Iterable[Node], thresholds: Node, read_source: SourceReader = lambda _: None
) -> Rules:
    """Return the rules in these files. `read_source` reads formulas from the same revision."""
    questions: dict[str, Question] = {}
    for file in question_files:
        for question in read_questions(file):
            _add_question(questions, question)
    nodes = read_keys(thresholds, Thresholds, Rule, ThresholdsFileSpec, exclude=NON_SHORTHAND_KEYS)
    spec = read_record(ThresholdsFileSpec, nodes)
    default_nodes = read_keys(spec.defaults, Rule, exclude=["run"]) if spec.defaults else {}
    for key in _SHORTHAND_KEYS:
        if key in nodes and default_nodes.setdefault(key, nodes[key]) is not nodes[key]:
            raise nodes[key].create_error(f'"{key}" is also under defaults; keep one')
    defaults = _read_settings(default_nodes, {})
    settings = {}
    for id, node in spec.questions.read_mapping().items() if spec.questions else ():
        if id not in questions:
            raise node.create_error(f'there is no question "{id}"; {suggest_name(id, questions)}')
        settings[id] = _read_settings(read_keys(node, Rule), defaults)
    for id, node in spec.composites.read_mapping().items() if spec.composites else ():
        composite_nodes = read_keys(node, Rule, CompositeSpec)
        _add_question(questions, _read_composite(id, node, composite_nodes, questions, read_source))
        settings[id] = _read_settings(composite_nodes, defaults)
    rules = Rules(questions, read_record(Thresholds, nodes, defaults=defaults, written=settings))
    for bank in rules.banks:
        check_question_set(rules.list_questions(bank))
    return rules


def read_claim(id: str, node: Node, defaults: JsonObject) -> Question:
    """Read an inline claim: the keys of a question, and the keys of `Rule` in `_CLAIM_KEYS`."""
    nodes = node.read_mapping()
    settings = _read_settings({key: nodes[key] for key in _CLAIM_KEYS if key in nodes}, defaults)
    question = read_question(
        id, replace(node, value={key: nodes[key] for key in nodes if key not in settings})
    )
    return replace(question, bank=FIXTURE, settings=settings)


def check_question_set(questions: list[Question]) -> None:
    """Raise InputError if `questions`, which share their subjects, conflict with each other."""
    by_id = {question.id: question for question in questions}
    sources: dict[str, str] = {}
    for question in questions:
        _check_condition(question, by_id)
        if isinstance(question.expect, FieldExpect):
            _check_answer_hidden(question, question.expect.field, questions)
        if question.for_each and any(id.startswith(f"{question.id}.") for id in by_id):
            raise InputError(
                f'ids starting "{question.id}." are for its items; rename one', question.location
            )
        for name, path in question.sources.items():
            if sources.setdefault(name, path) != path:
                message = f'the evidence "{name}" is {sources[name]} in another file; rename one'
                raise InputError(message, question.location)


def _add_question(questions: dict[str, Question], question: Question) -> None:
    if question.id in questions:
        message = f'the id "{question.id}" is also at {questions[question.id].location}; rename one'
        raise InputError(message, question.location)
    if len(questions) >= MAX_QUESTIONS:
        raise InputError(f"the limit is {MAX_QUESTIONS:,} questions; remove some", question.location)
    questions[question.id] = question


def _read_settings(nodes: KeyNodes, defaults: JsonObject) -> JsonObject:
    """Return the keys of `Rule` among `nodes`, validated batch with `defaults`."""
    settings = read_values(Rule, nodes)
    rule = Rule.parse_settings({**defaults, **settings})
    if rule.pass_threshold < rule.fail_threshold:
        cause = f"pass ({rule.pass_threshold:g}) is below fail ({rule.fail_threshold:g})"
        raise nodes["pass" if "pass" in nodes else "fail"].create_error(f"{cause}; swap them, or set both")
    if rule.pass_threshold == 0:
        raise nodes["pass"].create_error('everything would pass; raise the line, or write "gate: false"')
    if rule.keep_old and settings.get("gate"):
        raise nodes["gate"].create_error('a question with "keep_old" is advisory; remove one of the two')
    return settings


def _read_composite(
    id: str, node: Node, nodes: KeyNodes, questions: Mapping[str, Question], read_source: SourceReader
) -> Question:
    check_id(id, node)
    spec = read_record(CompositeSpec, nodes)
    if nodes.keys() & {"weights", "call", "questions", "args"} not in _COMPOSITE_FORMS:
        raise node.create_error(
            'a composite needs either "weights", or "call" and "questions"; write one of the two'
        )
    weights = spec.weights or dict.fromkeys(spec.questions, 1.0)
    members_node = nodes["questions" if spec.call else "weights"]
    eligible = [name for name, each in questions.items() if each.expect is not None and not each.weights]
    for name in weights:
        if name not in eligible:
            cause = f'"{name}" is not a question that gives a verdict'
            raise members_node.create_error(f"{cause}; {suggest_name(name, eligible)}")
    banks = {questions[name].bank for name in weights}
    if len(banks) != 1:
        raise members_node.create_error("list one or more questions, all about the same subjects")
    if spec.grades and (min(spec.grades.values()) > 0 or len(set(spec.grades.values())) < len(spec.grades)):
        raise nodes["grades"].create_error("give each grade a different lower bound, and the lowest grade 0")
    text = "Weighted mean of " + ", ".join(f"{name} ({weight:g})" for name, weight in weights.items())
    return Question(
        id,
        "composite",
        f"{spec.call} of {', '.join(weights)}" if spec.call else text,
        node.location,
        weights=weights,
        bank=banks.pop(),
        call=spec.call,
        args=spec.args,
        grades=spec.grades,
        source_hash=spec.call and hash_formula(spec.call, read_source, nodes["call"].location),
    )


def _check_condition(question: Question, by_id: Mapping[str, Question]) -> None:
    chain = [question.id]
    while name := by_id[chain[-1]].only_if:
        if name not in by_id or by_id[name].type not in ("noul", "code") or by_id[name].for_each:
            nouls = [id for id, each in by_id.items() if each.type in ("noul", "code") and not each.for_each]
            message = f'only_if needs a yes-or-no question about the same subject, not "{name}"'
            raise InputError(f"{message}; {suggest_name(name, nouls)}", by_id[chain[-1]].location)
        if name in chain or len(chain) > MAX_CONDITION_DEPTH:
            raise InputError("only_if goes round in a circle, or over 20 deep; remove one", question.location)
        chain.append(name)


def _check_answer_hidden(question: Question, field: str, questions: list[Question]) -> None:
    """Raise InputError if `field`, the expected answer, would be sent in the same request as `question`."""
    batch = [question] if question.is_isolated else [other for other in questions if not other.is_isolated]
    for other in batch:
        if question.needs_engine and other.needs_engine and field in other.evidence_names:
            fix = "remove it from the question" if other is question else f'add "isolate: true" to {other.id}'
            message = f"`{field}` is the expected answer of {question.id}, and {other.id} would show it"
            raise InputError(f"{message} to the model; {fix}", other.location)

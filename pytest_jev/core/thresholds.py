"""The judge's configuration, and the thresholds of each question."""

import re
from collections.abc import Mapping
from copy import replace
from functools import cached_property
from typing import Annotated, Any, Literal

from msgspec import Struct, to_builtins

from pytest_jev.core.errors import InputError, SourceLocation, suggest_name
from pytest_jev.core.keys import Key, Patterns, get_key_fields
from pytest_jev.core.questions import FIXTURE, Question
from pytest_jev.core.serialization import JsonObject, JsonValue, compute_hash
from pytest_jev.settings import ENGINES

WEAKENED = "rules_not_weakened"
RISKS = {"critical": 0.02, "standard": 0.05, "convention": 0.10}


class Rule(Struct, frozen=True):
    """How one question's p becomes a verdict, and whether that verdict blocks."""

    pass_threshold: Annotated[
        float, Key("Pass when p is at least this.", name="pass", schema={"exclusiveMinimum": 0})
    ] = 0.9
    fail_threshold: Annotated[float, Key("Fail when p is below this; else hold.", name="fail")] = 0.5
    gate: Annotated[bool, Key("false makes the question advisory: it never blocks.")] = True
    consequence: Annotated[
        str, Key("The cost of a wrong pass. Sets the defaults of `risk` and `on_hold`.", choices=RISKS)
    ] = "standard"
    on_hold: Annotated[Literal["xfail", "block"], Key("The outcome of a hold; block if critical.")] = "xfail"
    min_confidence: Annotated[float, Key("A fail whose confidence is below this is held.")] = 0.0
    run: Annotated[str, Key("The calibration run that fitted these thresholds.")] = ""
    risk: Annotated[
        float, Key("For calibration: the share of bad subjects that may pass.", minimum=0.001, maximum=0.5)
    ] = RISKS["standard"]
    max_hold: Annotated[float, Key("For calibration: the share of subjects that may be held.")] = 0.25
    keep_old: Annotated[bool, Key("The old check still decides, so this question is advisory.")] = False
    head: Annotated[str, Key("For the embedded engine: the id of the head that calibration fitted.")] = ""
    injected_risk: Annotated[
        float, Key("Replaces a lower `risk` while most bad cases are injected, unless critical.", maximum=0.5)
    ] = 0.0

    @classmethod
    def parse_settings(cls, settings: JsonObject) -> Rule:
        """Return the rule for `settings`, which has the keys of the thresholds file."""
        consequence = str(settings.get("consequence", "standard"))
        rule = cls(on_hold="block" if consequence == "critical" else "xfail", risk=RISKS[consequence])
        changes: dict[str, Any] = {get_key_fields(cls)[key].name: value for key, value in settings.items()}
        rule = replace(rule, **changes)
        return replace(rule, gate=False) if rule.keep_old else rule

    @property
    def thresholds_text(self) -> str:
        """Stored format: input to `Rules.version`."""
        return f"pass >= {self.pass_threshold:g}, fail < {self.fail_threshold:g}"


class FakeAnswer(Struct, frozen=True):
    answer: Annotated[
        JsonValue, Key("An option, the probability of yes, or probabilities; null for no grade.")
    ]
    question: Annotated[str, Key("Only for the question with this id.")] = ""
    contains: Annotated[str, Key("Only if the evidence contains this text.")] = ""


class Thresholds(Struct, frozen=True):
    engine: Annotated[str, Key("The engine that answers the questions.", choices=ENGINES)] = "typesafe"
    model: Annotated[str, Key("The pinned model. An alias such as jev-latest cannot gate.")] = ""
    defaults: JsonObject = {}  # the keys of `Rule` that the file sets for every question
    written: Mapping[str, JsonObject] = {}  # the same, by the id of a question or composite
    exclude: Annotated[Patterns, Key("Files whose content is omitted from a change's diff.")] = ()
    deadline: Annotated[
        float, Key("The timeout of a request in seconds, retries included.", minimum=0.1, maximum=3600)
    ] = 60.0
    concurrency: Annotated[int, Key("The maximum of concurrent requests.", minimum=1, maximum=256)] = 64
    max_false_block: Annotated[
        float, Key("For calibration: the share of sound changes that the whole gate may fail.", minimum=0.001)
    ] = 0.02
    max_total_hold: Annotated[
        float, Key("For calibration: the share of sound changes that the whole gate may hold.", minimum=0.001)
    ] = 0.10
    log_retention_days: Annotated[
        int, Key("Delete older log records that no label needs. 0 keeps all.", maximum=36500)
    ] = 0
    fake_answers: Annotated[
        tuple[FakeAnswer, ...], Key("For the fake engine: scripted answers. The first match applies.")
    ] = ()
    self_release: Annotated[
        bool, Key("In a pull request, the change's own labels and waivers count without an approval.")
    ] = False


class Rules(Struct, frozen=True, dict=True):
    """Everything that decides a verdict: the questions, including composites, and the thresholds."""

    questions: Mapping[str, Question]
    thresholds: Thresholds

    def get_rule(self, question: Question) -> Rule:
        if question.type == "review":
            return Rule(consequence="critical", on_hold="block")
        key = question.id, question.expect is None, *question.settings.items()
        if key not in self._rule_cache:
            defaults = dict(self.thresholds.defaults)
            if question.bank == FIXTURE:  # `jev.check` is an assertion: only the question's entry disables it
                defaults |= {"gate": True, "keep_old": False}
            settings = {**defaults, **self.thresholds.written.get(question.id, {}), **question.settings}
            if question.expect is None:
                settings |= {"gate": False}
            elif question.id not in self.questions:  # a claim in a test, which no entry could enable again
                settings |= {"gate": True, "keep_old": False}
            self._rule_cache[key] = Rule.parse_settings(settings)
        return self._rule_cache[key]

    @property
    def banks(self) -> list[str]:
        """The banks that have questions. The empty name stands for the change."""
        return sorted(self._by_bank)

    def get_question(self, id: str) -> Question:
        if id not in self.questions:
            raise InputError(f'there is no question "{id}"; {suggest_name(id, self.questions)}')
        return self.questions[id]

    def list_questions(self, bank: str) -> list[Question]:
        """Return the questions about `bank`, sorted by id."""
        return self._by_bank.get(bank, [])

    def compute_fingerprint(self, question: Question) -> str:
        """Return a hash of all that affects the p of `question` on this engine. Stored format.

        `hunks` and `head` leave the meaning unchanged, so they form a prefix; see `get_wording_hash`.
        """
        wording_hash = self._hash_wording(question)
        settings = self._list_reading_settings(question) if self.thresholds.engine == "local" else []
        return f"{compute_hash([wording_hash, settings])[:12]}-{wording_hash}" if settings else wording_hash

    def _list_reading_settings(self, question: Question) -> list[JsonValue]:
        if question.weights:
            members = (self.questions[id] for id in sorted(question.weights))
            return [each for member in members for each in self._list_reading_settings(member)]
        head = self.get_rule(question).head
        return [[to_builtins(question.hunks), head]] if head or question.hunks is not True else []

    def _hash_wording(self, question: Question) -> str:
        if not question.weights:
            return question.fingerprint
        members = [
            (self._hash_wording(self.questions[id]), weight)
            for id, weight in sorted(question.weights.items())
        ]
        formula = (question.call, question.args, sorted(question.weights), question.source_hash)
        return compute_hash([members, formula] if question.call else members)

    @cached_property
    def version(self) -> str:
        """A hash of all questions and thresholds. Stored format."""
        questions = sorted(self.questions.items())
        rows = [(id, self.compute_fingerprint(each), each.when, each.only_if) for id, each in questions]
        return compute_hash([rows, [self.get_rule(each).thresholds_text for _, each in questions]])[:12]

    @cached_property
    def _rule_cache(self) -> dict[tuple[object, ...], Rule]:
        return {}

    @cached_property
    def _by_bank(self) -> dict[str, list[Question]]:
        banks: dict[str, list[Question]] = {}
        for _, question in sorted(self.questions.items()):
            banks.setdefault(question.bank, []).append(question)
        return banks


def create_review_question(path: str = "") -> Question:
    text = "Does this change leave its own gate as strict as it was? See `weakened`."  # stored format
    return Question(WEAKENED, "review", text, SourceLocation(path))


def get_wording_hash(fingerprint: str) -> str:
    """Return the part of `fingerprint` that a label depends on."""
    return fingerprint.rpartition("-")[2]


def is_alias(model: str) -> bool:
    return re.search(r"^~|-(latest|preview)$", model) is not None


def is_pinned(served: str, pin: str) -> bool:
    """Return whether the `served` model is `pin`, with or without a date suffix."""
    return served == pin or re.fullmatch(re.escape(pin) + r"-20\d\d-?\d\d-?\d\d", served) is not None

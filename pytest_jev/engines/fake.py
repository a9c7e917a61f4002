"""An offline engine for demos and for testing a set-up. Its answers are scripted, or derived from a hash."""

from collections.abc import Callable, Mapping, Sequence

from pytest_jev.core.errors import suggest_name
from pytest_jev.core.questions import NO, YES, match_option
from pytest_jev.core.serialization import JsonObject, JsonValue, compute_hash, format_line, format_value
from pytest_jev.core.thresholds import FakeAnswer
from pytest_jev.engines.protocol import Limits, Reply
from pytest_jev.settings import FAKE_ENGINE

type AnswerFunction = Callable[[str, JsonObject], JsonValue]


class FakeEngine:
    name = address = model = FAKE_ENGINE
    limits = Limits(context_tokens=32_000, total_tokens=64_000, part_tokens=32_000, part_count=256)
    concurrency = 1
    deterministic = True
    price: float | None = 0.0

    def __init__(self, script: Sequence[FakeAnswer]) -> None:
        self.script = script
        self.answer_function: AnswerFunction | None = None  # takes precedence over `script`

    def build_body(self, evidence: JsonObject, questions: JsonObject) -> JsonValue:
        return {"model": self.model, "state": dict(evidence), "questions": dict(questions)}

    def send_request(self, evidence: JsonObject, questions: JsonObject) -> Reply:
        answers: dict[str, JsonValue] = {}
        for key, payload in questions.items():
            assert isinstance(payload, Mapping)
            options = _list_options(payload)
            if (answer := self._select_answer(key, evidence, payload, options)) is None:
                continue
            try:
                probabilities = _build_distribution(answer, options)
            except ValueError as error:
                message = f'the fake answer to "{key}" is invalid: {error}'
                return Reply(model=self.model, error=message, misconfigured=True, cost=0.0)
            is_noul = payload.get("type") == "noul"
            answers[key] = {"noul": probabilities[YES]} if is_noul else {"probabilities": probabilities}
        return Reply(answers, self.model, cost=0.0)

    def close(self) -> None:
        """Do nothing: no request is ever in flight."""

    def _select_answer(
        self, key: str, evidence: JsonObject, payload: JsonObject, options: tuple[str, ...]
    ) -> JsonValue:
        if self.answer_function:
            return self.answer_function(key, evidence)
        for rule in self.script:
            is_for_question = rule.question in ("", key) or key.startswith(f"{rule.question}.")
            if is_for_question and any(rule.contains in format_value(v) for v in ("", *evidence.values())):
                return rule.answer
        index, step = divmod(int(compute_hash([evidence, payload]), 16), 45)
        selected, peak = options[index % len(options)], round(1 - (step / 45) ** 3 * 0.45, 2)
        rest = round((1 - peak) / (len(options) - 1), 4)
        return {option: peak if option == selected else rest for option in options}


def _list_options(payload: JsonObject) -> tuple[str, ...]:
    match payload.get("type"), payload.get("criteria"):
        case "choice", Mapping() | Sequence() as criteria:
            return tuple(map(str, criteria))
        case "score", Sequence() as criteria:
            return tuple(map(str, range(len(criteria))))
    return YES, NO


def _build_distribution(answer: JsonValue, options: tuple[str, ...]) -> dict[str, float]:
    """Convert an option, a probability of yes, or probabilities by option. Raise ValueError if invalid."""
    if options == (YES, NO) and isinstance(answer, int | float):
        answer = {YES: float(answer), NO: 1 - answer}
    probabilities = dict.fromkeys(options, 0.0)
    for name, p in answer.items() if isinstance(answer, Mapping) else [(format_value(answer), 1)]:
        if (option := match_option(name, options)) is None:
            name = format_line(name, 40)
            raise ValueError(f'"{name}" is no option; {suggest_name(name, options)}')
        if not isinstance(p, int | float) or not 0 <= p <= 1:
            raise ValueError(f"{format_line(repr(p), 40)} is not a probability from 0 to 1")
        probabilities[option] = p
    if abs(sum(probabilities.values()) - 1) > 0.05:
        raise ValueError("its probabilities must add up to 1")
    return probabilities

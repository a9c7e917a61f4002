"""Answers and missing answers, and their validation against the API's reply format."""

from collections.abc import Collection, Mapping
from typing import TypeGuard

from msgspec import Struct

from pytest_jev.core.questions import NO, YES
from pytest_jev.core.serialization import JsonValue, format_line

STATED = "stated"  # the kind of every answer from a chat model: an option and a reason


class Answer(Struct, frozen=True):
    probabilities: Mapping[str, float]
    selected_option: str  # the option or level chosen
    confidence: float | None  # None for a bare yes or no, such as code or a chat model gives
    reason: str = ""

    def compute_p(self, acceptable: Collection[str]) -> float:
        """Return the total probability of the `acceptable` options. Rounding in the reply never raises it."""
        mass = sum(self.probabilities[option] for option in acceptable)
        return round_probability(mass / max(1.0, sum(self.probabilities.values())))


class NoGrade(Struct, frozen=True):
    """No usable answer. It has no probability, so nothing can mistake it for one."""

    cause: str
    misconfigured: bool = False  # the cause is a permanent configuration error


def round_probability(number: float) -> float:
    """Remove floating-point error, which must not change a verdict: 1 - 0.07 is 0.93."""
    return round(number, 9)


def create_certain_answer(selected_option: str, options: tuple[str, ...], reason: str = "") -> Answer:
    return Answer(
        {option: float(option == selected_option) for option in options}, selected_option, None, reason
    )


def read_answer(raw: JsonValue, kind: str, options: tuple[str, ...]) -> Answer | NoGrade:
    """Validate the `raw` answer to a question of type `kind` that offered `options`."""
    try:
        return _parse_answer(raw, kind, options)
    except ValueError as error:
        return NoGrade(f"{error}; run again, and check the endpoint with `pytest-jev doctor` if it lasts")


def _parse_answer(raw: JsonValue, kind: str, options: tuple[str, ...]) -> Answer:
    if not isinstance(raw, dict):
        raise ValueError("the reply has no answer to this question")
    answer_type = raw.get("type", kind)
    if answer_type == "refusal":
        raise ValueError("the model refused this question")
    if answer_type == kind == STATED:
        if (option := raw.get("answer")) not in options:
            raise ValueError("the answer is not one of those offered")
        return create_certain_answer(str(option), options, format_line(raw.get("reason", ""), 600))
    if answer_type != kind:
        raise ValueError(f"a {kind} question got an answer of type {format_line(answer_type, 30)}")
    if kind == "noul":
        yes_probability = _parse_probability(raw.get("noul"))
        return Answer(
            {YES: yes_probability, NO: round_probability(1 - yes_probability)},
            YES if yes_probability >= 0.5 else NO,
            round_probability(abs(2 * yes_probability - 1)),
        )

    probabilities = _parse_distribution(raw.get("probabilities"), options)
    selected_option = max(options, key=probabilities.__getitem__)
    if kind == "choice":
        chosen = raw.get("choice", selected_option)
        if chosen not in options:
            raise ValueError(f"the answer chose {format_line(chosen, 30)}, which was not offered")
        if probabilities[chosen] < probabilities[selected_option] - 0.0101:
            raise ValueError("the answer's choice is not its likeliest option")
        selected_option = str(chosen)
    elif "score" in raw:
        option_count, mean = len(options), sum(int(level) * p for level, p in probabilities.items())
        score = raw["score"]
        if (
            not _is_number(score)
            or not -1 < score < option_count
            or abs(score - mean) > 0.03 + option_count * option_count / 200
        ):
            raise ValueError("the answer's score does not agree with its probabilities")
    stated = raw.get("confidence")
    confidence = (
        _compute_confidence(kind, probabilities, selected_option)
        if stated is None
        else _parse_probability(stated)
    )
    return Answer(probabilities, selected_option, confidence)


def _is_number(value: JsonValue) -> TypeGuard[float]:
    return type(value) in (int, float)


def _parse_probability(value: JsonValue) -> float:
    if not _is_number(value) or not 0 <= value <= 1:
        raise ValueError(f"the answer holds {format_line(repr(value), 30)}, which is not a probability")
    return float(value)


def _parse_distribution(raw: JsonValue, options: tuple[str, ...]) -> dict[str, float]:
    if not isinstance(raw, dict):
        raise ValueError("the answer has no probabilities")
    if raw.keys() != set(options):
        raise ValueError("the answer's probabilities are not for the options that were offered")
    probabilities = {option: _parse_probability(raw[option]) for option in options}
    total = sum(probabilities.values())
    if total == 0 or round_probability(abs(total - 1)) > max(0.05, 0.005 * len(options)):
        raise ValueError(f"the answer's probabilities add up to {total:.2f}")
    return probabilities


def _compute_confidence(kind: str, probabilities: Mapping[str, float], selected_option: str) -> float:
    """Compute the confidence with the vendor's formula for `kind`."""
    option_count = len(probabilities)
    if kind == "choice":
        return round_probability(
            max(0.0, (max(probabilities.values()) - 1 / option_count) / (1 - 1 / option_count))
        )
    spread = sum(p * abs(int(level) - int(selected_option)) for level, p in probabilities.items())
    uniform_spread = sum(abs(level - (option_count - 1) / 2) for level in range(option_count)) / option_count
    return round_probability(max(0.0, 1 - spread / uniform_spread))

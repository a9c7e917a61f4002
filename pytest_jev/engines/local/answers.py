"""Converts probabilities over a question's labels to an answer in the API's format."""

from collections.abc import Sequence

import msgspec

from pytest_jev.core.serialization import JsonValue
from pytest_jev.engines.local.prompt import ChoicePayload, NoulPayload, Payload

DECIMALS = 4


def build_answer(question: Payload, probabilities: Sequence[float]) -> dict[str, JsonValue]:
    """Return the answer to `question`. `probabilities` follow its options; for a noul, yes comes first."""
    if isinstance(question, NoulPayload):
        return {"type": "noul", "noul": round(probabilities[0], DECIMALS)}
    count = len(probabilities)
    best = max(range(count), key=probabilities.__getitem__)
    answer: dict[str, JsonValue]
    if isinstance(question, ChoicePayload):
        names = list(question.criteria)
        confidence = (probabilities[best] * count - 1) / (count - 1) if count > 1 else 1.0
        answer = {"type": "choice", "choice": names[best]}
    else:
        names = [str(level) for level in range(count)]
        # The vendor's formula: mean distance from the mode, relative to that of a uniform distribution.
        spread = sum(p * abs(level - best) for level, p in enumerate(probabilities))
        uniform_spread = sum(abs(level - (count - 1) / 2) for level in range(count)) / count
        confidence = 1 - spread / uniform_spread if count > 1 else 1.0
        answer = {
            "type": "score",
            "score": round(sum(level * p for level, p in enumerate(probabilities)), DECIMALS),
            "legend": dict(zip(names, msgspec.to_builtins(question.criteria), strict=True)),
        }
    answer["probabilities"] = {name: round(p, DECIMALS) for name, p in zip(names, probabilities, strict=True)}
    answer["confidence"] = round(max(0.0, confidence), DECIMALS)
    return answer

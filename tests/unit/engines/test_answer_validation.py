"""Answers in the API's format that must not be graded."""

import pytest

from pytest_jev.core.answers import NoGrade, read_answer

QUESTIONS = {
    "flaw": ("noul", ("true", "false")),
    "kind": ("choice", ("fix", "feature", "mixed")),
    "clarity": ("score", ("0", "1", "2")),
}


@pytest.mark.parametrize(
    ("id", "answer"),
    [
        ("flaw", None),
        ("flaw", {"type": "refusal"}),
        *[("flaw", {"type": "noul", "noul": value}) for value in (-1, 1.7, float("nan"), False, "0.01")],
        ("flaw", {"type": "choice", "choice": "false", "probabilities": {"true": 0, "false": 1}}),
        ("flaw", {"type": "stated", "answer": "false"}),
        (
            "kind",
            {"type": "choice", "choice": "other", "probabilities": {"fix": 1, "feature": 0, "mixed": 0}},
        ),
        ("kind", {"type": "choice", "choice": "fix", "probabilities": {"fix": 1, "other": 0}}),
        ("kind", {"type": "choice", "choice": "fix", "probabilities": {"fix": 1, "feature": 1, "mixed": 0}}),
        ("kind", {"type": "choice", "choice": "fix", "confidence": 1}),
        ("clarity", {"type": "score", "score": 2, "confidence": 1}),
        ("clarity", {"type": "score", "score": 0, "probabilities": {"0": 0, "1": 0, "2": 1}}),
    ],
)
def test_invalid_answer_is_no_grade(id, answer):
    assert isinstance(read_answer(answer, *QUESTIONS[id]), NoGrade)

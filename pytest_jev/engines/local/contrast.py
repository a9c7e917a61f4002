"""Answers a question about an excerpt by reading its two sides separately and contrasting them.

The model barely distinguishes + from - in a unified diff, so it never sees one here.
"""

import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from threading import Event
from typing import TYPE_CHECKING

import numpy as np

from pytest_jev.core.serialization import compute_hash
from pytest_jev.engines.local.heads import Head
from pytest_jev.engines.local.prompt import render_code, render_code_question
from pytest_jev.engines.local.regression import State, StatePair, compute_logit
from pytest_jev.storage.cache import Cache, CacheEntry

if TYPE_CHECKING:
    from pytest_jev.engines.local.model import Model

# Without a head, the score is twice the code's Yes-No logit minus its counterpart's.
_EMPTY_SIDE_LOGIT = -5.0
_SCORE_MIDPOINT = 3.0
_SCORE_TEMPERATURE = 3.0  # keeps the scores apart at four decimals of probability
_STATE_TYPE = np.dtype("<f2")


class ContrastReader:
    """Loads the model only for a side whose hidden state is not in `cache`."""

    def __init__(
        self,
        pin: str,
        use_model: Callable[[], AbstractContextManager[Model]],
        cache: Cache | None,
        stop: Event,
    ) -> None:
        self._pin, self._use_model, self._cache, self._stop = pin, use_model, cache, stop
        self._states: dict[str, State] = {}

    def compute_probabilities(
        self, code: str, counterpart: str, questions: Sequence[tuple[str, Head | None]]
    ) -> list[float]:
        """Return the probability of yes for each question, from its head or else from the model's logits."""
        with_head = [question for question, head in questions if head]
        without_head = [question for question, head in questions if not head]
        pairs = iter(self.read_pairs(code, counterpart, with_head))
        scores = iter(self._compute_scores(code, counterpart, without_head))
        logits = (compute_logit(head, next(pairs)) if head else next(scores) for _, head in questions)
        return [(1 + math.tanh(logit / 2)) / 2 for logit in logits]

    def read_pairs(self, code: str, counterpart: str, questions: Sequence[str]) -> list[StatePair]:
        """Return the hidden states of both sides, for each of `questions`."""
        return list(zip(*(self._read_states(side, questions) for side in (code, counterpart)), strict=True))

    def _read_states(self, code: str, questions: Sequence[str]) -> list[State]:
        keys = {question: compute_hash([self._pin, question, ascii(code)]) for question in questions}
        missing = [question for question, key in keys.items() if not self._load_state(key)]
        if missing:
            with self._use_model() as model:
                prompts = [render_code_question(question) for question in missing]
                states = model.compute_states(render_code(code), prompts, self._stop)
            for question, state in zip(missing, states, strict=True):
                # Rounded before use, so that an answer does not depend on whether its state was cached.
                rounded = state.astype(_STATE_TYPE)
                self._states[keys[question]] = rounded.astype(np.float32)
                if self._cache:
                    content = {"state": b64encode(rounded.tobytes()).decode()}
                    self._cache.write_entry(keys[question], CacheEntry(self._pin, content, too_large=False))
        return [self._states[keys[question]] for question in questions]

    def _load_state(self, key: str) -> bool:
        if key not in self._states and self._cache and (entry := self._cache.read_entry(key)):
            content = b64decode(str(entry.answers["state"]))
            self._states[key] = np.frombuffer(content, _STATE_TYPE).astype(np.float32)
        return key in self._states

    def _compute_scores(self, code: str, counterpart: str, questions: Sequence[str]) -> list[float]:
        sides = (self._compute_yes_logits(side, questions) for side in (code, counterpart))
        return [
            (2 * code_logit - counterpart_logit - _SCORE_MIDPOINT) / _SCORE_TEMPERATURE
            for code_logit, counterpart_logit in zip(*sides, strict=True)
        ]

    def _compute_yes_logits(self, code: str, questions: Sequence[str]) -> list[float]:
        if not code or not questions:
            return [_EMPTY_SIDE_LOGIT] * len(questions)
        with self._use_model() as model:
            prompts = [render_code_question(question) for question in questions]
            return [
                float(yes - no) for yes, no in model.compute_logits(render_code(code), prompts, self._stop)
            ]

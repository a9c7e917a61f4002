"""The embedded engine's interface to the pipeline. The runtime is imported by the first request."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Event, Lock
from typing import TYPE_CHECKING

from pytest_jev.core.serialization import JsonValue, format_line
from pytest_jev.engines.local import pins, prompt
from pytest_jev.engines.local.answers import build_answer
from pytest_jev.engines.local.errors import FetchError, ModelError, RequestError, StoppedError, TooLargeError
from pytest_jev.engines.local.heads import Head, find_shipped_head, load_head
from pytest_jev.engines.local.prompt import ContrastPayload, NoulPayload, Payload
from pytest_jev.engines.protocol import Limits, Reply
from pytest_jev.storage.cache import Cache

if TYPE_CHECKING:
    from pytest_jev.engines.local.contrast import ContrastReader
    from pytest_jev.engines.local.model import Model

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"

# A model takes gigabytes, so all engines in a process share one, under a lock.
_model_lock = Lock()
_loaded_models: dict[str, Model] = {}


class LocalEngine:
    name = "local"
    address = "embedded"
    # Questions do not share the context, so `total_tokens` bounds only the time that one request takes.
    limits = Limits(
        context_tokens=5000, total_tokens=64_000, part_tokens=300, part_count=80, excerpt_count=300
    )
    concurrency = 1
    deterministic = True
    price: float | None = 0.0

    def __init__(
        self, model: str = DEFAULT_MODEL, head_directory: Path = Path(), state_cache: Cache | None = None
    ) -> None:
        """`head_directory` holds the project's fitted heads, and `state_cache` stores hidden states."""
        self._requested_model = model
        self._head_directory, self._state_cache = head_directory, state_cache
        self._heads: dict[tuple[str, str], Head] = {}
        self._stop = Event()
        self._token_count = 0

    @cached_property
    def model(self) -> str:
        try:
            return self._source.pin
        except ModelError, OSError:
            return self._requested_model  # `send_request` reports the error

    @cached_property
    def reader(self) -> ContrastReader:
        from pytest_jev.engines.local.contrast import ContrastReader

        return ContrastReader(self._source.pin, self._use_model, self._state_cache, self._stop)

    @cached_property
    def _source(self) -> pins.ModelSource:
        return pins.resolve_model(self._requested_model)

    def build_body(self, evidence: Mapping[str, JsonValue], questions: Mapping[str, JsonValue]) -> JsonValue:
        return {"model": self.model, "state": dict(evidence), "questions": dict(questions)}

    def send_request(self, evidence: Mapping[str, JsonValue], questions: Mapping[str, JsonValue]) -> Reply:
        tokens_before = self._token_count
        try:
            decoded = {name: prompt.decode_payload(name, payload) for name, payload in questions.items()}
            contrasts = {name: each for name, each in decoded.items() if isinstance(each, ContrastPayload)}
            others = {name: each for name, each in decoded.items() if not isinstance(each, ContrastPayload)}
            answers = self._answer_contrasts(evidence, contrasts) | self._answer_questions(evidence, others)
        except RequestError as error:
            return Reply(error=str(error), too_large=isinstance(error, TooLargeError))
        except (FetchError, StoppedError) as error:
            return Reply(error=format_line(str(error)), outage=True)
        except ModelError as error:
            return Reply(error=format_line(str(error)), outage=True, misconfigured=True)
        except ImportError as error:
            from pytest_jev.engines.installation import describe_missing_runtime

            return Reply(error=describe_missing_runtime(str(error)), misconfigured=True, attempts=0)
        except Exception as error:  # the errors of onnxruntime, safetensors and tokenizers share no base
            cause = format_line(f"{type(error).__name__}: {error}", 400)
            return Reply(error=f"the embedded engine failed: {cause}", outage=True)
        return Reply(answers=answers, model=self.model, tokens=self._token_count - tokens_before, cost=0.0)

    def find_head(self, question: str, head_id: str = "") -> Head | None:
        """Return the project's head `head_id`, or without one the head that ships for `question`, if any."""
        return (
            self.load_project_head(question, head_id) if head_id else find_shipped_head(self.model, question)
        )

    def load_project_head(self, question: str, head_id: str) -> Head:
        if (head_id, question) not in self._heads:
            self._heads[head_id, question] = load_head(
                self._head_directory, head_id, self._source.pin, question
            )
        return self._heads[head_id, question]

    def close(self) -> None:
        """End this engine's current and future requests. The model stays loaded for other engines."""
        self._stop.set()

    def _answer_contrasts(
        self, evidence: Mapping[str, JsonValue], questions: Mapping[str, ContrastPayload]
    ) -> dict[str, JsonValue]:
        if not questions:
            return {}
        heads = [
            (each.instructions, self.find_head(each.instructions, each.head)) for each in questions.values()
        ]
        code, counterpart = str(evidence["code"]), str(evidence["counterpart"])
        probabilities = self.reader.compute_probabilities(code, counterpart, heads)
        return {
            name: build_answer(NoulPayload(), [p]) for name, p in zip(questions, probabilities, strict=True)
        }

    def _answer_questions(
        self, evidence: Mapping[str, JsonValue], questions: Mapping[str, Payload]
    ) -> dict[str, JsonValue]:
        if not questions:
            return {}
        prompts = [prompt.render_question(question) for question in questions.values()]
        with self._use_model() as model:
            all_logits = model.compute_logits(prompt.render_evidence(evidence), prompts, self._stop)
        answers: dict[str, JsonValue] = {}
        for (name, question), logits in zip(questions.items(), all_logits, strict=True):
            weights = [math.exp(logit - logits.max()) for logit in logits]
            answers[name] = build_answer(question, [weight / sum(weights) for weight in weights])
        return answers

    @contextmanager
    def _use_model(self) -> Iterator[Model]:
        source = self._source
        from pytest_jev.engines.local.download import prepare_model
        from pytest_jev.engines.local.model import Model

        while not _model_lock.acquire(timeout=0.1):
            if self._stop.is_set():
                raise StoppedError
        try:
            if self._stop.is_set():
                raise StoppedError
            if source.key not in _loaded_models:
                _loaded_models.clear()
                _loaded_models[source.key] = Model(prepare_model(source, self._stop))
            model = _loaded_models[source.key]
            tokens_before = model.token_count
            yield model
            self._token_count += model.token_count - tokens_before
        finally:
            _model_lock.release()

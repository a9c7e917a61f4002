"""Gets the answers to one request from the cache or the engine. No other module calls an engine."""

import threading
import time
from collections.abc import Mapping
from copy import replace

from msgspec import Struct

from pytest_jev.core.answers import STATED, Answer, NoGrade, read_answer
from pytest_jev.core.serialization import JsonValue, compute_hash
from pytest_jev.core.thresholds import is_alias, is_pinned
from pytest_jev.engines.protocol import Engine, Reply
from pytest_jev.judging.batching import Request, plan_smaller_requests
from pytest_jev.storage.budget import Budget
from pytest_jev.storage.cache import Cache, CacheEntry

MAX_OUTAGES = 16  # consecutive ones, after which no further request is sent
MAX_SPLIT_DEPTH = 8
_TOO_LARGE = "too large: the model cannot read this much; have a person label it"
_VALIDATED_KEYS = {
    "noul": ("noul",),
    "choice": ("choice", "probabilities", "confidence"),
    "score": ("probabilities", "confidence"),
    STATED: ("answer", "reason"),
}


class Exchange(Struct, frozen=True):
    request: Request
    repeat: int
    reply: Reply
    answers: Mapping[str, Answer | NoGrade]  # by query key
    cached: bool = False
    latency: float = 0.0


class Dispatcher:
    def __init__(self, engine: Engine, cache: Cache | None, *, offline: bool, budget: Budget) -> None:
        self._engine, self._offline, self._budget = engine, offline, budget
        self._cache = None if is_alias(engine.model) else cache  # an alias may name another model tomorrow
        self._lock = threading.Lock()
        self._outage_count, self._last_outage = 0, Reply()
        self._token_price = engine.price or 0.0  # per estimated token; follows the costs that replies report

    def get_cached_exchange(self, request: Request, repeat: int) -> Exchange | None:
        """Return the cached exchange if it answers every query of `request`."""
        exchange = self._load_exchange(request, repeat)
        return exchange if exchange and _is_complete(exchange) else None

    def dispatch_request(self, request: Request, repeat: int, split_depth: int = 0) -> list[Exchange]:
        """Return the exchange of `request`, and those of its parts if the engine finds it too large."""
        exchange = self._load_exchange(request, repeat)
        if exchange is None or not (exchange.reply.too_large or _is_complete(exchange)):
            exchange = self._fetch_exchange(request, repeat, exchange)
        if not exchange.reply.too_large or split_depth >= MAX_SPLIT_DEPTH:
            return [exchange]
        plan = plan_smaller_requests(request, self._engine.limits)
        exchanges = [
            replace(exchange, answers={key: NoGrade(reason) for key, reason in plan.refused.items()})
        ]
        for part in plan.requests:
            exchanges += self.dispatch_request(part, repeat, split_depth + 1)
        return exchanges

    def _load_exchange(self, request: Request, repeat: int) -> Exchange | None:
        entry = self._cache.read_entry(self._compute_cache_key(request, repeat)) if self._cache else None
        if entry is None:
            return None
        error = _TOO_LARGE if entry.too_large else ""
        reply = Reply(entry.answers, entry.model, error, entry.too_large, attempts=0, cost=0.0)
        return Exchange(request, repeat, reply, self._read_answers(request, reply), cached=True)

    def _fetch_exchange(self, request: Request, repeat: int, partial: Exchange | None) -> Exchange:
        """Send `request` and cache the reply. The answers of `partial`, an earlier reply, take precedence."""
        start_time = time.perf_counter()
        reply = self._send_request(request)
        latency = time.perf_counter() - start_time
        answers, payloads, model = self._read_answers(request, reply), dict(reply.answers), reply.model
        if partial:
            answers |= {key: each for key, each in partial.answers.items() if isinstance(each, Answer)}
            payloads, model = payloads | dict(partial.reply.answers), partial.reply.model
        valid = {
            query.key: _select_validated_keys(payloads[query.key], self._get_answer_type(query.question.type))
            for query in request.queries
            if isinstance(answers[query.key], Answer)
        }
        if self._cache and (valid or reply.too_large):
            entry = CacheEntry(model, valid, reply.too_large)
            self._cache.write_entry(self._compute_cache_key(request, repeat), entry)
        return Exchange(request, repeat, reply, answers, latency=latency)

    def _send_request(self, request: Request) -> Reply:
        if self._offline:
            return Reply(
                error="no stored answer is there for this; run once without --jev-offline", attempts=0
            )
        with self._lock:
            if self._outage_count >= MAX_OUTAGES:
                error = f"not sent, as the requests before it failed: {self._last_outage.error}"
                return Reply(error=error, misconfigured=self._last_outage.misconfigured, attempts=0)
        estimated_cost, cost = request.tokens * self._token_price, 0.0
        if not self._budget.reserve(estimated_cost):
            return Reply(error=self._budget.describe_exhaustion(), attempts=0)
        try:
            reply = self._engine.send_request(request.evidence, request.questions)
            if cost := reply.cost or 0.0:
                self._token_price = cost / max(request.tokens, 1)
        finally:
            self._budget.settle(estimated_cost, cost)
        with self._lock:
            self._outage_count = self._outage_count + 1 if reply.outage else 0
            self._last_outage = reply if reply.outage else self._last_outage
        pin = self._engine.model
        if reply.error or is_alias(pin) or is_pinned(reply.model, pin):
            return reply
        served = f'"{reply.model}"' if reply.model else "an unnamed model"
        fix = "thresholds apply to one model, so pin that one with `model:` and calibrate, or check the URL"
        error = f"{served} answered, not the pinned {pin}; {fix}"
        return replace(reply, error=error, misconfigured=bool(reply.model))

    def _read_answers(self, request: Request, reply: Reply) -> dict[str, Answer | NoGrade]:
        if reply.error:
            return dict.fromkeys(request.questions, NoGrade(reply.error, reply.misconfigured))
        return {
            query.key: read_answer(
                reply.answers.get(query.key), self._get_answer_type(query.question.type), query.options
            )
            for query in request.queries
        }

    def _get_answer_type(self, question_type: str) -> str:
        return STATED if self._engine.name == "chat" else question_type

    def _compute_cache_key(self, request: Request, repeat: int) -> str:
        """Stored format: a change to the hashed list invalidates every cache."""
        body = self._engine.build_body(request.evidence, request.questions)
        return compute_hash([self._engine.name, self._engine.address, body, repeat])


def _is_complete(exchange: Exchange) -> bool:
    return all(isinstance(answer, Answer) for answer in exchange.answers.values())


def _select_validated_keys(payload: JsonValue, answer_type: str) -> JsonValue:
    """Drop the keys that `read_answer` does not validate: they may hold a NaN or an echo of the request."""
    assert isinstance(payload, Mapping)
    return {key: payload[key] for key in _VALIDATED_KEYS[answer_type] if key in payload}

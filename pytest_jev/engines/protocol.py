"""The interface between the pipeline and an engine."""

from collections.abc import Mapping
from typing import Protocol

from msgspec import Struct, field

from pytest_jev.core.serialization import JsonValue

type JsonObject = Mapping[str, JsonValue]


class Limits(Struct, frozen=True):
    """Sizes, in tokens as `core.tokens` estimates them."""

    context_tokens: int  # the evidence plus the longest question
    total_tokens: int  # the evidence plus all questions
    part_tokens: int  # the maximum size of one part of a diff
    part_count: int  # the maximum number of parts of one diff
    excerpt_count: int = 0  # the maximum number of excerpts per question; 0 if the engine reads no excerpts


class Reply(Struct, frozen=True):
    """The reply to one request. `answers` is in the API's format, and is not yet validated."""

    answers: JsonObject = field(default_factory=dict)
    model: str = ""  # the model that answered
    error: str = ""  # the cause and the fix, if there are no answers
    too_large: bool = False  # the failure is the request's size, so a smaller one may succeed
    outage: bool = False  # the failure is the engine's, so the next request will probably fail too
    misconfigured: bool = False  # every request fails until the key, model, URL or installation is fixed
    request_id: str = ""
    attempts: int = 1
    tokens: int = 0
    cost: float | None = None  # in US dollars, where it is known


class Engine(Protocol):
    """Construction is cheap: nothing is imported, loaded or contacted before the first request."""

    name: str
    address: str  # the URL, without credentials
    limits: Limits
    concurrency: int
    deterministic: bool
    price: float | None  # US dollars per input token, where it is known

    @property
    def model(self) -> str:
        """The pinned name, which covers every property of the model that affects an answer."""

    def build_body(self, evidence: JsonObject, questions: JsonObject) -> JsonValue:
        """Return the request body. Stored format: it is input to cache keys."""

    def send_request(self, evidence: JsonObject, questions: JsonObject) -> Reply:
        """Answer `questions` about `evidence`. A failure is returned as a reply, never raised."""

    def close(self) -> None:
        """Cancel the requests in flight. May be called from another thread."""

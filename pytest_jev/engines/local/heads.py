"""Heads: linear classifiers over the hidden states of an excerpt's two sides, stored as JSON."""

from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from pytest_jev.core.serialization import compute_hash
from pytest_jev.engines.local.errors import RequestError
from pytest_jev.storage.filesystem import write_file

SHIPPED_DIRECTORY = Path(__file__).with_name("shipped_heads")


class Head(Struct, frozen=True, dict=True, omit_defaults=True):
    """logit = code_weights · state(code) + counterpart_weights · state(counterpart) + bias."""

    version: Literal[1]
    model: str  # the pin whose hidden states it was fitted on
    question: str  # as it is put to one side
    bias: float
    code_weights: bytes  # little-endian float32, as base64 in the file
    counterpart_weights: bytes
    out_of_fold_p: dict[str, float] = {}  # of the project's cases that it was fitted on, by evidence hash

    @cached_property
    def id(self) -> str:
        return compute_hash(msgspec.to_builtins(self))


def save_head(head: Head, path: Path) -> None:
    write_file(path, msgspec.json.format(msgspec.json.encode(head)).decode() + "\n")


def load_head(directory: Path, head_id: str, model: str, question: str) -> Head:
    """Load the head that a thresholds file names. Its id is its hash, so an edit is detected."""
    path = directory / f"{head_id}.json"
    fix = "restore the file, or remove `head:` from the thresholds file and calibrate again"
    try:
        head = msgspec.json.decode(path.read_bytes(), type=Head)
    except (OSError, msgspec.DecodeError) as error:
        raise RequestError(f"cannot read the head {path} ({error}); {fix}") from None
    if head.id != head_id:
        raise RequestError(f"the head {path} was edited after it was fitted; {fix}")
    if (head.model, head.question) != (model, question):
        raise RequestError(
            f'the head {path} was fitted for "{head.question}" on {head.model}; '
            "remove `head:` from the thresholds file and calibrate again"
        )
    return head


def find_shipped_head(model: str, question: str) -> Head | None:
    """Return the head that ships for exactly this pin and wording, or None."""
    return _load_shipped_heads().get((model, question))


@cache
def _load_shipped_heads() -> dict[tuple[str, str], Head]:
    heads = (msgspec.json.decode(path.read_bytes(), type=Head) for path in SHIPPED_DIRECTORY.glob("*.json"))
    return {(head.model, head.question): head for head in heads}

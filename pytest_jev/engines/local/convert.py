"""Converts a published checkpoint to the directory that `model` loads."""

import json
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct, field

from pytest_jev.engines.local.checkpoint import Architecture, Checkpoint
from pytest_jev.engines.local.errors import ModelError
from pytest_jev.engines.local.graph import GraphBuilder
from pytest_jev.engines.local.prompt import LETTERS, YES_NO
from pytest_jev.engines.local.quantise import IntegerGraphBuilder

MANIFEST_FILE = "manifest.json"
TOKENIZER_FILE = "tokenizer.json"
EMBEDDINGS_FILE = "embeddings.bin"  # a row of float16 for each token
LABELS_FILE = "labels.npz"  # the output matrix's row for each word that can be an answer
TURN_START, TURN_END = "<|im_start|>", "<|im_end|>"


class Manifest(Struct, frozen=True):
    architecture: Architecture = field(name="shape")
    control_tokens: dict[str, int] = field(name="controls")
    file_sizes: dict[str, int] = field(name="sizes")


def convert_checkpoint(
    checkpoint: Checkpoint,
    output_directory: Path,
    on_layer: Callable[[], object],
    builder: type[GraphBuilder] = IntegerGraphBuilder,
) -> None:
    tokenizer = json.loads(checkpoint.tokenizer_path.read_bytes())
    control_tokens = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    vocabulary, labels = tokenizer["model"]["vocab"], YES_NO + LETTERS
    if not {TURN_START, TURN_END} <= control_tokens.keys() or not all(word in vocabulary for word in labels):
        raise ModelError(
            f"the embedded engine needs a chat model whose turns start with {TURN_START}, and for which Yes, "
            "No and each capital letter is one token; serve this one and use the engine chat"
        )
    # A tokenizer without the control tokens cannot produce one from text in the evidence.
    tokenizer |= {"added_tokens": [], "post_processor": None, "truncation": None, "padding": None}
    (output_directory / TOKENIZER_FILE).write_text(json.dumps(tokenizer), encoding="ascii")

    embeddings = "model.embed_tokens.weight"
    with (output_directory / EMBEDDINGS_FILE).open("wb") as file:
        for block in checkpoint.iterate_blocks(embeddings):
            file.write(block.astype(np.float16).data)
    output_matrix = "lm_head.weight" if "lm_head.weight" in checkpoint else embeddings
    rows = {
        word: checkpoint.read_rows(output_matrix, vocabulary[word], vocabulary[word] + 1) for word in labels
    }
    np.savez(output_directory / LABELS_FILE, allow_pickle=False, **rows)

    builder.write_graph(checkpoint, output_directory, on_layer)
    file_sizes = {path.name: path.stat().st_size for path in output_directory.iterdir()}
    manifest = Manifest(checkpoint.architecture, control_tokens, file_sizes)
    (output_directory / MANIFEST_FILE).write_bytes(msgspec.json.encode(manifest))


def read_manifest(directory: Path) -> Manifest:
    return msgspec.json.decode((directory / MANIFEST_FILE).read_bytes(), type=Manifest)


def is_complete(directory: Path) -> bool:
    """Return whether every file has its recorded size, which a cache cleaner or a failed copy can change."""
    try:
        file_sizes = read_manifest(directory).file_sizes
        return all((directory / name).stat().st_size == size for name, size in file_sizes.items())
    except OSError, msgspec.DecodeError:
        return False

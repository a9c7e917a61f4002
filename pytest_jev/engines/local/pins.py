"""Resolves the `model` setting to a name for exactly one set of weights."""

import hashlib
import re
from pathlib import Path

from msgspec import Struct

from pytest_jev.engines.local.errors import ModelError

# Both shape every answer. Changing one makes users' thresholds stale and their cached answers unused.
QUANTISATION = (
    "w7a8s"  # change it with `graph`, `quantise` or `Architecture`: it also names the converted files
)
PROMPT_VERSION = "p2"  # change it with `prompt`, `contrast`, the shipped heads, or how `model` slices
METHOD = f"{QUANTISATION}.{PROMPT_VERSION}"

REVISIONS = {
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
DIRECTORY_NAME = "folder"  # stands for a directory's name, which differs between machines
_SHORT_REVISION_LENGTH = 12
_SAMPLE_COUNT = 1024
_PIN = re.compile(r"(?P<name>\w[\w.-]*/[\w.-]+|folder)(?:@(?P<revision>[^+]+)(?:\+(?P<method>.+))?)?", re.A)


class ModelSource(Struct, frozen=True):
    name: str  # on the hub, or DIRECTORY_NAME
    revision: str  # a commit, or a digest of the directory's content
    directory: Path | None = None

    @property
    def pin(self) -> str:
        # The hub cannot look up a short commit, so only a commit that we can expand is shortened.
        is_known = REVISIONS.get(self.name) == self.revision
        return f"{self.name}@{self.revision[:_SHORT_REVISION_LENGTH] if is_known else self.revision}+{METHOD}"

    @property
    def key(self) -> str:
        """A portable file name for the converted model."""
        return f"{self.name.replace('/', '--')}-{self.revision[:_SHORT_REVISION_LENGTH]}-{QUANTISATION}"


def resolve_model(model: str) -> ModelSource:
    """Resolve `model`: a hub name, `name@commit`, a directory, or a pin that `ModelSource.pin` gave."""
    directory = Path(model).expanduser()
    if model and model not in REVISIONS and directory.is_dir():
        return ModelSource(DIRECTORY_NAME, _hash_directory(directory), directory.resolve())
    match = _PIN.fullmatch(model)
    if not match:
        raise ModelError(
            f'the model "{model}" is neither a directory nor a Hugging Face name; '
            f"use a directory of safetensors weights, or a name such as {next(iter(REVISIONS))}"
        )
    name, revision, method = match["name"], match["revision"] or "", match["method"]
    if method and method != METHOD:
        raise ModelError(
            f'the model "{model}" was pinned by another version of the embedded engine, whose answers '
            f"differ; change +{method} to +{METHOD} and calibrate again"
        )
    if name in REVISIONS and revision in ("", REVISIONS[name][:_SHORT_REVISION_LENGTH]):
        return ModelSource(name, REVISIONS[name])
    if not re.fullmatch(f"[0-9a-f]{{{_SHORT_REVISION_LENGTH if name == DIRECTORY_NAME else 40}}}", revision):
        raise ModelError(
            f'the model "{model}" is not a directory, and as a Hugging Face name it needs a revision that '
            f"cannot move; write {name}@revision, with the 40 characters of a commit"
        )
    return ModelSource(name, revision)


def _hash_directory(directory: Path) -> str:
    """Hash a sample of the weights, since hashing gigabytes would cost every run seconds."""
    weights = sorted(directory.glob("*.safetensors"))
    metadata_files = [directory / "config.json", directory / "tokenizer.json"]
    if not weights or not all(path.is_file() for path in metadata_files):
        raise ModelError(
            f'the directory "{directory}" is not a model: '
            "it needs config.json, tokenizer.json and *.safetensors"
        )
    digest = hashlib.sha256()
    for path in metadata_files:
        digest.update(path.read_bytes())
    for path in weights:
        size = path.stat().st_size
        digest.update(str(size).encode())
        with path.open("rb", buffering=0) as file:
            for sample in range(_SAMPLE_COUNT):
                file.seek(size * sample // _SAMPLE_COUNT)
                digest.update(file.read(256))
    return digest.hexdigest()[:_SHORT_REVISION_LENGTH]

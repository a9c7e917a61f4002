"""Reads a published model: its architecture, and its tensors one at a time."""

import json
from collections.abc import Iterator
from pathlib import Path

import ml_dtypes  # noqa: F401  (registers bfloat16, in which checkpoints are stored, with numpy)
import msgspec
import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray
from safetensors import safe_open

from pytest_jev.engines.local.errors import ModelError

type FloatArray = NDArray[np.float32]


class Architecture(Struct, frozen=True):
    """The model's dimensions. Converted models store it, so the encoded names are a stored format."""

    width: int
    head_count: int = field(name="heads")
    kv_head_count: int = field(name="kv_heads")
    head_size: int
    rotary_layers: list[bool] = field(name="rotary")  # for each layer, whether it encodes positions
    full_layer_count: int = field(name="full_layers")  # the layers that every token passes; see `graph`
    theta: float
    epsilon: float
    max_positions: int = field(name="positions")
    has_reasoning_mode: bool = field(name="reasons")


class _RopeConfig(Struct, frozen=True):
    rope_type: str = ""
    type: str = "default"
    rope_theta: float | None = None


class _Config(Struct, frozen=True):
    """The keys of config.json that the graph depends on."""

    hidden_size: int
    num_attention_heads: int
    num_hidden_layers: int
    rms_norm_eps: float
    max_position_embeddings: int
    num_key_value_heads: int | None = None
    head_dim: int | None = None
    no_rope_layers: list[int] | None = None
    rope_theta: float = 10_000
    rope_parameters: _RopeConfig | None = None
    rope_scaling: _RopeConfig | None = None
    attention_bias: bool = False
    mlp_bias: bool = False
    use_sliding_window: bool = False
    hidden_act: str = "silu"
    quantization_config: object = None


def read_architecture(config_path: Path) -> Architecture:
    """Read config.json, and reject a model that the graph would compute wrongly."""
    content = json.loads(config_path.read_bytes())
    model_type = content.get("model_type")
    if model_type not in ("llama", "smollm3"):
        raise _create_unsupported_error(f"the architecture {model_type}")
    config = msgspec.convert(content, _Config)
    rope = config.rope_parameters or config.rope_scaling or _RopeConfig()
    unsupported_features = {
        "scaled rotary positions": (rope.rope_type or rope.type) != "default",
        "biases": config.attention_bias or config.mlp_bias,
        "a sliding window": config.use_sliding_window,
        "an activation other than SiLU": config.hidden_act != "silu",
        "quantised weights": config.quantization_config,
    }
    for feature, is_present in unsupported_features.items():
        if is_present:
            raise _create_unsupported_error(feature)
    layer_count, is_smollm3 = config.num_hidden_layers, model_type == "smollm3"
    return Architecture(
        width=config.hidden_size,
        head_count=config.num_attention_heads,
        kv_head_count=config.num_key_value_heads or config.num_attention_heads,
        head_size=config.head_dim or config.hidden_size // config.num_attention_heads,
        rotary_layers=[bool(flag) for flag in config.no_rope_layers or [1] * layer_count],
        # Only SmolLM3 is measured to keep its answers with fewer. Cutting the last layer alone is exact.
        full_layer_count=layer_count * 26 // 36 if is_smollm3 else layer_count - 1,
        theta=float(rope.rope_theta or config.rope_theta),
        epsilon=config.rms_norm_eps,
        max_positions=config.max_position_embeddings,
        has_reasoning_mode=is_smollm3,
    )


def _create_unsupported_error(feature: str) -> ModelError:
    return ModelError(
        f"the embedded engine cannot run a model with {feature}; use a SmolLM3 or plain Llama model, "
        "or serve this one and use the engine chat"
    )


class Checkpoint:
    """Maps a file again for each read, so that resident memory stays at one tensor."""

    def __init__(self, paths: list[Path]) -> None:
        paths_by_name = {path.name: path for path in paths}
        self.architecture = read_architecture(paths_by_name["config.json"])
        self.tokenizer_path = paths_by_name["tokenizer.json"]
        self._tensor_paths: dict[str, Path] = {}
        for path in paths:
            if path.suffix == ".safetensors":
                with safe_open(path, "np") as file:
                    self._tensor_paths.update(dict.fromkeys(file.keys(), path))

    def __contains__(self, name: str) -> bool:
        return name in self._tensor_paths

    def read_tensor(self, name: str) -> FloatArray:
        with safe_open(self._get_path(name), "np") as file:
            return np.asarray(file.get_tensor(name), np.float32)

    def read_rows(self, name: str, start: int, stop: int) -> FloatArray:
        with safe_open(self._get_path(name), "np") as file:
            return np.asarray(file.get_slice(name)[start:stop], np.float32)

    def iterate_blocks(self, name: str, block_size: int = 4096) -> Iterator[FloatArray]:
        with safe_open(self._get_path(name), "np") as file:
            row_count = file.get_slice(name).get_shape()[0]
        for start in range(0, row_count, block_size):
            yield self.read_rows(name, start, min(start + block_size, row_count))

    def _get_path(self, name: str) -> Path:
        if name not in self._tensor_paths:
            raise ModelError(f"the model's weights lack {name}; is one of its *.safetensors files missing?")
        return self._tensor_paths[name]

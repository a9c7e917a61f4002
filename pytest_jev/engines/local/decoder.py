"""Runs the converted graph over tokens, in two stages that share one key-value cache."""

import os
from collections.abc import Sequence
from pathlib import Path

# onnxruntime sends telemetry unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnx
import onnxruntime as ort

from pytest_jev.engines.local.checkpoint import Architecture, FloatArray
from pytest_jev.engines.local.convert import EMBEDDINGS_FILE
from pytest_jev.engines.local.graph import CONTEXT_TOKENS, GRAPH_FILE, split_graph

# Packing a stage's weights for the CPU costs as much as it saves over this many passes. Until then they are
# mapped from the file, so that a change with few excerpts loads at once. The results are identical.
PASSES_BEFORE_PACKING = 12


class Decoder:
    def __init__(self, directory: Path, architecture: Architecture) -> None:
        self.capacity = min(CONTEXT_TOKENS, architecture.max_positions)
        self._embeddings_path = directory / EMBEDDINGS_FILE
        self._width = architecture.width
        layer_count = len(architecture.rotary_layers)
        cache_shape = (1, architecture.kv_head_count, self.capacity, architecture.head_size)
        self._cache = [np.zeros(cache_shape, np.float32) for _ in range(2 * layer_count)]
        graph = onnx.load(directory / GRAPH_FILE, load_external_data=False)
        stages = split_graph(graph, max(1, layer_count // 2))
        self._lower, self._upper = (_Stage(stage, directory, self._cache) for stage in stages)

    def run_tokens(self, tokens: Sequence[int], start: int, *, all_layers: bool) -> FloatArray:
        """Return the last token's hidden state, at the last layer or else at the middle one.

        `tokens` follow the first `start` tokens of earlier passes.
        """
        end = start + len(tokens)
        hidden = self._lower.run_pass(self._embed_tokens(tokens), end)
        if all_layers:
            hidden = self._upper.run_pass(hidden, end)
        return np.array(hidden[0, -1])

    def copy_prefix(self, token_count: int) -> list[FloatArray]:
        """Return the keys and values of the first `token_count` tokens."""
        return [array[:, :, :token_count].copy() for array in self._cache]

    def restore_prefix(self, prefix: Sequence[FloatArray]) -> None:
        for array, saved in zip(self._cache, prefix, strict=True):
            array[:, :, : saved.shape[2]] = saved

    def _embed_tokens(self, tokens: Sequence[int]) -> FloatArray:
        """Read the rows one by one: a map of the table would grow to 0.5 GB of resident memory."""
        rows = np.empty((len(tokens), self._width), np.float16)
        with self._embeddings_path.open("rb", buffering=0) as file:
            for row, token in zip(rows, tokens, strict=True):
                file.seek(token * row.nbytes)
                file.readinto(row.data)
        return rows.astype(np.float32)[None]


class _Stage:
    """Consecutive layers, loaded by their first pass."""

    def __init__(self, model: onnx.ModelProto, directory: Path, cache: list[FloatArray]) -> None:
        self._model, self._directory, self._cache = model, directory, cache
        self._input_names = [value.name for value in model.graph.input]
        self._output_name = model.graph.output[0].name
        self._session: ort.InferenceSession = None
        self._binding: ort.IOBinding = None
        self._pass_count = 0

    def run_pass(self, hidden: FloatArray, end: int) -> FloatArray:
        if self._session is None or self._pass_count == PASSES_BEFORE_PACKING:
            self._load_session(packs_weights=self._pass_count >= PASSES_BEFORE_PACKING)
        self._pass_count += 1
        positions = {"last": np.array([end - 1], np.int32), "total": np.array(end, np.int32)}
        self._binding.bind_cpu_input(self._input_names[0], hidden)
        for name in positions.keys() & self._input_names:
            self._binding.bind_cpu_input(name, positions[name])
        self._binding.bind_output(self._output_name)
        self._session.run_with_iobinding(self._binding)
        return np.array(self._binding.get_outputs()[0].numpy())

    def _load_session(self, *, packs_weights: bool) -> None:
        self._session = self._binding = None  # unmaps the weights before their packed copy is allocated
        options = ort.SessionOptions()
        # The graph is written fused already, so optimising it would only slow loading.
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # it would keep a plan for each input length
        for key, value in {
            "intra_op.allow_spinning": "0",  # spinning threads starve each other on a busy machine
            "disable_prepacking": "0" if packs_weights else "1",
            "model_external_initializers_file_folder_path": str(self._directory),
        }.items():
            options.add_session_config_entry(f"session.{key}", value)
        self._session = ort.InferenceSession(
            self._model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        self._binding = self._session.io_binding()
        self._binding.bind_output(self._output_name)
        for slot, array in enumerate(self._cache):
            if f"past.{slot}" in self._input_names:
                # One buffer for input and output: attention appends in place, and nothing is copied.
                buffer = ort.OrtValue.ortvalue_from_numpy(array)
                self._binding.bind_ortvalue_input(f"past.{slot}", buffer)
                self._binding.bind_ortvalue_output(f"present.{slot}", buffer)

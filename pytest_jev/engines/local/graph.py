"""Writes a Llama-style decoder as an ONNX graph, one layer at a time.

Inputs: `x` (a row per new token, already embedded), `last` and `total` (the last position, and that plus
one), and `past.N` (each layer's keys, then values). Outputs: `hidden` (the last token only) and `present.N`.

Only the last token of a pass continues beyond `Architecture.full_layer_count`. The late layers mostly
prepare each token's prediction, which nothing reads, so the other tokens exit early and supply their keys and
values from that state.
"""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from pytest_jev.engines.local.checkpoint import Checkpoint, FloatArray

GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "weights.bin"
CONTEXT_TOKENS = 5120  # tokens; the default model's keys and values take 147 kB for each
FUSED_DOMAIN = "com.microsoft"
_ALIGNMENT = 65_536  # lets onnxruntime map a tensor straight from the file, on Windows too


class GraphBuilder:
    """The decoder in float32. A subclass changes how matrices are stored and multiplied."""

    def __init__(self, checkpoint: Checkpoint, data: BinaryIO) -> None:
        self._checkpoint = checkpoint
        self._architecture = checkpoint.architecture
        self._weights_file = data
        self._nodes: list[NodeProto] = []
        self._tensors: list[TensorProto] = []

    @classmethod
    def write_graph(
        cls, checkpoint: Checkpoint, output_directory: Path, on_layer: Callable[[], object]
    ) -> None:
        with (output_directory / WEIGHTS_FILE).open("wb") as data:
            (output_directory / GRAPH_FILE).write_bytes(cls(checkpoint, data)._build_model(on_layer))

    def add_projections(self, x: str, *matrices: FloatArray) -> list[str]:
        """Multiply `x` by each of `matrices`, whose rows are outputs, and return the products' names."""
        return [self.add_node("MatMul", x, self.add_weights(matrix.T)) for matrix in matrices]

    def add_node(self, kind: str, *inputs: str, domain: str = "", **attributes: object) -> str:
        output = f"{kind}.{len(self._nodes)}"
        self._nodes.append(
            helper.make_node(kind, inputs, [output], None, None, domain or None, None, **attributes)
        )
        return output

    def add_constant(self, value: ArrayLike, dtype: type) -> str:
        """Add a small tensor, stored in the graph file."""
        self._tensors.append(numpy_helper.from_array(np.asarray(value, dtype), f"c{len(self._tensors)}"))
        return self._tensors[-1].name

    def add_weights(self, array: NDArray[np.generic]) -> str:
        """Add a large tensor, written to the weights file at once so that memory holds only one layer."""
        self._weights_file.write(bytes(-self._weights_file.tell() % _ALIGNMENT))
        tensor = TensorProto(
            name=f"w{len(self._tensors)}",
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in {
            "location": WEIGHTS_FILE,
            "offset": self._weights_file.tell(),
            "length": array.nbytes,
        }.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights_file.write(np.ascontiguousarray(array).data)
        self._tensors.append(tensor)
        return tensor.name

    def _build_model(self, on_layer: Callable[[], object]) -> bytes:
        architecture = self._architecture
        frequencies = architecture.theta ** (
            -np.arange(0, architecture.head_size, 2) / architecture.head_size
        )
        angles = np.outer(np.arange(CONTEXT_TOKENS), frequencies)
        tables = [self.add_weights(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        x, exited_rows = "x", ""
        for layer, rotary in enumerate(architecture.rotary_layers):
            if layer == architecture.full_layer_count:
                exited_rows = self.add_node(
                    "Slice", x, *(self.add_constant([n], np.int64) for n in (0, -1, 1))
                )
                x = self._select_last_row(x)
            x = self._add_feed_forward(
                self._add_attention(x, exited_rows, layer, tables if rotary else []), layer
            )
            on_layer()
        self._nodes.append(helper.make_node("Identity", [self._add_norm(x, "model.norm")], ["hidden"]))

        value, float_type, integer_type = helper.make_tensor_value_info, TensorProto.FLOAT, TensorProto.INT32
        slots = range(2 * len(architecture.rotary_layers))
        cache: list[int | str] = [1, architecture.kv_head_count, "capacity", architecture.head_size]
        inputs = [value("x", float_type, [1, "tokens", architecture.width]), value("last", integer_type, [1])]
        inputs += [
            value("total", integer_type, []),
            *(value(f"past.{slot}", float_type, cache) for slot in slots),
        ]
        outputs = [
            value("hidden", float_type, None),
            *(value(f"present.{slot}", float_type, None) for slot in slots),
        ]
        graph = helper.make_graph(self._nodes, "decoder", inputs, outputs, self._tensors)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED_DOMAIN, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())

    def _add_attention(self, x: str, exited_rows: str, layer: int, tables: list[str]) -> str:
        name, slots = f"model.layers.{layer}", (2 * layer, 2 * layer + 1)
        matrix = np.concatenate([self._read_weight(f"{name}.self_attn.{part}_proj") for part in "qkv"])
        rows = self.add_node("Concat", exited_rows, x, axis=1) if exited_rows else x
        [packed] = self.add_projections(self._add_norm(rows, f"{name}.input_layernorm"), matrix)
        attended = f"attended.{layer}"
        self._nodes.append(
            helper.make_node(
                "GroupQueryAttention",
                [packed, "", "", *(f"past.{slot}" for slot in slots), "last", "total", *tables],
                [attended, *(f"present.{slot}" for slot in slots)],
                domain=FUSED_DOMAIN,
                num_heads=self._architecture.head_count,
                kv_num_heads=self._architecture.kv_head_count,
                do_rotary=int(bool(tables)),
            )
        )
        if exited_rows:
            attended = self._select_last_row(attended)
        return self.add_node(
            "Add", x, *self.add_projections(attended, self._read_weight(f"{name}.self_attn.o_proj"))
        )

    def _add_feed_forward(self, x: str, layer: int) -> str:
        name = f"model.layers.{layer}"
        gate, up = self.add_projections(
            self._add_norm(x, f"{name}.post_attention_layernorm"),
            self._read_weight(f"{name}.mlp.gate_proj"),
            self._read_weight(f"{name}.mlp.up_proj"),
        )
        inner = self.add_node(
            "Mul", self.add_node("QuickGelu", gate, domain=FUSED_DOMAIN, alpha=1.0), up
        )  # alpha 1 is SiLU
        return self.add_node(
            "Add", x, *self.add_projections(inner, self._read_weight(f"{name}.mlp.down_proj"))
        )

    def _select_last_row(self, x: str) -> str:
        return self.add_node("Gather", x, self.add_constant([-1], np.int64), axis=1)

    def _add_norm(self, x: str, name: str) -> str:
        weight = self.add_constant(self._read_weight(name), np.float32)
        return self.add_node(
            "SimplifiedLayerNormalization", x, weight, axis=-1, epsilon=self._architecture.epsilon
        )

    def _read_weight(self, name: str) -> FloatArray:
        return self._checkpoint.read_tensor(f"{name}.weight")


def split_graph(model: ModelProto, layer_count: int) -> tuple[ModelProto, ModelProto]:
    """Split `model` after `layer_count` layers. A stage's first input and output is the residual stream."""
    nodes = list(model.graph.node)
    # A layer adds to the residual stream twice, and the graph has no other Add node.
    boundary = [index for index, node in enumerate(nodes) if node.op_type == "Add"][2 * layer_count - 1] + 1
    residual = helper.make_tensor_value_info(nodes[boundary - 1].output[0], TensorProto.FLOAT, None)

    def build_stage(stage_nodes: list[NodeProto], *, is_lower: bool) -> ModelProto:
        consumed = {name for node in stage_nodes for name in node.input}
        produced = {name for node in stage_nodes for name in node.output}
        inputs = [value for value in model.graph.input if value.name in consumed]
        outputs = [value for value in model.graph.output if value.name in produced]
        (outputs if is_lower else inputs).insert(0, residual)
        tensors = [tensor for tensor in model.graph.initializer if tensor.name in consumed]
        graph = helper.make_graph(stage_nodes, "stage", inputs, outputs, tensors)
        return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)

    return build_stage(nodes[:boundary], is_lower=True), build_stage(nodes[boundary:], is_lower=False)

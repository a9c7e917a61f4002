"""The decoder with integer matrices. Any change here needs a new `pins.QUANTISATION`.

A plain 8-bit matrix product is the fastest kernel that onnxruntime has for a CPU, but it allows only one
scale per token, and a few huge activations would round all the others to zero. So activations and weights
are first rotated by the same orthogonal matrix: their product is unchanged, and the outliers are spread out.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pytest_jev.engines.local.checkpoint import FloatArray
from pytest_jev.engines.local.graph import FUSED_DOMAIN, GraphBuilder

_BLOCK_SIZE = 64
# Seven bits: without VNNI an x86 CPU adds two products in 16 bits, which eight-bit weights overflow.
_MAX_WEIGHT = 63
_MAX_ACTIVATION = 127
_ZERO_POINT = 128  # the fast kernels take unsigned activations
_MIN_PEAK = 1e-12  # keeps the scale of a row of zeros from being zero


class IntegerGraphBuilder(GraphBuilder):
    def add_projections(self, x: str, *matrices: FloatArray) -> list[str]:
        width = matrices[0].shape[1]
        rotation = _build_hadamard_matrix(math.gcd(width, _BLOCK_SIZE))
        blocks = self._add_reshape(x, -1, len(rotation))
        rotated = self._add_reshape(
            self.add_node("MatMul", blocks, self.add_constant(rotation, np.float32)), 1, -1, width
        )

        # A scale for each token, so that no token's result depends on which others share its pass.
        peak = self.add_node("ReduceMax", self.add_node("Abs", rotated), axes=[2])
        peak = self.add_node("Max", peak, self.add_constant(_MIN_PEAK, np.float32))
        scale = self.add_node("Div", peak, self.add_constant(_MAX_ACTIVATION, np.float32))
        one, zero = self.add_constant(1, np.float32), self.add_constant(_ZERO_POINT, np.uint8)
        quantised = self.add_node("QuantizeLinear", self.add_node("Div", rotated, scale), one, zero)

        results = []
        for matrix in matrices:
            weights, scales = _quantise_rows(
                (matrix.reshape(-1, len(rotation)) @ rotation).reshape(matrix.shape)
            )
            inputs = quantised, self.add_weights(weights.T), one, self.add_constant(scales, np.float32), zero
            results.append(
                self.add_node(
                    "Mul", self.add_node("MatMulIntegerToFloat", *inputs, domain=FUSED_DOMAIN), scale
                )
            )
        return results

    def _add_reshape(self, x: str, *sizes: int) -> str:
        return self.add_node("Reshape", x, self.add_constant(sizes, np.int64))


def _quantise_rows(matrix: FloatArray) -> tuple[NDArray[np.int8], FloatArray]:
    """Return the integer weights and a scale for each row. Overwrites `matrix`."""
    scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), _MIN_PEAK) / _MAX_WEIGHT
    matrix /= scales[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), scales


@cache
def _build_hadamard_matrix(size: int) -> FloatArray:
    matrix = np.ones((1, 1), np.float32)
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix / math.sqrt(size)

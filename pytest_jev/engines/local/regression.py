"""Fits and applies a head: logistic regression with an L2 penalty."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pytest_jev.engines.local.heads import Head

type State = NDArray[np.float32]
type StatePair = tuple[State, State]  # of an excerpt's code, and of its counterpart

_WEIGHT_TYPE = np.dtype("<f4")
_PENALTY = 0.05
_BIAS_VARIANCE = 10.0  # relative to a weight's, so that the bias is barely penalised
_CODE_SCALE = 0.7  # below 1, so that the difference between the sides counts for more than one side
_VARIANCE_FLOOR = 0.2  # of the mean standard deviation; keeps a nearly constant dimension from dominating
_NEWTON_STEPS = 15


def compute_logit(head: Head, pair: StatePair) -> float:
    """Return the log-odds that the excerpt has the flaw."""
    return float(_get_weights(head) @ np.concatenate(pair) + head.bias)


def compute_probability(head: Head, pair: StatePair) -> float:
    return float(1 + np.tanh(compute_logit(head, pair) / 2)) / 2


def fit_head(
    model: str, question: str, pairs: Sequence[StatePair], flawed: Sequence[bool], prior: Head | None = None
) -> Head:
    """Fit a head with both classes weighted equally. With a `prior`, the penalty pulls towards that head."""
    code, counterpart = (np.array(side, np.float64) for side in zip(*pairs, strict=True))
    states = np.unique(np.concatenate([code, counterpart]), axis=0)
    mean, deviation = states.mean(0), states.std(0)
    scale = (deviation + _VARIANCE_FLOOR * deviation.mean() + 1e-9) * np.sqrt(len(mean))
    features = np.hstack([_CODE_SCALE * (code - mean) / scale, (code - counterpart) / scale])
    offsets = np.array([compute_logit(prior, pair) if prior else 0.0 for pair in pairs])

    coefficients = _solve_dual(features @ features.T + _BIAS_VARIANCE, np.array(flawed), offsets)

    # Fold the standardisation into the weights, so that a head applies to plain states.
    code_weights, difference_weights = (part / scale for part in np.split(features.T @ coefficients, 2))
    weights = np.concatenate([_CODE_SCALE * code_weights + difference_weights, -difference_weights])
    bias = _BIAS_VARIANCE * coefficients.sum() - _CODE_SCALE * code_weights @ mean
    if prior:
        weights, bias = weights + _get_weights(prior), bias + prior.bias
    first, second = np.split(weights.astype(_WEIGHT_TYPE), 2)
    return Head(1, model, question, round(float(bias), 6), first.tobytes(), second.tobytes())


def _get_weights(head: Head) -> NDArray[np.float64]:
    return np.frombuffer(head.code_weights + head.counterpart_weights, _WEIGHT_TYPE).astype(np.float64)


def _solve_dual(
    kernel: NDArray[np.float64], labels: NDArray[np.bool], offsets: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Run Newton's method with one coefficient per example, as there are fewer examples than dimensions."""
    class_weights = 0.5 / np.where(labels, labels.mean(), 1 - labels.mean())
    penalty = _PENALTY * np.eye(len(labels))

    def compute_loss(coefficients: NDArray[np.float64]) -> float:
        logits = kernel @ coefficients
        losses = np.logaddexp(0, np.where(labels, -1, 1) * (logits + offsets))
        return float(class_weights @ losses + _PENALTY / 2 * coefficients @ logits)

    coefficients = np.zeros(len(labels))
    for _ in range(_NEWTON_STEPS):
        logits = kernel @ coefficients
        probabilities = (1 + np.tanh((logits + offsets) / 2)) / 2
        curvature = class_weights * probabilities * (1 - probabilities)
        target = curvature * logits + class_weights * (labels - probabilities)
        step = np.linalg.solve(curvature[:, None] * kernel + penalty, target) - coefficients
        # A full step overshoots where the prior is confidently wrong, so the best of its halvings is taken.
        coefficients = min((coefficients + step / 2**power for power in range(12)), key=compute_loss)
    return coefficients

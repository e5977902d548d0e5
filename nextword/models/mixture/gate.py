"""A mixture's weights as a function of its parts' features, and fitting that on held-out text."""

from typing import NamedTuple

import numpy as np

from nextword.system.container import require

_UNITS = 16  # of its hidden layer
_LARGEST_SCORE = 15  # so that exp cannot overflow
_STEPS, _BATCH, _RATE = 400, 2048, 0.04  # of Adam


class GateBatch(NamedTuple):
    """What a gate is fitted on: the parts' outputs at some places."""

    features: np.ndarray  # [B, F]: a 1, then each part's
    prior: np.ndarray  # [B, parts]: the weights before any fitting; 0 for a part with nothing to say
    probabilities: np.ndarray  # [B, parts]: of the token that came


class Gate(NamedTuple):
    """weights ∝ prior × exp(features · direct + tanh(features · inner) · outer)"""

    direct: np.ndarray  # [F, parts]
    inner: np.ndarray  # [F, units]
    outer: np.ndarray  # [units, parts]

    def weights(self, features: np.ndarray, prior: np.ndarray) -> np.ndarray:
        return self.weights_from(features, np.tanh(features @ self.inner), prior)

    def weights_from(self, features: np.ndarray, hidden: np.ndarray, prior: np.ndarray) -> np.ndarray:
        scores = features @ self.direct + hidden @ self.outer
        return normalised(prior * np.exp(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE)))

    def check(self, features: int, parts: int) -> None:
        shapes = [(features, parts), (features, _UNITS), (_UNITS, parts)]
        require([array.shape for array in self] == shapes and all((abs(array) < 1e4).all() for array in self))


def normalised(weights: np.ndarray) -> np.ndarray:
    ones = np.ones((weights.shape[-1], 1), weights.dtype)
    return weights / (weights @ ones)  # `sum` takes several times as long over so short an axis


def fit_gate(examples: GateBatch, seed: int, prior_strength: float = 1.0) -> Gate:
    """Maximum likelihood, by Adam. A Gaussian prior on its numbers keeps the weights near the parts' priors."""
    examples = GateBatch(*(array.astype(np.float32) for array in examples))
    places, width = examples.features.shape
    parts = examples.prior.shape[1]
    random = np.random.default_rng(seed)
    inner = random.standard_normal((width, _UNITS), np.float32) * 0.3
    gate = Gate(np.zeros((width, parts), np.float32), inner, np.zeros((_UNITS, parts), np.float32))
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in gate]
    for step in range(1, _STEPS + 1):
        rows = random.integers(places, size=min(_BATCH, places))
        gradients = _gradients(gate, GateBatch(*(array.take(rows, 0) for array in examples)))
        rate = _RATE * (1 - (step - 1) / _STEPS)
        for array, gradient, (mean, square) in zip(gate, gradients, moments, strict=True):
            gradient += array * (2 * prior_strength / places)
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            array -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return gate


def _gradients(gate: Gate, batch: GateBatch) -> Gate:
    """Of the mean of −log Σ weight × probability. By hand, so that a quick model need not wait for torch to load."""
    hidden = np.tanh(batch.features @ gate.inner)
    weights = gate.weights_from(batch.features, hidden, batch.prior)
    shares = normalised(weights * (batch.probabilities + 1e-30))  # of the token's probability
    by_score = (weights - shares) / len(weights)  # [B, parts]
    by_unit = by_score @ gate.outer.T * (1 - hidden * hidden)  # [B, units]
    return Gate(batch.features.T @ by_score, batch.features.T @ by_unit, hidden.T @ by_score)

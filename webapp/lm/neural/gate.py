"""Fitting the mixture's weights on held-out text."""

import numpy as np
import torch

from webapp.lm.container import Arrays
from webapp.lm.neural.adam import Adam
from webapp.lm.neural.mixture import GATE_SIZES, PRIOR, Evidence, MixtureModel, gate
from webapp.lm.neural.network import NUMPY

_STEPS, _BATCH = 400, 2048


def fit_gate(model: MixtureModel, valid: np.ndarray, seed: int) -> Arrays:
    """Maximise the likelihood of `valid`, read both by sentence and as a document: one gate serves both."""
    both = zip(model.evidence(valid, False), model.evidence(valid, True), strict=True)
    features, active, probabilities = Evidence(*map(np.concatenate, both))
    columns = [torch.from_numpy(array.astype(np.float32)) for array in (features, active * PRIOR, probabilities)]
    random = np.random.default_rng(seed)
    weights = {
        name: torch.from_numpy(
            random.standard_normal(size, np.float32) * (0.3 if name == "inner" else 0)
        ).requires_grad_()
        for name, size in GATE_SIZES.items()
    }
    optimiser = Adam(weights)
    operations = NUMPY._replace(exp=torch.exp, tanh=torch.tanh)
    for step in range(_STEPS):
        rows = torch.from_numpy(random.integers(len(features), size=_BATCH))
        seen, prior, given = (column[rows] for column in columns)
        mixed = (gate(weights, operations, seen, prior) * given).sum(1)
        # A Gaussian prior on the weights: the less held-out text, the closer they stay to PRIOR.
        penalty = sum((weight * weight).sum() for weight in weights.values()) / len(features)
        optimiser.step(penalty - (mixed + 1e-30).log().mean(), [(list(weights), 0.04 * (1 - step / _STEPS), 0.0)])
    return {name: weight.detach().numpy() for name, weight in weights.items()}

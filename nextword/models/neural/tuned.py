"""A feed-forward network that learns fast: the last few words by position, and two averages of the last 32."""

import math

import numpy as np

from nextword.models.neural.network import Shape, Sizes
from nextword.models.neural.operations import NUMPY, Operations, Tensor, Weights
from nextword.models.neural.recipe import Design, Group, Regularisation
from nextword.models.neural.window import WindowNetwork, WindowRecipe
from nextword.system.container import Arrays, require

POOLS = (0.8, 0.97)  # the distant context is averaged with weights that start by decaying at these rates
_SPAN = 32
# Up to this many tokens of training: embedding size, hidden units, window, batch.
_SIZES = (
    (1e5, 64, 128, 3, 128),
    (2e5, 64, 128, 3, 256),
    (9e5, 96, 256, 3, 512),
    (2e6, 128, 320, 4, 512),
    (6e6, 160, 512, 4, 1024),
    (math.inf, 192, 512, 4, 1024),
)


def forward(w: Weights, ops: Operations, context: Tensor, present: Tensor, window: int) -> Tensor:
    """A vector in the embeddings' own space: the scores are y = b + Cz."""
    words = ops.embed(w["C"], context[:, :window])  # [B, window, D]
    attention = ops.exp(w["recency"] + ops.embed(w["salience"], context)[:, None]) * present[:, None]  # [B, 2, T]
    attention = attention / ((attention * attention).sum(2)[:, :, None] + 1e-3) ** 0.5
    x = ops.join([words, ops.pool(w["C"], context, attention)], 1).reshape(len(context), -1)  # [B, (window + 2)·D]
    x = ops.dropout(ops.layer_norm(x, w["gain"]), "input")
    hidden = ops.dropout(ops.relu(w["d"] + x @ w["H"]), "hidden")  # [B, H]
    return ops.dropout(hidden @ w["U"] + x @ w["W"], "output")  # [B, D]


class Tuned(WindowNetwork):
    sees_past_sentence = True
    class_axes = {"C": 0, "salience": 0, "b": 0}

    @staticmethod
    def sizes(shape: Shape) -> Sizes:
        V = shape.classes
        D = shape.embedding
        H = shape.hidden
        X = (shape.window + len(POOLS)) * shape.embedding
        pooling = {"recency": (len(POOLS), shape.span), "salience": (V + 1,), "gain": (X,)}
        return {"C": (V + 1, D), **pooling, "H": (X, H), "d": (H,), "U": (H, D), "W": (X, D), "b": (V,)}

    def scores(self, context: np.ndarray, present: np.ndarray) -> np.ndarray:
        w = self.weights
        return forward(w, NUMPY, context, present, self.shape.window) @ w["C"][:-1].T + w["b"]

    def check(self) -> None:
        super().check()
        require(all((self.weights[name] < 20).all() for name in ("recency", "salience")))  # they go through exp


class TunedRecipe(WindowRecipe):
    network = Tuned

    def design(self, classes: int) -> Design:
        options = self.options
        (_, embedding, hidden, window, batch) = next(size for size in _SIZES if self.work < size[0])
        if self.vocabulary.is_alphabet:  # more tokens, and simpler ones
            embedding = embedding // 2
            window = 8
        shape = Shape("tuned", classes, options.embedding or embedding, options.hidden or hidden, window, _SPAN)
        if self.work < min(1.5 * len(self.train), 2e6):  # it ends before much is seen twice, and gains from long steps
            return Design(shape, 2 * batch, 8e-3)
        return Design(shape, batch, 4e-3)

    def initial(self) -> Arrays:
        X, H = Tuned.sizes(self.shape)["H"]
        weights = self.normal({"C": 0.05, "H": 1 / math.sqrt(X), "U": 0.3 / math.sqrt(H), "W": 0.1 / math.sqrt(X)})
        weights["b"] += np.log(self.frequency / self.frequency.sum())
        weights["gain"] += 1
        weights["recency"] += np.outer(np.log(POOLS), np.arange(self.shape.span))
        return weights

    def outputs(self, w: Weights, ops: Operations, *inputs: Tensor) -> Tensor:
        return forward(w, ops, inputs[0], inputs[1], self.shape.window)

    def groups(self) -> list[Group]:
        return [Group(["C"], 2), Group(["H", "U", "W"]), Group(["recency", "salience", "gain", "d", "b"], decays=False)]

    def regularisation(self, steps: float) -> Regularisation:
        repeats = self.repeats(steps)
        dropout = {"input": 0.08 * repeats, "hidden": 0.09 * repeats, "output": 0.04 * repeats}
        return Regularisation(dropout, self.decay(0.55))

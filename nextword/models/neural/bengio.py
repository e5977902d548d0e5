"""The textbook network of Bengio and his colleagues (2003)."""

import math

import numpy as np

from nextword.models.neural.network import Shape, Sizes
from nextword.models.neural.operations import NUMPY, Operations, Tensor, Weights
from nextword.models.neural.recipe import Design, Group
from nextword.models.neural.window import WindowNetwork, WindowRecipe
from nextword.system.container import Arrays, require


def forward(w: Weights, ops: Operations, context: Tensor) -> Tensor:
    """y = b + Wx + U tanh(d + Hx)"""
    x = ops.embed(w["C"], context).reshape(len(context), -1)  # [B, T·D]
    return w["b"] + x @ w["W"] + ops.tanh(w["d"] + x @ w["H"]) @ w["U"]  # [B, V]


class Bengio(WindowNetwork):
    sees_past_sentence = False
    class_axes = {"C": 0, "U": 1, "W": 1, "b": 0}

    @staticmethod
    def sizes(shape: Shape) -> Sizes:
        V = shape.classes
        D = shape.embedding
        H = shape.hidden
        X = shape.window * shape.embedding
        return {"C": (V + 1, D), "H": (X, H), "d": (H,), "U": (H, V), "W": (X, V), "b": (V,)}

    def scores(self, context: np.ndarray, present: np.ndarray) -> np.ndarray:
        return forward(self.weights, NUMPY, context)

    def check(self) -> None:
        super().check()
        require(self.shape.window == self.shape.span)


class BengioRecipe(WindowRecipe):
    network = Bengio
    by_the_textbook = True

    def design(self, classes: int) -> Design:
        options = self.options
        window = self.options.effective_order - 1
        return Design(
            Shape("bengio", classes, options.embedding or 60, options.hidden or 50, window, window), 256, 3e-3
        )

    def initial(self) -> Arrays:
        X, H = Bengio.sizes(self.shape)["H"]
        return self.normal({"C": 0.3, "H": 1 / math.sqrt(X), "U": 1 / math.sqrt(H), "W": 0.3 / math.sqrt(X)})

    def outputs(self, w: Weights, ops: Operations, *inputs: Tensor) -> Tensor:
        return forward(w, ops, inputs[0])

    def groups(self) -> list[Group]:
        return [Group(list(Bengio.sizes(self.shape)))]

    def rate(self, step: int, done: float) -> float:
        return 1.0

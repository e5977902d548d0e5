"""The two networks' forward passes, written once for numpy arrays (serving) and torch tensors (training).

B is the batch, T the context's length, D the embedding size. Contexts run backwards: column 0 is the last word.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

Tensor = Any
Weights = Mapping[str, Tensor]

POOLS = (0.8, 0.97)  # the distant context is averaged with weights that start by decaying at these rates


class Operations(NamedTuple):
    """What numpy and torch spell differently."""

    embed: Callable[[Tensor, Tensor], Tensor]
    pool: Callable[[Tensor, Tensor, Tensor], Tensor]  # weighted sums of rows: [V, D], [B, T], [B, P, T] → [B, P, D]
    join: Callable[[list[Tensor], int], Tensor]
    exp: Callable[[Tensor], Tensor]
    tanh: Callable[[Tensor], Tensor]
    relu: Callable[[Tensor], Tensor]
    layer_norm: Callable[[Tensor, Tensor], Tensor]
    dropout: Callable[[Tensor, str], Tensor] = lambda x, _place: x


def _layer_norm(x: np.ndarray, gain: np.ndarray) -> np.ndarray:
    x = x - x.mean(1, keepdims=True)
    return x * gain / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5)


NUMPY = Operations(
    embed=lambda table, ids: table.take(ids, axis=0),
    pool=lambda table, ids, weights: weights @ table.take(ids, axis=0),
    join=np.concatenate,
    exp=np.exp,
    tanh=np.tanh,
    relu=lambda x: np.maximum(x, 0),
    layer_norm=_layer_norm,
)


class Shape(NamedTuple):
    architecture: str
    classes: int  # words that the softmax tells apart; the embeddings have one more row, for <s>
    embedding: int
    hidden: int
    window: int  # context words that are joined
    span: int  # context words that are seen at all

    @property
    def inputs(self) -> int:
        return (self.window + (len(POOLS) if self.architecture == "tuned" else 0)) * self.embedding

    def class_axes(self) -> dict[str, int]:
        """The weights that have a row or a column for each class."""
        return {"C": 0, "b": 0, **({"U": 1, "W": 1} if self.architecture == "bengio" else {"salience": 0})}

    def sizes(self) -> dict[str, tuple[int, ...]]:
        rows, V, D, H, X = self.classes + 1, self.classes, self.embedding, self.hidden, self.inputs
        if self.architecture == "bengio":
            return {"C": (rows, D), "H": (X, H), "d": (H,), "U": (H, V), "W": (X, V), "b": (V,)}
        pooling = {"recency": (len(POOLS), self.span), "salience": (rows,), "gain": (X,)}
        return {"C": (rows, D), **pooling, "H": (X, H), "d": (H,), "U": (H, D), "W": (X, D), "b": (V,)}


def bengio(w: Weights, ops: Operations, context: Tensor) -> Tensor:
    """y = b + Wx + U tanh(d + Hx)"""
    x = ops.embed(w["C"], context).reshape(len(context), -1)  # [B, T·D]
    return w["b"] + x @ w["W"] + ops.tanh(w["d"] + x @ w["H"]) @ w["U"]  # [B, V]


def tuned(w: Weights, ops: Operations, context: Tensor, present: Tensor, window: int) -> Tensor:
    """A vector in the embeddings' own space: the scores are y = b + Cz."""
    words = ops.embed(w["C"], context[:, :window])  # [B, window, D]
    attention = ops.exp(w["recency"] + ops.embed(w["salience"], context)[:, None]) * present[:, None]  # [B, 2, T]
    attention = attention / ((attention * attention).sum(2)[:, :, None] + 1e-3) ** 0.5
    x = ops.join([words, ops.pool(w["C"], context, attention)], 1).reshape(len(context), -1)  # [B, (window + 2)·D]
    x = ops.dropout(ops.layer_norm(x, w["gain"]), "input")
    hidden = ops.dropout(ops.relu(w["d"] + x @ w["H"]), "hidden")  # [B, H]
    return ops.dropout(hidden @ w["U"] + x @ w["W"], "output")  # [B, D]


def scores(shape: Shape, w: Weights, ops: Operations, context: Tensor, present: Tensor) -> Tensor:
    """[B, V], before the softmax."""
    if shape.architecture == "bengio":
        return bengio(w, ops, context)
    return tuned(w, ops, context, present, shape.window) @ w["C"][:-1].T + w["b"]


def contexts(shape: Shape, rows: np.ndarray, at: np.ndarray, available: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The embedding rows of the tokens before each place `at`, of which only the last `available` may be seen.

    Returns them padded with `<s>`, and 1.0 where they are real or the first `<s>`.
    """
    back = np.arange(1, shape.span + 1)
    context = np.where(back <= available[:, None], rows.take(at[:, None] - back, mode="clip"), shape.classes)
    return context, (back <= available[:, None] + 1).astype(np.float32)

"""What numpy and torch spell differently, so that a forward pass is written once for serving and for training."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

Tensor = Any
Weights = Mapping[str, Tensor]


class Operations(NamedTuple):
    embed: Callable[[Tensor, Tensor], Tensor]
    pool: Callable[[Tensor, Tensor, Tensor], Tensor]  # weighted sums of rows: [V, D], [B, T], [B, P, T] → [B, P, D]
    join: Callable[[list[Tensor], int], Tensor]
    exp: Callable[[Tensor], Tensor]
    tanh: Callable[[Tensor], Tensor]
    relu: Callable[[Tensor], Tensor]
    layer_norm: Callable[[Tensor, Tensor], Tensor]
    # Only training has these.
    mask: Callable[[tuple[int, ...], str], Tensor] = lambda _shape, _place: 1  # of dropout, for a named place
    bag: Any = None  # sums of rows, in which row 0 counts for nothing: [R, D], [B, P] → [B, D]
    lstm: Any = None  # [T, B, D], (hidden, cell), W, R, d → [T, B, H], (hidden, cell)

    def dropout(self, x: Tensor, place: str) -> Tensor:
        mask = self.mask(x.shape, place)
        return x if isinstance(mask, int) else x * mask


def _layer_norm(x: np.ndarray, gain: np.ndarray) -> np.ndarray:
    x = x - x.mean(-1, keepdims=True)
    return x * gain / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)


NUMPY = Operations(
    embed=lambda table, ids: table.take(ids, axis=0),
    pool=lambda table, ids, weights: weights @ table.take(ids, axis=0),
    join=np.concatenate,
    exp=np.exp,
    tanh=np.tanh,
    relu=lambda x: np.maximum(x, 0),
    layer_norm=_layer_norm,
)

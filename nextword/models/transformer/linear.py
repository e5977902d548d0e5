"""A matrix of the transformer, rounded to bytes so that its products change little."""

from collections.abc import Callable, Iterable

import numpy as np

from nextword.models.transformer import kernels
from nextword.models.transformer.kv_cache import in_blocks, rotated

_POWER, _POWER_IF_ROTATED = 0.25, 0.5  # of an input's usual size, by which its weights are scaled
_FLOOR = 0.3  # of the median square, added to each: an input that a sample lacks may still be used


class Linear:
    """It is rounded when it sees its first inputs, which are a sample's.

    The weights of a large input are scaled up first, and so rounded more finely, as in activation-aware quantization.
    """

    def __init__(self, rows: Callable[[], Iterable[np.ndarray]], bias: np.ndarray | None, *, rotates: bool) -> None:
        """`rows` reads the weights [outputs, inputs], whole blocks of outputs at a time."""
        self._rows, self._bias, self._rotates = rows, bias, rotates
        self._tiles, self._shrinking, self._outputs = np.empty(0), np.empty(0), 0

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if not self._outputs:
            self._round(inputs)
        products = kernels.product(self._blocks(inputs * self._shrinking), self._tiles)
        outputs = np.ascontiguousarray(products[:, : self._outputs])
        return outputs if self._bias is None else outputs + self._bias

    def _blocks(self, matrix: np.ndarray) -> np.ndarray:
        return rotated(in_blocks(matrix)) if self._rotates else in_blocks(matrix)

    def _round(self, sample: np.ndarray) -> None:
        squares = np.square(sample).mean(0)
        sizes = np.sqrt(squares + _FLOOR * np.median(squares) + 1e-12)
        scales = (sizes ** (_POWER_IF_ROTATED if self._rotates else _POWER)).astype(np.float32)
        tiles = []
        for weights in self._rows():
            self._outputs += len(weights)
            scaled = np.pad(weights * scales, [(0, -len(weights) % kernels.BLOCK), (0, 0)])
            tiles.append(kernels.tiles_of(self._blocks(scaled)))
        self._tiles, self._shrinking = np.concatenate(tiles), 1 / scales

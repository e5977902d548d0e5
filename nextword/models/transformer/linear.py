"""A matrix of the transformer, rounded to bytes so that its products change little."""

from collections.abc import Callable, Iterable

import numpy as np

from nextword.models.transformer import kernels
from nextword.models.transformer.kv_cache import in_blocks, rotated

_POWER, _POWER_IF_ROTATED = 0.25, 0.5  # of an input's usual size, by which its weights are scaled
_FLOOR = 0.3  # of the median square, added to each: an input that a sample lacks may still be used


class Linear:
    """A linear layer that quantizes its weights on its first call, with those inputs as the calibration sample.

    The weights of a large input are scaled up first, and so rounded more finely, as in activation-aware quantization.
    """

    def __init__(self, rows: Callable[[], Iterable[np.ndarray]], bias: np.ndarray | None, *, rotates: bool) -> None:
        """`rows` reads the weights [outputs, inputs], whole blocks of outputs at a time."""
        self._rows = rows
        self._bias = bias
        self._rotates = rotates
        self._tiles = np.empty(0)
        self._input_scales = np.empty(0)
        self._outputs = 0  # until the weights are quantized

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if not self._outputs:
            self._quantize(inputs)
        products = kernels.product(self._blocks(inputs * self._input_scales), self._tiles)
        outputs = np.ascontiguousarray(products[:, : self._outputs])
        return outputs if self._bias is None else outputs + self._bias

    def _blocks(self, matrix: np.ndarray) -> np.ndarray:
        return rotated(in_blocks(matrix)) if self._rotates else in_blocks(matrix)

    def _quantize(self, sample: np.ndarray) -> None:
        squares = np.square(sample).mean(0)
        sizes = np.sqrt(squares + _FLOOR * np.median(squares) + 1e-12)
        scales = (sizes ** (_POWER_IF_ROTATED if self._rotates else _POWER)).astype(np.float32)
        tiles = []
        for weights in self._rows():
            self._outputs += len(weights)
            scaled = np.pad(weights * scales, [(0, -len(weights) % kernels.BLOCK), (0, 0)])
            tiles.append(kernels.tiles_of(self._blocks(scaled)))
        self._tiles = np.concatenate(tiles)
        self._input_scales = 1 / scales

"""Nearest neighbours (kNN-LM): what the person wrote next, where the transformer was in a similar state."""

from functools import cached_property
from itertools import count

import numpy as np

from nextword.system.container import Arrays, require

_DIMENSIONS = 96  # of a key. All of a state's 576 would gain a hundredth of a bit.
_WHITENING = 0.25  # the power of its variance that a direction is divided by
_SHARPNESS = 20.0  # a neighbour's weight is exp(this × its cosine)
# The neighbours' share is the logistic function of these: the intercept, and the slope for the nearest one's cosine.
# They were fitted on mail and on a service desk's replies, and cost neither more than 0.02 bit against its own fit.
_INTERCEPT, _SLOPE = -6.8, 7.6
_INT8_MAX = 127
_serials = count()


class Datastore:
    """For each subword of the text: the state before it as a key, the subword, and the passage that it is in."""

    def __init__(self, arrays: Arrays, hidden: np.ndarray | None = None) -> None:
        self.arrays = arrays
        self._hidden = hidden
        self.serial = next(_serials)  # its key in a cache, which then need not keep it alive

    @classmethod
    def of(cls, states: np.ndarray, subwords: np.ndarray, passages: np.ndarray) -> "Datastore":
        """Keys are the states, reduced by PCA, partly whitened, and rounded to bytes."""
        mean, spread = states.mean(0), states.std(0) + 1e-6
        standard = (states - mean) / spread
        variances, directions = np.linalg.eigh(standard.T @ standard / len(states))
        variances, directions = variances[-_DIMENSIONS:].clip(min=1e-3), directions[:, -_DIMENSIONS:]
        projection = (directions / variances**_WHITENING / spread[:, None]).astype(np.float32)
        keys = (states - mean) @ projection
        keys *= _INT8_MAX / (abs(keys).max(1, keepdims=True) + 1e-9)
        return cls(
            {
                "mean": mean,
                "projection": projection,
                "keys": keys.round().astype(np.int8).view(np.uint8),
                "subwords": subwords.astype(np.int32),
                "passages": passages.astype(np.int32),
            }
        )

    def without(self, passages: list[int]) -> "Datastore":
        """The datastore without these passages, so that they can be held out."""
        fewer = Datastore(self.arrays, np.isin(self.arrays["passages"], passages))
        fewer._keys = self._keys
        return fewer

    @property
    def most_bytes(self) -> int:
        return 4 * self.arrays["keys"].size

    @cached_property
    def _keys(self) -> np.ndarray:
        return _unit(self.arrays["keys"].view(np.int8).astype(np.float32))

    def mixed(self, probabilities: np.ndarray, state: np.ndarray) -> np.ndarray:
        """The transformer's probabilities of the next subword, with its neighbours' mixed in."""
        cosines = self._keys @ _unit((state - self.arrays["mean"]) @ self.arrays["projection"])
        if self._hidden is not None:
            cosines[self._hidden] = -2  # below any cosine
        nearest = float(cosines.max())
        share = 1 / (1 + np.exp(-_INTERCEPT - _SLOPE * nearest))
        weights = np.exp(_SHARPNESS * (cosines - nearest))
        weights *= float(share / weights.sum())
        neighbours = np.bincount(self.arrays["subwords"], weights, len(probabilities)).astype(np.float32)
        return probabilities * np.float32(1 - share) + neighbours

    def fits(self, subwords: int, width: int) -> bool:
        """Whether the datastore suits a transformer with this many subwords, and states of this width."""
        return int(self.arrays["subwords"].max()) < subwords and len(self.arrays["mean"]) == width

    def check(self) -> None:
        mean, projection, keys, subwords = (self.arrays[name] for name in ("mean", "projection", "keys", "subwords"))
        require(mean.ndim == 1 and keys.ndim == 2 and keys.dtype == np.uint8)
        require(projection.shape == (len(mean), keys.shape[1]))
        require(subwords.shape == self.arrays["passages"].shape == keys.shape[:1] and len(keys) > 0)
        require(subwords.dtype == np.int32 and subwords.min() >= 0)
        require(all(each.dtype == np.float32 and (abs(each) < 1e9).all() for each in (mean, projection)))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))

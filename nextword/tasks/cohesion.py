"""How well two Chinese characters go together, by their pointwise mutual information.

A word model knows nothing of a word that it lacks, and most of those are names. Their characters still keep company.
"""

import re
from collections.abc import Iterable

import numpy as np

from nextword.models.ngram.table import find
from nextword.text.scripts import HAN

_WEIGHT = 0.5  # an exponent: the word model already knows much of the same
_CODE_BITS = 21  # of a Unicode code point
_OTHERS = re.compile(f"[^{HAN}]+")


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.int64)


class _Counts:
    def __init__(self, keys: np.ndarray) -> None:
        self._keys, self._counts = np.unique(np.append(keys, -1), return_counts=True)  # never empty

    def of(self, keys: np.ndarray) -> np.ndarray:
        at, is_there = find(self._keys, keys)
        return self._counts.take(at, mode="clip") * is_there


class Cohesion:
    def __init__(self, texts: Iterable[str]) -> None:
        codes = _codes(_OTHERS.sub(" ", " ".join(texts)))
        is_pair = (codes[:-1] != ord(" ")) & (codes[1:] != ord(" "))
        firsts, seconds = codes[:-1][is_pair], codes[1:][is_pair]
        self._pairs = _Counts(firsts << _CODE_BITS | seconds)
        self._firsts, self._seconds = _Counts(firsts), _Counts(seconds)
        self._total = len(firsts)

    def between(self, firsts: str, seconds: str) -> np.ndarray:
        """[firsts, seconds]: over 1 if two are side by side more often than by chance. One is added to both counts."""
        if not self._total:
            return np.ones((len(firsts), len(seconds)))
        rows, columns = _codes(firsts)[:, None], _codes(seconds)
        expected = self._firsts.of(rows) * self._seconds.of(columns) / self._total
        return ((self._pairs.of(rows << _CODE_BITS | columns) + 1) / (expected + 1)) ** _WEIGHT

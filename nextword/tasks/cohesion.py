"""How well two Chinese characters go together, by their pointwise mutual information.

A word model knows nothing of a word that it lacks, and most of those are names. Their characters still keep company.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from nextword.text.scripts import is_han

_WEIGHT = 0.5  # an exponent: the word model already knows much of the same


class Cohesion:
    def __init__(self, texts: Iterable[str]) -> None:
        pairs = Counter(pairwise(" ".join(texts)))
        self._pairs: dict[str, int] = {}
        self._firsts, self._seconds = Counter[str](), Counter[str]()
        han = set(filter(is_han, {character for pair in pairs for character in pair}))
        for (first, second), count in pairs.items():
            if first in han and second in han:
                self._pairs[first + second] = count
                self._firsts[first] += count
                self._seconds[second] += count
        self._total = max(self._firsts.total(), 1)

    def of(self, first: str, second: str) -> float:
        """A factor: over 1 if they are side by side more often than by chance. One is added to both counts."""
        expected = self._firsts.get(first, 0) * self._seconds.get(second, 0) / self._total
        return float(((self._pairs.get(first + second, 0) + 1) / (expected + 1)) ** _WEIGHT)

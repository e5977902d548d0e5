"""What the search keeps: the likeliest paths, or one that is drawn at random."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextword.decoding.search import Found, Path
from nextword.models.ranking import top

_BATCH = 8  # open paths in one round: a transformer takes little longer for eight than for one
_SPARE = 8  # tokens beyond the words that are wanted, since scorers differ on which are best
_EACH_LETTER = 0.15  # a guess at the chance of each typed letter that a path has still to write
_CHECKED = 0.1  # of all the probability
_MOST_ROUNDS = 32
_MOST_STEPS = 30  # of a word that is drawn


@dataclass
class Beam:
    """The `k` likeliest words, or all if `k` is 0. Each search needs a beam of its own."""

    k: int
    effort: float = 1.0  # divides the scorers' thresholds; with 0 no word takes a second step
    floor: float = 0.0  # the share of all the probability below which no word is of interest
    widening: int = 1
    rounds: int = 0
    depth: int = 0  # rounds that went beyond the typed letters

    def tokens(self, paths: Sequence[Path], weights: Sequence[np.ndarray]) -> list[list[int]]:
        return [top(each, self._width(path)) for path, each in zip(paths, weights, strict=True)]

    def _width(self, path: Path) -> int:
        limits = self.k and (self.k + _SPARE) * self.widening, path.start.scorer.widest
        return min(filter(None, limits), default=0)

    def paths(self, paths: Sequence[Path], found: Found) -> list[Path]:
        self.rounds += 1
        if not self.effort or self.rounds > _MOST_ROUNDS:
            return []
        last = found.words[self.k - 1].probability if 0 < self.k <= len(found.words) else 0.0
        least = max(last, self.floor * found.mass)
        worth = [path for path in paths if self._is_worth_a_step(path, least, found.mass)]
        batch = sorted(worth, key=_promise, reverse=True)[: max(_BATCH, self.k)]
        self.depth += any(not path.remaining for path in batch)
        return batch

    def _is_worth_a_step(self, path: Path, least: float, mass: float) -> bool:
        """For the words that it leads to; or, if it is a likely word, because that it ends there is only a guess."""
        threshold = self._threshold(path)
        is_likely_word = path.ends and not path.remaining and path.probability > max(_CHECKED, threshold) * mass
        return bool(is_likely_word) or _promise(path) > max(least, threshold * mass)

    def _threshold(self, path: Path) -> float:
        thresholds = path.start.scorer.thresholds
        depth = 0 if path.remaining else self.depth
        return thresholds[depth] / self.effort if depth < len(thresholds) else np.inf


def _promise(path: Path) -> float:
    """About the probability of the words that it leads to and that have not been counted."""
    return path.probability * (1 - path.ends) * _EACH_LETTER ** len(path.remaining)


@dataclass
class Sampler:
    """One word, drawn a token at a time."""

    random: np.random.Generator
    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0

    def tokens(self, paths: Sequence[Path], weights: Sequence[np.ndarray]) -> list[list[int]]:
        weighted = [each.astype(np.float64) * path.probability for path, each in zip(paths, weights, strict=True)]
        chosen: list[list[int]] = [[] for _ in paths]
        scores = np.concatenate(weighted)
        if scores.any():
            place = self._draw(scores)
            ends = np.cumsum(list(map(len, weighted)))
            owner = int(ends.searchsorted(place, "right"))
            chosen[owner].append(place - int(ends[owner]) + len(weighted[owner]))
        return chosen

    def _draw(self, scores: np.ndarray) -> int:
        if self.temperature < 1e-6:
            return int(scores.argmax())
        candidates = np.array(top(scores, self.top_k)) if self.top_k or self.top_p < 1 else scores.nonzero()[0]
        weights = scores[candidates]
        if self.temperature != 1:
            weights = (weights / weights.max()) ** (1 / self.temperature)
        cumulative = weights.cumsum()
        last = min(int(cumulative.searchsorted(self.top_p * cumulative[-1] * (1 - 1e-12))), len(cumulative) - 1)
        return int(candidates[min(cumulative.searchsorted(self.random.random() * cumulative[last], "right"), last)])

    def paths(self, paths: Sequence[Path], found: Found) -> list[Path]:
        return [path for path in paths if path.steps < _MOST_STEPS]

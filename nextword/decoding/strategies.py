"""What the search keeps: the likeliest paths, or one that is drawn at random."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextword.decoding.search import Found, Path
from nextword.models.ranking import top

_BATCH = 8  # open paths in one round: a transformer takes little longer for eight than for one
_SPARE = 8  # tokens beyond the words that are wanted, since scorers differ on which are best
_LETTER_PROBABILITY = 0.15  # a guess at the chance of each typed letter that a path has still to write
_LIKELY_WORD = 0.1  # a share of the total mass: a word above it takes one more step, to learn whether it ends there
_MOST_ROUNDS = 32
_MOST_STEPS = 30  # of a word that is drawn
_GREEDY_BELOW = 1e-6  # a temperature


@dataclass
class Beam:
    """Beam search for the `k` likeliest words, or all if `k` is 0. It counts rounds, so each search needs its own."""

    k: int
    effort: float = 1.0  # divides the scorers' thresholds; with 0 no word takes a second step
    floor: float = 0.0  # the share of all the probability below which no word is of interest
    width_factor: int = 1
    rounds: int = 0
    depth: int = 0  # rounds that went beyond the typed letters

    def tokens(self, paths: Sequence[Path], weights: Sequence[np.ndarray]) -> list[list[int]]:
        return [top(each, self._width(path)) for path, each in zip(paths, weights, strict=True)]

    def _width(self, path: Path) -> int:
        """How many of a path's continuations to take. Here, as in both limits, 0 means all."""
        beam_limit = (self.k + _SPARE) * self.width_factor if self.k else 0
        scorer_limit = path.start.scorer.max_branching
        if beam_limit and scorer_limit:
            return min(beam_limit, scorer_limit)
        return beam_limit or scorer_limit

    def paths(self, paths: Sequence[Path], found: Found) -> list[Path]:
        self.rounds += 1
        if not self.effort or self.rounds > _MOST_ROUNDS:
            return []
        kth_best = found.words[self.k - 1].probability if 0 < self.k <= len(found.words) else 0.0
        cutoff = max(kth_best, self.floor * found.mass)
        worth = [path for path in paths if self._is_worth_a_step(path, cutoff, found.mass)]
        batch = sorted(worth, key=_remaining_mass, reverse=True)[: max(_BATCH, self.k)]
        self.depth += any(not path.remaining for path in batch)
        return batch

    def _is_worth_a_step(self, path: Path, cutoff: float, mass: float) -> bool:
        """A path goes on if it may lead to a likely word, or if it is one whose end is so far only an estimate."""
        threshold = self._threshold(path)
        may_be_word = path.end_probability and not path.remaining
        if may_be_word and path.probability > max(_LIKELY_WORD, threshold) * mass:
            return True
        return _remaining_mass(path) > max(cutoff, threshold * mass)

    def _threshold(self, path: Path) -> float:
        thresholds = path.start.scorer.thresholds
        depth = 0 if path.remaining else self.depth
        return thresholds[depth] / self.effort if depth < len(thresholds) else np.inf


def _remaining_mass(path: Path) -> float:
    """An estimate of the probability of the words that a path leads to, and that are not yet counted."""
    return path.probability * (1 - path.end_probability) * _LETTER_PROBABILITY ** len(path.remaining)


@dataclass
class Sampler:
    """Samples one word, a token at a time, with temperature, top-k and nucleus (top-p) sampling."""

    random: np.random.Generator
    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0

    def tokens(self, paths: Sequence[Path], weights: Sequence[np.ndarray]) -> list[list[int]]:
        weighted = [each.astype(np.float64) * path.probability for path, each in zip(paths, weights, strict=True)]
        chosen: list[list[int]] = [[] for _ in paths]
        scores = np.concatenate(weighted)
        if scores.any():
            drawn = self._draw(scores)  # an index into all the paths' continuations, end to end
            ends = np.cumsum(list(map(len, weighted)))
            owner = int(ends.searchsorted(drawn, "right"))
            first = int(ends[owner]) - len(weighted[owner])
            chosen[owner].append(drawn - first)
        return chosen

    def _draw(self, scores: np.ndarray) -> int:
        if self.temperature < _GREEDY_BELOW:
            return int(scores.argmax())
        candidates = np.array(top(scores, self.top_k)) if self.top_k or self.top_p < 1 else scores.nonzero()[0]
        weights = scores[candidates]
        if self.temperature != 1:
            weights = (weights / weights.max()) ** (1 / self.temperature)
        cumulative = weights.cumsum()
        nucleus_mass = self.top_p * cumulative[-1] * (1 - 1e-12)  # so that rounding adds no token to the nucleus
        last = min(int(cumulative.searchsorted(nucleus_mass)), len(cumulative) - 1)
        drawn = cumulative.searchsorted(self.random.random() * cumulative[last], "right")
        return int(candidates[min(drawn, last)])

    def paths(self, paths: Sequence[Path], found: Found) -> list[Path]:
        return [path for path in paths if path.steps < _MOST_STEPS]

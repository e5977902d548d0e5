"""The search. Each round extends a batch of open paths by one token; paths that write the same word add up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from nextword.models.scorers.contract import Continuations, Scorer, Start

Constraint = Mapping[str, float]
"""Each prefix that the word may have, with P(the keys that were pressed | the word has that prefix)."""


class Path(NamedTuple):
    """A hypothesis: the tokens taken so far from one start, under one prefix of the constraint."""

    start: Start
    prefix: str
    state: Any
    text: str
    probability: float  # with the weights of its start and of its prefix
    value: float = 1.0  # the product of the scorer's numbers alone, without those weights
    end_probability: float = 0.0  # of its last step; a path is open while this is below 1
    word: str | None = None
    steps: int = 0

    @property
    def remaining(self) -> str:
        """The part of the prefix that the path has still to write."""
        return self.prefix[len(self.text) :]

    @property
    def added(self) -> str:
        """The text that the path has written beyond its prefix."""
        return self.text[len(self.prefix) :]


class Word(NamedTuple):
    probability: float  # of all the paths that write it
    path: Path  # the likeliest of them

    @property
    def text(self) -> str:
        return self.path.text

    @property
    def whole(self) -> str:
        """The word with its first characters, where those are already in the context."""
        return self.path.start.pending + self.text


class Found(NamedTuple):
    words: list[Word]  # best first
    mass: float  # the probability of the constraint: of all words that meet it, found or not


class Strategy(Protocol):
    def tokens(self, paths: Sequence[Path], weights: Sequence[np.ndarray]) -> list[list[int]]:
        """For each path, the indices of the continuations to take. `weights` are their probabilities."""

    def paths(self, paths: Sequence[Path], found: Found) -> list[Path]:
        """Which open paths to extend next. The search ends with none."""


def search(starts: Sequence[Start], constraint: Constraint, strategy: Strategy) -> Found:
    """Find the next words that meet `constraint`, from all the `starts` at once."""
    batch = [
        Path(start, prefix, start.state, start.text, start.weight * chance)
        for start in starts
        for prefix, chance in constraint.items()
    ]
    paths: list[Path] = []
    found = Found([], 0.0)
    while batch:
        offered = _continuations(batch)
        chosen = strategy.tokens(batch, [each.probabilities for each in offered])
        mass = found.mass
        for path, continuations, indices in zip(batch, offered, chosen, strict=True):
            if path.remaining or not path.steps:  # once a path has met its prefix, its mass is already counted
                mass += path.probability * continuations.mass
            paths += [_extended(path, continuations, index) for index in indices]
        found = Found(_merge_into_words(paths), mass)
        open_paths = [path for path in paths if path.end_probability < 1]
        batch = strategy.paths(open_paths, found)
        extended = set(map(id, batch))
        paths = [path for path in paths if id(path) not in extended]
    return found


def _continuations(batch: list[Path]) -> list[Continuations]:
    """The continuations of each path, in the batch's order, from one call to each scorer."""
    by_scorer: dict[Scorer, list[Path]] = defaultdict(list)
    for path in batch:
        by_scorer[path.start.scorer].append(path)
    answers = {}
    for scorer, paths in by_scorer.items():
        states = [path.state for path in paths]
        prefixes = [path.remaining for path in paths]
        answers[scorer] = iter(scorer.continuations(states, prefixes))
    return [next(answers[path.start.scorer]) for path in batch]


def _extended(path: Path, continuations: Continuations, index: int) -> Path:
    probability = float(continuations.probabilities[index])
    step = path.start.scorer.extend(path.state, int(continuations.tokens[index]), path.remaining)
    return Path(
        path.start,
        path.prefix,
        step.state,
        path.text + step.text,
        path.probability * probability,
        path.value * probability,
        step.end_probability,
        step.word,
        path.steps + 1,
    )


def _merge_into_words(paths: list[Path]) -> list[Word]:
    """Add up the paths that write the same word, whatever the case of the typed letters. Best first.

    An open path counts by the estimate that its word ends there.
    """
    alike: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        if path.end_probability and not path.remaining:
            typed = len(path.prefix)
            alike[path.text[:typed].lower() + path.text[typed:]].append(path)
    words = [
        Word(sum(map(_finished_probability, group)), max(group, key=_finished_probability)) for group in alike.values()
    ]
    return sorted(words, key=lambda word: -word.probability)


def _finished_probability(path: Path) -> float:
    return path.probability * path.end_probability

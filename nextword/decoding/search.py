"""The search. Each round extends a batch of open paths by one token; paths that write the same word add up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from nextword.models.scorers.contract import Continuations, Scorer, Start

Constraint = Mapping[str, float]
"""The prefixes that the word may have, each with the chance of the keys that were pressed, if it has that one."""


class Path(NamedTuple):
    start: Start
    prefix: str
    state: Any
    text: str
    probability: float  # with the weights of its start and of its prefix
    value: float = 1.0  # the scorer's own number
    ends: float = 0.0  # as its last step's
    word: str | None = None
    steps: int = 0

    @property
    def remaining(self) -> str:
        """What it must still write."""
        return self.prefix[len(self.text) :]

    @property
    def added(self) -> str:
        """What it has written beyond its prefix."""
        return self.text[len(self.prefix) :]


class Word(NamedTuple):
    probability: float  # of all the paths that write it
    path: Path  # the likeliest of them

    @property
    def text(self) -> str:
        return self.path.text

    @property
    def whole(self) -> str:
        """With its start, where that lies in the finished text."""
        return self.path.start.pending + self.text


class Found(NamedTuple):
    words: list[Word]  # best first
    mass: float  # the probability of the constraint: of all words that meet it, found or not


class Strategy(Protocol):
    def tokens(self, paths: Sequence[Path], weights: Sequence[np.ndarray]) -> list[list[int]]:
        """For each path, which of its continuations to take."""

    def paths(self, paths: Sequence[Path], found: Found) -> list[Path]:
        """Which open paths to extend next. The search ends with none."""


def search(starts: Sequence[Start], constraint: Constraint, strategy: Strategy) -> Found:
    batch = [
        Path(start, prefix, start.state, start.text, start.weight * chance)
        for start in starts
        for prefix, chance in constraint.items()
    ]
    paths: list[Path] = []
    found = Found([], 0.0)
    while batch:
        options = _continuations(batch)
        chosen = strategy.tokens(batch, [each.probabilities for each in options])
        mass = found.mass
        for path, continuations, places in zip(batch, options, chosen, strict=True):
            if path.remaining or not path.steps:
                mass += path.probability * continuations.mass
            paths += [_extended(path, continuations, place) for place in places]
        found = Found(_merged(paths), mass)
        batch = strategy.paths([path for path in paths if path.ends < 1], found)
        extended = set(map(id, batch))
        paths = [path for path in paths if id(path) not in extended]
    return found


def _continuations(batch: list[Path]) -> list[Continuations]:
    """Each scorer is asked once."""
    by_scorer: dict[Scorer, list[Path]] = defaultdict(list)
    for path in batch:
        by_scorer[path.start.scorer].append(path)
    answers = {
        scorer: iter(scorer.continuations([path.state for path in paths], [path.remaining for path in paths]))
        for scorer, paths in by_scorer.items()
    }
    return [next(answers[path.start.scorer]) for path in batch]


def _extended(path: Path, continuations: Continuations, place: int) -> Path:
    probability = float(continuations.probabilities[place])
    step = path.start.scorer.extend(path.state, int(continuations.tokens[place]), path.remaining)
    return Path(
        path.start,
        path.prefix,
        step.state,
        path.text + step.text,
        path.probability * probability,
        path.value * probability,
        step.ends,
        step.word,
        path.steps + 1,
    )


def _merged(paths: list[Path]) -> list[Word]:
    """An open path counts by the guess that it ends there. Words that differ only in typed letters' case are one."""
    alike: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        if path.ends and not path.remaining:
            typed = len(path.prefix)
            alike[path.text[:typed].lower() + path.text[typed:]].append(path)
    words = [Word(sum(map(_as_finished, group)), max(group, key=_as_finished)) for group in alike.values()]
    return sorted(words, key=lambda word: -word.probability)


def _as_finished(path: Path) -> float:
    return path.probability * path.ends

"""The contract between a model and the search.

A word may take one step, as in a word model, or several: subwords or characters. Its last step ends it.
Probabilities are multiplied and not added as logarithms, because a word has few steps and its sums need no exp.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

END = -1  # the token that says that a word of several steps ends here


class Continuations(NamedTuple):
    """The tokens that agree with a prefix: those that start with it, and those that are a beginning of it."""

    tokens: Sequence[int] | np.ndarray
    probabilities: np.ndarray
    mass: float  # the chance of the whole prefix in this one step, with words that the scorer cannot name


class Step(NamedTuple):
    """The result of taking one token: the scorer's next state, and the text that the token writes."""

    state: Any
    text: str  # a finished word without text is the end of the sentence
    end_probability: float = 1.0  # 1 if the word is finished; otherwise an estimate that it ends here
    word: str | None = None  # the token in its usual spelling, if it is a whole word of a vocabulary


class Scorer(ABC):
    thresholds: tuple[float, ...] = ()
    """Pruning thresholds, one for each round: a path takes a further step only above this share of the total mass."""
    max_branching = 0  # the most tokens worth trying in one step, if there is a limit

    @abstractmethod
    def continuations(self, states: Sequence[Any], prefixes: Sequence[str]) -> list[Continuations]:
        """For each state of a batch, the next tokens that agree with its prefix: the text still to write."""

    @abstractmethod
    def extend(self, state: Any, token: int, prefix: str) -> Step: ...


class Start(NamedTuple):
    """An initial state of the search.

    A mixture gives one for each of its parts, and a word model one for each segmentation of the text.
    """

    scorer: Scorer
    state: Any
    weight: float = 1.0
    pending: str = ""  # the word's first characters, if they are already in the context: 喜 of 喜欢
    text: str = ""  # typed letters that `state` has already read
    match: str = "exact"  # the `match` of the suggestions that come from it
    value: float | None = None  # the number to show for its words, if not the scorer's


class ListScorer(Scorer):
    """A scorer over a fixed list of candidates. Its state maps each candidate's text to its probability."""

    def continuations(self, states: Sequence[dict[str, float]], prefixes: Sequence[str]) -> list[Continuations]:
        found = []
        for listed, prefix in zip(states, prefixes, strict=True):
            probabilities = np.array([chance * text.startswith(prefix) for text, chance in listed.items()])
            found.append(Continuations(range(len(listed)), probabilities, float(probabilities.sum())))
        return found

    def extend(self, state: dict[str, float], token: int, prefix: str) -> Step:
        return Step(None, list(state)[token])


LIST_SCORER = ListScorer()

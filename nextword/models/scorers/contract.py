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
    state: Any
    text: str  # what it writes. A finished word without text is the end of the sentence.
    ends: float = 1.0  # 1 if the word is finished; otherwise a guess at the chance that it is
    word: str | None = None  # the token in its usual spelling, if it is a whole word of a vocabulary


class Scorer(ABC):
    thresholds: tuple[float, ...] = ()
    """For each round of the search, the least share of all the probability for which a further step is worth it."""
    widest = 0  # the most tokens worth trying in one step, if there is a limit

    @abstractmethod
    def continuations(self, states: Sequence[Any], prefixes: Sequence[str]) -> list[Continuations]:
        """For a batch of states, each with the text that must come next."""

    @abstractmethod
    def extend(self, state: Any, token: int, prefix: str) -> Step: ...


class Start(NamedTuple):
    """One way into the next word. A mixture has one for each part, and a word model one for each way to cut a text."""

    scorer: Scorer
    state: Any
    weight: float = 1.0
    pending: str = ""  # the start of the word, where that lies in the finished text: 喜 of 喜欢
    text: str = ""  # typed letters that `state` has already read
    match: str = "exact"
    value: float | None = None  # the number to show for its words, if not the scorer's


class Listed(Scorer):
    """Its state is a few texts, each with its probability."""

    def continuations(self, states: Sequence[dict[str, float]], prefixes: Sequence[str]) -> list[Continuations]:
        found = []
        for listed, prefix in zip(states, prefixes, strict=True):
            probabilities = np.array([chance * text.startswith(prefix) for text, chance in listed.items()])
            found.append(Continuations(range(len(listed)), probabilities, float(probabilities.sum())))
        return found

    def extend(self, state: dict[str, float], token: int, prefix: str) -> Step:
        return Step(None, list(state)[token])


LISTED = Listed()

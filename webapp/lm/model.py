"""What every kind of model provides. All of it works on streams: token ids with `</s>` after each sentence."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from webapp.lm.container import Arrays
from webapp.lm.vocabulary import Vocabulary

LONGEST_REACH = 500  # tokens: the mixture's cache


class Model(ABC):
    kind: ClassVar[str]
    vocabulary: Vocabulary
    reach: int  # the most tokens of history that can matter
    normalised = True  # false if the numbers are scores, not probabilities

    @abstractmethod
    def distribution(self, history: list[int]) -> np.ndarray:
        """P(w | history) for every id. `history` is the text so far, or at least its last `reach` tokens."""

    @abstractmethod
    def probabilities(self, stream: np.ndarray, document: bool = False) -> np.ndarray:
        """The probability of each token. With `document`, earlier sentences are part of its history."""

    @abstractmethod
    def explain(self, history: list[int], word: int) -> dict[str, Any]:
        """Where P(word | history) comes from."""

    @abstractmethod
    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """The description and arrays that the class's constructor takes."""

    @abstractmethod
    def check(self) -> None:
        """Raise ValueError unless the arrays, which may come from a stranger's file, are consistent."""

    @abstractmethod
    def keeping(self, kept: np.ndarray) -> "Model":
        """The model with no trace of the words that `kept` does not mark."""

    def variety(self) -> np.ndarray:
        """For each word, the fewer of the different words seen before it and after it; 0 if that is not recorded."""
        return np.zeros(len(self.vocabulary), np.int64)

    def distributions(self, stream: np.ndarray, document: bool = False) -> Iterator[np.ndarray]:
        """The distribution before each token."""
        history: list[int] = []
        for token in stream.tolist():
            yield self.distribution(history)
            history = [] if token == self.vocabulary.eos and not document else [*history, token][-self.reach :]

    def in_any_order(self, stream: np.ndarray, document: bool = False) -> Iterator[tuple[int, np.ndarray]]:
        """Each place with its distribution, in the order that is cheapest for the model."""
        return enumerate(self.distributions(stream, document))


def top(scores: np.ndarray, k: int) -> list[int]:
    """The indices of the `k` largest positive scores, best first, ties by index. All of them if `k` is 0."""
    if k == 1 and len(scores):
        best = int(scores.argmax())
        return [best] if scores[best] > 0 else []
    floor = 0
    if 0 < 64 * k <= len(scores):
        # The k-th largest of the columns' maxima is at most the k-th largest score, and is cheaper to find.
        maxima = scores[: len(scores) // (16 * k) * 16 * k].reshape(-1, 16 * k).max(0)
        maxima.sort()
        floor = maxima[-k]
    candidates = (scores >= floor if floor > 0 else scores > 0).nonzero()[0]
    return candidates[(-scores[candidates]).argsort(kind="stable")[: k or None]].tolist()


def ahead_of(scores: np.ndarray, word: int) -> np.ndarray:
    """Which entries come before `word` in the order of `top`."""
    ahead = np.empty(len(scores), bool)
    np.greater_equal(scores[:word], scores[word], ahead[:word])
    np.greater(scores[word:], scores[word], ahead[word:])
    return ahead

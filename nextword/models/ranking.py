"""The order of a distribution: best first, and ties by id."""

import numpy as np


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

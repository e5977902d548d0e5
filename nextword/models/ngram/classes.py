"""Word classes from the corpus alone: words that stand among the same common words are of one class.

They come out much like parts of speech, in any language (Schütze, 1995).
"""

import numpy as np

from nextword.models.ngram.counts import Grams

CLASSES = 12  # about as many as there are parts of speech
_NEIGHBOURS = 100  # the commonest tokens, which are those that tell a class
_TELLING = 2_000  # the commonest words, which set the classes; the rest join the nearest
_ROUNDS = 15


def induce(unigrams: Grams, bigrams: Grams) -> np.ndarray:
    """Each word's class, by k-means on the square roots of the shares of its neighbours on each side."""
    frequency = np.maximum(unigrams.count, bigrams.total)  # <s> is only a context
    ranked = np.argsort(-frequency, kind="stable")
    column = np.full(len(ranked), _NEIGHBOURS)  # one more for all other neighbours
    column[ranked[:_NEIGHBOURS]] = np.arange(min(_NEIGHBOURS, len(ranked)))
    before, after, width = bigrams.context, bigrams.words.astype(np.int64), 2 * (_NEIGHBOURS + 1)
    cells = np.concatenate([before * width + column[after], after * width + _NEIGHBOURS + 1 + column[before]])
    cells, which = np.unique(cells, return_inverse=True)
    (word, feature), times = np.divmod(cells, width), np.bincount(which, np.tile(bigrams.count, 2))
    value = np.sqrt(times / np.maximum(np.bincount(word, times), 1)[word])  # so each word's vector has length 1

    rank = np.argsort(ranked)[word]
    telling, among = np.zeros((min(_TELLING, len(ranked)), width)), rank < _TELLING
    telling[rank[among], feature[among]] = value[among]
    centres = _centres(telling, np.sqrt(frequency[ranked[:_TELLING]]))
    likeness = np.stack([np.bincount(word, value * centre[feature], len(ranked)) for centre in centres])
    return likeness.argmax(0).astype(np.uint8)


def _centres(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each starts at the word that is commonest for how unlike the earlier centres it is, so nothing is random."""
    centres = vectors[:1]
    while len(centres) < CLASSES:
        unlike = 1 - (vectors @ centres.T).max(1)
        centres = np.vstack([centres, vectors[(weights * unlike**2).argmax()]])
    for _ in range(_ROUNDS):
        members = (vectors @ centres.T).argmax(1) == np.arange(CLASSES)[:, None]
        sums = (members * weights) @ vectors
        centres = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)
    return centres

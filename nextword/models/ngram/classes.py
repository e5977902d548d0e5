"""Word classes from the corpus alone: words that stand among the same common words are of one class.

They come out much like parts of speech, in any language (Schütze, 1995).
"""

import numpy as np

from nextword.models.ngram.counts import Grams

CLASSES = 12  # about as many as there are parts of speech
_NEIGHBOURS = 100  # the commonest tokens, whose presence beside a word shows its class
_CLUSTERED = 2_000  # the commonest words, which set the classes; the rest join the nearest
_ITERATIONS = 15


def induce(unigrams: Grams, bigrams: Grams) -> np.ndarray:
    """Each word's class, by k-means on the square roots of the shares of its neighbours on each side."""
    frequency = np.maximum(unigrams.count, bigrams.total)  # <s> is only a context
    ranked = np.argsort(-frequency, kind="stable")
    column = np.full(len(ranked), _NEIGHBOURS)  # one more for all other neighbours
    column[ranked[:_NEIGHBOURS]] = np.arange(min(_NEIGHBOURS, len(ranked)))
    before, after = bigrams.context, bigrams.words.astype(np.int64)
    width = 2 * (_NEIGHBOURS + 1)
    cells = np.concatenate([before * width + column[after], after * width + _NEIGHBOURS + 1 + column[before]])
    cells, which = np.unique(cells, return_inverse=True)
    word, feature = np.divmod(cells, width)
    times = np.bincount(which, np.tile(bigrams.count, 2))
    value = np.sqrt(times / np.maximum(np.bincount(word, times), 1)[word])  # so each word's vector has length 1

    rank = np.argsort(ranked)[word]
    vectors = np.zeros((min(_CLUSTERED, len(ranked)), width))
    clustered = rank < _CLUSTERED
    vectors[rank[clustered], feature[clustered]] = value[clustered]
    centres = _centres(vectors, np.sqrt(frequency[ranked[:_CLUSTERED]]))
    similarity = np.stack([np.bincount(word, value * centre[feature], len(ranked)) for centre in centres])
    return similarity.argmax(0).astype(np.uint8)


def _centres(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted k-means. Each centre starts at the word with the most weight × distance², so nothing is random."""
    centres = vectors[:1]
    while len(centres) < CLASSES:
        distance = 1 - (vectors @ centres.T).max(1)
        centres = np.vstack([centres, vectors[(weights * distance**2).argmax()]])
    for _ in range(_ITERATIONS):
        members = (vectors @ centres.T).argmax(1) == np.arange(CLASSES)[:, None]
        sums = (members * weights) @ vectors
        centres = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)
    return centres

"""A network's word vectors: neighbours, a 2-D map and export."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nextword.interface.messages import Problem, excerpt
from nextword.models.base import Model
from nextword.models.ranking import top
from nextword.results import Neighbour

_BATCH_SIZE = 1000  # words written at a time


class Point(NamedTuple):
    x: float
    y: float
    word: str


class Vectors:
    """The vectors of the words that have one of their own, commonest first."""

    def __init__(self, model: Model) -> None:
        self.vocabulary = model.vocabulary
        self.ids, self.vectors = model.word_vectors()

    def _directions(self) -> np.ndarray:
        return self.vectors / np.maximum(np.linalg.norm(self.vectors, axis=1, keepdims=True), 1e-12)

    def _row(self, word: str) -> int:
        token = self.vocabulary.lookup([self.vocabulary.tokenizer.clean(word).strip()])[0]
        rows = np.flatnonzero(self.ids == token)
        if not len(rows):
            raise Problem("no_vector", "“%(word)s” is too rare in the corpus to have a vector.", word=excerpt(word))
        return int(rows[0])

    def _nearest(self, word: str, k: int) -> tuple[list[int], np.ndarray]:
        """The word's own row, then its neighbours'; and every row's cosine with it."""
        directions = self._directions()
        row = self._row(word)
        cosine = directions @ directions[row]
        count = k + 1 if k else 0  # one more for the word itself; 0 means all
        others = [other for other in top(cosine + 2, count) if other != row]  # + 2 makes every score positive
        return [row, *others[: k or None]], cosine

    def neighbours(self, word: str, k: int) -> list[Neighbour]:
        rows, cosine = self._nearest(word, k)
        return [Neighbour(self.vocabulary.forms[self.ids[row]], float(cosine[row])) for row in rows[1:]]

    def map(self, word: str | None, size: int) -> list[Point]:
        """`word` and its neighbours, or else the commonest words, on their first two principal components."""
        if word:
            rows = self._nearest(word, size)[0]
        else:
            rows = np.flatnonzero(self.vocabulary.offered[self.ids])[:size].tolist()
        points = self.vectors[rows]
        if points.shape[1] != 2 and rows:
            centred = self._directions()[rows]
            centred -= centred.mean(0)
            components = np.linalg.svd(centred, full_matrices=False)[2][:2]
            points = np.pad(centred @ components.T, ((0, 0), (0, 1)))  # y is 0 if there is only one component
        return [
            Point(x, y, self.vocabulary.forms[self.ids[row]])
            for row, (x, y) in zip(rows, points[:, :2].tolist(), strict=False)
        ]

    def word2vec_text(self) -> Iterator[bytes]:
        yield b"%d %d\n" % self.vectors.shape
        numbers = " %.6g" * self.vectors.shape[1] + "\n"
        for start in range(0, len(self.ids), _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            rows = zip(self.ids[batch].tolist(), self.vectors[batch].tolist(), strict=True)
            yield "".join(self.vocabulary.words[word] + numbers % tuple(vector) for word, vector in rows).encode()

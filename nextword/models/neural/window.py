"""What the feed-forward networks share: a window of the last tokens. Column 0 of a context is the last word."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from nextword.corpus.split import places_in_sentence
from nextword.models.base import Passage, State
from nextword.models.neural.network import CELLS, Network, Shape, softmax
from nextword.models.neural.recipe import Batch, Recipe
from nextword.results import ContextWord

_DOCUMENT_SHARE = 0.4  # of the examples see earlier sentences, so that one network serves both kinds of context


def contexts(shape: Shape, rows: np.ndarray, at: np.ndarray, available: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The embedding rows of the tokens before each place `at`, of which only the last `available` may be seen.

    Returns them padded with `<s>`, and 1.0 where they are real or the first `<s>`.
    """
    back = np.arange(1, shape.span + 1)
    context = np.where(back <= available[:, None], rows.take(at[:, None] - back, mode="clip"), shape.classes)
    return context, (back <= available[:, None] + 1).astype(np.float32)


class WindowNetwork(Network):
    sees_past_sentence: ClassVar[bool]

    @abstractmethod
    def scores(self, context: np.ndarray, present: np.ndarray) -> np.ndarray:
        """[B, V], before the softmax."""

    def _available(self, passage: Passage) -> np.ndarray:
        """How many earlier tokens each token may see."""
        if passage.document and self.sees_past_sentence:
            return np.arange(len(passage.stream))
        return places_in_sentence(passage.stream, self.vocabulary.eos)

    def batches(self, passage: Passage) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        shape = self.shape
        rows = self.rows[passage.stream]
        available = self._available(passage)
        step = max(CELLS // max(shape.classes, shape.hidden, shape.span * shape.embedding), 16)
        for start in range(0, len(rows), step):
            at = np.arange(start, min(start + step, len(rows)))
            yield at, softmax(self.scores(*contexts(shape, rows, at, available[at])))

    def _context(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        stream = np.array([*state[-self.max_context :], self.vocabulary.eos])
        last = np.array([len(stream) - 1])
        return contexts(self.shape, self.rows[stream], last, self._available(Passage(stream, True))[last])

    def class_scores(self, state: State) -> np.ndarray:
        return self.scores(*self._context(state))[0]

    def influences(self, state: State, word: int) -> tuple[int, list[ContextWord]]:
        vocabulary = self.vocabulary
        (context, present) = self._context(state)
        seen = min(int(present.sum()), self.shape.span)
        variants = np.repeat(context, seen + 1, axis=0)
        variants[np.arange(1, seen + 1), np.arange(seen)] = self.classes[vocabulary.unk]
        _whole, *without = self.pick(softmax(self.scores(variants, present)), np.full(seen + 1, word)).tolist()
        backwards = (vocabulary.bos if token == vocabulary.eos else token for token in [vocabulary.bos, *state][::-1])
        words = [
            ContextWord(vocabulary.words[token], back < self.shape.window, other)
            for back, (token, other) in enumerate(zip(backwards, without, strict=False))
        ]
        return len(self.weights["H"]), words[::-1]


class WindowRecipe(Recipe):
    network: ClassVar[type[WindowNetwork]]

    def batches(self) -> Iterator[Batch]:
        rows = self.embedding_rows()
        in_sentence = places_in_sentence(self.train, self.vocabulary.eos)
        document_share = _DOCUMENT_SHARE if self.network.sees_past_sentence else 0
        while True:
            order = np.arange(len(rows), dtype=np.int32)
            self.random.shuffle(order)
            for start in range(0, len(rows), self.batch):
                at = order[start : start + self.batch]
                available = np.where(self.random.random(len(at)) < document_share, at, in_sentence[at])
                yield Batch(contexts(self.shape, rows, at, available), self.classes[self.train[at]])

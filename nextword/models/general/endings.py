"""Which of a language's words are likely where a text has a word that is new to it.

After “to” that is a plain verb, and after “been” one in -ed or -ing. Word frequencies cannot say so, and a few thousand
words are enough to learn it: P(w | last token) = P(w's ending | last token) × P(w | its ending).
"""

from collections import Counter
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, Output, Passage, State, Stored
from nextword.models.formula import part_working
from nextword.results import Working
from nextword.system.container import require
from nextword.text.tokenizer import BOS

_ENDINGS = 14  # the commonest pairs of last letters; all other words are one more class
_CLASSES = _ENDINGS + 1
_COUNTED_RANKS = slice(200, 10_000)  # by frequency: the words whose endings are counted
_NEW = 2  # a word that the text has at most so often stands for those that it lacks
_OWN_ROW = 3  # new words after a token, from which on it has a row to itself; others share that of their ending
_SMOOTHING = 10  # new words' worth of the more general row
_FAMILIAR = 2  # a word's chance of being new halves when the text would be expected to have it so often


class Table(NamedTuple):
    classes: np.ndarray  # [words]
    within: np.ndarray  # [words]: P(w | its class)
    rows: np.ndarray  # [words]: the row of `shares` and `novelty` that applies after each token
    shares: np.ndarray  # [rows, classes]
    novelty: np.ndarray  # [rows]: the logarithm of how much likelier than elsewhere a new word is


def classes_of(vocabulary: Vocabulary, frequencies: np.ndarray) -> np.ndarray:
    endings = [word[-2:] for word in vocabulary.words]
    counts = Counter(endings[word] for word in np.argsort(-frequencies)[_COUNTED_RANKS].tolist())
    number = {ending: at for at, (ending, _) in enumerate(counts.most_common(_ENDINGS), 1)}
    return np.array([number.get(ending, 0) for ending in endings], np.uint8)


class Endings(Model):
    kind = "endings"
    max_context = 1
    feature_names = ("novelty",)

    def __init__(self, vocabulary: Vocabulary, table: Table) -> None:
        self.vocabulary, self.table = vocabulary, table

    @classmethod
    def fit(cls, vocabulary: Vocabulary, frequencies: np.ndarray, classes: np.ndarray, stream: np.ndarray) -> Self:
        last = np.append(vocabulary.eos, stream)[:-1]
        is_new = (np.bincount(stream, minlength=len(vocabulary))[stream] <= _NEW) & vocabulary.offered[stream]
        apart = np.flatnonzero(np.bincount(last[is_new]) >= _OWN_ROW)
        rows = classes.astype(np.int32)
        rows[apart] = _CLASSES + np.arange(len(apart))

        weights = frequencies * vocabulary.offered * _FAMILIAR / (_FAMILIAR + frequencies * len(stream))
        totals = np.bincount(classes, weights, _CLASSES)
        counts = np.zeros((_CLASSES + len(apart), _CLASSES))
        np.add.at(counts, (rows[last[is_new]], classes[stream[is_new]]), 1)
        overall = _smoothed(counts.sum(0), totals / totals.sum())
        rate = (is_new.sum() + 1) / (len(stream) + 1)  # of new words
        occurrences = np.bincount(rows[last], minlength=len(counts))
        novelty = np.log((counts.sum(1) + 2) / (occurrences * rate + 2))
        within = (weights / np.maximum(totals, 1e-30)[classes]).astype(np.float32)
        shares = _smoothed(counts, overall).astype(np.float32)
        return cls(vocabulary, Table(classes, within, rows, shares, novelty.astype(np.float32)))

    @cached_property
    def _classes(self) -> np.ndarray:
        return self.table.classes.astype(np.intp)

    def output(self, state: State) -> Output:
        table = self.table
        row = table.rows[state[-1] if state else self.vocabulary.eos]
        return Output(table.shares[row].take(self._classes) * table.within, table.novelty[row : row + 1])

    def distribution(self, state: State) -> np.ndarray:
        return self.output(state).probabilities

    def target_outputs(self, passage: Passage) -> Output:
        table, stream = self.table, passage.stream
        rows = table.rows[np.append(self.vocabulary.eos, stream)[:-1]]
        return Output(table.shares[rows, table.classes[stream]] * table.within[stream], table.novelty[rows, None])

    def explain(self, state: State, word: int) -> Working:
        table = self.table
        last = state[-1] if state else self.vocabulary.eos
        values = {
            "ending": float(table.shares[table.rows[last], table.classes[word]]),
            "within": float(table.within[word]),
        }
        context = BOS if last == self.vocabulary.eos else self.vocabulary.words[last]
        return Working(steps=[part_working(self.kind, "ending * within", values, [context])])

    def keeping(self, kept: np.ndarray) -> "Endings":
        classes, within, rows = (each[kept] for each in self.table[:3])
        totals = np.bincount(classes, within, _CLASSES).astype(np.float32)
        shares = self.table.shares * (totals > 0)
        table = Table(
            classes,
            within / np.maximum(totals, 1e-30)[classes],
            rows,
            shares / shares.sum(1, keepdims=True),
            self.table.novelty,
        )
        return Endings(self.vocabulary.keeping(kept), table)

    def stored(self) -> Stored:
        return Stored(None, self.table._asdict())

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> Self:
        return cls(vocabulary, Table(*(stored.arrays[name] for name in Table._fields)))

    def check(self) -> None:
        classes, within, rows, shares, novelty = self.table
        require(classes.shape == within.shape == rows.shape == (len(self.vocabulary),))
        require(shares.shape == (*novelty.shape, _CLASSES) and (abs(novelty) < 100).all())
        require(classes.dtype == np.uint8 and classes.max() < _CLASSES)
        require(rows.dtype == np.int32 and rows.min() >= 0 and rows.max() < len(shares))
        require(within.min() >= 0 and shares.min() >= 0)
        require((abs(shares @ np.bincount(classes, within, _CLASSES) - 1) < 1e-3).all())


def _smoothed(counts: np.ndarray, general: np.ndarray) -> np.ndarray:
    return (counts + _SMOOTHING * general) / (counts.sum(-1, keepdims=True) + _SMOOTHING)

"""From a transformer's subwords to words.

A word has up to six spellings: with or without a space before it, and small, with a capital or all in capitals. Each
gets a share of the probability of its first subword, by its frequency among all spellings that start with that one.
"""

from functools import cached_property

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.transformer.contract import Transformer
from nextword.system.container import Arrays, require

SMALL, CAPITAL, ALL_CAPITALS = range(3)
# Against its word's frequency, that of a spelling of several subwords which is not the word's usual one
_UNUSUAL = np.array([0.05, 0.15, 0.02], np.float32)
_UNLISTED = 0.15  # words that the vocabulary lacks, for each that it has of several subwords


def spelt(word: str, form: str, case: int) -> str:
    if case == CAPITAL:
        return form if form[0].isupper() and not form.isupper() else word[0].upper() + word[1:]
    return word.upper() if case == ALL_CAPITALS else form if form[0].islower() else word


class Spellings:
    def __init__(self, first: np.ndarray, shares: np.ndarray, openings: np.ndarray) -> None:
        """`first` and `shares` are [case, space, word]; `openings` has each subword's `Opening`."""
        self.first, self.shares, self.openings = first, shares, openings

    @classmethod
    def of(cls, vocabulary: Vocabulary, frequencies: np.ndarray, transformer: Transformer) -> "Spellings":
        cases = range(3 if vocabulary.tokenizer.folds_case else 1)
        pairs = list(zip(vocabulary.words, vocabulary.forms, strict=True))
        texts = [gap + spelt(*pair, case) for case in cases for gap in ("", " ") for pair in pairs]
        first, lengths = (each.reshape(len(cases), 2, -1) for each in transformer.spell(texts))

        # A tokenizer has the usual spelling in the fewest subwords: that is how it shows which words are names.
        usual = lengths[:, 1].argmin(0)
        written = np.array([form[0].isupper() + (len(form) > 1 and form.isupper()) for form in vocabulary.forms])
        usual = np.where(written > 0, written, usual).clip(max=len(cases) - 1)
        is_likely = (np.arange(len(cases))[:, None, None] == usual) | (lengths == 1)
        weights = frequencies * np.where(is_likely, 1, _UNUSUAL[: len(cases), None, None])
        weights[..., vocabulary.markers] = 0

        openings = transformer.openings()
        with_unlisted = weights * np.where(lengths > 1, 1 + _UNLISTED, 1)
        totals = np.bincount(first.ravel(), with_unlisted.ravel(), len(openings)) + frequencies[frequencies > 0].min()
        return cls(first, (weights / totals[first]).astype(np.float32), openings)

    def by_case(self, subwords: np.ndarray, words: slice = slice(None)) -> np.ndarray:
        """[case, word]"""
        each = subwords.take(self.first[..., words], mode="clip")
        each *= self.shares[..., words]
        return each[:, 0] + each[:, 1]

    @cached_property
    def unclaimed(self) -> np.ndarray:
        """The share of each subword that goes to `<unk>`."""
        claimed = np.bincount(self.first.ravel(), self.shares.ravel(), len(self.openings))
        return np.maximum(1 - claimed, 0).astype(np.float32)

    def keeping(self, kept: np.ndarray) -> "Spellings":
        return Spellings(self.first.compress(kept, 2), self.shares.compress(kept, 2), self.openings)

    def arrays(self) -> Arrays:
        return {"first": self.first, "shares": self.shares, "openings": self.openings}

    def check(self, words: int) -> None:
        require(self.first.shape == self.shares.shape in ((1, 2, words), (3, 2, words)) and self.openings.ndim == 1)
        require((self.first.dtype, self.shares.dtype, self.openings.dtype) == (np.int32, np.float32, np.uint8))
        require(self.first.min() >= 0 and self.first.max() < len(self.openings) and self.openings.max() <= 3)
        require(self.shares.min() >= 0 and np.bincount(self.first.ravel(), self.shares.ravel()).max() < 1.001)

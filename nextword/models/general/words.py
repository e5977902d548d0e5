"""`base=words`: how common each word of the language is, whatever came before."""

from functools import cached_property
from typing import Self

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, Output, Passage, State, Stored
from nextword.models.formula import part_working
from nextword.results import BaseFacts, Facts, Working
from nextword.system.container import require

_WHOLE = 0.25  # a word's share of all that start with it, from which it is most likely meant whole
_RAREST = 1e-8  # the frequency of a word that is in no list
_SURE_END = 0.97  # the highest chance that `chance_of_end` gives
_LONGEST_TAG = len("fil-Latn")  # a language and its script


class Words(Model):
    kind = "words"
    max_context = 1
    feature_names = ("starts a sentence", "after a mark", "frequency of the last token")

    def __init__(self, vocabulary: Vocabulary, frequencies: np.ndarray, language: str) -> None:
        self.vocabulary, self.frequencies, self.language = vocabulary, frequencies, language

    def distribution(self, state: State) -> np.ndarray:
        return self.frequencies

    def _features(self, last: np.ndarray) -> np.ndarray:
        commonness = np.log10(self.frequencies[last] + 1e-9) / 2 + 1.5
        return np.stack([last == self.vocabulary.eos, ~self.vocabulary.offered[last], commonness], 1)

    def output(self, state: State) -> Output:
        return Output(self.frequencies, self._features(np.array(state or [self.vocabulary.eos]))[0])

    def target_outputs(self, passage: Passage) -> Output:
        last = np.append(self.vocabulary.eos, passage.stream)[:-1]
        return Output(self.frequencies[passage.stream].astype(np.float64), self._features(last))

    def explain(self, state: State, word: int) -> Working:
        return Working(steps=[part_working(self.kind, "f / 1000000", {"f": float(self.frequencies[word]) * 1e6})])

    def chance_of_end(self, letters: str) -> float:
        """A guess, with no context, at whether `letters` are a whole word and not the start of one."""
        word = self.vocabulary.tokenizer.normalise(letters)
        start, end = self.vocabulary.starting_with(word)
        if start == end or self.vocabulary.words[start] != word:
            return 0.0
        share = float(self.frequencies[start] / (self._cumulative[end] - self._cumulative[start] + 1e-12))
        return _SURE_END * min(share / _WHOLE, 1)

    def share_among(self, word: str, beginning: str) -> float:
        """The share of `word` among all the words that start with `beginning`; 1 if the two are the same."""
        if word == beginning:
            return 1.0
        [token] = self.vocabulary.lookup([word])
        start, end = self.vocabulary.starting_with(self.vocabulary.tokenizer.normalise(beginning))
        frequency = _RAREST if token == self.vocabulary.unk else float(self.frequencies[token])
        return frequency / max(float(self._cumulative[end] - self._cumulative[start]), frequency, _RAREST)

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return np.append(0, self.frequencies.cumsum(dtype=np.float64))

    def describe(self, facts: Facts) -> None:
        facts.base = BaseFacts("words", self.language)

    def keeping(self, kept: np.ndarray) -> "Words":
        frequencies = self.frequencies.copy()
        frequencies[self.vocabulary.unk] += frequencies[~kept].sum()
        return Words(self.vocabulary.keeping(kept), frequencies[kept], self.language)

    def stored(self) -> Stored:
        return Stored(self.language, {"frequencies": self.frequencies})

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> Self:
        return cls(vocabulary, stored.arrays["frequencies"], stored.description)

    def check(self) -> None:
        frequencies = self.frequencies
        require(
            isinstance(self.language, str) and len(self.language) <= _LONGEST_TAG and frequencies.dtype == np.float32
        )
        require(frequencies.shape == (len(self.vocabulary),) and frequencies.min() >= 0)
        require(abs(frequencies.sum() - 1) < 1e-3)

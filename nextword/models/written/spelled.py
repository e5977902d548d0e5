"""A model of tokens as a model of text: each token is written as it usually is."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.general.words import Words
from nextword.models.reader import Reader
from nextword.models.scorers.characters import CharacterScorer
from nextword.models.scorers.segmentations import Segmentation
from nextword.models.scorers.tokens import TokenScorer
from nextword.models.spelling import spelling_bits, spelling_working
from nextword.models.written.contract import Forecast, Scores, Target, TextModel
from nextword.models.written.copy import Copy
from nextword.results import Part, Working
from nextword.text.pieces import split_gap
from nextword.text.sentences import PERSONAL_TITLES
from nextword.text.spacing import separator

# The chance of a capital inside a sentence: for a word that is written with one, a rare word, and any other
_NAME, _RARE, _COMMON = 0.95, 0.25, 0.03
_RARER_THAN = 2e-5  # of all running words
_NO_NAME = 1e-4  # the chance that a word which is no name follows a title, against a name's


class GeneralScorer(TokenScorer):
    """A token scorer for a whole language's vocabulary, in which a typed capital says much about the word."""

    oov_prefix_probabilities = (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5)

    def __init__(self, reader: Reader, words: Words) -> None:
        super().__init__(reader)
        self.words = words

    @cached_property
    def _capitals(self) -> np.ndarray:
        """For each word, the probability that it has a capital inside a sentence."""
        frequencies = np.zeros(len(self.vocabulary), np.float32)
        frequencies[self.vocabulary.ids_of(self.words.vocabulary)] = self.words.frequencies
        is_name = np.array([form[0].isupper() for form in self.vocabulary.forms])
        return np.select([is_name, frequencies < _RARER_THAN], [_NAME, _RARE], _COMMON).astype(np.float32)

    @cached_property
    def _after_title(self) -> np.ndarray:
        from nextword.text.orthography.capitals import personal_names

        is_personal = np.zeros(len(self.vocabulary), bool)
        is_personal[self.vocabulary.lookup(personal_names(self.words.language))] = True
        return np.where(is_personal & (self._capitals == np.float32(_NAME)), 1, _NO_NAME)

    def _weigh_spelling(
        self, segmentation: Segmentation, word_start: str, words: range, probabilities: np.ndarray
    ) -> None:
        tokens = segmentation.history.tokens
        part = slice(words.start, words.stop)
        if self.tokenizer.folds_case and word_start[1:] != word_start[1:].lower():  # as “YouT” and “US”
            forms = self.vocabulary.forms[part]
            probabilities *= [1 if form[1:].startswith(word_start[1:]) else _COMMON for form in forms]
        if not (self.tokenizer.folds_case and tokens and self.vocabulary.offered[tokens[-1]]):
            return
        if self.vocabulary.words[tokens[-1]].removesuffix(".") in PERSONAL_TITLES:
            probabilities *= self._after_title[part]
        elif word_start[:1].isupper():
            probabilities *= self._capitals[part]
        elif word_start[:1].islower():
            probabilities *= 1 - self._capitals[part]


class Spelled(TextModel):
    """A token that is written in another way, or is not in the vocabulary, also pays for being spelled out."""

    def __init__(self, reader: Reader, outer: Vocabulary, words: Words, copy: Copy | None = None) -> None:
        """Targets have the ids of `outer`. Where `copy` has a word in a similar context, its spelling is offered."""
        self.reader = reader
        self.vocabulary = reader.vocabulary
        self.copy = copy
        self._ids = None if outer is reader.vocabulary else reader.vocabulary.ids_of(outer)
        by_character = reader.tokenizer.mode == "char"
        self.scorer = CharacterScorer(reader) if by_character else GeneralScorer(reader, words)

    def forecast(self, context: str, typed: str) -> Forecast:
        starts = self.scorer.starts(context, typed)
        if self.copy and isinstance(self.scorer, TokenScorer):
            normalise = self.reader.tokenizer.normalise
            spellings = {normalise(text.strip()): text for text in self.copy.following(context)}
            starts = [
                start if start.pending else start._replace(state=start.state._replace(spellings=spellings))
                for start in starts
            ]
        return Forecast(starts, np.empty(0))

    def _in_own_ids(self, target: Target) -> Target:
        if self._ids is None:
            return target
        history = tuple(self._ids[list(target.history)].tolist())
        return target._replace(history=history, token=int(self._ids[target.token]))

    def spelling_bits(self, target: Target) -> int:
        """The cost in bits of spelling the target out, which is 0 if it has its usual spelling and spacing."""
        vocabulary = self.vocabulary
        gap, written = split_gap(target.written)
        if not written:
            return 0
        if target.token != vocabulary.unk:
            usual = vocabulary.shown(target.token, target.history)
            is_spaced = target.opens_sentence or gap == separator(self.reader.tokenizer, target.context, usual)
            if is_spaced and written.replace("’", "'") == usual.replace("’", "'"):
                return 0
        return spelling_bits(written)

    def score(self, targets: Sequence[Target]) -> Scores:
        targets = list(map(self._in_own_ids, targets))
        probabilities = [self.reader.distribution(target.history)[target.token] for target in targets]
        return self.spelled(targets, np.array(probabilities, np.float64))

    def spelled(self, targets: Sequence[Target], probabilities: np.ndarray) -> Scores:
        """The targets' scores: the word model's `probabilities` of their tokens, less any cost of spelling."""
        with np.errstate(divide="ignore"):
            logs = np.log2(probabilities) - list(map(self.spelling_bits, targets))
        return Scores(logs, np.empty((len(targets), 0)), np.ones(len(targets)), np.zeros(len(targets)))

    def parts(self, targets: Sequence[Target], name: str) -> list[list[Part]]:
        if self._ids is not None:
            return super().parts(targets, name)
        state = self.reader.state(targets[0].history)
        rows = self.reader.model.contributions(state, [target.token for target in targets])
        if rows is None:
            return super().parts(targets, name)
        factors = [2.0 ** -self.spelling_bits(target) for target in targets]
        return [
            [Part(each.part, each.weight, each.probability * factor) for each in row]
            for row, factor in zip(rows, factors, strict=True)
        ]

    def explain(self, target: Target) -> Working:
        target = self._in_own_ids(target)
        working = self.reader.model.explain(self.reader.state(target.history), target.token)
        if self.spelling_bits(target):
            working.steps = [*(working.steps or ()), spelling_working(target.written.strip())]
        return working

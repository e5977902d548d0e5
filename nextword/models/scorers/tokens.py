"""A model of tokens as a scorer: each step is one token, in its usual spelling."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nextword.models.reader import History, Reader
from nextword.models.scorers.contract import Continuations, Scorer, Start, Step
from nextword.models.scorers.segmentations import Segmentation, segmentations
from nextword.text.pieces import ends_in_word, has_emoji, split_gap, starts_word
from nextword.text.scripts import is_unspaced

# The share of new words in a text is about _HEAPS / √vocabulary (Heaps' law). Smoothing allows far less.
_HEAPS = 7
_MAX_OOV_RATE = 0.5


class TokenScorer(Scorer):
    oov_prefix_probabilities = (1.0, 0.12, 0.04, 0.02, 0.012, 0.008)
    """The chance that a word outside the vocabulary starts with the 0, 1, 2… letters that were typed. It falls slowly,
    because letters that start a known word often start a relative of it."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.vocabulary, self.tokenizer = reader, reader.vocabulary, reader.tokenizer

    def starts(self, context: str, typed: str) -> list[Start]:
        """One start for each segmentation, weighted so that a word's probability is conditional on all of `context`."""
        weighted = segmentations(self.reader, context, typed)
        total = 1.0
        if any(segmentation.pending for segmentation, _ in weighted):
            total = sum(likelihood * self._pending_mass(segmentation) for segmentation, likelihood in weighted)
        # Without smoothing the text itself may be impossible, and then no segmentation is likelier than another.
        return [
            Start(self, segmentation, likelihood / total if total else 1.0, segmentation.pending)
            for segmentation, likelihood in weighted
        ]

    def _pending_mass(self, segmentation: Segmentation) -> float:
        """The probability that the next token starts with the segmentation's pending characters."""
        return self._matching(segmentation, "").mass if segmentation.pending else 1

    def continuations(self, states: Sequence[Segmentation], prefixes: Sequence[str]) -> list[Continuations]:
        return list(map(self._matching, states, prefixes))

    def _matching(self, segmentation: Segmentation, prefix: str) -> Continuations:
        vocabulary = self.vocabulary
        scores = self.reader.distribution(segmentation.history.tokens)
        word_start = segmentation.pending + prefix.lstrip()
        if word_start:
            words = range(*vocabulary.starting_with(self.tokenizer.normalise(word_start)))
            if prefix:
                allowed = vocabulary.offered[words.start : words.stop]
            else:
                allowed = self._extending_pending(segmentation.pending, words)
        else:
            words = range(len(vocabulary))
            allowed = self._after_space if prefix else self._any_token(segmentation.history)
        probabilities = scores[words.start : words.stop] * allowed
        if segmentation.allowed_words is not None:
            probabilities *= np.isin(words, list(segmentation.allowed_words))
        self._weigh_spelling(segmentation, word_start, words, probabilities)
        if not word_start and not prefix:
            return Continuations(words, probabilities, float(probabilities.sum() + scores[vocabulary.unk]))
        # Where the model is sure of a word, the context is one that it knows, and a new word is the less likely.
        uncertainty = 1 - min(float(probabilities.max(initial=0)), 1)
        mass = float(probabilities.sum()) + self._out_of_vocabulary_mass(scores, word_start, uncertainty)
        return Continuations(words, probabilities, mass)

    def _extending_pending(self, pending: str, words: range) -> np.ndarray:
        """A mask of the `words` that are longer than `pending`.

        No letter follows a finished word: “Mr” can go on as “Mr.”, but not as “Mrs”.
        """
        texts = self.vocabulary.words
        length = len(self.tokenizer.normalise(pending))
        allowed = self.vocabulary.offered[words.start : words.stop].copy()
        if words and len(texts[words.start]) <= length:  # `pending` itself sorts first
            allowed[0] = False
        if ends_in_word(pending):
            for at, word in enumerate(words):
                following = texts[word][length : length + 1]
                if following >= "a":  # marks sort before the small letters
                    allowed[at:] = False
                    break
                allowed[at] &= following != "'" and not starts_word(following)
        return allowed

    @cached_property
    def _after_space(self) -> np.ndarray:
        """A mask of the tokens that may follow a typed space: words and emoji."""
        allowed = self.vocabulary.offered.copy()
        marks = np.flatnonzero(~allowed)
        allowed[marks] = [has_emoji(self.vocabulary.words[mark]) for mark in marks.tolist()]
        return allowed

    def _any_token(self, history: History) -> np.ndarray:
        allowed = np.ones(len(self.vocabulary), bool)
        allowed[self.vocabulary.unk] = False
        allowed[self.vocabulary.eos] = not self.vocabulary.starts_sentence(history.tokens)  # no sentence is empty
        return allowed

    def _weigh_spelling(
        self, segmentation: Segmentation, word_start: str, words: range, probabilities: np.ndarray
    ) -> None:
        """Scale `probabilities`, in place, by the chance that each word would be typed with these capitals.

        This base class does nothing, so that a textbook model's numbers stay as they are.
        """

    def _out_of_vocabulary_mass(self, scores: np.ndarray, word_start: str, uncertainty: float) -> float:
        """The probability of a word that starts with `word_start` and is not in the vocabulary."""
        letters = len(word_start) * (2 if is_unspaced(word_start[:1]) else 1)
        share = min(_HEAPS / math.sqrt(len(self.vocabulary)), _MAX_OOV_RATE)
        # `<unk>` is the likelier in a model whose text has gaps.
        chance = max(uncertainty * share, float(scores[self.vocabulary.unk]))
        return chance * self.oov_prefix_probabilities[min(letters, len(self.oov_prefix_probabilities) - 1)]

    def extend(self, state: Segmentation, token: int, prefix: str) -> Step:
        history = state.history
        usual = self.vocabulary.forms[token]
        if token == self.vocabulary.eos:
            return Step(Segmentation(History((*history.tokens, token), history.text)), "")
        gap, letters = split_gap(prefix)
        own_gap, own_form = split_gap(state.spellings.get(self.vocabulary.words[token], ""))
        word_start = state.pending + letters
        if word_start:
            written = self._with_typed_case(own_form or usual, word_start)
            longer = History((*history.tokens, token), history.text + written)
        elif own_form and not gap:
            longer = History((*history.tokens, token), history.text + own_gap + own_form)
        else:
            longer = self.reader.after(history, token, own_form)
        return Step(Segmentation(longer), gap + longer.text[len(history.text + state.pending) :], word=usual)

    def _with_typed_case(self, form: str, word_start: str) -> str:
        """`form`, starting with the letters as typed. Only a small letter may become the word's own capital."""
        normalise = self.tokenizer.normalise
        head, rest = form[: len(word_start)], form[len(word_start) :]
        if normalise(head) != normalise(word_start):  # as “Strass” for “Straße”
            return word_start + normalise(form)[len(normalise(word_start)) :]
        if len(word_start) > 1 and word_start.isupper() and not head.isupper() and self.tokenizer.folds_case:
            rest = rest.upper()
        letters = (own if own == typed.upper() else typed for own, typed in zip(head, word_start, strict=True))
        return "".join(letters) + rest

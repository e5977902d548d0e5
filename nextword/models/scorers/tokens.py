"""A model of tokens as a scorer: each step is one token, in its usual spelling."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nextword.models.reader import History, Reader
from nextword.models.scorers.contract import Continuations, Scorer, Start, Step
from nextword.models.scorers.cuts import Cut, cuts
from nextword.text.pieces import ends_in_word, has_emoji, split_gap, starts_word
from nextword.text.scripts import is_unspaced

_HEAPS, _MOST_NEW = 7, 0.5  # the share of new words is about 7 / √vocabulary. Smoothing allows far less.


class TokenScorer(Scorer):
    new_word_fits = (1.0, 0.12, 0.04, 0.02, 0.012, 0.008)
    """The chance that a word outside the vocabulary starts with the 0, 1, 2… letters that were typed. It falls slowly,
    because letters that start a known word often start a relative of it."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.vocabulary, self.tokenizer = reader, reader.vocabulary, reader.tokenizer

    def starts(self, context: str, typed: str) -> list[Start]:
        """Their weights make each word's probability conditional on all of `context`."""
        weighed = cuts(self.reader, context, typed)
        total = 1.0
        if any(cut.pending for cut, _ in weighed):
            total = sum(chance * (self._matching(cut, "").mass if cut.pending else 1) for cut, chance in weighed)
        # Without smoothing the text itself may be impossible, and then no cut is likelier than another.
        return [Start(self, cut, chance / total if total else 1.0, cut.pending) for cut, chance in weighed]

    def continuations(self, states: Sequence[Cut], prefixes: Sequence[str]) -> list[Continuations]:
        return list(map(self._matching, states, prefixes))

    def _matching(self, cut: Cut, prefix: str) -> Continuations:
        vocabulary, scores = self.vocabulary, self.reader.distribution(cut.history.tokens)
        begun = cut.pending + prefix.lstrip()
        if begun:
            words = range(*vocabulary.starting_with(self.tokenizer.normalise(begun)))
            allowed = self._going_on(cut.pending, words) if not prefix else vocabulary.offered[words.start : words.stop]
        else:
            words = range(len(vocabulary))
            allowed = self._after_space if prefix else self._any_token(cut.history)
        probabilities = scores[words.start : words.stop] * allowed
        if cut.only is not None:
            probabilities *= np.isin(words, list(cut.only))
        self._weigh_spelling(cut, begun, words, probabilities)
        if not begun and not prefix:
            return Continuations(words, probabilities, float(probabilities.sum() + scores[vocabulary.unk]))
        # Where the model is sure of a word, the context is one that it knows, and a new word is the less likely.
        unsure = 1 - min(float(probabilities.max(initial=0)), 1)
        return Continuations(words, probabilities, float(probabilities.sum()) + self._unnamed(scores, begun, unsure))

    def _going_on(self, pending: str, words: range) -> np.ndarray:
        """The words that are longer than finished pieces. No letter follows a finished word: “Mr” goes on as “Mr.”"""
        texts, length = self.vocabulary.words, len(self.tokenizer.normalise(pending))
        allowed = self.vocabulary.offered[words.start : words.stop].copy()
        allowed[:1] &= len(texts[words.start]) > length if words else False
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
        allowed = self.vocabulary.offered.copy()
        marks = np.flatnonzero(~allowed)
        allowed[marks] = [has_emoji(self.vocabulary.words[mark]) for mark in marks.tolist()]
        return allowed

    def _any_token(self, history: History) -> np.ndarray:
        allowed = np.ones(len(self.vocabulary), bool)
        allowed[self.vocabulary.unk] = False
        allowed[self.vocabulary.eos] = not self.vocabulary.starts_sentence(history.tokens)  # no sentence is empty
        return allowed

    def _weigh_spelling(self, cut: Cut, begun: str, words: range, probabilities: np.ndarray) -> None:
        """Multiply by the chance that each word would be begun so. A textbook model's numbers stay as they are."""

    def _unnamed(self, scores: np.ndarray, begun: str, unsure: float) -> float:
        """The chance of a word that fits, and that the model cannot name."""
        letters = len(begun) * (2 if is_unspaced(begun[:1]) else 1)
        share = min(_HEAPS / math.sqrt(len(self.vocabulary)), _MOST_NEW)
        # `<unk>` is the likelier in a model whose text has gaps.
        chance = max(unsure * share, float(scores[self.vocabulary.unk]))
        return chance * self.new_word_fits[min(letters, len(self.new_word_fits) - 1)]

    def extend(self, state: Cut, token: int, prefix: str) -> Step:
        history, usual = state.history, self.vocabulary.forms[token]
        if token == self.vocabulary.eos:
            return Step(Cut(History((*history.tokens, token), history.text)), "")
        gap, letters = split_gap(prefix)
        own_gap, own_form = split_gap(state.spellings.get(self.vocabulary.words[token], ""))
        if begun := state.pending + letters:
            written = self._as_begun(own_form or usual, begun)
            longer = History((*history.tokens, token), history.text + written)
        elif own_form and not gap:
            longer = History((*history.tokens, token), history.text + own_gap + own_form)
        else:
            longer = self.reader.after(history, token, own_form)
        return Step(Cut(longer), gap + longer.text[len(history.text + state.pending) :], word=usual)

    def _as_begun(self, form: str, begun: str) -> str:
        """What was typed stands, but that a small letter may get the word's own capital."""
        normalise = self.tokenizer.normalise
        head, rest = form[: len(begun)], form[len(begun) :]
        if normalise(head) != normalise(begun):  # as “Strass” for “Straße”
            return begun + normalise(form)[len(normalise(begun)) :]
        if len(begun) > 1 and begun.isupper() and not head.isupper() and self.tokenizer.folds_case:
            rest = rest.upper()
        return "".join(own if own == typed.upper() else typed for own, typed in zip(head, begun, strict=True)) + rest

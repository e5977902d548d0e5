"""A model of characters as a scorer: a word takes a step for each letter, and one to end."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextword.models.reader import A_NAME, Reader
from nextword.models.scorers.contract import END, Continuations, Scorer, Start, Step
from nextword.text.pieces import ends_in_word, starts_word
from nextword.text.scripts import is_unspaced
from nextword.text.tokenizer import SPACE

_LONGEST_WORD = 24  # letters after those that were typed
_MIN_LETTER_PROBABILITY = 1e-6  # without smoothing a typed letter may have 0, and yet the word goes on


class _State(NamedTuple):
    tokens: tuple[int, ...]
    in_word: bool = False  # the word has at least one letter
    after_word: bool = False  # a word has just ended, so no letter can follow


class CharacterScorer(Scorer):
    thresholds = (1e-4,) * _LONGEST_WORD
    max_branching = 100

    def __init__(self, reader: Reader) -> None:
        self.reader, self.vocabulary = reader, reader.vocabulary

    def starts(self, context: str, typed: str) -> list[Start]:
        """One start, whose state has read the typed letters and whose weight is their probability."""
        letters = typed.lstrip()
        tokens = self.reader.history(context + typed, "x" if letters else A_NAME).tokens
        weight = 1.0
        for at in range(max(len(tokens) - len(typed), 0), len(tokens)):
            weight *= max(float(self.reader.distribution(tokens[:at])[tokens[at]]), _MIN_LETTER_PROBABILITY)
        state = _State(tokens, in_word=bool(letters), after_word=not typed and ends_in_word(context))
        follows_stop = tokens[-1:] == (self.vocabulary.eos,) and not context[-1:].isspace()
        gap = " " if follows_stop and not any(map(is_unspaced, context[-3:])) else ""
        return [Start(self, state, weight, text=typed or gap)]

    @cached_property
    def _is_letter(self) -> np.ndarray:
        return np.array(list(map(starts_word, self.vocabulary.words)))

    def continuations(self, states: Sequence[_State], prefixes: Sequence[str]) -> list[Continuations]:
        return list(map(self._next, states))

    def _next(self, state: _State) -> Continuations:
        scores = self.reader.distribution(state.tokens)
        is_letter = self._is_letter
        if state.in_word:
            letters = np.flatnonzero(is_letter)
            probabilities = np.append(scores[letters], scores[~is_letter].sum())
            return Continuations(np.append(letters, END), probabilities, float(scores.sum()))
        probabilities = scores * ~is_letter if state.after_word else scores.copy()
        if state.after_word and probabilities.any():
            probabilities /= probabilities.sum()
        mass = float(probabilities.sum())
        probabilities[self.vocabulary.unk] = 0
        if self.vocabulary.starts_sentence(state.tokens) or self.vocabulary.words[state.tokens[-1]] == SPACE:
            probabilities[self.vocabulary.eos] = 0
        return Continuations(range(len(scores)), probabilities, mass)

    def extend(self, state: _State, token: int, prefix: str) -> Step:
        if token in (END, self.vocabulary.eos):
            return Step(state, "")
        character = self.vocabulary.words[token]
        is_letter = bool(self._is_letter[token])
        longer = _State((*state.tokens, token), is_letter)
        if character == SPACE:
            return Step(longer, " ", end_probability=0)
        return Step(longer, character, end_probability=0 if is_letter else 1)

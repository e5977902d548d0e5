"""The transformer as a scorer: a word takes a step for each subword, and one to end."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nextword.models.scorers.contract import END, Continuations, Scorer, Step
from nextword.models.transformer.contract import Ids
from nextword.models.transformer.subwords import Conditions, Subwords
from nextword.system import pace
from nextword.text.pieces import ends_in_word

_THRESHOLDS = (0.01, 0.015, 0.04)  # each round is a pass of the network, for which a typist waits


class State(NamedTuple):
    ids: Ids
    after_word: bool = False  # the context ends in a finished word, and nothing has been written since
    text: str = ""  # of the word so far
    partial: bytes = b""  # the first bytes of a character
    # Token healing: the context's last subword, which is left out of `ids`. The next subword must extend it.
    healed: bytes = b""


class SubwordScorer(Scorer):
    max_branching = 200

    def __init__(self, subwords: Subwords, conditions: Conditions, estimate_end: Callable[[str], float]) -> None:
        """Whether a word ends is known only after one more pass. Until then, `estimate_end` gives the chance."""
        self.subwords = subwords
        self.estimate_end = estimate_end
        self.conditions = conditions

    @property
    def thresholds(self) -> tuple[float, ...]:  # type: ignore[override]
        """While others wait, a word gets only its first subword."""
        return () if pace.current.get().rivals() else _THRESHOLDS

    def continuations(self, states: Sequence[State], prefixes: Sequence[str]) -> list[Continuations]:
        rows = self.subwords.after([state.ids for state in states], self.conditions)
        return list(map(self._matching, states, prefixes, rows))

    def _matching(self, state: State, prefix: str, row: np.ndarray) -> Continuations:
        subwords = self.subwords
        if state.healed:
            alike = subwords.starting_with(state.healed)
            longer = row[alike.start + 1 : alike.stop]
            return Continuations(range(alike.start + 1, alike.stop), longer, float(longer.sum()))
        remaining = prefix.encode(errors="replace")[len(state.partial) :]
        normaliser = float(row @ subwords.masks.after_word) if state.after_word else 1.0
        if remaining:
            covering = subwords.starting_with(remaining)
            tokens = np.append(np.arange(covering.start, covering.stop), subwords.beginnings_of(remaining))
            return Continuations(
                tokens, row[tokens.astype(np.intp)] / normaliser, float(row[covering].sum()) / normaliser
            )
        if _is_inside_word(state):
            going_on = row[subwords.inside_word]
            ends = max(1 - float(going_on.sum()), 0)
            return Continuations(np.append(subwords.inside_word, END), np.append(going_on, ends), 1.0)
        if state.after_word:
            row = row * subwords.masks.after_word / normaliser
        return Continuations(range(len(row)), row, 1.0)

    def extend(self, state: State, token: int, prefix: str) -> Step:
        if token == END or not self.subwords.texts[token]:
            return Step(state, "")
        text, partial = _decoded(state.partial + self.subwords.texts[token][len(state.healed) :])
        longer = State((*state.ids, int(self.subwords.ids[token])), False, state.text + text, partial)
        if partial or len(text) < len(prefix) or not longer.text.strip(" "):
            return Step(longer, text, end_probability=0)
        if _is_inside_word(longer):
            return Step(longer, text, end_probability=self.estimate_end(longer.text.lstrip()))
        return Step(longer, text)


def _is_inside_word(state: State) -> bool:
    return not state.partial and ends_in_word(state.text.removesuffix("’").removesuffix("'"))


def _decoded(data: bytes) -> tuple[str, bytes]:
    """The whole characters, and the bytes of one that is still to be finished."""
    try:
        return data.decode(), b""
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data":
            return data[: error.start].decode(), data[error.start :]
        return data.decode(errors="replace"), b""

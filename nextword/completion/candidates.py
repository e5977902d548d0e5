"""The ways to take a text that may end in a half-typed word, and the words that each leads to."""

from typing import NamedTuple

import numpy as np

from nextword.models.ranking import top
from nextword.queries.predictor import History, Predictor
from nextword.text.scripts import is_unspaced

LONGEST_WORD = 60


class Cut(NamedTuple):
    """One way to take the text: finished tokens, then the start of a word."""

    history: History
    typed: str
    likelihood: float = 1.0  # of `history`, against the other cuts
    only: frozenset[int] | None = None  # the words with which the text would be cut so, if not all


class Candidate(NamedTuple):
    strength: float  # what candidates of all cuts are ranked by
    token: int
    cut: Cut
    value: float  # the model's own number for the token
    word: str
    match: str = "exact"


def fitting(predictor: Predictor, cut: Cut) -> tuple[int, np.ndarray]:
    """The first id of the words that start with what was typed, and their scores."""
    vocabulary, prefix = predictor.vocabulary, predictor.tokenizer.normalise(cut.typed)
    start, end = vocabulary.starting_with(prefix)
    if prefix and is_unspaced(prefix[-1]) and start < end and vocabulary.words[start] == prefix:
        start += 1  # taking a word that is already typed would add nothing, not even a space
    scores = np.where(vocabulary.offered[start:end], predictor.distribution(cut.history)[start:end], 0)
    if cut.only is not None:
        scores[~np.isin(np.arange(start, end), list(cut.only))] = 0
    return start, scores


def exact(predictor: Predictor, cut: Cut, k: int) -> list[Candidate]:
    start, scores = fitting(predictor, cut)
    best = top(scores, k)
    return [
        Candidate(value * cut.likelihood, start + at, cut, value, predictor.vocabulary.forms[start + at])
        for at, value in zip(best, scores[best].tolist(), strict=True)
    ]

"""The ways to take a text that may end in a half-typed word, and the words that each leads to."""

from typing import NamedTuple

import numpy as np

from nextword.models.ranking import top
from nextword.scoring.predictor import History, Predictor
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


class Fitting(NamedTuple):
    """The words that start with what was typed."""

    cut: Cut
    start: int  # the first one's id
    strengths: np.ndarray  # each one's probability, times the chance that it would be begun as it was


def fitting(predictor: Predictor, cut: Cut) -> Fitting:
    vocabulary, prefix = predictor.vocabulary, predictor.tokenizer.normalise(cut.typed)
    start, end = vocabulary.starting_with(prefix) if prefix else (0, len(vocabulary))
    if prefix and is_unspaced(prefix[-1]) and start < end and vocabulary.words[start] == prefix:
        start += 1  # taking a word that is already typed would add nothing, not even a space
    strengths = predictor.distribution(cut.history)[start:end] * vocabulary.offered[start:end]
    if cut.only is not None:
        strengths[~np.isin(np.arange(start, end), list(cut.only))] = 0
    first = cut.typed[:1]
    if first.lower() != first.upper() and (capitals := predictor.capitals(cut.history, slice(start, end))) is not None:
        strengths *= capitals if first.isupper() else 1 - capitals
    return Fitting(cut, start, strengths)


def exact(predictor: Predictor, words: Fitting, k: int) -> list[Candidate]:
    cut, start, strengths = words
    scores, forms = predictor.distribution(cut.history), predictor.vocabulary.forms
    return [
        Candidate(float(strengths[at]) * cut.likelihood, start + at, cut, float(scores[start + at]), forms[start + at])
        for at in top(strengths, k)
    ]

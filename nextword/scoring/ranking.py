"""Top-k accuracy and keystroke savings."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import message
from nextword.models.base import Model, Passage
from nextword.models.progress import Monitor
from nextword.models.ranking import ahead_of
from nextword.text.scripts import is_unspaced, is_word

SUGGESTIONS = 5  # shown before each key
_REPORTED_EVERY = 2_000  # tokens


class Ranking(NamedTuple):
    top1: float
    top3: float
    top5: float
    keystroke_savings: float


def ranking_figures(
    model: Model, passage: Passage, written: list[str] | None = None, monitor: Monitor | None = None
) -> Ranking:
    """Top-k accuracy over all tokens, where an unknown word is a miss, and keystroke savings.

    `written` gives each token as typed, for the length of unknown words.
    """
    vocabulary = model.vocabulary
    tokens = passage.stream.tolist()
    written = written or [vocabulary.words[token] for token in tokens]
    by_character = vocabulary.tokenizer.mode == "char"
    never_offered = np.flatnonzero(~vocabulary.offered)
    ranks = [math.inf] * len(tokens)
    keys = saved = 0
    for done, (at, scores) in enumerate(model.distributions(passage)):
        if monitor and done % _REPORTED_EVERY == 0:
            monitor.report(message("Ranking each token"), done / len(tokens))
        token, text = tokens[at], written[at]
        possible = token != vocabulary.unk and scores[token] > 0
        if possible:
            ahead = ahead_of(scores, token)
            ahead[vocabulary.unk] = False
            ranks[at] = int(np.count_nonzero(ahead))
        if token == vocabulary.eos:
            continue
        plain = len(text) if by_character else keys_for(text)
        keys += plain
        if possible and vocabulary.offered[token] and not by_character:
            ahead[never_offered] = False
            typed = 0 if ranks[at] < SUGGESTIONS else _letters_needed(vocabulary, ahead, vocabulary.words[token])
            saved += max(plain - typed - 1, 0)
    if by_character:
        saved = _saved_by_character(vocabulary, tokens, ranks)
    if not vocabulary.ends:
        ranks = [rank for rank, token in zip(ranks, tokens, strict=True) if token != vocabulary.eos]
    return Ranking(*accuracies(ranks), saved / max(keys, 1))


def keys_for(token: str) -> int:
    """The keys that it takes to type `token` unaided, with the space after a word."""
    return len(token) + (is_word(token) and not is_unspaced(token[-1]))


def accuracies(ranks: list[float]) -> tuple[float, float, float]:
    """The shares of the tokens that were among the best 1, 3 and 5."""
    ordered = sorted(ranks)
    top1, top3, top5 = (bisect_right(ordered, k - 1) / len(ranks) for k in (1, 3, 5))
    return top1, top3, top5


def _letters_needed(vocabulary: Vocabulary, ahead: np.ndarray, word: str) -> int:
    """How much of a word must be typed before it is among the suggestions. `ahead` marks the words ahead of it."""
    for typed in range(len(word)):
        start, end = vocabulary.starting_with(word[:typed]) if typed else (0, len(ahead))
        if np.count_nonzero(ahead[start:end]) < SUGGESTIONS:
            return typed
    return len(word)


def _saved_by_character(vocabulary: Vocabulary, tokens: list[int], ranks: list[float]) -> int:
    """A character model suggests its likeliest next letters, each continued greedily to the end of a word."""
    saved, run, best = 0, 0, 0  # going backwards: `run` keys that greedy continuation gets right
    for token, rank in zip(reversed(tokens), reversed(ranks), strict=True):
        word = vocabulary.words[token]
        if vocabulary.offered[token] and not is_unspaced(word[0]):
            best = max(best, run if rank < SUGGESTIONS else 0)
            run = run + 1 if run and rank == 0 else 0
        else:
            saved += best
            best = 0
            run = int(rank == 0)
    return saved + best

"""Perplexity, accuracy and keystroke savings."""

import math
from bisect import bisect_right
from typing import Any

import numpy as np
import xxhash

from webapp.lm.model import Model, ahead_of
from webapp.lm.progress import Monitor
from webapp.lm.split import Split, sample
from webapp.lm.vocabulary import Vocabulary
from webapp.messages import message
from webapp.text.scripts import is_unspaced, is_word

SUGGESTIONS = 5  # shown before each key
ACCURACY_SAMPLE = 2_000  # held-out tokens on which a finished model's ranking is measured


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def log10(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log10(probabilities)


def pooled(total: float, tokens: int, known_total: float, known: int, normalised: bool) -> dict[str, Any]:
    """The figures for some tokens, from the sum of log10 P over all of them and over the known ones."""

    def perplexity(log_sum: float, count: int) -> float | None:
        return 10 ** (-log_sum / count) if normalised and count and -log_sum / count < 300 else None

    return {
        "perplexity": perplexity(total, tokens),
        "perplexity_known": perplexity(known_total, known),
        "log10": finite(total),
        "token_count": tokens,
        "unknown_count": tokens - known,
        **({} if normalised else {"measure": "score"}),
    }


def perplexity_of(model: Model, stream: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    logs, known = log10(probabilities), stream != model.vocabulary.unk
    figures = pooled(float(logs.sum()), len(stream), float(logs[known].sum()), int(known.sum()), model.normalised)
    zeros = np.flatnonzero(probabilities == 0)
    if len(zeros):
        culprit = int(next(iter(zeros[known[zeros]]), zeros[0]))
        figures["zero"] = {"count": len(zeros), "ngram": ngram_at(model, stream, culprit)}
    return figures


def ngram_at(model: Model, stream: np.ndarray, at: int) -> list[str]:
    """The token at `at`, after as much of its sentence as an n-gram model sees."""
    history = stream[max(at - model.reach - 1, 0) : at].tolist()
    context = model.context_of(history) if hasattr(model, "context_of") else []
    return [model.vocabulary.words[token] for token in [*context, stream[at]]]


def ranking_figures(
    model: Model,
    stream: np.ndarray,
    written: list[str] | None = None,
    monitor: Monitor | None = None,
    document: bool = False,
) -> dict[str, float]:
    """Top-k accuracy over all tokens, where an unknown word is a miss, and keystroke savings.

    `written` gives each token as typed, for the length of unknown words.
    """
    vocabulary, tokens = model.vocabulary, stream.tolist()
    written = written or [vocabulary.words[token] for token in tokens]
    by_character = vocabulary.tokenizer.mode == "char"
    ranks, keys, saved, never_offered = [math.inf] * len(tokens), 0, 0, np.flatnonzero(~vocabulary.offered)
    for done, (at, scores) in enumerate(model.in_any_order(stream, document)):
        if monitor and done % 2000 == 0:
            monitor.report(message("Ranking each token"), done / len(tokens))
        token, text = tokens[at], written[at]
        possible = token != vocabulary.unk and scores[token] > 0
        if possible:
            rivals = ahead_of(scores, token)
            rivals[vocabulary.unk] = False
            ranks[at] = int(np.count_nonzero(rivals))
        if token == vocabulary.eos:
            continue
        spaced = not by_character and is_word(text) and not is_unspaced(text[-1])
        plain = len(text) + spaced
        keys += plain
        if possible and vocabulary.offered[token] and not by_character:
            rivals[never_offered] = False
            typed = 0 if ranks[at] < SUGGESTIONS else _letters_needed(vocabulary, rivals, vocabulary.words[token])
            saved += max(plain - typed - 1, 0)
    if by_character:
        saved = _saved_by_character(vocabulary, tokens, ranks)
    ordered = sorted(ranks)
    accuracy = {f"top{k}": bisect_right(ordered, k - 1) / len(ranks) for k in (1, 3, 5)}
    return {**accuracy, "keystroke_savings": saved / max(keys, 1)}


def _letters_needed(vocabulary: Vocabulary, rivals: np.ndarray, word: str) -> int:
    """How much of a word must be typed before it is among the suggestions. `rivals` marks the words ahead of it."""
    for typed in range(len(word)):
        start, end = vocabulary.starting_with(word[:typed]) if typed else (0, len(rivals))
        if np.count_nonzero(rivals[start:end]) < SUGGESTIONS:
            return typed
    return len(word)


def _saved_by_character(vocabulary: Vocabulary, tokens: list[int], ranks: list[float]) -> int:
    """A character model suggests its likeliest next letters, each continued greedily to the end of a word."""
    saved, run, best = 0, 0, 0  # going backwards: `run` keys that greedy continuation gets right
    for token, place in zip(reversed(tokens), reversed(ranks), strict=True):
        word = vocabulary.words[token]
        if vocabulary.offered[token] and not is_unspaced(word[0]):
            best = max(best, run if place < SUGGESTIONS else 0)
            run = run + 1 if run and place == 0 else 0
        else:
            saved, best, run = saved + best, 0, int(place == 0)
    return saved + best


def held_out_figures(model: Model, parts: Split) -> dict[str, Any]:
    """Figures on a corpus's test part. Models can be ranked by perplexity only if `basis` is the same."""
    vocabulary, test = model.vocabulary, parts.test
    figures = perplexity_of(model, test, model.probabilities(test))
    figures |= ranking_figures(model, sample(test, vocabulary.eos, ACCURACY_SAMPLE))
    basis = xxhash.xxh3_64_hexdigest(vocabulary.arrays["words"].tobytes() + test.tobytes())
    return {**figures, "repeats_dropped": parts.repeats, "basis": basis}

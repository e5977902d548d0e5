"""Counts and a smoother → a back-off table."""

from dataclasses import replace
from functools import partial

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.ngram.counts import Grams
from nextword.models.ngram.smoothers import SMOOTHERS, Given, Smoother
from nextword.models.ngram.table import Level, Table
from nextword.results import Fitted


def estimate(orders: list[Grams], vocabulary: Vocabulary, smoothing: str, given: Given) -> Table:
    smoother = SMOOTHERS[smoothing]
    levels: list[Level] = []
    fitted = []
    floor = (1.0 if smoother.floor is None else smoother.floor) / given.V
    for lower, g, above in zip([None, *orders[:-1]], orders, [*orders[1:], None], strict=True):
        if given.word_classes is not None and lower:
            given = replace(given, context_classes=given.word_classes.take(lower.words))
        # `with_counts` makes a copy, so the sums cached on it are freed after this order.
        g = g.with_counts(_continuation_counts(g, above) if above and smoother.continuation else g.count)
        backs_off = levels and smoother.floor is None
        below = levels[-1].probability if backs_off else np.full(g.contexts, floor, g.real)
        level, found = _estimate_level(g, smoother, given, below)
        levels.append(_openings_only(level, g, floor) if above and smoother.floor is not None else level)
        if not vocabulary.ends:
            levels[-1].probability[g.words == vocabulary.eos] = 0
        fitted.append(found)
    levels[0].probability[vocabulary.bos] = 0
    return Table(vocabulary, levels, smoothing, fitted, smoother.unseen_context, given.word_classes)


def _continuation_counts(g: Grams, above: Grams) -> np.ndarray:
    """The number of different words before each n-gram. One that starts with <s> has none, and keeps its count."""
    seen = above.suffix if above.count.all() else above.suffix[above.count > 0]
    count = np.bincount(seen, minlength=len(g.keys)).astype(np.int32)
    count[g.opening] = g.count[g.opening]
    return count


def _estimate_level(g: Grams, smoother: Smoother, given: Given, below: np.ndarray) -> tuple[Level, Fitted]:
    if not len(g.keys):
        return Level(g.keys, below[:0], np.full(g.contexts, smoother.unseen_context, g.real), g.count), {}
    with np.errstate(divide="ignore", invalid="ignore"):
        own, weight, fitted, interpolated = smoother.estimate(g, given, partial(below.take, g.suffix))
    weight = weight.astype(g.real)
    weight[g.total == 0] = smoother.unseen_context
    probability: np.ndarray = own.astype(g.real, copy=False)
    if interpolated:
        backed_off = g.each(weight)
        backed_off *= below.take(g.suffix)
        probability += backed_off
    elif g.order == 1:
        probability[g.count == 0] = weight[0] * below[0]
    return Level(g.keys, probability, weight, g.count), fitted


def _openings_only(level: Level, g: Grams, floor: float) -> Level:
    """Without back-off, a lower order serves only the start of a sentence. Elsewhere it passes on the floor."""
    probability = np.full_like(level.probability, floor)
    weight = np.ones_like(level.weight)
    if g.order > 1:
        contexts = g.context[g.opening]
        probability[g.opening] = level.probability[g.opening]
        weight[contexts] = level.weight[contexts]
    return Level(g.keys, probability, weight, g.count)

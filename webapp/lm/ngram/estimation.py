"""Counts and a smoother → a back-off table."""

from functools import partial

import numpy as np

from webapp.lm.ngram.counts import Grams
from webapp.lm.ngram.smoothers import SMOOTHERS, Given, Smoother
from webapp.lm.ngram.table import Level, NgramModel
from webapp.lm.vocabulary import Vocabulary


def estimate(orders: list[Grams], vocabulary: Vocabulary, smoothing: str, given: Given) -> NgramModel:
    smoother = SMOOTHERS[smoothing]
    levels: list[Level] = []
    fitted = []
    floor = (1.0 if smoother.floor is None else smoother.floor) / given.V
    for g, above in zip(orders, [*orders[1:], None], strict=True):
        # A copy, so that the sums cached on it are freed with it.
        g = g.with_counts(_continuation_counts(g, above) if above and smoother.continuation else g.count)
        backs_off = levels and smoother.floor is None
        below = levels[-1].probability if backs_off else np.full(g.contexts, floor, g.real)
        level, found = _estimate_level(g, smoother, given, below)
        levels.append(_openings_only(level, g, floor) if above and smoother.floor is not None else level)
        fitted.append(found)
    levels[0].probability[vocabulary.bos] = 0
    return NgramModel.of(vocabulary, levels, smoothing, fitted, smoother.unseen_context)


def _continuation_counts(g: Grams, above: Grams) -> np.ndarray:
    """The number of different words before each n-gram. One that starts with <s> has none, and keeps its count."""
    count = np.bincount(above.suffix, minlength=len(g.keys)).astype(np.int32)
    count[g.opening] = g.count[g.opening]
    return count


def _estimate_level(g: Grams, smoother: Smoother, given: Given, below: np.ndarray) -> tuple[Level, dict[str, object]]:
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
    probability, weight = np.full_like(level.probability, floor), np.ones_like(level.weight)
    if g.order > 1:
        contexts = g.context[g.opening]
        probability[g.opening], weight[contexts] = level.probability[g.opening], level.weight[contexts]
    return Level(g.keys, probability, weight, g.count)

"""Stolcke's relative-entropy pruning (1998)."""

import numpy as np

from nextword.models.ngram.counts import WORD_BITS, Grams
from nextword.models.ngram.table import Level, Table


def prune(table: Table, orders: list[Grams], threshold: float) -> Table:
    """Drop each n-gram whose loss alone raises the model's perplexity by less than the share `threshold`."""
    levels = table.levels
    tokens = float(orders[0].count.sum())
    keep = [np.ones(len(g.keys), bool) for g in orders]
    for k in range(len(orders) - 1, 0, -1):
        keep[k] = np.expm1(_relative_entropy(orders[k], levels[k], levels[k - 1], tokens)) >= threshold
        if k + 1 < len(orders):  # the context of an n-gram that stays must stay too
            keep[k][orders[k + 1].context[keep[k + 1]]] = True

    pruned = [Level(levels[0].keys, levels[0].probability, levels[0].weight)]
    below = levels[0].probability.astype(np.float64)  # what the pruned model gives each original n-gram
    for g, level, kept, kept_below in zip(orders[1:], levels[1:], keep[1:], keep, strict=False):
        lower = below[g.suffix]
        weight = back_off_weights(g.sum(level.probability * kept), g.sum(lower * kept))
        below = np.where(kept, level.probability, weight[g.context] * lower)
        context = (np.cumsum(kept_below) - 1)[g.context[kept]]
        keys = context << WORD_BITS | level.words()[kept]
        pruned.append(Level(keys, level.probability[kept], weight[kept_below].astype(g.real)))
    return Table(table.vocabulary, pruned, table.smoothing, table.fitted)


def back_off_weights(listed: np.ndarray, listed_below: np.ndarray) -> np.ndarray:
    """Weights that make each context sum to 1, from what its listed words have at this order and at the one below."""
    left, left_below = 1 - listed, 1 - listed_below
    return np.where(left_below > 1e-9, np.maximum(left, 1e-12) / np.maximum(left_below, 1e-9), 1)


def _relative_entropy(g: Grams, level: Level, below: Level, tokens: float) -> np.ndarray:
    """P(h) is the context's relative frequency: Kneser-Ney's lower orders would misstate it."""
    p = level.probability.astype(np.float64)
    lower = below.probability[g.suffix].astype(np.float64)
    left, left_below = (np.maximum(1 - g.sum(values), 1e-12)[g.context] for values in (p, lower))
    new_weight = (left + p) / (left_below + lower)
    change = p * np.log(new_weight * lower / p) + left * np.log(new_weight * left_below / left)
    return -g.total[g.context] / tokens * change

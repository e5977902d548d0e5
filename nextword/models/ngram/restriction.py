"""A back-off table without some of its words."""

import numpy as np

from nextword.models.ngram.counts import WORD_BITS
from nextword.models.ngram.prune import back_off_weights
from nextword.models.ngram.table import Level, Table, find, unpack


def keeping(table: Table, kept: np.ndarray) -> Table:
    """The table with only the `kept` words. The others' mass goes to `<unk>` at order 1, and to back-off above it."""
    vocabulary = table.vocabulary.keeping(kept)
    unigrams = table.levels[0]
    probability = unigrams.probability[kept]
    probability[vocabulary.unk] = min(probability[vocabulary.unk] + unigrams.probability[~kept].sum(), 1)
    levels = [Level(np.arange(len(vocabulary)), probability, unigrams.weight)]
    new_word = np.cumsum(kept) - 1
    kept_below = kept
    for old in table.levels[1:]:
        stays = kept_below[old.keys >> WORD_BITS] & kept[old.words()]
        context = (np.cumsum(kept_below) - 1)[old.keys[stays] >> WORD_BITS]
        level = Level(
            context << WORD_BITS | new_word[old.words()[stays]], old.probability[stays], old.weight[kept_below]
        )
        levels.append(renormalised(levels, level) if table.normalised else level)
        kept_below = stays
    return Table(vocabulary, levels, unseen_context=table.unseen_context)


def renormalised(below: list[Level], level: Level) -> Level:
    """`level`, with the back-off weights that make each context sum to 1."""
    shorter = unpack([*(each.keys for each in below), level.keys], np.arange(len(level.keys)))[1:]
    context = level.keys >> WORD_BITS
    sums = (np.bincount(context, each, len(level.weight)) for each in (level.probability, look_up(below, shorter)))
    return Level(level.keys, level.probability, back_off_weights(*sums).astype(level.weight.dtype))


def look_up(levels: list[Level], columns: list[np.ndarray]) -> np.ndarray:
    """The probability of the words in the last column, after those in the others."""
    result = levels[0].probability[columns[-1]].astype(np.float64)
    for length in range(1, len(columns)):
        rows = np.arange(len(result))
        context = columns[-1 - length].astype(np.int64)
        for level, words in zip(levels[1:], columns[-length:], strict=False):
            if level is levels[length]:
                result[rows] *= level.weight[context]
            at, found = find(level.keys, context << WORD_BITS | words[rows])
            rows, context = rows[found], at[found]
        result[rows] = levels[length].probability[context]
    return result

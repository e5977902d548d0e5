"""Two back-off tables as one, as SRILM's `-mix-lm` makes it.

Each n-gram that either lists gets the mixture's own probability. The rest back off, by weights that make each sum 1.
"""

from collections.abc import Callable

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.ngram.counts import WORD_BITS
from nextword.models.ngram.model import NgramModel
from nextword.models.ngram.restriction import look_up, renormalised
from nextword.models.ngram.table import Level, Table, find, unpack

Weighing = Callable[[list[np.ndarray]], np.ndarray]
"""From each part's features, [B, F], to the parts' weights, [B, parts]."""


def merged(parts: list[NgramModel], vocabulary: Vocabulary, weigh: Weighing) -> Table:
    to_joined = [vocabulary.ids_of(part.vocabulary) for part in parts]
    to_own = [part.vocabulary.ids_of(vocabulary) for part in parts]

    def mixed(columns: list[np.ndarray]) -> np.ndarray:
        """The mixture's probability of each n-gram. `columns` has one array of word ids for each position."""
        features, probabilities = [], []
        for part, joined, own in zip(parts, to_joined, to_own, strict=True):
            seen = [own[column] for column in columns[-part.table.order :]]
            features.append(part.features_after(seen[:-1], len(seen[-1])))
            probabilities.append(look_up(part.table.levels, seen) * (joined[seen[-1]] == columns[-1]))
        return np.minimum((weigh(features) * np.column_stack(probabilities)).sum(1), 1)

    words = np.arange(len(vocabulary))
    unigrams = mixed([words]) * (words != vocabulary.bos)
    levels = [Level(words, unigrams / unigrams.sum(), np.ones(1))]
    places = [joined.astype(np.int64) for joined in to_joined]  # each part's n-grams so far, as merged ids
    for order in range(1, max(part.table.order for part in parts)):
        keys = [
            _merged_keys(part.table, order, joined, at)
            for part, joined, at in zip(parts, to_joined, places, strict=True)
        ]
        union = np.unique(np.concatenate(keys))
        columns = unpack([*(level.keys for level in levels), union], np.arange(len(union)))
        levels.append(renormalised(levels, Level(union, mixed(columns), np.ones(len(levels[-1].keys)))))
        places = [find(union, own)[0] for own in keys]
    return Table(vocabulary, levels)


def _merged_keys(table: Table, index: int, word_ids: np.ndarray, context_ids: np.ndarray) -> np.ndarray:
    """The keys of one level of a part, in the merged table's ids. Empty if the part has no such level."""
    if index >= table.order:
        return context_ids[:0]
    level = table.levels[index]
    return context_ids[level.keys >> WORD_BITS] << WORD_BITS | word_ids[level.words()]

"""A back-off table as a model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Self

import msgspec
import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, Output, Passage, State, Stored, no_end_in_arpa
from nextword.models.ngram.counts import WORD_BITS
from nextword.models.ngram.table import MAX_ORDER, Level, Table, find, walk
from nextword.results import Facts, Fitted, OrderFacts, WordClass, Working
from nextword.system.container import Arrays, require, under, within

_NO_MATCH = (0.0, 0.0, 1.0, 1.0)  # context length, followers, back-off weight, product of back-off weights
_CLASSES = "ngram.classes"
_LISTED = 12  # how many numbers of a fitted list, or words of a class, `describe` shows


class _Description(msgspec.Struct):
    order: int
    smoothing: str | None
    unseen_context: float
    fitted: list[Fitted]


class NgramModel(Model):
    kind = "ngram"
    # The features give the length, the number of followers and the back-off weight of the longest seen context.
    # The last is the product of all the weights, which is the share that reaches order 1.
    feature_names = ("matched 1", "matched 2", "matched 3", "matched 4", "followers", "back-off", "whole back-off")

    def __init__(self, table: Table) -> None:
        self.table = table
        self.vocabulary = table.vocabulary
        self.normalised = table.normalised
        self.max_context = max(table.order - 1, 1)
        self.context_length = table.order - 1

    def distribution(self, state: State) -> np.ndarray:
        return self.table.after(self.table.context_of(state))

    def output(self, state: State) -> Output:
        context = self.table.context_of(state)
        longest = (0, 0, 1.0)  # length, followers, back-off weight
        whole = 1.0  # the product of the back-off weights
        for length, level in enumerate(self.table.levels[1 : len(context) + 1], 1):
            at = self.table.locate(context[-length:])
            if at is None:
                continue
            part = level.followers(at)
            if part.stop > part.start:
                longest = length, part.stop - part.start, float(level.weight[at])
                whole *= longest[2]
        return Output(self.table.after(context), _features(np.array([[*longest, whole]]))[0])

    def target_outputs(self, passage: Passage) -> Output:
        levels = self.table.levels
        matched = np.tile(_NO_MATCH, (len(passage.stream), 1))
        steps = walk([each.keys for each in levels], passage.stream, self.vocabulary)
        for length, (at, context, _, _) in enumerate(steps, 1):
            self._note_match(matched, length, at, context)
        return Output(self.probabilities(passage), _features(matched))

    def features_after(self, columns: list[np.ndarray], count: int) -> np.ndarray:
        """The features of `count` contexts of one length. `columns` has one array of word ids for each position."""
        matched = np.tile(_NO_MATCH, (count, 1))
        for length in range(1, len(columns) + 1):
            rows = np.arange(count)
            context = columns[-length].astype(np.int64)
            for level, words in zip(self.table.levels[1:], columns[len(columns) - length + 1 :], strict=False):
                at, found = find(level.keys, context << WORD_BITS | words[rows])
                rows, context = rows[found], at[found]
            self._note_match(matched, length, rows, context)
        return _features(matched)

    def _note_match(self, matched: np.ndarray, length: int, at: np.ndarray, context: np.ndarray) -> None:
        level = self.table.levels[length]
        followers = level.fan_out(context)
        known = followers > 0
        at = at[known]
        weight = level.weight[context[known]]
        matched[at] = np.stack([np.full(len(at), length), followers[known], weight, matched[at, 3] * weight], 1)

    def probabilities(self, passage: Passage) -> np.ndarray:
        probabilities = self.table.probabilities(passage.stream)
        uncounted = self.vocabulary.uncounted(passage.stream)
        if uncounted is not None:
            probabilities[uncounted] = 1  # they cost nothing
        return probabilities

    def counts_after(self, word: int) -> np.ndarray:
        level = self.table.levels[-1]
        if self.table.order != 2 or level.count is None:
            return super().counts_after(word)
        counts = np.zeros(len(self.vocabulary), np.int64)
        part = level.followers(word)
        counts[level.words(part)] = level.count[part]
        return counts

    def distributions(self, passage: Passage) -> Iterator[tuple[int, np.ndarray]]:
        """Places with one context share its distribution."""
        places = defaultdict(list)
        for at, state in enumerate(self.states(passage)):
            places[tuple(self.table.context_of(state))].append(at)
        for context in sorted(places, key=lambda context: context[::-1]):  # alike ones together, for the cache
            yield from zip(places[context], repeat(self.table.after(list(context))))

    def explain(self, state: State, word: int) -> Working:
        from nextword.models.ngram.explain import explain

        return Working(ngram=explain(self.table, state, word))

    def describe(self, facts: Facts) -> None:
        table = self.table
        facts.order = table.order
        facts.smoothing = table.smoothing
        facts.orders = []
        for n, (level, fitted) in enumerate(zip(table.levels, table.fitted, strict=True), 1):
            short = {name: value[:_LISTED] if isinstance(value, list) else value for name, value in fitted.items()}
            facts.orders.append(OrderFacts(n, len(level.keys), level.bytes, short))
        facts.classes = self._classes()

    def _classes(self) -> list[WordClass] | None:
        table = self.table
        counts = table.levels[0].count
        if table.classes is None or counts is None:
            return None
        ranked = np.argsort(
            -np.where(np.arange(len(counts)) == self.vocabulary.bos, counts.max(), counts), kind="stable"
        )
        ranked = ranked[(counts[ranked] > 0) | (ranked == self.vocabulary.bos)]
        ranked = ranked[ranked != self.vocabulary.eos]  # which is never a context
        found = []
        for number in dict.fromkeys(table.classes[ranked].tolist()):
            members = ranked[table.classes[ranked] == number]
            lambdas = [float(np.take(fitted.get("lambdas", 0), number, mode="clip")) for fitted in table.fitted[1:]]
            found.append(WordClass([self.vocabulary.words[word] for word in members[:_LISTED]], len(members), lambdas))
        return found

    def arpa_text(self) -> Iterable[bytes]:
        from nextword.models.ngram.arpa_writer import arpa_text

        if not self.vocabulary.ends:
            raise no_end_in_arpa()
        return arpa_text(self.table)

    def keeping(self, kept: np.ndarray) -> "NgramModel":
        from nextword.models.ngram.restriction import keeping

        return NgramModel(keeping(self.table, kept))

    def stored(self) -> Stored:
        table = self.table
        arrays = Arrays()
        for n, level in enumerate(table.levels, 1):
            arrays |= under(f"ngram.{n}.", level.arrays())
        if table.classes is not None:
            arrays[_CLASSES] = table.classes
        return Stored(_Description(table.order, table.smoothing, table.unseen_context, table.fitted), arrays)

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> Self:
        description = msgspec.convert(stored.description, _Description)
        require(1 <= description.order <= MAX_ORDER)
        levels = [Level(**within(f"ngram.{n}.", stored.arrays)) for n in range(1, description.order + 1)]
        return cls(
            Table(
                vocabulary,
                levels,
                description.smoothing,
                description.fitted,
                description.unseen_context,
                stored.arrays.get(_CLASSES),
            )
        )

    def check(self) -> None:
        from nextword.models.ngram.explain import check_fitted

        self.table.check()
        check_fitted(self.table)


def _features(matched: np.ndarray) -> np.ndarray:
    """[B, 4] → [B, 7], each of about unit size."""
    features = np.empty((len(matched), len(NgramModel.feature_names)))
    features[:, :4] = np.minimum(matched[:, :1], 4) == (1, 2, 3, 4)
    features[:, 4] = np.log1p(matched[:, 1]) / 3
    features[:, 5:] = np.log(matched[:, 2:].clip(1e-4, 10))
    return features

"""A person's own model on top of a base."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, State, Stored, facts_of, no_arpa
from nextword.models.kinds import KINDS
from nextword.models.mixture.model import Mixture
from nextword.models.ngram.model import NgramModel
from nextword.results import BaseFacts, Facts, Working
from nextword.system.container import require

OWN, BASE = "own", "base"  # the first two parts


_MERGED = """\
# Two models in one table. Each n-gram that is listed has the mixture's own probability. For all others a table has one
# back-off weight, where the mixture asks both models anew. So this file's perplexity {gap}.
"""


def _in_words(gap: float | None) -> str:
    return "differs from the model's" if gap is None else f"differs from the model's, by {gap:+.1%} on held-out text"


class Fit(NamedTuple):
    share: float  # the base's mean weight
    tokens: int  # how many the weight was fitted on; 0 if it was given, or is the default
    arpa_gap: float | None = None  # by which share its ARPA form's perplexity is higher, on held-out text


class _Description(msgspec.Struct):
    parts: Any
    fit: Fit


class MixtureOnBase(Mixture):
    kind = "based"

    def __init__(self, mixture: Mixture, fit: Fit) -> None:
        super().__init__(mixture.members, mixture.gate, mixture.vocabulary)
        self.fit = fit

    @property
    def has_own(self) -> bool:
        """Whether there is a model of the person's text. A bare base has none."""
        return self.members[0].name == OWN

    def explain(self, state: State, word: int) -> Working:
        workings = self._workings(state, word)
        own, base, *others = workings if self.has_own else [Working(), *workings]
        own.phrases = next((each.ngram for each in others if each.ngram), None)
        steps = [*(own.steps or ()), *(step for each in others for step in each.steps or ())]
        own.steps = [step for at, step in enumerate(steps) if step not in steps[:at]] or None
        own.own_parts = own.parts
        own.parts = self.contributions(state, [word])[0]
        own.base = base if base != Working() else None
        return own

    def _tables(self) -> list[NgramModel]:
        """The parts, if they are all back-off tables, and otherwise an empty list."""
        tables = [model for model, _ in self.parts if isinstance(model, NgramModel)]
        return tables if len(tables) == len(self.parts) else []

    @property
    def merges(self) -> bool:
        return bool(self._tables())

    def arpa_text(self) -> Iterable[bytes]:
        return chain([_MERGED.format(gap=_in_words(self.fit.arpa_gap)).encode()], self.as_one_table().arpa_text())

    def as_one_table(self) -> NgramModel:
        from nextword.models.ngram.merging import merged

        def weigh(features: list[np.ndarray]) -> np.ndarray:
            ones = np.ones((len(features[0]), 1))
            return self._weights(np.column_stack([ones, *features]), ones * self.prior)

        tables = self._tables()
        if not tables:
            raise no_arpa()
        return NgramModel(merged(tables, self.vocabulary, weigh))

    def underlying(self) -> Model | None:
        return None if self.part(BASE).kind == "words" else self.part(BASE)

    def describe(self, facts: Facts) -> None:
        beneath = facts_of(self.part(BASE)).base or BaseFacts("model")
        kind = "model" if self.underlying() else beneath.kind
        facts.kind = "ngram"  # a word list alone is a unigram model
        own_size = 0
        if self.has_own:
            own = self.part(OWN)
            own.describe(facts)
            facts.kind = own.kind
            own_size = own.vocabulary.size
        facts.base = BaseFacts(
            kind,
            beneath.language,
            beneath.weights,
            self.fit.share,
            self.fit.tokens,
            own_size,
            self.merges,
            self.fit.arpa_gap,
        )

    def keeping(self, kept: np.ndarray) -> "MixtureOnBase":
        return MixtureOnBase(super().keeping(kept), self.fit)

    def stored(self) -> Stored:
        parts, arrays = super().stored()
        return Stored(_Description(parts, self.fit), arrays)

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> "MixtureOnBase":
        description = msgspec.convert(stored.description, _Description)
        return cls(Mixture.restore(vocabulary, Stored(description.parts, stored.arrays)), description.fit)

    def check(self) -> None:
        names = [member.name for member in self.members]
        require(names == [BASE] or (names[:2] == [OWN, BASE] and self.part(OWN).kind in KINDS))
        super().check()

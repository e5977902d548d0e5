"""A model on `words` or `pretrained`, as it is stored: a word model on the word list, and what text as written adds."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, Stored
from nextword.models.general.words import Words
from nextword.models.mixture.based import BASE, Based, Fit
from nextword.models.mixture.gate import Gate
from nextword.models.transformer import finding
from nextword.models.written.copy import Copy
from nextword.models.written.pretrained import Pretrained
from nextword.models.written.text import OwnText
from nextword.results import Facts, Weights
from nextword.system.container import require, under, within

_OPERATIONS = 100_000_000  # of the transformer, for one token
_REACH = 1_500  # tokens: more than it reads to score one


@dataclass(frozen=True)
class Additions:
    text: OwnText
    copy_gate: Gate | None = None  # between the word model and the copy model
    weights: Weights | None = None  # of the transformer, if there is one
    transformer_gate: Gate | None = None  # between those two and the transformer
    transformer_fit: Fit | None = None
    is_closed: bool = False  # it offers no word outside its vocabulary


class _Description(msgspec.Struct):
    counted: Any
    weights: Weights | None = None
    transformer_fit: Fit | None = None
    is_closed: bool = False


class Written(Based):
    """As a `Model` it is the word model alone. `assembly` makes the model of text from it."""

    kind = "written"

    def __init__(self, counted: Based, additions: Additions) -> None:
        super().__init__(counted, counted.fit)
        self.additions = additions
        self.predictor = "pretrained" if additions.weights else "general"
        if additions.weights:
            self.operations += _OPERATIONS
            self.reach = max(self.reach, _REACH)

    @property
    def words(self) -> Words:
        """The word list, however many models it lies under."""
        base = self.part(BASE)
        if isinstance(base, Written):
            return base.words
        assert isinstance(base, Words)
        return base

    def is_ready(self) -> bool:
        return not self.additions.weights or finding.is_ready()

    def stand_in(self) -> Model:
        return Written(self, replace(self.additions, weights=None, transformer_gate=None, transformer_fit=None))

    def describe(self, facts: Facts) -> None:
        super().describe(facts)
        if facts.base and self.additions.weights:
            facts.base.weights = self.additions.weights
            facts.base.kind = "model" if self.underlying() else "pretrained"
            facts.base.share, facts.base.fitted_on = self.additions.transformer_fit or self.fit

    def keeping(self, kept: np.ndarray) -> "Written":
        counted = super().keeping(kept)
        text = OwnText.of(str(self.additions.text), counted.vocabulary)
        return Written(counted, replace(self.additions, text=text, is_closed=True))

    def stored(self) -> Stored:
        additions = self.additions
        counted, arrays = super().stored()
        arrays |= under("text.", additions.text.arrays)
        for name, gate in (("copy_gate.", additions.copy_gate), ("transformer_gate.", additions.transformer_gate)):
            arrays |= under(name, gate._asdict() if gate else {})
        return Stored(_Description(counted, additions.weights, additions.transformer_fit, additions.is_closed), arrays)

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> "Written":
        told = msgspec.convert(stored.description, _Description)
        counted = Based.restore(vocabulary, Stored(told.counted, stored.arrays))
        text, copy_gate, transformer_gate = (
            within(name, stored.arrays) for name in ("text.", "copy_gate.", "transformer_gate.")
        )
        additions = Additions(
            OwnText(text) if text else OwnText.of("", vocabulary),
            Gate(**copy_gate) if copy_gate else None,
            told.weights,
            Gate(**transformer_gate) if transformer_gate else None,
            told.transformer_fit,
            told.is_closed,
        )
        return cls(counted, additions)

    def check(self) -> None:
        additions = self.additions
        require(isinstance(self.part(BASE), Words | Written))
        super().check()
        additions.text.check()
        if additions.copy_gate:
            additions.copy_gate.check(1 + Copy.feature_count, 2)
        if additions.transformer_gate:
            additions.transformer_gate.check(1 + Copy.feature_count + Pretrained.feature_count, 2)
        if additions.weights:
            require(len(additions.weights.name) < 200 and self.vocabulary.tokenizer.mode != "char")
            require(0 <= (additions.transformer_fit or self.fit).share <= 1)

"""A model on `words` or `pretrained`, as it is stored: a word model on the word list, and what text as written adds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Stored
from nextword.models.general.words import Words
from nextword.models.mixture.based import BASE, Fit, MixtureOnBase
from nextword.models.mixture.gate import Gate
from nextword.models.transformer import finding
from nextword.models.transformer.datastore import Datastore
from nextword.models.written import replies
from nextword.models.written.copy import Copy
from nextword.models.written.pretrained import Pretrained
from nextword.models.written.text import OwnText
from nextword.results import Facts, Weights
from nextword.system.container import require, under, within
from nextword.text.messages import Writing

_OPERATIONS = 100_000_000  # of the transformer, for one token
_MAX_CONTEXT = 1_500  # tokens: more than it reads to score one


@dataclass(frozen=True)
class Additions:
    """What a `Written` model stores beside its word model."""

    text: OwnText
    copy_gate: Gate | None = None  # between the word model and the copy model
    weights: Weights | None = None  # of the transformer, if there is one
    transformer_gate: Gate | None = None  # between those two and the transformer
    transformer_fit: Fit | None = None
    is_closed: bool = False  # whether the model offers no word outside its vocabulary
    examples: list[int] | None = None  # the passages that the transformer reads; by default the last
    datastore: Datastore | None = None
    reply_gate: Gate | None = None  # between all of that and what a message that is answered adds
    plain_reply_gate: Gate | None = None  # the same, without the transformer
    learned: OwnText = field(default_factory=OwnText.empty)  # the texts that were learned since training


_GATES = ("copy_gate", "transformer_gate", "reply_gate", "plain_reply_gate")


class _Description(msgspec.Struct):
    counted: Any
    weights: Weights | None = None
    transformer_fit: Fit | None = None
    is_closed: bool = False
    examples: list[int] | None = None


class Written(MixtureOnBase):
    """As a `Model`, this is the word model alone. `assembly.py` builds the model of text from it."""

    kind = "written"

    def __init__(self, counted: MixtureOnBase, additions: Additions) -> None:
        super().__init__(counted, counted.fit)
        self.additions = additions
        self.predictor = "pretrained" if additions.weights else "general"
        if additions.weights:
            self.operations += _OPERATIONS
            self.max_context = max(self.max_context, _MAX_CONTEXT)

    @property
    def words(self) -> Words:
        """The word list, however many models it lies under."""
        base = self.part(BASE)
        if isinstance(base, Written):
            return base.words
        assert isinstance(base, Words)
        return base

    def is_ready(self) -> bool:
        return not self.additions.weights or finding.is_ready(self.additions.weights)

    def learning(self, writings: Sequence[Writing]) -> "Written":
        learned = OwnText.as_written([*self.additions.learned.writings(), *writings], self.vocabulary.tokenizer)
        return Written(self, replace(self.additions, learned=learned))

    def stand_in(self) -> "Written":
        return Written(self, replace(self.additions, weights=None, transformer_gate=None, transformer_fit=None))

    def describe(self, facts: Facts) -> None:
        super().describe(facts)
        if facts.base and self.additions.weights:
            facts.base.weights = self.additions.weights
            facts.base.kind = "model" if self.underlying() else "pretrained"
            fit = self.additions.transformer_fit or self.fit
            facts.base.share = fit.share
            facts.base.fitted_on = fit.tokens

    def keeping(self, kept: np.ndarray) -> "Written":
        counted = super().keeping(kept)
        text, learned = (
            OwnText.of(each.passages._replace(replies=[""] * len(each.starts)), counted.vocabulary)
            for each in (self.additions.text, self.additions.learned)
        )
        return Written(counted, replace(self.additions, text=text, learned=learned, datastore=None, is_closed=True))

    def stored(self) -> Stored:
        additions = self.additions
        counted, arrays = super().stored()
        arrays |= under("text.", additions.text.arrays) | under("learned.", additions.learned.arrays)
        arrays |= under("datastore.", additions.datastore.arrays if additions.datastore else {})
        for name in _GATES:
            gate = getattr(additions, name)
            arrays |= under(f"{name}.", gate._asdict() if gate else {})
        description = _Description(
            counted, additions.weights, additions.transformer_fit, additions.is_closed, additions.examples
        )
        return Stored(description, arrays)

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> "Written":
        description = msgspec.convert(stored.description, _Description)
        counted = MixtureOnBase.restore(vocabulary, Stored(description.counted, stored.arrays))
        text, learned, datastore = (within(name, stored.arrays) for name in ("text.", "learned.", "datastore."))
        gate_arrays = {name: within(f"{name}.", stored.arrays) for name in _GATES}
        gates: dict[str, Any] = {name: Gate(**arrays) for name, arrays in gate_arrays.items() if arrays}
        additions = Additions(
            OwnText(text) if text else OwnText.empty(),
            weights=description.weights,
            transformer_fit=description.transformer_fit,
            is_closed=description.is_closed,
            examples=description.examples if text else [],
            datastore=Datastore(datastore) if datastore else None,
            learned=OwnText(learned) if learned else OwnText.empty(),
            **gates,
        )
        return cls(counted, additions)

    def check(self) -> None:
        additions = self.additions
        require(isinstance(self.part(BASE), Words | Written))
        super().check()
        additions.text.check()
        additions.learned.check()
        if additions.datastore:
            additions.datastore.check()
        examples = additions.examples or []
        require(examples == sorted(set(examples)) and all(0 <= at < len(additions.text.starts) for at in examples))
        plain = 1 + Copy.feature_count  # the bias, and the copy model's features
        whole = plain + Pretrained.feature_count
        # (features, parts) of each gate
        shapes = (plain, 2), (whole, 2), (whole + replies.FEATURE_COUNT, 4), (plain + replies.FEATURE_COUNT, 4)
        for name, shape in zip(_GATES, shapes, strict=True):
            if gate := getattr(additions, name):
                gate.check(*shape)
        if additions.weights:
            require(len(additions.weights.name) < 200 and self.vocabulary.tokenizer.mode != "char")
            require(0 <= (additions.transformer_fit or self.fit).share <= 1)

"""Any kind of model on a base. The weights are fitted on text that the person's own model has not seen."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import Split, blocks, head, sample, split, unsplit
from nextword.interface.messages import message
from nextword.models import kinds
from nextword.models.base import Model, Opinion, Passage
from nextword.models.cache import Cache
from nextword.models.mixture.based import BASE, OWN, Based, Fit
from nextword.models.mixture.gate import Gate, Statements, fit_gate
from nextword.models.mixture.model import Member, Mixture, joined
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.models.trainers.base import Trainer
from nextword.models.trainers.bases import Base

_FOLDS = 8
_COUNTED = 1_000_000  # tokens that all the folds together may count
_FOR_GATE, _FOR_SLOW_GATE = 12_000, 2_400  # tokens
_FEWEST_FOR_GATE = 250  # tokens of validation text; with fewer, a network holds out one fold
_ALONE = 4  # one token in so many is heard a second time, with each sentence alone
_TEST, _SLOW_TEST = 20_000, 600  # tokens
_CAUTION = 3.0
_SHARE, _SLOW_SHARE = 0.35, 0.75  # the base's, before any fitting
_DRAFT = {1: 0.05, 2: 0.04, 3: 0.03}  # the same for the caches of the text so far, by order
_OF_BUDGET = 0.2  # the most that a slow base may take of a network's seconds
_SLOW_RATE = 300  # tokens a second


class _Heard(NamedTuple):
    """A passage, in the corpus's ids, with the opinions of every part but the person's own."""

    passage: Passage
    opinions: list[Opinion]


class BasedTrainer(Trainer):
    def __init__(self, corpus: Corpus, parts: Split, options: TrainingOptions, monitor: Monitor, base: Base) -> None:
        """Words that the training part lacks are not yet `<unk>` in `parts`: the base may know them."""
        self.base, self.kind = base, kinds.named(kinds.KINDS[options.kind].trainer)
        self.vocabulary = joined([base.model.vocabulary, corpus.vocabulary])
        if base.name == "model":  # the person's spelling stands
            self.vocabulary = corpus.vocabulary.joined(base.model.vocabulary)
        self.ids = self.vocabulary.ids_of(corpus.vocabulary)
        eos, folds = corpus.vocabulary.eos, blocks(parts.train, corpus.vocabulary.eos, _FOLDS)
        if options.is_timed and options.base_weight is None and len(parts.valid) < _FEWEST_FOR_GATE and len(folds) > 1:
            fold = folds[len(folds) // 2]
            parts = replace(parts, train=np.delete(parts.train, fold), valid=np.append(parts.valid, parts.train[fold]))
        parts = replace(parts, test=sample(parts.test, eos, _SLOW_TEST if base.model.is_slow else _TEST))
        self.own: Trainer = self.kind(corpus, parts.as_trained(corpus.vocabulary), options, monitor)
        super().__init__(corpus, parts, options, monitor)
        self.started, self.notes = self.own.started, self.own.notes

    def _members(self, own: Model, base: Model) -> list[Member]:
        if (share := self.options.base_weight) is not None:
            return [Member(OWN, own, 1 - share), Member(BASE, base, share)]
        vocabulary = self.vocabulary if base is self.base.model else joined([base.vocabulary, own.vocabulary])
        drafts = _DRAFT if self.base.name != "model" else {}  # two textbook models stay checkable by hand
        share = _SLOW_SHARE if base.is_slow else _SHARE
        caches = [Member(f"cache-{order}", Cache(vocabulary, order), prior) for order, prior in drafts.items()]
        return [Member(OWN, own, 1 - share - sum(drafts.values())), Member(BASE, base, share), *caches]

    def _hear(self, stream: np.ndarray) -> list[_Heard]:
        others = Mixture(self._members(self.base.model, self.base.model)[1:], None, self.vocabulary)
        eos = self.corpus.vocabulary.eos
        passages = Passage(stream, True), Passage(head(stream, eos, len(stream) // _ALONE + 1))
        return [_Heard(each, others.hear(each._replace(stream=self.ids[each.stream]))) for each in passages]

    def _statements(self, own: Model, trained_on: np.ndarray, heard: _Heard) -> Statements:
        """To `own`, a word that it was not trained on is as foreign as any other of the base's."""
        vocabulary, stream = self.corpus.vocabulary, heard.passage.stream
        seen = _seen(self.corpus, trained_on)[stream]
        opinion = own.opinions(heard.passage._replace(stream=np.where(seen, stream, np.int32(vocabulary.unk))))
        opinion = opinion._replace(probabilities=opinion.probabilities * seen)
        return Mixture.statements_of(
            [opinion, *heard.opinions], [each.prior for each in self._members(own, self.base.model)]
        )

    def _on_validation_text(self) -> Iterator[Statements]:
        """For a network, which is trained once. The base speaks first, so that the network can fill the budget."""
        wanted, budget = self._wanted, self.options.budget
        if budget and self.base.model.is_slow:
            wanted = min(wanted, max(int(budget * _OF_BUDGET * _SLOW_RATE), _FEWEST_FOR_GATE))
        valid = sample(self.parts.valid, self.corpus.vocabulary.eos, wanted)
        for heard in self._hear(valid) if len(valid) else []:
            yield self._statements(self.own.on_training_part(), self.parts.train, heard)

    def _by_cross_validation(self) -> Iterator[Statements]:
        """For a kind that trains in a moment. The test part stays out, whether or not it is measured."""
        eos, parts = self.corpus.vocabulary.eos, split(self.corpus, forget=False)
        stream = sample(
            np.append(parts.train, parts.valid) if len(self.corpus.stream) < _FOR_GATE else parts.train, eos, _COUNTED
        )
        used = int(np.clip(_COUNTED // len(stream), 1, _FOLDS))
        folds = blocks(stream, eos, max(_FOLDS, len(stream) * used // self._wanted))
        folds = folds[len(folds) // used // 2 :: max(len(folds) // used, 1)][:used] if len(folds) > 1 else []
        for done, fold in enumerate(folds):
            self.monitor.report(message("Fitting the weights of your text and the base"), done / len(folds))
            rest = replace(self.corpus, stream=np.delete(stream, fold))
            own = self.kind(rest, unsplit(rest), self.options, Monitor()).final()
            for heard in self._hear(head(stream[fold], eos, 2 * self._wanted // len(folds))):
                yield self._statements(own, rest.stream, heard)

    @property
    def _wanted(self) -> int:
        return _FOR_SLOW_GATE if self.base.model.is_slow else _FOR_GATE

    @cached_property
    def _fitted(self) -> tuple[Gate | None, Fit]:
        if self.options.base_weight is not None:
            return None, Fit(self.options.base_weight, 0)
        self.monitor.report(message("Fitting the weights of your text and the base"))
        pieces = list(self._on_validation_text() if self.options.is_timed else self._by_cross_validation())
        if not pieces:
            self.notes.append(message("The text is one sentence, so the base’s weight keeps its default."))
            return None, Fit(_SLOW_SHARE if self.base.model.is_slow else _SHARE, 0)
        statements = Statements(*map(np.concatenate, zip(*pieces, strict=True)))
        gate = fit_gate(statements, self.options.seed, _CAUTION)
        share = gate.weights(statements.signals, statements.prior)[:, 1].mean()
        return gate, Fit(float(share), sum(len(piece.prior) for piece in pieces[::2]))

    def on_training_part(self) -> Based:
        gate, fit = self._fitted
        seen, base = _seen(self.corpus, self.parts.train), self.base
        kept = base.independent.copy()
        kept[base.model.vocabulary.ids_of(self.corpus.vocabulary)[seen]] = True
        members = self._members(self.own.on_training_part().keeping(seen), base.model.keeping(kept))
        return Based(Mixture(members, gate, members[-1].model.vocabulary if len(members) > 2 else None), fit)

    def test_part(self, model: Model) -> Split:
        return replace(self.parts, test=model.vocabulary.ids_of(self.corpus.vocabulary)[self.parts.test])

    def final(self) -> Based:
        gate, fit = self._fitted
        members, self.run = self._members(self.own.final(), self.base.model), self.own.run
        return Based(Mixture(members, gate, self.vocabulary), fit)


def _seen(corpus: Corpus, stream: np.ndarray) -> np.ndarray:
    seen = np.zeros(len(corpus.vocabulary), bool)
    seen[stream] = seen[corpus.vocabulary.markers] = True
    return seen

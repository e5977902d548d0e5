"""Any kind of model on a base. The weights are fitted on text that the person's own model has not seen."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import Split, blocks, head, sample, split, unsplit
from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import message
from nextword.models import kinds
from nextword.models.base import Model, Output, Passage
from nextword.models.cache import Cache
from nextword.models.general.endings import Endings, classes_of
from nextword.models.mixture.based import BASE, OWN, Fit, MixtureOnBase
from nextword.models.mixture.gate import Gate, GateBatch, fit_gate, normalised
from nextword.models.mixture.model import Member, Mixture, joined
from nextword.models.ngram.model import NgramModel
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.scoring.figures import perplexity_of
from nextword.training.trainers.base import Trainer
from nextword.training.trainers.bases import Base
from nextword.training.trainers.ngram import train_table

_FOLDS = 8
_COUNTED = 1_000_000  # tokens that all the folds together may count
FOR_GATE = 12_000  # tokens
_FEWEST_FOR_GATE = 250  # tokens of validation text; with fewer, a network holds out one fold
_ALONE = 4  # one token in so many is scored a second time, with each sentence alone
_TEST = 20_000  # tokens
PRIOR_STRENGTH = 3.0  # little text must not move a gate far
# Kneser-Ney's discounts, estimated on little text, can all but erase a phrase that it has twice. This keeps those.
_PHRASES = TrainingOptions(order=5, smoothing="witten-bell")
_SMALL = 100_000  # tokens: a larger text has no such part
_DRAFT = {"cache-1": 0.05, "cache-2": 0.04, "cache-3": 0.03}
_PRIORS = {
    "words": {OWN: 0.33, BASE: 0.15, "endings": 0.2, "phrases": 0.2, **_DRAFT},
    "characters": {OWN: 0.78, BASE: 0.1, **_DRAFT},
    "model": {OWN: 0.6, BASE: 0.4},  # no caches, so that two textbook models can be checked by hand
}


class ScoredPassage(NamedTuple):
    """A passage, in the corpus's ids, with the outputs of every part but the person's own."""

    passage: Passage
    outputs: list[Output]


class BasedTrainer(Trainer):
    def __init__(self, corpus: Corpus, parts: Split, options: TrainingOptions, monitor: Monitor, base: Base) -> None:
        """Words that the training part lacks are not yet `<unk>` in `parts`: the base may know them."""
        self.base = base
        self.kind = kinds.trainer_class(options.kind)
        self.vocabulary = joined([base.model.vocabulary, corpus.vocabulary])
        if base.name == "model":  # the person's spelling stands
            self.vocabulary = corpus.vocabulary.joined(base.model.vocabulary)
        self.ids = self.vocabulary.ids_of(corpus.vocabulary)
        eos = corpus.vocabulary.eos
        folds = blocks(parts.train, eos, _FOLDS)
        if options.is_timed and options.base_weight is None and len(parts.valid) < _FEWEST_FOR_GATE and len(folds) > 1:
            fold = folds[len(folds) // 2]
            parts = replace(parts, train=np.delete(parts.train, fold), valid=np.append(parts.valid, parts.train[fold]))
        parts = replace(parts, test=sample(parts.test, eos, _TEST))
        self.own: Trainer = self.kind(corpus, parts.as_trained(corpus.vocabulary), options, monitor)
        super().__init__(corpus, parts, options, monitor)
        self.started, self.notes = self.own.started, self.own.notes
        self.held_out_probabilities: list[np.ndarray] = []  # the fitted model's, of each passage that was scored

    def _priors(self) -> dict[str, float]:
        """Each part's weight before any fitting."""
        if self.base.like:
            return {member.name: member.prior for member in self.base.like.members}
        if (share := self.options.base_weight) is not None:
            return {OWN: 1 - share, BASE: share}
        if self.base.name == "model":
            priors = _PRIORS["model"]
        elif self.vocabulary.tokenizer.mode == "char":
            priors = _PRIORS["characters"]
        else:
            priors = _PRIORS["words"]
        if len(self.corpus.stream) > _SMALL:
            return {name: prior for name, prior in priors.items() if name != "phrases"}
        return priors

    def _part(self, name: str, base: Model, stream: np.ndarray) -> Model:
        """Build the part called `name`, which is any but the person's own. It may learn from `stream`."""
        if name == BASE:
            return base
        if name == "phrases":
            ids = self.ids if base is self.base.model else base.vocabulary.ids_of(self.corpus.vocabulary)
            return NgramModel(train_table(Corpus(base.vocabulary, ids[stream]), _PHRASES))
        if name != "endings":
            return Cache(base.vocabulary, int(name.removeprefix("cache-")))
        whole = self.base.model
        endings = Endings.fit(self.vocabulary, whole.distribution(()), self._classes, self.ids[stream])
        return endings if base is whole else endings.keeping(self._known_without_test)

    @cached_property
    def _classes(self) -> np.ndarray:
        return classes_of(self.vocabulary, self.base.model.distribution(()))

    def _mixture(self, own: Model, base: Model, stream: np.ndarray, vocabulary: Vocabulary | None) -> MixtureOnBase:
        gate, fit = self._fitted
        priors = self._priors().items()
        members = [
            Member(name, own if name == OWN else self._part(name, base, stream), prior) for name, prior in priors
        ]
        mixture = Mixture(members, gate, vocabulary)
        # A gate that was taken from another model may be for another network, with other features.
        if gate and len(gate.direct) != 1 + len(mixture.feature_names):
            mixture.gate = None
        return MixtureOnBase(mixture, fit)

    def _score_held_out(self, held_out: np.ndarray, trained_on: np.ndarray) -> list[ScoredPassage]:
        priors = [(name, prior) for name, prior in self._priors().items() if name != OWN]
        members = [Member(name, self._part(name, self.base.model, trained_on), prior) for name, prior in priors]
        others = Mixture(members, None, self.vocabulary)
        alone = len(held_out) // _ALONE + 1
        passages = Passage(held_out, True), Passage(head(held_out, self.corpus.vocabulary.eos, alone))
        return [
            ScoredPassage(each, others.part_outputs(each._replace(stream=self.ids[each.stream]))) for each in passages
        ]

    def _gate_batch(self, own: Model, trained_on: np.ndarray, scored: ScoredPassage) -> GateBatch:
        """To `own`, a word that it was not trained on is as foreign as any other of the base's."""
        stream = scored.passage.stream
        seen = _seen(self.corpus, trained_on)[stream]
        with_unknowns = np.where(seen, stream, np.int32(self.corpus.vocabulary.unk))
        output = own.target_outputs(scored.passage._replace(stream=with_unknowns))
        output = output._replace(probabilities=output.probabilities * seen)
        return Mixture.gate_batch_of([output, *scored.outputs], list(self._priors().values()))

    def _on_validation_text(self) -> Iterator[GateBatch]:
        """The gate's data for a network, which is trained once. The base scores first, so that the network can use the
        rest of the time budget.
        """
        valid = sample(self.parts.valid, self.corpus.vocabulary.eos, FOR_GATE)
        for scored in self._score_held_out(valid, self.parts.train) if len(valid) else []:
            yield self._gate_batch(self.own.on_training_part(), self.parts.train, scored)

    def _by_cross_validation(self) -> Iterator[GateBatch]:
        """The gate's data for a kind that trains in a moment. The test part stays out, even if it is not measured."""
        eos = self.corpus.vocabulary.eos
        parts = split(self.corpus, forget=False)
        available = np.append(parts.train, parts.valid) if len(self.corpus.stream) < FOR_GATE else parts.train
        stream = sample(available, eos, _COUNTED)
        used = int(np.clip(_COUNTED // len(stream), 1, _FOLDS))
        folds = blocks(stream, eos, max(_FOLDS, len(stream) * used // FOR_GATE))
        if len(folds) <= 1:
            return
        stride = len(folds) // used
        folds = folds[stride // 2 :: max(stride, 1)][:used]  # spread evenly over the text
        for done, fold in enumerate(folds):
            self.monitor.report(message("Fitting the weights of your text and the base"), done / len(folds))
            rest = replace(self.corpus, stream=np.delete(stream, fold))
            own = self.kind(rest, unsplit(rest), self.options, Monitor()).final()
            for scored in self._score_held_out(head(stream[fold], eos, 2 * FOR_GATE // len(folds)), rest.stream):
                yield self._gate_batch(own, rest.stream, scored)

    @cached_property
    def _fitted(self) -> tuple[Gate | None, Fit]:
        if self.base.like:
            return self.base.like.gate, self.base.like.fit
        if self.options.base_weight is not None:
            return None, Fit(self.options.base_weight, 0)
        self.monitor.report(message("Fitting the weights of your text and the base"))
        pieces = list(self._on_validation_text() if self.options.is_timed else self._by_cross_validation())
        if not pieces:
            self.notes.append(message("The text is one sentence, so the base’s weight keeps its default."))
            return None, Fit(self._share(normalised(np.array([list(self._priors().values())]))), 0)
        examples = GateBatch(*map(np.concatenate, zip(*pieces, strict=True)))
        gate = fit_gate(examples, self.options.seed, PRIOR_STRENGTH)
        self.held_out_probabilities = [(gate.weights(*each[:2]) * each.probabilities).sum(1) for each in pieces]
        share = self._share(gate.weights(examples.features, examples.prior))
        return gate, Fit(share, sum(len(piece.prior) for piece in pieces[::2]))

    def _share(self, weights: np.ndarray) -> float:
        """The mean weight of the parts that offer the base's words."""
        return float((weights @ [name in (BASE, "endings") for name in self._priors()]).mean())

    @cached_property
    def _known_without_test(self) -> np.ndarray:
        """A mask of the base's words that it would have even without the corpus's held-out text."""
        known = self.base.independent.copy()
        base_ids = self.base.model.vocabulary.ids_of(self.corpus.vocabulary)
        known[base_ids[_seen(self.corpus, self.parts.train)]] = True
        return known

    def on_training_part(self) -> MixtureOnBase:
        _ = self._fitted  # before a network takes the rest of the budget
        own = self.own.on_training_part().keeping(_seen(self.corpus, self.parts.train))
        base = self.base.model if self._known_without_test.all() else self.base.model.keeping(self._known_without_test)
        return self._mixture(own, base, self.parts.train, joined([base.vocabulary, own.vocabulary]))

    def test_part(self, model: Model) -> Split:
        return replace(self.parts, test=model.vocabulary.ids_of(self.corpus.vocabulary)[self.parts.test])

    def final(self) -> MixtureOnBase:
        _ = self._fitted
        own = self.own.final()
        self.run = self.own.run
        model = self._mixture(own, self.base.model, self.corpus.stream, self.vocabulary)
        if model.merges:
            model.fit = model.fit._replace(arpa_gap=self._arpa_gap())
        return model

    def _arpa_gap(self) -> float | None:
        """One table is exact only for the n-grams that it lists, so this needs a model that has not seen the text."""
        eos = self.corpus.vocabulary.eos
        parts = split(self.corpus, forget=False)
        if not len(parts.test):
            return None
        rest = replace(self.corpus, stream=sample(parts.train, eos, _COUNTED))
        own = self.kind(rest, unsplit(rest), self.options, Monitor()).final()
        mixture = self._mixture(own, self.base.model, rest.stream, self.vocabulary)
        test = self.ids[sample(parts.test, eos, _TEST)]
        exact, merged = (perplexity_of(each, test).perplexity for each in (mixture, mixture.as_one_table()))
        return merged / exact - 1 if exact and merged else None


def _seen(corpus: Corpus, stream: np.ndarray) -> np.ndarray:
    seen = np.zeros(len(corpus.vocabulary), bool)
    seen[stream] = seen[corpus.vocabulary.markers] = True
    return seen

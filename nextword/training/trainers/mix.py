"""`mix`: a network, an n-gram model, and caches of the words, pairs and triples of the text so far."""

import time
from functools import cached_property

import numpy as np

from nextword.corpus.split import sample
from nextword.interface.messages import message
from nextword.models.base import Passage
from nextword.models.mixture.gate import GateBatch, fit_gate
from nextword.models.mixture.mix import members_of
from nextword.models.mixture.model import Mixture
from nextword.models.neural.network import Network
from nextword.models.ngram.model import NgramModel
from nextword.training.trainers.network import NetworkTrainer
from nextword.training.trainers.ngram import notes_on, train_table

_GATE_SECONDS = 0.3
_GATE_TOKENS_A_SECOND = 350  # of the budget: scoring them takes a twentieth
_FEWEST_FOR_GATE, _MOST_FOR_GATE = 500, 60_000


class MixTrainer(NetworkTrainer):
    @cached_property
    def _fitted(self) -> Mixture:
        options, valid = self.options, self.parts.valid
        self.monitor.report(message("Counting n-grams"))
        began = time.monotonic()
        table = train_table(self.training_part, options, valid)
        recounting = time.monotonic() - began
        wanted = _GATE_TOKENS_A_SECOND * options.budget if options.budget else _MOST_FOR_GATE
        for_gate = sample(valid, self.corpus.vocabulary.eos, int(np.clip(wanted, _FEWEST_FOR_GATE, _MOST_FOR_GATE)))
        network = self.train_network(recounting + _GATE_SECONDS, tokens_to_score=2 * len(for_gate), mixed=True)
        mixture = Mixture(members_of(network, table))
        if not len(for_gate):
            return mixture
        self.monitor.report(message("Fitting the mixture’s weights"), 0.91)
        # By sentence and as a document: one gate serves both.
        both = (mixture.gate_batch(Passage(for_gate, document)) for document in (False, True))
        examples = GateBatch(*map(np.concatenate, zip(*both, strict=True)))
        return Mixture(mixture.members, fit_gate(examples, options.seed))

    def on_training_part(self) -> Mixture:
        return self._fitted

    def final(self) -> Mixture:
        gate = self._fitted.gate
        (network, ngram, *_) = (member.model for member in self._fitted.members)
        assert isinstance(network, Network) and isinstance(ngram, NgramModel)
        table = ngram.table
        if self.parts.train is not self.corpus.stream:
            del self._fitted, ngram, table  # so that two tables are never in memory together
            table = train_table(self.corpus, self.options)
        self.notes += notes_on(table)
        return Mixture(members_of(network, table), gate)

"""A model on `words` or `pretrained`. The word model is trained first; the text that it held out then fits two more
gates: one between it and the copy model, and one between those two and the transformer."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextword.corpus.split import sample
from nextword.interface.messages import message
from nextword.models.base import Passage
from nextword.models.mixture.based import BASE, Based, Fit
from nextword.models.mixture.gate import Gate, fit_gate
from nextword.models.mixture.model import Member, Mixture
from nextword.models.reader import Reader
from nextword.models.written.assembly import Assembly
from nextword.models.written.contract import Place, Scores
from nextword.models.written.copy import Copy
from nextword.models.written.mixture import TextMixture
from nextword.models.written.model import Additions, Written
from nextword.models.written.pretrained import Pretrained
from nextword.models.written.prompt import prompt_from
from nextword.models.written.text import OwnText, with_gaps
from nextword.results import HeldOut
from nextword.scoring.held_out import held_out_text
from nextword.training.trainers.based import FOR_GATE, PRIOR_STRENGTH, BasedTrainer, Heard
from nextword.training.trainers.bases import Base
from nextword.training.trainers.locating import Locator

_FOR_COPY, _FOR_TRANSFORMER = 3_000, 2_400  # tokens
_TRANSFORMER_TEST = 500  # tokens
_OF_BUDGET = 0.2  # the most that the transformer may take of a network's seconds
_TRANSFORMER_RATE = 300  # tokens a second
_FEWEST = 250  # tokens for the transformer, however short the budget


class _Trial(NamedTuple):
    """The tokens of a held-out passage that were found in the text, with what the new parts said of them."""

    found: list[int]  # in the passage
    places: list[Place]
    copy: Scores
    transformer: Scores | None  # of the first places


def bare(base: Base) -> Written:
    """With no text of a person's."""
    counted = Based(Mixture([Member(BASE, base.model, 1.0)]), Fit(1.0, 0))
    return Written(counted, Additions(OwnText.of("", counted.vocabulary), weights=base.weights))


class WrittenTrainer(BasedTrainer):
    @cached_property
    def _locator(self) -> Locator:
        return Locator(self.base.text + self.corpus.text, self.vocabulary)

    @cached_property
    def _text(self) -> OwnText:
        return OwnText.aligned(self._locator.places.text, self._locator.places.spans, self._locator.is_unknown)

    @cached_property
    def _written(self) -> str:
        return str(self._text)

    @cached_property
    def _copy(self) -> Copy:
        return Copy(self._text)

    @cached_property
    def _trials(self) -> list[_Trial]:
        return []

    def _hear(self, held_out: np.ndarray, trained_on: np.ndarray) -> list[Heard]:
        """The transformer speaks now too, before a network fills the budget."""
        heard = super()._hear(held_out, trained_on)
        spans, transformer = self._locator.spans_of(self.ids[held_out]), None
        copy = self._copy.without(self._text.within(spans))
        if self.base.weights and self.options.base_weight is None:
            prompt = prompt_from(with_gaps(self._written, spans))
            transformer = Pretrained(self.base.weights, self.base.words, prompt)
        self._trials.extend(self._trial(each.passage, copy, transformer) for each in heard)
        return heard

    def _trial(self, passage: Passage, copy: Copy, transformer: Pretrained | None) -> _Trial:
        options = self.options
        held_out = min(len(self.parts.valid if options.is_timed else self.corpus.stream), FOR_GATE)
        share = len(passage.stream) / max(held_out, 1)
        located = self._locator.places_of(self.ids[passage.stream], passage.document, int(_FOR_COPY * share) + 1)
        places = list(located.values())
        wanted = _FOR_TRANSFORMER
        if options.is_timed and options.budget:
            wanted = min(wanted, max(int(options.budget * _OF_BUDGET * _TRANSFORMER_RATE), _FEWEST))
        scores = transformer.score(places[: int(wanted * share) + 1]) if transformer else None
        return _Trial(list(located), places, copy.score(places), scores)

    def _additions(self, counted: Based, text: OwnText) -> Additions:
        unfitted = Additions(text, weights=self.base.weights, is_closed=self.base.is_closed)
        if isinstance(self.base.like, Written):
            return replace(self.base.like.additions, text=text, is_closed=self.base.is_closed)
        if self.options.base_weight is not None:
            return unfitted
        copy_gate, transformer_gate, fit = self._gates(counted)
        return replace(unfitted, copy_gate=copy_gate, transformer_gate=transformer_gate, transformer_fit=fit)

    def _gates(self, counted: Based) -> tuple[Gate | None, Gate | None, Fit | None]:
        model = Written(counted, Additions(self._text, weights=self.base.weights, transformer_fit=Fit(0.0, 0)))
        assembly = Assembly(model, Reader(model))
        tried = [pair for pair in zip(self._trials, self.held_out_probabilities, strict=True) if pair[0].places]
        if not tried or self.vocabulary.tokenizer.mode == "char":
            return None, None, Fit(float(assembly.whole.priors[-1]), 0) if self.base.weights else None
        ids = counted.vocabulary.ids_of(self.vocabulary)
        own = [
            (assembly.spelled.spelled(_translated(trial.places, ids), probabilities[trial.found]), trial.copy)
            for trial, probabilities in tried
        ]
        mixture = assembly.without_transformer
        mixture.gate = self._fit(mixture, own)
        if not self.base.weights:
            return mixture.gate, None, None
        both = [
            (_first(mixture.mixed(scores), len(trial.transformer.logs)), trial.transformer)
            for scores, (trial, _) in zip(own, tried, strict=True)
            if trial.transformer
        ]
        assembly.whole.gate = self._fit(assembly.whole, both)
        shares = assembly.whole.weights(_joined(both))[:, -1]
        return mixture.gate, assembly.whole.gate, Fit(float(shares.mean()), len(shares))

    def _fit(self, mixture: TextMixture, scores: list[tuple[Scores, Scores]]) -> Gate:
        return fit_gate(mixture.statements(_joined(scores)), self.options.seed, PRIOR_STRENGTH)

    def held_out(self) -> HeldOut:
        counted, test = self.on_training_part(), self.parts.test
        self.monitor.report(message("Measuring on held-out text"), 0.96)
        if not self.base.weights:  # the word model alone gives the figures
            additions = Additions(OwnText.of("", counted.vocabulary))
        else:
            unseen = with_gaps(self._locator.places.text, self._locator.spans_of(self.ids[test], everywhere=True))
            additions = self._additions(counted, OwnText.of(unseen, counted.vocabulary))
            test = sample(test, self.corpus.vocabulary.eos, _TRANSFORMER_TEST)
        prose = "\n".join(self._locator.sentences_of(self.ids[test]))
        return held_out_text(Written(counted, additions), prose, self.parts.repeats)

    def final(self) -> Written:
        counted = super().final()
        return Written(counted, self._additions(counted, self._text))


def _translated(places: list[Place], ids: np.ndarray) -> list[Place]:
    """Only the last tokens matter to a spelling."""
    return [
        place._replace(history=tuple(ids[list(place.history[-2:])].tolist()), token=int(ids[place.token]))
        for place in places
    ]


def _first(scores: Scores, count: int) -> Scores:
    return Scores(*(array[:count] for array in scores))


def _joined(scores: list[tuple[Scores, Scores]]) -> list[Scores]:
    """Each part's, over all the passages."""
    return [Scores(*map(np.concatenate, zip(*own, strict=True))) for own in zip(*scores, strict=True)]

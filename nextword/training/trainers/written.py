"""A model on `words` or `pretrained`. The word model is trained first. The text that it held out then fits a gate for
each part that is added: the copy model, the transformer, and what a message that is answered adds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextword.corpus.split import sample
from nextword.interface.messages import message
from nextword.models.base import Passage
from nextword.models.mixture.based import BASE, OWN, Fit, MixtureOnBase
from nextword.models.mixture.gate import Gate, fit_gate
from nextword.models.mixture.model import Member, Mixture
from nextword.models.reader import Reader
from nextword.models.transformer.subwords import subwords_of
from nextword.models.written import mixture
from nextword.models.written.assembly import Assembly, TrainedParts
from nextword.models.written.contract import Scores, Target
from nextword.models.written.copy import Copy
from nextword.models.written.mixture import TextMixture
from nextword.models.written.model import Additions, Written
from nextword.models.written.pretrained import Pretrained
from nextword.models.written.replies import Replies
from nextword.models.written.text import LONGEST, OwnText, Passages, with_gaps
from nextword.results import HeldOut
from nextword.scoring.held_out import held_out_text
from nextword.system import scope
from nextword.training.trainers.based import FOR_GATE, PRIOR_STRENGTH, BasedTrainer, ScoredPassage
from nextword.training.trainers.bases import Base
from nextword.training.trainers.locating import Locator
from nextword.training.trainers.preparing import MOST_STORED, Preparation, prepared

_FOR_COPY, _FOR_TRANSFORMER = 4_000, 2_400  # tokens
_TRANSFORMER_TEST = 500  # tokens
_OF_BUDGET = 0.1  # of a network's seconds: the most for scoring with the transformer, and as much for its datastore
_TRIED_A_SECOND, _STORED_A_SECOND = 400, 1_000  # tokens, and subwords
_FEWEST = 250  # tokens for the transformer, however short the budget
_FEWEST_EXAMPLES = 0.25  # of all: a passage with fewer before it would show the transformer at its worst


class _HeldOutScores(NamedTuple):
    """The held-out tokens of one passage of the text, with each new part's scores of them."""

    held_out: int  # the index of their text in `held_out_probabilities`
    found: list[int]  # their indices in that text
    targets: list[Target]
    copy: Scores
    transformer: Scores | None
    replying: list[Scores]  # of each part that a message which is answered adds; none if the passage answers none


def bare(base: Base) -> Written:
    """A model that is only the base, with no text of a person's."""
    counted = MixtureOnBase(Mixture([Member(BASE, base.model, 1.0)]), Fit(1.0, 0))
    return Written(counted, Additions(OwnText.empty(), weights=base.weights))


class WrittenTrainer(BasedTrainer):
    _texts_scored = 0

    @cached_property
    def _locator(self) -> Locator:
        writings = self.base.writings + self.corpus.writings(LONGEST)
        if self.base.is_closed or (self.options.min_count or 1) > 1:  # they would bring other words back
            writings = [each._replace(reply_to="") for each in writings]
        return Locator(Passages.of(writings, self.vocabulary.tokenizer), self.vocabulary)

    @cached_property
    def _text(self) -> OwnText:
        return OwnText.aligned(self._locator.passages, self._locator.targets.spans, self._locator.is_unknown)

    @cached_property
    def _replies(self) -> Replies:
        return Replies(Copy(self._text), self.base.words)

    @cached_property
    def _held_scores(self) -> list[_HeldOutScores]:
        return []

    def _within_budget(self, most: int, a_second: int) -> int:
        budget = self.options.budget if self.options.is_timed else None
        return min(most, max(int(budget * _OF_BUDGET * a_second), _FEWEST)) if budget else most

    @cached_property
    def _preparation(self) -> Preparation:
        if not self.base.weights or self.options.base_weight is not None:
            return Preparation([], None)
        # A text that is trained `like` another is scraps, in which no state is like a draft's.
        stored = 0 if self.base.like else self._within_budget(MOST_STORED, _STORED_A_SECOND)
        return prepared(self._text, subwords_of(self.base.weights), stored, self.monitor)

    def _score_held_out(self, held_out: np.ndarray, trained_on: np.ndarray) -> list[ScoredPassage]:
        """The new parts score the text now too, before a network's training uses up the time budget."""
        scored = super()._score_held_out(held_out, trained_on)
        hidden = self._text.within(self._locator.spans_of(self.ids[held_out]))
        copy = self._replies.copy.without(hidden)
        for each in scored:
            self._score_new_parts(each.passage, copy, hidden)
            self._texts_scored += 1
        return scored

    def _score_new_parts(self, passage: Passage, copy: Copy, hidden: np.ndarray) -> None:
        held_out = min(len(self.parts.valid if self.options.is_timed else self.corpus.stream), FOR_GATE)
        share = len(passage.stream) / max(held_out, 1)
        located = self._locator.targets_of(self.ids[passage.stream], passage.document, int(_FOR_COPY * share) + 1)
        room = int(self._within_budget(_FOR_TRANSFORMER, _TRIED_A_SECOND) * share) + 1
        for at, found in located.items():
            reply_to = self._text.replies[at] if passage.document else ""
            transformer = self._transformer_without(at) if room > 0 else None
            targets = list(found.values())[: room if transformer else None]
            transformer_scores = None
            if transformer:
                transformer_scores = transformer.answering(reply_to).score(targets)
                room -= len(targets)
            replying = self._replying(at, targets, hidden) if reply_to else []
            tried = list(found)[: len(targets)]
            self._held_scores.append(
                _HeldOutScores(self._texts_scored, tried, targets, copy.score(targets), transformer_scores, replying)
            )

    def _replying(self, passage: int, targets: list[Target], hidden: np.ndarray) -> list[Scores]:
        """The scores of the parts for a reply. The whole passage is hidden, or it would be its own best match."""
        unseen = hidden.copy()
        unseen[self._text.pieces_in(passage)] = True
        return [each.model.score(targets) for each in self._replies.members(self._text.replies[passage], unseen)]

    def _transformer_without(self, passage: int) -> Pretrained | None:
        """A transformer that has not seen `passage`, or None if too few examples would be left.

        If the passage is an example, the prompt is cut before it, since that much is in the KV cache already.
        """
        examples, datastore = self._preparation
        known = examples[: examples.index(passage)] if passage in examples else examples
        if not self.base.weights or not known or len(known) < _FEWEST_EXAMPLES * len(examples):
            return None
        writings = list(map(self._text.passage, known))
        others = datastore and datastore.without([passage])
        return Pretrained(self.base.weights, self.base.words, writings, scope.current.get(), others)

    def _additions(self, counted: MixtureOnBase, text: OwnText) -> Additions:
        examples, datastore = self._preparation
        unfitted = Additions(
            text, weights=self.base.weights, is_closed=self.base.is_closed, examples=examples, datastore=datastore
        )
        if isinstance(self.base.like, Written):
            like = self.base.like.additions
            return replace(
                unfitted,
                copy_gate=like.copy_gate,
                transformer_gate=like.transformer_gate,
                transformer_fit=like.transformer_fit,
            )
        return unfitted if self.options.base_weight is not None else self._with_gates(counted, unfitted)

    def _with_gates(self, counted: MixtureOnBase, unfitted: Additions) -> Additions:
        """Fit the gates from the inside out: each one mixes a further part with the mixture fitted before it."""
        model = Written(counted, replace(unfitted, text=self._text, transformer_fit=Fit(0.0, 0)))
        assembly = Assembly(model, TrainedParts(model, Reader(model)))
        plain = assembly.trained.without_transformer
        whole = assembly.whole
        held_scores = self._held_scores
        additions = replace(unfitted, transformer_fit=Fit(float(whole.priors[-1]), 0) if self.base.weights else None)
        if not held_scores or self.vocabulary.tokenizer.mode == "char":
            return additions

        ids = counted.vocabulary.ids_of(self.vocabulary)
        own = [(self._spelled(assembly, held, ids), held.copy) for held in held_scores]
        plain.gate = self._fit(plain, own)
        mixed = list(zip(held_scores, map(plain.mixed, own), strict=True))
        additions = replace(additions, copy_gate=plain.gate, plain_reply_gate=self._reply_gate(plain, mixed))

        with_transformer = [(held, (scores, held.transformer)) for held, scores in mixed if held.transformer]
        if not with_transformer:
            return additions
        both = [scores for _, scores in with_transformer]
        whole.gate = self._fit(whole, both)
        shares = whole.weights(_concatenated(both))[:, -1]
        return replace(
            additions,
            transformer_gate=whole.gate,
            transformer_fit=Fit(float(shares.mean()), len(shares)),
            reply_gate=self._reply_gate(whole, [(held, whole.mixed(scores)) for held, scores in with_transformer]),
        )

    def _spelled(self, assembly: Assembly, held: _HeldOutScores, ids: np.ndarray) -> Scores:
        probabilities = self.held_out_probabilities[held.held_out][held.found]
        return assembly.trained.spelled.spelled(_with_ids(held.targets, ids), probabilities)

    def _reply_gate(self, inner: TextMixture, mixed: list[tuple[_HeldOutScores, Scores]]) -> Gate | None:
        scores = [(own, *held.replying) for held, own in mixed if held.replying]
        outer = TextMixture([mixture.Member(OWN, inner, 1.0), *self._replies.members("")], None)
        return self._fit(outer, scores) if scores else None

    def _fit(self, mixture: TextMixture, scores: Sequence[Sequence[Scores]]) -> Gate:
        return fit_gate(mixture.gate_batch(_concatenated(scores)), self.options.seed, PRIOR_STRENGTH)

    def held_out(self) -> HeldOut:
        counted = self.on_training_part()
        test = self.parts.test
        self.monitor.report(message("Measuring on held-out text"), 0.96)
        if not self.base.weights:  # the word model alone gives the figures
            additions = Additions(OwnText.empty())
        else:
            passages = self._locator.passages
            spans = self._locator.spans_of(self.ids[test], everywhere=True)
            unseen = passages._replace(text=with_gaps(passages.text, spans))
            additions = self._additions(counted, OwnText.of(unseen, counted.vocabulary))
            if additions.datastore:
                additions = replace(additions, datastore=additions.datastore.without(self._locator.passages_of(spans)))
            test = sample(test, self.corpus.vocabulary.eos, _TRANSFORMER_TEST)
        prose = "\n".join(self._locator.sentences_of(self.ids[test]))
        return held_out_text(Written(counted, additions), prose, self.parts.repeats)

    def final(self) -> Written:
        counted = super().final()
        return Written(counted, self._additions(counted, self._text))


def _with_ids(targets: list[Target], ids: np.ndarray) -> list[Target]:
    """The targets in another vocabulary's `ids`. Only the last two tokens of a history matter to a spelling."""
    return [
        target._replace(history=tuple(ids[list(target.history[-2:])].tolist()), token=int(ids[target.token]))
        for target in targets
    ]


def _concatenated(scores: Sequence[Sequence[Scores]]) -> list[Scores]:
    """Each part's scores, over all the passages."""
    return [Scores(*map(np.concatenate, zip(*own, strict=True))) for own in zip(*scores, strict=True)]

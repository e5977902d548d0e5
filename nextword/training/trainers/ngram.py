"""Training an n-gram model: count, fit what needs held-out text, estimate, prune."""

from collections.abc import Callable
from functools import partial

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import sample, split
from nextword.interface.messages import Message, message
from nextword.models.ngram import tuning
from nextword.models.ngram.classes import induce
from nextword.models.ngram.counts import Grams, count
from nextword.models.ngram.estimation import estimate
from nextword.models.ngram.model import NgramModel
from nextword.models.ngram.prune import prune
from nextword.models.ngram.smoothers import SMOOTHERS, Given
from nextword.models.ngram.table import Table
from nextword.models.options import TrainingOptions
from nextword.training.trainers.base import Trainer

# For text too short to hold any out.
_DEFAULT_DELTA = 0.1
_DEFAULT_LAMBDA = 0.5


class NgramTrainer(Trainer):
    def on_training_part(self) -> NgramModel:
        return NgramModel(train_table(self.training_part, self.options, self.parts.valid))

    def final(self) -> NgramModel:
        given_valid = self.parts.valid if self.parts.valid_is_given else None
        self.monitor.report(message("Counting n-grams"), 0.55 if len(self.parts.test) else None)
        table = train_table(self.corpus, self.options, given_valid)
        self.notes += notes_on(table)
        return NgramModel(table)


def train_table(corpus: Corpus, options: TrainingOptions, valid: np.ndarray | None = None) -> Table:
    """Fit on all of `corpus`. Without `valid`, a smoother that needs held-out text sets some aside for that step."""
    orders = count(corpus.stream, corpus.vocabulary, options.effective_order)
    held_out_counts = partial(_held_out_counts, corpus, orders, valid)
    table = estimate(
        orders,
        corpus.vocabulary,
        options.smoothing,
        parameters(options, orders, corpus.vocabulary.size, held_out_counts),
    )
    return prune(table, orders, options.prune) if options.prune else table


def parameters(
    options: TrainingOptions, orders: list[Grams], V: int, held_out_counts: Callable[[], tuning.HeldOutCounts | None]
) -> Given:
    """The smoother's parameters: as given, else fitted, else the defaults for text too short to hold any out."""
    takes = SMOOTHERS[options.smoothing].options
    if "delta" in takes and options.delta is None:
        held_out = held_out_counts()
        return Given(V, delta=tuning.fit_delta(held_out, V) if held_out else _DEFAULT_DELTA, guessed=not held_out)
    if options.flat_lambdas:
        return Given(V, flat=options.given_flat_lambdas())
    if "lambdas" in takes and not options.lambdas:
        if held_out := held_out_counts():
            classes = induce(*orders[:2]) if options.tying == "class" and orders[1:] else None
            return Given(V, lambdas=tuning.fit_lambdas(held_out, V, options.tying, classes), word_classes=classes)
        return Given(V, lambdas=((_DEFAULT_LAMBDA,),) * options.effective_order, guessed=True)
    return Given(V, options.discount, options.delta or 1.0, options.given_lambdas())


def _held_out_counts(corpus: Corpus, orders: list[Grams], valid: np.ndarray | None) -> tuning.HeldOutCounts | None:
    eos = corpus.vocabulary.eos
    if valid is not None:
        if not len(valid):
            return None
        return tuning.gather(orders, corpus.vocabulary, sample(valid, eos, tuning.ENOUGH), valid[:0])
    parts = split(corpus, test=False)
    if not len(parts.valid):
        return None
    return tuning.gather_apart(orders, corpus, parts, sample(parts.valid, eos, tuning.ENOUGH))


def notes_on(table: Table) -> list[Message]:
    """Notes for the user on where the text was too small or too regular for the textbook's method."""
    fell_back = [str(order) for order, fitted in enumerate(table.fitted, 1) if fitted.get("fallback")]
    if not fell_back:
        if any(fitted.get("D") == 1 for fitted in table.fitted):
            return [message("The discount is 1, so an n-gram seen once gets no more than an unseen one. Try 0.75.")]
        return []
    if "delta" in table.fitted[0] or "lambdas" in table.fitted[0]:
        return [message("The text is too short to hold any out, so δ or λ keeps its default.")]
    discounts = "0.5 / 1 / 1.5" if any("D1" in fitted for fitted in table.fitted) else "0.5"
    return [
        message(
            "The counts at order %(orders)s give no usable discounts, so the fallback %(discounts)s is used there.",
            orders=", ".join(fell_back),
            discounts=discounts,
        )
    ]

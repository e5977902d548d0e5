"""Training an n-gram model: count, fit what needs held-out text, estimate, prune."""

from collections.abc import Callable
from functools import partial

import numpy as np

from webapp.lm.corpus import Corpus
from webapp.lm.ngram import tuning
from webapp.lm.ngram.counts import Grams, count
from webapp.lm.ngram.estimation import estimate
from webapp.lm.ngram.prune import prune
from webapp.lm.ngram.smoothers import SMOOTHERS, Given
from webapp.lm.ngram.table import NgramModel
from webapp.lm.options import TrainingOptions
from webapp.lm.split import sample, split
from webapp.messages import Message, message


def train_ngram(corpus: Corpus, options: TrainingOptions, valid: np.ndarray | None = None) -> NgramModel:
    """Fit on all of `corpus`. Without `valid`, a smoother that needs held-out text sets some aside for that step."""
    orders = count(corpus.stream, corpus.vocabulary, options.effective_order)
    evidence = partial(_evidence, corpus, orders, valid)
    model = estimate(orders, corpus.vocabulary, options.smoothing, settle(options, corpus.vocabulary.size, evidence))
    return prune(model, orders, options.prune) if options.prune else model


def settle(options: TrainingOptions, V: int, evidence: Callable[[], tuning.Evidence | None]) -> Given:
    """The smoother's parameters: as given, else fitted, else the defaults for text too short to hold any out."""
    takes = SMOOTHERS[options.smoothing].options
    if "delta" in takes and options.delta is None:
        held_out = evidence()
        return Given(V, delta=tuning.fit_delta(held_out, V) if held_out else 0.1, guessed=not held_out)
    if "lambdas" in takes and not options.lambdas:
        if held_out := evidence():
            return Given(V, lambdas=tuning.fit_lambdas(held_out, V, options.tying == "bucket"))
        return Given(V, lambdas=((0.5,),) * options.effective_order, guessed=True)
    return Given(V, options.discount, options.delta or 1.0, options.given_lambdas())


def _evidence(corpus: Corpus, orders: list[Grams], valid: np.ndarray | None) -> tuning.Evidence | None:
    eos = corpus.vocabulary.eos
    if valid is not None:
        return (
            tuning.gather(orders, corpus.vocabulary, sample(valid, eos, tuning.ENOUGH), valid[:0])
            if len(valid)
            else None
        )
    parts = split(corpus, test=False)
    return (
        tuning.gather_apart(orders, corpus, parts, sample(parts.valid, eos, tuning.ENOUGH))
        if len(parts.valid)
        else None
    )


def notes_on(model: NgramModel) -> list[Message]:
    """Where the text was too small or too regular for the textbook's method."""
    fell_back = [str(order) for order, fitted in enumerate(model.fitted, 1) if fitted.get("fallback")]
    if not fell_back:
        all_of_it = any(fitted.get("D") == 1 for fitted in model.fitted)
        return [
            message("The discount is 1, so an n-gram seen once gets no more than an unseen one. Try 0.75.")
        ] * all_of_it
    if "delta" in model.fitted[0] or "lambdas" in model.fitted[0]:
        return [message("The text is too short to hold any out, so δ or λ keeps its default.")]
    discounts = "0.5 / 1 / 1.5" if any("D1" in fitted for fitted in model.fitted) else "0.5"
    return [
        message(
            "The counts at order %(orders)s give no usable discounts, so the fallback %(discounts)s is used there.",
            orders=", ".join(fell_back),
            discounts=discounts,
        )
    ]

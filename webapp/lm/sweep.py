"""Many n-gram models from one count of the corpus."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from webapp.lm.corpus import Corpus
from webapp.lm.evaluation import perplexity_of
from webapp.lm.ngram import tuning
from webapp.lm.ngram.counts import count
from webapp.lm.ngram.estimation import estimate
from webapp.lm.ngram.smoothers import SMOOTHERS
from webapp.lm.ngram.table import NgramModel
from webapp.lm.ngram.training import settle
from webapp.lm.options import TrainingOptions
from webapp.lm.progress import Monitor
from webapp.lm.split import sample, split
from webapp.messages import Problem, message

ORDERS = 5
DELTAS = (1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


class Workbench:
    """The training part of a corpus, counted once. A model made here is the one that training would measure."""

    def __init__(self, corpus: Corpus, order: int = ORDERS) -> None:
        self.vocabulary, self.parts = corpus.vocabulary, split(corpus)
        self.orders = count(self.parts.train, self.vocabulary, order)

    @cached_property
    def evidence(self) -> tuning.Evidence | None:
        valid = sample(self.parts.valid, self.vocabulary.eos, tuning.ENOUGH)
        return tuning.gather(self.orders, self.vocabulary, valid, valid[:0]) if len(valid) else None

    def model(self, order: int, smoothing: str = "modified-kneser-ney", **options: Any) -> NgramModel:
        chosen = TrainingOptions(order=order, smoothing=smoothing, **options)
        given = settle(chosen, self.vocabulary.size, lambda: self.evidence and self.evidence.up_to(order))
        return estimate(self.orders[:order], self.vocabulary, smoothing, given)

    def counts_for(self, stream: np.ndarray) -> tuning.Evidence:
        return tuning.gather(self.orders, self.vocabulary, stream, stream[:0])


def sweep(corpus: Corpus, over: str, monitor: Monitor) -> Iterator[dict[str, Any]]:
    """Each point has its training `options`, its held-out figures and its size."""
    grid: list[dict[str, Any]]
    if over == "delta":
        grid = [{"order": order, "smoothing": "add-delta", "delta": delta} for order in (1, 2, 3) for delta in DELTAS]
    else:
        grid = [{"order": order, "smoothing": name} for name in SMOOTHERS for order in range(1, ORDERS + 1)]
    bench = Workbench(corpus, grid[-1]["order"])
    test = bench.parts.test
    if not len(test):
        raise Problem(
            "too_small", "A sweep needs held-out text, and this corpus is too small or too repetitive for that."
        )
    for done, options in enumerate(grid):
        monitor.report(message("Model %(number)s of %(count)s", number=done + 1, count=len(grid)), done / len(grid))
        model = bench.model(**options)
        figures = perplexity_of(model, test, model.probabilities(test))
        size = sum(array.nbytes for array in model.stored()[1].values())
        yield {"options": options, "ngrams": sum(len(level.keys) for level in model.levels), "bytes": size, **figures}

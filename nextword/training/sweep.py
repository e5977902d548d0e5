"""Many n-gram models from one count of the corpus."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import sample, split, unsplit
from nextword.interface.messages import Problem, message
from nextword.interface.options import Value
from nextword.models.ngram import tuning
from nextword.models.ngram.counts import count
from nextword.models.ngram.estimation import estimate
from nextword.models.ngram.model import NgramModel
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.results import Figures
from nextword.scoring.figures import perplexity_of
from nextword.training.trainers.ngram import parameters

ORDERS = 5
DELTAS = (1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


class Point(Figures, kw_only=True):
    """One model of a sweep: its training options, its held-out figures and its size."""

    options: dict[str, Value]
    ngrams: int
    bytes: int


class Workbench:
    """The training part of a corpus, counted once. A model made here is the one that training would measure."""

    def __init__(self, corpus: Corpus, order: int = ORDERS, *, whole: bool = False) -> None:
        """With `whole`, nothing is held out."""
        self.vocabulary = corpus.vocabulary
        self.parts = unsplit(corpus) if whole else split(corpus)
        self.orders = count(self.parts.train, self.vocabulary, order)

    @cached_property
    def held_out_counts(self) -> tuning.HeldOutCounts | None:
        valid = sample(self.parts.valid, self.vocabulary.eos, tuning.ENOUGH)
        return tuning.gather(self.orders, self.vocabulary, valid, valid[:0]) if len(valid) else None

    def model(self, order: int, smoothing: str = "modified-kneser-ney", **options: Any) -> NgramModel:
        chosen = TrainingOptions(order=order, smoothing=smoothing, **options)
        given = parameters(
            chosen,
            self.orders[:order],
            self.vocabulary.size,
            lambda: self.held_out_counts and self.held_out_counts.up_to(order),
        )
        return NgramModel(estimate(self.orders[:order], self.vocabulary, smoothing, given))

    def counts_for(self, stream: np.ndarray) -> tuning.HeldOutCounts:
        return tuning.gather(self.orders, self.vocabulary, stream, stream[:0])


def sweep(corpus: Corpus, over: str, monitor: Monitor) -> Iterator[Point]:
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
        figures = msgspec.structs.asdict(perplexity_of(model, test))
        levels = model.table.levels
        yield Point(
            **figures,
            options=options,
            ngrams=sum(len(each.keys) for each in levels),
            bytes=sum(each.bytes for each in levels),
        )

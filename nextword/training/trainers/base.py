"""The contract for training one kind of model."""

import time
from abc import ABC, abstractmethod
from dataclasses import replace

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import Split
from nextword.interface.messages import Message, message
from nextword.models.base import Model
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.results import HeldOut, Run
from nextword.scoring.held_out import held_out_figures


class Trainer(ABC):
    """`parts` is the corpus's split. Where nothing was held out, its training part is the corpus's own stream."""

    def __init__(self, corpus: Corpus, parts: Split, options: TrainingOptions, monitor: Monitor) -> None:
        self.corpus = corpus
        self.parts = parts
        self.options = options
        self.monitor = monitor
        self.training_part = replace(corpus, stream=parts.train)
        self.started = time.monotonic()  # when the budget began
        self.notes: list[Message] = []
        self.run: Run | None = None

    @abstractmethod
    def on_training_part(self) -> Model:
        """A model that has seen no held-out text, to be measured on that."""

    def held_out(self) -> HeldOut:
        """Measure the model from `on_training_part` on the test part."""
        model = self.on_training_part()
        progress = 0.96 if self.options.is_timed else 0.3
        self.monitor.report(message("Measuring on held-out text"), progress)
        return held_out_figures(model, self.test_part(model))

    def test_part(self, model: Model) -> Split:
        """The split, with its test text in the ids of the model that `on_training_part` gave."""
        return self.parts

    @abstractmethod
    def final(self) -> Model:
        """The model to keep. What is cheap to fit again is fitted on all the text."""

"""`nnlm`: a network of any architecture, within its budget."""

import time
from functools import cached_property
from importlib import import_module

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import Split
from nextword.interface.messages import message
from nextword.models import kinds
from nextword.models.base import Model
from nextword.models.neural.checks import Checks, known_perplexity, validation_sample
from nextword.models.neural.network import Network
from nextword.models.neural.recipe import work_of
from nextword.models.ngram.model import NgramModel
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.training.trainers.base import Trainer
from nextword.training.trainers.ngram import train_table

_LSTM_CORPUS = 4_500  # tokens: the least on which it has been measured ahead of `tuned`
_LSTM_FROM = 300_000  # tokens of training; with fewer, the LSTM is ahead only if they are half a pass
_MIXED_RECURRENCE = 2  # a check reads sentences side by side. A gate reads a document too, and each twice.
_RANKING = 4_000  # tokens that could be scored in the time that ranking the test sample takes


class NetworkTrainer(Trainer):
    def __init__(self, corpus: Corpus, parts: Split, options: TrainingOptions, monitor: Monitor) -> None:
        monitor.report(message("Loading PyTorch"))
        self.loop = import_module("nextword.models.neural.loop")  # before the budget begins
        super().__init__(corpus, parts, options, monitor)

    def train_network(self, seconds_after: float = 0.0, tokens_to_score: int = 0, *, mixed: bool = False) -> Network:
        """It leaves time for what comes after it."""
        vocabulary, parts, options = self.corpus.vocabulary, self.parts, self.options
        watched = validation_sample(vocabulary, parts.valid, options.budget)
        baseline = None
        if len(watched):
            baseline = known_perplexity(NgramModel(train_table(self.training_part, TrainingOptions())), watched)
        tokens_to_score += len(parts.test) + _RANKING if len(parts.test) else 0
        end = max(self.started + options.budget - seconds_after, time.monotonic()) if options.budget else None
        recipe = kinds.named(kinds.ARCHITECTURES[self._architecture()].recipe)(vocabulary, parts.train, options)
        if recipe.network.is_recurrent:
            tokens_to_score = round(tokens_to_score * (_MIXED_RECURRENCE if mixed else 1))
        checks = Checks(vocabulary, parts.train, watched)
        self.run = self.loop.run(recipe, checks, self.loop.Deadline(end, tokens_to_score), self.monitor, baseline)
        assert checks.best
        return checks.best

    def _architecture(self) -> str:
        if self.options.architecture != "auto":
            return self.options.architecture
        train = self.parts.train
        enough = len(train) >= _LSTM_CORPUS and work_of(train, self.options) >= min(len(train) / 2, _LSTM_FROM)
        return "lstm" if enough else "tuned"

    @cached_property
    def _network(self) -> Network:
        return self.train_network()

    def on_training_part(self) -> Model:
        return self._network

    def final(self) -> Model:
        return self._network

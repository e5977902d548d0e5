"""The contract for training one architecture: its size, its batches, its forward pass and its schedule."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import message
from nextword.models.neural.network import Network, Shape
from nextword.models.neural.operations import Operations, Tensor, Weights
from nextword.models.options import TrainingOptions
from nextword.system import memory
from nextword.system.container import Arrays

NOMINAL_SPEED = 20_000  # tokens a second on two cores: sizes follow from it, so they are the same on every machine
MOST_PASSES = 30  # a time budget ends early here, where more passes only overfit…
FEWEST_STEPS = 1_000  # …unless the text is so short that they are fewer steps than this
NEGATIVES = 1_024  # words drawn for the sampled softmax
_SMALL_VOCABULARY = 1_000  # has no class of rare words
_SHORTLISTS = ((4e5, 10_000), (2e6, 16_000), (math.inf, 20_000))  # up to this many tokens of training, so many words
_SHORTEST_PASS = 150  # steps: over fewer, weights would decay before the optimiser has found its way
_WARM_UP = 30  # steps


class Design(NamedTuple):
    shape: Shape
    batch: int  # targets in a step
    learning_rate: float


class Batch(NamedTuple):
    inputs: tuple[np.ndarray, ...]  # what `outputs` is given, as tensors
    targets: np.ndarray  # [B] classes


class Group(NamedTuple):
    """Weights that are updated alike."""

    names: list[str]
    rate: float = 1.0  # times the learning rate
    decays: bool = True
    rotated: bool = False  # matrices, whose steps are taken in the eigenbasis of their gradients


class Regularisation(NamedTuple):
    dropout: dict[str, float]  # by the place that the forward pass names
    decay: float  # the share of each weight lost in a step, at the full learning rate


def work_of(train: np.ndarray, options: TrainingOptions) -> float:
    """About how many tokens will be learned from."""
    return min(len(train) * (options.epochs or MOST_PASSES), (options.budget or math.inf) * NOMINAL_SPEED)


class Recipe(ABC):
    network: ClassVar[type[Network]]
    # The textbook's way is the full softmax in float32, with no class of rare words and no average of the weights.
    # Otherwise `outputs` gives a vector z, and the scores are b + Cz.
    by_the_textbook = False
    averaged_share = 0.05  # of the run: the weights that are kept are a mean over about so much of its end

    def __init__(self, vocabulary: Vocabulary, train: np.ndarray, options: TrainingOptions) -> None:
        self.vocabulary, self.train, self.options = vocabulary, train, options
        self.random = np.random.default_rng(options.seed)  # numpy's, so that a seed starts the same on every device
        self.work = work_of(train, options)
        self.classes, self.shares = _classes(vocabulary, train, self._shortlist())
        self.shape, batch, learning_rate = self.design(int(self.classes.max()) + 1)
        self.batch = min(batch, len(train))
        self.learning_rate = options.learning_rate or learning_rate
        self.steps_a_pass = math.ceil(len(train) / self.batch)
        by_the_clock = max(self.steps_a_pass * MOST_PASSES, FEWEST_STEPS)
        self.most_steps = self.steps_a_pass * options.epochs if options.epochs else by_the_clock
        memory.require(self.bytes_needed(), message("Lower embedding or hidden."))
        self.frequency = np.bincount(self.classes[train], minlength=self.shape.classes) + 0.1

    @abstractmethod
    def design(self, classes: int) -> Design:
        """From the options, and from `work`: about how many tokens will be learned from."""

    @abstractmethod
    def initial(self) -> Arrays: ...

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Without end."""

    @abstractmethod
    def outputs(self, w: Weights, ops: Operations, *inputs: Tensor) -> Tensor:
        """[B, D]; or by the textbook, the scores [B, V]."""

    def constants(self) -> tuple[np.ndarray, ...]:
        """What `composed` is given, as tensors."""
        return ()

    def composed(self, learned: Weights, ops: Operations, *constants: Tensor) -> Weights:
        """The network's weights, if what is learned are parts of them."""
        return learned

    @abstractmethod
    def groups(self) -> list[Group]: ...

    def regularisation(self, steps: float) -> Regularisation:
        """For a run of about so many steps."""
        return Regularisation({}, 0.0)

    def rate(self, step: int, done: float) -> float:
        """The share of the learning rate at a step, when the share `done` of the run is over."""
        return min(self.warming_up(step), 1 - done)

    def warming_up(self, step: int) -> float:
        return (step + 1) / min(_WARM_UP, self.most_steps / 10)

    def repeats(self, steps: float) -> float:
        """log₂ of the passes: the more often the text is seen, the more a network must be kept from memorising it."""
        return math.log2(min(max(steps / self.steps_a_pass, 1), MOST_PASSES))

    def decay(self, a_pass: float) -> float:
        """Weights are forgotten over a number of passes, not of steps, so a short text needs more in each step."""
        return a_pass / max(self.steps_a_pass, _SHORTEST_PASS)

    def built(self, weights: Arrays) -> Network:
        return self.network(self.vocabulary, self.shape, weights, self.classes, self.shares)

    def embedding_rows(self) -> np.ndarray:
        """Of each token of the training text."""
        return self.built({}).rows.astype(np.int32)[self.train]

    def normal(self, spreads: dict[str, float]) -> Arrays:
        """Weights with these standard deviations, and 0 for those not named."""
        sizes = self.network.sizes(self.shape).items()
        return {name: self.random.standard_normal(size, np.float32) * spreads.get(name, 0) for name, size in sizes}

    def bytes_needed(self) -> int:
        """Weights, gradients, two moments, a step, the average and the best checkpoint; then a batch's activations."""
        shape = self.shape
        weights = sum(map(math.prod, self.network.sizes(self.shape).values()))
        outputs = shape.classes if self.by_the_textbook else min(shape.classes, self.batch + NEGATIVES)
        activations = self.batch * (outputs + 3 * shape.hidden + min(shape.span, 32) * shape.embedding)
        return 5 * (8 * weights + 4 * activations)  # 4 bytes each, and room for torch itself

    def _shortlist(self) -> int | None:
        if self.by_the_textbook or len(self.vocabulary) <= _SMALL_VOCABULARY:
            return None
        return next(words for tokens, words in _SHORTLISTS if self.work < tokens)


def _classes(vocabulary: Vocabulary, train: np.ndarray, shortlist: int | None) -> tuple[np.ndarray, np.ndarray]:
    """With a shortlist, words beyond it or seen at most once share the last class. One unseen counts as half."""
    frequency = np.bincount(train, minlength=len(vocabulary))
    own = np.ones(len(vocabulary), bool)
    if shortlist:
        own = frequency > 1
        own[np.argsort(-frequency, kind="stable")[shortlist:]] = False
        own[vocabulary.eos] = True
    own[vocabulary.bos] = False
    weight = np.where(own, 1, np.maximum(frequency, 0.5))
    weight[vocabulary.bos] = 0
    classes = np.where(own, np.cumsum(own) - 1, own.sum()).astype(np.int32)
    classes[vocabulary.bos] = 0
    return classes, (weight / np.bincount(classes, weight)[classes]).astype(np.float32)

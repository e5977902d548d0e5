"""Size, schedule and regularisation, from the budget and the corpus."""

import math
from typing import NamedTuple

import numpy as np

from webapp import memory
from webapp.lm.neural.network import Shape
from webapp.lm.options import TrainingOptions
from webapp.lm.vocabulary import Vocabulary
from webapp.messages import message

NOMINAL_SPEED = 20_000  # tokens a second on two cores: sizes follow from it, so they are the same on every machine
MOST_PASSES = 30  # a time budget ends early here, where more passes only overfit…
FEWEST_STEPS = 1_000  # …unless the text is so short that they are fewer steps than this
NEGATIVES = 1_024  # words drawn for the sampled softmax
_SMALL_VOCABULARY = 1_000  # has no class of rare words
# Up to this many tokens of training: embedding size, hidden units, window.
_SIZES = ((2e5, 64, 128, 3), (9e5, 96, 256, 3), (2e6, 128, 320, 4), (6e6, 160, 512, 4), (math.inf, 192, 512, 4))


class Plan(NamedTuple):
    shape: Shape
    classes: np.ndarray  # for each word, its class
    shares: np.ndarray  # for each word, its share of its class
    batch: int
    learning_rate: float
    steps_a_pass: int
    most_steps: int


class Regularisation(NamedTuple):
    dropout: dict[str, float]
    decay: float  # the share of each weight lost in a step, at the full learning rate


def plan(vocabulary: Vocabulary, train: np.ndarray, options: TrainingOptions) -> Plan:
    tokens, is_tuned = len(train), options.architecture == "tuned"
    work = min(tokens * (options.epochs or MOST_PASSES), (options.budget or math.inf) * NOMINAL_SPEED)
    shortlist = (20_000 if work > 2e6 else 10_000) if is_tuned and len(vocabulary) > _SMALL_VOCABULARY else None
    classes, shares = _classes(vocabulary, train, shortlist)
    count = int(classes.max()) + 1
    if is_tuned:
        _, embedding, hidden, window = next(size for size in _SIZES if work < size[0])
        if vocabulary.is_alphabet:  # more tokens, and simpler ones
            embedding, window = embedding // 2, 8
        shape = Shape("tuned", count, options.embedding or embedding, options.hidden or hidden, window, 32)
        # A run that ends before it has seen much of the text twice gains from long steps.
        hurried = work < min(1.5 * tokens, 2e6)
        batch = (128 if work < 1e5 else 256 if work < 2e5 else 512 if work < 2e6 else 1024) * (1 + hurried)
        rate = 8e-3 if hurried else 4e-3
    else:
        window = options.effective_order - 1
        shape = Shape("bengio", count, options.embedding or 60, options.hidden or 50, window, window)
        batch, rate = 256, 3e-3
    batch = min(batch, tokens)
    _check_memory(shape, batch)
    steps_a_pass = math.ceil(tokens / batch)
    most_steps = steps_a_pass * options.epochs if options.epochs else max(steps_a_pass * MOST_PASSES, FEWEST_STEPS)
    return Plan(shape, classes, shares, batch, options.learning_rate or rate, steps_a_pass, most_steps)


def regularisation(plan: Plan, steps: float) -> Regularisation:
    """The more often the text is seen, the more the network must be kept from memorising it."""
    if plan.shape.architecture == "bengio":
        return Regularisation({}, 0.0)
    repeats = math.log2(min(max(steps / plan.steps_a_pass, 1), MOST_PASSES))
    dropout = {"input": 0.08 * repeats, "hidden": 0.09 * repeats, "output": 0.04 * repeats}
    # Weights are forgotten over a number of passes, not of steps, so a short text needs more decay in each step.
    # Past this bound, decay erases a faint cue, such as one distant word, faster than it is learned.
    return Regularisation(dropout, 0.55 / max(plan.steps_a_pass, 300))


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


def _check_memory(shape: Shape, batch: int) -> None:
    weights = sum(math.prod(size) for size in shape.sizes().values())
    outputs = shape.classes if shape.architecture == "bengio" else min(shape.classes, batch + NEGATIVES)
    # Weights, gradients, Adam's two moments, the average and the best checkpoint; then a batch's activations.
    needed = 4 * (7 * weights + 4 * batch * (outputs + 3 * shape.hidden + shape.span * shape.embedding))
    memory.require(1.25 * needed, message("Lower embedding or hidden."))  # with room for torch itself

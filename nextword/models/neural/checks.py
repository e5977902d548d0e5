"""Looking at a network while it trains: its perplexity on held-out text, its best checkpoint, and what it predicts."""

import math
import time

import numpy as np
from threadpoolctl import threadpool_limits

from nextword.corpus.split import sample
from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, Passage
from nextword.models.neural.network import Network
from nextword.models.ranking import top
from nextword.results import CurvePoint, Guess, Sample
from nextword.text.spacing import join

_FEWEST_TOKENS, _MOST_TOKENS = 300, 30_000
_TOKENS_A_SECOND = 50  # of the budget: all the checks then take about a twentieth of the run


def validation_sample(vocabulary: Vocabulary, valid: np.ndarray, budget: float | None) -> np.ndarray:
    return sample(valid, vocabulary.eos, int(np.clip(_TOKENS_A_SECOND * (budget or 60), _FEWEST_TOKENS, _MOST_TOKENS)))


def known_perplexity(model: Model, stream: np.ndarray) -> float:
    known = model.probabilities(Passage(stream))[stream != model.vocabulary.unk]
    return math.exp(min(-np.log(np.maximum(known, 1e-30)).mean(), 70))


class Checks:
    """`valid` may be empty. Then the last checkpoint is the one to keep."""

    def __init__(self, vocabulary: Vocabulary, train: np.ndarray, valid: np.ndarray) -> None:
        self.held_out = bool(len(valid))
        self.text = valid if self.held_out else sample(train, vocabulary.eos, _FEWEST_TOKENS)
        self.prompts = _prompts(vocabulary, valid) or _prompts(vocabulary, train)
        self.curve: list[CurvePoint] = []
        self.samples: list[Sample] = []
        self.best: Network | None = None
        self.lowest, self.seconds_a_token = math.inf, 0.0

    def take(self, network: Network, passes: float, losses: list[float]) -> float:
        """Returns its perplexity."""
        began = time.monotonic()
        with threadpool_limits(1, "blas"):  # numpy's threads would spin against torch's for some time after each call
            perplexity = known_perplexity(network, self.text)
            self.seconds_a_token = (time.monotonic() - began) / len(self.text)
            self.samples = [_sample(network, prompt) for prompt in self.prompts]
        if perplexity <= self.lowest or not self.held_out:
            self.best, self.lowest = network, perplexity
        self.curve.append(CurvePoint(passes, math.exp(np.mean(losses)), perplexity if self.held_out else None))
        return perplexity


def _prompts(vocabulary: Vocabulary, stream: np.ndarray) -> list[list[int]]:
    """The openings of three sentences."""
    stream = stream[:3000]
    sentences = [part.tolist() for part in np.split(stream, np.flatnonzero(stream == vocabulary.eos)[:-1] + 1)]
    length = 12 if vocabulary.tokenizer.mode == "char" else 4
    openings = [sentence[: min(length, len(sentence) - 2)] for sentence in sentences]
    plain = [each for each in openings if each and vocabulary.offered[each[-1]] and vocabulary.unk not in each]
    return plain[:: len(plain) // 3 or 1][:3]


def _sample(model: Model, prompt: list[int]) -> Sample:
    forms = model.vocabulary.forms
    distribution = model.distribution(model.state_after(prompt))
    guesses = [Guess(forms[word], float(distribution[word])) for word in top(distribution, 3)]
    return Sample(join(model.vocabulary.tokenizer, [forms[word] for word in prompt]), guesses)

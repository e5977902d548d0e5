"""The contract of a model of text as it is written, and of each of its parts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextword.models.scorers.contract import Start
from nextword.results import Part, Working


class Target(NamedTuple):
    """A token of a finished text that is to be scored, with its context."""

    context: str  # up to the end of the token before it
    written: str  # with the spaces before it; empty for `</s>`
    history: tuple[int, ...]  # the tokens of the context
    token: int
    opens_sentence: bool  # the context ends with a `</s>`


class Forecast(NamedTuple):
    """What a model says of the next word before any search: the search's starts, and what its mixture's gate needs."""

    starts: list[Start]
    features: np.ndarray  # the gate's input, which depends on the context alone
    prior_scale: float = 1.0  # multiplies the part's prior weight; 0 if it has nothing to say
    min_weight: float = 0.0  # the least weight that the part asks for, whatever the gate says


class Scores(NamedTuple):
    """A model's scores of some targets, with a row of gate inputs for each, as in `Forecast`."""

    logs: np.ndarray  # log₂ of each token's probability
    features: np.ndarray  # [targets, features]
    prior_scale: np.ndarray
    min_weight: np.ndarray


class TextModel(ABC):
    """A model of text as it is written, with its capitals and spaces. It forecasts to type, and scores to evaluate."""

    feature_count = 0

    @abstractmethod
    def forecast(self, context: str, typed: str) -> Forecast:
        """`context` and `typed` are as `split_typed` gives them."""

    @abstractmethod
    def score(self, targets: Sequence[Target]) -> Scores: ...

    @abstractmethod
    def explain(self, target: Target) -> Working: ...

    def parts(self, targets: Sequence[Target], name: str) -> list[list[Part]]:
        """For each of some targets with one context, this model's contribution: one part called `name`, or several."""
        return [[Part(name, 1.0, probability)] for probability in np.exp2(self.score(targets).logs).tolist()]

    def prepare(self, contexts: Sequence[str]) -> None:  # noqa: B027
        """A hint that these contexts will be forecast next, for a model that is quicker with a batch."""

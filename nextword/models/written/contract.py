"""The contract of a model of text as it is written, and of each of its parts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextword.models.scorers.contract import Start
from nextword.results import Part, Working


class Place(NamedTuple):
    """One token of a finished text."""

    context: str  # up to the end of the token before it
    written: str  # with the spaces before it; empty for `</s>`
    history: tuple[int, ...]  # the tokens of the context
    token: int
    opens_sentence: bool  # the context ends with a `</s>`


class Forecast(NamedTuple):
    """Of the next word."""

    starts: list[Start]
    features: np.ndarray  # what a gate is told, from the context alone
    trust: float = 1.0  # multiplies the part's weight; 0 if it has nothing to say
    least: float = 0.0  # its weight, whatever a gate says


class Scores(NamedTuple):
    """Of some places."""

    logs: np.ndarray  # log₂ of each token's probability
    features: np.ndarray  # [places, features]
    trust: np.ndarray
    least: np.ndarray


class TextModel(ABC):
    feature_count = 0

    @abstractmethod
    def forecast(self, context: str, typed: str) -> Forecast:
        """`context` and `typed` are as `split_typed` gives them."""

    @abstractmethod
    def score(self, places: Sequence[Place]) -> Scores: ...

    @abstractmethod
    def explain(self, place: Place) -> Working: ...

    def parts(self, places: Sequence[Place], name: str) -> list[list[Part]]:
        """What it gave each of some tokens that have one context: as one part of that `name`, or as several."""
        return [[Part(name, 1.0, probability)] for probability in np.exp2(self.score(places).logs).tolist()]

    def prepare(self, contexts: Sequence[str]) -> None:  # noqa: B027
        """These will be forecast next. A model that is quicker with a batch can start on them all."""

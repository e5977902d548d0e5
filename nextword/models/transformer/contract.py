"""What a transformer offers, whether it runs in this process or in the one that a server shares."""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nextword.interface.messages import Problem
from nextword.results import Weights

AWAY = "base_away"  # the code of a Problem that will pass


class Opening(IntEnum):
    """How a subword begins."""

    MARK = 0
    GLUED = 1  # with a letter, digit or clitic, and so goes on with the word before it, if there is one
    SPACED = 2  # with a space, or in a script that has none
    BREAK = 3  # with the end of a line or of the text


class Spellings(NamedTuple):
    first: np.ndarray  # the first subword of each text
    length: np.ndarray  # how many it has


class Transformer(ABC):
    @abstractmethod
    def weights(self) -> Weights: ...

    @abstractmethod
    def openings(self) -> np.ndarray:
        """The `Opening` of each subword."""

    @abstractmethod
    def spell(self, texts: list[str]) -> Spellings: ...

    @abstractmethod
    def after(self, texts: list[str]) -> np.ndarray:
        """[texts, subwords]: each text's next subword. Texts that extend one another are read once."""


def away() -> Problem:
    return Problem(AWAY, "The pretrained model is not running just now. Try again in a moment.")

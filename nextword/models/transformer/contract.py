"""What a transformer offers, whether it runs in this process or in the one that a server shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextword.interface.messages import Problem
from nextword.results import Weights

AWAY = "base_away"  # the code of a Problem that will pass

Ids = tuple[int, ...]
"""Subwords, from the start token on."""


class SharedPrompt(NamedTuple):
    """The start of all of one model's sequences. It is read once for all who use that model, whatever their scope."""

    name: str  # no other model's has it
    length: int  # subwords, with the start token


NO_PROMPT = SharedPrompt("", 0)


class Transformer(ABC):
    @abstractmethod
    def weights(self) -> Weights: ...

    @abstractmethod
    def subwords(self) -> list[bytes]:
        """The UTF-8 of each, which may be part of a character. A special one, such as the end of a text, has none."""

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> list[Ids]: ...

    @abstractmethod
    def after(self, sequences: Sequence[Ids], prompt: SharedPrompt = NO_PROMPT) -> np.ndarray:
        """[sequences, subwords]: the next subword's probabilities. What the sequences share is read once.

        Beyond `prompt`, only what was read in the caller's scope, and after the same prompt, saves any work.
        """


def away() -> Problem:
    return Problem(AWAY, "The pretrained model is not running just now. Try again in a moment.")

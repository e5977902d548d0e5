"""What a transformer offers, whether it runs in this process or in the one that a server shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from nextword.interface.messages import Problem
from nextword.results import Weights

AWAY = "base_away"  # the code of a Problem that will pass

Ids = tuple[int, ...]
"""A sequence of subword ids."""


class Prompt(msgspec.Struct, frozen=True, cache_hash=True):
    """What is read before all of one model's texts. It is read once for all who use that model, whatever their scope.

    Only prompts of one `owner` save one another any work: a guess at another's prompt must not be quick if it is right.
    """

    owner: str = ""
    packed: bytes = b""  # thousands of subwords go with every key, so they are one string

    @classmethod
    def of(cls, owner: str, subwords: Ids) -> "Prompt":
        return cls(owner, np.array(subwords, np.int32).tobytes())

    @property
    def subwords(self) -> Ids:
        return tuple(np.frombuffer(self.packed, np.int32).tolist())

    def __len__(self) -> int:
        return len(self.packed) // 4


NO_PROMPT = Prompt()


class Outputs(NamedTuple):
    probabilities: np.ndarray  # [sequences, subwords]
    states: np.ndarray  # [sequences, width]: the last layer's, from which those come


class Transformer(ABC):
    @abstractmethod
    def weights(self) -> Weights: ...

    @abstractmethod
    def subwords(self) -> list[bytes]:
        """Each subword's UTF-8, which may be part of a character. That of a special token is empty."""

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> list[Ids]:
        """The subwords of each text, beginning with the start token."""

    @abstractmethod
    def longest_prompt(self) -> int:
        """The most subwords that a prompt may have, which leaves room for a draft."""

    @abstractmethod
    def after(self, sequences: Sequence[Ids], prompt: Prompt = NO_PROMPT) -> Outputs:
        """The next subword's probabilities after `prompt` and each sequence, which is not empty.

        What the sequences share is read once. Only what was read in the caller's scope saves them any work.
        """

    @abstractmethod
    def states(self, sequence: Ids, prompt: Prompt = NO_PROMPT) -> np.ndarray:
        """[subwords, width]: the state after each subword of a sequence that fits in the context."""

    @abstractmethod
    def read_ahead(self, prompt: Prompt) -> int:
        """Start to read `prompt`, without waiting. Returns how many of its subwords are unread."""


def away() -> Problem:
    return Problem(AWAY, "The pretrained model is not running just now. Try again in a moment.")

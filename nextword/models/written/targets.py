"""A finished text as targets: each token with the text before it."""

import numpy as np

from nextword.models.written.contract import Target

_CONTEXT = 8_000  # characters: more than any part reads
_HISTORY = 1_000  # tokens: also more than any part reads


class Targets:
    def __init__(self, text: str, spans: np.ndarray, stream: np.ndarray, eos: int) -> None:
        self.text = text
        self.spans = spans  # [tokens, 2]: each token's start and end in the text
        self.stream = stream
        self.eos = eos

    def __len__(self) -> int:
        return len(self.stream)

    def at(self, at: int, first: int) -> Target:
        """Token `at`, in a context that starts with token `first`."""
        origin = int(self.spans[first, 0])
        end = int(self.spans[at - 1, 1]) if at > first else origin
        history = tuple(self.stream[max(first, at - _HISTORY) : at].tolist())
        return Target(
            context=self.text[max(origin, end - _CONTEXT) : end],
            written=self.text[end : self.spans[at, 1]],
            history=history,
            token=int(self.stream[at]),
            opens_sentence=history[-1:] == (self.eos,),
        )

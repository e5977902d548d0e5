"""A finished text as places: each token with the text before it."""

import numpy as np

from nextword.models.written.contract import Place

_CONTEXT = 8_000  # characters: more than any part reads
_HISTORY = 1_000  # tokens: the same


class Places:
    def __init__(self, text: str, spans: np.ndarray, stream: np.ndarray, eos: int) -> None:
        self.text, self.spans, self.stream, self.eos = text, spans, stream, eos

    def __len__(self) -> int:
        return len(self.stream)

    def at(self, at: int, first: int) -> Place:
        """Token `at`, in a context that starts with token `first`."""
        origin = int(self.spans[first, 0])
        end = int(self.spans[at - 1, 1]) if at > first else origin
        history = tuple(self.stream[max(first, at - _HISTORY) : at].tolist())
        return Place(
            context=self.text[max(origin, end - _CONTEXT) : end],
            written=self.text[end : self.spans[at, 1]],
            history=history,
            token=int(self.stream[at]),
            opens_sentence=history[-1:] == (self.eos,),
        )

"""The person's own text, as a model keeps it."""

from collections import defaultdict
from functools import cached_property
from itertools import count

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.system.container import Arrays, require
from nextword.text.pieces import GAP, pieces_of
from nextword.text.scripts import is_word
from nextword.text.spans import token_spans
from nextword.text.tokenizer import Tokenizer

LONGEST = 4_000_000  # characters: of more, the end is kept, so that a model still opens in a moment


class OwnText:
    """`types[pieces[i]]` is a piece, and `types[rests[i]]` is the text from there to the end of its token."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.pieces, self.rests = arrays["pieces"], arrays["rests"]

    @classmethod
    def of(cls, text: str, vocabulary: Vocabulary) -> "OwnText":
        """A token that the vocabulary lacks leaves a gap, so that a word which a model may not know is not here."""
        tokenizer = vocabulary.tokenizer
        text = kept_of(text, tokenizer)
        tokens = tokenizer.tokenize(text)
        return cls.aligned(text, token_spans(tokenizer, text, tokens), vocabulary.encode(tokens) == vocabulary.unk)

    @classmethod
    def aligned(cls, text: str, spans: np.ndarray, is_unknown: np.ndarray) -> "OwnText":
        text = with_gaps(text, spans[is_unknown])
        pieces = pieces_of(text)
        ends = np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        rests = list(pieces)
        if len(spans):
            starts, token_ends = spans[spans[:, 1].searchsorted(ends).clip(max=len(spans) - 1)].T
            for at in np.flatnonzero((starts < ends) & (ends < token_ends)).tolist():
                rests[at] += text[ends[at] : token_ends[at]]
        number: dict[str, int] = defaultdict(count().__next__)
        arrays = {
            name: np.fromiter(map(number.__getitem__, each), np.int32, len(each))
            for name, each in (("pieces", pieces), ("rests", rests))
        }
        return cls({**arrays, "types": np.frombuffer("\0".join(number).encode(errors="replace"), np.uint8)})

    def __len__(self) -> int:
        return len(self.pieces)

    def __str__(self) -> str:
        return "".join(map(self.types.__getitem__, self.pieces.tolist()))

    def within(self, spans: np.ndarray) -> np.ndarray:
        """Which pieces end inside one of `spans`, which are in order, or are the line break after one."""
        return spans.ravel().searchsorted(self._ends - 1) % 2 == 1

    @cached_property
    def _ends(self) -> np.ndarray:
        return np.array(list(map(len, self.types)))[self.pieces].cumsum()

    @cached_property
    def types(self) -> list[str]:
        return str(self.arrays["types"].data, "utf-8").split("\0")

    @cached_property
    def ids(self) -> dict[str, int]:
        return {text: at for at, text in enumerate(self.types)}

    @cached_property
    def breaks_line(self) -> np.ndarray:
        return np.array([text.endswith("\n") for text in self.types])

    @cached_property
    def is_glued_mark(self) -> np.ndarray:
        return np.array([not (text[:1].isspace() or is_word(text)) for text in self.types])

    def check(self) -> None:
        require(self.pieces.ndim == 1 and self.pieces.shape == self.rests.shape)
        for ids in (self.pieces, self.rests):
            require(ids.dtype == np.int32 and ((ids >= 0) & (ids < len(self.types))).all())


def kept_of(text: str, tokenizer: Tokenizer) -> str:
    """With a line break at each end, so that its first and last lines are like the others."""
    return "\n" + tokenizer.clean(text[-LONGEST:]).strip() + "\n" if text else ""


def with_gaps(text: str, spans: np.ndarray) -> str:
    """With a gap for each character of `spans`, so that the others keep their places."""
    parts, done = [], 0
    for start, end in spans.tolist():
        parts += [text[done:start], GAP * (end - start)]
        done = end
    return "".join([*parts, text[done:]])

"""The person's own text, as a model keeps it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.system.container import Arrays, require
from nextword.text.messages import Writing, pack_texts, unpack_texts
from nextword.text.pieces import GAP, pieces_of
from nextword.text.scripts import is_word
from nextword.text.spans import token_spans
from nextword.text.tokenizer import Tokenizer

LONGEST = 4_000_000  # characters: of more, the end is kept, so that a model still opens in a moment
_PASSAGE = 1_500  # characters: about as much of a draft as the transformer reads
_KEPT_OF_REPLY = 300  # characters
_BREAKS = [re.compile(pattern) for pattern in (r"\n+", r"[.!?] +|[。！？]", r" +")]  # the best kind first


class Passages(NamedTuple):
    """A text, cut into messages, and a long message into parts."""

    text: str
    starts: list[int]
    replies: list[str]  # what each answers

    @classmethod
    def of(cls, writings: Sequence[Writing], tokenizer: Tokenizer) -> "Passages":
        """The text gets a line break at each end, so that its first and last lines are like the others."""
        texts, starts, replies = [], [], []
        length = 1  # the line break at the start
        for text, reply_to in writings:
            text = tokenizer.clean(text[-LONGEST:])
            own_starts = [length + at for at in _passage_starts(text)] if text.strip() else []
            starts += own_starts
            if own_starts:  # only a message's first passage answers anything
                replies += [reply_to[:_KEPT_OF_REPLY]] + [""] * (len(own_starts) - 1)
            texts.append(text)
            length += len(text) + 1
        return cls("\n" + "\n".join(texts).rstrip() + "\n" if starts else "", starts, replies)


def _passage_starts(text: str) -> Iterator[int]:
    start = 0
    yield start
    while len(text) - start > _PASSAGE:
        start = _last_break(text, start + _PASSAGE // 3, start + _PASSAGE)
        yield start


def _last_break(text: str, earliest: int, latest: int) -> int:
    """The end of the last break of the best kind in that range, or `latest` if there is none."""
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(text, earliest, latest)]
        if ends:
            return ends[-1]
    return latest


class OwnText:
    """`types[pieces[i]]` is a piece, and `types[rests[i]]` is the text from there to the end of its token."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.pieces, self.rests = arrays["pieces"], arrays["rests"]
        self.starts = arrays.get("starts", np.zeros(1, np.int64))  # of its passages, in characters

    @classmethod
    def of(cls, passages: Passages, vocabulary: Vocabulary) -> "OwnText":
        """A token that the vocabulary lacks leaves a gap, so that a word which a model may not know is not here."""
        tokenizer = vocabulary.tokenizer
        tokens = tokenizer.tokenize(passages.text)
        spans = token_spans(tokenizer, passages.text, tokens)
        return cls.aligned(passages, spans, vocabulary.encode(tokens) == vocabulary.unk)

    @classmethod
    def as_written(cls, writings: Sequence[Writing], tokenizer: Tokenizer) -> "OwnText":
        """The writings whole, with no token replaced by a gap."""
        passages = Passages.of(writings, tokenizer)
        spans = token_spans(tokenizer, passages.text, tokenizer.tokenize(passages.text))
        return cls.aligned(passages, spans, np.zeros(len(spans), bool))

    @classmethod
    def empty(cls) -> "OwnText":
        return cls.aligned(Passages("", [], []), np.empty((0, 2), np.int64), np.empty(0, bool))

    @classmethod
    def aligned(cls, passages: Passages, spans: np.ndarray, is_unknown: np.ndarray) -> "OwnText":
        """From a text and its tokens' `spans`. The tokens that `is_unknown` marks become gaps."""
        text = with_gaps(passages.text, spans[is_unknown])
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
        arrays |= {"starts": np.array(passages.starts, np.int64), "replies": pack_texts(passages.replies)}
        return cls({**arrays, "types": pack_texts(number)})

    def __len__(self) -> int:
        return len(self.pieces)

    def __str__(self) -> str:
        return "".join(map(self.types.__getitem__, self.pieces.tolist()))

    @property
    def passages(self) -> Passages:
        return Passages(str(self), self.starts.tolist(), self.replies)

    @cached_property
    def replies(self) -> list[str]:
        return unpack_texts(self.arrays["replies"])[: len(self.starts)] if "replies" in self.arrays else [""]

    def pieces_in(self, passage: int) -> range:
        return range(*self._firsts[passage : passage + 2].tolist())

    @cached_property
    def _firsts(self) -> np.ndarray:
        return np.append(self._ends.searchsorted(self.starts, "right"), len(self))

    def passage(self, at: int) -> Writing:
        """Passage `at`. A text that was stored without passages is one long passage, of which this gives the end."""
        own = self.pieces_in(at)[-_PASSAGE:]
        pieces = self.pieces[own.start : own.stop].tolist()
        return Writing("".join(map(self.types.__getitem__, pieces)), self.replies[at])

    def writings(self) -> list[Writing]:
        """The text as messages again. A passage that ends inside a line is joined to the next."""
        text = str(self)
        starts = self.starts.tolist()
        firsts = [at for at, start in enumerate(starts) if not at or text[start - 1] == "\n"]
        bounds = pairwise([*(starts[at] for at in firsts), len(text)])
        texts = (text[start:end].removesuffix("\n") for start, end in bounds)
        return list(map(Writing, texts, (self.replies[at] for at in firsts)))

    def within(self, spans: np.ndarray) -> np.ndarray:
        """Which pieces end inside one of `spans`, which are in order, or are the line break after one."""
        return spans.ravel().searchsorted(self._ends - 1) % 2 == 1

    @cached_property
    def _ends(self) -> np.ndarray:
        return np.array(list(map(len, self.types)))[self.pieces].cumsum()

    @cached_property
    def types(self) -> list[str]:
        return unpack_texts(self.arrays["types"])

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
        require(self.starts.dtype == np.int64 and self.starts.shape == (len(self.replies),))
        require((np.diff(self.starts, prepend=-1) > 0).all() and (self.starts <= len(str(self))).all())
        for ids in (self.pieces, self.rests):
            require(ids.dtype == np.int32 and ((ids >= 0) & (ids < len(self.types))).all())


def with_gaps(text: str, spans: np.ndarray) -> str:
    """`text` with a gap for each character of `spans`, so that the other characters keep their offsets."""
    parts, done = [], 0
    for start, end in spans.tolist():
        parts += [text[done:start], GAP * (end - start)]
        done = end
    return "".join([*parts, text[done:]])

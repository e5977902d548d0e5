"""A text's scores as columns, so that a page of a long text costs no more than a page of a short one."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from nextword.evaluation.figures import Sums, listed, pooled, spelling_bits, zero_in
from nextword.interface.messages import Message
from nextword.results import Figures, FileRead, Score, SentenceScore, TokenScore
from nextword.system import container

ORDERINGS = ("perplexity", "position", "token_count", "unknown_count")
ALL = 2**62  # tokens
_FURTHEST = 1_000  # tokens that any model looks back
_AT_A_TIME = 2_000  # sentences


class About(msgspec.Struct):
    measure: str
    context_length: int
    figures: Figures  # of the whole text
    files: list[FileRead] = []
    skipped: list[Message] = []


@dataclass
class Scoresheet:
    about: About
    texts: list[str]  # one for each sentence
    types: list[str]  # normalised
    ids: np.ndarray  # for each token, its type; 0 ends a sentence
    probabilities: np.ndarray
    known: np.ndarray

    @cached_property
    def sums(self) -> Sums:
        starts = np.append(0, np.flatnonzero(self.ids == 0) + 1)[:-1]
        return Sums(self.probabilities, self.known, starts, self.about.measure != "score")

    def ordered(self, by: str, descending: bool) -> np.ndarray:
        sums = self.sums
        keys = dict(
            zip(ORDERINGS, (-sums.total / sums.tokens, sums.starts, sums.tokens, sums.tokens - sums.known), strict=True)
        )
        return np.argsort(-keys[by] if descending else keys[by], kind="stable")

    def score(self, *, summary: bool = False) -> Score:
        return Score(
            **msgspec.structs.asdict(self.about.figures), sentences=None if summary else list(self.sentences())
        )

    def sentences(self, which: Sequence[int] | None = None, most_tokens: int = ALL) -> Iterator[SentenceScore]:
        places, measure = np.asarray(range(len(self.texts)) if which is None else which, np.intp), self.about.measure
        for first in range(0, len(places), _AT_A_TIME):
            some = places[first : first + _AT_A_TIME]
            for at, start, *figures in zip(
                some.tolist(), self.sums.starts[some].tolist(), *self.sums.columns(some), strict=True
            ):
                sentence = SentenceScore(*figures, text=self.texts[at])
                sentence.measure = measure
                if sentence.log10 is None:
                    sentence.zero = self.figures(start, start + sentence.token_count).zero
                if most_tokens:
                    sentence.tokens = self._tokens(slice(start, start + min(sentence.token_count, most_tokens)))
                yield sentence

    def _tokens(self, part: slice) -> list[TokenScore]:
        types, entries = (
            self.types,
            zip(*(each[part].tolist() for each in (self.ids, self.probabilities, self.known)), strict=True),
        )
        if self.about.measure == "score":
            return [TokenScore(types[word], known, score=value) for word, value, known in entries]
        return [TokenScore(types[word], known, probability=value) for word, value, known in entries]

    def figures(self, start: int = 0, end: int = ALL) -> Figures:
        """Pooled over whole sentences, from token `start`. A zero is named as it was written."""
        part = slice(start, end)
        figures = pooled(self.probabilities[part], self.known[part], self.about.measure != "score")
        figures.zero = zero_in(self.probabilities[part], self.ids[part], self.types, self.about.context_length)
        return figures

    def bits_per_character(self) -> float | None:
        # Each run of spaces is one character, and so is the end of a sentence.
        characters = sum(len(" ".join(text.split())) + 1 for text in self.texts)
        bits = self.sums.bits(np.where(self.known, 0, spelling_bits(self.types)[self.ids]))
        return listed(bits.sum(keepdims=True) / characters)[0]

    def earlier(self, place: int) -> str:
        """The sentences before one, as far back as any model looks."""
        starts = self.sums.starts
        first = max(int(starts.searchsorted(starts[place] - _FURTHEST, "right")) - 1, 0)
        return "\n".join(self.texts[first:place])[-20_000:]

    def save(self, path: Path) -> None:
        packed = {name: np.frombuffer("\n".join(getattr(self, name)).encode(), np.uint8) for name in ("texts", "types")}
        arrays = {"ids": self.ids, "probabilities": self.probabilities, "known": self.known.view(np.uint8)}
        container.write(path, "scores", self.about, packed | arrays)


def load_scoresheet(path: Path, name: str) -> Scoresheet:
    description, arrays, _ = container.read(path, "scores", name=name)
    about = msgspec.convert(description, About)
    about.figures.measure = about.measure = sys.intern(about.measure)  # msgspec knows a default by its identity
    texts, types = (str(arrays[part].data, "utf-8").split("\n") for part in ("texts", "types"))
    return Scoresheet(about, texts, types, arrays["ids"], arrays["probabilities"], arrays["known"].view(bool))

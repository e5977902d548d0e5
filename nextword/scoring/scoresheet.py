"""A text's scores as columns, so that a page of a long text costs no more than a page of a short one."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from nextword.interface.messages import Message
from nextword.models.spelling import spelling_bits_of_lines
from nextword.results import Figures, FileRead, Score, SentenceScore, TokenScore
from nextword.scoring.figures import Sums, listed, log10, pooled, zero_in
from nextword.system import container

ORDERINGS = ("perplexity", "position", "token_count", "unknown_count")
ALL = 2**62  # tokens
_FURTHEST = 2_000  # tokens that any model looks back
_AT_A_TIME = 2_000  # sentences


class About(msgspec.Struct):
    measure: str
    context_length: int
    figures: Figures  # of the whole text
    files: list[FileRead] = []
    skipped: list[Message] = []
    ends: bool = True  # whether the end of a sentence counts as a token
    charges_spelling: bool = False  # whether an unknown word's probability includes that of its letters


class Layout(NamedTuple):
    """Where the tokens stand in the text."""

    spans: np.ndarray  # [tokens, 2], in code points of the text that was sent
    gaps: list[str]  # what stood before each sentence, as it was scored


@dataclass
class Scoresheet:
    about: About
    texts: list[str]  # one for each sentence
    types: list[str]  # normalised
    ids: np.ndarray  # for each token, its type; 0 ends a sentence
    probabilities: np.ndarray
    logs: np.ndarray  # to base 10
    known: np.ndarray
    find_layout: Callable[[], Layout | None]  # a summary never needs it

    @cached_property
    def layout(self) -> Layout | None:
        """None in a report of format 1."""
        return self.find_layout()

    @cached_property
    def sums(self) -> Sums:
        starts = np.append(0, np.flatnonzero(self.ids == 0) + 1)[:-1]
        return Sums(self.logs, self.known, starts, self.about.measure != "score", self._uncounted(slice(None)))

    def _uncounted(self, part: slice) -> np.ndarray | None:
        return None if self.about.ends else self.ids[part] == 0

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
        return chain.from_iterable(self._batches(which, most_tokens))

    def json(self, which: Sequence[int] | None = None) -> Iterator[bytes]:
        """What `score` answers, in pieces."""
        yield msgspec.json.encode(self.about.figures).removesuffix(b"}") + b',"sentences":['
        yield from with_commas(self.sentences_as_json(which))
        yield b"]}"

    def sentences_as_json(self, which: Sequence[int] | None = None) -> Iterator[bytes]:
        """Runs of a list's members."""
        return (msgspec.json.encode(batch)[1:-1] for batch in self._batches(which, ALL))

    def _batches(self, which: Sequence[int] | None, most_tokens: int) -> Iterator[list[SentenceScore]]:
        places = np.arange(len(self.texts)) if which is None else np.asarray(which, np.intp)
        for first in range(0, len(places), _AT_A_TIME):
            some = places[first : first + _AT_A_TIME]
            batch = []
            starts = self.sums.starts[some]
            columns = self.sums.columns(some)
            tokens = self._tokens(starts, np.minimum(self.sums.tokens[some], most_tokens))
            for at, start, own, *figures in zip(some.tolist(), starts.tolist(), tokens, *columns, strict=True):
                sentence = SentenceScore(*figures, measure=self.about.measure, text=self.texts[at], tokens=own or None)  # type: ignore[misc]
                if sentence.log10 is None:
                    sentence.zero = self.figures(start, start + sentence.token_count).zero
                batch.append(sentence)
            yield batch

    def _tokens(self, starts: np.ndarray, counts: np.ndarray) -> list[list[TokenScore]]:
        """Of some sentences."""
        ends = counts.cumsum()
        places = np.arange(ends[-1]) + np.repeat(starts - ends + counts, counts)
        tokens = map(self.types.__getitem__, self.ids[places].tolist())
        values = self.probabilities[places].tolist()
        nothing = repeat(None)
        spans = self.layout.spans[places].T.tolist() if self.layout else (nothing, nothing)
        if self.about.measure == "score":
            columns = (nothing, *spans, nothing, values)
        else:
            columns = (listed(0.0 - self.logs[places] * math.log2(10)), *spans, values)
        flat = list(map(TokenScore, tokens, self.known[places].tolist(), *columns))
        return [flat[start:end] for start, end in pairwise([0, *ends.tolist()])]

    def figures(self, start: int = 0, end: int = ALL) -> Figures:
        """Pooled over whole sentences, from token `start`. A zero is named as it was written."""
        part = slice(start, end)
        figures = pooled(self.logs[part], self.known[part], self.about.measure != "score", self._uncounted(part))
        figures.zero = zero_in(self.logs[part], self.ids[part], self.types, self.about.context_length)
        return figures

    def spelling_bits(self) -> np.ndarray:
        """For each token, what it costs beside its surprise."""
        if self.about.charges_spelling:
            return np.zeros(len(self.ids), np.int64)
        return np.where(self.known, 0, spelling_bits_of_lines("\n".join(self.types))[self.ids])

    def characters(self) -> np.ndarray:
        """Of each sentence. Each run of spaces is one character, and so is the end of a sentence."""
        return np.array([len(" ".join(text.split())) + 1 for text in self.texts])

    def bits_per_character(self) -> float | None:
        with np.errstate(invalid="ignore"):  # an empty text has no characters
            return listed(self.sums.bits(self.spelling_bits()).sum(keepdims=True) / self.characters().sum())[0]

    def earlier(self, place: int) -> str:
        """The text before a sentence, up to its first letter, as far back as any model looks."""
        starts = self.sums.starts
        first = max(int(starts.searchsorted(starts[place] - _FURTHEST, "right")) - 1, 0)
        gaps = self.layout.gaps[first + 1 : place + 1] if self.layout else repeat("\n")
        return "".join(map(str.__add__, self.texts[first:place], gaps))[-20_000:]

    def save(self, path: Path) -> None:
        arrays = {name: _packed(getattr(self, name), "\n") for name in ("texts", "types")}
        arrays |= {"ids": self.ids, "probabilities": self.probabilities, "logs": self.logs}
        arrays |= {"known": self.known.view(np.uint8)}
        if self.layout:
            arrays |= {"spans": self.layout.spans, "gaps": _packed(self.layout.gaps, "\0")}
        container.write(path, "scores", self.about, arrays)


def _packed(texts: list[str], joint: str) -> np.ndarray:
    return np.frombuffer(joint.join(texts).encode(), np.uint8)


def with_commas(pieces: Iterable[bytes]) -> Iterator[bytes]:
    return chain.from_iterable((b",", piece) if at else (piece,) for at, piece in enumerate(pieces))


def load_scoresheet(path: Path, name: str) -> Scoresheet:
    description, arrays, _ = container.read(path, "scores", name=name)
    about = msgspec.convert(description, About)
    about.figures.measure = about.measure = sys.intern(about.measure)  # msgspec knows a default by its identity
    texts, types = (str(arrays[part].data, "utf-8").split("\n") for part in ("texts", "types"))
    probabilities = arrays["probabilities"]
    known = arrays["known"].view(bool)
    logs = arrays["logs"] if "logs" in arrays else log10(probabilities)  # format 1 has neither these nor a layout

    def find_layout() -> Layout | None:
        return Layout(arrays["spans"], str(arrays["gaps"].data, "utf-8").split("\0")) if "spans" in arrays else None

    return Scoresheet(about, texts, types, arrays["ids"], probabilities, logs, known, find_layout)

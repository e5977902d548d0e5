"""A text's scores as columns, so that a page of a long text costs no more than a page of a short one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from webapp.lm import container
from webapp.lm.evaluation import log10, pooled
from webapp.lm.model import LONGEST_REACH
from webapp.text.tokenizer import BOS, EOS, UNK

ORDERINGS = ("perplexity", "position", "token_count", "unknown_count")
_BITS_A_BYTE = 8  # of an unknown word’s UTF-8, and of one more byte that ends it


@dataclass
class Scoresheet:
    about: dict[str, Any]  # `figures` for the whole text; the model's `measure` and `context_length`
    texts: list[str]  # one for each sentence
    types: list[str]  # normalised
    ids: np.ndarray  # for each token, its type; 0 ends a sentence
    probabilities: np.ndarray
    known: np.ndarray

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        ends, logs = np.flatnonzero(self.ids == 0) + 1, log10(self.probabilities)
        starts = np.append(0, ends)[:-1]
        sums = {"total": logs, "known_total": np.where(self.known, logs, 0), "known": self.known.astype(np.int64)}
        return {"start": starts, "end": ends, **{name: np.add.reduceat(sums[name], starts) for name in sums}}

    def ordered(self, by: str, descending: bool) -> np.ndarray:
        column, lengths = self.columns, self.columns["end"] - self.columns["start"]
        keys = dict(
            zip(
                ORDERINGS,
                (-column["total"] / lengths, column["start"], lengths, lengths - column["known"]),
                strict=True,
            )
        )
        return np.argsort(-keys[by] if descending else keys[by], kind="stable")

    def sentences(self, which: Sequence[int] | None = None, most_tokens: int = 2**62) -> Iterator[dict[str, Any]]:
        which = range(len(self.texts)) if which is None else which
        rows = zip(
            which, *(column.take(np.asarray(which, np.intp)).tolist() for column in self.columns.values()), strict=True
        )
        for at, start, end, total, known_total, known in rows:
            sentence = {"text": self.texts[at], **self._figures(start, end, total, known_total, known)}
            if most_tokens:
                sentence["tokens"] = self.tokens(start, min(end, start + most_tokens))
            yield sentence

    def figures_from(self, place: int) -> dict[str, Any]:
        """The pooled figures of one sentence and all after it."""
        total, known_total, known = (
            self.columns[name][place:].sum().item() for name in ("total", "known_total", "known")
        )
        start = len(self.ids) - int((self.columns["end"] - self.columns["start"])[place:].sum())
        return self._figures(start, len(self.ids), total, known_total, known)

    def _figures(self, start: int, end: int, total: float, known_total: float, known: int) -> dict[str, Any]:
        figures = pooled(total, end - start, known_total, known, self.about["measure"] != "score")
        return figures | self.zero(start, end) if total == -math.inf else figures

    def tokens(self, start: int, end: int) -> list[dict[str, Any]]:
        measure, types = self.about["measure"], self.types
        entries = zip(
            *(column[start:end].tolist() for column in (self.ids, self.probabilities, self.known)), strict=True
        )
        return [{"token": types[word], measure: value, "known": known} for word, value, known in entries]

    def bits_per_character(self) -> float | None:
        """What the text costs to write down: each token's surprise, and the spelling of each unknown one."""
        figures = self.about["figures"]
        if figures["perplexity"] is None:
            return None
        spelling = np.array([0 if token == UNK else _BITS_A_BYTE * (len(token.encode()) + 1) for token in self.types])
        bits = -figures["log10"] * math.log2(10) + int(spelling[self.ids[~self.known]].sum())
        # Each run of spaces is one character, and so is the end of a sentence.
        return bits / sum(len(" ".join(text.split())) + 1 for text in self.texts)

    def earlier(self, place: int) -> str:
        """The sentences before one, as far back as any model looks."""
        starts = self.columns["start"]
        first = max(int(starts.searchsorted(starts[place] - LONGEST_REACH, "right")) - 1, 0)
        return "\n".join(self.texts[first:place])[-20_000:]

    def zero(self, start: int, end: int) -> dict[str, Any]:
        """If any of these tokens has probability 0: how many do, and the first with its context."""
        zeros = start + np.flatnonzero(self.probabilities[start:end] == 0)
        if not len(zeros):
            return {}
        length = self.about["context_length"]
        *before, word = (self.types[word] for word in self.ids[max(zeros[0] - length, 0) : zeros[0] + 1])
        context = [BOS, *reversed(list(takewhile(EOS.__ne__, reversed(before))))]
        return {"zero": {"count": len(zeros), "ngram": [*context[len(context) - min(length, len(context)) :], word]}}

    def save(self, path: Path) -> None:
        packed = {name: np.frombuffer("\n".join(getattr(self, name)).encode(), np.uint8) for name in ("texts", "types")}
        arrays = {"ids": self.ids, "probabilities": self.probabilities, "known": self.known.view(np.uint8)}
        container.write(path, "scores", self.about, packed | arrays)


def load_scoresheet(path: Path, name: str) -> Scoresheet:
    about, arrays = container.read(path, "scores", name=name)
    about["figures"] |= {"measure": "score"} if about["measure"] == "score" else {}
    texts, types = (str(arrays[part].data, "utf-8").split("\n") for part in ("texts", "types"))
    return Scoresheet(about, texts, types, arrays["ids"], arrays["probabilities"], arrays["known"].view(bool))

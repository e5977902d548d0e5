"""A text's scores as columns, so that a page of a long text costs no more than a page of a short one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from webapp.lm import container
from webapp.lm.evaluation import log10, pooled
from webapp.lm.model import LONGEST_REACH
from webapp.text.tokenizer import BOS

ORDERINGS = ("perplexity", "position", "token_count", "unknown_count")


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

    def sentences(self, which: Sequence[int] | None = None, *, tokens: bool = True) -> Iterator[dict[str, Any]]:
        measure, types = self.about["measure"], self.types
        which = range(len(self.texts)) if which is None else which
        rows = zip(
            which, *(column.take(np.asarray(which, np.intp)).tolist() for column in self.columns.values()), strict=True
        )
        for at, start, end, total, known_total, known in rows:
            sentence = {"text": self.texts[at], **pooled(total, end - start, known_total, known, measure != "score")}
            if total == -math.inf:
                sentence["zero"] = self._zero(start, end)
            if tokens:
                entries = zip(
                    self.ids[start:end].tolist(),
                    self.probabilities[start:end].tolist(),
                    self.known[start:end].tolist(),
                    strict=True,
                )
                sentence["tokens"] = [
                    {"token": types[word], measure: value, "known": seen} for word, value, seen in entries
                ]
            yield sentence

    def earlier(self, place: int) -> str:
        """The sentences before one, as far back as any model looks."""
        starts = self.columns["start"]
        first = max(int(starts.searchsorted(starts[place] - LONGEST_REACH, "right")) - 1, 0)
        return "\n".join(self.texts[first:place])[-20_000:]

    def _zero(self, start: int, end: int) -> dict[str, Any]:
        zeros = np.flatnonzero(self.probabilities[start:end] == 0)
        words = [BOS, *(self.types[word] for word in self.ids[start : start + zeros[0] + 1])]
        return {"count": len(zeros), "ngram": words[-1 - self.about["context_length"] :]}

    def save(self, path: Path) -> None:
        packed = {name: np.frombuffer("\n".join(getattr(self, name)).encode(), np.uint8) for name in ("texts", "types")}
        arrays = {"ids": self.ids, "probabilities": self.probabilities, "known": self.known.view(np.uint8)}
        container.write(path, "scores", self.about, packed | arrays)


def load_scoresheet(path: Path, name: str) -> Scoresheet:
    about, arrays = container.read(path, "scores", verify=True, name=name)
    texts, types = (str(arrays[part].data, "utf-8").split("\n") for part in ("texts", "types"))
    return Scoresheet(about, texts, types, arrays["ids"], arrays["probabilities"], arrays["known"].view(bool))

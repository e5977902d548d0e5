"""The figures of many rows, as columns, to be stored, sorted and paged through."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from nextword.results import Row
from nextword.scoring.figures import listed
from nextword.system import container

_FIGURES = ("perplexity", "perplexity_known", "log10", "bits_per_character", "token_count", "unknown_count")
ORDERINGS = ("perplexity", "bits_per_character", "position", "token_count", "unknown_count")
_AT_A_TIME = 5_000  # rows


class _Told(msgspec.Struct, omit_defaults=True):
    """What a row has besides numbers."""

    text: str
    id: str | int | float | None | msgspec.UnsetType = msgspec.UNSET
    error: str | None = None


@dataclass
class Rowsheet:
    figures: np.ndarray  # [rows, _FIGURES]; NaN where there is none
    told: np.ndarray  # each row's `_Told`, as a line of JSON
    ends: np.ndarray  # of those lines
    faults: int

    @classmethod
    def of(cls, batches: Iterable[tuple[list[Row], list[str]]]) -> "Rowsheet":
        """From rows with their texts."""
        figures = [np.empty((0, len(_FIGURES)))]
        lines = bytearray()
        faults = 0
        for rows, texts in batches:
            figures.append(np.array([[getattr(row, name) for name in _FIGURES] for row in rows], np.float64))
            lines += msgspec.json.Encoder().encode_lines(
                [_Told(text, row.id, row.error) for row, text in zip(rows, texts, strict=True)]
            )
            faults += sum(bool(row.error) for row in rows)
        told = np.frombuffer(lines, np.uint8)
        return cls(np.concatenate(figures), told, np.flatnonzero(told == ord("\n")), faults)

    def __len__(self) -> int:
        return len(self.figures)

    def ordered(self, by: str, descending: bool) -> np.ndarray:
        """A row without the figure comes last either way."""
        keys = np.arange(len(self)) if by == "position" else self.figures[:, _FIGURES.index(by)]
        return np.argsort(-keys if descending else keys, kind="stable")

    def rows(self, places: Sequence[int] | np.ndarray) -> Iterator[tuple[Row, str]]:
        """With their texts."""
        decode = msgspec.json.Decoder(_Told).decode
        data = self.told.data
        for first in range(0, len(places), _AT_A_TIME):
            some = np.asarray(places[first : first + _AT_A_TIME])
            starts = np.where(some, self.ends[some - 1], 0).tolist()
            ends = self.ends[some].tolist()
            columns = [*map(listed, self.figures[some, :4].T), *self.figures[some, 4:].astype(int).T.tolist()]
            for at, start, end, figures in zip(some.tolist(), starts, ends, zip(*columns, strict=True), strict=True):
                told = decode(data[start:end])
                yield Row(at + 1, told.id, *figures, error=told.error), told.text  # type: ignore[misc]

    def save(self, path: Path) -> None:
        container.write(path, "rows", self.faults, {"figures": self.figures, "told": self.told, "ends": self.ends})


def load_rowsheet(path: Path, name: str) -> Rowsheet:
    faults, arrays, _ = container.read(path, "rows", name=name)
    return Rowsheet(arrays["figures"], arrays["told"], arrays["ends"], faults)

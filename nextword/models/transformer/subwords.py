"""A transformer's subwords and answers in sorted order, in which the subwords with one prefix are one range."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextword.models.transformer import finding
from nextword.models.transformer.contract import Ids, Prompt, Transformer
from nextword.models.transformer.datastore import Datastore
from nextword.results import Weights
from nextword.system import pace
from nextword.system.lru import LruCache
from nextword.system.scope import ScopedCache
from nextword.text.pieces import starts_word

_CLITIC = re.compile(r"['’][a-z]")
_CACHED_ANSWERS = 192  # answers, of 200 kB each: those of one word, for each of some dozen typists
_AT_A_TIME = 24  # sequences in one request


class Masks(NamedTuple):
    """For each kind of ending, a mask of the subwords that can come next."""

    after_word: np.ndarray  # when a word has ended: any that starts no letter, digit or 's
    after_line: np.ndarray  # when a sentence has ended without a stop: a line break, or the end of the text
    after_stop: np.ndarray  # when it has ended with one: those, or a space
    after_wide_stop: np.ndarray  # when it has ended with one that takes no space: anything but a mark


class Conditions(NamedTuple):
    """What one model's answers depend on, besides the draft."""

    prompt: Prompt
    datastore: Datastore | None = None


class Subwords:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        spelled = finding.holding(weights).subwords()
        self.ids = np.array(sorted(range(len(spelled)), key=spelled.__getitem__))  # rank in sorted order → id
        self.ranks = np.argsort(self.ids)  # id → rank
        self.texts = [spelled[subword] for subword in self.ids.tolist()]
        decoded = [text.decode(errors="replace") for text in self.texts]
        goes_on = np.array([starts_word(text) or bool(_CLITIC.match(text)) for text in decoded])
        breaks = np.array([text.lstrip(" ")[:1] in ("\n", "\r") or not text for text in decoded])
        spaces = breaks | np.array([text[:1].isspace() for text in decoded])
        letters = np.array([text[:1].isalnum() or text[:1] == "\ufffd" for text in decoded])  # or part of one
        self.masks = Masks(*(mask.astype(np.float32) for mask in (~goes_on, breaks, spaces, spaces | letters)))
        # A curly apostrophe is a subword of its own, and most often is inside a word.
        self.inside_word = np.flatnonzero(goes_on | np.array([text == "’" for text in decoded]))
        self._answers: ScopedCache[np.ndarray] = ScopedCache(_CACHED_ANSWERS)

    def starting_with(self, prefix: bytes) -> slice:
        """The ranks of the subwords that start with `prefix`."""
        start = bisect_left(self.texts, prefix)
        return slice(start, bisect_left(self.texts, prefix + b"\xff\xff", start))

    def beginnings_of(self, text: bytes) -> list[int]:
        """The ranks of the subwords that are proper prefixes of `text`."""
        ranks = []
        for length in range(1, len(text)):
            beginning = text[:length]
            rank = bisect_left(self.texts, beginning)
            if self.texts[rank : rank + 1] == [beginning]:
                ranks.append(rank)
        return ranks

    @property
    def transformer(self) -> Transformer:
        return finding.holding(self.weights)

    @cached_property
    def start(self) -> Ids:
        return self.transformer.encode([""])[0]

    def encode(self, texts: Sequence[str]) -> list[Ids]:
        """The ids of each text, without the start token.

        Final line breaks are encoded as they are before a word: at the very end of a text, two would become one
        subword.
        """
        encoded = self.transformer.encode([text + "x" if text.endswith("\n") else text for text in texts])
        return [ids[1:-1] if text.endswith("\n") else ids[1:] for text, ids in zip(texts, encoded, strict=True)]

    def after(self, sequences: Sequence[Ids], conditions: Conditions) -> list[np.ndarray]:
        """The next subword's probabilities after each sequence, by rank. They are cached: copy before changing."""
        prompt, datastore = conditions
        model = prompt, datastore and datastore.serial
        rows = {sequence: self._answers.get((model, sequence)) for sequence in sequences}
        missing = [sequence for sequence, row in rows.items() if row is None]
        for first in range(0, len(missing), _AT_A_TIME):
            pace.current.get().check()
            batch = missing[first : first + _AT_A_TIME]
            for sequence, row, state in zip(batch, *self.transformer.after(batch, prompt), strict=True):
                if datastore and datastore.fits(len(row), len(state)):
                    row = datastore.mixed(row, state)
                rows[sequence] = self._answers.put((model, sequence), row.take(self.ids))
        return [row for row in map(rows.get, sequences) if row is not None]


_shared: LruCache[Subwords] = LruCache(8)  # one for each language's transformer


def subwords_of(weights: Weights) -> Subwords:
    return _shared.get(weights.digest) or _shared.put(weights.digest, Subwords(weights))

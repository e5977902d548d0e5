"""Finding held-out sentences, which are only ids, in the text as it was written."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.written.contract import Target
from nextword.models.written.targets import Targets
from nextword.models.written.text import Passages
from nextword.text.spacing import join
from nextword.text.spans import token_spans


class Locator:
    def __init__(self, passages: Passages, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.passages = passages
        tokenizer = vocabulary.tokenizer
        text = passages.text
        tokens = tokenizer.tokenize(text)
        stream = vocabulary.encode(tokens)
        self.targets = Targets(text, token_spans(tokenizer, text, tokens), stream, vocabulary.eos)
        self.is_unknown = stream == vocabulary.unk
        self._starts: dict[bytes, list[int]] = defaultdict(list)  # a sentence's ids → wherever it stands
        for start, end in self._sentences(stream):
            self._starts[stream[start:end].tobytes()].append(start)

    def _sentences(self, stream: np.ndarray) -> Iterator[tuple[int, int]]:
        return pairwise([0, *(np.flatnonzero(stream == self.vocabulary.eos) + 1).tolist()])

    def _located(self, stream: np.ndarray) -> Iterator[tuple[int, int, list[int]]]:
        """Each sentence's start and end in `stream`, and its starts in the text: the nearest to the last one first."""
        expected = 0
        for start, end in self._sentences(stream):
            starts = self._starts.get(stream[start:end].tobytes(), [])
            if starts:
                nearest = int(np.abs(np.subtract(starts, expected)).argmin()) if len(starts) > 1 else 0
                starts = starts[nearest:] + starts[:nearest]
                expected = starts[0] + end - start
            yield start, end, starts

    def spans_of(self, stream: np.ndarray, *, everywhere: bool = False) -> np.ndarray:
        """The spans of the sentences of `stream`, in the text's order. `everywhere` includes each one's repeats."""
        spans = self.targets.spans
        found = {
            (int(spans[at, 0]), int(spans[at + end - start - 1, 1]))
            for start, end, starts in self._located(stream)
            for at in (starts if everywhere else starts[:1])
        }
        return np.array(sorted(found), np.int64).reshape(-1, 2)

    def passages_of(self, spans: np.ndarray) -> list[int]:
        """The passages in which any of `spans` starts or ends."""
        return np.unique(np.searchsorted(self.passages.starts, spans - [0, 1], "right") - 1).tolist()

    def targets_of(self, stream: np.ndarray, document: bool, most: int) -> dict[int, dict[int, Target]]:
        """At most `most` targets, by passage and index in `stream`. A `document`'s context starts at its passage."""
        targets: dict[int, dict[int, Target]] = defaultdict(dict)
        token_starts = self.targets.spans[:, 0]
        for start, end, starts in self._located(stream):
            for at in starts[:1] if most else ():
                passage = bisect_right(self.passages.starts, token_starts[at]) - 1
                first = bisect_left(token_starts, self.passages.starts[passage], hi=at) if document else at
                count = min(end - start, most)
                targets[passage] |= {start + offset: self.targets.at(at + offset, first) for offset in range(count)}
                most -= count
        return targets

    def sentences_of(self, stream: np.ndarray) -> Iterator[str]:
        """The sentences of `stream` as they were written or, if the text lacks one, in its words' usual spelling."""
        text, spans, vocabulary = self.targets.text, self.targets.spans, self.vocabulary
        for start, end, starts in self._located(stream):
            if starts:
                yield text[spans[starts[0], 0] : spans[starts[0] + end - start - 1, 1]]
            else:
                ids = stream[start : end - 1].tolist()
                forms = [vocabulary.shown(token, ids[max(at - 2, 0) : at]) for at, token in enumerate(ids)]
                yield join(vocabulary.tokenizer, forms)

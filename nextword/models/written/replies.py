"""What the message that is being answered adds to a model: its words, and the person's replies to similar ones."""

from functools import cached_property

import numpy as np

from nextword.models.general.words import Words
from nextword.models.written.copy import Copy
from nextword.models.written.mentions import Mentions
from nextword.models.written.mixture import Member
from nextword.models.written.text import OwnText
from nextword.text.messages import Writing

FEATURE_COUNT = 2 * Copy.feature_count
_GRAM = 6  # bytes: about a word of English, or two Chinese characters
_INDEXED = 400_000  # bytes of the latest messages that were answered, so that a model's first key is quick
_SIMILAR = 40  # messages
_EMPHASIS = 2  # a reply weighs by its message's similarity, to this power
_MENTIONS = 0.03  # the prior weight of the message's words


class Replies:
    def __init__(self, copy: Copy, words: Words) -> None:
        self.copy, self.words = copy, words

    def members(self, reply_to: str, hidden: np.ndarray | None = None) -> list[Member]:
        """The three parts for a reply: copying from similar replies, copying from the message, and its words.

        `hidden` marks pieces of the person's text that must not be copied.
        """
        echo = Copy(OwnText.as_written([Writing(reply_to)], self.words.vocabulary.tokenizer), claims_min_weight=False)
        passages, weights = self._most_similar(reply_to)
        return [
            Member("similar", self.copy.among(passages, weights, hidden), 1.0),
            Member("echo", echo, 1.0),
            Member("mentions", Mentions(reply_to, self.words), _MENTIONS),
        ]

    def _most_similar(self, reply_to: str) -> tuple[np.ndarray, np.ndarray]:
        """Passages and their weights, by the cosine of TF-IDF between what they answered and `reply_to`."""
        grams, passages, weights, norms = self._index
        asked = np.unique(_grams(reply_to.casefold().encode(errors="replace")))
        ranges = zip(grams.searchsorted(asked).tolist(), grams.searchsorted(asked, "right").tolist(), strict=True)
        found = np.concatenate([np.empty(0, np.intp), *(np.arange(*each) for each in ranges)])
        similarities = np.bincount(passages[found], weights[found], len(norms)) / norms
        best = np.argsort(-similarities, kind="stable")[:_SIMILAR]
        best = best[similarities[best] > 0]
        return best, (similarities[best] / similarities.max(initial=1e-9)) ** _EMPHASIS

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """An inverted index: sorted (n-gram, passage) pairs as two arrays, their squared IDF, and passage norms."""
        replies = self.copy.text.replies
        data = "\0".join(replies).casefold().encode()[-_INDEXED:]
        is_end = np.frombuffer(data, np.uint8) == 0
        passages = len(replies) - 1 - is_end.sum() + is_end.cumsum()
        grams = _grams(data)
        is_whole = ~is_end[: len(grams)] & (passages[: len(grams)] == passages[_GRAM - 1 :])
        pairs = np.unique(grams[is_whole] << 32 | passages[: len(grams)][is_whole])
        grams, passages = pairs >> 32, pairs & 0xFFFFFFFF
        counts = np.unique(grams, return_counts=True)[1]
        weights = np.log((len(np.unique(passages)) + 1) / counts).repeat(counts) ** 2
        norms = np.sqrt(np.bincount(passages, weights, len(replies))) + 1e-9
        return grams, passages, weights, norms


def _grams(data: bytes) -> np.ndarray:
    """A 31-bit hash of each n-gram of `_GRAM` bytes."""
    codes = np.frombuffer(data, np.uint8).astype(np.int64)
    hashes = np.zeros(max(len(codes) - _GRAM + 1, 0), np.int64)
    for offset in range(_GRAM):
        hashes = (hashes * 1_000_003 + codes[offset : offset + len(hashes)]) & 0x7FFFFFFF
    return hashes

"""Counting. Each distinct k-gram gets an id by sorting the pair (id of its first k−1 tokens, last token)."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import message
from nextword.system import memory
from nextword.system.parallel import in_parallel, release_freed_memory

WORD_BITS = 32  # a key is context << 32 | word
_PIECE = 1 << 16  # tokens sorted at a time, which keeps the work in the processor's cache
_LARGE = 3_000_000  # tokens: above this, freed memory is given back to the system between orders
_NOTHING = np.empty(0, np.int32)
_EXACT_UP_TO = 100_000  # tokens: a model this small keeps float64, for those who check it by hand


@dataclass(frozen=True)
class Grams:
    """The n-grams of one order, sorted by key. At order 1 they are the whole vocabulary, seen or not."""

    order: int
    keys: np.ndarray  # int64: the context's id among the (n−1)-grams, and the last word
    count: np.ndarray  # int32
    suffix: np.ndarray  # int32: the id among the (n−1)-grams once the first word is dropped
    contexts: int  # how many (n−1)-grams there are
    opening: slice  # the n-grams that start with <s>
    real: type  # the float type to compute in

    @property
    def words(self) -> np.ndarray:
        """The last word of each n-gram: the low half of its key."""
        return self.keys.view(np.int32)[::2]

    @cached_property
    def context(self) -> np.ndarray:
        return self.keys >> WORD_BITS

    @cached_property
    def total(self) -> np.ndarray:
        """C(h): how often each context was followed by anything."""
        return self.sum(self.count)

    @cached_property
    def followers(self) -> np.ndarray:
        """T(h): how many different words followed each context."""
        return self.sum(self.count > 0)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Add up one value for each n-gram into one for each context."""
        return np.bincount(self.context, values, self.contexts)

    def each(self, values: np.ndarray) -> np.ndarray:
        """Give each n-gram the value of its context."""
        return values.astype(self.real, copy=False).take(self.context)

    def with_counts(self, count: np.ndarray) -> "Grams":
        return replace(self, count=count)


class _Piece(NamedTuple):
    """Places in the stream, ordered by the id of the n-gram that ends just before each."""

    context: np.ndarray
    position: np.ndarray


class _Counted(NamedTuple):
    keys: np.ndarray
    times: np.ndarray
    suffix: np.ndarray
    gram: np.ndarray  # for each place, its n-gram's index within `keys`
    position: np.ndarray


def require_memory(tokens: int, order: int, alphabet: bool) -> None:
    """Refuse a count that would not fit in memory.

    The estimate is from the peak of training on ten million tokens of English. An alphabet has far fewer n-grams.
    """
    bytes_per_token = 22 + 2.5 * order if alphabet else max(29, 13 * order - 5)
    memory.require(tokens * bytes_per_token, message("Use less text, or a lower order."))


def count(stream: np.ndarray, vocabulary: Vocabulary, order: int) -> list[Grams]:
    require_memory(len(stream), order, vocabulary.is_alphabet)
    size = len(vocabulary)
    real = np.float64 if len(stream) <= _EXACT_UP_TO else np.float32
    frequency = np.bincount(stream, minlength=size).astype(np.int32)
    ids = np.arange(size, dtype=np.int64)
    orders = [Grams(1, ids, frequency, np.zeros(size, np.int32), 1, slice(vocabulary.bos, vocabulary.bos + 1), real)]
    pieces = _by_previous_word(stream, vocabulary) if order > 1 else []
    gram_at = stream  # the id of the (n−1)-gram that ends at each place
    for n in range(2, order + 1):
        counted = in_parallel(_count_piece, [(piece, stream, gram_at, size, n < order) for piece in pieces])
        pieces.clear()
        keys, counts, suffixes = (np.concatenate([part[field] for part in counted]) for field in range(3))
        below = orders[-1].opening
        first, last = keys.searchsorted([below.start << WORD_BITS, below.stop << WORD_BITS]).tolist()
        orders.append(Grams(n, keys, counts, suffixes, len(orders[-1].keys), slice(first, last), real))
        if n < order:
            gram_at = np.empty_like(stream)
            offsets = accumulate((len(part.keys) for part in counted), initial=0)
            work = [(part, offset, gram_at, vocabulary.eos) for part, offset in zip(counted, offsets, strict=False)]
            pieces = in_parallel(_advance, work)
            del work
        del counted
        if len(stream) > _LARGE and order > 3:
            release_freed_memory()
    if not vocabulary.ends:
        for g in orders:
            g.count[g.words == vocabulary.eos] = 0
    return orders


def _by_previous_word(stream: np.ndarray, vocabulary: Vocabulary) -> list[_Piece]:
    """Cut the places into pieces by the word before. All n-grams with one first word then stay in one piece."""
    packed = vocabulary.contexts(stream).astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(stream), dtype=np.int32)
    middle = len(packed) // 2
    packed.partition(middle)
    in_parallel(np.ndarray.sort, [(packed[:middle],), (packed[middle:],)])
    marks = packed[_PIECE::_PIECE] >> 32
    cuts = sorted({0, len(packed), *packed.searchsorted(np.concatenate([marks, marks + 1]) << 32).tolist()})
    halves = packed.view(np.int32)
    return [
        _Piece(halves[2 * a + 1 : 2 * b : 2], halves[2 * a : 2 * b : 2]) for a, b in zip(cuts, cuts[1:], strict=False)
    ]


def _count_piece(piece: _Piece, stream: np.ndarray, gram_at: np.ndarray, size: int, goes_on: bool) -> _Counted:
    context, position = piece
    if not len(position):
        return _Counted(np.empty(0, np.int64), *[_NOTHING] * 4)
    base = int(context[0])
    word_bits = size.bit_length()
    index_bits = len(position).bit_length()
    key = (context - base).astype(np.int64)
    key <<= word_bits
    key |= stream.take(position)
    if (int(context[-1]) - base).bit_length() + word_bits + index_bits < 64:
        # With the index in the low bits, a plain sort also gives the permutation, several times as fast as argsort.
        key <<= index_bits
        key |= np.arange(len(key))
        key.sort()
        permutation = key & ((1 << index_bits) - 1)
        key >>= index_bits
    else:
        permutation = key.argsort()
        key = key[permutation]
    position = position.take(permutation)
    is_new = np.ones(len(key) + 1, bool)
    np.not_equal(key[1:], key[:-1], out=is_new[1:-1])
    edges = is_new.nonzero()[0]
    first = edges[:-1]
    key = key.take(first)
    keys = ((key >> word_bits) + base) << WORD_BITS | key & ((1 << word_bits) - 1)
    count = np.diff(edges).astype(np.int32)
    suffix = gram_at.take(position.take(first))
    if not goes_on:
        return _Counted(keys, count, suffix, _NOTHING, _NOTHING)
    return _Counted(keys, count, suffix, is_new[:-1].cumsum(dtype=np.int32) - 1, position)


def _advance(part: _Counted, offset: int, gram_at: np.ndarray, eos: int) -> _Piece:
    """Record which n-gram ends at each place, and step on to the next token unless the sentence has ended."""
    gram = part.gram + np.int32(offset)
    gram_at[part.position] = gram
    goes_on = (part.keys.astype(np.int32) != eos).take(part.gram)
    return _Piece(gram[goes_on], part.position[goes_on] + 1)

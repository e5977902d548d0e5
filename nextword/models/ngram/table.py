"""The back-off table, and the one way to query it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from nextword.corpus.split import places_in_sentence
from nextword.corpus.vocabulary import Vocabulary
from nextword.models.ngram.counts import WORD_BITS
from nextword.results import Fitted
from nextword.system.container import Arrays, require
from nextword.system.parallel import in_parallel, threads_to_use

MAX_ORDER = 9
_WORD = np.int64((1 << WORD_BITS) - 1)
_STRIDE = 512  # keys between those of the sample that `find` searches first
_FEW = 500  # wanted keys: so few are searched for one by one
_MOSTLY_NEW = 0.7  # a share of them, above which leaving out the repeats costs more than it saves
_BATCH = 1 << 18  # tokens that are looked up together, roughly


@dataclass
class Level:
    """The n-grams of one order."""

    keys: np.ndarray  # int64, sorted: context << 32 | word, where the context is an index into the level below
    probability: np.ndarray  # P(word | context)
    weight: np.ndarray  # the back-off weight of each n-gram of the level below, as a context of this one
    count: np.ndarray | None = None  # as the smoother used it; imported and pruned models have none

    def arrays(self) -> Arrays:
        return {field.name: array for field in fields(self) if (array := getattr(self, field.name)) is not None}

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    @cached_property
    def buffer(self) -> memoryview:
        """For one key, bisect on this beats searchsorted."""
        return self.keys.data

    def followers(self, context: int) -> slice:
        keys = self.buffer
        start = bisect_left(keys, context << WORD_BITS)
        return slice(start, bisect_left(keys, (context + 1) << WORD_BITS, start))

    def fan_out(self, contexts: np.ndarray) -> np.ndarray:
        """How many words followed each context."""
        return self.keys.searchsorted((contexts + 1) << WORD_BITS) - self.keys.searchsorted(contexts << WORD_BITS)

    def words(self, part: slice = slice(None)) -> np.ndarray:
        return self.keys[part].view(np.int32)[::2]


def find(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each wanted key is, and whether it is there. Several times as fast if `wanted` is nearly sorted."""
    if not len(keys):
        return np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    if len(wanted) < len(keys) // _STRIDE // 8 + _FEW:
        at = keys.searchsorted(wanted)
    else:
        at = _search_each_once(keys, wanted.ravel()).reshape(wanted.shape)
    return at, keys.take(at, mode="clip") == wanted


def _search_each_once(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Most bigrams of a long text come several times, and in a sorted list those stand together."""
    is_new = np.append(True, wanted[1:] != wanted[:-1])
    if np.count_nonzero(is_new) > _MOSTLY_NEW * len(wanted):
        return _search_together(keys, wanted)
    return _search_together(keys, wanted.compress(is_new)).take(np.cumsum(is_new) - 1)


def _search_together(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The last key that is at most each wanted one.

    searchsorted waits for memory at every probe. Here a sample that fits the cache narrows each search to one
    stride, and the last steps are taken for all at once, so that their waits overlap.
    """
    at = keys[_STRIDE::_STRIDE].copy().searchsorted(wanted, "right") * _STRIDE
    for step in (_STRIDE >> shift for shift in range(1, _STRIDE.bit_length())):
        if step < len(keys):
            at += (keys[step:].take(at, mode="clip") <= wanted) * step
    return np.minimum(at, len(keys) - 1, out=at)


def unpack(keys: list[np.ndarray], ids: np.ndarray) -> list[np.ndarray]:
    """The tokens of some n-grams of the last order in `keys`: one array for each place."""
    columns: list[np.ndarray] = []
    for level in reversed(keys):
        columns.insert(0, level[ids].astype(np.int32))
        ids = level[ids] >> WORD_BITS
    return columns


def walk(
    keys: list[np.ndarray], stream: np.ndarray, vocabulary: Vocabulary
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """For each order from 2: the places whose context is in the table, its id, the n-gram's id and if it was found."""
    if len(keys) < 2:
        return
    previous = vocabulary.contexts(stream).astype(np.int64)
    word_bits = len(vocabulary).bit_length()
    place_bits = len(stream).bit_length()
    # In the order of their bigrams. Each later order refines that, so every search runs through memory in order.
    bigram = previous << word_bits | stream
    if 2 * word_bits + place_bits < 64:
        at = np.sort(bigram << place_bits | np.arange(len(stream))) & ((1 << place_bits) - 1)
    else:
        at = bigram.argsort()
    context = previous.take(at)
    for level in keys[1:]:
        word = stream.take(at)
        gram, found = find(level, context << WORD_BITS | word)
        yield at, context, gram, found
        goes_on = (found & (word != vocabulary.eos) & (at < len(stream) - 1)).nonzero()[0]
        at = at.take(goes_on) + 1
        context = gram.take(goes_on)


class Table:
    """One level for each order. `unseen_context` is the weight of a context that no level lists."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        levels: list[Level],
        smoothing: str | None = None,
        fitted: list[Fitted] | None = None,
        unseen_context: float = 1.0,
        classes: np.ndarray | None = None,
    ) -> None:
        self.classes = classes  # of each word, if λ was tied by them
        self.vocabulary = vocabulary
        self.levels = levels
        self.order = len(levels)
        self.smoothing = smoothing  # None if imported
        self.fitted = fitted or [{} for _ in levels]
        self.unseen_context = unseen_context
        self.normalised = unseen_context == 1

    def context_of(self, history: Sequence[int]) -> list[int]:
        """The last order − 1 tokens of the current sentence, with `<s>` if they reach its start."""
        context = [self.vocabulary.eos, *history[-self.order :]]
        start = len(context) - context[::-1].index(self.vocabulary.eos)
        return [self.vocabulary.bos, *context[start:]][1 - self.order :] if self.order > 1 else []

    def locate(self, gram: list[int]) -> int | None:
        """The id of an n-gram within its level."""
        at = gram[0]
        for level, word in zip(self.levels[1:], gram[1:], strict=False):
            keys = level.buffer
            key = at << WORD_BITS | word
            at = bisect_left(keys, key)
            if at == len(keys) or keys[at] != key:
                return None
        return at

    def saw_unknown(self) -> bool:
        """Whether training saw `<unk>` itself, literally or through `min_count`."""
        part = self.levels[min(1, self.order - 1)].followers(self.vocabulary.unk)
        return part.stop > part.start

    def after(self, context: list[int]) -> np.ndarray:
        """The distribution at the order that `context` gives."""
        seen = []
        scale = 1.0
        for length in range(len(context), 0, -1):
            at = self.locate(context[-length:])
            if at is None:
                scale *= self.unseen_context
                continue
            level = self.levels[length]
            seen.append((level, level.followers(at), scale))
            scale *= float(level.weight[at])
        scores = self.levels[0].probability * scale
        for level, part, share in reversed(seen):
            scores[level.keys[part] & _WORD] = level.probability[part] * share
        scores[self.vocabulary.bos] = 0
        return scores

    def probabilities(self, stream: np.ndarray) -> np.ndarray:
        if len(stream) < _BATCH // 4:
            return self._probabilities(stream)
        ends = np.flatnonzero(stream == self.vocabulary.eos) + 1
        pieces = max(threads_to_use(), round(len(stream) / _BATCH))
        step = len(stream) // pieces + 1
        cuts = np.unique(ends.take(ends.searchsorted(np.arange(step, len(stream), step)), mode="clip"))
        return np.concatenate(in_parallel(self._probabilities, zip(np.split(stream, cuts))))

    def _probabilities(self, stream: np.ndarray) -> np.ndarray:
        result = self.levels[0].probability.take(stream).astype(np.float64)
        steps = walk([level.keys for level in self.levels], stream, self.vocabulary)
        for length, (level, (at, context, gram, found)) in enumerate(zip(self.levels[1:], steps, strict=True), 1):
            estimate = result.take(at) * level.weight.take(context)
            hits = found.nonzero()[0]
            estimate[hits] = level.probability.take(gram.take(hits))
            if not self.normalised:
                result[places_in_sentence(stream, self.vocabulary.eos) + 1 >= length] *= self.unseen_context
            result[at] = estimate
        return result

    def check(self) -> None:
        size = len(self.vocabulary)
        contexts = 1
        require(len(self.levels[0].keys) == size and 0 < self.unseen_context <= 1 and len(self.fitted) == self.order)
        require(self.classes is None or (self.classes.shape == (size,) and self.classes.dtype == np.uint8))
        for level in self.levels:
            keys = level.keys
            probability = level.probability
            weight = level.weight
            count = level.count
            require(keys.dtype == np.int64 and keys.ndim == 1 and probability.dtype.kind == weight.dtype.kind == "f")
            require(probability.shape == keys.shape and weight.shape == (contexts,))
            require(count is None or (count.shape == keys.shape and count.dtype == np.int32 and (count >= 0).all()))
            require(
                (keys[1:] > keys[:-1]).all() and (keys[:1] >= 0).all() and (keys[-1:] >> WORD_BITS < contexts).all()
            )
            require((level.words().view(np.uint32) < size).all())
            require(((probability >= 0) & (probability <= 1.0001)).all() and ((weight >= 0) & (weight < 1e30)).all())
            contexts = len(keys)

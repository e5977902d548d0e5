"""The keys and values of texts that were read, in pages that several texts can share."""

from functools import reduce

import numpy as np

from nextword.models.transformer import kernels
from nextword.models.transformer.contract import Ids
from nextword.models.transformer.kernels import BLOCK

_ROOT = -1
# Hadamard's rotation, of both queries and keys, leaves their products as they are. It spreads a key's few large
# numbers over all its places, which halves the error of rounding it to bytes.
_ROTATION = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6) / BLOCK**0.5).astype(np.float32)


class KvCache:
    """A tree of subwords, so that a text forks without being copied. A slot holds one, after its parent's.

    The tree may follow the first `start` slots of `prompt`, which is a cache that does not fork.
    """

    def __init__(self, prompt: "KvCache | None" = None, start: int = 0) -> None:
        self.prompt = prompt
        self.start = start
        self.subwords: list[int] = []
        self.parents: list[int] = []
        self.positions: list[int] = []
        self.children: dict[tuple[int, int], int] = {}  # (parent, subword) → slot
        self.filled = 0  # the later slots wait for the network
        self.pages: list[np.ndarray] = []  # as `kernels.remember` has them. A full one never changes.

    @property
    def waiting(self) -> int:
        return len(self.subwords) - self.filled

    def path(self, sequence: Ids) -> list[int]:
        """The slots of as much of `sequence` as was read."""
        slots = []
        slot = _ROOT
        for subword in sequence:
            slot = self.children.get((slot, subword), self.filled)
            if slot >= self.filled:
                break
            slots.append(slot)
        return slots

    def add(self, sequence: Ids) -> int:
        """Add slots for what is new in `sequence`. Returns the slot of its last subword."""
        slot = _ROOT
        for subword in sequence:
            known = self.children.get((slot, subword))
            slot = self._add(slot, subword) if known is None else known
        return slot

    def plan(self, sequence: Ids) -> int:
        """A waiting slot whose output predicts what follows `sequence`. Outputs are not kept, so its last subword may
        have to be read again.
        """
        slot = self.add(sequence)
        return self._add(self.parents[slot], self.subwords[slot]) if slot < self.filled else slot

    def _add(self, parent: int, subword: int) -> int:
        slot = len(self.subwords)
        self.subwords.append(subword)
        self.parents.append(parent)
        self.positions.append(0 if parent == _ROOT else self.positions[parent] + 1)
        self.children.setdefault((parent, subword), slot)
        return slot

    def only(self, slots: list[int]) -> "KvCache":
        """A copy of some slots, in rising order, which include their ancestors."""
        copy = KvCache(self.prompt, self.start)
        moved = {_ROOT: _ROOT}
        for slot in slots:
            moved[slot] = copy._add(moved[self.parents[slot]], self.subwords[slot])
        copy.filled = len(slots)
        shared = sum(old == new for new, old in enumerate(slots)) // BLOCK  # pages that stay as they are
        copy.pages = self.pages[:shared]
        rest = slots[shared * BLOCK :]
        if rest:
            copy.make_room(len(slots), self.pages[0].shape)
            kernels.copy_slots(
                addresses(self.pages), np.array(rest), addresses(copy.pages[shared:]), *self.pages[0].shape
            )
        return copy

    def make_room(self, slots: int, shape: tuple[int, ...]) -> None:
        while len(self.pages) * BLOCK < slots:
            self.pages.append(np.zeros(shape, kernels.TILE))

    def prompt_pages(self) -> list[np.ndarray]:
        return self.prompt.pages[: _pages_for(self.start)] if self.prompt else []

    def mask(self, count: int) -> np.ndarray:
        """[count, the prompt's slots and these]: 0 where one of the next `count` slots may attend."""
        offset = _pages_for(self.start) * BLOCK
        mask = np.full((count, offset + _pages_for(self.filled + count) * BLOCK), kernels.MASKED, np.float32)
        mask[:, : self.start] = 0
        own = mask[:, offset:]
        for row in range(count):
            slot = self.filled + row
            while slot != _ROOT and self.positions[slot] != slot:  # once equal, every earlier slot is an ancestor
                own[row, slot] = 0
                slot = self.parents[slot]
            own[row, : slot + 1] = 0
        return mask


def _pages_for(slots: int) -> int:
    return -(-slots // BLOCK)


def addresses(pages: list[np.ndarray]) -> np.ndarray:
    return np.array([page.ctypes.data for page in pages], np.int64)


class _Chunk:
    """The next slots of one cache."""

    def __init__(self, cache: KvCache, count: int) -> None:
        self.cache, self.count = cache, count
        self.mask = cache.mask(count)
        self.own = addresses([])  # of the cache's pages
        self.seen = self.own  # of the pages that it attends to, with the prompt's

    def attend(self, layer: int, layers: int, queries: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        cache = self.cache
        _, _, heads, size = pairs.shape
        if not len(self.own):
            cache.make_room(cache.filled + self.count, (layers, 2, heads * size // BLOCK))
            self.own = addresses(cache.pages)
            self.seen = np.append(addresses(cache.prompt_pages()), self.own)[: self.mask.shape[1] // BLOCK]
        kernels.remember(pairs.reshape(self.count, 2, -1), self.own, layer, cache.filled)
        return kernels.attention(queries, heads, self.seen, layer, self.mask)


class Batch:
    """The next slots of several caches, end to end. Only attention needs to tell them apart."""

    def __init__(self, chunks: list[tuple[KvCache, int]]) -> None:
        self._chunks = [_Chunk(cache, count) for cache, count in chunks]
        slots = [(cache, slot) for cache, count in chunks for slot in range(cache.filled, cache.filled + count)]
        self.subwords = [cache.subwords[slot] for cache, slot in slots]
        self.positions = np.array([cache.start + cache.positions[slot] for cache, slot in slots])

    def attend(self, layer: int, layers: int, queries: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """Scaled queries [slots, heads, size], and keys and values [slots, 2, key heads, size] → as the queries"""
        size = queries.shape[2]
        queries, pairs = rotated(in_blocks(queries)), in_blocks(pairs).copy()
        pairs[:, 0] = rotated(pairs[:, 0])
        mixed = np.empty_like(queries)
        first = 0
        for chunk in self._chunks:
            rows = slice(first, first + chunk.count)
            mixed[rows] = chunk.attend(layer, layers, queries[rows], pairs[rows])
            first = rows.stop
        return mixed[:, :, :size]

    def finish(self) -> None:
        for chunk in self._chunks:
            chunk.cache.filled += chunk.count


def rotated(array: np.ndarray) -> np.ndarray:
    return (array.reshape(-1, BLOCK) @ _ROTATION).reshape(array.shape)


def in_blocks(array: np.ndarray) -> np.ndarray:
    """A contiguous array, with its last axis padded by zeros to whole blocks."""
    width = array.shape[-1]
    if width % BLOCK == 0:
        return np.ascontiguousarray(array)
    filled = np.zeros((*array.shape[:-1], _pages_for(width) * BLOCK), array.dtype)
    filled[..., :width] = array
    return filled

"""The keys and values of texts that were read. Each cache is a tree, so a text forks without being copied."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention

from nextword.models.transformer.contract import NO_PROMPT, Ids, SharedPrompt

_MOST_BYTES = 500_000_000  # twenty typists with a prompt each, for SmolLM2-135M
_MOST_KEPT = 32  # caches: one person's old drafts should not fill that
_SHORTEST_TRUNK = 256  # slots: fewer are copied
_FEWEST_KEPT = 4  # caches, even of a model whose keys and values are so large that fewer would fit
_GROWTH = 32  # slots that are allocated at a time
_MOST_DEAD = 64  # slots on other branches, which every step must still attend past
_MOST_REWOUND = 24  # subwords: about the longest ghost text
_ROOT = -1


class Owner(NamedTuple):
    """Who read a text, and with which model. Only they may find it again."""

    scope: str = ""
    prompt: SharedPrompt = NO_PROMPT


class KvCache:
    """A slot holds one subword, after its parent's. Half precision moves a probability by about a thousandth."""

    def __init__(self) -> None:
        self.subwords: list[int] = []
        self.parents: list[int] = []
        self.positions: list[int] = []
        self.children: dict[tuple[int, int], int] = {}  # (parent, subword) → slot
        self.filled = 0  # the later slots wait for the network
        # For each layer, [2, heads, slots, size]. The trunk has the first slots, and texts that start alike share it.
        self.trunk: list[torch.Tensor] = []
        self.layers: list[torch.Tensor] = []
        self.busy = False
        self.owner = Owner()

    @property
    def shared(self) -> int:
        return self.trunk[0].shape[2] if self.trunk else 0

    @property
    def waiting(self) -> int:
        return len(self.subwords) - self.filled

    def path(self, sequence: Ids) -> list[int]:
        """The slots of as much of `sequence` as was read."""
        known = self._on_trunk(sequence)
        slots, slot = list(range(known)), known - 1
        for subword in sequence[known:]:
            slot = self.children.get((slot, subword), self.filled)
            if slot >= self.filled:
                break
            slots.append(slot)
        return slots

    def plan(self, sequence: Ids) -> int:
        """Add slots for what is new in `sequence`. Returns a waiting slot, whose output is the next subword's."""
        slot = self._on_trunk(sequence) - 1
        for subword in sequence[slot + 1 :]:
            known = self.children.get((slot, subword))
            slot = self._add(slot, subword) if known is None else known
        if slot < self.filled:  # outputs are not kept, so the last subword is read again
            slot = self._add(self.parents[slot], self.subwords[slot])
        return slot

    def _on_trunk(self, sequence: Ids) -> int:
        """About how far `sequence` follows the trunk, found without walking along it."""
        subwords, length = list(sequence[: self.shared]), self.shared
        while length and subwords[:length] != self.subwords[:length]:
            length = max(length - _GROWTH, 0)
        return length

    def _add(self, parent: int, subword: int) -> int:
        slot = len(self.subwords)
        self.subwords.append(subword)
        self.parents.append(parent)
        self.positions.append(0 if parent == _ROOT else self.positions[parent] + 1)
        self.children.setdefault((parent, subword), slot)
        return slot

    def only(self, slots: list[int]) -> "KvCache":
        """A copy of some slots, in rising order, which include their ancestors."""
        copy = KvCache()
        moved = {_ROOT: _ROOT}
        for slot in slots:
            moved[slot] = copy._add(moved[self.parents[slot]], self.subwords[slot])
        copy.filled = len(slots)
        chain = sum(slot == self.positions[slot] for slot in slots)  # these are the first, and do not fork
        if not self.trunk and chain >= _SHORTEST_TRUNK:
            self.trunk = [layer[:, :, :chain].clone() for layer in self.layers]
            self.layers = [layer[:, :, chain:].clone() for layer in self.layers]
        shared = min(chain, self.shared)
        copy.trunk = [layer[:, :, :shared] for layer in self.trunk]
        index = torch.tensor(slots[shared:], dtype=torch.long) - self.shared
        copy.layers = [layer.index_select(2, index) for layer in self.layers]
        return copy

    def mask(self, count: int) -> torch.Tensor:
        """[count, slots]: 0 where one of the next `count` slots may attend, to itself and its ancestors; else −∞."""
        mask = np.full((count, self.filled + count), -np.inf, np.float32)
        for row in range(count):
            slot = self.filled + row
            while slot != _ROOT and self.positions[slot] != slot:  # once equal, every earlier slot is an ancestor
                mask[row, slot] = 0
                slot = self.parents[slot]
            mask[row, : slot + 1] = 0
        return torch.from_numpy(mask)

    def attend(
        self, layer: int, queries: torch.Tensor, pairs: torch.Tensor, mask: torch.Tensor, scale: float | None
    ) -> torch.Tensor:
        """Take in `pairs`, the keys and values [2, heads, new, size] of the slots that `queries` are for."""
        _, heads, new, size = pairs.shape
        shared = self.shared
        start, end = self.filled - shared, self.filled - shared + new
        if layer == len(self.layers):
            self.layers.append(torch.empty(2, heads, 0, size, dtype=torch.float16))
        kept = self.layers[layer]
        if kept.shape[2] < end:
            self.layers[layer] = kept.new_empty(2, heads, (end // _GROWTH + 1) * _GROWTH, size)
            self.layers[layer][:, :, :start] = kept[:, :, :start]
        self.layers[layer][:, :, start:end] = pairs
        whole = torch.empty(2, heads, shared + end, size)
        whole[:, :, shared:] = self.layers[layer][:, :, :end]
        if shared:
            whole[:, :, :shared] = self.trunk[layer]
        keys, values = whole[:, None]
        grouped = queries.reshape(1, heads, -1, size)  # the query heads that share keys stand in for more slots
        if new > 1:
            mask = mask.repeat(grouped.shape[2] // new, 1)
        return scaled_dot_product_attention(grouped, keys, values, mask, scale=scale).reshape(queries.shape)


class KvCaches:
    """Found by the longest prefix among those of one owner, within a bound on memory."""

    def __init__(self) -> None:
        self._kept: list[KvCache] = []  # the longest unused first

    def has_room(self) -> bool:
        return bytes_of([cache for cache in self._kept if cache.busy]) < _MOST_BYTES

    def take(self, sequences: Sequence[Ids], owner: Owner) -> KvCache:
        """One with as much of `sequences` as was read before. It is the caller's own until `release`."""
        nearest = self._nearest(max(sequences, key=len), owner)
        paths = list(map(nearest.path, sequences))
        needed = sorted(set().union(*paths))
        # Going back a little is one typist's change of mind. Going back far means another text with the same start.
        rewound = max(nearest.positions, default=0) - max(map(len, paths))
        is_crowded = nearest.filled - len(needed) > _MOST_DEAD
        stays = nearest.busy or (is_crowded and rewound > _MOST_REWOUND)
        if not stays and nearest in self._kept:
            self._kept.remove(nearest)
        cache = nearest.only(needed) if nearest.busy or is_crowded else nearest
        cache.busy = True
        cache.owner = owner
        self._kept.append(cache)
        return cache

    def _nearest(self, sequence: Ids, owner: Owner) -> KvCache:
        """One of the owner's, or else a new one with the prompt of another who uses the same model."""
        own = _furthest([cache for cache in self._kept if cache.owner == owner], sequence)
        prompt = sequence[: owner.prompt.length]
        known = len(own.path(prompt))
        if known == len(prompt):
            return own
        lender = _furthest([cache for cache in self._kept if cache.owner.prompt == owner.prompt], prompt)
        slots = lender.path(prompt)
        return lender.only(slots) if len(slots) > known else own

    def release(self, cache: KvCache) -> None:
        cache.busy = False
        if cache.waiting and cache in self._kept:  # its step failed
            self._kept.remove(cache)
        for oldest in self._kept[:-_FEWEST_KEPT]:
            if len(self._kept) <= _MOST_KEPT and bytes_of(self._kept) <= _MOST_BYTES:
                break
            if not oldest.busy:
                self._kept.remove(oldest)


def _furthest(caches: list[KvCache], sequence: Ids) -> KvCache:
    """The last of those that have read most of `sequence`."""
    return max(reversed(caches), key=lambda cache: len(cache.path(sequence)), default=KvCache())


def bytes_of(caches: list[KvCache]) -> int:
    """A trunk counts once."""
    sizes = {
        layers[0].untyped_storage().data_ptr(): len(layers) * layers[0].untyped_storage().nbytes()
        for cache in caches
        for layers in (cache.trunk, cache.layers)
        if layers
    }
    return sum(sizes.values())


class Batch:
    """The next slots of several caches, end to end. Only attention needs to tell them apart."""

    def __init__(self, pieces: list[tuple[KvCache, int]]) -> None:
        self.caches = [cache for cache, _ in pieces]
        self.sizes = [count for _, count in pieces]
        self.masks = [cache.mask(count) for cache, count in pieces]
        slots = [(cache, slot) for cache, count in pieces for slot in range(cache.filled, cache.filled + count)]
        self.subwords = [cache.subwords[slot] for cache, slot in slots]
        self.positions = torch.tensor([cache.positions[slot] for cache, slot in slots])

    def attend(self, layer: int, queries: torch.Tensor, pairs: torch.Tensor, scale: float | None) -> torch.Tensor:
        """[heads, slots, size] and [2, heads, slots, size] → [slots, heads, size]"""
        if len(self.caches) == 1:
            return self.caches[0].attend(layer, queries, pairs, self.masks[0], scale).transpose(0, 1)
        apart = zip(self.caches, queries.split(self.sizes, 1), pairs.split(self.sizes, 2), self.masks, strict=True)
        mixed = [cache.attend(layer, asked, own, mask, scale) for cache, asked, own, mask in apart]
        return torch.cat(mixed, 1).transpose(0, 1)

    def finish(self) -> None:
        for cache, count in zip(self.caches, self.sizes, strict=True):
            cache.filled += count

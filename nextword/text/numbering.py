"""Numbering the fields of a text without making a Python object for each."""

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np

_WIDTH = 15  # bytes of a field that a key holds; its last byte is the length
_LOW = np.array([(1 << 8 * min(length, 8)) - 1 for length in range(_WIDTH + 2)], np.uint64)
_HIGH = np.array([(1 << 8 * min(max(length - 8, 0), 7)) - 1 for length in range(_WIDTH + 2)], np.uint64)
_LENGTH = np.arange(_WIDTH + 2, dtype=np.uint64) << np.uint64(56)


class Keys(NamedTuple):
    """Fields as numbers: the two halves of their first bytes with their length, and a hash of those."""

    low: np.ndarray
    high: np.ndarray
    hashes: np.ndarray
    whole: np.ndarray  # whether the halves hold all of it


class Fields:
    """Bytes, split at ASCII whitespace."""

    def __init__(self, text: bytes, *, only_spaces_and_tabs: bool = False) -> None:
        self.text = b" " + text + b" " * 24  # so that a whole word can be read at any field
        self.raw = raw = np.frombuffer(self.text, np.uint8)
        if only_spaces_and_tabs:  # and the ends of lines
            blank = (raw - np.uint8(9) < 2) | (raw == 32) | (raw == 13)
        else:
            blank = (raw - np.uint8(9) < 5) | (raw - np.uint8(28) < 5)
        edges = np.flatnonzero(blank[1:] != blank[:-1]) + 1
        self.starts, self.ends = edges[::2], edges[1::2]

    def sixteen(self, starts: np.ndarray) -> np.ndarray:
        """[place, 16]: the bytes from each place on."""
        return np.ndarray(len(self.text) - 15, "V16", self.text, strides=1)[starts].view(np.uint8).reshape(-1, 16)

    def keys(self, starts: np.ndarray, ends: np.ndarray) -> "Keys":
        length = np.minimum(ends - starts, _WIDTH + 1)
        halves = self.sixteen(starts).view("<u8")
        low, high = halves[:, 0] & _LOW.take(length), halves[:, 1] & _HIGH.take(length) | _LENGTH.take(length)
        hashes = (low ^ high * np.uint64(0xBF58476D1CE4E5B9)) * np.uint64(0x9E3779B97F4A7C15)
        return Keys(low, high, hashes, length <= _WIDTH)

    def cut(self, starts: np.ndarray, ends: np.ndarray) -> list[bytes]:
        text = self.text
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


class Numbering:
    """A hash table in arrays that remembers the answers of `number`. Threads may share it.

    A slot holds a field's own bytes, so a hit is exact. What misses, or is too long for a slot, goes to `number`.
    """

    def __init__(self, number: Callable[[bytes], int], expected: int) -> None:
        bits = min(max(expected.bit_length() + 2, 8), 19)
        self.number, self.shift = number, np.uint64(64 - bits)
        self.slots = np.zeros((1 << bits, 4), np.uint64)  # a key's two halves and its number, padded
        self.lock = Lock()

    def __call__(self, fields: Fields, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        low, high, hashes, whole = fields.keys(starts, ends)
        slot = (hashes >> self.shift).view(np.int64)
        with self.lock:
            held = self.slots.take(slot, axis=0)
            numbers = held[:, 2].astype(np.int32)
            missed = np.flatnonzero((held[:, 0] != low) | (held[:, 1] != high))
            numbers[missed] = np.fromiter(
                map(self.number, fields.cut(starts[missed], ends[missed])), np.int32, len(missed)
            )
            # Whatever came first keeps its slot: that is more often a common word.
            new = missed[(held[missed, 1] == 0) & whole[missed]]
            self.slots[slot[new], :3] = np.stack([low[new], high[new], numbers[new].astype(np.uint64)], 1)
        return numbers


class Index:
    """Finds many words at once in a fixed list. A dict waits for memory several times for each, one after another."""

    def __init__(self, listed: bytes) -> None:
        """`listed` has one word a line, as has `wanted` below."""
        keys = _keys_of_lines(listed)
        self.places = keys.hashes.argsort()
        self.hashes, self.halves = keys.hashes[self.places], np.stack([keys.low, keys.high], 1)[self.places]

    def find(self, wanted: bytes, absent: int) -> tuple[np.ndarray, list[int]]:
        """Each word's place in the list; and those of the words that are too long, or too alike, to be sure of."""
        low, high, hashes, whole = _keys_of_lines(wanted)
        order, at = hashes.argsort(), np.empty(len(hashes), np.intp)
        at[order] = np.minimum(self.hashes.searchsorted(hashes[order]), len(self.hashes) - 1)
        held = self.halves.take(at, axis=0)
        found = (held[:, 0] == low) & (held[:, 1] == high) & whole
        unsure = np.flatnonzero(~found & (self.hashes.take(at) == hashes))
        return np.where(found, self.places.take(at), absent).astype(np.int32), unsure.tolist()


def _keys_of_lines(lines: bytes) -> Keys:
    fields = Fields(lines + b"\n")
    ends = np.flatnonzero(fields.raw == ord("\n"))
    return fields.keys(np.append(0, ends[:-1]) + 1, ends)

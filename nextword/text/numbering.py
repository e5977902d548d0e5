"""Numbering the fields of a text without making a Python object for each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from threading import Lock
from typing import NamedTuple

import numpy as np

from nextword.system.parallel import in_parallel

_WIDTH = 15  # bytes of a field that a key holds; its last byte is the length
_LOW = np.array([(1 << 8 * min(length, 8)) - 1 for length in range(_WIDTH + 2)], np.uint64)
_HIGH = np.array([(1 << 8 * min(max(length - 8, 0), 7)) - 1 for length in range(_WIDTH + 2)], np.uint64)
_LENGTH = np.arange(_WIDTH + 2, dtype=np.uint64) << np.uint64(56)
_PADDING = ~np.stack([_LOW, _HIGH], 1)  # for each length, 0xFF past its end: UTF-8 never has that byte
_FEWEST_BITS, _MOST_BITS = 8, 19  # of a slot's number: the largest table has 16 MB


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
        self.starts = edges[::2]
        self.ends = edges[1::2]

    def sixteen(self, starts: np.ndarray) -> np.ndarray:
        """[place, 16]: the bytes from each place on."""
        return np.ndarray(len(self.text) - 15, "V16", self.text, strides=1)[starts].view(np.uint8).reshape(-1, 16)

    def keys(self, starts: np.ndarray, ends: np.ndarray) -> "Keys":
        length = np.minimum(ends - starts, _WIDTH + 1)
        halves = self.sixteen(starts).view("<u8")
        low = halves[:, 0] & _LOW.take(length)
        high = halves[:, 1] & _HIGH.take(length) | _LENGTH.take(length)
        return Keys(low, high, _hashed(low, high), length <= _WIDTH)

    def cut(self, starts: np.ndarray, ends: np.ndarray) -> list[bytes]:
        text = self.text
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


class Numbering:
    """A hash table in arrays that remembers the answers of `number`. Threads may share it.

    A slot holds a field's own bytes, so a hit is exact. What misses, or is too long for a slot, goes to `number`,
    which is given the fields with the starts and ends of those that it must number.
    """

    def __init__(self, number: Callable[[Fields, np.ndarray, np.ndarray], np.ndarray], expected: int) -> None:
        bits = min(max(expected.bit_length() + 2, _FEWEST_BITS), _MOST_BITS)
        self._number = number
        self._shift = np.uint64(64 - bits)
        self._slots = np.zeros((1 << bits, 4), np.uint64)  # a key's two halves and its number, padded
        self._lock = Lock()

    def __call__(self, fields: Fields, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        low, high, hashes, whole = fields.keys(starts, ends)
        slot = (hashes >> self._shift).view(np.int64)
        with self._lock:
            held = self._slots.take(slot, axis=0)
            numbers = held[:, 2].astype(np.int32)
            missed = np.flatnonzero((held[:, 0] != low) | (held[:, 1] != high))
            numbers[missed] = self._number(fields, starts[missed], ends[missed])
            # Whatever came first keeps its slot: that is more often a common word.
            new = missed[(held[missed, 1] == 0) & whole[missed]]
            self._slots[slot[new], :3] = np.stack([low[new], high[new], numbers[new].astype(np.uint64)], 1)
        return numbers


def number_distinct(parts: Sequence[Iterable[Fields]], expected: int) -> tuple[list[str], np.ndarray]:
    """The distinct fields of UTF-8 text in the order that they first come, and each field's place among them.

    The text's parts are read side by side, each a piece at a time. Each field that a part's hash table misses gets a
    number of its own, and one sort at the end finds which of those are equal.
    """
    long: dict[bytes, int] = defaultdict(count().__next__)
    read = in_parallel(_read, [(pieces, long, expected) for pieces in parts])
    halves = np.concatenate([missed for missed, _ in read])
    first = _first_equal(halves)
    is_first = first == np.arange(len(first))
    final = (np.cumsum(is_first, dtype=np.int32) - 1).take(first)
    ids = []
    for missed, numbers in read:
        ids += [final.take(each) for each in numbers]
        final = final[len(missed) :]
    return _decoded(halves[is_first], list(long)), np.concatenate(ids)


def _read(pieces: Iterable[Fields], long: dict[bytes, int], expected: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """[misses, 2]: the halves of the keys that were missed. And for each piece, its fields' places among those.

    A field that is too long for a key has its number in `long` as the low half, and 0 as the high one.
    """
    missed = [np.empty((0, 2), np.uint64)]
    total = 0

    def note(fields: Fields, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        nonlocal total
        low, high, _hashes, whole = fields.keys(starts, ends)
        at = np.flatnonzero(~whole)
        low[at] = np.fromiter(map(long.__getitem__, fields.cut(starts[at], ends[at])), np.uint64, len(at))
        high[at] = 0
        missed.append(np.stack([low, high], 1))
        total += len(starts)
        return np.arange(total - len(starts), total)

    numbering = Numbering(note, expected)
    numbers = [numbering(piece, piece.starts, piece.ends) for piece in pieces]
    return np.concatenate(missed), numbers


def _decoded(halves: np.ndarray, long: list[bytes]) -> list[str]:
    lengths = (halves[:, 1] >> np.uint64(56)).view(np.int64)  # 0 for the long ones
    letters = (halves | _PADDING.take(lengths, axis=0)).view(np.uint8)  # [fields, 16]
    letters[:, _WIDTH] = ord(" ")
    texts = letters.tobytes().translate(None, b"\xff").decode().split(" ")
    texts.pop()
    places = np.flatnonzero(lengths == 0)
    for at, number in zip(places.tolist(), halves[places, 0].tolist(), strict=True):
        texts[at] = long[number].decode()
    return texts


def _first_equal(halves: np.ndarray) -> np.ndarray:
    """For each row, the first row that is equal to it."""
    first = np.arange(len(halves))
    place_bits = np.uint64(len(halves).bit_length())
    unsettled = first.copy()
    hashes = _hashed(halves[:, 0], halves[:, 1])
    while len(unsettled):
        # With the place in a hash's low bits, a plain sort puts equal rows together and the first of them in front.
        packed = np.sort(hashes >> place_bits << place_bits | unsettled.view(np.uint64))
        rows = (packed & ((np.uint64(1) << place_bits) - np.uint64(1))).view(np.int64)
        packed >>= place_bits
        starts = np.flatnonzero(np.append(True, packed[1:] != packed[:-1]))
        first[rows] = rows.take(starts).repeat(np.diff(starts, append=len(rows)))
        # Rows that only share the hash's high bits with their first go round again, under another hash.
        own = halves.take(unsettled, axis=0)
        others = halves.take(first.take(unsettled), axis=0)
        differs = (own[:, 0] != others[:, 0]) | (own[:, 1] != others[:, 1])
        unsettled = unsettled[differs]
        hashes = np.array([hash(row.tobytes()) for row in own[differs]], np.int64).view(np.uint64)
    return first


def _hashed(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Multiplying by a large odd number carries every bit into the high ones."""
    return (low ^ high * np.uint64(0xBF58476D1CE4E5B9)) * np.uint64(0x9E3779B97F4A7C15)


class Index:
    """Finds many words at once in a fixed list. A dict waits for memory several times for each, one after another."""

    def __init__(self, listed: bytes) -> None:
        """`listed` has one word a line, as has `wanted` below."""
        keys = _keys_of_lines(listed)
        self.places = keys.hashes.argsort()
        self.hashes = keys.hashes[self.places]
        self.halves = np.stack([keys.low, keys.high], 1)[self.places]

    def find(self, wanted: bytes, absent: int) -> tuple[np.ndarray, list[int]]:
        """Each word's place in the list; and those of the words that are too long, or too alike, to be sure of."""
        low, high, hashes, whole = _keys_of_lines(wanted)
        order = hashes.argsort()
        at = np.empty(len(hashes), np.intp)
        at[order] = np.minimum(self.hashes.searchsorted(hashes[order]), len(self.hashes) - 1)
        held = self.halves.take(at, axis=0)
        found = (held[:, 0] == low) & (held[:, 1] == high) & whole
        unsure = np.flatnonzero(~found & (self.hashes.take(at) == hashes))
        return np.where(found, self.places.take(at), absent).astype(np.int32), unsure.tolist()


def _keys_of_lines(lines: bytes) -> Keys:
    fields = Fields(lines + b"\n")
    ends = np.flatnonzero(fields.raw == ord("\n"))
    return fields.keys(np.append(0, ends[:-1]) + 1, ends)

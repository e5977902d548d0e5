"""A copy model: what followed in the person's own text, letter for letter, where it read as the draft does now.

Places are sorted by a key that holds a hash of each of the pieces before them, the nearest piece in its highest bits.
So those with the longest match lie side by side, and two keys' first different bit says how long a match is.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np

from nextword.models.formula import part_working
from nextword.models.scorers.contract import LIST_SCORER, Start
from nextword.models.written.contract import Forecast, Place, Scores, TextModel
from nextword.models.written.text import OwnText
from nextword.results import Working
from nextword.system.scope import ScopedCache
from nextword.text.pieces import GAP, ends_in_word, pieces_of
from nextword.text.scripts import is_unspaced
from nextword.text.sentences import PERSONAL_TITLES, ends_in_stop

COPY = "copy"
_BITS = (22, 12, 8, 6, 4, 4, 4, 4)  # of the key, for the last piece, the one before it, and so on
_SHIFTS = [64 - sum(_BITS[: at + 1]) for at in range(len(_BITS))]
_DIFFERENCES = np.array([1 << shift for shift in reversed(_SHIFTS)], np.uint64)  # the least for each length of match
_NEAREST = 48  # places on each side of a key
_COMPARED = 200  # characters of a context
_EXACT = 0.5  # a match letter for letter counts as so much of a piece longer
_EACH_PIECE = 4.0  # a place weighs this many times more for each piece that matches
_TRUST, _TRUST_A_PIECE = 0.04, 2.0  # its weight against the word model's, and how that grows with the longest match
# Held-out text may have no repeated line for a gate to learn from. So where several places agree, the weight is at
# least places / (places + doubt), and the doubt falls with each word that matches.
_SEVERAL = 3  # places
_DOUBT, _DOUBT_A_WORD = 160.0, 3.0
_A_CHARACTER = 0.5  # words, in a script without spaces
_LINE_START = 3  # matching letter for letter from the start of a line counts as so many more words
_SUREST = 11  # words, beyond which the doubt stays
_COMPOUND = re.compile(r"(?<![\w.@/+-])([^\W_]+)(?:(?:[-.:/@+_]+[A-Za-z0-9À-ɏ]+)+|[+#]+(?!\w))")
_NUMBER = re.compile(r"\d+")


class Matches(NamedTuple):
    places: np.ndarray  # of the pieces that followed
    weights: np.ndarray
    features: np.ndarray
    trust: float
    least: float


class _Index(NamedTuple):
    keys: np.ndarray  # in order
    places: np.ndarray
    emphasis: np.ndarray | None  # multiplies each place's weight


_NONE = Matches(np.empty(0, np.intp), np.empty(0), np.zeros(4), 0.0, 0.0)


def _hash(piece: str) -> int:
    """Capitals, spaces, and which number or title it was do not spoil a match."""
    piece = piece.strip(" ").casefold()
    is_title = piece.endswith(".") and piece[:-1] in PERSONAL_TITLES
    return crc32(b"mr." if is_title else _NUMBER.sub("0", piece).encode(errors="replace"))


def _least_weight(pieces: list[str], lengths: np.ndarray, agrees: np.ndarray) -> float:
    """From the places that agree, and match further than any that does not. `pieces` are the context's."""
    unopposed = np.sort(lengths[lengths > lengths[~agrees].max(initial=0)])[::-1]
    if len(unopposed) < _SEVERAL:
        return 0.0
    backwards = pieces[::-1]
    words = np.cumsum([0, *(_A_CHARACTER if is_unspaced(piece[-1]) else 1 for piece in backwards)])
    evidence = words[unopposed.astype(np.intp)]
    if "\n" in backwards[1:]:
        evidence += _LINE_START * (unopposed > backwards.index("\n", 1) + 1)
    places = np.arange(1, len(unopposed) + 1)
    doubt = _DOUBT / _DOUBT_A_WORD ** np.minimum(evidence, _SUREST)
    return float((places / (places + doubt))[_SEVERAL - 1 :].max())


class Copy(TextModel):
    feature_count = len(_NONE.features)

    def __init__(self, text: OwnText, index: _Index | None = None, *, insists: bool = True) -> None:
        """Unless it `insists`, it claims no least weight, however many places agree."""
        self.text, self._insists = text, insists
        self._matches: ScopedCache[Matches] = ScopedCache(64)
        self._keys, self._places, self._emphasis = index or self._indexed(np.arange(len(text)), None)

    @cached_property
    def _hashes(self) -> np.ndarray:
        return np.array(list(map(_hash, self.text.types)), np.uint64)

    def _indexed(self, places: np.ndarray, emphasis: np.ndarray | None) -> _Index:
        keys = np.zeros(len(places), np.uint64)
        for back, (bits, shift) in enumerate(zip(_BITS, _SHIFTS, strict=True), 1):
            parts = (self._hashes & np.uint64((1 << bits) - 1)) << np.uint64(shift)
            keys |= parts[self.text.pieces.take(places - back, mode="clip")] * (places >= back)
        order = keys.argsort(kind="stable")
        return _Index(keys[order], places[order], None if emphasis is None else emphasis[order])

    def without(self, hidden: np.ndarray) -> "Copy":
        """With none of the pieces that `hidden` marks, so that it can be tried on them."""
        kept = ~hidden[self._places]
        return Copy(self.text, _Index(self._keys[kept], self._places[kept], None))

    def among(self, passages: np.ndarray, weights: np.ndarray, hidden: np.ndarray | None) -> "Copy":
        """With only some passages, each at a weight."""
        ranges = list(map(self.text.pieces_in, passages.tolist()))
        places = np.fromiter(chain.from_iterable(ranges), np.intp)
        emphasis = weights.repeat(list(map(len, ranges))) if ranges else weights
        kept = slice(None) if hidden is None else ~hidden[places]
        return Copy(self.text, self._indexed(places[kept], emphasis[kept]), insists=False)

    def matches(self, context: str) -> Matches:
        context = "\n" + context if len(context) < _COMPARED else context[-_COMPARED:]
        return self._matches.get(context) or self._matches.put(context, self._find(context))

    def _find(self, context: str) -> Matches:
        pieces = pieces_of(context)
        last = zip(reversed(pieces), _BITS, _SHIFTS, strict=False)
        key = np.uint64(sum((_hash(piece) & ((1 << bits) - 1)) << shift for piece, bits, shift in last))
        middle = int(self._keys.searchsorted(key))
        near = slice(max(middle - _NEAREST, 0), middle + _NEAREST)
        lengths = len(_BITS) - _DIFFERENCES.searchsorted(self._keys[near] ^ key, "right")
        lengths = np.minimum(lengths, len(pieces)).astype(np.float64)
        emphasis = 1.0 if self._emphasis is None else self._emphasis[near][lengths > 0]
        places, lengths = self._places[near][lengths > 0], lengths[lengths > 0]
        if not len(places):
            return _NONE
        longest = lengths.max()
        exact = self._exact_lengths(pieces, places)
        lengths = np.where(exact >= lengths, exact + _EXACT, lengths)
        following = self.text.rests[places]
        weights = _EACH_PIECE**lengths * emphasis
        agrees = following == following[weights.argmax()]
        least = _least_weight(pieces, lengths, agrees) if self._insists else 0.0
        weights *= np.where(agrees, 1, 1 - least)
        is_longest = lengths == lengths.max()
        count, kinds = is_longest.sum(), len(set(following[is_longest].tolist()))
        agreement = weights[agrees].sum() / weights.sum()
        features = np.array([longest / 2 - 1.5, np.log(count) - 1, np.log(kinds), 2 * agreement - 1])
        return Matches(places, weights, features, float(_TRUST * _TRUST_A_PIECE**longest * count / kinds), least)

    def _exact_lengths(self, pieces: list[str], places: np.ndarray) -> np.ndarray:
        """How many pieces before each place are the context's, letter for letter. A key holds fewer."""
        last = [self.text.ids.get(piece, -1) for piece in reversed(pieces)]
        before = self.text.pieces.take(places[:, None] - 1 - np.arange(len(last)), mode="clip")
        return np.logical_and.accumulate(before == last, 1).sum(1)

    def following(self, context: str) -> dict[str, float]:
        """Each token, or rest of one, with its probability. The likeliest is last."""
        places, weights, *_ = self.matches(context)
        rests, which = np.unique(self.text.rests[places], return_inverse=True)
        shares = np.bincount(which, weights) / (weights.sum() or 1)
        found = {self.text.types[rests[at]]: float(shares[at]) for at in shares.argsort(kind="stable").tolist()}
        return {text: share for text, share in found.items() if GAP not in text}

    def forecast(self, context: str, typed: str) -> Forecast:
        matches = self.matches(context)
        return Forecast([Start(LIST_SCORER, self.following(context))], matches.features, matches.trust, matches.least)

    def score(self, places: Sequence[Place]) -> Scores:
        matches = [self.matches(place.context) for place in places]
        own, mass = np.array(list(map(self._weights_for, places, matches))).reshape(-1, 2).T
        with np.errstate(divide="ignore"):
            logs = np.log2(own / np.where(mass, mass, 1))
        features = np.array([each.features for each in matches]).reshape(-1, self.feature_count)
        trust, least = np.array([(each.trust, each.least) for each in matches]).reshape(-1, 2).T
        return Scores(logs, features, trust, least)

    def _weights_for(self, place: Place, matches: Matches) -> tuple[float, float]:
        """That of the places which have the token, and that of all which count."""
        text, (places, weights, *_) = self.text, matches
        ends = text.breaks_line[text.pieces[places]] if not place.written or place.opens_sentence else None
        if ends is not None and ends_in_stop(place.context):
            ends = ends | ~text.is_glued_mark[text.pieces[places]]
        if not place.written:
            return weights[ends].sum(), weights.sum()
        has_token = np.ones(len(places), bool) if ends is None else ends.copy()
        *breaks, token = re.split("(?<=\n)", place.written)
        for offset, piece in enumerate([*breaks, token]):
            has_token &= text.rests.take(places + offset, mode="clip") == text.ids.get(piece, -1)
        return weights[has_token].sum(), (weights if ends is None else weights[ends]).sum()

    def explain(self, place: Place) -> Working:
        matches = self.matches(place.context)
        own, mass = self._weights_for(place, matches)
        values = {"places": len(matches.places), "own": float(own), "mass": float(mass)}
        return Working(steps=[part_working(COPY, "own / mass if mass else 0", values)])

    def compound(self, word: str) -> tuple[str, float] | None:
        """What the person writes that starts with `word`, as Node.js with “Node”; and its share of the word's uses."""
        return self._compounds.get(word.casefold()) if ends_in_word(word) else None

    @cached_property
    def _compounds(self) -> dict[str, tuple[str, float]]:
        uses: Counter[str] = Counter()
        for piece, times in zip(self.text.types, np.bincount(self.text.pieces).tolist(), strict=False):
            uses[piece.strip().casefold()] += times
        found = Counter((match[1].casefold(), match[0]) for match in _COMPOUND.finditer(str(self.text)))
        rarest_first = reversed(found.most_common())
        return {word: (whole, times / (max(uses[word], times) + 0.5)) for (word, whole), times in rarest_first}

"""A copy model: what followed in the person's own text, letter for letter, where it read as the draft does now.

Positions in that text are sorted by a key that holds a hash of each of the pieces before them, the nearest piece in its
highest bits. So the positions with the longest match lie side by side, as in a suffix array, and the first bit in which
two keys differ says how long the match is.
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
from nextword.models.written.contract import Forecast, Scores, Target, TextModel
from nextword.models.written.text import OwnText
from nextword.results import Working
from nextword.system.scope import ScopedCache
from nextword.text.pieces import GAP, ends_in_word, pieces_of
from nextword.text.scripts import is_unspaced
from nextword.text.sentences import PERSONAL_TITLES, ends_in_stop

COPY = "copy"
_BITS = (22, 12, 8, 6, 4, 4, 4, 4)  # of the key, for the last piece, the one before it, and so on
_SHIFTS = [64 - sum(_BITS[: at + 1]) for at in range(len(_BITS))]
_DIFFERENCES = np.array([1 << shift for shift in reversed(_SHIFTS)], np.uint64)  # each piece's lowest bit
_NEAREST = 48  # positions on each side of a key
_COMPARED = 200  # characters of a context
_EXACT = 0.5  # a match letter for letter counts as so much of a piece longer
_EACH_PIECE = 4.0  # a position weighs this many times more for each piece that matches
_PRIOR_SCALE = 0.04  # the copy model's prior weight against the word model's
_PRIOR_SCALE_A_PIECE = 2.0  # multiplies that, for each piece of the longest match
# Held-out text may have no repeated line for a gate to learn from. So where n positions agree, the weight is at
# least n / (n + doubt), and the doubt falls with each word that matches.
_SEVERAL = 3  # the smallest such n
_DOUBT, _DOUBT_A_WORD = 160.0, 3.0
_A_CHARACTER = 0.5  # words, in a script without spaces
_LINE_START = 3  # matching letter for letter from the start of a line counts as so many more words
_SUREST = 11  # words, beyond which the doubt stays
_COMPOUND = re.compile(r"(?<![\w.@/+-])([^\W_]+)(?:(?:[-.:/@+_]+[A-Za-z0-9À-ɏ]+)+|[+#]+(?!\w))")
_NUMBER = re.compile(r"\d+")
_CACHED_CONTEXTS = 64


class Matches(NamedTuple):
    """The positions in the person's text whose context matches the draft's, and the gate inputs that they give."""

    positions: np.ndarray  # of the pieces that followed
    weights: np.ndarray
    features: np.ndarray
    prior_scale: float
    min_weight: float


class _Index(NamedTuple):
    keys: np.ndarray  # in order
    positions: np.ndarray
    emphasis: np.ndarray | None  # multiplies each position's weight


_NO_MATCHES = Matches(np.empty(0, np.intp), np.empty(0), np.zeros(4), 0.0, 0.0)


def _hash(piece: str) -> int:
    """Capitals, spaces, and which number or title it was do not spoil a match."""
    piece = piece.strip(" ").casefold()
    is_title = piece.endswith(".") and piece[:-1] in PERSONAL_TITLES
    return crc32(b"mr." if is_title else _NUMBER.sub("0", piece).encode(errors="replace"))


def _min_weight(pieces: list[str], lengths: np.ndarray, agrees: np.ndarray) -> float:
    """The weight that agreeing positions earn, if they match further than any that disagrees.

    `pieces` are the context's. `lengths` and `agrees` have an entry for each matching position.
    """
    longest_dissent = lengths[~agrees].max(initial=0)
    unopposed = np.sort(lengths[lengths > longest_dissent])[::-1]
    if len(unopposed) < _SEVERAL:
        return 0.0
    backwards = pieces[::-1]
    words = np.cumsum([0, *(_A_CHARACTER if is_unspaced(piece[-1]) else 1 for piece in backwards)])
    evidence = words[unopposed.astype(np.intp)]
    if "\n" in backwards[1:]:
        evidence += _LINE_START * (unopposed > backwards.index("\n", 1) + 1)
    counts = np.arange(1, len(unopposed) + 1)
    doubt = _DOUBT / _DOUBT_A_WORD ** np.minimum(evidence, _SUREST)
    return float((counts / (counts + doubt))[_SEVERAL - 1 :].max())


class Copy(TextModel):
    feature_count = len(_NO_MATCHES.features)

    def __init__(self, text: OwnText, index: _Index | None = None, *, claims_min_weight: bool = True) -> None:
        """Without `claims_min_weight`, its minimum weight is 0 however many positions agree."""
        self.text = text
        self._claims_min_weight = claims_min_weight
        self._matches: ScopedCache[Matches] = ScopedCache(_CACHED_CONTEXTS)
        self._keys, self._positions, self._emphasis = index or self._indexed(np.arange(len(text)), None)

    @cached_property
    def _hashes(self) -> np.ndarray:
        return np.array(list(map(_hash, self.text.types)), np.uint64)

    def _indexed(self, positions: np.ndarray, emphasis: np.ndarray | None) -> _Index:
        keys = np.zeros(len(positions), np.uint64)
        for back, (bits, shift) in enumerate(zip(_BITS, _SHIFTS, strict=True), 1):
            parts = (self._hashes & np.uint64((1 << bits) - 1)) << np.uint64(shift)
            keys |= parts[self.text.pieces.take(positions - back, mode="clip")] * (positions >= back)
        order = keys.argsort(kind="stable")
        return _Index(keys[order], positions[order], None if emphasis is None else emphasis[order])

    def without(self, hidden: np.ndarray) -> "Copy":
        """A copy model that cannot copy the pieces that `hidden` marks, so that they can be held out."""
        kept = ~hidden[self._positions]
        return Copy(self.text, _Index(self._keys[kept], self._positions[kept], None))

    def among(self, passages: np.ndarray, weights: np.ndarray, hidden: np.ndarray | None) -> "Copy":
        """A copy model over only some passages, each with its weight."""
        ranges = list(map(self.text.pieces_in, passages.tolist()))
        positions = np.fromiter(chain.from_iterable(ranges), np.intp)
        emphasis = weights.repeat(list(map(len, ranges))) if ranges else weights
        kept = slice(None) if hidden is None else ~hidden[positions]
        return Copy(self.text, self._indexed(positions[kept], emphasis[kept]), claims_min_weight=False)

    def matches(self, context: str) -> Matches:
        context = "\n" + context if len(context) < _COMPARED else context[-_COMPARED:]
        return self._matches.get(context) or self._matches.put(context, self._find(context))

    def _find(self, context: str) -> Matches:
        pieces = pieces_of(context)
        positions, lengths, emphasis = self._nearest(pieces)
        if not len(positions):
            return _NO_MATCHES
        longest = lengths.max()
        exact = self._exact_lengths(pieces, positions)
        lengths = np.where(exact >= lengths, exact + _EXACT, lengths)
        weights = _EACH_PIECE**lengths * emphasis

        following = self.text.rests[positions]
        agrees = following == following[weights.argmax()]
        min_weight = _min_weight(pieces, lengths, agrees) if self._claims_min_weight else 0.0
        weights *= np.where(agrees, 1, 1 - min_weight)

        is_longest = lengths == lengths.max()
        count = is_longest.sum()
        distinct = len(set(following[is_longest].tolist()))
        agreement = weights[agrees].sum() / weights.sum()
        features = np.array([longest / 2 - 1.5, np.log(count) - 1, np.log(distinct), 2 * agreement - 1])
        prior_scale = float(_PRIOR_SCALE * _PRIOR_SCALE_A_PIECE**longest * count / distinct)
        return Matches(positions, weights, features, prior_scale, min_weight)

    def _nearest(self, pieces: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray | float]:
        """The positions whose keys match that of `pieces` best; how many pieces each matches; and their emphasis."""
        last = zip(reversed(pieces), _BITS, _SHIFTS, strict=False)
        key = np.uint64(sum((_hash(piece) & ((1 << bits) - 1)) << shift for piece, bits, shift in last))
        middle = int(self._keys.searchsorted(key))
        near = slice(max(middle - _NEAREST, 0), middle + _NEAREST)
        lengths = len(_BITS) - _DIFFERENCES.searchsorted(self._keys[near] ^ key, "right")
        lengths = np.minimum(lengths, len(pieces)).astype(np.float64)
        is_match = lengths > 0
        emphasis = 1.0 if self._emphasis is None else self._emphasis[near][is_match]
        return self._positions[near][is_match], lengths[is_match], emphasis

    def _exact_lengths(self, pieces: list[str], positions: np.ndarray) -> np.ndarray:
        """How many pieces before each position are the context's, letter for letter. A key holds fewer."""
        last = [self.text.ids.get(piece, -1) for piece in reversed(pieces)]
        before = self.text.pieces.take(positions[:, None] - 1 - np.arange(len(last)), mode="clip")
        return np.logical_and.accumulate(before == last, 1).sum(1)

    def following(self, context: str) -> dict[str, float]:
        """Each token, or rest of a token, that followed such a context, with its probability. The likeliest is last."""
        positions, weights, *_ = self.matches(context)
        rests, which = np.unique(self.text.rests[positions], return_inverse=True)
        shares = np.bincount(which, weights) / (weights.sum() or 1)
        found = {self.text.types[rests[at]]: float(shares[at]) for at in shares.argsort(kind="stable").tolist()}
        return {text: share for text, share in found.items() if GAP not in text}

    def forecast(self, context: str, typed: str) -> Forecast:
        matches = self.matches(context)
        start = Start(LIST_SCORER, self.following(context))
        return Forecast([start], matches.features, matches.prior_scale, matches.min_weight)

    def score(self, targets: Sequence[Target]) -> Scores:
        matches = [self.matches(target.context) for target in targets]
        own, mass = np.array(list(map(self._weights_for, targets, matches))).reshape(-1, 2).T
        with np.errstate(divide="ignore"):
            logs = np.log2(own / np.where(mass, mass, 1))
        features = np.array([each.features for each in matches]).reshape(-1, self.feature_count)
        prior_scale, min_weight = np.array([(each.prior_scale, each.min_weight) for each in matches]).reshape(-1, 2).T
        return Scores(logs, features, prior_scale, min_weight)

    def _weights_for(self, target: Target, matches: Matches) -> tuple[float, float]:
        """The numerator and denominator of the target's probability, as sums of the matches' weights."""
        text = self.text
        positions, weights = matches.positions, matches.weights
        ends_sentence = None  # which matches end their sentence, where that matters
        if not target.written or target.opens_sentence:
            ends_sentence = text.breaks_line[text.pieces[positions]]
            if ends_in_stop(target.context):
                ends_sentence |= ~text.is_glued_mark[text.pieces[positions]]
        if not target.written:
            return weights[ends_sentence].sum(), weights.sum()
        has_token = np.ones(len(positions), bool) if ends_sentence is None else ends_sentence.copy()
        for offset, piece in enumerate(re.split("(?<=\n)", target.written)):  # any line breaks, then the token
            has_token &= text.rests.take(positions + offset, mode="clip") == text.ids.get(piece, -1)
        counted = weights if ends_sentence is None else weights[ends_sentence]
        return weights[has_token].sum(), counted.sum()

    def explain(self, target: Target) -> Working:
        matches = self.matches(target.context)
        own, mass = self._weights_for(target, matches)
        values = {"places": len(matches.positions), "own": float(own), "mass": float(mass)}
        return Working(steps=[part_working(COPY, "own / mass if mass else 0", values)])

    def compound(self, word: str) -> tuple[str, float] | None:
        """The person's usual compound of `word`, as “Node.js” for “Node”, and its share of the word's uses."""
        return self._compounds.get(word.casefold()) if ends_in_word(word) else None

    @cached_property
    def _compounds(self) -> dict[str, tuple[str, float]]:
        uses: Counter[str] = Counter()
        for piece, times in zip(self.text.types, np.bincount(self.text.pieces).tolist(), strict=False):
            uses[piece.strip().casefold()] += times
        found = Counter((match[1].casefold(), match[0]) for match in _COMPOUND.finditer(str(self.text)))
        rarest_first = reversed(found.most_common())
        return {word: (whole, times / (max(uses[word], times) + 0.5)) for (word, whole), times in rarest_first}

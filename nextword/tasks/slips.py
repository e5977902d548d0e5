"""The chance of a slip: that one word was meant and another was written. This is the noisy channel's P(typed | word).

People slip on keys, and they spell by sound. So the chance falls with the edits between the two words, and with those
between their sounds. `benchmarks.tasks fit` gives the weights.
"""

import math
import re
from functools import partial
from typing import NamedTuple

import numpy as np
from jellyfish import metaphone
from rapidfuzz.distance import OSA

from nextword.system.scope import scoped_lru_cache

# Natural logarithms, each for one of a feature.
WEIGHTS = {
    "any slip": -5.11,
    "edits": -2.3,
    "edits, if double letters count as one": -0.6,
    "edits of consonants": -0.22,
    "edits of sounds": -2.45,
    "same sounds": -0.43,
    "letters left out": 1.72,
    "same letters": 1.76,
    "other first letter": -1.1,
    "other last letter": 0.9,
    "ending left off": 1.06,
    "apostrophe": 2.23,
    "length": 1.23,
    "typed is a word": 2.31,
    "typed is a short word": -0.71,
    "typed is a name": -2.44,
}
_WEIGHTS = np.array(list(WEIGHTS.values()))
_LIKELIEST = 0.2  # no slip is likelier
_CARE = 0.25  # the weights are of schoolchildren, who slip on one word in nine; most people slip less often
_ENDINGS = re.compile("e?[sd]|ing|'s|.ed|.ing")
_SOUNDED = {"ph": "f", "ck": "k", "kn": "n", "wr": "r", "wh": "w", "qu": "kw", "ght": "t", "tion": "shun", "x": "ks"}
_SPELLING = re.compile("|".join(_SOUNDED))
_SHORT = 3  # letters
_DOUBLE = re.compile(r"(.)\1")
_VOWELS = re.compile("[aeiouy']")
_CACHED_WORDS = 10_000  # the same common words are near most that are typed


def sounds(word: str) -> str:
    """The Metaphone key of `word`: its consonants as English pronounces them."""
    return metaphone(word)


def _as_it_sounds(word: str) -> str:
    """`word` spelled phonetically. To write a whole word so is one slip, and not one for each letter."""
    return _SPELLING.sub(lambda letters: _SOUNDED[letters[0]], word)


class _Forms(NamedTuple):
    """The forms in which two words are compared."""

    phonetic: str
    sounds: str
    single: str  # each double letter written once
    consonants: str
    letters: list[str]  # sorted


@partial(scoped_lru_cache, _CACHED_WORDS)
def _forms(word: str) -> _Forms:
    single = _DOUBLE.sub(r"\1", word)
    return _Forms(_as_it_sounds(word), sounds(word), single, _VOWELS.sub("", word), sorted(word))


def features(typed: str, word: str, *, is_word: bool, is_name: bool) -> list[float]:
    """The features of `WEIGHTS`, for two words in small letters. `is_word` and `is_name` describe the typed one."""
    written, meant = _forms(typed), _forms(word)
    edits = min(OSA.distance(typed, word), OSA.distance(written.phonetic, meant.phonetic) + 1)
    sound_edits = OSA.distance(written.sounds, meant.sounds)
    return [
        1,
        edits,
        OSA.distance(written.single, meant.single),
        OSA.distance(written.consonants, meant.consonants),
        sound_edits,
        not sound_edits,
        max(len(word) - len(typed), 0),
        written.letters == meant.letters,
        written.phonetic[0] != meant.phonetic[0],
        typed[-1] != word[-1],
        word.startswith(typed) and bool(_ENDINGS.fullmatch(word, len(typed))),
        typed.replace("'", "") == word.replace("'", ""),
        math.log(len(word)),
        is_word,
        is_word and len(typed) <= _SHORT,
        is_name,
    ]


def chances(rows: list[list[float]]) -> np.ndarray:
    return np.minimum(_CARE * np.exp(np.array(rows).reshape(-1, len(_WEIGHTS)) @ _WEIGHTS), _LIKELIEST)

"""How Chinese words are pronounced, in pinyin without tones. The readings are pypinyin's."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from math import prod

from nextword.text import usage
from nextword.text.scripts import HAN

Syllables = tuple[str, ...]
LONGEST_WORD = 6  # characters
_RARE_READING = 0.03  # a share of a character's uses: a rarer reading counts only in the words listed with it
_OWN_READING = 10  # how many words its first reading counts as: alone, 了 and 的 are commoner than in any word
_UNLISTED = 0.01  # the chance of reading a listed word by its characters' usual readings, as people may
HAN_WORD = re.compile(f"[{HAN}]{{1,{LONGEST_WORD}}}")


@cache
def _toneless(syllable: str) -> str:
    """`syllable` without its tone mark, and with v for ü, as input methods have it."""
    letters = unicodedata.normalize("NFD", syllable).replace("u\u0308", "v")
    return re.sub("[\u0300\u0301\u0304\u030c]", "", letters).replace("ve", "ue")


@cache
def _listed_words() -> dict[str, Syllables]:
    from pypinyin.constants import PHRASES_DICT

    return {word: tuple(_toneless(each[0]) for each in readings) for word, readings in PHRASES_DICT.items()}


@cache
def _characters() -> dict[str, dict[str, float]]:
    """For each character, the chance of each of its readings, the likeliest first."""
    from pypinyin.constants import PINYIN_DICT

    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for word, syllables in _listed_words().items():
        for character, syllable in zip(word, syllables, strict=False):
            uses[character][syllable] += 1
    found = {}
    for code, readings in PINYIN_DICT.items():
        first = _toneless(readings.partition(",")[0])
        counts = uses.get(usage.simplified(chr(code)))  # the listed words are in Simplified characters
        if not counts or counts.keys() == {first}:
            found[chr(code)] = {first: 1.0}
            continue
        counts = counts + Counter({first: max(_OWN_READING, counts.total() // 2)})
        total = counts.total()
        found[chr(code)] = {
            each: count / total for each, count in counts.most_common() if count > _RARE_READING * total
        }
    return found


@cache
def syllables() -> frozenset[str]:
    """All pinyin syllables but interjections such as m and ng, with which any letters would pass for pinyin."""
    found = {syllable for readings in _characters().values() for syllable in readings}
    return frozenset(each for each in found if each.isascii() and re.search("[aeiouv]", each))


def readings_of(word: str) -> Iterator[tuple[Syllables, float]]:
    """Each reading of `word`, with its chance. A word has none if one of its characters has none."""
    characters = _characters()
    choices = [characters.get(character, {}) for character in word]
    listed = _listed_words().get(word) or (len(word) > 1 and _listed_words().get(usage.simplified(word)))
    if listed:
        yield listed, 1.0
    for reading in product(*choices):
        if reading != listed:
            yield reading, prod(map(dict.__getitem__, choices, reading)) * (_UNLISTED if listed else 1)


def usual_reading(word: str) -> Syllables:
    return next(readings_of(word), ((), 0))[0]


@cache
def characters_read() -> dict[str, set[str]]:
    """For each syllable, the characters that are read so, if only in one word."""
    found = defaultdict(set)
    for character, readings in _characters().items():
        for syllable in readings:
            found[syllable].add(character)
    for word, reading in _listed_words().items():
        for character, syllable in zip(word, reading, strict=False):
            found[syllable].add(character)
    return dict(found)

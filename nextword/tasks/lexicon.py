"""Chinese words by their readings."""

from functools import cache
from typing import NamedTuple

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.system.attached import Attached
from nextword.system.scope import scoped_lru_cache
from nextword.tasks.cohesion import Cohesion
from nextword.tasks.readings import HAN_WORD, LONGEST_WORD, Syllables, characters_read, readings_of
from nextword.text import usage
from nextword.text.orthography.word_list import all_chinese

_STARTS, _FREQUENCIES = 10_000, 40_000  # that are remembered: those of some pages of text
_Spellings = list[tuple[str, float]]  # words, each with the chance of the reading


class Entry(NamedTuple):
    word: str
    token: int  # `<unk>` for a word that the model lacks
    chance: float  # of this reading


class _Lexicon:
    """Words by their pinyin, which is worked out when its first two syllables are asked for.

    To do that for all words would take seconds, and 100 MB.
    """

    def __init__(self, frequencies: dict[str, float]) -> None:
        words = sorted(word for word in frequencies if len(word) <= LONGEST_WORD)
        self._words = np.array(words, f"U{LONGEST_WORD}")
        self._frequencies = np.array([frequencies[word] for word in words])
        self._firsts, self._seconds = self._words.view(np.uint32).reshape(-1, LONGEST_WORD).T[:2].copy()
        self._by_start = scoped_lru_cache(_STARTS, self._starting_with)
        self._by_first = cache(self._rows_starting_with)
        self.frequency = scoped_lru_cache(_FREQUENCIES, self._frequency)

    def lacking(self, words: list[str]) -> list[str]:
        wanted = np.array(words, str)
        return wanted[self._words.take(self._words.searchsorted(wanted), mode="clip") != wanted].tolist()

    def _frequency(self, word: str) -> float:
        at = self._words.searchsorted(np.array(word, self._words.dtype))
        return float(self._frequencies[at]) if at < len(self._words) and self._words[at] == word else 0.0

    def words(self, reading: Syllables) -> _Spellings | None:
        return self._by_start(reading[:2]).get(reading)

    def _starting_with(self, start: Syllables) -> dict[Syllables, _Spellings]:
        found: dict[Syllables, _Spellings] = {start[:1]: []}
        for word in filter(HAN_WORD.fullmatch, self._by_their_characters(start)):
            for reading, chance in readings_of(word):
                if reading[:2] == start:
                    found.setdefault(reading, []).append((word, chance))
        for reading in list(found):
            for length in range(2, len(reading)):
                found.setdefault(reading[:length], [])
        return found

    def _by_their_characters(self, start: Syllables) -> list[str]:
        rows = self._by_first(start[0])
        held = self._seconds[rows]
        seconds = _codes_read(start[1]) if start[1:] else np.zeros(1, np.uint32)
        fits = seconds.take(seconds.searchsorted(held), mode="clip") == held
        return self._words[rows[fits]].tolist()

    def _rows_starting_with(self, syllable: str) -> np.ndarray:
        codes = _codes_read(syllable)
        spans = zip(self._firsts.searchsorted(codes), self._firsts.searchsorted(codes, "right"), strict=True)
        return np.concatenate([np.arange(0), *(np.arange(start, end) for start, end in spans)])


@cache
def _codes_read(syllable: str) -> np.ndarray:
    return np.array(sorted(map(ord, characters_read().get(syllable, " "))), np.uint32)


@cache
def _general(language: str) -> tuple[_Lexicon, Cohesion]:
    """The lexicon and the cohesion of general usage, which all models share."""
    frequencies = all_chinese(language)
    return _Lexicon(frequencies), Cohesion(frequencies)


class Index:
    """A vocabulary's own words, and those of general usage in the same script."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        own = [word for word in vocabulary.words if word > "\u3400"]
        language = "zh-Hant" if usage.is_traditional("".join(own[-20_000:])) else "zh"
        general, self.cohesion = _general(language)
        self._lexicons = general, _Lexicon(dict.fromkeys(general.lacking(own), 0.0))
        self.frequency = general.frequency

    def words(self, reading: Syllables, vocabulary: Vocabulary) -> list[Entry] | None:
        """The words with this reading. None if no word's reading even starts so."""
        general, own = (lexicon.words(reading) for lexicon in self._lexicons)
        if general is None and own is None:
            return None
        found = (general or []) + (own or [])
        tokens = vocabulary.lookup([word for word, _ in found])
        return [Entry(word, token, chance) for (word, chance), token in zip(found, tokens, strict=True)]


_indexes = Attached[Index]()


def index_of(vocabulary: Vocabulary) -> Index:
    return _indexes.of(vocabulary, lambda: Index(vocabulary))

"""Chinese words by their readings."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from nextword.corpus.vocabulary import Vocabulary
from nextword.system.attached import Attached
from nextword.tasks.cohesion import Cohesion
from nextword.tasks.readings import HAN_WORD, Syllables, characters_read, readings_of
from nextword.text import usage
from nextword.text.orthography.word_list import all_chinese

_Spellings = list[tuple[str, float]]  # words, each with the chance of the reading


class Entry(NamedTuple):
    word: str
    token: int  # `<unk>` for a word that the model lacks
    chance: float  # of this reading


class _Lexicon:
    """A word is read when its first two syllables are first asked for. To read all would hold up a key for seconds."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_characters: dict[str, dict[str, list[str]]] = defaultdict(dict)  # by the first, then the second
        for word in words:
            self._by_characters[word[0]].setdefault(word[1:2], []).append(word)
        self._by_start: dict[Syllables, dict[Syllables, _Spellings]] = {}

    def words(self, reading: Syllables) -> _Spellings | None:
        start = reading[:2]
        if start not in self._by_start:
            self._by_start[start] = self._starting_with(start)
        return self._by_start[start].get(reading)

    def _starting_with(self, start: Syllables) -> dict[Syllables, _Spellings]:
        found: dict[Syllables, _Spellings] = {start[:1]: []}
        for word in sorted(filter(HAN_WORD.fullmatch, self._by_their_characters(start))):
            for reading, chance in readings_of(word):
                if reading[:2] == start:
                    found.setdefault(reading, []).append((word, chance))
        for reading in list(found):
            for length in range(2, len(reading)):
                found.setdefault(reading[:length], [])
        return found

    def _by_their_characters(self, start: Syllables) -> list[str]:
        firsts = characters_read().get(start[0], set())
        seconds = characters_read().get(start[1], set()) if start[1:] else {""}
        groups = [self._by_characters[first] for first in firsts & self._by_characters.keys()]
        return [word for group in groups for second in seconds & group.keys() for word in group[second]]


@cache
def _general(language: str) -> tuple[dict[str, float], _Lexicon, Cohesion]:
    """All models share it."""
    frequencies = all_chinese(language)
    return frequencies, _Lexicon(frequencies), Cohesion(frequencies)


class Index:
    """A vocabulary's own words, and those of general usage in the same script."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        own = [word for word in vocabulary.words if word > "\u3400"]
        language = "zh-Hant" if usage.is_traditional("".join(own[-20_000:])) else "zh"
        self._frequencies, general, self.cohesion = _general(language)
        self._lexicons = general, _Lexicon(word for word in own if word not in self._frequencies)

    def frequency(self, word: str) -> float:
        return self._frequencies.get(word, 0.0)

    def words(self, reading: Syllables, vocabulary: Vocabulary) -> list[Entry] | None:
        """None if no word's reading even starts so."""
        general, own = (lexicon.words(reading) for lexicon in self._lexicons)
        if general is None and own is None:
            return None
        found = (general or []) + (own or [])
        tokens = vocabulary.lookup([word for word, _ in found])
        return [Entry(word, token, chance) for (word, chance), token in zip(found, tokens, strict=True)]


_indexes = Attached[Index]()


def index_of(vocabulary: Vocabulary) -> Index:
    return _indexes.of(vocabulary, lambda: Index(vocabulary))

"""Names, rare words and short numbers: text that is private unless many sentences have it."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import regex

from nextword.sharing.patterns import Span
from nextword.text import usage
from nextword.text.scripts import HAN, OTHER_UNSPACED
from nextword.text.words import split_words

# Ranks in general usage. The nearer the top, the more it takes for a word to pass as a name.
_FUNCTION_WORD, _EVERYDAY, UNCOMMON = 200, 3_000, 10_000
_LACKING = 10**9

_LETTER = rf"[\p{{L}}--[{HAN}{OTHER_UNSPACED}]]"
_WORD = regex.compile(rf"({_LETTER}[{_LETTER}\p{{M}}]*+(?:['’](?![sS]\b){_LETTER}++)*+)(?:['’][sS]\b)?", regex.V1)
_UNSPACED_RUN = regex.compile(f"[{HAN}{OTHER_UNSPACED}](?: ?[{HAN}{OTHER_UNSPACED}])*+")
_NOT_HAN = regex.compile(f"[{OTHER_UNSPACED}]")
_SHORT_NUMBER = regex.compile(r"(?<!\d)\d(?:[.,:/]?\d){2,}+")  # a PIN, a sum, a year
_WITHIN_A_NAME = (" ", "-", ". ", " . ")
_TITLES = frozenset("mr mrs ms miss dr prof dear named".split())
_CHINESE_CUE = regex.compile("(?:叫|叫做|姓|姓名|名字是|名是|我是|人是|人|给|找|联系)$")
_CAPITALISED_NOUNS = ("de",)  # languages in which a capital says nothing of a name


class _Lists(NamedTuple):
    """From the Faker package, which has them from censuses."""

    usual_first: frozenset[str]
    first: frozenset[str]
    last: frozenset[str]
    chinese_last: frozenset[str]


@cache
def _lists() -> _Lists:
    from faker.providers.person import en, en_GB, en_IN, en_US, es_MX, zh_CN

    providers = [module.Provider for module in (en, en_GB, en_IN, en_US, es_MX)]
    return _Lists(
        frozenset(name.casefold() for name in en_US.Provider.first_names),
        frozenset(name.casefold() for provider in providers for name in provider.first_names),
        frozenset(name.casefold() for provider in providers for name in provider.last_names)
        | frozenset(name.casefold() for name in zh_CN.Provider.last_romanized_names),
        frozenset(zh_CN.Provider.last_names),
    )


@cache
def _public_capitals(language: str) -> frozenset[str]:
    """Days, months, countries and languages."""
    from babel import Locale

    locale = Locale.parse({"sh": "hr"}.get(language, language))
    calendar = [*locale.days["format"]["wide"].values(), *locale.months["format"]["wide"].values()]
    names = " ".join([*calendar, *locale.territories.values(), *locale.languages.values()]).casefold()
    return frozenset(names.split()) | {"i", "i'm", "i'd", "i'll", "i've"}


class _Word(NamedTuple):
    start: int
    end: int
    folded: str
    capital: bool  # as in Smith or McKay, and not as in SMITH
    opens: bool  # its sentence
    joined: bool  # to the word before, as the parts of a name are


def _words(text: str) -> list[_Word]:
    words, previous_end = [], 0
    for match in _WORD.finditer(text):
        written, gap = match[1], text[previous_end : match.start()]
        capital = written[0].isupper() and not (written.isupper() and len(written) > 1)
        opens = not previous_end or "\n" in gap or gap.endswith(("“", '"', "‘"))
        words.append(
            _Word(
                match.start(), match.end(), written.replace("’", "'").casefold(), capital, opens, gap in _WITHIN_A_NAME
            )
        )
        previous_end = match.end()
    return words


class _Spaced:
    """The words of the scripts that have spaces."""

    def __init__(self, text: str, allowed: frozenset[str]) -> None:
        self.words, self.allowed, self.lists = _words(text), allowed, _lists()
        self.language = usage.language_of(Counter(word.folded for word in self.words))
        self.ranks, self.public = usage.ranks(self.language), _public_capitals(self.language)
        self.seen_small = {word.folded for word in self.words if text[word.start].islower()}

    def spans(self) -> Iterator[Span]:
        words = self.words
        named = list(map(self._is_name, range(len(words))))
        for at in range(1, len(words)):
            named[at] |= (
                named[at - 1] and words[at].joined and self._may_be_part(words[at], words[at - 1], self.lists.last)
            )
        for at in reversed(range(len(words) - 1)):
            named[at] |= (
                named[at + 1] and words[at + 1].joined and self._may_be_part(words[at], words[at + 1], self.lists.first)
            )
        start = 0
        for at, word in enumerate(words):
            if not named[at]:
                if word.folded not in self.ranks and word.folded not in self.allowed:
                    yield Span(word.start, word.end, "rare")
                continue
            if not (at and named[at - 1] and word.joined):
                start = word.start
            if not (at + 1 < len(words) and named[at + 1] and words[at + 1].joined):
                yield Span(start, word.end, "name")

    def _is_name(self, at: int) -> bool:
        word, lists = self.words[at], self.lists
        rank = self.ranks.get(word.folded, _LACKING)
        if word.folded in self.allowed:
            return False
        if self._is_introduced(at) and (word.capital or rank > _FUNCTION_WORD or word.folded in lists.first):
            return True
        if word.folded in self.public or len(word.folded) == 1:
            return False
        if word.folded in lists.usual_first or (
            rank > _EVERYDAY and (word.folded in lists.first or word.folded in lists.last)
        ):
            return True
        if not word.capital or self.language in _CAPITALISED_NOUNS:
            return self._is_uncommon(word) and at > 0 and word.joined and self._is_uncommon(self.words[at - 1])
        if rank < _FUNCTION_WORD and word.folded not in lists.first:
            return False
        return not word.opens or (rank > UNCOMMON and word.folded not in self.seen_small)

    def _is_uncommon(self, word: _Word) -> bool:
        """Two such words in a row are more often a name than anything else."""
        return self.ranks.get(word.folded, _LACKING) > UNCOMMON

    def _is_introduced(self, at: int) -> bool:
        before = [word.folded for word in self.words[max(at - 2, 0) : at]]
        return bool(before) and self.words[at].joined and (before[-1] in _TITLES or before == ["name", "is"])

    def _may_be_part(self, word: _Word, name: _Word, listed: frozenset[str]) -> bool:
        """Of the name next to it."""
        rank = self.ranks.get(word.folded, _LACKING)
        if word.folded in self.allowed or word.folded in ("i", "a"):
            return False
        if name.capital and not word.capital and rank < _FUNCTION_WORD:  # as in “Smith will come”
            return False
        return word.folded in listed or len(word.folded) == 1 or rank > UNCOMMON


def _chinese(run: str, allowed: frozenset[str]) -> Iterator[Span]:
    """A segmenter often cuts a name that it does not know, so a surname takes the characters after it along."""
    import rjieba

    ranks, surnames, plain = usage.ranks("zh"), _lists().chinese_last, usage.simplified(run)
    start = 0
    for word, tag in rjieba.tag(plain):
        end, rank = start + len(word), ranks.get(word, _LACKING)
        surname = 2 if plain[start : start + 2] in surnames else int(word[0] in surnames)
        introduced = surname and _CHINESE_CUE.search(plain[max(start - 3, 0) : start])
        tagged = tag.startswith("nr") and rank > _EVERYDAY and (surname or not _is_phrase(word, ranks))
        unusual = rank > (_FUNCTION_WORD if len(word) <= surname else UNCOMMON)
        if run[start:end] in allowed:
            pass
        elif tagged or (surname and len(word) <= surname + 2 and (unusual or (introduced and rank > _EVERYDAY))):
            yield Span(start, _end_of_name(plain, end, start + surname + 2) if surname else end, "name")
        elif introduced and len(word) <= surname and plain[start - 1] in "叫姓是":
            yield Span(start, _end_of_name(plain, end, start + surname + 2), "name")
        elif rank == _LACKING and not _is_phrase(word, ranks):
            yield Span(start, end, "rare")
        start = end


def _is_phrase(word: str, ranks: dict[str, int]) -> bool:
    """jieba takes 喝咖啡 for one word, and general usage for two."""
    halves = ((word[:at], word[at:]) for at in range(1, len(word)))
    return len(word) > 2 and any(all(ranks.get(half, _LACKING) < UNCOMMON for half in pair) for pair in halves)


def _end_of_name(text: str, end: int, furthest: int) -> int:
    while end < min(furthest, len(text)) and text[end] not in "的了是在和与跟给说把被也都就要会有来去吗呢吧啊":
        end += 1
    return end


def _other_unspaced(run: str, allowed: frozenset[str]) -> Iterator[Span]:
    """Of Thai and its neighbours general usage has no list, so only many sentences make their words public."""
    known, start = usage.ranks("ja"), 0
    for word in split_words(run):
        if word not in known and word not in allowed:
            yield Span(start, start + len(word), "rare")
        start += len(word)


def unless_common(text: str, allowed: frozenset[str]) -> Iterator[Span]:
    """`text` has one sentence a line. `allowed` holds case-folded words that are no secret."""
    yield from (Span(match.start(), match.end(), "number") for match in _SHORT_NUMBER.finditer(text))
    yield from _Spaced(text, allowed).spans()
    for match in _UNSPACED_RUN.finditer(text):  # text that was tokenised beforehand has spaces in it
        places = [at for at in range(*match.span()) if text[at] != " "]
        run = match[0].replace(" ", "")
        for start, end, kind in (_other_unspaced if _NOT_HAN.search(run) else _chinese)(run, allowed):
            yield Span(places[start], places[end - 1] + 1, kind)

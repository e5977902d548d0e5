"""Which tokens are names, numbers or addresses. Counting removes those that are rare, so this is for the frequent."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
import simplemma
from babel import Locale

from nextword.text import usage
from nextword.text.languages import LANGUAGES
from nextword.text.orthography.word_list import word_list
from nextword.text.scripts import is_han, is_unspaced, is_word
from nextword.text.sentences import ABBREVIATIONS, PERSONAL_TITLES
from nextword.text.tokenizer import TokenizedText

# Ranks in general usage. The nearer the top, the more it takes for a word to pass as a name.
_FUNCTION_WORD, _EVERYDAY, _UNCOMMON = 200, 3_000, 10_000
_UNRANKED = 10**9
_ADDRESSING = PERSONAL_TITLES | {"miss", "dear", "hi", "hello", "hey"}
_CHINESE_TITLES = ("先生", "女士", "小姐", "老师", "医生", "经理", "总", "哥", "姐")
_CHINESE_NAMES = ("nr", "ns", "nt", "nz")  # jieba's tags for people, places, organisations and other names
_OF_A_PLACE = ("an", "ese", "ish")  # the endings of Indian, Lebanese and British
_STEM = 4  # letters that such a word shares with the start of a country's name
_CAPITALISED_NOUNS = ("de",)  # languages in which a capital says nothing of a name


class _Names(NamedTuple):
    """From the Faker package, which has them from censuses."""

    first: frozenset[str]
    last: frozenset[str]
    chinese_last: frozenset[str]


@cache
def _names() -> _Names:
    from faker.providers.person import en, en_GB, en_US, zh_CN

    return _Names(
        frozenset(name.casefold() for name in en_US.Provider.first_names),
        frozenset(name.casefold() for module in (en, en_GB, en_US) for name in module.Provider.last_names),
        frozenset(zh_CN.Provider.last_names),
    )


@cache
def _public_capitals(language: str) -> frozenset[str]:
    """Days, months, countries and languages, but for those that people are named."""
    locale = Locale.parse({"sh": "hr"}.get(language, language))
    calendar = [*locale.days["format"]["wide"].values(), *locale.months["format"]["wide"].values()]
    names = [*calendar, *locale.territories.values(), *locale.languages.values()]
    single = {name.casefold() for name in names if " " not in name} - _names().first
    return frozenset(single | ABBREVIATIONS | {"i", "i'm", "i'd", "i'll", "i've", "ok", "tv"})


class _Word(NamedTuple):
    """What one spelling says by itself."""

    is_name: bool = False
    has_capital: bool = False  # which makes it one, unless it opens a sentence
    may_be_first: bool = False
    may_be_last: bool = False
    addresses: bool = False  # a name follows it
    is_title: bool = False  # a Chinese surname comes before it


class _Classifier:
    def __init__(self, types: list[str], counts: np.ndarray) -> None:
        spaced = Counter({word.casefold(): 0 for word in types if word[0].isalpha() and not is_unspaced(word[0])})
        for word, count in zip(types, counts.tolist(), strict=True):
            if word.casefold() in spaced:
                spaced[word.casefold()] += count
        self.language = usage.language_of(spaced) if spaced else "en"
        self.ranks = usage.ranks(self.language)
        self.public = _public_capitals(self.language)
        self.places = {word[:_STEM] for name in Locale("en").territories.values() for word in name.casefold().split()}
        self.capitals_mark_names = self.language not in _CAPITALISED_NOUNS
        self.spellings = {word.casefold(): word for word in word_list(self.language)}
        self.written = set(types)

    def __call__(self, word: str) -> _Word:
        if any(map(str.isdigit, word)):
            return _Word(is_name=True)
        if not is_word(word):
            return _Word()
        if is_han(word[0]):
            return _chinese(usage.simplified(word))
        if is_unspaced(word[0]):
            return _Word(is_name=word not in usage.ranks("ja"))
        return self._spaced(word)

    def _spaced(self, word: str) -> _Word:
        folded = word.replace("’", "'").casefold().removesuffix(".")
        if not (folded in self.spellings and self.spellings[folded].islower()):
            folded = folded.removesuffix("'s")
        names = _names()
        rank = self.ranks.get(folded, _UNRANKED)
        first = folded in names.first
        last = folded in names.last and rank > _FUNCTION_WORD
        if folded in self.public or len(folded) == 1 or folded in _ADDRESSING:
            return _Word(may_be_last=last, addresses=folded in _ADDRESSING)
        spelling = self.spellings.get(folded)
        if spelling and folded.endswith(_OF_A_PLACE) and folded[:_STEM] in self.places and not first:
            return _Word(may_be_last=last)
        is_ordinary = not first and not last and word.lower() in self.written  # as “the North side”
        capital = word[0].isupper() and self.capitals_mark_names and not is_ordinary
        is_name = spelling is None or (spelling[0].isupper() and (self.capitals_mark_names or first))
        is_name |= rank > _UNCOMMON and self.language in LANGUAGES and not simplemma.is_known(folded, self.language)
        is_name |= capital and first and rank > _FUNCTION_WORD and word.lower() not in self.written
        return _Word(is_name, capital, first and (capital or rank > _FUNCTION_WORD), last)


def _chinese(word: str) -> _Word:
    import rjieba

    ranks = usage.ranks("zh")
    surnames = _names().chinese_last
    rank = ranks.get(word, _UNRANKED)
    # jieba takes 银行卡 for one word, and general usage for two. A surname is not such a first word.
    splits = range(2 if word[0] in surnames else 1, len(word))
    is_phrase = any(max(ranks.get(word[:at], _UNRANKED), ranks.get(word[at:], _UNRANKED)) < _UNCOMMON for at in splits)
    is_phrase &= len(word) > 2 or rank == _UNRANKED
    [(_, tag), *_] = rjieba.tag(word)
    is_tagged = tag.startswith(_CHINESE_NAMES) and rank > _EVERYDAY
    is_name = not is_phrase and (is_tagged or rank == _UNRANKED)
    is_surname = word in surnames and rank > _FUNCTION_WORD
    return _Word(is_name, may_be_first=is_surname, may_be_last=len(word) == 1, is_title=word in _CHINESE_TITLES)


def are_names(tokens: TokenizedText) -> np.ndarray:
    """For each token, whether it is part of a name, by its own spelling or by its neighbours."""
    types, ids = tokens
    classifier = _Classifier(types, np.bincount(ids, minlength=len(types)))
    columns = np.array([_Word(), *map(classifier, types[1:])])[ids].T
    is_name, has_capital, may_be_first, may_be_last, addresses, is_title = columns
    is_mark = ~np.array([False, *map(is_word, types[1:])])[ids]
    goes_on = np.array([token in ",;-/&(" for token in types])[ids] | ~is_mark
    named = is_name | (has_capital & _before(goes_on))
    named |= _before(addresses) & (may_be_first | may_be_last)
    named |= may_be_first & _after(is_title | (named & has_capital))
    is_full_name = (may_be_first | (named & has_capital)) & _after(may_be_last)
    return named | is_full_name | _before(is_full_name)


def _before(marks: np.ndarray) -> np.ndarray:
    """Whether the token before each is marked."""
    return np.append(False, marks[:-1])


def _after(marks: np.ndarray) -> np.ndarray:
    return np.append(marks[1:], False)

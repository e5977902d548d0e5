"""Which words have a capital inside a sentence: names everywhere, and nouns in German.

A dictionary often has a word both ways, as `china` and `China`. The frequencies of each one's other forms then tell
which of them people mean: `China's` is far commoner than `chinas`, and `marked` than `Mark's`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib import import_module

from babel import Locale
from babel.core import get_global

_APOSTROPHE_AFTER_NAMES = ("en", "tr")  # London's, İstanbul'da
_CAPITALISES_NOUNS = ("de",)
_NAMES_FROM = {"en": "en", "el": "el_GR", "es": "es_ES", "fr": "fr_FR", "nl": "nl_NL"}  # Faker's locales
_NAMES_FROM |= {"pt": "pt_BR", "ru": "ru_RU", "tr": "tr_TR"}
_GRAMMAR_WORD = 5e-4  # a frequency: about the 200 commonest words are above it, and few names are
_ACRONYM = 3  # letters: so short a name, if it is no person's, is mostly one such as FBI
_OF_A_COUNTRY = ("i", "an", "ian", "ese")  # English endings: Iraqi, Kenyan, Egyptian, Sudanese
# Shares of a word's own frequency, for its other forms
_IN_USE = 0.005  # below it they are slips of typing
_TYPICAL = 0.1  # an ordinary noun, verb or adjective has a form above it
_LEADING = 0.7  # a verb's forms are about as common as each other


def folded(spelling: str, language: str) -> str:
    """`spelling` in small letters, as wordfreq folds its keys."""
    if language == "tr":
        spelling = spelling.replace("İ", "i").replace("I", "ı")
    return spelling.casefold()


def capitalised(word: str, language: str) -> str:
    first = "İ" if language == "tr" and word[0] == "i" else word[0].title()
    return first + word[1:]


class Capitals:
    """Chooses each word's usual case.

    `spellings` has the dictionary's spellings of each folded word, and `lemmas` the headword of each of those.
    """

    def __init__(
        self,
        language: str,
        frequencies: Mapping[str, float],
        spellings: Mapping[str, list[str]],
        lemmas: Mapping[str, str],
        foreign_names: Mapping[str, str],
    ) -> None:
        self.language = language
        self.frequencies = frequencies
        self.spellings = spellings
        self.lemmas = lemmas
        self.places = _places(language)
        self.public_names = _public_names(language) | self.places
        self.other_names = {**foreign_names, **personal_names(language)}
        self.with_apostrophe = self._with_apostrophe()
        self.forms = self._forms()

    def choices(self, word: str) -> list[str]:
        """The spellings of a folded word in its usual case, the likeliest first."""
        lower, capital = self._by_case(word)
        if not (lower or capital) or (self.language == "tr" and "'" in word):
            return [self._unlisted(word)]
        if not lower:
            return capital
        if word in self.places:
            capital = capital or [self.places[word]]
        elif self._is_grammar_word(word, lower[0]):
            return lower
        if not capital and self.language == "tr":  # its dictionary has most names in small letters
            capital = [capitalised(word, self.language)]
        return capital if capital and self._means_capital(word, lower, capital) else lower

    def _is_grammar_word(self, word: str, lower: str) -> bool:
        """Whether `word` is a function word, such as `may`.

        French `paris` is as common, but only as the name: as a word it is the plural of `pari`.
        """
        if self.language in _CAPITALISES_NOUNS or self.frequencies[word] <= _GRAMMAR_WORD:
            return False
        return word not in self.public_names or self.lemmas[lower] == word

    def _by_case(self, word: str) -> tuple[list[str], list[str]]:
        """The word's spellings in lower case, and those with a capital, each best first.

        One whose headword has the other case is left out: `john` for John, or `Die` at a sentence's start.
        """
        spellings = self.spellings.get(word, [])
        agreeing = [each for each in spellings if _is_lower(each) == _is_lower(self.lemmas[each])]
        spellings = agreeing or spellings
        capital = [each for each in spellings if not _is_lower(each)]
        capital.sort(key=lambda each: (self.lemmas[each] != each, each.isupper()))
        lower = [each for each in spellings if _is_lower(each)]
        lower.sort(key=lambda each: each != word)
        return lower, capital

    def _unlisted(self, word: str) -> str:
        """The spelling of a word that the dictionary lacks. It may be slang or a slip, so a capital needs a reason."""
        stem, apostrophe, ending = word.partition("'")
        if apostrophe and self.language in _APOSTROPHE_AFTER_NAMES and stem in self.frequencies:
            is_negation = ending == "t"  # don't is not a form of Don
            return word if is_negation else self.choices(stem)[0] + apostrophe + ending
        if word in self.public_names:
            return self.public_names[word]
        if self.frequencies[word] > _GRAMMAR_WORD:
            return word
        if word in self.other_names:
            return self.other_names[word]
        if self.with_apostrophe.get(word, 0) > _IN_USE * self.frequencies[word]:
            is_acronym = self.language == "en" and len(word) <= _ACRONYM
            return word.upper() if is_acronym else capitalised(word, self.language)
        return capitalised(word, self.language) if self.language in _CAPITALISES_NOUNS else word

    def _means_capital(self, word: str, lower: list[str], capital: list[str]) -> bool:
        lower_use = self._use(word, lower)
        capital_use = max(self._use(word, capital), self.with_apostrophe.get(word, 0) / self.frequencies[word])
        if self.language in _CAPITALISES_NOUNS:
            lemma = self.lemmas[lower[0]].casefold()
            if lemma != word:
                is_adjective = word.startswith(lemma)  # nearly each can be made a noun, and few often are
                if is_adjective or self.frequencies.get(lemma, 0) > _GRAMMAR_WORD:
                    return False
                if lower_use < _LEADING:  # Frage is far commoner than any form of fragen
                    return True
            elif lower_use < _TYPICAL and self._is_plural_of_noun_in_use(word, capital[0]):  # Stunden, not to stunden
                return True
        elif word in self.public_names and lower_use < _TYPICAL:
            return True
        if capital[0].isupper():  # an acronym has no forms to go by
            return False
        least = _IN_USE if capital[0] in self.lemmas else _TYPICAL
        return capital_use > max(lower_use, least)

    def _is_plural_of_noun_in_use(self, word: str, spelling: str) -> bool:
        singular = self.lemmas.get(spelling, word).casefold()
        return singular != word and self.frequencies.get(singular, 0) > _TYPICAL * self.frequencies[word]

    def _use(self, word: str, spellings: list[str]) -> float:
        """The frequency of the commonest other form of these spellings' headwords, as a share of the word's."""
        others = [form for each in spellings for form in self.forms.get(self.lemmas.get(each, ""), ()) if form != word]
        return max((self.frequencies[form] for form in others), default=0) / self.frequencies[word]

    def _forms(self) -> dict[str, list[str]]:
        """For each headword, those of its forms that the dictionary has in only one case."""
        forms = defaultdict(list)
        for word in self.spellings:
            lower, capital = self._by_case(word)
            if not (lower and capital):
                for spelling in lower or capital:
                    forms[self.lemmas[spelling]].append(word)
        return forms

    def _with_apostrophe(self) -> dict[str, float]:
        """How often each word has an ending after an apostrophe, where that is the mark of a name."""
        found: dict[str, float] = defaultdict(float)
        if self.language in _APOSTROPHE_AFTER_NAMES:
            for word, frequency in self.frequencies.items():
                stem, apostrophe, ending = word.partition("'")
                if apostrophe and (self.language != "en" or self._is_names_possessive(stem, ending)):
                    found[stem] += frequency
        return found

    def _is_names_possessive(self, stem: str, ending: str) -> bool:
        """A common noun has a possessive too, but its plural is commoner."""
        return ending == "s" and self.frequencies[stem + "'s"] > self.frequencies.get(stem + "s", 0)


def _is_lower(spelling: str) -> bool:
    return spelling == spelling.lower()


def _places(language: str) -> dict[str, str]:
    """Countries, and the cities that the language has its own name for, from the Unicode CLDR."""
    locale = Locale(language)
    names = [name for code, name in locale.territories.items() if code.isalpha()]  # the others are such as “world”
    names += [zone["city"] for zone in locale.time_zones.values() if "city" in zone]
    return _by_key(names, language)


def _public_names(language: str) -> dict[str, str]:
    """The CLDR's other names: cities of time zones, days, months, languages and peoples."""
    locale = Locale(language)
    names = [zone.rpartition("/")[2] for zone in get_global("zone_territories")]
    names += [*locale.days["format"]["wide"].values(), *locale.months["format"]["wide"].values()]
    for code, name in locale.languages.items():
        if len(code) == 2 or "_" in code:  # the widely spoken ones, and their varieties: “British English”
            names += name.split()
    if language == "en":
        names += [place.rstrip("aeo") + ending for place in _places(language).values() for ending in _OF_A_COUNTRY]
    return _by_key(names, language)


def _by_key(names: Iterable[str], language: str) -> dict[str, str]:
    return {folded(name, language): name for name in names if not _is_lower(name)}


def personal_names(language: str) -> dict[str, str]:
    if language not in _NAMES_FROM:
        return {}
    provider = import_module(f"faker.providers.person.{_NAMES_FROM[language]}").Provider
    return _by_key([*provider.first_names, *provider.last_names], language)

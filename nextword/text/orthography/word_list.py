"""A language's words as it writes them, with their frequencies."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, lru_cache

from nextword.text import offensive, usage
from nextword.text.languages import LANGUAGES, without_script
from nextword.text.orthography.capitals import Capitals, folded
from nextword.text.orthography.elisions import with_elisions
from nextword.text.orthography.german import SharpS
from nextword.text.sentences import ABBREVIATIONS, PERSONAL_TITLES
from nextword.text.tokenizer import Tokenizer

_FINAL_SIGMA = re.compile(r"(?<=\w)σ$")
_SHORT = 2  # letters: so short a name in English is as likely a word or an abbreviation elsewhere
_DIGITS_THEN_LETTERS = re.compile(r"\d+[^\W\d]")
_HOUR_THEN_MORE = re.compile("[二两三四五六七八九十]点.")  # not 一点, which also means a little


@lru_cache(2)  # a text's own language, and English
def word_list(language: str) -> dict[str, float]:
    """The words that are fit to offer, commonest first, each in its usual spelling inside a sentence.

    The result is cached, so do not change it.
    """
    words = _fit_to_offer(without_script(language))
    if language == "zh-Hant":
        return _in_traditional(words)
    if language == "zh" or language not in LANGUAGES:
        return _without_run_on_numbers(words, {})
    dictionary = dictionary_of(language)
    words = _without_run_on_numbers(words, dictionary)
    words = _spelled(words, language, dictionary)
    if language == "en":
        return _with_full_stops(words)
    is_offensive = offensive.detector(language)  # the lists of other languages have headwords only
    words = {word: share for word, share in words.items() if not is_offensive(dictionary.get(word, "").casefold())}
    return with_elisions(words, dictionary) if language == "fr" else words


def all_chinese(language: str) -> dict[str, float]:
    """`word_list`, and the rarer words, which someone who types their sounds may still mean."""
    is_offensive = offensive.detector("zh")
    rarer = {word: share for word, share in usage.rarer_chinese().items() if word > "\u3400" and not is_offensive(word)}
    return (_in_traditional(rarer) if language == "zh-Hant" else rarer) | word_list.__wrapped__(language)  # not kept


def _with_full_stops(words: dict[str, float]) -> dict[str, float]:
    """wordfreq drops an abbreviation's full stop, which is a part of its token here."""
    spelled = {}
    for word, frequency in words.items():
        if word.lower() in PERSONAL_TITLES:
            word = word.capitalize()
        if word.lower() in ABBREVIATIONS:
            frequency = spelled[word + "."] = frequency / 2  # as many write it without
        spelled[word] = frequency
    return spelled


def _fit_to_offer(language: str) -> dict[str, float]:
    is_offensive = offensive.detector(language)
    listed = usage.to_offer(language).items()
    return {word: frequency for word, frequency in listed if _is_one_token(word) and not is_offensive(word)}


def _is_one_token(word: str) -> bool:
    """Whether our tokenizer keeps `word` whole. wordfreq writes every number of several digits with zeros."""
    if word.isalpha():
        return True
    return word[0].isalnum() and "0" not in word and len(word.split()) == len(Tokenizer().split_chunk(word)) == 1


def _without_run_on_numbers(words: dict[str, float], dictionary: Mapping[str, str]) -> dict[str, float]:
    """Someone who types a number or an hour means just that, so it is not run on into slang or a term."""

    def runs_on(word: str) -> bool:
        if _DIGITS_THEN_LETTERS.match(word):
            return word not in dictionary  # which has 1st and 2nd
        return bool(_HOUR_THEN_MORE.match(word)) and not _is_quantity(word)

    return {word: frequency for word, frequency in words.items() if not runs_on(word)}


def _is_quantity(word: str) -> bool:
    """Whether `word` is a quantity or a time, such as 六点半, by jieba's parts of speech."""
    import rjieba

    return all(tag in ("m", "q", "mq", "t") for _, tag in rjieba.tag(word))


def _in_traditional(words: dict[str, float]) -> dict[str, float]:
    """Word by word, since 发 is 發 in 发现 and 髮 in 头发. The characters are Taiwan's standard ones."""
    from opencc import OpenCC

    words = _without_run_on_numbers(words, {})
    spellings = OpenCC("s2tw").convert("\n".join(words)).split("\n")
    converted: dict[str, float] = defaultdict(float)
    for spelling, frequency in zip(spellings, words.values(), strict=True):
        converted[spelling] += frequency
    return converted


def dictionary_of(language: str) -> Mapping[str, str]:
    """From each inflected form to its headword. The factory is not kept, as German's takes over 100 MB."""
    from simplemma.strategies import DefaultDictionaryFactory

    return DefaultDictionaryFactory(cache_max_size=0).get_dictionary(language)


def _spelled(words: dict[str, float], language: str, dictionary: Mapping[str, str]) -> dict[str, float]:
    spellings: dict[str, list[str]] = defaultdict(list)
    lemmas = {}
    for spelling in dictionary:
        word = folded(spelling, language)
        if word in words:
            spellings[word].append(spelling)
            lemmas[spelling] = dictionary[spelling]
    capitals = Capitals(language, words, spellings, lemmas, {} if language == "en" else _english_names())
    sharp_s = SharpS(dictionary, lemmas) if language == "de" else None
    spelled = {}
    for word, frequency in words.items():
        choices = capitals.choices(word)
        spelling = sharp_s.choose(choices) if sharp_s else choices[0]
        if language == "el":  # folding also takes ΐ apart
            spelling = _FINAL_SIGMA.sub("ς", unicodedata.normalize("NFC", spelling))
        spelled[spelling] = frequency
    return spelled


@cache
def _english_names() -> dict[str, str]:
    """Most languages write foreign names as English does, and its dictionary has the most."""
    return {word.casefold(): word for word in word_list("en") if word != word.lower() and len(word) > _SHORT}

"""General usage: each language's commonest words, from the wordfreq package."""

import gzip
import math
import re
import sys
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import islice
from pathlib import Path

from nextword.system.files import packaged
from nextword.text.scripts import is_han

_KNOWN = {"zh": 100_000}  # Chinese makes words of words, so it takes more of them to cover a text
_KNOWN_ELSEWHERE = 60_000
_OFFERED_CHINESE, _BORROWED = 200_000, 20_000  # ranks; the second is the last for a word in another script
_TELLING = 300  # a language's commonest words, which make up about half of any text in it
_PLAINLY_ENGLISH = 0.45  # their share of a text, at which no other language need be loaded
_ENOUGH_WORDS = 100  # for that share to be no accident
_COMPARED = 5_000  # the words of each language that detection weighs: enough for a sentence of nouns and verbs
_UNLISTED = 1e-6  # the frequency that it gives any other word, a tenth of the last of those
_ODDS_OF_ENGLISH = 300  # against each other language, before a word is read: a name or a greeting says little
_CHINESE = 0.5  # the share of words in Han characters

# wordfreq has one list for Serbian, Croatian and Bosnian, in Latin letters. Serbian's Cyrillic ones match them.
_CYRILLIC = dict(
    zip(
        "dž lj nj a b c č ć d đ e f g h i j k l m n o p r s š t u v z ž".split(),
        "џљњабцчћдђефгхијклмнопрсштувзж",
        strict=True,
    )
)
_LATIN_LETTER = re.compile("|".join(_CYRILLIC))


@cache
def frequencies(language: str) -> dict[str, float]:
    """Case-folded, commonest first. Each is a share of all running words."""
    return _commonest(language, _KNOWN.get(language, _KNOWN_ELSEWHERE))


def to_offer(language: str) -> dict[str, float]:
    """The same, for autocomplete."""
    if language != "zh":
        return frequencies(language)
    listed = enumerate(_commonest(language, _OFFERED_CHINESE).items())
    return {word: frequency for rank, (word, frequency) in listed if rank < _BORROWED or word > "\u3400"}


def rarer_chinese() -> dict[str, float]:
    """What is too rare to offer unasked."""
    return dict(islice(_commonest("zh", sys.maxsize).items(), _OFFERED_CHINESE, None))


def _commonest(language: str, count: int) -> dict[str, float]:
    """Only the head of the list is unpacked: wordfreq's own reader takes five times as long."""
    import msgpack

    if language == "sr":
        return _in_cyrillic(_commonest("sh", count))
    found: dict[str, float] = {}
    with gzip.open(_lists()[language]) as stream:
        unpacker = msgpack.Unpacker(stream, read_size=16_384)
        buckets = unpacker.read_array_header() - 1
        unpacker.skip()  # the format's name and version
        for centibels in range(buckets):  # below 1
            found |= dict.fromkeys(unpacker.unpack()[: count - len(found)], 10 ** (-centibels / 100))
            if len(found) >= count:
                break
    return found


def _in_cyrillic(words: dict[str, float]) -> dict[str, float]:
    """A word with a letter that Serbian lacks, such as w, is foreign, and stays as it is."""
    converted = {}
    for word, frequency in words.items():
        cyrillic = _LATIN_LETTER.sub(lambda letter: _CYRILLIC[letter[0]], word)
        converted[word if re.search("[a-z]", cyrillic) else cyrillic] = frequency
    return converted


def _data(name: str) -> Path:
    """Without importing the package, which takes a tenth of a second."""
    return packaged("wordfreq", f"wordfreq/data/{name}")


@cache
def _lists() -> dict[str, Path]:
    """Each language's large list, or its small one."""
    folder = _data("large_en.msgpack.gz").parent
    paths = [path for size in ("small", "large") for path in sorted(folder.glob(f"{size}_*.msgpack.gz"))]
    return {path.name.partition("_")[2].partition(".")[0]: path for path in paths}


@cache
def ranks(language: str) -> dict[str, int]:
    return {word: rank for rank, word in enumerate(frequencies(language))}


def language_of(counts: Mapping[str, int]) -> str:
    """The language under whose frequencies a text is likeliest (naive Bayes), from the counts of its folded words."""
    total = sum(counts.values())
    kana = sum(times for word, times in counts.items() if "\u3041" <= word[:1] <= "\u30ff")
    if sum(times for word, times in counts.items() if is_han(word[:1])) + kana > _CHINESE * total:
        return "ja" if kana > total / 10 else "zh"
    english = sum(counts.get(word, 0) for word in islice(frequencies("en"), _TELLING))
    if not total or (total >= _ENOUGH_WORDS and english > _PLAINLY_ENGLISH * total):
        return "en"
    log_odds = {"en": math.log(_ODDS_OF_ENGLISH)}
    for language, evidence in _evidence().items():
        gained = sum(counts[word] * evidence[word] for word in evidence.keys() & counts.keys())
        log_odds[language] = log_odds.get(language, 0) + gained
    return max(log_odds, key=log_odds.__getitem__)


@cache
def _evidence() -> dict[str, dict[str, float]]:
    """For each language that is written with spaces, how much likelier its words are than unlisted ones, in nats."""
    languages = [language for language in (*_lists(), "sr") if language not in ("zh", "ja")]
    return {
        language: {word: math.log(frequency / _UNLISTED) for word, frequency in _commonest(language, _COMPARED).items()}
        for language in languages
    }


def is_traditional(text: str) -> bool:
    """Whether Chinese text has more characters that only Traditional script has than ones that only Simplified has."""
    balance = 0
    for letter, times in Counter(text).items():
        if is_han(letter):
            balance += times * (bool(letter.encode("big5", "ignore")) - bool(letter.encode("gb2312", "ignore")))
    return balance > 0


def simplified(text: str) -> str:
    """The Chinese list has Simplified characters only."""
    return text.translate(_simplifying())


@cache
def _simplifying() -> dict[int, str]:
    """wordfreq's own table. Its function for this would import jieba."""
    import msgpack

    with gzip.open(_data("_chinese_mapping.msgpack.gz")) as stream:
        return msgpack.load(stream, strict_map_key=False)

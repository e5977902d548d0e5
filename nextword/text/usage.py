"""General usage: each language's commonest words, from the wordfreq package."""

import gzip
from collections import Counter, defaultdict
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
_CHINESE = 0.5  # the share of words in Han characters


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


def _commonest(language: str, count: int) -> dict[str, float]:
    """Only the head of the list is unpacked: wordfreq's own reader takes five times as long."""
    import msgpack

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


@cache
def _data() -> Path:
    """Without importing the package, which takes a tenth of a second."""
    return packaged("wordfreq", "wordfreq/data")


@cache
def _lists() -> dict[str, Path]:
    """Each language's large list, or its small one."""
    paths = [path for size in ("small", "large") for path in sorted(_data().glob(f"{size}_*.msgpack.gz"))]
    return {path.name.partition("_")[2].partition(".")[0]: path for path in paths}


@cache
def ranks(language: str) -> dict[str, int]:
    return {word: rank for rank, word in enumerate(frequencies(language))}


def language_of(counts: Mapping[str, int]) -> str:
    """The language whose commonest words cover most of a text, from the counts of its case-folded words."""
    total = max(sum(counts.values()), 1)
    kana = sum(times for word, times in counts.items() if "\u3041" <= word[:1] <= "\u30ff")
    if sum(times for word, times in counts.items() if is_han(word[:1])) + kana > _CHINESE * total:
        return "ja" if kana > total / 10 else "zh"
    if sum(counts.get(word, 0) for word in islice(frequencies("en"), _TELLING)) > _PLAINLY_ENGLISH * total:
        return "en"
    covered = Counter({name: sum(counts.get(word, 0) for word in words) for name, words in _telling_words().items()})
    language, best = covered.most_common(1)[0]
    return language if best > covered["en"] else "en"


@cache
def _telling_words() -> dict[str, list[str]]:
    return {language: list(_commonest(language, _TELLING)) for language in _lists()}


def simplified(text: str) -> str:
    """The Chinese list has Simplified characters only."""
    return text.translate(_simplifying())


def traditional(seen: Counter[str]) -> dict[int, str]:
    """A table for `str.translate` from the list's characters to Traditional ones.

    Where there are several, such as 發 and 髮, it takes the one that was `seen` most, and else the first in Big5, which
    has the common characters before the rare ones.
    """
    choices = defaultdict(list)
    for code, simple in _simplifying().items():
        choices[simple].append(chr(code))

    def preference(letter: str) -> tuple[int, bytes]:
        return -seen[letter], letter.encode("big5", "ignore") or b"\xff"

    return {ord(simple): min([*others, simple], key=preference) for simple, others in choices.items()}


@cache
def _simplifying() -> dict[int, str]:
    """wordfreq's own table. Its function for this would import jieba."""
    import msgpack

    with gzip.open(_data() / "_chinese_mapping.msgpack.gz") as stream:
        return msgpack.load(stream, strict_map_key=False)

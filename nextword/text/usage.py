"""General usage: each language's commonest words, from the wordfreq package."""

import gzip
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import islice

from nextword.text.scripts import is_han

_KNOWN = {"zh": 100_000}  # Chinese makes words of words, so it takes more of them to cover a text
_KNOWN_ELSEWHERE = 60_000
_TELLING = 300  # a language's commonest words, which make up about half of any text in it
_PLAINLY_ENGLISH = 0.45  # their share of a text, at which no other language need be loaded
_CHINESE = 0.5  # the share of words in Han characters


@cache
def frequencies(language: str) -> dict[str, float]:
    """Case-folded, commonest first. Each is a share of all running words."""
    import wordfreq

    buckets = wordfreq.read_cBpack(wordfreq.available_languages()[language])  # by centibels below 1
    listed = ((word, 10 ** (-at / 100)) for at, words in enumerate(buckets) for word in words)
    return dict(islice(listed, _KNOWN.get(language, _KNOWN_ELSEWHERE)))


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
    """Only the head of each list is unpacked."""
    import msgpack
    import wordfreq

    def head(path: str) -> list[str]:
        with gzip.open(path) as stream:
            unpacker, words = msgpack.Unpacker(stream, read_size=4096), list[str]()
            unpacker.read_array_header()
            unpacker.skip()  # the format's name and version
            while len(words) < _TELLING:
                words += unpacker.unpack()
        return words[:_TELLING]

    return {name: head(path) for name, path in sorted(wordfreq.available_languages("small").items())}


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
    from wordfreq.util import data_path

    with gzip.open(data_path("_chinese_mapping.msgpack.gz")) as stream:
        return msgpack.load(stream, strict_map_key=False)

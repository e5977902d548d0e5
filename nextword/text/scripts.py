"""Writing systems that put no spaces between words."""

import re

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Thai, Lao, Burmese, Khmer and Japanese kana
OTHER_UNSPACED = "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff"
SPACED_LETTER = rf"[[\p{{L}}\p{{N}}]--[{HAN}{OTHER_UNSPACED}]]"  # or digit; for the regex package, with V1
WIDE_PUNCTUATION = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"

_RANGES = re.findall("(.)(?:-(.))?", HAN + OTHER_UNSPACED + WIDE_PUNCTUATION)


def is_unspaced(letter: str) -> bool:
    """Whether `letter` belongs to a script, or its punctuation, that is written without spaces."""
    return letter > "\u0e00" and any(first <= letter <= (last or first) for first, last in _RANGES)


def is_han(letter: str) -> bool:
    return "\u3400" <= letter <= "\u9fff" or "\U00020000" <= letter <= "\U000323af"


def is_word(token: str) -> bool:
    return token.isalnum() or any(map(str.isalnum, token))

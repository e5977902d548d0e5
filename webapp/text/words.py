"""Words and characters within a stretch of text that has no spaces."""

import regex

from webapp.text.scripts import HAN, OTHER_UNSPACED
from webapp.text.sentences import ABBREVIATIONS

_LETTER = rf"[[\p{{L}}\p{{N}}]--[{HAN}{OTHER_UNSPACED}]]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d]*+"
_TOKEN = regex.compile(
    rf"""([{HAN}{OTHER_UNSPACED}]++)
    |( (?:https?://|www\.)[!#-;=?-~]{{0,2000}}[A-Za-z0-9/]
     | [A-Za-z0-9][A-Za-z0-9._+\-]{{0,63}}+@[A-Za-z0-9\-]++(?:\.[A-Za-z0-9\-]++)*+
     | (?:[A-Za-z]\.){{2,8}}+(?!{_LETTER})
     | (?i:\L<abbreviations>)\.(?!\.)
     | \d++(?:[.,:/]\d++)++%?
     | {_RUN}(?:['’_&]{_RUN})*+
     | \.{{2,}}+ | -{{2,}}+ | …++ | —++
     | \X )""",
    regex.VERBOSE | regex.V1,
    abbreviations=ABBREVIATIONS,
)
_NOT_HAN = regex.compile(f"[{OTHER_UNSPACED}]")
_GRAPHEME = regex.compile(r"\X")


def split_words(chunk: str) -> list[str]:
    words: list[str] = []
    for unspaced, word in _TOKEN.findall(chunk):
        if word:
            words.append(word)
        else:
            words += _segment(unspaced)
    return words


def split_characters(chunk: str) -> list[str]:
    return _GRAPHEME.findall(chunk)


def _segment(run: str) -> list[str]:
    # Each library loads a dictionary, which text in other scripts should not wait for.
    if _NOT_HAN.search(run):
        from icu4py.breakers import WordBreaker

        return list(WordBreaker(run, "und"))
    import rjieba

    return rjieba.cut(run)

"""Words and characters within a stretch of text that has no spaces."""

from itertools import accumulate, pairwise

import regex

from nextword.text.scripts import HAN, OTHER_UNSPACED, SPACED_LETTER
from nextword.text.sentences import ABBREVIATIONS
from nextword.text.usage import simplified

_RUN = rf"{SPACED_LETTER}[{SPACED_LETTER}\p{{M}}\u200c\u200d]*+"
_TOKEN = regex.compile(
    rf"""([{HAN}{OTHER_UNSPACED}]++)
    |( [A-Za-z]++(?![^,;!?”")—])  # a plain word, before the slower patterns are tried
     | (?:https?://|www\.)[!#-;=?-~]{{0,2000}}[A-Za-z0-9/]
     | [A-Za-z0-9][A-Za-z0-9._+\-]{{0,63}}+@[A-Za-z0-9\-]++(?:\.[A-Za-z0-9\-]++)*+
     | (?:[A-Za-z]\.){{2,8}}+(?!{SPACED_LETTER})
     | (?=[A-Za-z]{{2,6}}+\.)(?i:\L<abbreviations>)\.(?!\.)
     | [A-Za-z]*+\d++(?:\.\d++)++(?![.,:/]\d)
     | \d++(?:[.,:/]\d++)++
     | {_RUN}(?:['’_&]{_RUN})*+
     | \.{{2,}}+ | -{{2,}}+ | …++ | —++
     | \X )""",
    regex.VERBOSE | regex.V1,
    abbreviations=ABBREVIATIONS,
)
_NOT_HAN = regex.compile(f"[{OTHER_UNSPACED}]")
# jieba's dictionary lists some pairs of a numeral and a measure word. Apart, 三 本 is counted as 3 本 is.
_COUNTED = {numeral + measure for numeral in "一两三四五六七八九十几" for measure in "个种座部位名条张只本件次家场项"}
_GRAPHEME = regex.compile(r"\X")
# Not what is spoken (% & @ #), a mark inside a word or a number, or the stroke of </s>.
_PUNCTUATION = regex.compile(r"(?![%&@#]|(?<=\w)['’_]\w|(?<=\d)[.,:/]\d|(?<=<)/s>)\p{P}")


def without_punctuation(text: str, mode: str) -> str:
    """A space takes each mark's place, but for a wide one where spaces are tokens."""
    return _PUNCTUATION.sub(lambda mark: "" if mode == "char" and mark[0] > "\u3000" else " ", text)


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
    simple = run if _fits(run, "gb2312") else simplified(run)
    if _NOT_HAN.search(run) or (simple is not run and _is_japanese(run)):
        from icu4py.breakers import WordBreaker

        return list(WordBreaker(run, "und"))
    import rjieba

    words = [part for word in rjieba.cut(simple) for part in (word if word in _COUNTED else [word])]
    if simple == run:
        return words
    # jieba's dictionary is of Simplified characters. Each stands for one Traditional one, so the cuts carry over.
    return [run[start:end] for start, end in pairwise(accumulate(map(len, words), initial=0))]


def _fits(run: str, encoding: str) -> bool:
    return b"?" not in run.encode(encoding, "replace")


def _is_japanese(run: str) -> bool:
    """It has a form of a character that only Japan uses, and none that Japan does not."""
    return _fits(run, "shift_jis") and any(not _fits(each, "gb2312") and not _fits(each, "big5") for each in run)

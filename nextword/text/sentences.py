"""Sentence boundaries in raw text.

The rules need only the next word, so a text splits the same way while it is typed as when it is read whole.
"""

import re
from itertools import groupby

from nextword.text.scripts import is_han, is_unspaced

TITLES = frozenset(
    "mr mrs ms messrs mme mlle dr prof st mt ft capt col gen lt sgt gov sen rev hon vs cf viz e.g i.e".split()
)
"""Abbreviations that never end a sentence."""
ABBREVIATIONS = TITLES | frozenset(
    "al etc inc ltd co corp bros jr sr esq dept approx ave blvd vol pp ph.d jan feb aug sept oct nov dec".split()
)
BEFORE_NUMBERS = frozenset("no nos fig figs eq ch sec art p ext tel mar apr jun jul sep".split())
OPENERS = frozenset("A And But He How However I If In It She That The There These They This We What When You".split())
PERSONAL_TITLES = frozenset("mr mrs ms dr prof".split())
"""A name follows them."""
_STOPS = tuple(".!?…。．！？｡।॥؟۔")
_CLOSERS = ")]'\"’”»」』）】》"

# Most boundaries need no thought: a full stop between a small word that is no abbreviation and a capital.
_PLAIN_STOP = re.compile(
    r"\.(?<=[a-z]{2}\.)"
    + "".join(
        rf"(?<!\b(?i:{'|'.join(words)})\.)"
        for _, words in groupby(sorted(filter(str.isalpha, ABBREVIATIONS), key=len), len)
    )
    + r" ++(?=[A-Z“])"
)
# A match starts only at the first of a run of marks and takes them all, so a long run is read once.
_CANDIDATE = re.compile(
    r"([.!?…。．！？｡।॥؟۔](?<![.!?…。．！？]{2})[.!?…。．！？]*+)"
    r"""([)\]'’”»」』）】》]*+(?:"(?!\w))?+\)?+)([^\S\n]*+)(?=[^\n])"""
)
_LAST_WORD = re.compile(r"[A-Za-z0-9.'’]*")
_NEXT_WORD = re.compile(r"""["'“‘(\[]?(\w{0,12})""")
_DOTTED = re.compile(r"(?:[a-z]\.)+[a-z]")
_NUMBERED = re.compile(r"\d{1,2}[.、]\D")
_VERSION = re.compile(r"[A-Za-z][\d.]*\d$|[A-Za-z]{3}$")
# German writes an ordinal with a full stop. An article before it or a month after it tells, if English lacks that.
_GERMAN_ARTICLE = re.compile(r"(?i:\b(?:der|des|dem|den|das|vom|zum|zur|beim|seit|bis)) \d{1,3}$")
_ALSO_ENGLISH = re.compile(r"(?i:(?<!\bi )\b(?:am|im|die)) \d{1,3}$")  # I am 12. Then …
_GERMAN_MONTHS = frozenset("Januar Jänner Februar März Mai Juni Juli Oktober Dezember".split())
_QUOTING_PARTICLES = ("と", "って", "の", "を", "など", "라고", "하고")  # the sentence goes on after the quotation
_BEFORE_POINT = re.compile(r"[\dA-Za-zＡ-Ｚａ-ｚ]{2}\Z|(?:\A|\n)\d{1,2}.\Z")
_EMOTICON = re.compile(r"[:;]-?[()DP](?!\w)")


def one_sentence_a_line(text: str) -> str:
    """Add a line break after each sentence. A line break that is already there also ends one."""
    text = _PLAIN_STOP.sub(".\n", text)
    return _CANDIDATE.sub(lambda match: match[1] + match[2] + "\n" if _ends_sentence(match) else match[0], text)


def _ends_sentence(match: re.Match[str]) -> bool:
    marks, closers, space = match.groups()
    text, start, end = match.string, match.start(), match.end()
    following = text[end]
    if closers and text.startswith(_QUOTING_PARTICLES, end):
        return False
    if marks == "．" and not closers:  # it is also the point of a number, of a list's number, and of Ｕ．Ｓ．Ａ
        return not _BEFORE_POINT.search(text[max(start - 4, 0) : start] + following)
    if marks.strip(".!?…"):
        return following not in "，、；,。"
    if not space:
        if marks == "." and not closers:  # Chinese is often typed with Latin stops: 窗户.2.关掉, Python3.9.然后
            after_han = is_han(text[start - 1 : start]) and (is_han(following) or bool(_NUMBERED.match(text, end)))
            return after_han or (is_han(following) and bool(_VERSION.search(text[max(start - 12, 0) : start])))
        return marks[-1] in "!?" and following.isalpha() and is_unspaced(following)
    if following in ",;:" and not _EMOTICON.match(text, end):
        return False
    if marks != "." or closers:
        trails_off = marks[-1] in ".…" and marks != "."
        return not ((closers or trails_off) and following.islower()) and not _EMOTICON.match(text, end)
    before = text[max(start - 12, 0) : start]
    last = _LAST_WORD.match(before[::-1])[0][::-1]  # type: ignore[index]
    word = last.lower().lstrip("'’")
    if word in TITLES:
        return False
    if word in ABBREVIATIONS or _DOTTED.fullmatch(word) or (len(last) == 1 and last.isupper() and last != "I"):
        return _NEXT_WORD.match(text, end)[1] in OPENERS  # type: ignore[index]
    if word in BEFORE_NUMBERS and following.isdigit():
        return False
    if word.isdigit() and _is_german_ordinal(before, _NEXT_WORD.match(text, end)[1]):  # type: ignore[index]
        return False
    numbers_a_list = len(word) <= 2 and word.isdigit() and before[: -len(word)][-1:] in "\n"
    return not numbers_a_list and not _EMOTICON.match(text, end)


def ends_in_stop(text: str) -> bool:
    """Whether its last mark, but for quotation marks and brackets, is one that can end a sentence."""
    end = text[-20:].rstrip(_CLOSERS)
    return end.endswith(_STOPS) and end.split()[-1][:-1].lower() not in PERSONAL_TITLES


def _is_german_ordinal(before: str, next_word: str) -> bool:
    if next_word in _GERMAN_MONTHS:
        return not before[-3:].isdigit()
    if _ALSO_ENGLISH.search(before):
        return next_word[:1].isupper() and next_word not in OPENERS
    return bool(_GERMAN_ARTICLE.search(before))

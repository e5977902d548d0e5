"""Text that is private by its shape, however often it occurs: addresses, numbers and passwords."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from nextword.text.scripts import HAN, OTHER_UNSPACED


class Span(NamedTuple):
    start: int
    end: int
    kind: str  # one of PRIVATE


_LETTER = rf"[\p{{L}}--[{HAN}{OTHER_UNSPACED}]]"
_PLAIN = rf"[{_LETTER}\p{{M}}\d]"
_SIGN = r"[!#$%&*+=?@^_~|\\]"
_START, _END = rf"(?<!{_PLAIN})", rf"(?!{_PLAIN})"
_DOT = r"(?:\.|\ \.\ |\ ?[\[(]dot[\])]\ ?|\ dot\ )"
_DOMAIN = "com|org|net|edu|gov|mil|io|co|ai|app|dev|info|biz|xyz|me|us|uk|ca|au|de|fr|nl|cn|jp|hk|tw|ru|example|test"
_HOST = rf"[\w\-]{{1,63}}+(?:{_DOT}[\w\-]{{1,63}}+){{0,8}}"
_DIGIT_WORD = "(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple)"
_STREET = "street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|court|terrace|crescent|square|gardens|highway"
_BETWEEN_GROUPS = r"[\s\-–—./()（）·>_*]{0,5}"  # a group may be on the next line of a quoted reply

_PATTERNS = [
    (
        "address",
        rf"(?a:(?<![\w.+%\-])[\w.+%'\-]{{1,64}}+(?:\ \.\ \w++){{0,3}}(?:\ ?[@＠]\ ?|\ ?[\[(]at[\])]\ ?){_HOST})",
    ),
    ("address", r"(?a:\b(?:[a-z]{2,10}\ ?://|www\.)[!-~]{0,2000}[\w/=])"),
    (
        "address",
        rf"(?a:(?<![\w.\-])(?:[\w.]{{1,64}}+\ at\ )?(?:[\w\-]{{1,63}}+(?:\.|\ dot\ )){{1,8}}(?:{_DOMAIN})\b"
        r"(?:[/:?][!-~]{0,2000}[\w/=])?)",
    ),
    ("address", rf"{_START}\d{{1,5}}[a-z]?,?(?:\ {_LETTER}++){{1,3}}?\ (?:{_STREET}){_END}"),
    (
        "address",
        rf"(?=[{HAN}]{{2}})(?:[{HAN}]\ ?){{2,16}}?[路街巷道弄村]\ ?\d++\ ?号(?:\ ?\d++\ ?(?:[号栋楼室幢]|单元))*+",
    ),
    # Five digits or more, in any groups, with the letters that an IBAN or a licence has among them.
    (
        "number",
        rf"(?<!\d)(?=(?:\d(?:{_BETWEEN_GROUPS}|\ [A-Z]{{4}}\ )){{5}})"
        rf"\d(?:(?:{_BETWEEN_GROUPS}|\ [A-Z]{{4}}\ )\d)++",
    ),
    ("number", rf"{_START}{_DIGIT_WORD}(?:[\ ,\-]{{1,2}}{_DIGIT_WORD}{_END}){{3,}}+"),
    ("number", r"[〇零幺一二三四五六七八九](?:[\ \-]?[〇零幺一二三四五六七八九]){4,}+"),
    (
        "code",
        r"(?:pass(?:word|code|phrase)|pwd|密\ ?[码碼]|口\ ?令)\ ?(?:is|was|[:：=是为為])[\ :：]*+\K[!-~]*[!-~--[,.]]",
    ),
    ("code", r"pass\ ?phrase\ ?(?:is|was|:)\ \K[^\n.,]++"),
]
_COMPILED = [(kind, regex.compile(pattern, regex.V1 | regex.VERBOSE | regex.IGNORECASE)) for kind, pattern in _PATTERNS]
_RUN = regex.compile(rf"(?:{_PLAIN}|{_SIGN}|[\-./]{_PLAIN})++", regex.V1)
_MIXED = regex.compile(
    rf"{_LETTER}(?:\-|{_SIGN})*+\d|\d{_SIGN}*+{_LETTER}|{_LETTER}(?![?!]){_SIGN}++{_LETTER}", regex.V1
)
_ORDINAL_OR_HOUR = regex.compile(r"\d{1,2}(?:st|nd|rd|th|[ap]m)[?!]*", regex.IGNORECASE)


def by_shape(text: str) -> Iterator[Span]:
    """They may overlap."""
    for kind, pattern in _COMPILED:
        yield from (Span(match.start(), match.end(), kind) for match in pattern.finditer(text))
    for match in _RUN.finditer(text):  # a word with letters and digits, or with a sign between its letters
        if not match[0].isalpha() and _MIXED.search(match[0]) and not _ORDINAL_OR_HOUR.fullmatch(match[0]):
            yield Span(match.start(), match.end(), "code")


def by_list(text: str, entries: list[str]) -> Iterator[Span]:
    """Whole words and phrases, in any case."""

    def pattern(entry: str) -> str:
        letters = regex.findall(rf"{_PLAIN}+|\S", entry, regex.V1)
        return r"\s*".join(map(regex.escape, letters)).replace("'", "['’]")

    if entries:
        whole = "|".join(map(pattern, sorted(entries, key=len, reverse=True)))
        edge = rf"(?:(?<!{_PLAIN})|(?!{_PLAIN}))"
        for match in regex.finditer(rf"{edge}(?:{whole}){edge}(?:['’]s\b)?", text, regex.V1 | regex.IGNORECASE):
            yield Span(match.start(), match.end(), "listed")

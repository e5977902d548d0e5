"""Lines that were broken only to fit a width → one paragraph a line.

Joining the lines of a list changes every figure, so `auto` asks for plain signs of wrapping: lines that are full, and
sentences that run on from one to the next.
"""

import re
import unicodedata
from typing import NamedTuple

from nextword.text.scripts import is_unspaced
from nextword.text.sentences import one_sentence_a_line

NARROWEST_WRAP = 36  # columns
_SAMPLE = 2_000  # lines that the verdict rests on
_SHORTEST_RAGGED = 20  # characters of a Chinese line that was broken at no fixed width
_SENTENCE_END = tuple(".!?。！？…\"'”’)）」』:：")
_ITEM = re.compile(r"\s*(?:[-*•·‣]\s|\d{1,3}[.)]\s|\d{1,3}、)|\u3000")


class Unwrapped(NamedTuple):
    text: str
    joined: int  # line breaks that were taken out


class _Break(NamedTuple):
    """Two lines with no blank one between them."""

    line: str
    following: str


def unwrap(text: str, how: str, tokens: str) -> Unwrapped:
    """`how` is the `lines` option. A list, verse and tokenised text keep their lines unless it is `join`."""
    if how == "keep" or (how, tokens) == ("auto", "space") or "\n" not in text:
        return Unwrapped(text, 0)
    lines = [line.rstrip() for line in text.split("\n")]
    breaks = _sample_breaks(lines)
    width = _wrap_width(lines, breaks)
    ragged = width is None and _is_ragged_chinese(breaks, text)
    if how == "auto" and width is None and not ragged:
        return Unwrapped(text, 0)

    def runs_on(line: str, following: str) -> bool:
        if how == "join":
            return True
        if _ITEM.match(following):
            return False
        return _is_full(line, following, width) if width else _breaks_chinese_sentence(line, following)

    parts, joined = [lines[0]], 0
    for line, following in zip(lines, lines[1:], strict=False):
        if line and following and runs_on(line, following):
            following = following.lstrip()
            parts += [line_joint(line, following), following]
            joined += 1
        else:
            parts += ["\n", following]
    return Unwrapped("".join(parts), joined)


def line_joint(line: str, following: str) -> str:
    """What replaces the break between two lines of a paragraph."""
    if is_unspaced(line[-1:]) or is_unspaced(following[:1]):
        return ""
    if line[-1:] in "“”‘’…—" and any(map(is_unspaced, line[-4:] + following[:3])):
        return ""
    return "" if line[-1:] == "-" and line[-2:-1].isalpha() else " "


def _columns(line: str) -> int:
    if line.isascii():
        return len(line)
    line = unicodedata.normalize("NFC", line)
    # A CJK character is two columns wide and three bytes long; a narrow one is at most two bytes, as a rule.
    return max(len(line), (len(line) + len(line.encode(errors="replace"))) // 2) if _is_wide(line) else len(line)


def _is_wide(line: str) -> bool:
    return max(line[:12]) >= "\u2e80"


def _sample_breaks(lines: list[str]) -> list[_Break]:
    places = range(0, len(lines) - 1, len(lines) // _SAMPLE + 1)
    return [_Break(lines[at], lines[at + 1]) for at in places if lines[at] and lines[at + 1]]


def _wrap_width(lines: list[str], breaks: list[_Break]) -> int | None:
    """The width that the text is plainly wrapped at, if it is."""
    widths = sorted(_columns(each.line) for each in breaks)
    if not widths or (width := widths[len(widths) * 9 // 10]) < NARROWEST_WRAP:
        return None
    unfinished = [each for each in breaks if not each.line.endswith(_SENTENCE_END)]
    full = [each for each in unfinished if 0.75 * width <= _columns(each.line) <= 1.2 * width]
    if len(unfinished) < len(breaks) / 3 or len(full) < 0.6 * len(unfinished):
        return None
    # Wrapped English goes on in small letters nine times in ten, and German, with its nouns, about half the time.
    goes_on = sum(not _starts_afresh(*each) for each in full) >= 0.4 * len(full)
    return width if goes_on and _has_sentences(lines) else None


def _starts_afresh(line: str, following: str) -> bool:
    """With a capital, or as another version of the same line, as in an n-best list."""
    following = following.lstrip(" \t>\"'“‘(")
    if following[:1].isupper() and not following.isupper():
        return True
    ours, theirs = (set(each.split() if " " in each else each) for each in (line, following))
    return len(ours & theirs) > 0.6 * max(len(ours), len(theirs))


def _has_sentences(lines: list[str]) -> bool:
    """Sentences end within the lines, or the paragraphs open and close as sentences do."""
    written = [line for line in lines[:: len(lines) // _SAMPLE + 1] if line]
    stops_within = sum("\n" in one_sentence_a_line(line[:500]) for line in written)
    if stops_within >= len(written) / 12:
        return True
    paragraphs = re.findall(r".+(?:\n.+)+", "\n".join(lines[:_SAMPLE]))
    whole = sum(not each.lstrip()[0].islower() and each.endswith(_SENTENCE_END) for each in paragraphs)
    return whole > len(paragraphs) / 2 and whole >= min(len(written), _SAMPLE) / 12


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the line was broken for want of room."""
    columns = _columns(line)
    if columns >= (0.4 if following[0].islower() else 0.7) * width:
        return True
    return columns + following.lstrip().find(" ") + 1 >= 0.85 * width


def _breaks_chinese_sentence(line: str, following: str) -> bool:
    return len(line) >= _SHORTEST_RAGGED and "，" in line and "。" in following and not line.endswith(_SENTENCE_END)


def _is_ragged_chinese(breaks: list[_Break], text: str) -> bool:
    """Pages of Chinese are often broken at no fixed width. Their paragraphs are indented, which a list's are not."""
    return "\u3000\u3000" in text and any(_breaks_chinese_sentence(*each) for each in breaks)

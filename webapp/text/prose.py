"""Plain text as it is laid out for reading → one paragraph a line."""

import re
import unicodedata

from webapp.text.scripts import is_unspaced

_SENTENCE_END = tuple(".!?。！？…\"'”’)）」』:：")
_FULL_STOP = re.compile(r"""[a-z)][.!?]["'”’]?(?:\s|$)|[。！？]""")
_ITEM = re.compile(r"\s*(?:[-*•·‣]\s|\d{1,3}[.)]\s|\d{1,3}、)|\u3000")
_EMPHASIS = re.compile(r"_(?<!\w_)([^\W_][^_\n]{0,500}+)_(?!\w)")
_GUTENBERG_START = re.compile(r"\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,300}\*{0,3}")
_GUTENBERG_CREDIT = re.compile(r"\s*(?:Produced|E-?text prepared|Transcribed) (?:by|from).*(?:\n.+){0,4}(?=\n\n)|")
_GUTENBERG_END = re.compile(r"END OF TH(?:E|IS) PROJECT GUTENBERG")
_GUTENBERG_SIGN_OFF = re.compile(r"End of (?:the |this )?Project Gutenberg|\**\s*END OF TH(?:E|IS) PROJECT GUT")
NARROWEST_WRAP = 36  # columns


def strip_gutenberg(text: str) -> str:
    """Remove Project Gutenberg's header and licence, from each book if several were joined."""
    if "GUTENBERG" not in text:
        return text
    before, *books = _GUTENBERG_START.split(text)
    if not books and not _GUTENBERG_END.search(text):
        return text
    bodies = (_GUTENBERG_SIGN_OFF.split(book, maxsplit=1)[0] for book in books or [before])
    return "\n\n".join(_GUTENBERG_CREDIT.sub("", body, count=1) for body in bodies)


def plain_prose(text: str) -> str:
    """Join hard-wrapped lines, and drop the underscores that stand for _italics_."""
    return _EMPHASIS.sub(r"\1", unwrap(text))


def unwrap(text: str) -> str:
    """Join the lines that were broken only to fit a width. A list, or verse, keeps its lines."""
    lines = [line.rstrip() for line in text.split("\n")]
    width = _wrap_width(lines)
    parts = [lines[0]]
    for line, following in zip(lines, lines[1:], strict=False):
        if line and following and _runs_on(line, following, width):
            following = following.lstrip()
            parts += [line_joint(line, following), following]
        else:
            parts += ["\n", following]
    return "".join(parts)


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


def _wrap_width(lines: list[str]) -> int | None:
    """The width that the text is wrapped at: most unfinished lines reach it, and sentences have full stops."""
    pairs = range(len(lines) - 1)
    broken = [lines[at] for at in pairs[:: len(lines) // 2000 + 1] if lines[at] and lines[at + 1]]
    widths = sorted(map(_columns, broken))
    if not widths or (width := widths[len(widths) * 9 // 10]) < NARROWEST_WRAP:
        return None
    unfinished = [line for line in broken if not line.endswith(_SENTENCE_END)]
    full = sum(0.75 * width <= _columns(line) <= 1.2 * width for line in unfinished)
    sample = lines[:: len(lines) // 2000 + 1]
    stops = sum(bool(_FULL_STOP.search(line)) for line in sample)
    is_prose = stops * 12 >= sum(map(bool, sample)) and len(unfinished) * 3 >= len(broken)
    return width if is_prose and full * 5 >= len(unfinished) * 3 else None


def _runs_on(line: str, following: str, width: int | None) -> bool:
    if _ITEM.match(following):
        return False
    if width is None:
        # Chinese pages are often broken at no fixed width, in the middle of a sentence that the next line ends.
        punctuated = len(line) >= 20 and "，" in line and "。" in following
        return punctuated and not line.endswith(_SENTENCE_END)
    columns = _columns(line)
    if columns >= (0.4 if following[0].islower() else 0.7) * width:
        return True
    return columns + following.lstrip().find(" ") + 1 >= 0.85 * width

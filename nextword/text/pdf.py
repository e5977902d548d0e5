"""The prose of a PDF, without what the page layout added."""

import re
import unicodedata
from collections import Counter

import pypdfium2

from nextword.interface.messages import Problem, message
from nextword.text import usage
from nextword.text.document import Document
from nextword.text.scripts import HAN
from nextword.text.sentences import ends_in_stop
from nextword.text.wrapping import line_joint

_MARGIN = 2  # lines at the top and at the bottom of a page that may be a running head
_NUMBER = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"[-–—\s]*(?:(?:page )?#(?: ?(?:/|of) ?#)?|[ivxl]{1,7}|第 ?# ?页)[-–—\s]*")
_LEADER = re.compile(r"(?:[.·…] ?){5,}\s*(?:\d+|[ivxl]+)?$")
_HAN_END = re.compile(rf"[{HAN}，、；]$")
_SHORTEST_FULL = 14  # characters: a shorter line is a heading, or a line of verse
_FULL = 0.8  # of the width: a line that the next word did not fit on
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_SOFT_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen at the end of a line
_BROKEN_WORD = re.compile(rf"\b([^\W\d_]{{1,40}}+)(?:{_SOFT_HYPHEN}\n?|-\n)([^\W\d_]+)")


def read_pdf(document: Document) -> str:
    try:
        pdf = pypdfium2.PdfDocument(document.data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Problem(
                "encrypted", "%(name)s is encrypted. Save a copy without a password.", name=document.name
            ) from None
        raise
    with pdf:
        is_filled = len(pdf) > 0 and _reaches_right_margin(pdf[0])
        pages = [_lines(page) for page in pdf]
    if not any(pages):
        raise Problem("scanned", "%(name)s has no text, only pictures: it is probably a scan.", name=document.name)
    if blank := pages.count([]):
        document.left_out.append(message("pages without text: %(count)s", count=blank))
    if contents := sum(map(_is_contents, pages)):
        document.left_out.append(message("pages of contents: %(count)s", count=contents))
    pages = [page for page in pages if not _is_contents(page)] or pages
    lines = _without_margins(pages)
    if dropped := sum(map(len, pages)) - len(lines):
        document.left_out.append(message("running heads and page numbers: %(count)s", count=dropped))
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), "\n".join(lines))
    text = _mend_hyphens(_join_unspaced(document, text))
    prose = document.unwrap(text)
    may_join = document.options.lines == "auto" and document.options.tokens != "space"
    return _join_full(document, text) if is_filled and may_join and not document.joined_lines else prose


def _reaches_right_margin(page: pypdfium2.PdfPage) -> bool:
    """That margin is taken to be as wide as the left one."""
    text = page.get_textpage()
    boxes = [text.get_rect(at) for at in range(text.count_rects())]
    if not boxes:
        return False
    left, right = min(box[0] for box in boxes), max(box[2] for box in boxes)
    return right - left >= _FULL * (page.get_width() - 2 * left)


def _join_full(document: Document, text: str) -> str:
    """For a text that has too few wrapped lines to show that it is wrapped, where the page's margin does."""
    lines = text.split("\n")
    full, pieces = _FULL * max(map(len, lines)), []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        ends_sentence = ends_in_stop(following) and len(following) < full
        runs_on = len(line) >= full and not ends_in_stop(line) and (following[:1].islower() or ends_sentence)
        document.joined_lines += runs_on
        pieces += [line, line_joint(line, following) if runs_on else "\n"]
    return "".join(pieces[:-1])


def _is_contents(page: list[str]) -> bool:
    return sum(bool(_LEADER.search(line)) for line in page) >= max(len(page) / 3, 3)


def _join_unspaced(document: Document, text: str) -> str:
    """A page's margin may cut Chinese anywhere, so a full line runs on unless it ends a sentence."""
    lines = text.split("\n")
    widths = sorted(len(line) for line in lines if _HAN_END.search(line))
    if document.options.lines != "auto" or document.options.tokens == "space" or not widths:
        return text
    full = max(0.6 * widths[len(widths) * 3 // 4], _SHORTEST_FULL)
    runs_on = [len(line) >= full and bool(_HAN_END.search(line)) for line in lines]
    document.joined_lines += sum(runs_on[:-1])
    return "".join(line + ("" if joined else "\n") for line, joined in zip(lines, runs_on, strict=True))


def _lines(page: pypdfium2.PdfPage) -> list[str]:
    text = page.get_textpage().get_text_range()
    page.close()
    return [line for raw in text.replace(_SOFT_HYPHEN, _SOFT_HYPHEN + "\n").splitlines() if (line := raw.strip())]


def _without_margins(pages: list[list[str]]) -> list[str]:
    """Drop page numbers, and lines that recur in the margins of nearby pages with only their numbers changed."""

    def shape(line: str) -> str:
        return _NUMBER.sub("#", line.lower())

    margins = [{shape(line) for line in page[:_MARGIN] + page[-_MARGIN:]} for page in pages]
    kept = []
    for number, page in enumerate(pages):
        nearby = Counter(line for margin in margins[max(number - 4, 0) : number + 5] for line in margin)
        for at, line in enumerate(page):
            if not _MARGIN <= at < len(page) - _MARGIN:
                outermost = at in (0, len(page) - 1)
                # A head with a page number in it is plain from one repeat; other lines need two.
                repeats = nearby[shape(line)] >= (2 if outermost and "#" in shape(line) else 3)
                if repeats or (outermost and _PAGE_NUMBER.fullmatch(shape(line))):
                    continue
            kept.append(line)
    return kept


def _mend_hyphens(text: str) -> str:
    """Join a word that was broken over two lines. It keeps its hyphen if the text mostly writes it so."""
    words = Counter(re.findall(r"[^\W\d_]+", _BROKEN_WORD.sub(" ", text).lower()))
    compounds = Counter(re.findall(r"\b(?=([^\W\d_]{1,40}+-[^\W\d_]+))", text.lower()))
    english = usage.frequencies("en") if _BROKEN_WORD.search(text) else {}

    def mend(match: re.Match[str]) -> str:
        left, right = match[1].lower(), match[2].lower()
        whole, hyphenated = words[left + right], compounds[f"{left}-{right}"]
        are_words = all(len(half) > 2 and (words[half] or half in english) for half in (left, right))
        two_words = not whole and left + right not in english and are_words
        return match[1] + ("-" if hyphenated > whole or two_words else "") + match[2] + "\0"

    # The line break moves behind the word, so lines keep their widths for `unwrap`.
    mended = re.sub("\0(\\S*) ?\n?", "\\1\n", _BROKEN_WORD.sub(mend, text.replace("\0", "")))
    return mended.replace("\0", "").replace(_SOFT_HYPHEN, "-")

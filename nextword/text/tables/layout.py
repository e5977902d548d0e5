"""The layout of a table, as far as it must be guessed: its separator, its header, and which column has prose."""

import csv
import io
import re
from collections import Counter
from itertools import islice, zip_longest
from statistics import median

from nextword.interface.messages import message
from nextword.text.document import Document
from nextword.text.listing import runs_in
from nextword.text.scripts import HAN

_WORD = re.compile(rf"[{HAN}]{{1,2}}|(?<!\S)[^\W\d_]+(?![^\s.,;:!?'’])")
_HEADING = re.compile(
    r"(?i)text|body|message|content|comment|review|question|sentence|description|title|ticket|query|feedback|_"
    r"|内容|文本|正文|评论|问题|句子|描述|标题|留言"
)
ENTITY = re.compile(r"&(?:[a-z]{2,8}|#\d{2,6}|#x[0-9a-fA-F]{2,5});")
_SAMPLE = 500  # rows that a guess is based on


def separator_of(text: str) -> tuple[str, int]:
    """And the length of a first line that only declares it."""
    if declared := re.match(r'"?sep=(.)"?\n', text):
        return declared[1], declared.end()
    return max("\0\t;,|", key=lambda candidate: _regularity(text, candidate)), 0


def _regularity(text: str, separator: str) -> tuple[float, int]:
    """How well `separator` makes a table. NUL stands for a single column, which wins if no other does well."""
    if separator == "\0":
        return 0.7, 1
    head = io.StringIO(ENTITY.sub("&", text[:1_000_000]))  # the semicolon of &amp; separates nothing
    rows = [row for row in islice(csv.reader(head, delimiter=separator), _SAMPLE) if any(row)]
    width, times = Counter(len(row) for row in rows if len(row) > 1).most_common(1)[0] if _wide(rows) else (1, 0)
    titles = next((at for at, row in enumerate(rows[:4]) if len(row) > 1), 0)
    spaced = separator == "," and all(cell[:1] == " " for row in rows for cell in row[1:])
    # Ids or labels in the first cells would be numbers, or repeat.
    unlike = len({row[0] for row in rows if row[0][:1].isupper()}) == len(rows) > 0 and len(rows[0][-1].split()) > 2
    commas_of_prose = spaced and (titles > 0 or unlike)
    is_chance = titles > 0 and times == 1  # one line of a single column has the mark
    return (0 if commas_of_prose or is_chance else times / max(len(rows) - titles, 1)), width


def _wide(rows: list[list[str]]) -> bool:
    return any(len(row) > 1 for row in rows)


def heading(document: Document, rows: list[list[str]], *asked: str | None) -> tuple[int, list[str]]:
    """How many of a table's first rows are titles and a header, and the header's cells if there is one."""
    filled = [(at, cells) for at, row in enumerate(rows) if any(cells := [cell.strip() for cell in row])]
    if not filled:
        return 0, []
    counts = [sum(map(bool, cells)) for _, cells in filled[:_SAMPLE]]
    usual = median(counts)  # a title fills one cell; a line such as “Report: July” fills fewer than the table's do
    titles = next(at for at, cells in enumerate(counts) if cells > 1) if usual > 1 else 0
    while titles < len(counts) - 1 and counts[titles] < usual and filled[titles][1][0].endswith((":", "：")):
        titles += 1
    if titles:
        document.left_out.append(message("rows above the header: %(count)s", count=titles))
    first, top = filled[titles]
    wanted = {name.casefold() for each in asked if each for name in runs_in(each) if not name.isdigit()}
    named = wanted & {cell.casefold() for cell in top}
    if named or _has_header([list(cells) for cells in zip_longest(*(row for _, row in filled[titles:]), fillvalue="")]):
        document.left_out.append(message("the header row"))
        return first + 1, top
    return first if titles else 0, []


def _has_header(columns: list[list[str]]) -> bool:
    if len(columns[0]) < 2:  # a row of labels, with nothing below it
        return len(columns) > 1 and all(len(_WORD.findall(top)) <= 1 for (top,) in columns)
    if any(
        top and not re.search(r"\d", top) and all(cell[:1].isdigit() for cell in rest[:20]) for top, *rest in columns
    ):
        return True
    top, *rest = max(columns, key=prose_score)[:_SAMPLE]
    words, usual = len(_WORD.findall(top)), median(len(_WORD.findall(cell)) for cell in rest)
    if top.endswith(tuple(".!?。！？")) or not (words <= 1 < usual or words <= min(3, usual / 2)):
        return False
    # A short first cell may just be a short text, and keeping a heading costs less than losing that.
    return bool(_HEADING.search(top)) or (len(columns) > 1 and words <= 1) or (words <= 1 and top.islower())


def prose_score(cells: list[str]) -> float:
    """Words in running text: labels that repeat, ids and numbers score little."""
    sample = cells[:: len(cells) // _SAMPLE + 1]
    words = sum(max(len(_WORD.findall(cell[:2000])) - 0.9, 0) for cell in set(sample))
    return words * len(cells) / max(len(sample), 1)


def has_text(cells: list[str]) -> bool:
    return any(re.search(r"[^\d\s.,:/%$+-]", cell) for cell in cells[: 20 * _SAMPLE])


def is_prose(cell: str) -> bool:
    return len(_WORD.findall(cell[:200])) > 1

"""Tables and JSON: find the column of prose."""

import csv
import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, islice, zip_longest
from statistics import median
from typing import Any

from nextword.interface.messages import Problem, excerpt, message
from nextword.text.document import Document, alternatives
from nextword.text.scripts import HAN

Columns = list[tuple[str, list[str]]]  # (name, cells)

_WORD = re.compile(rf"[{HAN}]{{1,2}}|(?<!\S)[^\W\d_]+(?![^\s.,;:!?'’])")
_HEADING = re.compile(
    r"(?i)text|body|message|content|comment|review|question|sentence|description|title|ticket|query|feedback|_"
    r"|内容|文本|正文|评论|问题|句子|描述|标题|留言"
)
_ENTITY = re.compile(r"&(?:[a-z]{2,8}|#\d{2,6}|#x[0-9a-fA-F]{2,5});")
_MARKUP = re.compile(rf"</(?:[abipu]|div|span|em|strong|li|font|h\d)>|<br ?/?>|{_ENTITY.pattern}", re.IGNORECASE)
_REPLY_TO = "reply_to"  # a column of this name need not be asked for
_SAMPLE = 500  # rows that a choice is based on


def read_csv(document: Document) -> str:
    text = document.decode()
    usual = csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # one setting for the whole process
    try:
        return _pick(document, _columns(document, _rows(document, text)))
    finally:
        csv.field_size_limit(usual)


def _rows(document: Document, text: str) -> list[list[str]]:
    separator, declaration = separator_of(text)
    text = text[declaration:]
    # In a file of tabs or of one column, a quotation mark is often just text.
    lines = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    try:
        rows = list(lines)
    except csv.Error:
        if separator not in "\0\t":
            raise Problem(
                "bad_table",
                "%(name)s has a quotation mark that is not closed properly, at or before line %(line)s.",
                name=document.name,
                line=str(lines.line_num),
            ) from None
        rows = [line.split(separator) for line in text.split("\n")]
    return rows


def read_excel(document: Document) -> str:
    merged: dict[str, tuple[str, list[str]]] = {}
    has: dict[str, set[str]] = {}  # each sheet's columns
    records: dict[str, list[int]] = defaultdict(list)
    first = 0
    for sheet, rows in sheets(document):
        for name, cells in _columns(document, rows):
            merged.setdefault(name.casefold(), (name, []))[1].extend(cells)
            records[name.casefold()] += range(first, first + len(cells))
            has.setdefault(sheet, set()).add(name.casefold())
        first += len(rows)
    prose = _pick(document, list(merged.values()), list(records.values()))
    for sheet in (sheet for sheet, names in has.items() if str(document.column).casefold() not in names):
        document.left_out.append(message("the sheet “%(name)s”, which lacks that column", name=excerpt(sheet)))
    return prose


def read_json(document: Document) -> str:
    """JSON or JSON Lines. Strings under the same path of keys make a column."""
    text = document.decode()
    columns: dict[str, list[str]] = defaultdict(list)

    records: dict[str, list[int]] = defaultdict(list)  # for each cell, the innermost object of a list that has it
    numbers = count()

    def collect(value: Any, path: str, record: int) -> None:
        if isinstance(value, str):
            columns[path or "1"].append(value.encode(errors="replace").decode())
            records[path or "1"].append(record)
        elif isinstance(value, list):
            for member in value:
                collect(member, path, next(numbers) if isinstance(member, dict) else record)
        elif isinstance(value, dict):
            # A large object whose values are all alike is a list keyed by id, not a record.
            if len(value) > 20 and len(set(map(type, value.values()))) == 1:
                collect(list(value.values()), path, record)
                return
            for key, member in value.items():
                collect(member, f"{path}.{key}".removeprefix("."), record)

    decoder, gap, at = json.JSONDecoder(), re.compile(r"\s*"), 0
    try:
        while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            collect(value, "", next(numbers))
    except json.JSONDecodeError as error:
        raise Problem(
            "bad_table", "%(name)s is not valid JSON at line %(line)s.", name=document.name, line=str(error.lineno)
        ) from None
    is_one_object = all(len(cells) == 1 for cells in columns.values())
    if is_one_object and not (document.options.column or document.options.reply_to_column or _REPLY_TO in columns):
        prose = [cells[0] for cells in columns.values() if len(_WORD.findall(cells[0][:200])) > 1]
        if prose[1:]:
            return _pick(document, [("*", prose)])
    return _pick(document, list(columns.items()), list(records.values()))


def _regularity(text: str, separator: str) -> tuple[float, int]:
    """How well `separator` makes a table. NUL stands for a single column, which wins if no other does well."""
    if separator == "\0":
        return 0.7, 1
    head = io.StringIO(_ENTITY.sub("&", text[:1_000_000]))  # the semicolon of &amp; separates nothing
    rows = [row for row in islice(csv.reader(head, delimiter=separator), _SAMPLE) if any(row)]
    width, times = Counter(len(row) for row in rows if len(row) > 1).most_common(1)[0] if _wide(rows) else (1, 0)
    titles = next((at for at, row in enumerate(rows[:4]) if len(row) > 1), 0)
    spaced = separator == "," and all(cell[:1] == " " for row in rows for cell in row[1:])
    # Ids or labels in the first cells would be numbers, or repeat.
    unlike = len({row[0] for row in rows if row[0][:1].isupper()}) == len(rows) > 0 and len(rows[0][-1].split()) > 2
    commas_of_prose = spaced and (titles > 0 or unlike)
    return (0 if commas_of_prose else times / max(len(rows) - titles, 1)), width


def _wide(rows: list[list[str]]) -> bool:
    return any(len(row) > 1 for row in rows)


def _columns(document: Document, rows: list[list[str]]) -> Columns:
    """Name the columns from the header, if there is one. Titles above it are left out."""
    above, header = heading(document, rows[: 4 * _SAMPLE], document.options.column, document.options.reply_to_column)
    rows = [cells for row in rows[above:] if any(cells := [cell.strip() for cell in row])]
    if header and (longer := next((row for row in rows if any(row[len(header) :])), None)):
        raise Problem(
            "bad_table",
            "%(name)s has more cells than its header in the row “%(row)s”. Put quotation marks around its text.",
            name=document.name,
            row=excerpt(", ".join(longer)),
        )
    columns = enumerate(zip_longest(header, *rows, fillvalue=""), 1)
    return [(name or str(number), cells) for number, (name, *cells) in columns if name or any(cells)]


def _has_header(columns: list[list[str]]) -> bool:
    if len(columns[0]) < 2:  # a row of labels, with nothing below it
        return len(columns) > 1 and all(len(_WORD.findall(top)) <= 1 for (top,) in columns)
    if any(
        top and not re.search(r"\d", top) and all(cell[:1].isdigit() for cell in rest[:20]) for top, *rest in columns
    ):
        return True
    top, *rest = max(columns, key=_prose_score)[:_SAMPLE]
    words, usual = len(_WORD.findall(top)), median(len(_WORD.findall(cell)) for cell in rest)
    if top.endswith(tuple(".!?。！？")) or not (words <= 1 < usual or words <= min(3, usual / 2)):
        return False
    # A short first cell may just be a short text, and keeping a heading costs less than losing that.
    return bool(_HEADING.search(top)) or (len(columns) > 1 and words <= 1) or (words <= 1 and top.islower())


def _prose_score(cells: list[str]) -> float:
    """Words in running text: labels that repeat, ids and numbers score little."""
    sample = cells[:: len(cells) // _SAMPLE + 1]
    words = sum(max(len(_WORD.findall(cell[:2000])) - 0.9, 0) for cell in set(sample))
    return words * len(cells) / max(len(sample), 1)


def chosen_column(document: Document, columns: Columns, asked: str | None) -> int:
    """The one that was asked for, by its name, the end of its path or its number; or else the one with most prose."""
    if not asked:
        return max(range(len(columns)), key=lambda at: (_prose_score(columns[at][1]), _has_text(columns[at][1])))
    names, matches = [name.casefold() for name, _cells in columns], []
    for wanted in alternatives(asked):
        matches += [at for at, name in enumerate(names) if name == wanted]
        matches += [at for at, name in enumerate(names) if name.endswith("." + wanted)]
        matches += [at for at in range(len(names)) if str(at + 1) == wanted]
    if not matches:
        raise Problem(
            "bad_column",
            "%(name)s has no column “%(column)s”. Its columns are: %(columns)s.",
            name=document.name,
            column=excerpt(asked),
            columns=excerpt(", ".join(name for name, _cells in columns[:100]), 300),
        )
    return matches[0]


def _has_text(cells: list[str]) -> bool:
    return any(re.search(r"[^\d\s.,:/%$+-]", cell) for cell in cells[: 20 * _SAMPLE])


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
    named = {name for each in asked for name in alternatives(each) if not name.isdigit()} & {
        cell.casefold() for cell in top
    }
    if named or _has_header([list(cells) for cells in zip_longest(*(row for _, row in filled[titles:]), fillvalue="")]):
        document.left_out.append(message("the header row"))
        return first + 1, top
    return first if titles else 0, []


def separator_of(text: str) -> tuple[str, int]:
    """And the length of a first line that only declares it."""
    if declared := re.match(r'"?sep=(.)"?\n', text):
        return declared[1], declared.end()
    return max("\0\t;,|", key=lambda candidate: _regularity(text, candidate)), 0


def sheets(document: Document) -> Iterator[tuple[str, list[list[str]]]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(document.data))
    for sheet in book.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible:
            document.left_out.append(message("the hidden sheet “%(name)s”", name=excerpt(sheet.name)))
            continue
        rows = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
        yield (
            sheet.name,
            [
                [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]
                for row in rows
            ],
        )


def _reply_column(document: Document, columns: Columns) -> int | None:
    if asked := document.options.reply_to_column:
        return chosen_column(document, columns, asked)
    names = [name.casefold() for name, _cells in columns]
    return names.index(_REPLY_TO) if _REPLY_TO in names and len(names) > 1 else None


def _pick(document: Document, columns: Columns, records: list[list[int]] | None = None) -> str:
    """`records` says which record each cell is of, unless the columns have a cell for every row."""
    if not columns:
        return ""
    document.columns = [excerpt(name, 200) for name, _ in columns[:100]]
    answered = _reply_column(document, columns)
    if document.options.column:
        chosen = chosen_column(document, columns, document.options.column)
    else:
        chosen = chosen_column(
            document, [("", []) if at == answered else each for at, each in enumerate(columns)], None
        )
    name, cells = columns[chosen]
    replies: list[str] = []
    if answered is not None and answered != chosen:
        replies = columns[answered][1]
        if records:
            by_record = dict(zip(records[answered], replies, strict=True))
            replies = [by_record.get(record, "") for record in records[chosen]]
    document.column = excerpt(name, 200)
    if len(columns) > 1:
        document.left_out.append(message("other columns: %(count)s", count=len(columns) - 1))
    if not document.options.column and any(cells) and not _has_text(cells):
        raise Problem(
            "bad_table",
            "%(name)s has no column of prose, only numbers. Name a column to read it all the same.",
            name=document.name,
        )
    texts = (_without_markup(document, cell) if _MARKUP.search(cell) else document.unwrap(cell) for cell in cells)
    return document.joined(texts, replies=replies)


def _without_markup(document: Document, cell: str) -> str:
    from nextword.text.markup import html_prose

    return html_prose(document, cell if "</p>" in cell else document.unwrap(cell).replace("\n", "<br>"))

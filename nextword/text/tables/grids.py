"""CSV files and spreadsheets as tables."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, zip_longest

from nextword.interface.messages import Message, excerpt, message
from nextword.text.batch import Records
from nextword.text.document import Document
from nextword.text.tables import layout
from nextword.text.tables.table import LONGEST_CELL, SAMPLE, Choice, Table, in_pieces

Row = list[str]
_WHOLE_FILE = 1_000_000  # characters: a first block that is shorter does not end in the middle of a cell


class _Broken(Row):
    """A line with a quotation mark that is not closed, cut at every separator."""


def of_csv(document: Document, blocks: Iterator[str], id_column: str | None) -> list[Table]:
    return [_table(document, "", _csv_rows(blocks), id_column)]


def of_spreadsheet(document: Document, id_column: str | None) -> list[Table]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book, tables = CalamineWorkbook.from_filelike(io.BytesIO(document.data)), []
    for sheet in book.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible:
            document.left_out.append(message("the hidden sheet “%(name)s”", name=excerpt(sheet.name)))
            continue
        cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
        rows = [list(map(_as_text, row)) for row in cells]
        tables.append(_table(document, sheet.name, iter([rows]), id_column))
    return tables


def _as_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


@contextmanager
def _long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(LONGEST_CELL)  # one setting for the whole process
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _csv_rows(blocks: Iterator[str]) -> Iterator[list[Row]]:
    """All the rows that have come, before any wait for more. A quoted cell may run over blocks."""
    first = next(blocks, "")
    with _long_cells():
        separator, declaration = layout.separator_of(first)
    first = first[declaration:]
    # In a file of tabs or of one column, a quotation mark that is left open is more often just text.
    if separator in "\0\t":
        rows, _ = _parsed(io.StringIO(first).readlines(), separator, is_last=len(first) < _WHOLE_FILE)
        if any(isinstance(row, _Broken) for row in rows):
            for block in chain([first], blocks):
                yield [line.split(separator) for line in block.removesuffix("\n").split("\n")]
            return
    waiting: list[str] = []
    for block in chain([first], blocks):
        lines = waiting + io.StringIO(block).readlines()
        rows, waiting = _parsed(lines, separator, is_last=sum(map(len, waiting)) > LONGEST_CELL // 2)
        yield rows
    yield _parsed(waiting, separator, is_last=True)[0]


def _parsed(lines: list[str], separator: str, *, is_last: bool) -> tuple[list[Row], list[str]]:
    """The rows, and the lines of one that is not finished. After a broken line, reading goes on at the next."""
    rows: list[Row] = []
    start = 0
    with _long_cells():
        while start < len(lines):
            reader = csv.reader(map(lines.__getitem__, range(start, len(lines))), delimiter=separator, strict=True)
            read = 0
            try:
                for row in reader:
                    rows.append(row)
                    read = reader.line_num
                break
            except csv.Error as error:
                if "end of data" in str(error) and not is_last:
                    return rows, lines[start + read :]
                rows.append(_Broken(lines[start + read].rstrip("\n").split(separator)))
                start += read + 1
    return rows, []


def _table(document: Document, name: str, pieces: Iterator[list[Row]], id_column: str | None) -> Table:
    first: list[Row] = next(pieces, [])
    if len(first) < 2:  # a header cannot be told from one row
        first += next(pieces, [])
    asked = document.options.column, document.options.reply_to_column, id_column
    above, header = layout.heading(document, first[:SAMPLE], *asked)
    sample = (row[: len(header) or None] for row in first[above : above + SAMPLE])
    columns: dict[str, list[str]] = {}
    places: dict[str, int] = {}
    for place, (title, *cells) in enumerate(zip_longest(header, *sample, fillvalue="")):
        title = title if title and title.casefold() not in places else str(place + 1)
        columns[title], places[title.casefold()] = [cell.strip() for cell in cells], place

    def read(choice: Choice) -> Iterator[Records]:
        for rows in chain.from_iterable(map(in_pieces, chain([first[above:]], pieces))):
            texts = [_cells(rows, places[column]) for column in choice.texts if column in places]
            joined = texts[0] if len(texts) == 1 else ["\n".join(filter(None, row)) for row in zip(*texts, strict=True)]
            ids, replies = (
                _cells(rows, places[column]) if column in places else None
                for column in (choice.identity, choice.answered)
            )
            yield Records(joined, ids, _faults(rows, len(header)), replies)

    return Table(name, columns, read)


def _cells(rows: list[Row], place: int) -> list[str]:
    return [row[place].strip() if place < len(row) else "" for row in rows]


def _faults(rows: list[Row], width: int) -> dict[int, Message]:
    faults = {}
    for at, row in enumerate(rows):
        if isinstance(row, _Broken):
            faults[at] = message("It has a quotation mark that is not closed properly.")
        elif 0 < width < len(row) and "".join(row[width:]).strip():
            faults[at] = message("It has more cells than the header. Put quotation marks around its text.")
    return faults

"""The texts of a table: which columns are read, and what a cell holds."""

import re
from collections.abc import Iterator

from nextword.interface.messages import Problem, excerpt, message
from nextword.text.batch import Records
from nextword.text.document import Document, without_colours
from nextword.text.listing import names_in
from nextword.text.tables import grids, layout, nested
from nextword.text.tables.table import Choice, Table

_MARKUP = re.compile(rf"</(?:[abipu]|div|span|em|strong|li|font|h\d)>|<br ?/?>|{layout.ENTITY.pattern}", re.IGNORECASE)
_SIGNS = ("<", "&", "\x1b", "_x001B_")  # without which no cell has markup or colours
_REPLY_TO = "reply_to"  # a column of this name need not be asked for


class _Columns:
    """Of all sheets together, by their names in small letters."""

    def __init__(self, document: Document, tables: list[Table]) -> None:
        self.document = document
        self.titles: dict[str, str] = {}
        self.cells: dict[str, list[str]] = {}
        for title, cells in (each for table in tables for each in table.columns.items()):
            self.titles.setdefault(title.casefold(), title)
            self.cells.setdefault(title.casefold(), []).extend(cells)

    def _find(self, asked: str) -> str | None:
        """By its name, the end of its path, or its number."""
        asked = asked.strip('"').casefold()
        by_path = (name for name in self.titles if name.endswith("." + asked))
        by_number = (name for number, name in enumerate(self.titles, 1) if str(number) == asked)
        return asked if asked in self.titles else next(by_path, None) or next(by_number, None)

    def named(self, asked: str) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self._find, names_in(asked, self._find)))))

    def one_named(self, asked: str) -> str:
        if not (found := self.named(asked)):
            raise self.missing(asked)
        return found[0]

    def missing(self, asked: str) -> Problem:
        return Problem(
            "bad_column",
            "%(name)s has no column “%(column)s”. Its columns are: %(columns)s.",
            name=self.document.name,
            column=excerpt(asked),
            columns=excerpt(", ".join(self.document.columns), 300),
        )

    def with_most_prose(self, but: str | None) -> str:
        others = (name for name in self.cells if name != but)
        return max(others, key=lambda name: (layout.prose_score(self.cells[name]), layout.has_text(self.cells[name])))


def _choose(document: Document, tables: list[Table], id_column: str | None) -> Choice:
    columns, options = _Columns(document, tables), document.options
    shown = [title for name, title in columns.titles.items() if not name.isdigit() or any(columns.cells[name])]
    document.columns = [excerpt(title, 200) for title in shown[:100]]
    answered = _REPLY_TO if _REPLY_TO in columns.titles and len(columns.titles) > 1 else None
    if options.reply_to_column:
        answered = columns.one_named(options.reply_to_column)
    texts = columns.named(options.column or "")
    if not texts:
        if options.column:  # which may yet name a sender in another file
            document.unmatched = columns.missing(options.column)
        texts = [columns.with_most_prose(answered if len(columns.titles) > 1 else None)]
        if not options.column and any(columns.cells[texts[0]]) and not layout.has_text(columns.cells[texts[0]]):
            raise Problem(
                "bad_table",
                "%(name)s has no column of prose, only numbers. Name a column to read it all the same.",
                name=document.name,
            )
    document.column = excerpt(", ".join(columns.titles[name] for name in texts), 200)
    if len(shown) > len(texts):
        document.left_out.append(message("other columns: %(count)s", count=len(shown) - len(texts)))
    return Choice(texts, columns.one_named(id_column) if id_column else None, None if answered in texts else answered)


def texts_in(document: Document, tables: list[Table], id_column: str | None = None) -> Iterator[Records]:
    """The columns are chosen before this returns."""
    tables = [table for table in tables if table.columns]
    if not tables:
        return iter(())
    choice, read = _choose(document, tables, id_column), []
    for table in tables:
        if {title.casefold() for title in table.columns}.isdisjoint(choice.texts):
            document.left_out.append(message("the sheet “%(name)s”, which lacks that column", name=excerpt(table.name)))
        else:
            read.append(table)
    return (some._replace(texts=_plain(document, some.texts)) for table in read for some in table.read(choice))


def _plain(document: Document, cells: list[str]) -> list[str]:
    together = "".join(cells)
    if not any(sign in together for sign in _SIGNS):
        return cells
    cells = [without_colours(cell.replace("_x001B_", "\x1b")) for cell in cells]  # as Excel stores that character
    return [_without_markup(document, cell) if _MARKUP.search(cell) else cell for cell in cells]


def _without_markup(document: Document, cell: str) -> str:
    from nextword.text.markup import html_prose

    return html_prose(document, cell if "</p>" in cell else document.unwrap(cell).replace("\n", "<br>"))


def _prose(document: Document, tables: list[Table]) -> str:
    """For a corpus. A damaged row stops it, since the rows around it may be misread too."""
    texts, replies = list[str](), list[str]()
    for some in texts_in(document, tables):
        for at, cause in (some.faults or {}).items():
            if at not in some.absent:
                raise Problem(
                    "bad_table",
                    "%(name)s cannot be read at record %(number)s, “%(text)s”. %(cause)s",
                    name=document.name,
                    number=len(texts) + at + 1,
                    text=excerpt(some.texts[at]),
                    cause=cause,
                )
        texts += some.texts
        replies += some.replies or [""] * len(some.texts)
    written = [at for at, text in enumerate(texts) if text.strip()]
    return document.joined((document.unwrap(texts[at]) for at in written), replies=(replies[at] for at in written))


def read_csv(document: Document) -> str:
    return _prose(document, grids.of_csv(document, iter([document.decode()]), None))


def read_excel(document: Document) -> str:
    return _prose(document, grids.of_spreadsheet(document, None))


def read_json(document: Document) -> str:
    return _prose(document, nested.of_json(document, iter([document.decode()]), None))

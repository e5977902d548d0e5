"""A file as texts that stay apart: its lines, or one cell of each record of a table or of JSON. It is streamed."""

import csv
import io
import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import IO, Any

import msgspec

from nextword.interface.messages import Message, Problem, excerpt, message
from nextword.system.files import unreadable
from nextword.text import formats, lines, reading, tables
from nextword.text.batch import Records
from nextword.text.compression import inner_name
from nextword.text.document import UNDECODED, Document
from nextword.text.options import ReadingOptions, RowOptions
from nextword.text.refusals import damage

_SAMPLE = 500  # records by which a column is chosen
_AT_A_TIME = 20_000  # records of a file that cannot be streamed
_LONGEST_CELL = 50_000_000


def records(source: os.PathLike[str] | IO[bytes], options: RowOptions, name: str | None = None) -> Iterator[Records]:
    if isinstance(source, os.PathLike):
        try:
            stream = Path(source).open("rb")  # noqa: SIM115
        except OSError as error:
            raise unreadable(Path(source), error) from None
        with stream:
            yield from records(stream, options, name or str(source))
        return
    name = name or str(getattr(source, "name", "input"))
    with damage(excerpt(name, 200), "text"):
        yield from map(_without_undecoded, _by_format(lines.unpacked(source), options, name))


def _by_format(stream: io.BufferedIOBase, options: RowOptions, name: str) -> Iterator[Records]:
    how = ReadingOptions(encoding=options.encoding, column=options.column, lines="keep")
    document = Document(excerpt(name, 200), stream.read1(lines.BLOCK), how)
    kind = formats.format_for(document, inner_name(name), options.id)
    if kind is formats.JSON:
        return _of_json(document, lines.blocks(document, stream), options)
    if kind is formats.CSV:
        return _of_table(document, _csv_rows(lines.blocks(document, stream)), options)
    if kind is formats.EXCEL:
        document.data += stream.read()
        return chain.from_iterable(
            _of_table(document, iter([rows]), options) for _sheet, rows in tables.sheets(document) if rows
        )
    if asked := options.column or options.id:
        raise Problem(
            "bad_column", "No file is a table or JSON, so none has a column “%(column)s”.", column=excerpt(asked)
        )
    if kind is formats.PLAIN and not document.data.startswith(reading.ZIP):
        return (Records(block.split("\n")[:-1]) for block in lines.blocks(document, stream))
    whole = reading.read(reading.File(inner_name(name), document.data + stream.read()), how)
    return map(Records, _in_pieces(whole.prose.split("\n")))


def _in_pieces(many: list[Any]) -> Iterator[list[Any]]:
    return (many[at : at + _AT_A_TIME] for at in range(0, len(many), _AT_A_TIME))


def _without_undecoded(some: Records) -> Records:
    if UNDECODED not in "".join(some.texts):
        return some
    cause = message("It has bytes that are not valid in the file’s encoding.")
    faults = {at: cause for at, text in enumerate(some.texts) if UNDECODED in text}
    texts = ["" if at in faults else text for at, text in enumerate(some.texts)]
    return Records(texts, some.ids, faults | (some.faults or {}))


def _gathered(items: Iterable[Any], cells: Callable[[Any], tuple[Any, Any]], with_ids: bool) -> Records:
    """`cells` gives an item's text, or a message, and its id."""
    texts, ids = map(list, zip(*map(cells, items), strict=True))
    faults = {at: text for at, text in enumerate(texts) if not isinstance(text, str)}
    for at in faults:
        texts[at] = ""
    return Records(texts, ids if with_ids else None, faults)


# Tables


def _csv_rows(blocks: Iterator[str]) -> Iterator[list[list[str]]]:
    """All the rows that have come, before any wait for more. A quoted cell may run over blocks."""
    first = next(blocks, "")
    separator, declaration = tables.separator_of(first)
    waiting = deque(io.StringIO(first[declaration:]))

    def source() -> Iterator[str]:
        for block in chain([""], blocks):
            waiting.extend(io.StringIO(block))
            while waiting:
                yield waiting.popleft()

    # In a file of tabs, a quotation mark that is left open is more often just text.
    unquoted = separator in "\0\t" and not _is_well_quoted(first, separator)
    rows, usual = [], csv.field_size_limit(_LONGEST_CELL)  # one setting for the whole process
    try:
        for row in csv.reader(source(), delimiter=separator, quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL):
            rows.append(row)
            if not waiting:
                yield rows
                rows = []
    finally:
        csv.field_size_limit(usual)


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        deque(csv.reader(io.StringIO(text), delimiter=separator, strict=True), 0)
    except csv.Error:
        return False
    return True


def _of_table(document: Document, pieces: Iterator[list[list[str]]], options: RowOptions) -> Iterator[Records]:
    first = next(pieces, [])
    above, header = tables.heading(document, first[:_SAMPLE], options.column, options.id)
    sample = enumerate(zip_longest(header, *first[above : above + _SAMPLE], fillvalue=""), 1)
    if not (columns := [(name or str(number), cells) for number, (name, *cells) in sample]):
        return
    text, identity = (tables.chosen_column(document, columns, asked) for asked in (options.column, options.id))

    def cells(row: list[str]) -> tuple[str | Message, str | None]:
        name = row[identity].strip() if identity < len(row) else None
        if header and any(row[len(header) :]):
            return message("It has more cells than the header. Put quotation marks around its text."), name
        return row[text] if text < len(row) else "", name

    for rows in chain([first[above:]], pieces):
        yield from (_gathered(some, cells, bool(options.id)) for some in _in_pieces(rows))


# JSON

_INVALID = object()


def _parsed(line: str) -> Any:
    try:
        return msgspec.json.decode(line) if line.strip() else ""
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return _INVALID


def _json_values(blocks: Iterator[str]) -> Iterator[list[Any]]:
    """JSON Lines are streamed. One value over many lines is read whole, and the longest list in it is the records."""
    first = next(blocks, "")
    values = list(map(_parsed, first.split("\n")[:-1]))
    if sum(isinstance(value, dict | str) and value != "" for value in values) > len(values) / 2 or not first.strip():
        yield values
        yield from (list(map(_parsed, block.split("\n")[:-1])) for block in blocks)
        return
    rest = "".join(blocks)
    if (whole := _parsed(first + rest)) is _INVALID:
        yield from _in_pieces(values + list(map(_parsed, rest.split("\n")[:-1])))
        return
    lists = [each for each in (whole.values() if isinstance(whole, dict) else [whole]) if isinstance(each, list)]
    yield from _in_pieces(max(lists, key=len, default=[whole]))


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(member, (*path, key))
    elif value is not _INVALID and not isinstance(value, list):
        yield path, value


def _at(value: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        value = value.get(key, _INVALID) if isinstance(value, dict) else _INVALID
    return value


def _of_json(document: Document, blocks: Iterator[str], options: RowOptions) -> Iterator[Records]:
    pieces, found = _json_values(blocks), defaultdict(list)
    first = next(pieces, [])
    for path, value in chain.from_iterable(_leaves(record) for record in first[:_SAMPLE] if record != ""):
        found[path].append(value if isinstance(value, str) else "")
    if not found and any(record != "" for record in first):
        raise Problem("bad_table", "%(name)s is not valid JSON at line %(line)s.", name=document.name, line="1")
    paths, columns = [*found, ()], [(".".join(path) or "1", cells) for path, cells in found.items()] or [("1", [])]
    text, identity = (paths[tables.chosen_column(document, columns, asked)] for asked in (options.column, options.id))

    def cells(record: Any) -> tuple[str | Message, Any]:
        value, name = _at(record, text), _at(record, identity)
        name = name if isinstance(name, str | int | float) else None
        if isinstance(value, str) or value is None or record == "":
            return value if isinstance(value, str) else "", name
        if record is _INVALID:
            return message("It is not valid JSON."), None
        return message("It has no text under “%(column)s”.", column=".".join(text)), name

    return (_gathered(some, cells, bool(options.id)) for some in chain([first], pieces) if some)

"""A file as texts that stay apart: its lines, or one cell of each record of a table or of JSON. It is streamed."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from nextword.interface.messages import Problem, excerpt, message
from nextword.system.files import unreadable
from nextword.text import formats, lines, reading
from nextword.text.batch import Records
from nextword.text.compression import inner_name
from nextword.text.document import UNDECODED, Document
from nextword.text.options import ReadingOptions, RowOptions
from nextword.text.refusals import damage
from nextword.text.tables import cells, grids, nested
from nextword.text.tables.table import Table, in_pieces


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
        yield from map(_without_faulty, _by_format(lines.unpacked(source), options, name))


def lines_of(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """As they come, whatever they hold."""
    unpacked = lines.unpacked(stream)
    document = Document(name, unpacked.read1(lines.BLOCK), ReadingOptions(encoding=encoding))
    for block in lines.blocks(document, unpacked):
        yield from block.replace(UNDECODED, "\ufffd").split("\n")[:-1]


def _by_format(stream: io.BufferedIOBase, options: RowOptions, name: str) -> Iterator[Records]:
    how = ReadingOptions(encoding=options.encoding, column=options.column, lines="keep")
    document = Document(excerpt(name, 200), stream.read1(lines.BLOCK), how)
    kind = formats.format_for(document, inner_name(name), options.id)
    if kind is formats.JSON or (kind.is_json and (options.column or options.id)):
        return _of_tables(document, nested.of_json(document, lines.blocks(document, stream), options.id), options)
    if kind is formats.CSV:
        return _of_tables(document, grids.of_csv(document, lines.blocks(document, stream), options.id), options)
    if kind is formats.EXCEL:
        document.data += stream.read()
        return _of_tables(document, grids.of_spreadsheet(document, options.id), options)
    if asked := options.id or (None if kind.app else options.column):
        raise Problem(
            "bad_column", "No file is a table or JSON, so none has a column “%(column)s”.", column=excerpt(asked)
        )
    if kind is formats.PLAIN and not document.data.startswith(reading.ZIP):
        return (Records(block.split("\n")[:-1]) for block in lines.blocks(document, stream))
    whole = reading.read(reading.File(inner_name(name), document.data + stream.read()), how)
    return map(Records, in_pieces(whole.prose.split("\n")))


def _of_tables(document: Document, tables: list[Table], options: RowOptions) -> Iterator[Records]:
    batches = cells.texts_in(document, tables, options.id)
    if document.unmatched:
        raise document.unmatched
    for some in batches:
        ids = some.ids or ([None] * len(some.texts) if options.id else None)  # one sheet may lack them
        yield some._replace(ids=ids, column=document.column)


def _without_faulty(some: Records) -> Records:
    """A text that has a fault is not scored."""
    faults = dict(some.faults or {})
    if UNDECODED in "".join(some.texts):
        cause = message("It has bytes that are not valid in the file’s encoding.")
        faults = {at: cause for at, text in enumerate(some.texts) if UNDECODED in text} | faults
    if not faults:
        return some
    return some._replace(texts=["" if at in faults else text for at, text in enumerate(some.texts)], faults=faults)

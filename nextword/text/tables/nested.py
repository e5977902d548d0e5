"""JSON and JSON Lines as a table. The values under one path of keys make a column."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from nextword.interface.messages import Message, Problem, message
from nextword.text.batch import Records
from nextword.text.document import Document
from nextword.text.tables import layout
from nextword.text.tables.table import SAMPLE, Choice, Table, in_pieces

Path = tuple[str, ...]
Cells = dict[Path, Any]
_INVALID = object()
_MANY_KEYS = 20  # an object with more, whose values are all alike, is a list keyed by id


def of_json(document: Document, blocks: Iterator[str], id_column: str | None) -> list[Table]:
    pieces = _records(document, blocks)
    first = next(pieces, [])
    found: dict[Path, list[str]] = defaultdict(list)
    asked = document.options.column or document.options.reply_to_column or id_column
    for cells in chain.from_iterable(map(_rows, first if asked else first[:SAMPLE])):
        for path, value in cells.items():
            if len(found[path]) < SAMPLE:
                found[path].append(value if isinstance(value, str) else "")
    if not asked and ("reply_to",) not in found and all(len(cells) == 1 for cells in found.values()):
        prose = [cell for (cell,) in found.values() if layout.is_prose(cell)]
        if prose[1:]:  # one object, whose keys name its texts
            return [Table("", {"*": prose}, lambda _choice: iter([Records(prose)]))]
    paths = {_name(path).casefold(): path for path in found}

    def read(choice: Choice) -> Iterator[Records]:
        wanted = [paths[name] for name in choice.texts]
        identity, answered = (paths.get(name or "") for name in (choice.identity, choice.answered))
        for records in chain.from_iterable(map(in_pieces, chain([first], pieces))):
            yield _gathered(records, wanted, identity, answered)

    return [Table("", {_name(path): cells for path, cells in found.items()}, read)]


def _name(path: Path) -> str:
    return ".".join(path) or "1"


def _parsed(line: str) -> Any:
    try:
        return msgspec.json.decode(line) if line.strip() else None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return _lenient(line) if "\\ud" in line.lower() or "NaN" in line else _INVALID


def _lenient(line: str) -> Any:
    """Python and JavaScript write NaN and halves of surrogate pairs, which JSON does not have."""
    import json

    try:
        return json.loads(json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return _INVALID


def _lines(block: str) -> list[Any]:
    return list(map(_parsed, block.removesuffix("\n").split("\n")))


def _records(document: Document, blocks: Iterator[str]) -> Iterator[list[Any]]:
    """JSON Lines are streamed. Anything else is read whole."""
    first = next(blocks, "")
    values = _lines(first)
    written = [value for value in values if value is not None]
    if written[:1] != [_INVALID] or sum(isinstance(value, dict) for value in written) > len(written) / 2:
        yield values
        yield from map(_lines, blocks)
        return
    text = first + "".join(blocks)
    whole = _parsed(text)
    yield list(_one_after_another(document, text)) if whole is _INVALID else [whole]


def _one_after_another(document: Document, text: str) -> Iterator[Any]:
    """Values over several lines each, as `jq` writes them."""
    import json
    import re

    decoder, gap, at = json.JSONDecoder(), re.compile(r"\s*"), 0
    try:
        while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            yield value
    except json.JSONDecodeError as error:
        raise Problem(
            "bad_table", "%(name)s is not valid JSON at line %(line)s.", name=document.name, line=str(error.lineno)
        ) from None


def _members(value: Any) -> list[Any] | None:
    if isinstance(value, dict) and len(value) > _MANY_KEYS and len(set(map(type, value.values()))) == 1:
        return list(value.values())
    return value if isinstance(value, list) else None


def _flattened(value: Any, path: Path, cells: Cells, lists: list[tuple[Path, list[Any]]]) -> None:
    if (members := _members(value)) is not None:
        lists.append((path, members))
    elif isinstance(value, dict):
        for key, member in value.items():
            if isinstance(member, dict | list):
                _flattened(member, (*path, key), cells, lists)
            else:
                cells[*path, key] = member
    elif value is not _INVALID and (path or value is not None):
        cells[path] = value


def _rows(value: Any, path: Path = ()) -> Iterator[Cells]:
    """The cells of a record, and then those of each member of its lists."""
    cells, lists = Cells(), list[tuple[Path, list[Any]]]()
    _flattened(value, path, cells, lists)
    yield cells
    for inner, members in lists:
        for member in members:
            yield from _rows(member, inner)


def _rows_with(value: Any, wanted: list[Path], path: Path, outer: Cells) -> Iterator[Cells]:
    """Those that have a wanted path, each with the cells of the records around it, such as their id."""
    cells, lists = Cells(), list[tuple[Path, list[Any]]]()
    _flattened(value, path, cells, lists)
    lists = [(inner, members) for inner, members in lists if any(each[: len(inner)] == inner for each in wanted)]
    if not lists or not cells.keys().isdisjoint(wanted):
        yield outer | cells if outer else cells
    around = outer | {key: cell for key, cell in cells.items() if key not in wanted} if lists else outer
    for inner, members in lists:
        for member in members:
            yield from _rows_with(member, wanted, inner, around)


def _gathered(records: list[Any], wanted: list[Path], identity: Path | None, answered: Path | None) -> Records:
    texts, ids, replies, faults = list[str](), list[Any](), list[str](), dict[int, Message]()
    absent = set()
    for record in records:
        for cells in _rows_with(record, wanted, (), {}):
            values = [cells[path] for path in wanted if path in cells]
            written = [value for value in values if isinstance(value, str)]
            if record is _INVALID:
                faults[len(texts)] = message("It is not valid JSON.")
            elif not written and None not in values and record is not None:
                faults[len(texts)] = message("It has no text under “%(column)s”.", column=_name(wanted[0]))
                absent.add(len(texts))
            texts.append("\n".join(written))
            ids.append(cells.get(identity))  # type: ignore[arg-type]
            replies.append(str(cells.get(answered) or ""))  # type: ignore[arg-type]
    return Records(texts, None if identity is None else ids, faults, replies, frozenset(absent))

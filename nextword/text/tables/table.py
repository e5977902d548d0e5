"""What a sheet, a CSV file and a JSON file have in common."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from nextword.text.batch import Records

SAMPLE = 2_000  # records by which a column is chosen
LONGEST_CELL = 50_000_000  # characters
_AT_A_TIME = 20_000  # records


class Choice(NamedTuple):
    """Columns, by their names in small letters."""

    texts: list[str]
    identity: str | None
    answered: str | None


class Table(NamedTuple):
    name: str  # of a sheet
    columns: dict[str, list[str]]  # with their first cells
    read: Callable[[Choice], Iterator[Records]]


def in_pieces(many: list[Any]) -> Iterator[list[Any]]:
    return (many[at : at + _AT_A_TIME] for at in range(0, len(many), _AT_A_TIME))

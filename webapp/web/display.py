"""Numbers as the pages write them, and tables as spreadsheets read them."""

import csv
import io
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from webapp.web.language import say

NOTHING = "—"
_STYLES = ((1, ".4g"), (10, ".4f"), (1e4, ",.2f"), (math.inf, ",.0f"))  # by the size of a number
SHADES = 6  # of surprise
_BITS_A_SHADE = 3


class Size(int):
    """Bytes: a page rounds them, and a spreadsheet gets the number."""


def number(value: Any) -> str:
    """Whole numbers in full; others with enough digits to check by hand."""
    if value is None:
        return NOTHING
    if isinstance(value, Size):
        return size(value)
    if isinstance(value, list):
        return " ".join(map(number, value))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return say(value)
    if isinstance(value, int):
        return f"{value:,}"
    magnitude = abs(value)
    if magnitude and not 1e-4 <= magnitude < 1e9:
        return f"{value:.3e}".replace("e-0", "e-")
    return format(value, next(style for below, style in _STYLES if magnitude < below))


def exact(value: float) -> str:
    """For a table that a calculator must reproduce."""
    return f"{value:.7g}".replace("e-0", "e-")


def percent(value: float | None) -> str:
    if value is None:
        return NOTHING
    if 0 < value < 0.0005:  # it would round to 0.0%
        return "<0.1%"
    return f"{value:.1%}"


def size(count: float) -> str:
    power = min(int(math.log10(max(count, 1))) // 3, 3)
    unit = ("B", "kB", "MB", "GB")[power]
    decimals = 1 if power else 0
    return f"{count / 1000**power:.{decimals}f} {unit}"


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def shade(probability: float) -> int:
    if probability > 0:
        bits = max(-math.log2(probability), 0)
        return min(int(bits / _BITS_A_SHADE), SHADES - 1)
    return SHADES - 1


def csv_text(rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """With a byte order mark, for Excel. An apostrophe keeps a cell that would be a formula as text."""

    def cell(value: Any) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        text = say(value)
        return "'" + text if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text

    yield "\ufeff"
    remaining = iter(rows)
    while batch := list(islice(remaining, 1000)):
        out = io.StringIO()
        csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows([map(cell, row) for row in batch])
        yield out.getvalue()

"""Numbers as the pages write them, and tables as spreadsheets read them."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from webapp.web.language import say

NOTHING = "—"
SHADES = 6  # of surprise; each is three bits wide


def number(value: Any) -> str:
    """Whole numbers in full; others with enough digits to check by hand."""
    if value is None:
        return NOTHING
    if isinstance(value, list):
        return " ".join(map(number, value))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return say(value)
    if isinstance(value, int):
        return f"{value:,}"
    size = abs(value)
    if size and not 1e-4 <= size < 1e9:
        return f"{value:.3e}".replace("e-0", "e-")
    return (
        f"{value:.4g}"
        if size < 1
        else f"{value:.4f}"
        if size < 10
        else f"{value:,.2f}"
        if size < 1e4
        else f"{value:,.0f}"
    )


def percent(value: float | None) -> str:
    return NOTHING if value is None else "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}"


def size(count: float) -> str:
    power = min(int(math.log10(max(count, 1))) // 3, 3)
    return f"{count / 1000**power:.{1 if power else 0}f} {('B', 'kB', 'MB', 'GB')[power]}"


def shade(probability: float) -> int:
    return min(int(max(-math.log2(probability), 0) / 3), SHADES - 1) if probability > 0 else SHADES - 1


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
        csv.writer(out := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows([map(cell, row) for row in batch])
        yield out.getvalue()

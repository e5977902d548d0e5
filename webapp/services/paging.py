"""Cutting a long list into pages."""

import math
from typing import NamedTuple


class Page(NamedTuple):
    number: int  # from 1
    total: int  # the number of pages; an empty list has one
    rows: slice


def page_of(count: int, size: int, wanted: int) -> Page:
    """The page nearest to `wanted`, of a list of `count` rows with `size` on each page."""
    total = max(math.ceil(count / size), 1)
    number = min(max(wanted, 1), total)
    return Page(number, total, slice((number - 1) * size, number * size))

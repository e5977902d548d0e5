"""The option `column`: names with commas between them, each of which may have a comma of its own."""

import re
from collections.abc import Callable
from functools import lru_cache

_PART = re.compile(r'(?:"[^"]*"|[^,，、])+')
_MOST_PARTS = 3  # of one name, as in "King, Martin Luther, Jr."


def _runs(asked: str) -> list[list[str]]:
    """For each part, the names that could start with it, the shortest first."""
    parts = [part for part in _PART.finditer(asked) if part[0].strip()]
    return [
        [asked[first.start() : last.end()].strip() for last in parts[at : at + _MOST_PARTS]]
        for at, first in enumerate(parts)
    ]


@lru_cache(16)
def runs_in(asked: str) -> list[str]:
    """All that could be one of its names."""
    return [asked.strip(), *(run for runs in _runs(asked) for run in runs)]


def names_in(asked: str, is_known: Callable[[str], object]) -> list[str]:
    """Those that are known. A comma parts two names only where the longer name is not known."""
    if is_known(asked.strip()):
        return [asked.strip()]
    found, at, runs = [], 0, _runs(asked)
    while at < len(runs):
        length = max((count for count, run in enumerate(runs[at], 1) if is_known(run)), default=0)
        found += runs[at][length - 1 : length]
        at += length or 1
    return found

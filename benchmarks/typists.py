"""Simulated typists. Each is given a function from the text so far to what a system offers."""

import re
from collections.abc import Callable
from pathlib import Path

SENT = 2_000  # characters before the cursor
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


def to_type(path: Path) -> str:
    return " ".join(line.strip() for line in path.read_text().splitlines() if line.strip())


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


def with_list(suggest: Callable[[str], list[str]], text: str) -> float:
    """Keys saved on words, each of which costs its letters and a space. Taking one of five suggestions costs a key."""
    keys = cost = 0
    for word in _WORD.finditer(text):
        cost += len(word[0]) + 1
        for at in range(word.start(), word.end()):
            keys += 1
            if _plain(word[0]) in map(_plain, suggest(text[max(at - SENT, 0) : at])[:5]):
                break
        else:
            keys += 1
    return 1 - keys / cost

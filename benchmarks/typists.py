"""Simulated typists. Each is given a function from the text so far to what a system offers."""

import re
from collections.abc import Callable
from pathlib import Path

SENT = 2_000  # characters before the cursor
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_WORD_GOES_ON = re.compile(r"['’]?[^\W_]")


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


def with_tab(ghost: Callable[[str], str], text: str) -> tuple[float, float]:
    """The share of offers that were right, and that of the characters which Tab saved."""
    at = shown = taken = saved = 0
    while at < len(text):
        phrase = ghost(text[max(at - SENT, 0) : at])
        end, shown = at + len(phrase), shown + bool(phrase)
        if phrase and _plain(text[at:end]) == _plain(phrase) and not _WORD_GOES_ON.match(text, end):
            at, taken, saved = end, taken + 1, saved + len(phrase) - 1
        else:
            at += 1
    return taken / max(shown, 1), saved / len(text)

"""Simulated typists. Each types messages from an empty box, and takes only what is exactly what was written."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from nextword.text.scripts import is_unspaced

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_WORD_GOES_ON = re.compile(r"['’]?[^\W_]")


def messages(path: Path) -> list[str]:
    """Of a file of JSON lines, each with a `text`."""
    return [json.loads(line)["text"] for line in path.read_text().splitlines()]


def with_list(suggest: Callable[[str], list[str]], texts: Iterable[str]) -> float:
    """Keys saved on words, each of which costs its letters and a space. Taking one of five suggestions costs a key."""
    keys = cost = 0
    for text in texts:
        for word in _WORD.finditer(text):
            cost += len(word[0]) + 1
            for at in range(word.start(), word.end()):
                keys += 1
                if word[0] in suggest(text[:at])[:5]:
                    break
            else:
                keys += 1
    return 1 - keys / cost


def with_tab(ghost: Callable[[str], str], texts: Iterable[str]) -> tuple[float, float]:
    """The share of offers that were right, and that of the characters which Tab saved."""
    shown = taken = saved = characters = 0
    for text in texts:
        at = 0
        characters += len(text)
        while at < len(text):
            phrase = ghost(text[:at])
            shown += bool(phrase)
            if phrase and text.startswith(phrase, at) and not _cuts_word(text, at + len(phrase)):
                taken += 1
                saved += len(phrase) - 1
                at += len(phrase)
            else:
                at += 1
    return taken / max(shown, 1), saved / characters


def _cuts_word(text: str, at: int) -> bool:
    """Only Latin words count, and their like: Chinese may be taken up to any character."""
    last, following = text[at - 1], text[at : at + 1]
    return last.isalnum() and bool(_WORD_GOES_ON.match(text, at)) and not (is_unspaced(last) or is_unspaced(following))

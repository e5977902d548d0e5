"""Simulated typists. Each types messages from an empty box, and takes only what is exactly what was written."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nextword import Writing
from nextword.text.scripts import is_unspaced

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_WORD_GOES_ON = re.compile(r"['’]?[^\W_]")


def writings(path: Path) -> list[Writing]:
    """Of a file of JSON lines, each with a `text` and its `reply_to`."""
    return [Writing(**json.loads(line)) for line in path.read_text().splitlines()]


def messages(path: Path) -> list[str]:
    return [each.text for each in writings(path)]


def with_list(suggest: Callable[[Writing], list[str]], written: Iterable[Writing]) -> float:
    """Keys saved on words, each of which costs its letters and a space. Taking one of five suggestions costs a key."""
    keys = cost = 0
    for text, reply_to in written:
        for word in _WORD.finditer(text):
            cost += len(word[0]) + 1
            for at in range(word.start(), word.end()):
                keys += 1
                if word[0] in suggest(Writing(text[:at], reply_to))[:5]:
                    break
            else:
                keys += 1
    return 1 - keys / max(cost, 1)


class Key(NamedTuple):
    """What the typist with Tab saw before one key."""

    draft: Writing
    phrase: str
    is_taken: bool
    whole: str  # the message


def keys_with_tab(ghost: Callable[[Writing], str], written: Iterable[Writing]) -> Iterator[Key]:
    for text, reply_to in written:
        at = 0
        while at < len(text):
            draft = Writing(text[:at], reply_to)
            phrase = ghost(draft)
            is_taken = bool(phrase) and goes_on(text, at, phrase)
            yield Key(draft, phrase, is_taken, text)
            at += len(phrase) if is_taken else 1


def with_tab(ghost: Callable[[Writing], str], written: list[Writing]) -> tuple[float, float]:
    """The share of offers that were right, and that of the characters which Tab saved."""
    offers = [key for key in keys_with_tab(ghost, written) if key.phrase]
    saved = [len(key.phrase) - 1 for key in offers if key.is_taken]
    return len(saved) / max(len(offers), 1), sum(saved) / sum(len(each.text) for each in written)


def goes_on(text: str, at: int, phrase: str) -> bool:
    """No Latin word, or its like, may be cut. Chinese may be taken up to any character."""
    if not text.startswith(phrase, at):
        return False
    end = at + len(phrase)
    last, following = text[end - 1], text[end : end + 1]
    return not (last.isalnum() and _WORD_GOES_ON.match(text, end)) or is_unspaced(last) or is_unspaced(following)

"""Which lines of a text are one message, and which messages one thread."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

_MANY_FILES = 10  # with so many, each plain file is one message; with fewer, each of its paragraphs
_LINES_A_PARAGRAPH = 20  # a text with longer blocks than this has only a stray blank line
_REPLY_PREFIXES = re.compile(r"^(?:\s*\w{1,4}(?:\[\d+\])? ?[:：])+")  # Re:, AW:, 回复：
LONGEST_REPLY_TO = 1_500  # characters that are read of what a text answers: its start has the subject and the question


class Writing(NamedTuple):
    """One message of a person's, with what it answers."""

    text: str
    reply_to: str = ""


class Stretch(NamedTuple):
    """One message."""

    lines: int
    thread: str = ""  # the same for a mail and its replies; empty if it stands alone
    reply_to: str = ""


class Origins(NamedTuple):
    """For each line."""

    messages: np.ndarray
    threads: np.ndarray


def stretches_of(lines: list[str], sources: list[list[Stretch] | int]) -> list[Stretch]:
    """`sources` has each file's messages or, for plain text, its number of lines."""
    stretches: list[Stretch] = []
    start = 0
    for source in sources or [len(lines)]:
        if isinstance(source, int):
            own = [Stretch(source)] if len(sources) >= _MANY_FILES else _paragraphs(lines[start : start + source])
        else:
            own = source
        stretches += own
        start += sum(each.lines for each in own)
    return stretches


def origins_of(lines: list[str], sources: list[list[Stretch] | int]) -> Origins:
    stretches = stretches_of(lines, sources)
    firsts: dict[str, int] = {}
    names = (each.thread or _thread_answering(each.reply_to) for each in stretches)
    threads = [firsts.setdefault(name, at) if name else at for at, name in enumerate(names)]
    lengths = [each.lines for each in stretches]
    return Origins(np.repeat(np.arange(len(stretches)), lengths), np.repeat(threads, lengths))


def subject_of(header: str) -> str:
    """The same for a mail and its replies."""
    return _REPLY_PREFIXES.sub("", header).strip()


def _thread_answering(reply_to: str) -> str:
    """Answers to one message, or under one subject, are one conversation."""
    reply_to = reply_to.strip().casefold()
    if reply_to.startswith("subject:"):
        return subject_of(reply_to.partition("\n")[0].removeprefix("subject:"))
    return " ".join(reply_to.split())


def _paragraphs(lines: list[str]) -> list[Stretch]:
    """What lies between blank lines; in a text without those, each line."""
    ends = [at + 1 for at, line in enumerate(lines) if not line.strip()]
    if len([end for end in ends if end < len(lines)]) * _LINES_A_PARAGRAPH < len(lines):
        return [Stretch(1)] * len(lines)
    return [Stretch(length) for length in np.diff([0, *ends, len(lines)]).tolist()]


def pack_texts(texts: Iterable[str]) -> np.ndarray:
    """As one array, for a file."""
    return np.frombuffer("\0".join(each.replace("\0", " ") for each in texts).encode(errors="replace"), np.uint8)


def unpack_texts(packed: np.ndarray) -> list[str]:
    return str(packed.data, "utf-8").split("\0")

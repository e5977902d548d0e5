"""What all chats have in common."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from nextword.interface.messages import message
from nextword.text.document import Document
from nextword.text.senders import Letter

Record = TypeVar("Record")
_PASTED = re.compile(r"(?s:```.*?```)|(?s:^>>> .*)|^>.*\n?", re.MULTILINE)  # code and quotations, in Slack and Discord


def conversation(
    document: Document, records: Iterable[Record], letter_of: Callable[[Record], Letter | None]
) -> Iterator[Letter]:
    """Each answers the last message of someone else's in its thread. `letter_of` gives None for a notice."""
    if (left_out := message("dates, senders and the app’s own notices")) not in document.left_out:
        document.left_out.append(left_out)
    last: dict[str, Letter] = {}  # by thread
    for number, record in enumerate(records, 1):
        letter = None
        with document.one_message(f"#{number}".__str__):
            found = letter_of(record)
            letter = found and found._replace(text=found.text.strip())
        if not letter or not letter.text:
            continue
        before = last.get(letter.answers)
        reply_to = before and (before.reply_to if before.sender == letter.sender else before.text)
        last[letter.answers] = answer = Letter(letter.sender, letter.text, reply_to or "")
        if letter.id:
            last[letter.id] = answer
        yield answer


def lines_of(document: Document) -> str:
    """Without spaces at their ends."""
    return "\n".join(line.rstrip(" ") for line in document.decode().split("\n"))


def between(text: str, start: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str]]:
    """Each message's start, and all up to the next."""
    starts = list(start.finditer(text))
    ends = [each.start() for each in starts[1:]] + [len(text)]
    return ((each, text[each.end() : end]) for each, end in zip(starts, ends, strict=False))


def without_pasted(text: str) -> str:
    return _PASTED.sub("", text)

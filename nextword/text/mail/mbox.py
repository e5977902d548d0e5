"""The mails of a mailbox, one at a time, so that attachments never add up in memory."""

import re
from collections.abc import Iterator
from typing import IO

_BLOCK = 1 << 18  # bytes
_LONGEST_START = 1_000  # bytes of a From line and of the name of the header below it
# Not every program escapes "From " in a body, so the line must have a date, or one word, and a header below it.
_START = re.compile(rb"From (?:.*?[A-Za-z]{3},? +\w{1,3} +\w{1,3} .*?(?:\d:\d\d|\d{4}).*|\S* *\r?)\n(?=[!-9;-~]+:)")


def mails(stream: IO[bytes], has_bare_returns: bool) -> Iterator[tuple[int, bytes]]:
    """Each with its offset, and without its From line."""
    held, offset = bytearray(), 0  # the bytes from `offset` on
    start = searched = 0  # within them: of the present mail, and of the search for the next
    while True:
        block = stream.read(_BLOCK)
        held += block.replace(b"\r", b"\n") if has_bare_returns else block
        limit = max(len(held) - _LONGEST_START, searched) if block else len(held)
        while (at := held.find(b"From ", searched, limit + len(b"From"))) >= 0:
            searched = at + 1
            is_line_start = held[at - 1 : at] == b"\n" or offset + at <= len(b"\xef\xbb\xbf")
            if is_line_start and (line := _START.match(held, at, at + _LONGEST_START)):
                yield offset + start, bytes(held[start:at])
                start = searched = line.end()
        if not block:
            yield offset + start, bytes(held[start:])
            return
        kept = max(start - 1, 0)  # with the line break before it
        searched = max(searched, limit) - kept
        del held[:kept]
        offset, start = offset + kept, start - kept

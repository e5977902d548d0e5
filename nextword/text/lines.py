"""A stream of bytes as whole lines of text, as they come."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

from nextword.interface.messages import Problem
from nextword.text.compression import compression_of, decompressing
from nextword.text.document import MARKING, Document, without_colours

BLOCK = 1 << 21  # bytes
_LONGEST_LINE = 50_000_000  # characters
_TELLING = 1 << 16  # bytes from which an encoding is told


def unpacked(stream: IO[bytes]) -> io.BufferedIOBase:
    buffered = io.BufferedReader(_Raw(stream), BLOCK)
    compression = compression_of(buffered.peek())
    return io.BufferedReader(decompressing(buffered, compression), BLOCK) if compression else buffered


class _Raw(io.RawIOBase):
    """Gives what has come, where a buffered stream would wait for a full block."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._read = getattr(stream, "read1", stream.read)

    def readable(self) -> bool:
        return True

    def readinto(self, target: memoryview) -> int:  # type: ignore[override]
        data = self._read(len(target))
        target[: len(data)] = data
        return len(data)


def blocks(document: Document, rest: io.BufferedIOBase) -> Iterator[str]:
    """Each is one or more lines, with a break after every one. `document` holds the stream's first bytes.

    The encoding is told from the first bytes that are not ASCII, which may come late.
    """
    data, unfinished, decoder = document.data, "", None
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    while True:
        if not decoder and (document.options.encoding or not data.isascii() or b"\0" in data):
            decoder = codecs.getincrementaldecoder(_encoding(document, data))(MARKING)
            text = decoder.decode(data).removeprefix("\ufeff")
        else:
            text = decoder.decode(data, not data) if decoder else data.decode()
        whole, found, unfinished = (unfinished + newlines.decode(text, not data)).rpartition("\n")
        if found:
            yield without_colours(whole + found)
        if len(unfinished) > _LONGEST_LINE:
            raise Problem(
                "too_large",
                "%(name)s has a line of over %(limit)s characters.",
                name=document.name,
                limit=_LONGEST_LINE,
            )
        if not data:
            break
        data = rest.read1(BLOCK)
    if unfinished:
        yield without_colours(unfinished) + "\n"


def _encoding(document: Document, data: bytes) -> str:
    """From whole lines, so that no character is cut in two."""
    plain = len(data) - len(data.lstrip(bytes(range(1, 128))))
    start = data.rfind(b"\n", 0, plain) + 1
    telling = data[start : plain + _TELLING]
    document.data = telling if b"\0" in telling else telling[: telling.rfind(b"\n", plain - start) + 1 or None]
    return document.find_encoding()

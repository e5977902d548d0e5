"""One file's bytes, and what was read from them."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, filterfalse, islice, repeat
from typing import IO

from nextword.interface.messages import Message, Problem, excerpt, message
from nextword.text.messages import LONGEST_REPLY_TO, Stretch
from nextword.text.options import ReadingOptions
from nextword.text.senders import Sender
from nextword.text.wrapping import unwrap

UNDECODED = "\udfff"  # stands for bytes that the encoding lacks; no encoding gives half of a surrogate pair
MARKING = "nextword-mark"
codecs.register_error(MARKING, lambda error: (UNDECODED, error.end))  # type: ignore[attr-defined]
_PRINTABLE = b"\t\n\f\r" + bytes(range(32, 127))
_TELLING, _TELLING_LINES, _PIECES = 20_000_000, 400, 4
_SURE_ENOUGH, _USUAL = 0.08, "Windows-1252"  # misread short files score 0.05 or less, but so does English with one é
_FEW, _MOST_BAD = 3, 0.25  # bad bytes, and their share of all that is not ASCII: more mean that the encoding is wrong
_COLOUR = r"\x1b\[[0-9;?]{0,40}[A-Za-z]"  # a terminal's
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def without_colours(text: str) -> str:
    return re.sub(_COLOUR, "", text) if "\x1b" in text else text


@dataclass
class Document:
    """A reader takes `data`, returns prose with one paragraph a line, and records here how it read it."""

    name: str
    data: bytes
    options: ReadingOptions
    stream: IO[bytes] | None = None  # the whole file, for a format that is streamed; `data` is then only its head
    encoding: str | None = None
    column: str | None = None
    columns: list[str] = field(default_factory=list)
    left_out: list[Message] = field(default_factory=list)
    joined_lines: int = 0
    messages: list[Stretch] = field(default_factory=list)  # if the file is made of them
    unmatched: Problem | None = None  # of a table that lacks the column that was asked for
    # Of mail and chats:
    wants: Callable[[Sender], bool] = lambda _sender: True
    advance: Callable[[int], None] = lambda _offset: None  # told how many bytes have been read
    senders: Counter[Sender] = field(default_factory=Counter)
    unread: list[str] = field(default_factory=list)  # the names of messages
    attachments: set[str] = field(default_factory=set)  # the names of files

    @contextmanager
    def one_message(self, name: Callable[[], str]) -> Iterator[None]:
        """One that cannot be read is noted, and costs no other. Parsers fail with exceptions of every type."""
        try:
            yield
        except (MemoryError, ImportError):
            raise
        except Exception:
            self.unread.append(excerpt(name()))

    def joined(self, texts: Iterable[str], threads: Iterable[str] = (), replies: Iterable[str] = ()) -> str:
        """The prose of several messages, such as mails or the cells of a column."""
        texts = list(texts)
        lines = (text.count("\n") + 1 for text in texts)
        answered = (each.strip()[:LONGEST_REPLY_TO] for each in replies)
        self.messages += map(Stretch, lines, chain(threads, repeat("")), chain(answered, repeat("")))
        return "\n".join(texts)

    def unwrap(self, text: str) -> str:
        text, joined = unwrap(text, self.options.lines, self.options.tokens)
        self.joined_lines += joined
        return text

    def find_encoding(self) -> str:
        """A byte order mark comes before the option, as in a browser: the option may be meant for another file."""
        marked = (name for mark, name in _MARKS.items() if self.data.startswith(mark))
        self.encoding = next(marked, self.options.encoding) if self.options.encoding else self._detected()
        return self.encoding

    def _detected(self) -> str:
        data = re.sub(_COLOUR.encode(), b"", self.data) if b"\x1b" in self.data else self.data
        if self.data.isascii() and not data.translate(None, _PRINTABLE):  # chardet takes a tenth of a second to load
            return "ascii"
        import chardet

        guess = chardet.detect(data, prefer_superset=True, max_bytes=len(data))
        if guess["encoding"] is None:
            raise Problem("not_text", "%(name)s is a picture or another binary file, not text.", name=self.name)
        if not guess["encoding"].lower().startswith(("utf", "ascii")) and not self.data.isascii():
            # One stray byte makes chardet rule the true encoding out, so it also sees pieces, of which some are clean.
            lines = list(islice(filterfalse(bytes.isascii, self.data[:_TELLING].splitlines()), _TELLING_LINES))
            size = len(lines) // _PIECES + 1
            pieces = (b"\n".join(lines[at : at + size]) for at in range(0, len(lines), size))
            guesses = [guess, *(chardet.detect(piece, prefer_superset=True) for piece in pieces)]
            guess = max((each for each in guesses if each["encoding"]), key=lambda each: each["confidence"])
        if guess["confidence"] < _SURE_ENOUGH and guess["encoding"] != _USUAL:
            raise Problem(
                "bad_encoding",
                "%(name)s is not UTF-8, and has too little text to tell its encoding by. Set encoding, such as gbk or "
                "cp1252.",
                name=self.name,
            )
        return str(guess["encoding"])

    def decode(self) -> str:
        text = self.data.decode(self.find_encoding(), MARKING).removeprefix("\ufeff").replace("\0", " ")
        if bad := text.count(UNDECODED):
            if bad > _FEW and bad > _MOST_BAD * (len(text) - len(text.encode("ascii", "ignore"))):
                raise Problem(
                    "bad_encoding",
                    "%(name)s is not valid %(encoding)s. Set the encoding that it was saved in.",
                    name=self.name,
                    encoding=self.encoding,
                )
            self.left_out.append(
                message("bytes that are not %(encoding)s: %(count)s", encoding=self.encoding, count=bad)
            )
            text = text.replace(UNDECODED, "")
        text = without_colours(text)
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

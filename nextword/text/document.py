"""One file's bytes, and what was read from them."""

from dataclasses import dataclass, field

import chardet

from nextword.interface.messages import Message, Problem
from nextword.text.options import ReadingOptions
from nextword.text.wrapping import unwrap


@dataclass
class Document:
    """A reader takes `data`, returns prose with one paragraph a line, and records here how it read it."""

    name: str
    data: bytes
    options: ReadingOptions
    encoding: str | None = None
    column: str | None = None
    columns: list[str] = field(default_factory=list)
    left_out: list[Message] = field(default_factory=list)
    joined_lines: int = 0

    def unwrap(self, text: str) -> str:
        text, joined = unwrap(text, self.options.lines, self.options.tokens)
        self.joined_lines += joined
        return text

    def find_encoding(self) -> str:
        data = self.data
        self.encoding = (
            self.options.encoding or chardet.detect(data, prefer_superset=True, max_bytes=len(data))["encoding"]
        )
        if self.encoding is None:
            raise Problem("not_text", "%(name)s is a picture or another binary file, not text.", name=self.name)
        return self.encoding

    def decode(self) -> str:
        try:
            text = self.data.decode(self.find_encoding()).removeprefix("\ufeff").replace("\0", " ")
        except UnicodeError:
            raise Problem(
                "bad_encoding",
                "%(name)s is not valid %(encoding)s. Set the encoding that it was saved in.",
                name=self.name,
                encoding=self.encoding,
            ) from None
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

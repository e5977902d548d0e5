"""Files and archives → one text, with an account of how each file was read."""

import io
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np

from nextword.interface.messages import Message, Problem, excerpt
from nextword.interface.options import storable
from nextword.results import FileRead
from nextword.system.files import unreadable
from nextword.text.allowance import Allowance
from nextword.text.compression import inner_name, opener_for
from nextword.text.document import Document
from nextword.text.formats import (
    HEAD_BYTES,
    MBOX,
    PLAIN,
    Format,
    format_for,
    format_of,
    package_format,
    without_gutenberg,
)
from nextword.text.messages import LONGEST_REPLY_TO, Stretch, Writing
from nextword.text.options import ReadingLimits, ReadingOptions
from nextword.text.refusals import damage
from nextword.text.tokenizer import Tokenizer
from nextword.text.wrapping import unwrap

if TYPE_CHECKING:
    from nextword.text.archives import Member

ZIP = b"PK\x03\x04"
_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc and .xls files, and of any Office file with a password


class File(NamedTuple):
    """A file's content, or a binary stream of it. Its name's suffix says what format it has."""

    name: str
    data: bytes | IO[bytes]
    in_folder: bool = False  # then it is skipped and named if it cannot be read


Source = str | os.PathLike[str] | File | Writing
"""A text itself, a file or a folder. A string is never a file's name."""


@dataclass
class Text:
    """What was read, as prose with one paragraph a line; and how."""

    prose: str
    options: ReadingOptions
    files: list[FileRead]
    skipped: list[Message]  # members of archives and folders that could not be read
    joined_lines: int
    sources: list[list[Stretch] | int] = field(default_factory=list)  # each one's messages, or else its lines
    sent: str | None = None  # the string itself, if that was all that was read

    def tokenised(self) -> str:
        """One sentence a line, with spaces between its tokens."""
        tokenizer = Tokenizer.of(self.options)
        types, ids = tokenizer.tokenize(self.prose)
        spelt = np.array(["\n", *(tokenizer.normalise(token) + " " for token in types[1:])], object)
        return "".join(spelt[ids].tolist()).replace(" \n", "\n")


@dataclass
class _Reader:
    options: ReadingOptions
    allowance: Allowance
    texts: list[str] = field(default_factory=list)
    files: list[FileRead] = field(default_factory=list)
    skipped: list[Message] = field(default_factory=list)
    joined_lines: int = 0
    sources: list[list[Stretch] | int] = field(default_factory=list)

    def add_text(self, text: str) -> None:
        text, joined = unwrap(storable(text), self.options.lines, self.options.tokens)
        self.texts.append(text)
        self.sources.append(text.count("\n") + 1)
        self.joined_lines += joined

    def add_writing(self, writing: Writing) -> None:
        """It was typed, so its lines stay as they are."""
        self.texts.append(text := storable(writing.text))
        self.sources.append([Stretch(text.count("\n") + 1, reply_to=storable(writing.reply_to[:LONGEST_REPLY_TO]))])

    def add_path(self, path: Path) -> None:
        if path.is_dir():
            from nextword.text.archives import in_folder

            self._add_members(str(path), (partial(self.add_path, each) for each in in_folder(path)))
            return
        try:
            with path.open("rb") as stream:
                self.add_stream(str(path), stream, path.stat().st_size)
        except OSError as error:
            raise unreadable(path, error) from None

    def add_file(self, file: File) -> None:
        self.add_stream(file.name, io.BytesIO(file.data) if isinstance(file.data, bytes) else file.data)

    def add_stream(self, name: str, stream: IO[bytes], size: int = 0) -> None:
        """`size` is checked before the content is in memory. Of a mailbox, only the text ever is."""
        if format_of(name) is MBOX and stream.seekable() and not opener_for(head := stream.read(HEAD_BYTES)):
            stream.seek(0)
            self._add_document(name, head, stream=stream)
            return
        if stream.seekable():
            stream.seek(0)
        self.allowance.check(name, size=size)
        self.add(name, stream.read())

    def add(self, name: str, data: bytes, depth: int = 0) -> None:
        if name.lower().endswith(".zip") or data.startswith(ZIP):
            self._add_zip(name, data, depth + 1)
        elif opener := opener_for(data[:10]):
            self._add_compressed(name, opener(io.BytesIO(data)), depth + 1)
        elif data[257:262] == b"ustar":
            self._add_tar(name, data, depth + 1)
        else:
            self._add_document(name, data)

    def _add_document(
        self, name: str, data: bytes, kind: Format | None = None, stream: IO[bytes] | None = None
    ) -> None:
        document = Document(excerpt(name, 200), data, self.options, stream)
        kind = kind or format_for(document, name)
        self.allowance.spend(name, files=1, size=len(data))
        if data.startswith(_OFFICE) and name.lower().endswith((".docx", ".xlsx", ".pptx")):
            raise Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=document.name)
        with damage(document.name, kind.name):
            text = kind.read(document) if data else ""
        if kind is not PLAIN:
            text = without_gutenberg(document, storable(text))
        if not text or text.isspace():
            raise Problem("empty_corpus", "%(name)s is empty: it has no text.", name=document.name)
        self.allowance.spend(name, size=len(text) if stream else 0)
        self.texts.append(text)
        lines = text.count("\n") + 1
        self.sources.append(document.messages if sum(each.lines for each in document.messages) == lines else lines)
        self.joined_lines += document.joined_lines
        how = document.encoding, document.column, document.columns, document.left_out, document.joined_lines
        self.files.append(FileRead(document.name, kind.name, len(text), *how))

    def _add_compressed(self, name: str, stream: IO[bytes], depth: int) -> None:
        self.allowance.check(name, depth=depth)
        with damage(excerpt(name, 200), PurePosixPath(name).suffix[1:].replace("gz", "gzip") or "gzip"), stream:
            # Seeking unpacks without keeping anything, so a file past the limit costs no memory.
            self.allowance.check(name, size=stream.seek(self.allowance.bytes_left + 1))
            stream.seek(0)
            inner = stream.read()
        self.add(inner_name(name), inner, depth - (inner[257:262] == b"ustar"))  # tar.gz is one archive

    def _add_tar(self, name: str, data: bytes, depth: int) -> None:
        import tarfile

        from nextword.text.archives import in_tar

        with damage(excerpt(name, 200), "tar"), tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            self._add_archive(name, in_tar(name, archive), depth)

    def _add_zip(self, name: str, data: bytes, depth: int) -> None:
        import zipfile

        from nextword.text.archives import in_zip

        shown, named = excerpt(name, 200), format_of(name)
        with damage(shown, "zip" if named is PLAIN else named.name), zipfile.ZipFile(io.BytesIO(data)) as archive:
            members, names = in_zip(name, archive), archive.namelist()
            size = sum(member.size for member in members)
            self.allowance.check(name, size=size)
            if kind := package_format(shown, names, archive.read("mimetype") if "mimetype" in names else b""):
                self.allowance.spend(name, size=size)
                self._add_document(name, data, kind)
            elif named is PLAIN:
                self._add_archive(name, members, depth)
            else:
                raise ValueError("it lacks the parts that its name promises")

    def _add_archive(self, name: str, members: list["Member"], depth: int) -> None:
        def add_member(member: "Member") -> None:
            self.add(member.name, member.content(), depth)

        self.allowance.check(name, depth=depth, files=len(members), size=sum(member.size for member in members))
        self.allowance.spend(name, files=1)
        self._add_members(excerpt(name, 200), (partial(add_member, member) for member in members))

    def _add_members(self, name: str, additions: Iterable[Callable[[], None]]) -> None:
        """Of an archive or a folder. One that cannot be read is skipped and named, unless none can be."""
        texts_before, skipped_before = len(self.texts), len(self.skipped)
        first = next(iter([problem for add in additions if (problem := self.attempt(add))]), None)
        if len(self.texts) == texts_before:
            del self.skipped[skipped_before:]
            raise first or Problem("empty_corpus", "%(name)s is empty: it has no text.", name=name)

    def attempt(self, add: Callable[[], None]) -> Problem | None:
        """Why it was skipped, if it was."""
        try:
            add()
        except Problem as problem:
            if problem.code in ("too_large", "out_of_memory"):
                raise
            self.skipped.append(problem.message)
            return problem.with_traceback(None)
        return None


def read(sources: Source | Iterable[Source], options: ReadingOptions, limits: ReadingLimits | None = None) -> Text:
    """A file that cannot be read stops it; a member of an archive or a folder is skipped, and named."""
    reader, refusals = _Reader(options, Allowance(limits or ReadingLimits())), []
    for source in (
        [sources]
        if isinstance(sources, str | bytes | os.PathLike | File | Writing) or not isinstance(sources, Iterable)
        else sources
    ):
        if isinstance(source, str):
            reader.add_text(source)
        elif isinstance(source, Writing):
            reader.add_writing(source)
        elif isinstance(source, File) and source.in_folder:
            refusals.append(reader.attempt(partial(reader.add_file, source)))
        elif isinstance(source, File):
            reader.add_file(source)
        elif isinstance(source, os.PathLike):
            reader.add_path(Path(source))
        else:
            raise Problem("bad_option", "Give texts or paths, not %(type)s.", type=type(source).__name__)
    if not reader.texts and (first := next(filter(None, refusals), None)):
        raise first
    if (column := options.column or options.reply_to_column) and not any(file.columns for file in reader.files):
        raise Problem(
            "bad_column",
            "No file is a table or JSON, so none has a column “%(column)s”.",
            column=excerpt(column),
        )
    return Text("\n".join(reader.texts), options, reader.files, reader.skipped, reader.joined_lines, reader.sources)

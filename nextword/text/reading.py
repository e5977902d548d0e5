"""Files and archives → one text, with an account of how each file was read."""

import io
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, NamedTuple, cast

import numpy as np

from nextword.interface.messages import Message, Problem, excerpt, message
from nextword.interface.options import storable
from nextword.results import FileRead
from nextword.system.files import unreadable
from nextword.text.allowance import Allowance
from nextword.text.compression import inner_name, opener_for
from nextword.text.correspondence import Correspondence, Export
from nextword.text.document import Document
from nextword.text.formats import (
    EML,
    HEAD_BYTES,
    JSON,
    MBOX,
    PLAIN,
    Format,
    format_for,
    format_of,
    is_mailbox,
    package_format,
    without_gutenberg,
)
from nextword.text.messages import LONGEST_REPLY_TO, Stretch, Writing
from nextword.text.options import ReadingLimits, ReadingOptions
from nextword.text.refusals import damage
from nextword.text.senders import Letter
from nextword.text.tokenizer import Tokenizer
from nextword.text.wrapping import unwrap

if TYPE_CHECKING:
    from nextword.text.archives import Member

ZIP = b"PK\x03\x04"
_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc and .xls files, and of any Office file with a password
_REPORTED_EVERY = 5_000_000  # bytes of a mailbox
_MOSTLY_ATTACHMENTS = 50  # a mailbox may be so many times the limit on text, since it is never held
_MOST_NAMED = 10  # messages that could not be read

Report = Callable[[Message, float | None], None]


class File(NamedTuple):
    """A file's content, or a binary stream of it. Its name's suffix says what format it has."""

    name: str
    data: bytes | IO[bytes]
    in_folder: bool = False  # then it is skipped and named if it cannot be read
    size: int = 0  # of a stream, if it is known, to report progress by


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
class _Part:
    """One source. Mail and chats get their text only when all sources have been seen."""

    text: str = ""
    messages: list[Stretch] = field(default_factory=list)
    document: Document | None = None
    kind: Format = PLAIN
    export: Export | None = None
    is_member: bool = False  # of an archive or a folder


@dataclass
class _Reader:
    options: ReadingOptions
    allowance: Allowance
    report: Report
    correspondence: Correspondence
    parts: list[_Part] = field(default_factory=list)
    skipped: list[Message] = field(default_factory=list)
    refusals: list[Problem] = field(default_factory=list)  # of what was skipped
    joined_lines: int = 0

    def add_text(self, text: str) -> None:
        text, joined = unwrap(storable(text), self.options.lines, self.options.tokens)
        self.parts.append(_Part(text))
        self.joined_lines += joined

    def add_writing(self, writing: Writing) -> None:
        """It was typed, so its lines stay as they are."""
        text, reply_to = storable(writing.text), storable(writing.reply_to[:LONGEST_REPLY_TO])
        self.parts.append(_Part(text, [Stretch(text.count("\n") + 1, reply_to=reply_to)]))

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
        self.add_stream(file.name, io.BytesIO(file.data) if isinstance(file.data, bytes) else file.data, file.size)

    def add_stream(self, name: str, stream: IO[bytes], size: int = 0, depth: int = 0) -> None:
        """`size` is checked before the content is in memory. Of a mailbox, only the text ever is."""
        if stream.seekable():
            head = _peek(stream)
            if head.startswith(ZIP):
                return self._add_zip(name, stream, depth + 1)
            if is_mailbox(name, head) and not opener_for(head):
                return self._add_document(name, head, MBOX, stream, size)
        self.allowance.check(name, size=size)
        self.add(name, stream.read(), depth)

    def add(self, name: str, data: bytes, depth: int = 0) -> None:
        if name.lower().endswith(".zip") or data.startswith(ZIP):
            self._add_zip(name, io.BytesIO(data), depth + 1)
        elif opener := opener_for(data[:10]):
            self._add_compressed(name, opener(io.BytesIO(data)), depth + 1)
        elif data[257:262] == b"ustar":
            self._add_tar(name, data, depth + 1)
        else:
            self._add_document(name, data)

    def _add_document(
        self, name: str, data: bytes, kind: Format | None = None, stream: IO[bytes] | None = None, size: int = 0
    ) -> None:
        document = Document(excerpt(name, 200), data, self.options, stream)
        kind = kind or format_for(document, name)
        self.allowance.spend(name, files=1, size=len(data))
        if data.startswith(_OFFICE) and name.lower().endswith((".docx", ".xlsx", ".pptx")):
            raise Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=document.name)
        if kind is EML:  # it is one message, which must not cost the others
            self.attempt(partial(self._add_letters, document, kind, size))
        elif kind.app:
            self._add_letters(document, kind, size or len(data))
        else:
            self._add_prose(document, kind)
        document.data, document.stream = b"", None

    def _add_prose(self, document: Document, kind: Format) -> None:
        with damage(document.name, kind.name):
            text = cast(str, kind.read(document)) if document.data else ""
        if kind is not PLAIN:
            text = without_gutenberg(document, storable(text))
        if not text or text.isspace():
            raise _empty(document.name)
        self.parts.append(_Part(text, document.messages, document, kind))

    def _add_letters(self, document: Document, kind: Format, size: int) -> None:
        document.wants, document.advance = self.correspondence.wants, self._progress(document.name, size)
        letters = []
        with damage(document.name, kind.name):
            for letter in cast(Iterable[Letter], kind.read(document)):
                letters.append(letter._replace(reply_to=letter.reply_to[:LONGEST_REPLY_TO]))
                if document.stream:
                    self.allowance.unpacked += len(letter.text)
        self.correspondence.add(export := Export(document, kind.app, letters))
        self.parts.append(_Part(document=document, kind=kind, export=export))

    def _progress(self, name: str, size: int) -> Callable[[int], None]:
        reported = 0

        def advance(offset: int) -> None:
            nonlocal reported
            if offset - reported >= _REPORTED_EVERY:
                reported = offset
                self.allowance.check(name, size=offset // _MOSTLY_ATTACHMENTS)
                self.report(message("Reading the mail"), min(offset / size, 1) if size else None)

        return advance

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

    def _add_zip(self, name: str, stream: IO[bytes], depth: int) -> None:
        import zipfile

        from nextword.text.archives import in_zip

        shown, named = excerpt(name, 200), format_of(name)
        with damage(shown, "zip" if named is PLAIN else named.name), zipfile.ZipFile(stream) as archive:
            members, names = in_zip(name, archive), archive.namelist()
            size = _held_in_memory(members)
            self.allowance.check(name, size=size)
            if kind := package_format(shown, names, archive.read("mimetype") if "mimetype" in names else b""):
                self.allowance.spend(name, size=size)
                stream.seek(0)
                self._add_document(name, stream.read(), kind)
            elif named is PLAIN:
                self._add_archive(name, members, depth)
            else:
                raise ValueError("it lacks the parts that its name promises")

    def _add_archive(self, name: str, members: list["Member"], depth: int) -> None:
        def add_member(member: "Member") -> None:
            if format_of(member.name) is not MBOX:
                return self.add(member.name, member.content(), depth)
            with member.open() as stream:
                self._add_document(member.name, _peek(stream), MBOX, stream, member.size)

        self.allowance.check(name, depth=depth, files=len(members), size=_held_in_memory(members))
        self.allowance.spend(name, files=1)
        self._add_members(excerpt(name, 200), (partial(add_member, member) for member in members))

    def _add_members(self, name: str, additions: Iterable[Callable[[], None]]) -> None:
        """Of an archive or a folder. One that cannot be read is skipped and named, unless none can be."""
        parts_before, skipped_before = len(self.parts), len(self.skipped)
        for add in additions:
            self.attempt(add, is_member=True)
        if len(self.parts) == parts_before:
            first = self.refusals[skipped_before:][:1] or [_empty(name)]
            del self.skipped[skipped_before:], self.refusals[skipped_before:]
            raise first[0]

    def attempt(self, add: Callable[[], None], *, is_member: bool = False) -> None:
        """What cannot be read is skipped, and named."""
        parts_before = len(self.parts)
        try:
            add()
        except Problem as problem:
            if problem.code in ("too_large", "out_of_memory"):
                raise
            self._skip(problem)
        for part in self.parts[parts_before:]:
            part.is_member |= is_member

    def _skip(self, problem: Problem) -> None:
        self.skipped.append(problem.message)
        self.refusals.append(problem)

    def finish(self) -> Text:
        self.correspondence.choose()
        exports = [part for part in self.parts if part.export]
        attached = {name for part in exports if part.document for name in part.document.attachments}
        has_json_chat = any(part.kind.is_json for part in exports)
        parts = []
        for part in self.parts:
            try:
                self._complete(part, attached, has_json_chat)
                parts.append(part)
            except Problem as problem:
                if not part.is_member:
                    raise
                self._skip(problem)
        files = [_account(part, part.document) for part in parts if part.document]
        written = [part for part in parts if part.text or not part.export]
        if not written and (self.refusals or files):
            raise self.refusals[0] if self.refusals else _empty(files[0].name)
        sources = [_messages_or_lines(part) for part in written]
        joined_lines = self.joined_lines + sum(file.joined_lines for file in files)
        return Text("\n".join(part.text for part in written), self.options, files, self.skipped, joined_lines, sources)

    def _complete(self, part: _Part, attached: set[str], has_json_chat: bool) -> None:
        if not (document := part.document):
            return
        if part.export:
            part.text = storable(self.correspondence.prose_of(part.export))
            part.messages = document.messages
            return
        # An export holds what people sent each other, and lists of its members and channels.
        if part.is_member and (PurePosixPath(document.name).name in attached or (has_json_chat and part.kind is JSON)):
            raise Problem("not_text", "%(name)s comes with a chat’s export, but holds no messages.", name=document.name)
        if document.unmatched and not self.correspondence.has_chosen:
            raise document.unmatched


def _peek(stream: IO[bytes]) -> bytes:
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    return head


def _held_in_memory(members: list["Member"]) -> int:
    return sum(member.size for member in members if format_of(member.name) is not MBOX)


def _empty(name: str) -> Problem:
    return Problem("empty_corpus", "%(name)s is empty: it has no text.", name=name)


def _messages_or_lines(part: _Part) -> list[Stretch] | int:
    lines = part.text.count("\n") + 1
    return part.messages if sum(each.lines for each in part.messages) == lines else lines


def _account(part: _Part, document: Document) -> FileRead:
    left_out = list(document.left_out)
    if unread := document.unread:
        names = [f"“{name}”" for name in unread[:_MOST_NAMED]] + ["…"] * (len(unread) > _MOST_NAMED)
        left_out.append(
            message("messages that could not be read: %(count)s (%(names)s)", count=len(unread), names=names)
        )
    how = document.encoding, document.column, document.columns, left_out, document.joined_lines
    return FileRead(document.name, part.kind.name, len(part.text), *how)


def read(
    sources: Source | Iterable[Source],
    options: ReadingOptions,
    limits: ReadingLimits | None = None,
    report: Report = lambda _stage, _fraction: None,
) -> Text:
    """A file that cannot be read stops it; a mail, or a member of an archive or a folder, is skipped and named."""
    reader = _Reader(options, Allowance(limits or ReadingLimits()), report, Correspondence(options))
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
            reader.attempt(partial(reader.add_file, source), is_member=True)
        elif isinstance(source, File):
            reader.add_file(source)
        elif isinstance(source, os.PathLike):
            reader.add_path(Path(source))
        else:
            raise Problem("bad_option", "Give texts or paths, not %(type)s.", type=type(source).__name__)
    text = reader.finish()
    has_columns = any(part.export or (part.document and part.document.columns) for part in reader.parts)
    if (column := options.column or options.reply_to_column) and not has_columns:
        raise Problem(
            "bad_column",
            "No file is a table or JSON, so none has a column “%(column)s”.",
            column=excerpt(column),
        )
    return text

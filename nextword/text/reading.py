"""Reading sources into one text, with an account of how each file was read. `unpacking.py` opens the archives."""

import io
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

import numpy as np

from nextword.interface.messages import Message, Problem, excerpt, message
from nextword.interface.options import storable
from nextword.results import FileRead
from nextword.text.allowance import Allowance
from nextword.text.correspondence import Correspondence, Export
from nextword.text.document import Document
from nextword.text.formats import EML, JSON, PLAIN, Format, format_for, without_gutenberg
from nextword.text.messages import LONGEST_REPLY_TO, Stretch, Writing
from nextword.text.options import ReadingLimits, ReadingOptions
from nextword.text.refusals import damage, encrypted, shortened
from nextword.text.senders import Letter
from nextword.text.tokenizer import Tokenizer
from nextword.text.unpacking import ZIP as ZIP
from nextword.text.unpacking import Unpacker
from nextword.text.wrapping import unwrap

_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc and .xls files, and of any Office file with a password
_REPORTED_EVERY = 5_000_000  # bytes of a mailbox between reports of progress
_MAILBOX_FACTOR = 50  # a mailbox may be this many times the limit on text: it is streamed, and mostly attachments
_MOST_NAMED = 10  # unreadable messages that a file's account names

Report = Callable[[Message, float | None], None]


class File(NamedTuple):
    """A file's content, or a binary stream of it. Its name's suffix says what format it has."""

    name: str
    data: bytes | IO[bytes]
    in_folder: bool = False  # a folder's file that cannot be read is skipped and named, and stops nothing
    size: int = 0  # of a stream, if it is known, to report progress by


Source = str | os.PathLike[str] | File | Writing
"""A text itself, a file or a folder. A string is never a file's name."""


@dataclass
class Text:
    """The prose that was read, one paragraph a line, and the account of how it was read."""

    prose: str
    options: ReadingOptions
    files: list[FileRead]
    skipped: list[Message]  # members of archives and folders that could not be read
    joined_lines: int
    sources: list[list[Stretch] | int] = field(default_factory=list)  # each source's messages, or its number of lines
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
    """Turns each document into a part of the text, and joins the parts at the end."""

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
        """A writing was typed, so its lines stay as they are."""
        text = storable(writing.text)
        reply_to = storable(writing.reply_to[:LONGEST_REPLY_TO])
        self.parts.append(_Part(text, [Stretch(text.count("\n") + 1, reply_to=reply_to)]))

    def add_document(
        self, name: str, data: bytes, kind: Format | None = None, stream: IO[bytes] | None = None, size: int = 0
    ) -> None:
        document = Document(shortened(name), data, self.options, stream)
        kind = kind or format_for(document, name)
        self.allowance.spend(name, files=1, size=len(data))
        if data.startswith(_OFFICE) and name.lower().endswith((".docx", ".xlsx", ".pptx")):
            raise encrypted(name)
        if kind is EML:  # one unreadable mail must not stop the reading of the others
            self.attempt(partial(self._add_letters, document, kind, size))
        elif kind.app:
            self._add_letters(document, kind, size or len(data))
        else:
            self._add_prose(document, kind)
        document.data = b""
        document.stream = None

    def _add_prose(self, document: Document, kind: Format) -> None:
        with damage(document.name, kind.name):
            text = cast(str, kind.read(document)) if document.data else ""
        if kind is not PLAIN:
            text = without_gutenberg(document, storable(text))
        if not text or text.isspace():
            raise _empty(document.name)
        self.parts.append(_Part(text, document.messages, document, kind))

    def _add_letters(self, document: Document, kind: Format, size: int) -> None:
        document.wants = self.correspondence.wants
        document.advance = self._progress(document.name, size)
        letters = []
        with damage(document.name, kind.name):
            for letter in cast(Iterable[Letter], kind.read(document)):
                letters.append(letter._replace(reply_to=letter.reply_to[:LONGEST_REPLY_TO]))
                if document.stream:
                    self.allowance.unpacked += len(letter.text)
        export = Export(document, kind.app, letters)
        self.correspondence.add(export)
        self.parts.append(_Part(document=document, kind=kind, export=export))

    def _progress(self, name: str, size: int) -> Callable[[int], None]:
        reported = 0

        def advance(offset: int) -> None:
            nonlocal reported
            if offset - reported >= _REPORTED_EVERY:
                reported = offset
                self.allowance.check(name, size=offset // _MAILBOX_FACTOR)
                self.report(message("Reading the mail"), min(offset / size, 1) if size else None)

        return advance

    def add_members(self, name: str, additions: Iterable[Callable[[], None]]) -> None:
        """Add the members of an archive or a folder. Unreadable ones are skipped and named, unless all of them are."""
        parts_before = len(self.parts)
        skipped_before = len(self.skipped)
        for add in additions:
            self.attempt(add, is_member=True)
        if len(self.parts) == parts_before:
            refusals = self.refusals[skipped_before:]
            del self.skipped[skipped_before:]
            del self.refusals[skipped_before:]
            raise refusals[0] if refusals else _empty(name)

    def attempt(self, add: Callable[[], None], *, is_member: bool = False) -> None:
        """Call `add`. A file that cannot be read is skipped and named, but a passed limit stops the reading."""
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
        """Give a mailbox or a chat its text. Raise if the part turns out not to belong in the text."""
        document = part.document
        if not document:
            return
        if part.export:
            part.text = storable(self.correspondence.prose_of(part.export))
            part.messages = document.messages
            return
        # An export holds what people sent each other, and lists of its members and channels.
        is_attachment = PurePosixPath(document.name).name in attached
        is_chat_metadata = has_json_chat and part.kind is JSON
        if part.is_member and (is_attachment or is_chat_metadata):
            raise Problem("not_text", "%(name)s comes with a chat’s export, but holds no messages.", name=document.name)
        if document.unmatched and not self.correspondence.has_chosen:
            raise document.unmatched


def _empty(name: str) -> Problem:
    return Problem("empty_corpus", "%(name)s is empty: it has no text.", name=name)


def _messages_or_lines(part: _Part) -> list[Stretch] | int:
    lines = part.text.count("\n") + 1
    return part.messages if sum(each.lines for each in part.messages) == lines else lines


def _account(part: _Part, document: Document) -> FileRead:
    left_out = list(document.left_out)
    if unread := document.unread:
        names = [f"“{name}”" for name in unread[:_MOST_NAMED]]
        if len(unread) > _MOST_NAMED:
            names.append("…")
        left_out.append(
            message("messages that could not be read: %(count)s (%(names)s)", count=len(unread), names=names)
        )
    return FileRead(
        document.name,
        part.kind.name,
        len(part.text),
        document.encoding,
        document.column,
        document.columns,
        left_out,
        document.joined_lines,
    )


def _each_source(sources: Source | Iterable[Source]) -> Iterable[Source]:
    """Strings, bytes and named tuples are iterable, but each is one source."""
    if isinstance(sources, str | bytes | os.PathLike | File | Writing) or not isinstance(sources, Iterable):
        return [sources]
    return sources


def read(
    sources: Source | Iterable[Source],
    options: ReadingOptions,
    limits: ReadingLimits | None = None,
    report: Report = lambda _stage, _fraction: None,
) -> Text:
    """An unreadable file stops the reading. An unreadable mail, or member of an archive or folder, is only skipped."""
    allowance = Allowance(limits or ReadingLimits())
    reader = _Reader(options, allowance, report, Correspondence(options))
    unpacker = Unpacker(allowance, reader)

    def add_file(file: File) -> None:
        stream = io.BytesIO(file.data) if isinstance(file.data, bytes) else file.data
        unpacker.add_stream(file.name, stream, file.size)

    for source in _each_source(sources):
        if isinstance(source, str):
            reader.add_text(source)
        elif isinstance(source, Writing):
            reader.add_writing(source)
        elif isinstance(source, File) and source.in_folder:
            reader.attempt(partial(add_file, source), is_member=True)
        elif isinstance(source, File):
            add_file(source)
        elif isinstance(source, os.PathLike):
            unpacker.add_path(Path(source))
        else:
            raise Problem("bad_option", "Give texts or paths, not %(type)s.", type=type(source).__name__)
    text = reader.finish()
    has_columns = any(part.export or (part.document and part.document.columns) for part in reader.parts)
    column = options.column or options.reply_to_column
    if column and not has_columns:
        raise Problem(
            "bad_column",
            "No file is a table or JSON, so none has a column “%(column)s”.",
            column=excerpt(column),
        )
    return text

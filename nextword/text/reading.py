"""Files and archives → one text, with an account of how each file was read."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nextword.interface.messages import Message, Problem, excerpt
from nextword.interface.options import storable
from nextword.results import FileRead
from nextword.system import memory
from nextword.system.files import unreadable
from nextword.text.document import Document
from nextword.text.formats import PLAIN, format_for, format_of, without_gutenberg
from nextword.text.options import ReadingLimits, ReadingOptions
from nextword.text.tokenizer import Tokenizer
from nextword.text.wrapping import unwrap

_COPIES = 3  # of a file, while it is decoded and its lines are joined
ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc and .xls files, and of any Office file with a password


class File(NamedTuple):
    """A file that is already in memory. Its name's suffix says what format it has."""

    name: str
    data: bytes


Source = str | os.PathLike[str] | File
"""A text itself, a file or a folder. A string is never a file's name."""


@dataclass
class Text:
    """What was read, as prose with one paragraph a line; and how."""

    prose: str
    options: ReadingOptions
    files: list[FileRead]
    skipped: list[Message]  # members of archives and folders that could not be read
    joined_lines: int

    def tokenised(self) -> str:
        """One sentence a line, with spaces between its tokens."""
        tokenizer = Tokenizer.of(self.options)
        types, ids = tokenizer.tokenize(self.prose)
        spelt = np.array(["\n", *(tokenizer.normalise(token) + " " for token in types[1:])], object)
        return "".join(spelt[ids].tolist()).replace(" \n", "\n")


@dataclass
class _Reader:
    options: ReadingOptions
    limits: ReadingLimits
    texts: list[str] = field(default_factory=list)
    files: list[FileRead] = field(default_factory=list)
    skipped: list[Message] = field(default_factory=list)
    joined_lines: int = 0
    file_count: int = 0
    unpacked: int = 0

    def add_text(self, text: str) -> None:
        text, joined = unwrap(storable(text), self.options.lines, self.options.tokens)
        self.texts.append(text)
        self.joined_lines += joined

    def add_path(self, path: Path) -> None:
        if path.is_dir():
            inside = sorted(each for each in path.rglob("*") if each.is_file() and not _hidden(each.relative_to(path)))
            self._add_members(str(path), (partial(self.add_path, each) for each in inside))
            return
        try:
            self._check(str(path), size=path.stat().st_size)  # before it is in memory
            data = path.read_bytes()
        except OSError as error:
            raise unreadable(path, error) from None
        self.add(str(path), data)

    def add(self, name: str, data: bytes, depth: int = 0) -> None:
        lower = name.lower()
        if lower.endswith(".zip") or (data.startswith(ZIP) and format_of(name) is PLAIN):
            self._add_zip(name, data, depth + 1)
        elif data.startswith(_GZIP):
            self._add_gzip(name, data, depth + 1)
        else:
            self._add_document(name, data)

    def _add_document(self, name: str, data: bytes) -> None:
        document = Document(excerpt(name, 200), data, self.options)
        kind = format_for(document, name)
        self._spend(name, files=1, size=len(data))
        if data.startswith(_OFFICE) and name.lower().endswith((".docx", ".xlsx")):
            raise Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=document.name)
        with damage(document.name, kind.name):
            if data.startswith(ZIP):
                import zipfile

                self._spend(name, size=sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
            text = kind.read(document) if data else ""
        if kind is not PLAIN:
            text = without_gutenberg(document, text)
        if not text or text.isspace():
            raise Problem("empty_corpus", "%(name)s is empty: it has no text.", name=document.name)
        self.texts.append(text)
        self.joined_lines += document.joined_lines
        how = document.encoding, document.column, document.columns, document.left_out, document.joined_lines
        self.files.append(FileRead(document.name, kind.name, len(text), *how))

    def _add_gzip(self, name: str, data: bytes, depth: int) -> None:
        import gzip

        self._check(name, depth=depth)
        with damage(excerpt(name, 200), "gzip"), gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            # Seeking unpacks without keeping anything, so a file past the limit costs no memory.
            self._check(name, size=stream.seek(self.limits.unpacked_bytes - self.unpacked + 1))
            stream.seek(0)
            inner = stream.read()
        self.add(name[:-3] if name.lower().endswith(".gz") else name, inner, depth)

    def _add_zip(self, name: str, data: bytes, depth: int) -> None:
        import zipfile

        shown = excerpt(name, 200)
        with damage(shown, "zip"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir() and not _litter(member.filename)]
            self._check(name, depth=depth, files=len(members), size=sum(member.file_size for member in members))
            if any(member.flag_bits & 1 for member in members):
                raise Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=shown)
            self._spend(name, files=1)

            def add_member(member: zipfile.ZipInfo) -> None:
                with archive.open(member) as stream:
                    content = stream.read(member.file_size)  # a member that understates its size stops here
                self.add(f"{name}/{member.filename}", content, depth)

            members.sort(key=lambda member: member.filename)
            self._add_members(shown, (partial(add_member, member) for member in members))

    def _add_members(self, name: str, additions: Iterable[Callable[[], None]]) -> None:
        """Of an archive or a folder. One that cannot be read is skipped and named, unless none can be."""
        texts_before, skipped_before = len(self.texts), len(self.skipped)
        first: Problem | None = None
        for add in additions:
            try:
                add()
            except Problem as problem:
                if problem.code in ("too_large", "out_of_memory"):
                    raise
                first = first or problem
                self.skipped.append(problem.message)
        if len(self.texts) == texts_before:
            del self.skipped[skipped_before:]
            raise first or Problem("empty_corpus", "%(name)s is empty: it has no text.", name=name)

    def _spend(self, name: str, files: int = 0, size: int = 0) -> None:
        self._check(name, files=files, size=size)
        self.file_count += files
        self.unpacked += size

    def _check(self, name: str, depth: int = 0, files: int = 0, size: int = 0) -> None:
        limits, name = self.limits, excerpt(name, 200)
        if depth > limits.nesting:
            raise Problem(
                "too_large", "%(name)s nests archives more than %(limit)s deep.", name=name, limit=limits.nesting
            )
        if self.file_count + files > limits.files:
            raise Problem("too_large", "With %(name)s there are over %(limit)s files.", name=name, limit=limits.files)
        if self.unpacked + size > limits.unpacked_bytes:
            raise Problem(
                "too_large",
                "With %(name)s the files unpack to over %(limit)s MB.",
                name=name,
                limit=limits.unpacked_bytes // 10**6,
            )
        memory.require(size * _COPIES)


def read(sources: Source | Iterable[Source], options: ReadingOptions, limits: ReadingLimits | None = None) -> Text:
    """A file that cannot be read stops it; a member of an archive or a folder is skipped, and named."""
    reader = _Reader(options, limits or ReadingLimits())
    for source in (
        [sources]
        if isinstance(sources, str | bytes | os.PathLike | File) or not isinstance(sources, Iterable)
        else sources
    ):
        if isinstance(source, str):
            reader.add_text(source)
        elif isinstance(source, File):
            reader.add(*source)
        elif isinstance(source, os.PathLike):
            reader.add_path(Path(source))
        else:
            raise Problem("bad_option", "Give texts or paths, not %(type)s.", type=type(source).__name__)
    if options.column and not any(file.columns for file in reader.files):
        raise Problem(
            "bad_column",
            "No file is a table or JSON, so none has a column “%(column)s”.",
            column=excerpt(options.column),
        )
    return Text("\n".join(reader.texts), options, reader.files, reader.skipped, reader.joined_lines)


def _hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts) or _litter(path.as_posix())


def _litter(path: str) -> bool:
    """What operating systems add to an archive."""
    base = path.rpartition("/")[2]
    return path.startswith("__MACOSX/") or base.startswith("._") or base in (".DS_Store", "Thumbs.db", "desktop.ini")


@contextmanager
def damage(name: str, kind: str) -> Iterator[None]:
    """Parsers report damage with exceptions of every type."""
    try:
        yield
    except (Problem, MemoryError, ImportError, BrokenPipeError):
        raise
    except Exception as error:
        raise Problem(
            "damaged", "%(name)s is damaged, or is not a valid %(kind)s file.", name=name, kind=kind
        ) from error

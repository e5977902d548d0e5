"""Files and archives → one text, with an account of how each file was read."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np

from nextword.interface.messages import Message, Problem, excerpt
from nextword.interface.options import storable
from nextword.results import FileRead
from nextword.system import memory
from nextword.system.files import unreadable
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
from nextword.text.options import ReadingLimits, ReadingOptions
from nextword.text.tokenizer import Tokenizer
from nextword.text.wrapping import unwrap

if TYPE_CHECKING:
    import zipfile

_COPIES = 3  # of a file, while it is decoded and its lines are joined
ZIP = b"PK\x03\x04"
_UTF8_NAME = 0x800  # a flag of a zip's member
_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc and .xls files, and of any Office file with a password


class File(NamedTuple):
    """A file's content, or a binary stream of it. Its name's suffix says what format it has."""

    name: str
    data: bytes | IO[bytes]
    in_folder: bool = False  # then it is skipped and named if it cannot be read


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
        self._check(name, size=size)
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
        self._spend(name, files=1, size=len(data))
        if data.startswith(_OFFICE) and name.lower().endswith((".docx", ".xlsx", ".pptx")):
            raise Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=document.name)
        with damage(document.name, kind.name):
            text = kind.read(document) if data else ""
        if kind is not PLAIN:
            text = without_gutenberg(document, storable(text))
        if not text or text.isspace():
            raise Problem("empty_corpus", "%(name)s is empty: it has no text.", name=document.name)
        self._spend(name, size=len(text) if stream else 0)
        self.texts.append(text)
        self.joined_lines += document.joined_lines
        how = document.encoding, document.column, document.columns, document.left_out, document.joined_lines
        self.files.append(FileRead(document.name, kind.name, len(text), *how))

    def _add_compressed(self, name: str, stream: IO[bytes], depth: int) -> None:
        self._check(name, depth=depth)
        with damage(excerpt(name, 200), PurePosixPath(name).suffix[1:].replace("gz", "gzip") or "gzip"), stream:
            # Seeking unpacks without keeping anything, so a file past the limit costs no memory.
            self._check(name, size=stream.seek(self.limits.unpacked_bytes - self.unpacked + 1))
            stream.seek(0)
            inner = stream.read()
        self.add(inner_name(name), inner, depth - (inner[257:262] == b"ustar"))  # tar.gz is one archive

    def _add_tar(self, name: str, data: bytes, depth: int) -> None:
        import tarfile

        with damage(excerpt(name, 200), "tar"), tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            members = [each for each in archive if each.isfile() and not _hidden(PurePosixPath(each.name))]
            self._check(name, depth=depth, files=len(members), size=sum(member.size for member in members))

            def add_member(member: tarfile.TarInfo) -> None:
                stream = archive.extractfile(member)
                assert stream
                self.add(storable(f"{name}/{member.name}"), stream.read(), depth)

            members.sort(key=lambda member: member.name)
            self._add_members(excerpt(name, 200), (partial(add_member, member) for member in members))

    def _add_zip(self, name: str, data: bytes, depth: int) -> None:
        import zipfile

        shown, named = excerpt(name, 200), format_of(name)
        with damage(shown, "zip" if named is PLAIN else named.name), zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir() and not _litter(member.filename)]
            size = sum(member.file_size for member in members)
            self._check(name, size=size)
            if any(member.flag_bits & 1 for member in members):
                raise Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=shown)
            names = archive.namelist()
            if kind := package_format(shown, names, archive.read("mimetype") if "mimetype" in names else b""):
                self._spend(name, size=size)
                self._add_document(name, data, kind)
                return
            if named is not PLAIN:
                raise ValueError("it lacks the parts that its name promises")
            self._check(name, depth=depth, files=len(members))
            self._spend(name, files=1)

            def add_member(member: zipfile.ZipInfo, own_name: str) -> None:
                try:
                    with archive.open(member) as stream:
                        content = stream.read(member.file_size)  # a member that understates its size stops here
                except NotImplementedError:
                    raise Problem(
                        "damaged",
                        "%(name)s is packed by a method that is not read. Pack it again as a plain zip.",
                        name=excerpt(f"{name}/{own_name}", 200),
                    ) from None
                self.add(f"{name}/{own_name}", content, depth)

            named_members = sorted(zip(members, _names_of(members), strict=True), key=lambda pair: pair[1])
            self._add_members(shown, (partial(add_member, *pair) for pair in named_members))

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
    reader, refusals = _Reader(options, limits or ReadingLimits()), []
    for source in (
        [sources]
        if isinstance(sources, str | bytes | os.PathLike | File) or not isinstance(sources, Iterable)
        else sources
    ):
        if isinstance(source, str):
            reader.add_text(source)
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
    if options.column and not any(file.columns for file in reader.files):
        raise Problem(
            "bad_column",
            "No file is a table or JSON, so none has a column “%(column)s”.",
            column=excerpt(options.column),
        )
    return Text("\n".join(reader.texts), options, reader.files, reader.skipped, reader.joined_lines)


def _names_of(members: list["zipfile.ZipInfo"]) -> list[str]:
    """Windows writes them in its own code page, and Python reads them as if that were 437."""
    raw = [b"" if each.flag_bits & _UTF8_NAME else each.orig_filename.encode("cp437") for each in members]
    try:
        encoding = Document("", b"\n".join(raw), ReadingOptions()).find_encoding()
    except Problem:
        encoding = "cp437"
    return [name.decode(encoding, "replace") or member.filename for name, member in zip(raw, members, strict=True)]


def _hidden(path: PurePath) -> bool:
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

"""Files and archives → one text, with an account of how each file was read."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from webapp import memory
from webapp.messages import Message, Problem, excerpt
from webapp.text.document import Document
from webapp.text.formats import PLAIN, format_for, format_of, without_gutenberg
from webapp.text.options import ReadingLimits, ReadingOptions

_COPIES = 3  # of a file, while it is decoded and its lines are joined
_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc and .xls files, and of any Office file with a password


@dataclass
class Reading:
    options: ReadingOptions
    limits: ReadingLimits
    texts: list[str] = field(default_factory=list)
    files: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[Message] = field(default_factory=list)  # members of archives that could not be read
    file_count: int = 0
    unpacked: int = 0

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    def add(self, name: str, data: bytes, depth: int = 0) -> None:
        lower = name.lower()
        if lower.endswith(".zip") or (data.startswith(_ZIP) and format_of(name) is PLAIN):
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
        with _damage(document.name, kind.name):
            if data.startswith(_ZIP):
                import zipfile

                self._spend(name, size=sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
            text = kind.read(document) if data else ""
        if kind is not PLAIN:
            text = without_gutenberg(document, text)
        if not text or text.isspace():
            raise Problem("empty_corpus", "%(name)s is empty: it has no text.", name=document.name)
        self.texts.append(text)
        told = ("name", "encoding", "column", "columns", "left_out", "joined_lines")
        self.files.append(
            {"format": kind.name, "characters": len(text), **{key: getattr(document, key) for key in told}}
        )

    def _add_gzip(self, name: str, data: bytes, depth: int) -> None:
        import gzip

        self._check(name, depth=depth)
        with _damage(excerpt(name, 200), "gzip"), gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            # Seeking unpacks without keeping anything, so a file past the limit costs no memory.
            self._check(name, size=stream.seek(self.limits.unpacked_bytes - self.unpacked + 1))
            stream.seek(0)
            inner = stream.read()
        self.add(name[:-3] if name.lower().endswith(".gz") else name, inner, depth)

    def _add_zip(self, name: str, data: bytes, depth: int) -> None:
        import zipfile

        shown, before = excerpt(name, 200), len(self.texts)
        with _damage(shown, "zip"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir() and not _litter(member.filename)]
            self._check(name, depth=depth, files=len(members), size=sum(member.file_size for member in members))
            if any(member.flag_bits & 1 for member in members):
                raise Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=shown)
            self._spend(name, files=1)
            first_skipped = len(self.skipped)
            for member in sorted(members, key=lambda member: member.filename):
                with archive.open(member) as stream:
                    content = stream.read(member.file_size)  # a member that understates its size stops here
                try:
                    self.add(f"{name}/{member.filename}", content, depth)
                except Problem as problem:
                    if problem.code == "too_large":
                        raise
                    self.skipped.append(problem.stored())
        if len(self.texts) == before:
            if self.skipped[first_skipped:]:
                raise Problem.restore(self.skipped[first_skipped])
            raise Problem("empty_corpus", "%(name)s is empty: it has no text.", name=shown)

    def admit(self, name: str, size: int) -> None:
        """Refuse a file by its size, before it is in memory."""
        self._check(name, size=size)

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


def read(
    files: Iterable[tuple[str, bytes | Path]], options: ReadingOptions, limits: ReadingLimits | None = None
) -> Reading:
    """Read (name, content) pairs. A file that cannot be read stops it; a member of an archive is skipped and told."""
    reading = Reading(options, limits or ReadingLimits())
    for name, data in files:
        if isinstance(data, Path):
            reading.admit(name, data.stat().st_size)
        reading.add(name, data.read_bytes() if isinstance(data, Path) else data)
    if options.column and not any(file["columns"] for file in reading.files):
        raise Problem(
            "bad_column",
            "No file is a table or JSON, so none has a column “%(column)s”.",
            column=excerpt(options.column),
        )
    return reading


def _litter(path: str) -> bool:
    """What operating systems add to an archive."""
    base = path.rpartition("/")[2]
    return path.startswith("__MACOSX/") or base.startswith("._") or base in (".DS_Store", "Thumbs.db", "desktop.ini")


@contextmanager
def _damage(name: str, kind: str) -> Iterator[None]:
    """Parsers report damage with exceptions of every type."""
    try:
        yield
    except (Problem, MemoryError, ImportError):
        raise
    except Exception as error:
        raise Problem(
            "damaged", "%(name)s is damaged, or is not a valid %(kind)s file.", name=name, kind=kind
        ) from error

"""A job's uploaded files, kept as one uncompressed zip archive in their order and under their names."""

import shutil
import zipfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from nextword.interface.messages import Problem, excerpt
from nextword.system.container import require
from nextword.system.files import atomic_write


class Upload(NamedTuple):
    name: str
    stream: IO[bytes]
    edition: int = 0  # the corpus's edition that the file came with
    number: int | None = None  # with the edition, this identifies the file for good
    size: int = 0  # in bytes; known once the file is stored


class Member(NamedTuple):
    name: str
    edition: int
    number: int
    size: int
    head: bytes | None


def pack(path: Path, uploads: Iterable[Upload]) -> None:
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for place, (name, source, edition, number, _size) in enumerate(uploads):
            number = place if number is None else number
            folder = f"{number}-{edition}" if edition else number
            with archive.open(f"{folder}/{excerpt(name[-200:], 200)}", "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member, 1 << 20)


@contextmanager
def _archive(path: Path, *, checked: bool) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            require(not checked or archive.testzip() is None)
    except (zipfile.BadZipFile, ValueError, EOFError, NotImplementedError):
        raise Problem("damaged_file", "The uploaded files are damaged in storage. Upload them again.") from None
    with zipfile.ZipFile(path) as archive:
        yield archive


def _named(member: zipfile.ZipInfo) -> tuple[str, int, int]:
    """Parse a member's path, `<number>[-<edition>]/<name>`, into its name, edition and number."""
    folder, _slash, name = member.filename.partition("/")
    number, _dash, edition = folder.partition("-")
    return name, int(edition or 0), int(number)


def unpack(path: Path) -> Iterator[Upload]:
    with _archive(path, checked=True) as archive:
        for member in archive.infolist():
            name, edition, number = _named(member)
            with archive.open(member) as stream:
                yield Upload(name, stream, edition, number, member.file_size)


def members(path: Path, with_heads: Container[str], head_bytes: int) -> Iterator[Member]:
    """List the files without reading them, except the first `head_bytes` of those that `with_heads` names."""
    with _archive(path, checked=False) as archive:
        for member in archive.infolist():
            name, edition, number = _named(member)
            head = None
            if name in with_heads:
                with suppress(zipfile.BadZipFile), archive.open(member) as stream:
                    head = stream.read(head_bytes)
            yield Member(name, edition, number, member.file_size, head)

"""A job's uploaded files, kept as one uncompressed zip archive in their order and under their names."""

import shutil
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from nextword.interface.messages import Problem, excerpt
from nextword.system.container import require
from nextword.system.files import atomic_write


class Upload(NamedTuple):
    name: str
    stream: IO[bytes]
    edition: int = 0  # of the corpus, with which it came


def pack(path: Path, uploads: Iterable[Upload]) -> None:
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for number, (name, source, edition) in enumerate(uploads):
            folder = f"{number}-{edition}" if edition else number
            with archive.open(f"{folder}/{excerpt(name[-200:], 200)}", "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member, 1 << 20)


def unpack(path: Path) -> Iterator[Upload]:
    try:
        with zipfile.ZipFile(path) as archive:
            require(archive.testzip() is None)
    except (zipfile.BadZipFile, ValueError, EOFError, NotImplementedError):
        raise Problem("damaged_file", "The uploaded files are damaged in storage. Upload them again.") from None
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            folder, _slash, name = member.filename.partition("/")
            with archive.open(member) as stream:
                yield Upload(name, stream, int(folder.partition("-")[2] or 0))

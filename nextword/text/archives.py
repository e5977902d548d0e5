"""The files within a zip, a tar or a folder."""

import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple

from nextword.interface.messages import Problem
from nextword.interface.options import storable
from nextword.text.document import Document
from nextword.text.options import ReadingOptions
from nextword.text.refusals import encrypted, shortened

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flags of a zip's member


class Member(NamedTuple):
    name: str  # the archive's name, a slash, and the path within the archive
    size: int
    content: Callable[[], bytes]
    open: Callable[[], IO[bytes]]


def in_folder(folder: Path) -> list[Path]:
    return sorted(each for each in folder.rglob("*") if each.is_file() and not _hidden(each.relative_to(folder)))


def in_tar(name: str, archive: tarfile.TarFile) -> list[Member]:
    def opened(member: tarfile.TarInfo) -> IO[bytes]:
        stream = archive.extractfile(member)
        assert stream
        return stream

    def content(member: tarfile.TarInfo) -> bytes:
        return opened(member).read()

    files = (each for each in archive if each.isfile() and not _hidden(PurePosixPath(each.name)))
    members = [
        Member(storable(f"{name}/{each.name}"), each.size, partial(content, each), partial(opened, each))
        for each in files
    ]
    return sorted(members, key=lambda member: member.name)


def in_zip(name: str, archive: zipfile.ZipFile) -> list[Member]:
    def content(member: zipfile.ZipInfo, shown: str) -> bytes:
        try:
            with archive.open(member) as stream:
                return stream.read(member.file_size)  # a member that understates its size stops here
        except NotImplementedError:
            raise Problem(
                "damaged",
                "%(name)s is packed by a method that is not read. Pack it again as a plain zip.",
                name=shortened(shown),
            ) from None

    files = [each for each in archive.infolist() if not each.is_dir() and not _is_system_file(each.filename)]
    if any(each.flag_bits & _ENCRYPTED for each in files):
        raise encrypted(name)
    named = zip(files, (f"{name}/{own}" for own in _names_of(files)), strict=True)
    members = [
        Member(shown, each.file_size, partial(content, each, shown), partial(archive.open, each))
        for each, shown in named
    ]
    return sorted(members, key=lambda member: member.name)


def _names_of(members: list[zipfile.ZipInfo]) -> list[str]:
    """Decode the members' names. Windows writes them in its own code page, which Python takes for code page 437."""
    raw = [b"" if each.flag_bits & _UTF8_NAME else each.orig_filename.encode("cp437") for each in members]
    try:
        encoding = Document("", b"\n".join(raw), ReadingOptions()).find_encoding()
    except Problem:
        encoding = "cp437"
    return [name.decode(encoding, "replace") or member.filename for name, member in zip(raw, members, strict=True)]


def _hidden(path: PurePath) -> bool:
    return any(part.startswith(".") for part in path.parts) or _is_system_file(path.as_posix())


def _is_system_file(path: str) -> bool:
    """Whether an operating system added this file to the archive."""
    base = path.rpartition("/")[2]
    return path.startswith("__MACOSX/") or base.startswith("._") or base in (".DS_Store", "Thumbs.db", "desktop.ini")

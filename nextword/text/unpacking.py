"""Opening folders, archives and compressed files, down to the documents in them."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Protocol

from nextword.system.files import unreadable
from nextword.text.allowance import Allowance
from nextword.text.compression import compression_of, decompressing, inner_name
from nextword.text.formats import HEAD_BYTES, MBOX, PLAIN, Format, format_of, is_mailbox, package_format
from nextword.text.refusals import damage, shortened

if TYPE_CHECKING:
    from nextword.text.archives import Member

ZIP = b"PK\x03\x04"  # the first bytes of a zip
_SIGNATURE_BYTES = 10  # at the start of a file, which show how it is compressed


class Receiver(Protocol):
    """Takes what an `Unpacker` finds."""

    def add_document(
        self, name: str, data: bytes, kind: Format | None = None, stream: IO[bytes] | None = None, size: int = 0
    ) -> None:
        """Take one document. A mailbox comes as a `stream` of `size` bytes, and `data` is only its head."""

    def add_members(self, name: str, additions: Iterable[Callable[[], None]]) -> None:
        """Take an archive or a folder, as one function for each member that adds that member."""


@dataclass
class Unpacker:
    """In each method, `depth` counts the archives that lie around the file."""

    allowance: Allowance
    receiver: Receiver

    def add_path(self, path: Path) -> None:
        if path.is_dir():
            from nextword.text.archives import in_folder

            self.receiver.add_members(str(path), (partial(self.add_path, each) for each in in_folder(path)))
            return
        try:
            with path.open("rb") as stream:
                self.add_stream(str(path), stream, path.stat().st_size)
        except OSError as error:
            raise unreadable(path, error) from None

    def add_stream(self, name: str, stream: IO[bytes], size: int = 0, depth: int = 0) -> None:
        """Check `size` before the content is in memory. A mailbox is streamed, so only its text ever is."""
        if stream.seekable():
            head = _peek(stream)
            if head.startswith(ZIP):
                return self._add_zip(name, stream, depth + 1)
            if is_mailbox(name, head) and not compression_of(head):
                return self.receiver.add_document(name, head, MBOX, stream, size)
        self.allowance.check(name, size=size)
        self._add_bytes(name, stream.read(), depth)

    def _add_bytes(self, name: str, data: bytes, depth: int) -> None:
        if name.lower().endswith(".zip") or data.startswith(ZIP):
            self._add_zip(name, io.BytesIO(data), depth + 1)
        elif compression := compression_of(data[:_SIGNATURE_BYTES]):
            self._add_compressed(name, data, compression, depth + 1)
        elif _is_tar(data):
            self._add_tar(name, data, depth + 1)
        else:
            self.receiver.add_document(name, data)

    def _add_compressed(self, name: str, data: bytes, compression: str, depth: int) -> None:
        self.allowance.check(name, depth=depth)
        with damage(shortened(name), compression), decompressing(io.BytesIO(data), compression) as stream:
            # Seeking unpacks without keeping anything, so a file past the limit costs no memory.
            self.allowance.check(name, size=stream.seek(self.allowance.bytes_left + 1))
            stream.seek(0)
            inner = stream.read()
        if _is_tar(inner):  # a tar.gz counts as one archive
            depth -= 1
        self._add_bytes(inner_name(name), inner, depth)

    def _add_tar(self, name: str, data: bytes, depth: int) -> None:
        import tarfile

        from nextword.text.archives import in_tar

        with damage(shortened(name), "tar"), tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            self._add_archive(name, in_tar(name, archive), depth)

    def _add_zip(self, name: str, stream: IO[bytes], depth: int) -> None:
        """A zip is either one document, such as a Word file, or an archive of files."""
        import zipfile

        from nextword.text.archives import in_zip

        shown = shortened(name)
        by_suffix = format_of(name)
        with damage(shown, "zip" if by_suffix is PLAIN else by_suffix.name), zipfile.ZipFile(stream) as archive:
            members = in_zip(name, archive)
            size = _bytes_in_memory(members)
            self.allowance.check(name, size=size)
            names = archive.namelist()
            mimetype = archive.read("mimetype") if "mimetype" in names else b""
            if kind := package_format(shown, names, mimetype):
                self.allowance.spend(name, size=size)
                stream.seek(0)
                self.receiver.add_document(name, stream.read(), kind)
            elif by_suffix is PLAIN:
                self._add_archive(name, members, depth)
            else:
                raise ValueError("it lacks the parts that its name promises")

    def _add_archive(self, name: str, members: list["Member"], depth: int) -> None:
        self.allowance.check(name, depth=depth, files=len(members), size=_bytes_in_memory(members))
        self.allowance.spend(name, files=1)
        self.receiver.add_members(shortened(name), (partial(self._add_member, member, depth) for member in members))

    def _add_member(self, member: "Member", depth: int) -> None:
        if format_of(member.name) is not MBOX:
            return self._add_bytes(member.name, member.content(), depth)
        with member.open() as stream:
            self.receiver.add_document(member.name, _peek(stream), MBOX, stream, member.size)


def _is_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"  # the magic field of a tar's first header


def _peek(stream: IO[bytes]) -> bytes:
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    return head


def _bytes_in_memory(members: list["Member"]) -> int:
    """Mailboxes do not count, since they are streamed."""
    return sum(member.size for member in members if format_of(member.name) is not MBOX)

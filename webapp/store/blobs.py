"""Stored files, in a folder or in S3. A blob is written once, under the name `<item id>.<part>`."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nextword.interface.messages import Problem, message
from nextword.interface.messages import translatable as _
from nextword.system.files import atomic_write
from webapp.store.scratch import Scratch

_ASIDE = "aside/"  # in a bucket, what the names of blobs that were set aside start with
_JUST_OPENED = 3  # seconds for which a cached copy is safe from trimming, since it is about to be read
_SILENCE = 20  # seconds that a server may take to answer, and for which a failed request is tried again
_PART = 5 << 20  # bytes of an upload in one request: the least that S3 allows, since it must be sent within `_SILENCE`
# What a server's refusal says, and what to do about it. A wrong region is refused as a wrong signature is.
_CAUSES = [
    ("NoSuchBucket|bucket does not exist", _("The bucket does not exist. Check NEXTWORD_STORAGE_URL.")),
    (
        "AuthorizationHeaderMalformed|[Rr]edirect|IllegalLocation|InvalidRegion",
        _("The bucket is in another region. Check AWS_REGION."),
    ),
    (
        "InvalidAccessKeyId|SignatureDoesNotMatch|AccessDenied|403 Forbidden|401 Unauthorized",
        _("The keys were refused. Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and what they may do."),
    ),
    ("latest/api/token|[Mm]issing.*[Kk]ey", _("There are no keys. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")),
    ("[Cc]ertificate", _("The server’s certificate is not trusted. Check AWS_ENDPOINT.")),
    ("", _("The server did not answer, or not as S3 does. Check AWS_ENDPOINT.")),
]


class StorageError(ConnectionError):
    """The bucket cannot be used. The text names the cause, for the operator."""


class FolderBlobs:
    """A blob that is set aside moves to the folder `aside`, and comes back when it is asked for."""

    def __init__(self, root: Path, aside: Path) -> None:
        self.root, self.aside = root, aside
        root.mkdir(parents=True, exist_ok=True)

    def put(self, name: str, source: Path) -> None:
        """Take over `source`, a synced file in the scratch space."""
        source.replace(self.root / name)
        handle = os.open(self.root, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)

    def path(self, name: str) -> Path:
        """The blob as a local file, to be mapped."""
        if not (self.root / name).exists():
            self.bring_back(name)
        return self.root / name

    def delete(self, names: list[str], *, aside: bool = False) -> None:
        for name in names:
            ((self.aside if aside else self.root) / name).unlink(missing_ok=True)

    def ages(self, *, aside: bool = False) -> dict[str, float]:
        """Each blob's name, and the seconds since it was written or set aside."""
        return {name: time.time() - status.st_mtime for name, status in _files(self.aside if aside else self.root)}

    def set_aside(self, name: str) -> None:
        self.aside.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # another process was first
            os.utime(self.root / name)
            shutil.move(self.root / name, self.aside / name)

    def bring_back(self, name: str) -> None:
        with suppress(FileNotFoundError):
            shutil.move(self.aside / name, self.root / name)

    def trim_cache(self, wanted: set[str] | None = None) -> None:
        """A folder is its own cache."""

    def forget_copy(self, name: str) -> bool:
        """Drop the local copy if there is an original that `path` can fetch again. Returns whether there is."""
        return False

    def check(self) -> None:
        """Raise a Problem that names the cause, unless blobs can be stored."""


def _files(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    for entry in os.scandir(folder) if folder.exists() else ():
        with suppress(FileNotFoundError):
            yield entry.name, entry.stat()


class S3Blobs(FolderBlobs):
    """The folder is a cache of the bucket, within `cache_bytes`. Credentials come from the AWS_ variables."""

    def __init__(self, root: Path, url: str, scratch: Scratch, cache_bytes: int) -> None:
        from datetime import timedelta

        from obstore.store import S3Store

        super().__init__(root, root)
        self.scratch, self.cache_bytes = scratch, cache_bytes
        if not url.startswith("s3://"):
            raise Problem("bad_option", "NEXTWORD_STORAGE_URL must look like s3://bucket/prefix.")
        silence = timedelta(seconds=_SILENCE)
        with _at_start():
            self.bucket = S3Store.from_url(
                url,
                client_options={
                    "allow_http": True,
                    "timeout": timedelta(minutes=10),
                    "connect_timeout": silence,
                    "read_timeout": silence,
                },
                retry_config={"max_retries": 3, "retry_timeout": silence},
            )

    def check(self) -> None:
        with _at_start():
            probe = f"probe.{os.urandom(4).hex()}"
            self.bucket.list_with_delimiter(probe)
            self.bucket.put(probe, b"")
            self.bucket.delete(probe)

    def forget_copy(self, name: str) -> bool:
        super().delete([name])
        return True

    def put(self, name: str, source: Path) -> None:
        with _as_os_error():
            self.bucket.put(name, source, chunk_size=_PART, max_concurrency=2)
        self._keep(name, source)

    def path(self, name: str) -> Path:
        try:
            os.utime(self.root / name)
        except FileNotFoundError:
            try:
                self._download(name)
            except FileNotFoundError:
                self.bring_back(name)
                self._download(name)
        return self.root / name

    def delete(self, names: list[str], *, aside: bool = False) -> None:
        if not aside:
            super().delete(names)
        if names:
            with _as_os_error():
                self.bucket.delete([_ASIDE + name for name in names] if aside else names)

    def ages(self, *, aside: bool = False) -> dict[str, float]:
        with _as_os_error():
            listed = self.bucket.list_with_delimiter(_ASIDE if aside else None)["objects"]
        return {each["path"].removeprefix(_ASIDE): time.time() - each["last_modified"].timestamp() for each in listed}

    def set_aside(self, name: str) -> None:
        self._rename(name, _ASIDE + name)

    def bring_back(self, name: str) -> None:
        self._rename(_ASIDE + name, name)

    def _rename(self, name: str, new_name: str) -> None:
        with suppress(FileNotFoundError), _as_os_error():
            self.bucket.head(name)  # servers differ in how they refuse to copy what is not there
            self.bucket.rename(name, new_name)

    def _download(self, name: str) -> None:
        with self.scratch.folder() as folder:
            with _as_os_error(), atomic_write(folder / name) as stream:
                stream.writelines(self.bucket.get(name).stream(1 << 20))  # type: ignore[arg-type]
            self._keep(name, folder / name)

    def trim_cache(self, wanted: set[str] | None = None) -> None:
        """Drop copies that are not `wanted`, then the least recently opened."""
        total = 0
        for name, status in sorted(_files(self.root), key=lambda file: -file[1].st_mtime):
            total += status.st_size
            unwanted = total > self.cache_bytes or (wanted is not None and name not in wanted)
            if unwanted and time.time() - status.st_mtime > _JUST_OPENED:
                super().delete([name])
                total -= status.st_size

    def _keep(self, name: str, source: Path) -> None:
        os.utime(source)
        super().put(name, source)
        self.trim_cache()


def _cause_of(error: Exception) -> str:
    return next(cause for signs, cause in _CAUSES if re.search(signs, str(error)))


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Turn the bucket's errors into StorageError. A blob that is not there stays a FileNotFoundError."""
    from obstore.exceptions import BaseError

    try:
        yield
    except (BaseError, FileNotFoundError) as error:
        if isinstance(error, FileNotFoundError) and "NoSuchBucket" not in str(error):
            raise
        raise StorageError(_cause_of(error)) from error


@contextmanager
def _at_start() -> Iterator[None]:
    """Turn the bucket's errors into a Problem that tells the operator which setting to check."""
    from obstore.exceptions import BaseError

    try:
        yield
    except (BaseError, FileNotFoundError) as error:
        raise Problem("unavailable", "The storage cannot be used. %(cause)s", cause=message(_cause_of(error))) from None

"""Stored files, in a folder or in S3. A blob is written once, under the name `<item id>.<part>`."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from webapp.files import atomic_write
from webapp.messages import Problem
from webapp.store.scratch import Scratch


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self.root = root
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
        return self.root / name

    def delete(self, names: list[str]) -> None:
        for name in names:
            (self.root / name).unlink(missing_ok=True)

    def ages(self) -> dict[str, float]:
        """Each blob's name, and the seconds since it was written."""
        return {name: time.time() - status.st_mtime for name, status in self._files()}

    def trim_cache(self, wanted: set[str] | None = None) -> None:
        """A folder is its own cache."""

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        for entry in os.scandir(self.root):
            with suppress(FileNotFoundError):
                yield entry.name, entry.stat()


class S3Blobs(FolderBlobs):
    """The folder is a cache of the bucket, within `cache_bytes`. Credentials come from the AWS_ variables."""

    def __init__(self, root: Path, url: str, scratch: Scratch, cache_bytes: int) -> None:
        from datetime import timedelta

        from obstore.store import S3Store

        super().__init__(root)
        self.scratch, self.cache_bytes = scratch, cache_bytes
        if not url.startswith("s3://"):
            raise Problem("bad_option", "NEXTWORD_STORAGE_URL must look like s3://bucket/prefix.")
        self.bucket = S3Store.from_url(
            url,
            client_options={"allow_http": True, "timeout": timedelta(minutes=10)},
            retry_config={"max_retries": 5, "retry_timeout": timedelta(seconds=15)},
        )

    def put(self, name: str, source: Path) -> None:
        with _as_os_error():
            self.bucket.put(name, source)
        self._keep(name, source)

    def path(self, name: str) -> Path:
        try:
            os.utime(self.root / name)
        except FileNotFoundError:
            with self.scratch.folder() as folder:
                with _as_os_error(), atomic_write(folder / name) as stream:
                    stream.writelines(self.bucket.get(name).stream(1 << 20))  # type: ignore[arg-type]
                self._keep(name, folder / name)
        return self.root / name

    def delete(self, names: list[str]) -> None:
        super().delete(names)
        if names:
            with _as_os_error():
                self.bucket.delete(names)

    def ages(self) -> dict[str, float]:
        with _as_os_error():
            listed = self.bucket.list().collect()
        return {entry["path"]: time.time() - entry["last_modified"].timestamp() for entry in listed}

    def trim_cache(self, wanted: set[str] | None = None) -> None:
        """Drop copies that are not `wanted`, then the least recently opened. One just opened is about to be read."""
        total = 0
        for name, status in sorted(self._files(), key=lambda file: -file[1].st_mtime):
            total += status.st_size
            unwanted = total > self.cache_bytes or (wanted is not None and name not in wanted)
            if unwanted and time.time() - status.st_mtime > 3:
                super().delete([name])
                total -= status.st_size

    def _keep(self, name: str, source: Path) -> None:
        os.utime(source)
        super().put(name, source)
        self.trim_cache()


@contextmanager
def _as_os_error() -> Iterator[None]:
    from obstore.exceptions import BaseError

    try:
        yield
    except BaseError as error:
        raise ConnectionError(errno.EIO, "the storage server refused or did not answer") from error

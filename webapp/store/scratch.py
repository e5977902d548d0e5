"""Temporary folders that do not outlive a killed process for long."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_TO_LOCK = 3  # seconds for which a new folder may not be locked yet


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(handle)


class Scratch:
    """A folder in use is locked. The system drops a dead process's locks, which shows what was abandoned."""

    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(exist_ok=True)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        folder = Path(tempfile.mkdtemp(dir=self.root))
        with _locked(folder):
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def remove_abandoned(self) -> None:
        for folder in self.root.iterdir():
            with suppress(BlockingIOError, FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _TO_LOCK:
                    with _locked(folder, fcntl.LOCK_NB):
                        shutil.rmtree(folder, ignore_errors=True)

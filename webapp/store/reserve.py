"""Disk space that is held back for deleting, which has to write to the database before it can free anything."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_BYTES = 2_000_000  # SQLite's log of deleting a few thousand rows


@contextmanager
def reserve_released(folder: Path) -> Iterator[None]:
    """Free the reserve, for one process at a time. Afterwards as much as there is room for is held back again."""
    with (folder / "reserve").open("ab", buffering=0) as reserve:
        fcntl.flock(reserve, fcntl.LOCK_EX)
        reserve.truncate(0)
        try:
            yield
        finally:
            with suppress(OSError):
                reserve.write(os.urandom(_BYTES))  # zeros would take no room on a disk that compresses

"""A few threads, for numpy work that releases the GIL."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_THREADS = 4  # beyond which the work waits for memory


def in_parallel(function: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> list[T]:
    """`function` of each tuple of arguments, in their order."""
    from concurrent.futures import ThreadPoolExecutor  # not for one prediction: it takes a tenth of its time

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(lambda given: function(*given), arguments))


def release_freed_memory() -> None:
    """glibc keeps what threads have freed, where large arrays cannot use it."""
    import ctypes

    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)

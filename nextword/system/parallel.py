"""A few threads, for numpy work that releases the GIL.

The caller works too. With concurrent.futures it would wait, and one more thread's heap adds a fifth to peak memory.
"""

import os
from collections.abc import Callable, Iterable
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_THREADS = 4  # beyond which the work waits for memory


def in_parallel(function: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> list[T]:
    """`function` of each tuple of arguments, in their order."""
    work = list(enumerate(arguments))
    results: list[Any] = [None] * len(work)
    errors: dict[int, BaseException] = {}
    waiting = iter(work)

    def drain() -> None:
        for at, given in waiting:
            try:
                if at < min(errors.copy(), default=len(work)):
                    results[at] = function(*given)
            except BaseException as error:
                errors[at] = error

    helpers = [Thread(target=drain) for _ in range(min(os.cpu_count() or 1, _MOST_THREADS, len(work)) - 1)]
    for helper in helpers:
        helper.start()
    drain()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[min(errors)]  # the one that a plain loop would have met
    return results


def release_freed_memory() -> None:
    """glibc keeps what threads have freed, where large arrays cannot use it."""
    import ctypes

    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)

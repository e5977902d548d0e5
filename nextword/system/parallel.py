"""A few threads, for numpy work that releases the GIL.

The caller works too. With concurrent.futures it would wait, and one more thread's heap adds a fifth to peak memory.
"""

import math
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")
_CGROUP, _QUOTAS = Path("/sys/fs/cgroup"), (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # v2, v1
_MOST_THREADS = 4  # beyond which the work waits for memory
_is_sharing = ContextVar("is_sharing", default=False)


@cache
def cores() -> int:
    """Those that this process may use. In a container the machine's count is often many times that."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _QUOTAS:
        with suppress(OSError, ValueError):  # no container, or one whose quota is “max”
            quota, period = map(int, " ".join((_CGROUP / name).read_text() for name in files).split())
            return min(allowed, math.ceil(quota / period)) if quota > 0 else allowed
    return allowed


def threads_to_use() -> int:
    """One, in a thread that shares the cores with others already."""
    return 1 if _is_sharing.get() else min(cores(), _MOST_THREADS)


def share_cores() -> None:
    """For each thread of a pool that fills the cores: `in_parallel` then starts no more from it."""
    _is_sharing.set(True)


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

    helpers = [Thread(target=drain) for _ in range(min(threads_to_use(), len(work)) - 1)]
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

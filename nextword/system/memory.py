"""Memory: how much is free, refusing work that cannot fit before it starts, and reusing what is freed."""

import resource
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from nextword.interface.messages import Message, Problem, message

_TRIFLING = 100_000_000  # bytes: less is not worth the time that asking takes
_CGROUP = Path("/sys/fs/cgroup")
_LARGEST_KEPT = 30 << 20  # bytes: glibc learns no size above 32 MB
allowance: ContextVar[int] = ContextVar("allowance", default=2**62)  # bytes, where a job has a limit of its own


def total() -> int:
    """This machine's memory, or its container's."""
    import psutil

    return min(psutil.virtual_memory().total, _container()[0])


def free() -> int:
    import psutil

    own, (limit, used) = psutil.Process().memory_info(), _container()
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    rooms = [psutil.virtual_memory().available, limit - used, allowance.get() - own.rss]
    if address_space != resource.RLIM_INFINITY:
        rooms.append(address_space - own.vms)
    return max(min(rooms), 0)


def _container() -> tuple[int, int]:
    """Its limit, and what it holds that the system cannot drop. psutil sees only the whole machine."""
    with suppress(OSError, ValueError, KeyError):  # no container, or one whose limit is “max”
        held = dict(line.split() for line in (_CGROUP / "memory.stat").read_text().splitlines())
        return int((_CGROUP / "memory.max").read_text()), int(held["anon"])
    return 2**62, 0


def require(needed: float, advice: Message | None = None) -> None:
    if needed > _TRIFLING and needed > (room := free()):
        raise Problem(
            "out_of_memory",
            "This needs about %(needed)s MB of memory, and %(free)s MB is free. %(advice)s",
            needed=int(needed // 10**6),
            free=room // 10**6,
            advice=advice or message("Use less text."),
        )


def keep_freed() -> None:
    """Make glibc reuse the memory of freed arrays. Paging each in afresh is a fifth of the work on a batch of text.

    It returns freed blocks to the system until it has seen one as large freed. This one is never touched, and is free.
    """
    np.empty(_LARGEST_KEPT, np.uint8)

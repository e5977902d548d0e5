"""Child processes that are started again when they die, and stopped together."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from nextword.api.pretrained import SOCKET, source
from webapp.runtime.lifeline import spawn

_BETWEEN_STARTS = 2  # seconds after a child's start before it may be started again
_TO_STOP = 15  # seconds that a child gets to exit before it is killed

Starter = Callable[[], "subprocess.Popen[str]"]


@contextmanager
def kept_running(starters: list[Starter]) -> Iterator[None]:
    children = [(start(), time.monotonic()) for start in starters]
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(0.1):
            for at, (child, started) in enumerate(children):
                if child.poll() is not None and time.monotonic() - started > _BETWEEN_STARTS:
                    children[at] = starters[at](), time.monotonic()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for child, _ in children:
            child.terminate()
        for child, _ in children:
            try:
                child.wait(_TO_STOP)
            except subprocess.TimeoutExpired:
                child.kill()


@contextmanager
def transformer_running() -> Iterator[None]:
    """Run the transformer for this process and its children, unless the operator has switched it off."""
    if not source.names():
        yield
        return
    with tempfile.TemporaryDirectory(prefix="nextword-") as private:
        os.environ[SOCKET] = os.path.join(private, "socket")
        one_heap = {**os.environ, "MALLOC_ARENA_MAX": "1"}  # not one for each caller's thread
        with kept_running([partial(spawn, "webapp.worker.transformer", name, env=one_heap) for name in source.names()]):
            yield

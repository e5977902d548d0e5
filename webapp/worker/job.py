"""A job's process. It has no database: orders come on standard input and events go out, one JSON line each.

It exits at once when its input closes. It is a fork of this module's own process, which listens on the socket whose
descriptor is the argument.
"""

import gc
import json
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from nextword.api import preloading
from nextword.api.options import Monitor
from nextword.api.pretrained import on_waiting
from nextword.results import Progress
from nextword.system import memory, scope
from webapp.runtime.failures import problem_of
from webapp.runtime.logs import start_logging
from webapp.runtime.settings import Limits
from webapp.runtime.tuning import keep_to_own_cores
from webapp.worker.forking import WITH_WORD_LISTS
from webapp.worker.tasks import TASKS, Job, Parent

_NICENESS = 5


def _lower_priority() -> None:
    """Let keystrokes go first. Beside a busy thread a job keeps a quarter of a core. Later threads inherit this."""
    for thread in os.listdir("/proc/self/task") if sys.platform == "linux" else ["0"]:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, int(thread), _NICENESS)
            if sys.platform == "linux":
                os.sched_setscheduler(int(thread), os.SCHED_BATCH, os.sched_param(0))


def main() -> None:
    """The fork server: fork a child for each pair of pipes that the worker sends. Only a child leaves the loop."""
    for stop in (signal.SIGINT, signal.SIGTERM):  # sent to the whole group; the worker decides what becomes of a job
        signal.signal(stop, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that jobs need no waiting for
    start_logging()
    keep_to_own_cores()
    os.dup2(2, 1)  # whatever a library prints is not an event
    preloading.preload_reading()
    with socket.socket(fileno=int(sys.argv[1])) as worker:
        while True:
            needs, pipes, *_ = socket.recv_fds(worker, 1, 2)
            if not pipes:
                return
            if needs == WITH_WORD_LISTS:
                preloading.preload_word_lists()
            gc.freeze()  # or a job's first collection would copy every page
            if os.fork() == 0:
                break
            for pipe in pipes:
                os.close(pipe)
    _work(*pipes)


def _work(orders: int, reports: int) -> None:
    """Run one job in the forked child. The arguments are the descriptors of its two pipes."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(orders, 0)
    events = os.fdopen(reports, "w", buffering=1, encoding="utf-8")
    with suppress(BrokenPipeError):
        events.write(f"{os.getpid()}\n")
    line = sys.stdin.readline()
    if not line:
        return
    order = json.loads(line)
    finish = threading.Event()
    may_run = threading.Event()
    may_run.set()

    def listen() -> None:
        commands = {"finish": finish.set, "pause": may_run.clear, "resume": may_run.set}
        for word in sys.stdin:
            commands[word.strip()]()
        os._exit(1)

    def emit(**event: Any) -> None:
        try:
            events.write(msgspec.json.encode(event).decode() + "\n")
        except BrokenPipeError:
            os._exit(1)

    def send(progress: Progress) -> None:
        emit(progress=progress)
        may_run.wait()

    was_waiting = False

    def tell_waiting(is_waiting: bool) -> None:
        nonlocal was_waiting
        if is_waiting != was_waiting:
            emit(waiting=is_waiting)
        was_waiting = is_waiting

    threading.Thread(target=listen, daemon=True).start()
    _lower_priority()
    job = Job(
        order["options"],
        Limits(**order["limits"]),
        Path(order["folder"]),
        Parent(**order["parent"] or {}),
        Monitor(send, finish.is_set),
        order["edition"],
    )
    memory.allowance.set(job.limits.job_memory_mb * 10**6)
    scope.current.set(scope.of_workspace(order["workspace"]))
    on_waiting.set(tell_waiting)
    try:
        emit(summary=TASKS[order["task"]](job) or {})
    except BaseException as error:  # a Rust library's panic is not an Exception
        emit(error=problem_of(error).stored())
    os._exit(0)


if __name__ == "__main__":
    main()

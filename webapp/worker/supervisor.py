"""`nextword serve`: gunicorn, a worker and the transformer, restarted if they die, and stopped together."""

import ipaddress
import os
import signal
import socket
import sys
import time
from functools import partial

from nextword.interface.messages import Problem
from webapp.runtime.lifeline import spawn
from webapp.runtime.logs import start_logging
from webapp.runtime.settings import configure
from webapp.services import builtins
from webapp.services.installation import Installation
from webapp.worker.children import Starter, kept_running, transformer_running


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Problem(
            "bad_option",
            "Cannot listen on %(address)s: %(cause)s. Try another --host or --port.",
            address=f"{host}:{port}",
            cause=cause,
        ) from None
    return listener


def supervise(host: str, port: int, *, with_worker: bool) -> int:
    start_logging()
    listener = _listen(host, port)
    if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        os.environ["NEXTWORD_PUBLIC"] = "1"
    home = Installation(configure())
    home.blobs.check()
    builtins.seed(home)
    home.engine.dispose()

    stopping: list[int] = []
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _frame: stopping.append(number))
    few_heaps = {"MALLOC_ARENA_MAX": "2"}  # with one for each thread, each would keep what its largest request took
    starters: list[Starter] = [
        lambda: spawn(
            "webapp.web.server", str(listener.fileno()), pass_fds=[listener.fileno()], env={**few_heaps, **os.environ}
        )
    ]
    if with_worker:
        starters.append(partial(spawn, "webapp.worker.consumer"))
    mode = "public" if home.settings.public else "personal"
    shown = f"[{host}]" if ":" in host else host
    with transformer_running(), kept_running(starters):
        print(
            f"Nextword is at http://{shown}:{port} in {mode} mode, with its data in {home.settings.folder}",
            file=sys.stderr,
        )
        while not stopping:
            time.sleep(0.05)
    return 0

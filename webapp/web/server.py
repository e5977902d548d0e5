"""gunicorn, on the listening socket whose descriptor is the argument."""

import gc
import os
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import count

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # requests have their own threads, and idle BLAS threads spin

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.workers.base import Worker

from nextword.system.parallel import cores
from webapp.runtime import lifeline
from webapp.runtime.logs import start_logging
from webapp.runtime.settings import configure
from webapp.services import opened, tidying, workspaces
from webapp.services.installation import Installation
from webapp.store import database
from webapp.web.app import create_app
from webapp.web.connections import Listener

_MOST_PROCESSES = 2  # by default: with a worker they then hold 12 connections to PostgreSQL, and small plans allow 20
_TIDIED_EVERY = 3  # seconds
# Seconds. A keystroke asks for Python's lock a dozen times, and waits so long for a busy thread each time.
_SWITCH = 0.0005
# Threads start only when they are needed. There are many, since a client that is slow to send a request's head has one
# until it is dropped. Only `_AT_WORK` of them run the app at once, which bounds the memory that requests take.
_THREADS = 500
_AT_WORK = 96


class Server(BaseApplication):
    def load_config(self) -> None:
        settings = configure().settings
        places = threading.BoundedSemaphore(_AT_WORK)

        def pace_connections(worker: Worker) -> None:
            worker.sockets = [Listener(os.dup(each.fileno()), settings.stall_seconds) for each in worker.sockets]

        chosen = {
            "bind": f"fd://{sys.argv[1]}",
            "worker_class": "gthread",  # an upload takes one thread, not a whole process
            "workers": settings.web_processes or (min(cores(), _MOST_PROCESSES) if settings.public else 1),
            "threads": _THREADS,
            "post_worker_init": pace_connections,
            "pre_request": lambda _worker, _request: places.acquire(),
            "post_request": lambda _worker, _request: places.release(),
            "keepalive": 120,  # longer than load balancers wait, or they would reuse a connection as it closes
            "sendfile": False,  # which would wait for a slow client without a limit
            "graceful_timeout": 8,
            "loglevel": "error",  # a warning may quote a malformed request
            "forwarded_allow_ips": "",  # NEXTWORD_PROXIES decides whom to believe
            "control_socket_disable": True,
        }
        for name, value in chosen.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        """In each process, after the fork, so that none shares a connection."""
        home = Installation(configure())
        tempfile.tempdir = str(home.scratch.root)  # for uploads in transit: the system's may be memory
        threading.Thread(target=_keep_tidy, args=[home], daemon=True).start()
        sys.setswitchinterval(_SWITCH)
        app = create_app(home)
        gc.freeze()  # or each large answer makes the collector walk every imported module
        return app


def _keep_tidy(home: Installation) -> None:
    for second in count(1):
        time.sleep(1)
        opened.tidy(home)
        if second % _TIDIED_EVERY == 0:
            with suppress(*database.AWAY, OSError):
                tidying.tidy_machine(home)
                workspaces.expire(home)  # a worker that was started by itself may not know that the server is public


if __name__ == "__main__":
    start_logging()
    lifeline.stop_with_parent()
    Server().run()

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

from nextword.system.parallel import cores
from webapp.runtime import lifeline
from webapp.runtime.logs import start_logging
from webapp.runtime.settings import configure
from webapp.services import opened, tidying, workspaces
from webapp.services.installation import Installation
from webapp.store import database
from webapp.web import connections
from webapp.web.app import create_app

_MOST_PROCESSES = 2  # by default: with a worker they then hold 12 connections to PostgreSQL, and small plans allow 20
_TIDIED_EVERY = 3  # seconds
_SWITCH = (
    0.0005  # seconds. A keystroke asks for Python's lock a dozen times, and waits so long for a busy thread each time.
)


class Server(BaseApplication):
    def load_config(self) -> None:
        settings = configure().settings
        connections.Worker.patience = settings.stall_seconds
        chosen = {
            "bind": f"fd://{sys.argv[1]}",
            "worker_class": "webapp.web.connections.Worker",  # an upload takes one thread, not a whole process
            "workers": settings.web_processes or (min(cores(), _MOST_PROCESSES) if settings.public else 1),
            "threads": 96,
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

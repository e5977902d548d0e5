"""gunicorn, on the listening socket whose descriptor is the argument."""

import gc
import os
import sys
import tempfile
import threading
import time
from contextlib import suppress

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # requests have their own threads, and idle BLAS threads spin

from flask import Flask
from gunicorn.app.base import BaseApplication

from webapp.runtime import lifeline
from webapp.runtime.logs import start_logging
from webapp.runtime.settings import configure
from webapp.services import opened, tidying, workspaces
from webapp.services.installation import Installation
from webapp.store import database
from webapp.web.app import create_app


class Server(BaseApplication):
    def load_config(self) -> None:
        settings = configure().settings
        chosen = {
            "bind": f"fd://{sys.argv[1]}",
            "worker_class": "gthread",  # a slow upload takes one thread, not a whole process
            "workers": settings.web_processes or (min(os.cpu_count() or 1, 4) if settings.public else 1),
            "threads": 32,
            "keepalive": 30,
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
        app = create_app(home)
        gc.freeze()  # or each large answer makes the collector walk every imported module
        return app


def _keep_tidy(home: Installation) -> None:
    while True:
        time.sleep(3)
        with suppress(*database.AWAY, OSError):
            tidying.tidy_machine(home)
            workspaces.expire(home)  # a worker that was started by itself may not know that the server is public
        opened.close_deleted()


if __name__ == "__main__":
    start_logging()
    lifeline.stop_with_parent()
    Server().run()

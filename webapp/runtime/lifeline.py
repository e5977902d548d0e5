"""Child processes that stop when their parent does, however it dies."""

import os
import signal
import subprocess
import sys
import threading
from typing import Any


def spawn(module: str, *arguments: str, **options: Any) -> "subprocess.Popen[str]":
    """The child's standard input is its lifeline: the system closes it when this process ends."""
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, encoding="utf-8", **options)


def stop_with_parent() -> None:
    def wait() -> None:
        while os.read(0, 1):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=wait, daemon=True).start()

"""Logging that cannot quote a user's text or a password."""

import logging
import sys
import threading
import traceback
from typing import Any

from nextword.interface.messages import Problem


class _Formatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """Where it happened and its type. An exception's message may hold the text that was being processed."""
        return "".join(traceback.format_tb(ei[2])) + f"{ei[0].__module__}.{ei[0].__name__}"


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])

    def uncaught(kind: type[BaseException], error: Any, trace: Any, *_thread: Any) -> None:
        cause = str(error) if isinstance(error, Problem) else "Stopped by a fault."
        logging.error("%s", cause, exc_info=None if isinstance(error, Problem) else (kind, error, trace))

    sys.excepthook, threading.excepthook = uncaught, lambda arguments: uncaught(*arguments)

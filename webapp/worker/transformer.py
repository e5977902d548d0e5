"""The process that holds the pretrained model for this machine."""

import ctypes
import os
import threading
from contextlib import suppress

from nextword.api.pretrained import SOCKET, Service, source
from nextword.system.parallel import cores
from webapp.runtime import lifeline
from webapp.runtime.logs import start_logging

_MOST_THREADS = 4  # a step waits for memory, so more gain nothing
_TRIM_EVERY = 1  # seconds


def main() -> None:
    # Half of the cores, since threads that wait for one another stall when the web server needs a core.
    os.environ.setdefault("OMP_NUM_THREADS", str(min(max(cores() // 2, 1), _MOST_THREADS)))
    os.environ.update(TOKENIZERS_PARALLELISM="false", HF_HUB_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")
    start_logging()
    service = Service(source.required())
    threading.Thread(target=_return_free_memory, daemon=True).start()
    threading.Thread(target=service.load, daemon=True).start()
    service.listen(os.environ[SOCKET])


def _return_free_memory() -> None:
    """glibc keeps the gaps that freed tensors leave between others, unless it is asked."""
    with suppress(AttributeError):  # another C library
        trim, never = ctypes.CDLL(None).malloc_trim, threading.Event()
        while not never.wait(_TRIM_EVERY):
            trim(0)


if __name__ == "__main__":
    lifeline.stop_with_parent()
    main()

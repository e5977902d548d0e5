"""The process that holds a pretrained model for this machine. The argument names it."""

import ctypes
import os
import sys
import threading
from contextlib import suppress

from nextword.api.pretrained import Service, finding
from nextword.system.parallel import cores
from webapp.runtime import lifeline
from webapp.runtime.logs import start_logging

_MOST_THREADS = 4  # a step waits for memory, so more gain nothing
_TRIM_EVERY = 1  # seconds


def main() -> None:
    # For a model that runs on torch: half of the cores, since its threads stall when the web server needs one.
    os.environ.setdefault("OMP_NUM_THREADS", str(min(max(cores() // 2, 1), _MOST_THREADS)))
    os.environ.update(TOKENIZERS_PARALLELISM="false", OPENBLAS_NUM_THREADS="1")
    start_logging()
    service = Service(sys.argv[1])
    threading.Thread(target=_return_free_memory, daemon=True).start()
    threading.Thread(target=service.load, daemon=True).start()
    service.listen(finding.address_of(sys.argv[1]))


def _return_free_memory() -> None:
    """glibc keeps the gaps that freed tensors leave between others, unless it is asked."""
    with suppress(AttributeError):  # another C library
        trim = ctypes.CDLL(None).malloc_trim
        never = threading.Event()
        while not never.wait(_TRIM_EVERY):
            trim(0)


if __name__ == "__main__":
    lifeline.stop_with_parent()
    main()

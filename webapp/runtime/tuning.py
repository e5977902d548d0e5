"""Settings of a whole process, which a command may change and a library may not.

This module imports the library only within functions: that loads numpy, which must come after `load_numpy`.
"""

import os
from contextlib import suppress
from importlib import import_module

_THREADS = "OPENBLAS_NUM_THREADS"


def load_numpy() -> None:
    """Before anything else imports it, since it reads these settings only then."""
    # Counting is sorting, and on AMD's Zen 4 numpy's AVX-512 sort takes several times as long as its AVX2 sort.
    with suppress(OSError), open("/proc/cpuinfo") as processor:
        if "AuthenticAMD\ncpu family\t: 25\n" in processor.read(200) and "NPY_ENABLE_CPU_FEATURES" not in os.environ:
            os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")
    if _THREADS not in os.environ:  # most work multiplies no matrices, and idle threads spin
        os.environ[_THREADS] = "1"
        import_module("numpy")
        del os.environ[_THREADS]


def multiply_on_all_cores() -> None:
    """For work that runs a network over a long text."""
    from threadpoolctl import threadpool_limits

    from nextword.system.parallel import cores

    if _THREADS not in os.environ:
        threadpool_limits(cores(), "blas")
    keep_to_own_cores()


def keep_to_own_cores() -> None:
    """Before torch is loaded, which would start a thread for each core of a container's host."""
    from nextword.system.parallel import cores

    if cores() < (os.cpu_count() or 1):
        os.environ.setdefault("OMP_NUM_THREADS", str(cores()))

"""Nextword: train n-gram and neural language models, and type with them."""

import os

# Counting is sorting, and on AMD's Zen 4 numpy's AVX-512 sort takes several times as long as its AVX2 sort.
# numpy reads this when it is first imported.
if os.path.exists("/proc/cpuinfo"):
    with open("/proc/cpuinfo") as _processor:
        if "AuthenticAMD\ncpu family\t: 25\n" in _processor.read(200) and "NPY_ENABLE_CPU_FEATURES" not in os.environ:
            os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")

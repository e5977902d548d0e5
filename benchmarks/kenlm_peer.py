"""KenLM, built from its source package on PyPI. It needs cmake, a C++ compiler and Debian's Boost."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.harness import WORK, Usage, process

HOME = WORK / "kenlm"


def tool(name: str) -> Path:
    if not (HOME / "build/bin/query").exists():
        HOME.mkdir(exist_ok=True)
        script = """
            "$0" -m pip download --quiet --no-deps --no-binary kenlm kenlm==0.3.0
            tar xf kenlm-*.tar.gz --strip-components=1
            "$0" -m pip install --quiet --target module kenlm-*.tar.gz
            cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build -j2 --target lmplz build_binary query
        """
        subprocess.run(["sh", "-ec", script, sys.executable], cwd=HOME, check=True, stdout=sys.stderr)
    return HOME / "build/bin" / name


def model(path: Path) -> Any:
    tool("query")
    sys.path.append(str(HOME / "module"))
    import kenlm

    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path), config)


def build(text: Path, order: int) -> Usage:
    """Text → WORK/kenlm.arpa → WORK/kenlm.bin, the hash table. lmplz gets 1 GB to sort in."""
    arpa = WORK / "kenlm.arpa"
    estimated = process(tool("lmplz"), "-o", order, "-S", "1G", "--discount_fallback", "--text", text, "--arpa", arpa)
    packed = process(tool("build_binary"), arpa, WORK / "kenlm.bin")
    return Usage(estimated.seconds + packed.seconds, max(estimated.megabytes, packed.megabytes))

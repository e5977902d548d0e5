"""What every benchmark needs: its arguments, timing, and a table."""

import argparse
import compileall
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

WORK = Path(__file__).parent / ".work"
NEXTWORD = str(Path(sys.executable).with_name("nextword"))


def run_parts(description: str | None, *parts: Callable[[Path], None]) -> None:
    """The command line of a benchmark: the data folder, and which of its parts to run."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder that docs/benchmarks.md describes")
    parser.add_argument("parts", nargs="*", metavar="part", help=f"any of: {', '.join(named)}; by default all")
    arguments = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    for package in ("nextword", "webapp"):
        compileall.compile_dir(WORK.parent.parent / package, quiet=1)  # as an installed package is
    for name in arguments.parts or named:
        named[name](arguments.data.resolve())


def show(title: str, head: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A Markdown table, printed as its rows arrive."""
    print(f"\n{title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}", flush=True)
    for row in rows:
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def in_processes(work: Callable[..., Any], cases: Sequence[Sequence[Any]]) -> Iterator[Any]:
    """`work` of each case's arguments, in order, each on a core of its own."""
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(work, *zip(*cases, strict=True))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def side_by_side(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """The median seconds of each, taking turns so that the machine's moods hit all alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [sorted(column)[rounds // 2] for column in zip(*times, strict=True)]


class Usage(NamedTuple):
    seconds: float
    megabytes: int


def process(*command: object) -> Usage:
    """Run a command to its end. GNU time starts it, because a child's peak memory includes its parent's."""
    report, started = WORK / f"usage-{os.getpid()}", time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f%M", f"-o{report}", *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    elapsed = time.perf_counter() - started
    if done.returncode:
        raise RuntimeError(f"{command}: {done.stderr.decode()[-2000:]}")
    return Usage(elapsed, int(report.read_text()) * 1024 // 10**6)

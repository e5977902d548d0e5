"""Holding a real job at a chosen point, so that a test need not catch it in passing."""

import os
from pathlib import Path

import psutil

from tests.running import until


class Traps:
    """For servers and workers that are given `settings`. The points are listed in trap/sitecustomize.py."""

    def __init__(self, folder):
        self.folder, self.sprung = folder / "traps", set()
        self.folder.mkdir()
        paths = filter(None, [str(Path(__file__).with_name("trap")), os.environ.get("PYTHONPATH")])
        self.settings = {"PYTHONPATH": os.pathsep.join(paths), "TRAPS": self.folder}

    def set(self, point):
        """For the next job that comes there, and no other."""
        (self.folder / point).touch()

    def caught(self, point):
        """The process that this trap holds, once it has sprung."""
        [sprung] = until(lambda: set(self.folder.glob(f"{point}.*")) - self.sprung)
        self.sprung.add(sprung)
        return psutil.Process(int(sprung.suffix[1:]))

    def release(self):
        """Every job goes on, and no trap stays set."""
        self.sprung.clear()
        for path in self.folder.iterdir():
            path.unlink()

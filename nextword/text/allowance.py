"""How much of its limits a reading has used."""

from dataclasses import dataclass

from nextword.interface.messages import Problem, excerpt
from nextword.system import memory
from nextword.text.options import ReadingLimits

_COPIES = 3  # of a file, while it is decoded and its lines are joined


@dataclass
class Allowance:
    limits: ReadingLimits
    file_count: int = 0
    unpacked: int = 0

    @property
    def bytes_left(self) -> int:
        return self.limits.unpacked_bytes - self.unpacked

    def spend(self, name: str, files: int = 0, size: int = 0) -> None:
        self.check(name, files=files, size=size)
        self.file_count += files
        self.unpacked += size

    def check(self, name: str, depth: int = 0, files: int = 0, size: int = 0) -> None:
        limits, name = self.limits, excerpt(name, 200)
        if depth > limits.nesting:
            raise Problem(
                "too_large", "%(name)s nests archives more than %(limit)s deep.", name=name, limit=limits.nesting
            )
        if self.file_count + files > limits.files:
            raise Problem("too_large", "With %(name)s there are over %(limit)s files.", name=name, limit=limits.files)
        if self.unpacked + size > limits.unpacked_bytes:
            raise Problem(
                "too_large",
                "With %(name)s the files unpack to over %(limit)s MB.",
                name=name,
                limit=limits.unpacked_bytes // 10**6,
            )
        memory.require(size * _COPIES)

"""How long work tells of its progress, and learns that it should finish early."""

from collections.abc import Callable
from typing import NamedTuple

from nextword.interface.messages import Message
from nextword.results import Progress


class Monitor(NamedTuple):
    send: Callable[[Progress], None] = lambda _progress: None
    wants_finish: Callable[[], bool] = lambda: False

    def report(self, stage: Message, fraction: float | None = None) -> None:
        self.send(Progress(stage, fraction))

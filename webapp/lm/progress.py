"""How long work tells of its progress, and learns that it should finish early."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from webapp.messages import Message


@dataclass(frozen=True)
class Monitor:
    send: Callable[[dict[str, Any]], None] = lambda _progress: None
    wants_finish: Callable[[], bool] = lambda: False

    def report(self, stage: Message, fraction: float | None = None, **details: Any) -> None:
        self.send({"stage": stage, "fraction": fraction, **details})

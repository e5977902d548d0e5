"""The keystrokes that this process has in hand: how many compete, and which have been overtaken."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from nextword.interface.messages import Problem
from nextword.system import pace, scope
from webapp.web import throttle

_lock = threading.Lock()


class Keystroke(pace.Pace):
    is_hurried = True

    def __init__(self, typist: tuple[str, str] | None) -> None:
        self.typist = typist
        self.is_overtaken = False

    def rivals(self) -> int:
        return max(len(_in_hand) - 1, 0)

    def may_be_slow(self) -> bool:
        return throttle.has_work_left()

    def check(self) -> None:
        if self.is_overtaken:
            raise Problem("overtaken", "A later key of this typist came first.")


_in_hand: set[Keystroke] = set()


@contextmanager
def answering(typist: str | None) -> Iterator[None]:
    """`typist` names one text field. Another scope cannot overtake its keys, whatever name it gives."""
    keystroke = Keystroke((scope.current.get(), typist) if typist else None)
    with _lock:
        for earlier in [each for each in _in_hand if typist and each.typist == keystroke.typist]:
            earlier.is_overtaken = True
            _in_hand.remove(earlier)
        _in_hand.add(keystroke)
    token = pace.current.set(keystroke)
    try:
        yield
    finally:
        pace.current.reset(token)
        with _lock:
            _in_hand.discard(keystroke)

"""How much time a keystroke may take. A server sets it for each; Python and the command line wait for the best."""

from collections.abc import Callable
from contextvars import ContextVar


class Pace:
    is_hurried = False  # whether an answer from what is ready is better than a wait of seconds

    def rivals(self) -> int:
        """How many other keystrokes are being answered just now."""
        return 0

    def may_be_slow(self) -> bool:
        """False if its sender has used up their share of work."""
        return True

    def check(self) -> None:
        """Raises if the answer is no longer wanted."""


_UNHURRIED = Pace()
current: ContextVar[Pace] = ContextVar("pace", default=_UNHURRIED)

on_reading: ContextVar[Callable[[int], None]] = ContextVar("on_reading", default=lambda _subwords: None)
"""It is told how many subwords a server's transformer has read, or begun to read, for the request in hand."""

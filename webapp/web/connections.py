"""Sockets that drop slow clients. gunicorn has no setting for that, so it is given these in place of plain ones."""

import errno
import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

LEAST_SPEED = 10_000  # bytes a second
_LINGER_SECONDS = 2  # at most, that a client may go on sending after its answer
_LINGER_PAUSE = 0.05  # seconds of silence, after which it is taken to have stopped


class Listener(socket.socket):
    """A listening socket whose connections are paced."""

    def __init__(self, descriptor: int, patience: float) -> None:
        super().__init__(fileno=descriptor)
        self._patience = patience

    def accept(self) -> tuple[socket.socket, Any]:
        plain, address = super().accept()
        return Paced(plain.detach(), self._patience), address


class Paced(socket.socket):
    """A connection that is reset once its client is `patience` seconds behind `LEAST_SPEED`.

    Waiting for the client uses up an allowance of seconds. Each byte that moves earns some back, and so does time in
    which nobody waits: between requests, or while an answer is made.
    """

    def __init__(self, descriptor: int, patience: float) -> None:
        super().__init__(fileno=descriptor)
        self._patience = patience
        self._allowance = patience
        self._last_used = time.monotonic()
        self._is_shut = False

    def settimeout(self, _seconds: float | None) -> None:
        """The allowance is the only time limit."""

    def recv(self, size: int, _flags: int = 0) -> bytes:
        if self._is_shut:
            return b""
        return self._paced(super().recv, size, select.POLLIN)

    def sendall(self, data: Any, _flags: int = 0) -> None:
        rest = memoryview(data)
        while rest:
            sent = self._paced(self.send, rest, select.POLLOUT)
            rest = rest[sent:]

    def shutdown(self, how: int) -> None:
        """Closing with bytes unread could lose the answer. Another thread reads them, so the caller never waits."""
        super().shutdown(how)
        self._is_shut = True
        copy = socket.fromfd(self.fileno(), self.family, self.type)
        threading.Thread(target=_linger, args=[copy], daemon=True).start()

    def _paced(self, move: Callable[[Any, int], Any], argument: Any, event: int) -> Any:
        """`move` is the socket's own `recv` or `send`, and `event` says when it can go on."""
        self._earn(time.monotonic() - self._last_used)
        try:
            while True:
                with suppress(BlockingIOError):
                    moved = move(argument, socket.MSG_DONTWAIT)
                    break
                self._wait_for(event)
        finally:
            self._last_used = time.monotonic()
        size = moved if isinstance(moved, int) else len(moved)
        self._earn(size / LEAST_SPEED)
        return moved

    def _earn(self, seconds: float) -> None:
        self._allowance = min(self._allowance + seconds, self._patience)

    def _wait_for(self, event: int) -> None:
        poll = select.poll()
        poll.register(self, event)
        began = time.monotonic()
        is_ready = self._allowance > 0 and poll.poll(1000 * self._allowance)
        self._allowance -= time.monotonic() - began
        if not is_ready:
            raise ConnectionResetError(errno.ECONNRESET, "the client is too slow")


def _linger(connection: socket.socket) -> None:
    """Discard what the client still sends, and close."""
    end = time.monotonic() + _LINGER_SECONDS
    with connection, suppress(OSError):
        connection.settimeout(_LINGER_PAUSE)
        while time.monotonic() < end and connection.recv(1 << 16):
            pass

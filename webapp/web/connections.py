"""gunicorn's threaded worker, but no client can hold one of its threads by being slow."""

import errno
import select
import socket
import time
from contextlib import suppress
from typing import Any

from gunicorn.workers.gthread import _DEFER, TConn, ThreadWorker

LEAST_SPEED = 10_000  # bytes a second
_HEAD_BYTES = 16_384  # of a request's head, that are waited for without a thread
# What a client still sends after its answer is read only while it comes fast, so that a refusal frees the thread.
_UNWANTED_SPEED, _UNWANTED_PATIENCE, _UNWANTED_SECONDS = 1_000_000, 0.05, 2


class Paced(socket.socket):
    """The time that it waits for its client is taken from an allowance, which each byte adds to."""

    head_since: float | None = None  # when the head of the next request began to come
    head_size = 0

    def allow(self, patience: float, speed: int) -> None:
        self.patience, self.left, self.speed = patience, patience, speed

    def settimeout(self, _seconds: float | None) -> None:
        """The allowance is the only time limit."""

    def _paced(self, event: int, move: Any, argument: Any) -> Any:
        while True:
            try:
                moved = move(argument, socket.MSG_DONTWAIT)
            except BlockingIOError:
                began, waiting = time.monotonic(), select.poll()
                waiting.register(self, event)
                if self.left <= 0 or not waiting.poll(1000 * self.left):
                    self.left = 0
                    raise ConnectionResetError(errno.ECONNRESET, "the client is too slow") from None
                self.left -= time.monotonic() - began
            else:
                size = moved if isinstance(moved, int) else len(moved)
                self.left = min(self.left + size / self.speed, self.patience)
                return moved

    def recv(self, size: int, _flags: int = 0) -> bytes:
        return self._paced(select.POLLIN, super().recv, size)

    def sendall(self, data: Any, _flags: int = 0) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._paced(select.POLLOUT, self.send, rest) :]

    def has_head(self, patience: float) -> bool:
        """Whether all of a request's head has come. If not, it is readable again only once more has."""
        try:
            come = super().recv(_HEAD_BYTES, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except BlockingIOError:
            return False
        whole = not come or b"\r\n\r\n" in come or len(come) == _HEAD_BYTES
        if whole and not self.head_size:
            return True
        self.head_since = self.head_since or time.monotonic()
        if not whole and (len(come) == self.head_size or time.monotonic() - self.head_since > patience):
            raise ConnectionResetError(errno.ECONNRESET, "the head was cut short, or is too slow")
        self.head_since, self.head_size = (None, 0) if whole else (self.head_since, len(come))
        self.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, self.head_size + 1)
        return whole

    def let_go(self) -> None:
        """Closing with bytes unread could lose the answer. gunicorn reads them in its main loop, which all wait for."""
        self.allow(_UNWANTED_PATIENCE, _UNWANTED_SPEED)
        end = time.monotonic() + _UNWANTED_SECONDS
        with suppress(OSError):
            self.shutdown(socket.SHUT_WR)
            while time.monotonic() < end and self.recv(1 << 16):
                pass
        self.recv = lambda *_: b""  # type: ignore[method-assign]


class Worker(ThreadWorker):
    patience = 15.0  # seconds; the server sets it

    def handle(self, conn: TConn) -> Any:
        if not isinstance(conn.sock, Paced):
            conn.sock = Paced(fileno=conn.sock.detach())
        conn.sock.allow(self.patience, LEAST_SPEED)
        outcome = False
        with suppress(OSError):
            pipelined = conn.parser and conn.parser.unreader.buf.getvalue()
            if not pipelined and not conn.sock.has_head(self.patience):
                return _DEFER if self.alive else self._ended(conn)
            conn.data_ready = True
            outcome = super().handle(conn)
        return outcome or self._ended(conn)

    def finish_request(self, conn: TConn, outcome: Any) -> None:
        super().finish_request(conn, outcome)
        if self.pending_conns and self.pending_conns[-1] is conn:  # it would get as long as a kept-alive one
            conn.timeout = time.monotonic() + self.patience

    def _ended(self, conn: TConn) -> bool:
        conn.sock.let_go()
        return False

    def _keepalive_after(self, conn: TConn, keepalive: bool) -> bool:
        conn.sock.allow(_UNWANTED_PATIENCE, _UNWANTED_SPEED)
        return super()._keepalive_after(conn, keepalive)

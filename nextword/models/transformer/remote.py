"""The transformer in another process of this machine, which `serving` runs behind a Unix socket."""

import struct
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from multiprocessing.connection import Client, Connection
from typing import Literal

import msgspec
import numpy as np

from nextword.interface.messages import Problem, StoredProblem
from nextword.models.transformer.contract import NO_PROMPT, Ids, Outputs, Prompt, Transformer, away
from nextword.results import Weights
from nextword.system import pace, scope

SOCKET = "NEXTWORD_PRETRAINED_SOCKET"  # a supervisor sets it for its children
READ = struct.Struct("I")  # ends each answer: how many subwords were read for it
_STATUS_TIMEOUT = 0.5  # seconds
_TIMEOUT = 30.0  # seconds, for any other answer
_SLOW = 3.0  # seconds without an answer that count as waiting: longer than a prompt takes on an idle machine
_PAUSE = 0.5  # seconds between tries, while a restart takes several

on_waiting: ContextVar[Callable[[bool], None] | None] = ContextVar("on_waiting", default=None)
"""A job that sets this callback waits for the transformer with no timeout, and is told whether it is waiting now."""


class Status(msgspec.Struct):
    state: Literal["fetching", "loading", "ready", "unavailable"]
    name: str
    done: int = 0  # bytes
    total: int = 0
    cause: StoredProblem | None = None
    weights: Weights | None = None


class Request(msgspec.Struct):
    asks: Literal["status", "settled status", "subwords", "encode", "longest prompt", "after", "states", "read ahead"]
    texts: Sequence[str] = ()
    sequences: Sequence[Ids] = ()
    prompt: Prompt = NO_PROMPT
    scope: str = ""


class Remote(Transformer):
    def __init__(self, address: str) -> None:
        self._address = address
        self._idle: deque[Connection] = deque()  # each serves one thread at a time
        self._weights: Weights | None = None  # while it is known to be ready

    def _ask(self, request: Request, timeout: float = _TIMEOUT) -> bytes | memoryview:
        """The answer, within `timeout` seconds. A caller that has set `on_waiting` waits for as long as it takes."""
        report_waiting = on_waiting.get()
        if not report_waiting:
            if answer := self._exchange(request, lambda connection: connection.poll(timeout)):
                return answer
            raise away()
        while not (answer := self._exchange(request, partial(_await_answer, report_waiting))):
            _pause(report_waiting)
            if request.asks not in ("status", "settled status"):
                self.weights()  # which fails if the transformer has come back unable to load
        report_waiting(False)
        return answer

    def _connection(self) -> Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return Client(self._address, "AF_UNIX")

    def _exchange(self, request: Request, is_answered: Callable[[Connection], bool]) -> bytes | memoryview:
        """The answer, or no bytes if the transformer is away. A connection from before a restart is made anew."""
        for _ in range(2):
            try:
                connection = self._connection()
                connection.send_bytes(msgspec.msgpack.encode(request))
                if not is_answered(connection):
                    break
                answer = connection.recv_bytes()
                self._idle.append(connection)  # kept only once no answer is outstanding
                if answer:
                    pace.on_reading.get()(*READ.unpack(answer[-READ.size :]))
                    return memoryview(answer)[: -READ.size]
            except (OSError, EOFError):
                self._idle.clear()  # the others are from before the restart too
        self._weights = None
        return b""

    def status(self, *, settled: bool = False) -> Status:
        """With `settled`, it waits while the weights are being loaded."""
        request = Request("settled status" if settled else "status")
        timeout = _TIMEOUT if settled else _STATUS_TIMEOUT
        status = msgspec.msgpack.decode(self._ask(request, timeout), type=Status)
        self._weights = status.weights
        return status

    def is_ready(self) -> bool:
        """Whether the transformer would answer, or refuse for good, at once. Always true for a caller that waits."""
        if self._weights or on_waiting.get():
            return True
        try:
            return self.status().state in ("ready", "unavailable")
        except Problem:
            return False

    def weights(self) -> Weights:
        if weights := self._weights:
            return weights
        status = self.status(settled=True)
        report_waiting = on_waiting.get()
        while report_waiting and status.state in ("fetching", "loading"):
            _pause(report_waiting)
            status = self.status(settled=True)
        if not status.weights:
            raise Problem.restore(status.cause) if status.cause else away()
        return status.weights

    def subwords(self) -> list[bytes]:
        return msgspec.msgpack.decode(self._ask(Request("subwords")), type=list[bytes])

    def encode(self, texts: Sequence[str]) -> list[Ids]:
        return msgspec.msgpack.decode(self._ask(Request("encode", texts)), type=list[Ids])

    def longest_prompt(self) -> int:
        return msgspec.msgpack.decode(self._ask(Request("longest prompt")), type=int)

    def after(self, sequences: Sequence[Ids], prompt: Prompt = NO_PROMPT) -> Outputs:
        answer = self._ask(Request("after", sequences=sequences, prompt=prompt, scope=scope.current.get()))
        probabilities, states = msgspec.msgpack.decode(answer, type=tuple[memoryview, memoryview])
        return Outputs(_rows(probabilities, len(sequences)), _rows(states, len(sequences)))

    def states(self, sequence: Ids, prompt: Prompt = NO_PROMPT) -> np.ndarray:
        answer = self._ask(Request("states", sequences=[sequence], prompt=prompt, scope=scope.current.get()))
        return _rows(answer, len(sequence))

    def read_ahead(self, prompt: Prompt) -> int:
        return msgspec.msgpack.decode(self._ask(Request("read ahead", prompt=prompt)), type=int)


def _rows(data: bytes | memoryview, count: int) -> np.ndarray:
    return np.frombuffer(data, np.float32).reshape(count, -1)


def _await_answer(report_waiting: Callable[[bool], None], connection: Connection) -> bool:
    """Wait until the answer comes or the connection breaks. To ask again would only add to the transformer's load."""
    if not connection.poll(_SLOW):
        report_waiting(True)
        connection.poll(None)
    return True


def _pause(report_waiting: Callable[[bool], None]) -> None:
    report_waiting(True)
    time.sleep(_PAUSE)

"""The transformer in another process of this machine, which `serving` runs behind a Unix socket."""

import struct
import threading
import time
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
_GLANCE, _PATIENCE = 0.5, 30.0  # seconds to wait for a status, and for an answer
_SLOW = 3.0  # seconds without an answer that count as waiting: longer than a prompt takes on an idle machine
_PAUSE = 0.5  # seconds between tries, while a restart takes several

on_waiting: ContextVar[Callable[[bool], None] | None] = ContextVar("on_waiting", default=None)
"""A job sets it, and then waits for the transformer without end. It is told whether it is waiting just now."""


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
        self._address, self._own = address, threading.local()  # each thread has a connection
        self._weights: Weights | None = None  # while it is known to be ready

    def _ask(self, request: Request, patience: float = _PATIENCE) -> bytes | memoryview:
        """Within `patience`, unless the caller waits."""
        tell = on_waiting.get()
        if not tell:
            if answer := self._exchange(request, lambda connection: connection.poll(patience)):
                return answer
            raise away()
        while not (answer := self._exchange(request, partial(_await_answer, tell))):
            _pause(tell)
            if request.asks not in ("status", "settled status"):
                self.weights()  # which fails if the transformer has come back unable to load
        tell(False)
        return answer

    def _exchange(self, request: Request, is_answered: Callable[[Connection], bool]) -> bytes | memoryview:
        """Nothing, if it is away. A connection from before a restart fails once, and is made anew."""
        for _ in range(2):
            connection: Connection | None = self._own.__dict__.pop("connection", None)
            try:
                connection = connection or Client(self._address, "AF_UNIX")
                connection.send_bytes(msgspec.msgpack.encode(request))
                if not is_answered(connection):
                    break
                answer, self._own.connection = connection.recv_bytes(), connection
                if answer:
                    pace.on_reading.get()(*READ.unpack(answer[-READ.size :]))
                    return memoryview(answer)[: -READ.size]
            except (OSError, EOFError):
                pass
        self._weights = None
        return b""

    def status(self, *, settled: bool = False) -> Status:
        """With `settled`, it waits while the weights are being loaded."""
        request, patience = (Request("settled status"), _PATIENCE) if settled else (Request("status"), _GLANCE)
        status = msgspec.msgpack.decode(self._ask(request, patience), type=Status)
        self._weights = status.weights
        return status

    def is_ready(self) -> bool:
        """Whether it would answer, or refuse for good, without a wait. A caller that waits never does without it."""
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
        while status.state in ("fetching", "loading") and (tell := on_waiting.get()):
            _pause(tell)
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


def _await_answer(tell: Callable[[bool], None], connection: Connection) -> bool:
    """Until it comes or the connection breaks. To ask again would only add to the transformer's load."""
    if not connection.poll(_SLOW):
        tell(True)
        connection.poll(None)
    return True


def _pause(tell: Callable[[bool], None]) -> None:
    tell(True)
    time.sleep(_PAUSE)

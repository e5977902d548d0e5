"""The transformer in another process of this machine, which `serving` runs behind a Unix socket."""

import threading
from collections.abc import Sequence
from multiprocessing.connection import Client, Connection
from typing import Literal

import msgspec
import numpy as np

from nextword.interface.messages import Problem, StoredProblem
from nextword.models.transformer.contract import Ids, Transformer, away
from nextword.results import Weights

SOCKET = "NEXTWORD_PRETRAINED_SOCKET"  # a supervisor sets it for its children
_GLANCE, _PATIENCE = 0.5, 30.0  # seconds to wait for a status, and for an answer


class Status(msgspec.Struct):
    state: Literal["fetching", "loading", "ready", "unavailable"]
    name: str
    done: int = 0  # bytes
    total: int = 0
    cause: StoredProblem | None = None
    weights: Weights | None = None


class Request(msgspec.Struct):
    asks: Literal["status", "settled status", "subwords", "encode", "after"]
    texts: Sequence[str] = ()
    sequences: Sequence[Ids] = ()


class Remote(Transformer):
    def __init__(self, address: str) -> None:
        self._address, self._own = address, threading.local()  # each thread has a connection
        self._weights: Weights | None = None  # while it is known to be ready

    def _ask(self, request: Request, patience: float = _PATIENCE) -> bytes:
        """A connection that has lain idle since before a restart fails once, and is made anew."""
        for _ in range(2):
            connection: Connection | None = self._own.__dict__.pop("connection", None)
            try:
                connection = connection or Client(self._address, "AF_UNIX")
                connection.send_bytes(msgspec.msgpack.encode(request))
                if not connection.poll(patience):
                    break
                answer, self._own.connection = connection.recv_bytes(), connection
                if answer:
                    return answer
            except (OSError, EOFError):
                pass
        self._weights = None
        raise away()

    def status(self, *, settled: bool = False) -> Status:
        """With `settled`, it waits while the weights are being loaded."""
        request, patience = (Request("settled status"), _PATIENCE) if settled else (Request("status"), _GLANCE)
        status = msgspec.msgpack.decode(self._ask(request, patience), type=Status)
        self._weights = status.weights
        return status

    def is_ready(self) -> bool:
        """Whether it would answer, or refuse for good, without a wait."""
        try:
            return bool(self._weights) or self.status().state in ("ready", "unavailable")
        except Problem:
            return False

    def weights(self) -> Weights:
        if weights := self._weights:
            return weights
        status = self.status(settled=True)
        if not status.weights:
            raise Problem.restore(status.cause) if status.cause else away()
        return status.weights

    def subwords(self) -> list[bytes]:
        return msgspec.msgpack.decode(self._ask(Request("subwords")), type=list[bytes])

    def encode(self, texts: Sequence[str]) -> list[Ids]:
        return msgspec.msgpack.decode(self._ask(Request("encode", texts)), type=list[Ids])

    def after(self, sequences: Sequence[Ids]) -> np.ndarray:
        answer = self._ask(Request("after", sequences=sequences))
        return np.frombuffer(answer, np.float32).reshape(len(sequences), -1)

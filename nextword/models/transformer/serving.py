"""Fetching and holding the transformer for all the processes of a machine."""

import logging
import threading
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Listener
from pathlib import Path

import msgspec

from nextword.interface.messages import Problem
from nextword.models.transformer import source
from nextword.models.transformer.contract import Transformer
from nextword.models.transformer.remote import READ, Request, Status
from nextword.system import pace, scope

_RETRY = 600  # seconds after a failure to fetch or load
_log = logging.getLogger(__name__)


class Service:
    def __init__(self, name: str) -> None:
        self._status = Status("loading", name)
        self._settled = threading.Event()  # clear while the weights are being loaded
        self._transformer: Transformer | None = None

    def listen(self, address: str) -> None:
        """Serve connections for ever. Only the folder that holds `address` keeps other users out."""
        Path(address).unlink(missing_ok=True)
        with Listener(address, "AF_UNIX", backlog=256) as listener:
            while True:
                threading.Thread(target=self._converse, args=[listener.accept()], daemon=True).start()

    def load(self) -> None:
        """Fetch and load the transformer, and try again until that succeeds."""
        name = self._status.name
        while not self._transformer:
            try:
                if not (folder := source.at_hand(name)):
                    self._fetched(0, 0)
                    folder = source.fetch(name, self._fetched)
                self._settled.clear()
                self._status = Status("loading", name)
                self._transformer = transformer = import_module("nextword.models.transformer.local").Local(folder, name)
                self._status = Status("ready", name, weights=transformer.weights())
                self._settled.set()
            except Problem as problem:
                _log.warning("%s", problem)
                self._status = Status("unavailable", name, cause=problem.stored())
                self._settled.set()
                time.sleep(_RETRY)

    def _fetched(self, done: int, total: int) -> None:
        cause = Problem("not_ready", "The pretrained model is still being fetched. Try again when it has come.")
        self._status = Status("fetching", self._status.name, done, total, cause.stored())
        self._settled.set()

    def _converse(self, connection: Connection) -> None:
        with connection, suppress(OSError, EOFError):
            while True:
                request = msgspec.msgpack.decode(connection.recv_bytes(), type=Request)
                read: list[int] = []
                pace.on_reading.set(read.append)
                answer = self._answer(request)
                connection.send_bytes(b"".join([answer, READ.pack(sum(read))]) if answer else b"")

    def _answer(self, request: Request) -> bytes | memoryview:
        """The encoded answer, or no bytes if the transformer is not loaded."""
        if request.asks == "settled status":
            self._settled.wait()
        if request.asks in ("status", "settled status"):
            return msgspec.msgpack.encode(self._status)
        if not (transformer := self._transformer):
            return b""
        if request.asks == "subwords":
            return msgspec.msgpack.encode(transformer.subwords())
        if request.asks == "encode":
            return msgspec.msgpack.encode(transformer.encode(request.texts))
        if request.asks == "longest prompt":
            return msgspec.msgpack.encode(transformer.longest_prompt())
        if request.asks == "read ahead":
            return msgspec.msgpack.encode(transformer.read_ahead(request.prompt))
        with scope.within(request.scope):
            if request.asks == "states":
                return transformer.states(request.sequences[0], request.prompt).data.cast("B")
            outputs = transformer.after(request.sequences, request.prompt)
            return msgspec.msgpack.encode([array.data.cast("B") for array in outputs])

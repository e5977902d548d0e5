"""What one visitor may ask of a public host: so many requests, so many at once, and so much work."""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from flask import current_app, g
from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from werkzeug.wrappers import Response

from nextword.interface.messages import Problem
from nextword.system import pace
from nextword.system.lru import LruCache
from webapp.services import work
from webapp.web.context import home
from webapp.web.counters import Counters

# Hundredths of a second of processor time.
_WORK = {"workspace": RateLimitItemPerMinute(1_500), "address": RateLimitItemPerMinute(4_000)}
_SLIGHT = 0.04  # seconds: a request that takes less counts only as a request
_LONGEST = 10  # seconds that one may be expected to take
# Requests in flight in one process. A class shares an address; all of these together leave a quarter of the threads.
_AT_ONCE = {
    "query": {"workspace": 12, "address": 44},
    "upload": {"workspace": 3, "address": 20},
    "download": {"workspace": 2, "address": 8},
}
_TYPING = 2  # the cost of a keystroke or of the side panel, at most
_REST = 6  # times as long as a piece of slow work took, before the same visitor's next in this process
_PACERS = 10_000  # visitors whose pacers are remembered


class _Pacer:
    """Runs one visitor's slow work a piece at a time, with rests, so that it never has a core for long."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._free_at = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock:
            wait = self._free_at - time.monotonic()
            if wait > 0:
                time.sleep(wait)
            began = time.thread_time()
            try:
                yield
            finally:
                self._free_at = time.monotonic() + min(_REST * (time.thread_time() - began), _LONGEST)


_lock = threading.Lock()
_in_flight = Counter[tuple[str, str]]()  # by the kind of request and the payer
_pacers = LruCache[_Pacer](_PACERS)


def counters() -> Counters:
    return current_app.extensions["counters"]


def is_degraded() -> bool:
    counters().has_room(_WORK["address"], "health")
    return counters().is_degraded


def _too_many() -> Problem:
    return Problem("rate_limited", "Too many requests. Wait a minute, and try again.")


class Visit:
    """One request of a visitor, from its admission to the last byte of its answer."""

    def __init__(self, workspace: str | None, address: str) -> None:
        self.payers = {kind: name for kind, name in (("workspace", workspace), ("address", address)) if name}
        self._counters = counters()
        self._held = ExitStack()  # what is released after the answer's last byte
        self._turn = ExitStack()  # the turn for slow work, which is released when the view returns
        self._began = time.thread_time()
        self._charged = 0.0  # seconds
        self._elsewhere = 0.0  # seconds that the transformer's process has worked for it

    def admit(self, cost: int, traffic: str) -> None:
        """An address has the allowance of a classroom, and new cookies do not renew it."""
        self._held.enter_context(self._in_flight(traffic))
        settings = home().settings
        rates = {
            "workspace": settings.requests_per_minute,
            "address": settings.requests_per_minute * settings.workspaces_per_address,
        }
        for kind, name in self.payers.items():
            # Where classmates have used up the address's work, typing goes on. Only what is slight then gets through.
            is_typing = kind == "address" and cost <= _TYPING
            has_work = is_typing or self._counters.has_room(_WORK[kind], f"{kind} work", name)
            if not (has_work and self._counters.hit(RateLimitItemPerMinute(rates[kind]), kind, name, cost=cost)):
                raise _too_many()

    @contextmanager
    def _in_flight(self, traffic: str) -> Iterator[None]:
        keys = [(traffic, name) for name in self.payers.values()]
        with _lock:
            if any(_in_flight[traffic, name] >= _AT_ONCE[traffic][kind] for kind, name in self.payers.items()):
                raise Problem("rate_limited", "Too many requests at once. Wait for one to end, and try again.")
            _in_flight.update(keys)
        try:
            yield
        finally:
            with _lock:
                _in_flight.subtract(keys)
                for key in (key for key in keys if not _in_flight[key]):
                    del _in_flight[key]

    def about_to_take(self, seconds: float) -> None:
        """Charge for work that is about to be done, and then wait for the visitor's turn."""
        if seconds < _SLIGHT:
            return
        if self._charged + seconds > _LONGEST:
            raise Problem("too_large", "That is too much for this model in one request. Send less, or send a report.")
        if not all(self._counters.has_room(*each, cost=round(100 * seconds)) for each in self._work_limits()):
            raise _too_many()
        has_turn = bool(self._charged)
        self._charge(seconds)
        if not has_turn:
            self._turn.enter_context(self._pacer().turn())

    def _pacer(self) -> _Pacer:
        with _lock:
            name = next(iter(self.payers.values()))
            return _pacers.get(name) or _pacers.put(name, _Pacer())

    def _work_limits(self) -> list[tuple[RateLimitItem, str, str]]:
        return [(_WORK[kind], f"{kind} work", name) for kind, name in self.payers.items()]

    def _charge(self, seconds: float) -> None:
        self._charged += seconds
        for each in self._work_limits():
            self._counters.hit(*each, cost=round(100 * seconds))

    def count_reading(self, subwords: int) -> None:
        self._elsewhere += work.to_read(subwords)

    def has_work_left(self) -> bool:
        return all(self._counters.has_room(*each) for each in self._work_limits())

    def settle(self) -> None:
        """Charge for the time that the request has really taken, where that is more than was charged."""
        owed = time.thread_time() - self._began + self._elsewhere - self._charged
        if owed >= _SLIGHT:
            self._charge(owed)

    def answered(self, response: Response) -> None:
        self._turn.close()
        self.settle()
        if response.is_streamed:
            response.response = self._paced(response.response)
            response.direct_passthrough = False
            response.call_on_close(self.close)
            g.visit = None  # it outlasts the view

    def _paced(self, pieces: Iterable[Any]) -> Iterable[Any]:
        """A download is made as it is sent. Each piece takes a turn, and counts as work."""

        def paced() -> Iterator[Any]:
            remaining = iter(pieces)
            pacer = self._pacer()
            while True:
                with pacer.turn():
                    piece = next(remaining, None)
                if piece is None:
                    return
                self.settle()
                yield piece

        if hasattr(pieces, "close"):
            self._held.callback(pieces.close)
        return paced()

    def close(self) -> None:
        self._turn.close()
        self._held.close()


def admit(cost: int, traffic: str) -> None:
    g.visit = visit = Visit(g.workspace, g.address)
    work.charge.set(visit.about_to_take)
    pace.on_reading.set(visit.count_reading)
    visit.admit(cost, traffic)


def has_work_left() -> bool:
    visit = g.get("visit")
    return not visit or visit.has_work_left()


def answered(response: Response) -> None:
    if visit := g.get("visit"):
        visit.answered(response)


def release(_error: BaseException | None) -> None:
    work.charge.set(work.free)
    pace.on_reading.set(work.free)
    if visit := g.get("visit"):
        visit.close()


def count_new_workspace() -> None:
    if not counters().hit(RateLimitItemPerHour(10 * home().settings.workspaces_per_address), "new", g.address):
        raise Problem("rate_limited", "Too many new workspaces from your network address. Try again in an hour.")

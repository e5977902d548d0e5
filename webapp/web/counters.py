"""Counts in Redis, which all processes share. Without it, or while it is away, each process counts for itself."""

import logging
import threading
import time
from collections.abc import Callable

from limits import RateLimitItem
from limits.errors import StorageError
from limits.storage import storage_from_string
from limits.strategies import FixedWindowRateLimiter

from nextword.interface.messages import excerpt

_TIMEOUT = 0.5  # seconds that Redis may take to answer
_RETRY = 10  # seconds after a failure before Redis is tried again
log = logging.getLogger(__name__)


class Counters:
    def __init__(self, redis_url: str | None) -> None:
        self._own = FixedWindowRateLimiter(storage_from_string("memory://"))
        self._shared: FixedWindowRateLimiter | None = None
        self._lock = threading.Lock()
        self._failed_at: float | None = None
        if redis_url:
            url = "redis+" + redis_url if redis_url.startswith("unix:") else redis_url  # as the library spells it
            waits = {"socket_timeout": _TIMEOUT, "socket_connect_timeout": _TIMEOUT}
            self._shared = FixedWindowRateLimiter(storage_from_string(url, wrap_exceptions=True, **waits))

    @property
    def is_degraded(self) -> bool:
        return self._failed_at is not None

    def hit(self, limit: RateLimitItem, *names: str, cost: int = 1) -> bool:
        """Counts, and says whether that is still within the limit."""
        return self._ask(lambda counts: counts.hit(limit, *names, cost=cost))

    def has_room(self, limit: RateLimitItem, *names: str, cost: int = 1) -> bool:
        return self._ask(lambda counts: counts.test(limit, *names, cost=cost))

    def _ask(self, question: Callable[[FixedWindowRateLimiter], bool]) -> bool:
        failed_at = self._failed_at
        if not self._shared or (failed_at and time.monotonic() - failed_at < _RETRY):
            return self._ask_own(question)
        try:
            answer = question(self._shared)
        except StorageError as error:
            if not self._failed_at:
                log.warning(
                    "Redis cannot be used, so each process counts its own rate limits: %s",
                    excerpt(error.storage_error, 300),
                )
            self._failed_at = time.monotonic()
            return self._ask_own(question)
        self._failed_at = None
        return answer

    def _ask_own(self, question: Callable[[FixedWindowRateLimiter], bool]) -> bool:
        with self._lock:  # or two threads may start the library's one timer together
            return question(self._own)

"""A bounded memory whose entries may differ in size, or be filled many at a time, as `functools.lru_cache`'s cannot."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class LruCache(Generic[T]):
    """It holds entries whose sizes add up to `most`, and always the two that were used last."""

    def __init__(self, most: int) -> None:
        self.most, self._held, self._lock = most, 0, threading.Lock()
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: T, size: int = 1) -> T:
        with self._lock:
            self._held += size - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, size
            while self._held > self.most and len(self._entries) > 2:
                self._held -= self._entries.popitem(last=False)[1][1]
        return value

    def drop(self, unwanted: Callable[[T], bool]) -> None:
        with self._lock:
            for key in [key for key, (value, _) in self._entries.items() if unwanted(value)]:
                self._held -= self._entries.pop(key)[1]

"""Something costly that is worked out once for an object, and is dropped with it."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")


class Attached(Generic[T]):
    """A value must not refer to its owner, or neither would ever go."""

    def __init__(self) -> None:
        self._values: WeakKeyDictionary[object, T] = WeakKeyDictionary()
        self._making = threading.Lock()  # the keys that are typed meanwhile wait, and do not each make it again

    def of(self, owner: object, make: Callable[[], T]) -> T:
        if owner not in self._values:
            with self._making:
                if owner not in self._values:
                    self._values[owner] = make()
        return self._values[owner]

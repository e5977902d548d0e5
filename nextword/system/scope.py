"""Who is asking. A cache of what was typed answers only its typist: a quick answer would show that it was typed."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar

from nextword.system.lru import LruCache

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

current: ContextVar[str] = ContextVar("scope", default="")
"""A server sets it for each request and job. Python and the command line have one user, and so one scope."""


@contextmanager
def within(scope: str) -> Iterator[None]:
    token = current.set(scope)
    try:
        yield
    finally:
        current.reset(token)


def of_workspace(workspace: str) -> str:
    """The one that its requests and its jobs have in common."""
    return f"workspace {workspace}"


class ScopedCache(LruCache[T]):
    """An entry is found only in the scope that put it there. All scopes share the bound."""

    def get(self, key: Hashable) -> T | None:
        return super().get((current.get(), key))

    def put(self, key: Hashable, value: T, size: int = 1) -> T:
        return super().put((current.get(), key), value, size)


def scoped_lru_cache(most: int, function: Callable[[K], T]) -> Callable[[K], T]:
    """`functools.lru_cache`, with the scope as part of the key."""
    cached = lru_cache(most)(lambda _scope, key: function(key))
    return lambda key: cached(current.get(), key)

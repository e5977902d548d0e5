"""Whose caches a request may use."""

import hashlib

from flask import g, request

from nextword.system import scope
from webapp.web.context import home

_TELLING_HEADERS = ("Origin", "User-Agent", "Accept-Language")  # the same at each of one typist's keys


def enter(*, from_widget: bool) -> None:
    """Set the request's scope. It lasts until the thread's next request, so that it covers a streamed answer."""
    # In personal mode every request is given the owner's workspace, even that of a typist on another site's page.
    is_stranger = from_widget and not home().settings.public
    if g.workspace and not is_stranger:
        scope.current.set(scope.of_workspace(g.workspace))
    else:
        scope.current.set(_of_visitor())


def _of_visitor() -> str:
    """Without a workspace, only the address and the browser's headers tell one from another."""
    signs = [g.get("address"), *(request.headers.get(name) for name in _TELLING_HEADERS)]
    return f"visitor {hashlib.sha256(ascii(signs).encode()).hexdigest()}"

"""The transformers that all the models of a process share: one, or one for each of some languages."""

import os
import threading
from functools import cache
from importlib import import_module

from nextword.interface.messages import Problem, message
from nextword.models.transformer import source
from nextword.models.transformer.contract import Transformer
from nextword.models.transformer.remote import SOCKET, Remote, Status
from nextword.results import Weights

_loading = threading.Lock()


@cache
def _remote(address: str) -> Remote:
    return Remote(address)


def address_of(name: str) -> str:
    """The socket of the server's transformer called `name`."""
    return f"{os.environ[SOCKET]}{source.names().index(name) or ''}"


@cache
def _local(name: str) -> Transformer:
    if not (folder := source.at_hand(name)):
        raise Problem("no_base", "The pretrained model %(name)s is not here. Run “nextword fetch”.", name=name)
    return import_module("nextword.models.transformer.local").Local(folder, name)


def is_served() -> bool:
    return SOCKET in os.environ


def named(name: str) -> Transformer:
    """The server's transformer, if this process belongs to a server. Otherwise it is loaded here, on first use."""
    if is_served():
        return _remote(address_of(name))
    with _loading:
        return _local(name)


def _status(name: str, settled: bool) -> Status:
    try:
        return _remote(address_of(name)).status(settled=settled)
    except Problem:
        return Status("loading", name)


def status() -> Status | None:
    """The status of the server's first transformer that is not ready, or else of its first. None if it has none."""
    statuses = [_status(name, False) for name in source.names()] if is_served() else []
    return min(statuses, key=lambda each: each.state == "ready", default=None)


def _candidates(wanted: Weights) -> list[str]:
    """The configured names that match that of `wanted`; or else all, since a folder may have been renamed."""
    names = source.names()
    return [name for name in names if name == wanted.name or name.rstrip("/").endswith("/" + wanted.name)] or names


def is_ready(wanted: Weights) -> bool:
    """False while the server's transformer is starting, or gone."""
    return not is_served() or all(_remote(address_of(name)).is_ready() for name in _candidates(wanted))


def is_at_hand(name: str) -> bool:
    """Whether the transformer can be used without a download."""
    return _status(name, True).state == "ready" if is_served() else bool(source.at_hand(name))


def holding(wanted: Weights) -> Transformer:
    """The transformer that has the weights with which a model was made."""
    try:
        for name in _candidates(wanted) or [source.required()]:
            transformer = named(name)
            found = transformer.weights()
            if found.digest == wanted.digest:
                return transformer
        cause = message("The weights of %(name)s here are not the same.", name=found.name)
    except Problem as problem:
        if problem.code != "no_base":
            raise
        cause = problem.message
    raise Problem(
        "no_base",
        "This model needs the pretrained model %(name)s (%(digest)s). %(cause)s Set NEXTWORD_PRETRAINED to it and run "
        "“nextword fetch”, or train the model again.",
        name=wanted.name,
        digest=wanted.digest[:8],
        cause=cause,
    )

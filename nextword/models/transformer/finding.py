"""The one transformer that all the models of a process share."""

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


@cache
def _local(name: str) -> Transformer:
    if not (folder := source.at_hand(name)):
        raise Problem("no_base", "The pretrained model %(name)s is not here. Run “nextword fetch”.", name=name)
    return import_module("nextword.models.transformer.local").Local(folder, name)


def is_served() -> bool:
    return SOCKET in os.environ


def shared() -> Transformer:
    """A server's, if this process belongs to one. Otherwise it is loaded here, on first use."""
    name = source.required()
    if is_served():
        return _remote(os.environ[SOCKET])
    with _loading:
        return _local(name)


def status(*, settled: bool = False) -> Status | None:
    """Of a server's transformer; None if it has none."""
    if not (is_served() and (name := source.configured())):
        return None
    try:
        return _remote(os.environ[SOCKET]).status(settled=settled)
    except Problem:
        return Status("loading", name)


def is_ready() -> bool:
    """False while a server's is starting, or gone."""
    return not (is_served() and source.configured()) or _remote(os.environ[SOCKET]).is_ready()


def is_at_hand() -> bool:
    """Whether it can be used without a download."""
    if told := status(settled=True):
        return told.state == "ready"
    return bool((name := source.configured()) and source.at_hand(name))


def holding(wanted: Weights) -> Transformer:
    """The shared one, if it has the weights that a model was made with."""
    try:
        transformer = shared()
        if (found := transformer.weights()).digest == wanted.digest:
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

"""The screened copy of a model, which is all that a widget or a link reaches. It is an item, made by a job."""

import threading
import time
from contextlib import suppress

import msgspec

from nextword.api.options import Wishes
from nextword.interface.messages import Problem
from webapp.services import items, submission
from webapp.services.installation import Installation
from webapp.services.items import Item, Role
from webapp.services.records import Screening
from webapp.services.workspaces import Caller
from webapp.store import schema

_PATIENCE = 20  # seconds that a guest's request waits for a copy that is being made
_waiting = threading.Semaphore(4)  # requests in this process; any more are answered at once, so that threads stay free


def copy_of(home: Installation, model: Item) -> Item | None:
    return items.by_id(home, _identity(model))


def _identity(model: Item) -> str:
    return f"{model.id}-screened"


def wishes_of(copy: Item | None) -> Wishes:
    """The latest, though the copy may not follow them yet."""
    return Wishes(copy.job_options["withhold"], copy.job_options["allow"]) if copy else Wishes()


def ensure(home: Installation, model: Item, wishes: Wishes | None = None) -> None:
    """Have a copy made, unless there is one by these wishes, or one is on its way."""
    model.require_ready()
    copy, owner = copy_of(home, model), Caller(model.workspace, None)
    wishes = wishes or wishes_of(copy)
    corpus = items.by_id(home, model.parent) if model.parent else None
    asked = Screening(
        wishes.withhold,
        wishes.allow,
        kind=model.options["kind"] if corpus else "ngram",
        reading=corpus.options if corpus else None,
        public_text=bool(corpus and corpus.builtin),
    )
    options = msgspec.to_builtins(asked)
    if not copy:
        try:
            submission.submit(home, owner, "screen", model.name, options, parent=model, identity=_identity(model))
            return
        except Problem:
            if not (copy := copy_of(home, model)):  # otherwise another request was first
                raise
    if wishes != wishes_of(copy) or not (copy.has_result or copy.unfinished):
        still_safe = Wishes(copy.options["withhold"], copy.options["allow"]).is_within(wishes)
        submission.resubmit(home, owner, copy, options, keep=still_safe)


def is_screened(model: Item) -> bool:
    """For the caller who reached it."""
    return model.role == Role.WIDGET or (model.role == Role.GUEST and not model.exact_link)


def served(home: Installation, model: Item) -> Item:
    """The item whose file answers the caller who reached `model`."""
    if not is_screened(model):
        return model
    copy = copy_of(home, model)
    if not copy:  # the first request to a link or a widget that is older than screening
        ensure(home, model)
    if not (copy and copy.has_result):
        copy = _wait_for(home, model)
    if copy and copy.has_result:
        return copy
    if copy and not copy.unfinished:
        raise Problem("not_screened", "This model could not be screened for private text. Its owner’s page says why.")
    raise Problem("not_ready", "This model is being screened for private text. Try again in a moment.")


def _wait_for(home: Installation, model: Item) -> Item | None:
    if not _waiting.acquire(blocking=False):
        return copy_of(home, model)
    try:
        deadline = time.monotonic() + _PATIENCE
        while (copy := copy_of(home, model)) and copy.unfinished and time.monotonic() < deadline:
            time.sleep(0.05)
        return copy
    finally:
        _waiting.release()


def catch_up(home: Installation) -> None:
    """At the start: screen each shared model that has no copy, so that its first guest need not wait."""
    table, copies = schema.items.c, schema.items.alias()
    lacks_copy = ~copies.select().where(copies.c.parent == table.id, copies.c.task == "screen").exists()
    shared = table.widget_key.is_not(None) | (table.share_key.is_not(None) & ~table.exact_link)
    for model in items.select(home, shared, lacks_copy):
        with suppress(Problem):  # its guests are told
            ensure(home, model)

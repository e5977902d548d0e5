"""The screened copy of a model, which is all that a widget or a link reaches. It is an item, made by a job."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from nextword.api.options import Wishes, cannot_be_screened
from nextword.interface.messages import Problem
from webapp.services import items, submission
from webapp.services.installation import Installation
from webapp.services.items import Item, NextUpload, Role
from webapp.services.records import SCREENING_RULE, Screening
from webapp.services.workspaces import Caller
from webapp.store import schema

_PATIENCE = 20  # seconds that a guest's request waits for a copy that is being made
_waiting = threading.Semaphore(4)  # requests in this process; any more are answered at once, so that threads stay free


def copy_of(home: Installation, model: Item) -> Item | None:
    """Find a model's screened copy. A result that an older rule made is destroyed here, so nothing can show it."""
    copy = items.by_id(home, _identity(model))
    if copy and _is_outdated(copy):
        submission.start_over(home, copy, _job_options(home, model, wishes_of(copy)))
        return items.by_id(home, copy.id)
    return copy


def _identity(model: Item) -> str:
    return f"{model.id}-screened"


def _is_outdated(copy: Item) -> bool:
    return copy.has_result and copy.summary.get("rule") != SCREENING_RULE


def wishes_of(copy: Item | None) -> Wishes:
    """The owner's latest lists of what to withhold and allow. The copy may not follow them yet."""
    return Wishes(copy.job_options["withhold"], copy.job_options["allow"]) if copy else Wishes()


def obstacle(model: Item) -> Problem | None:
    """Why the model cannot be screened, or None if it can."""
    return cannot_be_screened() if model.task == "import" else None


def has_public_text(home: Installation, model: Item) -> bool:
    corpus = items.by_id(home, model.parent) if model.parent else None
    return bool(corpus and corpus.builtin)


def has_private_base(home: Installation, model: Item) -> bool:
    """Whether the model's base is another model of its owner's. The screened copy leaves such a base out."""
    if not model.base_model:
        return False
    base = items.by_id(home, model.base_model)
    return not (base and base.builtin)


def _job_options(home: Installation, model: Item, wishes: Wishes) -> dict[str, Any]:
    corpus = items.by_id(home, model.parent) if model.parent else None
    asked = Screening(
        wishes.withhold,
        wishes.allow,
        kind=model.options["kind"] if corpus else "ngram",
        reading=corpus.options if corpus else None,
        public_text=has_public_text(home, model),
        public_base=bool(model.base_model) and not has_private_base(home, model),
    )
    return msgspec.to_builtins(asked)


def ensure(home: Installation, model: Item, change: Callable[[Wishes], Wishes] = lambda wishes: wishes) -> None:
    """Apply `change` to the owner's lists, and queue a copy that follows them, unless one is ready or on its way.

    Of two changes at one moment, the later is applied to the outcome of the earlier.
    """
    model.require_ready()
    if cause := obstacle(model):
        raise cause
    while True:
        copy = copy_of(home, model)
        wishes = change(wishes_of(copy))
        is_done = _remake(home, model, copy, wishes) if copy else _make(home, model, wishes)
        if is_done:
            return


def _make(home: Installation, model: Item, wishes: Wishes) -> bool:
    """Queue the model's first copy. Returns False if another request was first."""
    owner = Caller(model.workspace, None)
    options = _job_options(home, model, wishes)
    try:
        submission.submit(home, owner, "screen", model.name, options, parent=model, identity=_identity(model))
    except Problem:
        if copy_of(home, model):
            return False
        raise
    return True


def _remake(home: Installation, model: Item, copy: Item, wishes: Wishes) -> bool:
    """Queue the copy again if it needs that. Returns False if the copy has changed since it was read."""
    if wishes == wishes_of(copy) and (copy.has_result or copy.unfinished):
        return True
    owner = Caller(model.workspace, None)
    options = _job_options(home, model, wishes)
    still_safe = Wishes(copy.options["withhold"], copy.options["allow"]).is_within(wishes)
    return submission.resubmit(home, owner, copy, options, *_unchanged(copy), keep=still_safe) is not None


def renew(home: Installation, model: Item, waits_for: NextUpload | None = None) -> None:
    """Queue the copy, if any, of a model that is being trained again. The old copy serves meanwhile."""
    owner = Caller(model.workspace, None)
    while copy := copy_of(home, model):
        options = _job_options(home, model, wishes_of(copy))
        only_for = None if copy.unfinished else waits_for
        if submission.resubmit(home, owner, copy, options, *_unchanged(copy), next_upload=only_for):
            return


def _unchanged(copy: Item) -> tuple[Any, Any]:
    return schema.items.c.attempt == copy.attempt, schema.items.c.state == copy.state


def is_screened(model: Item) -> bool:
    """Whether the caller, by the role that they reached the model with, gets the screened copy."""
    return model.role == Role.WIDGET or (model.role == Role.GUEST and not model.exact_link)


def _requested_copy(home: Installation, model: Item) -> Item | None:
    """The copy, queued now if there is none. A link or a widget that is older than screening starts without one."""
    if copy := copy_of(home, model):
        return copy
    ensure(home, model)
    return copy_of(home, model)


def is_pending(home: Installation, model: Item) -> bool:
    """Whether the caller has to wait for the model's screened copy."""
    if not is_screened(model):
        return False
    copy = _requested_copy(home, model)
    return bool(copy and copy.unfinished and not copy.has_result)


def answers_now(home: Installation, model: Item) -> bool:
    """Whether the caller needs no screened copy, or the copy is ready."""
    if not is_screened(model):
        return True
    copy = copy_of(home, model)
    return bool(copy and copy.has_result)


def served(home: Installation, model: Item) -> Item:
    """The item whose file answers the caller who reached `model`."""
    if not is_screened(model):
        return model
    copy = _requested_copy(home, model)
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
        copy = copy_of(home, model)
        while copy and copy.unfinished and time.monotonic() < deadline:
            time.sleep(0.05)
            copy = copy_of(home, model)
        return copy
    finally:
        _waiting.release()


def catch_up(home: Installation) -> None:
    """At the start: make outdated copies again, and those that shared models lack, so that no guest need wait."""
    table = schema.items.c
    copies = schema.items.alias()
    for copy in filter(_is_outdated, items.select(home, table.task == "screen")):
        if model := items.by_id(home, str(copy.parent)):
            copy_of(home, model)
    lacks_copy = ~copies.select().where(copies.c.parent == table.id, copies.c.task == "screen").exists()
    shared = table.widget_key.is_not(None) | (table.share_key.is_not(None) & ~table.exact_link)
    for model in items.select(home, shared, lacks_copy):
        with suppress(Problem):  # its guests are told
            ensure(home, model)

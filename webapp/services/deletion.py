"""Deleting items, with what their owner made from them."""

import time
from collections.abc import Callable, Iterable

import sqlalchemy as sa

from nextword.interface.messages import Problem, excerpt
from webapp.services.installation import Installation
from webapp.services.items import UNFINISHED, Item, select
from webapp.store import database
from webapp.store.schema import deletions, items

Check = Callable[[list[Item]], None]
"""Gets what would go with the items, at a moment when nothing can be added to it, and may refuse."""


def _descendants(connection: sa.Connection, roots: list[Item]) -> list[Item]:
    """All that was made from the roots within their workspace. A guest's report on a shared model is the guest's."""
    found: list[Item] = []
    generation = roots
    while generation:
        children = items.select().where(items.c.parent.in_([each.id for each in generation]))
        generation = [Item(*row) for row in connection.execute(children.where(items.c.workspace == roots[0].workspace))]
        found += generation
    return found


def worth_naming(descendants: list[Item]) -> list[Item]:
    """What a person would miss. A lesson's run and a screened copy are made again when they are needed.

    A learned text is part of its corpus.
    """
    return [each for each in descendants if each.task not in ("lesson", "screen", "learn")]


def going_with(home: Installation, item: Item) -> list[Item]:
    """What would be deleted with the item, for the page that asks."""
    with home.engine.connect() as connection:
        return worth_naming(_descendants(connection, [item]))


def standing_on(home: Installation, item: Item) -> list[Item]:
    """The models that would outlive the item but keep its text, in their copy of a base that is deleted."""
    going = {item.id, *(each.id for each in going_with(home, item))}
    models = select(home, items.c.workspace == item.workspace, items.c.kind == "model")
    return built_on([model for model in models if model.id not in going], going)


def built_on(models: list[Item], bases: set[str]) -> list[Item]:
    """The models whose base is one of `bases`, directly or through other models."""
    found: list[Item] = []
    seen = set(bases)
    while layer := [model for model in models if model.base_model in bases and model.id not in seen]:
        found += layer
        bases = {model.id for model in layer}
        seen |= bases
    return found


def unless_it_has_models(descendants: list[Item]) -> None:
    if models := [each.name for each in descendants if each.kind == "model"]:
        raise Problem(
            "has_models",
            "Its models hold its text, and would be deleted too: %(names)s. Add ?models=delete to go ahead.",
            names=excerpt(", ".join(models), 300),
        )


def only(listed: Iterable[str]) -> Check:
    """A check that refuses to delete anything beyond the ids that a confirmation page listed."""

    def check(descendants: list[Item]) -> None:
        if {each.id for each in worth_naming(descendants)} - set(listed):
            raise Problem("changed", "More was made from it since you were asked. Look at the list again.")

    return check


def delete(home: Installation, doomed: list[Item], check: Check | None = None) -> None:
    """Delete items of one workspace. If this stops half-way, tidying finishes it from the record in `deletions`."""
    if not doomed:
        return
    with home.even_if_full():
        with home.exclusively() as connection:
            descendants = _descendants(connection, doomed)
            if check:
                check(descendants)
            family = {each.id: each for each in doomed + descendants}
            _release_guests_reports(connection, list(family), doomed[0].workspace)
            connection.execute(deletions.insert(), [{"item": identity, "at": time.time()} for identity in family])
            connection.execute(items.delete().where(items.c.id.in_(list(family))))
        database.scrub(home.engine)
    home.blobs.delete([blob for each in family.values() for blob in each.blobs])


def _release_guests_reports(connection: sa.Connection, parents: list[str], owner: str) -> None:
    theirs = items.update().where(items.c.parent.in_(parents), items.c.workspace != owner)
    cause = Problem("not_found", "Its model was deleted before this report was made.").stored()
    connection.execute(theirs.where(items.c.state.in_(UNFINISHED)).values(state="failed", error=cause, progress=None))
    connection.execute(theirs.values(parent=None))

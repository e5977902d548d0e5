"""The progress of a job, and what can be done to any item: cancel, rename and delete."""

from typing import Any

import msgspec
from flask import Blueprint, render_template, url_for
from htmx_flask import request

from nextword.results import Progress
from webapp.services import deletion, items, jobs, opened, submission
from webapp.services.items import Item, Role
from webapp.web.context import SECTIONS, go, home, rules

blueprint = Blueprint("status", __name__)
_STOP_POLLING = 286  # the HTTP status that makes htmx stop polling


def page_of(item: Item) -> str:
    return url_for(f"{SECTIONS[item.kind]}.show", **{item.kind: item.ref})  # type: ignore[arg-type]


def status_of(item: Item) -> tuple[Progress | None, int | None]:
    """The latest progress of the item's job, and its place in the queue."""
    progress = msgspec.convert({**item.progress, "samples": None}, Progress) if item.progress else None
    if progress:
        progress.samples = opened.samples(home(), item)
    return progress, jobs.place(home(), item)


@rules(Role.READER)
def poll(**named: Item) -> Any:
    [item] = named.values()
    if item.unfinished:
        return render_template("parts/status.html", item=item), 200
    return render_template("parts/ended.html", item=item), _STOP_POLLING


def cancel(**named: Item) -> Any:
    [item] = named.values()
    submission.cancel(home(), item)
    return go(page_of(item))


def rename(**named: Item) -> Any:
    [item] = named.values()
    items.rename(home(), item, request.form.get("name"))
    return go(page_of(item))


def confirm(**named: Item) -> str:
    [item] = named.values()
    going = deletion.going_with(home(), item)
    staying = deletion.standing_on(home(), item)
    return render_template("delete.html", item=item, back=page_of(item), going=going, staying=staying)


@rules(again=confirm)
def delete(**named: Item) -> Any:
    """GET names what would go, and asks. Only what it named can go."""
    [item] = named.values()
    if request.method != "POST":
        return confirm(**named)
    deletion.delete(home(), [item], deletion.only(request.form.get("listed", "").split()))
    return go(url_for(f"{SECTIONS[item.kind]}.index"))


for kind, section in SECTIONS.items():
    for view, methods in ((poll, ["GET"]), (cancel, ["POST"]), (rename, ["POST"]), (delete, ["GET", "POST"])):
        blueprint.add_url_rule(f"/{section}/<{kind}>/{view.__name__}", f"{view.__name__}_{kind}", view, methods=methods)


@blueprint.app_template_global()
def action(name: str, item: Item) -> str:
    return page_of(item) if name == "show" else url_for(f"status.{name}_{item.kind}", **{item.kind: item.ref})  # type: ignore[arg-type]

"""What a view knows of the installation and of who is asking."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from flask import current_app, g, redirect
from htmx_flask import make_response, request
from werkzeug.wrappers import Response

from webapp.services import attachments, items
from webapp.services.installation import Installation
from webapp.services.items import Item, Role
from webapp.services.uploads import Upload

SECTIONS = {"corpus": "corpora", "model": "models", "report": "reports"}
View = TypeVar("View", bound=Callable[..., Any])


class Rules(NamedTuple):
    """What the guard enforces before a view runs. A view that states none gets the strictest."""

    needs: Role = Role.OWNER  # over the corpus, model or report in its URL
    cost: int = 1  # against the rate limit
    uploads: bool = False
    downloads: bool = False
    again: Callable[..., Any] | None = None  # the page to show, with what was typed, when its form is refused


def rules(*args: Any, **kwargs: Any) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.rules = Rules(*args, **kwargs)  # type: ignore[attr-defined]
        return view

    return mark


def current_rules() -> Rules:
    return getattr(current_app.view_functions.get(request.endpoint or ""), "rules", Rules())


def home() -> Installation:
    """The installation that this app serves."""
    return current_app.extensions["nextword"]


def find(kind: str, ref: object, needs: Role) -> Item:
    return items.find(home(), g.workspace, kind, str(ref), needs)


def visible(kind: str, parent: str | None = None) -> list[Item]:
    return items.visible(home(), g.workspace, kind, parent)


def usable(kind: str) -> list[Item]:
    """The visible items that are ready, or will be."""
    return [item for item in visible(kind) if item.has_result or item.unfinished]


def uploaded(field: str = "file") -> list[Upload]:
    return [Upload(file.filename, file.stream) for file in request.files.getlist(field) if file.filename]


def attached_files() -> dict[str, list[Upload]]:
    return {option: files for option in attachments.OPTIONS if (files := uploaded(option))}


def fields(*without: str) -> dict[str, str]:
    """The form's fields, except the named ones."""
    return {name: value for name, value in request.form.items() if name not in without}


def go(url: str) -> Response:
    """Redirect, in the way that htmx or a plain form expects."""
    return make_response("", redirect=url) if request.htmx else redirect(url, 303)

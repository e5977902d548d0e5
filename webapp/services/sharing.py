"""Opening a model to others: by a link, or to the widget."""

import secrets
from typing import Annotated, Any, NamedTuple

from nextword.api.options import Found, Wishes
from nextword.api.screening import require_screenable
from nextword.interface.messages import Problem
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, about
from webapp.services import items, opened, screening
from webapp.services.installation import Installation
from webapp.services.items import Item

_LONGEST_LIST = 20_000  # characters


class Sharing(Options, frozen=True):
    """What is not given stays as it is."""

    link: Annotated[bool, about(_("Share by link"), _("Anyone with the link can query the model."))] | None = None
    exact: (
        Annotated[bool, about(_("Exact link"), _("The link gives the model unscreened, with your numbers."))] | None
    ) = None
    download: Annotated[bool, about(_("Allow download"), _("Anyone with the link can download it too."))] | None = None
    widget: Annotated[bool, about(_("Widget"), _("Any page with the key can ask for completions."))] | None = None
    new_widget_key: (
        Annotated[bool, about(_("New widget key"), _("Revoke the widget’s key for good, and make another."))] | None
    ) = None
    withhold: (
        Annotated[list[str], about(_("Also withhold"), _("Words or phrases, one on each line."), longest=_LONGEST_LIST)]
        | None
    ) = None
    allow: (
        Annotated[
            list[str],
            about(_("Allow"), _("Words or phrases that are no secret, one on each line."), longest=_LONGEST_LIST),
        ]
        | None
    ) = None


class Card(NamedTuple):
    """What the owner is shown of the screening."""

    copy: Item | None
    wishes: Wishes
    found: dict[str, Found] | None
    obstacle: Problem | None


def share(home: Installation, model: Item, wanted: Sharing) -> None:
    """A link that is switched off and on gets a new key. A widget's key is in people's pages, so it stays."""
    changes: dict[str, Any] = {}
    if wanted.link is not None:
        changes["share_key"] = (model.share_key or _new_key(items.SHARE)) if wanted.link else None
    if wanted.widget is not None:
        key = model.widget_key or model.resting_widget_key
        changes["widget_key"] = (key or _new_key(items.WIDGET)) if wanted.widget else None
        changes["resting_widget_key"] = None if wanted.widget else key
    if wanted.new_widget_key:
        is_on = changes.get("widget_key", model.widget_key)
        changes |= {"widget_key": _new_key(items.WIDGET) if is_on else None, "resting_widget_key": None}
    if wanted.download is not None or wanted.link is False:
        changes["downloadable"] = bool(wanted.download)
    if wanted.exact is not None or wanted.link is False:
        changes["exact_link"] = bool(wanted.exact)
    if any(changes.values()):
        model.require_ready()

    link, exact = changes.get("share_key", model.share_key), changes.get("exact_link", model.exact_link)
    opens_screened = wanted.widget or (link and not exact and (wanted.link or wanted.exact is False))
    if opens_screened or wanted.withhold is not None or wanted.allow is not None:
        if cause := obstacle(home, model):
            raise cause
        before = screening.wishes_of(screening.copy_of(home, model))
        withhold = before.withhold if wanted.withhold is None else wanted.withhold
        screening.ensure(home, model, Wishes(withhold, before.allow if wanted.allow is None else wanted.allow))
    if changes:
        with home.even_if_full():
            items.update(home, model, **changes)


def _new_key(start: str) -> str:
    return start + secrets.token_urlsafe(18)


def obstacle(home: Installation, model: Item) -> Problem | None:
    """Why its owner's model cannot be screened, if it cannot."""
    try:
        engine = opened.model(home, model).engine
        if without_text := engine.underlying() if model.parent else engine:
            require_screenable(without_text.vocabulary)
    except Problem as problem:
        return problem
    return None


def card(home: Installation, model: Item) -> Card:
    copy = screening.copy_of(home, model)
    found = opened.notes(home, copy) if copy and copy.has_result else None
    return Card(copy, screening.wishes_of(copy), found, obstacle(home, model))

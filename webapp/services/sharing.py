"""Opening a model to others: by a link, or to the widget."""

import secrets
from dataclasses import dataclass
from typing import Any

from webapp.lm.privacy import imported
from webapp.lm.privacy.wishes import Wishes
from webapp.messages import Problem
from webapp.messages import translatable as _
from webapp.options import option
from webapp.services import items, opened, screening
from webapp.services.installation import Installation
from webapp.services.items import Item

_LONGEST_LIST = 20_000  # characters


@dataclass(frozen=True)
class Sharing:
    """What is not given stays as it is."""

    link: bool | None = option(bool, None, _("Share by link"), _("Anyone with the link can query the model."))
    exact: bool | None = option(
        bool, None, _("Exact link"), _("The link gives the model unscreened, with your numbers.")
    )
    download: bool | None = option(bool, None, _("Allow download"), _("Anyone with the link can download it too."))
    widget: bool | None = option(bool, None, _("Widget"), _("Any page with the key can ask for completions."))
    withhold: list[str] | None = option(
        list, None, _("Also withhold"), _("Words or phrases, one on each line."), high=_LONGEST_LIST
    )
    allow: list[str] | None = option(
        list, None, _("Allow"), _("Words or phrases that are no secret, one on each line."), high=_LONGEST_LIST
    )


def share(home: Installation, model: Item, wanted: Sharing) -> None:
    """Switching a link off and on gives a new key, so a revoked one stays dead; and it is screened again."""
    changes: dict[str, Any] = {}
    if wanted.link is not None:
        changes["share_key"] = (model.share_key or _new_key(items.SHARE)) if wanted.link else None
    if wanted.widget is not None:
        changes["widget_key"] = (model.widget_key or _new_key(items.WIDGET)) if wanted.widget else None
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
        if not model.parent:
            imported.require_screenable(opened.predictor(home, model).vocabulary)
    except Problem as problem:
        return problem
    return None


def card(home: Installation, model: Item) -> dict[str, Any]:
    """What the owner is shown of the screening."""
    copy = screening.copy_of(home, model)
    found = opened.notes(home, copy) if copy and copy.has_result else None
    return {"copy": copy, "wishes": screening.wishes_of(copy), "found": found, "obstacle": obstacle(home, model)}

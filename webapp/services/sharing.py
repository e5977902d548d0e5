"""Opening a model to others: by a link, or to the widget."""

import secrets
from dataclasses import dataclass
from typing import Any

from webapp.messages import translatable as _
from webapp.options import option
from webapp.services import items
from webapp.services.installation import Installation
from webapp.services.items import Item


@dataclass(frozen=True)
class Sharing:
    """What is not given stays as it is."""

    link: bool | None = option(bool, None, _("Share by link"), _("Anyone with the link can query the model."))
    download: bool | None = option(bool, None, _("Allow download"), _("Anyone with the link can download it too."))
    widget: bool | None = option(bool, None, _("Widget"), _("Any page with the key can ask for completions."))


def share(home: Installation, model: Item, wishes: Sharing) -> None:
    """Switching a link off and on gives a new key, so a revoked one stays dead."""
    changes: dict[str, Any] = {}
    if wishes.link is not None:
        changes["share_key"] = (model.share_key or items.SHARE + secrets.token_urlsafe(18)) if wishes.link else None
    if wishes.widget is not None:
        changes["widget_key"] = (
            (model.widget_key or items.WIDGET + secrets.token_urlsafe(18)) if wishes.widget else None
        )
    if wishes.download is not None or wishes.link is False:
        changes["downloadable"] = bool(wishes.download)
    if any(changes.values()):
        model.require_ready()
    if changes:
        items.update(home, model, **changes)

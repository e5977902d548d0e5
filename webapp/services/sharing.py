"""Opening a model to others: by a link, to the widget, or with a typing key."""

import secrets
from typing import Annotated, Any, NamedTuple

from nextword.api.options import Wishes
from nextword.interface.messages import Problem
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, about, parse
from nextword.interface.tables import Result
from webapp.services import items, opened, screening
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.services.paging import page_of

_LONGEST_LIST = 20_000  # characters
_PAGE = 25  # phrases
_MOST_WAITING = 200  # names that are shown at once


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
    typing: (
        Annotated[bool, about(_("Typing key"), _("Its holder gets completions unscreened, and can add text."))] | None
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


class Amendment(Options, frozen=True):
    """Entries to add to the two lists, or to take from them. The others stay, though another tab has added them."""

    withhold: Annotated[list[str], about(_("Also withhold"), longest=_LONGEST_LIST)] | None = None
    allow: Annotated[list[str], about(_("Allow"), longest=_LONGEST_LIST)] | None = None
    stop_withholding: Annotated[list[str], about(_("Stop withholding"), longest=_LONGEST_LIST)] | None = None
    stop_allowing: Annotated[list[str], about(_("Stop allowing"), longest=_LONGEST_LIST)] | None = None


class Search(Options, frozen=True):
    search: Annotated[str, about(_("Search"), _("Only the phrases that contain this."), longest=200)] = ""
    page: Annotated[int, about(_("Page"), _("Each has 25 phrases."), 1, 10**6)] = 1


class Kept(Result):
    """One page of what guests can get."""

    phrases: list[tuple[str, int]]  # longest first, with how often the copy has each
    phrase_count: int  # that the search finds, on all pages
    page: int
    pages: int
    waiting: list[tuple[str, int]]  # the first of the names that wait to be allowed, with how many messages have each
    waiting_count: int
    token_count: int  # of the text
    kept_token_count: int


class Card(NamedTuple):
    """What the owner is shown of the screening."""

    copy: Item | None
    wishes: Wishes
    search: Search
    kept: Kept | None
    obstacle: Problem | None
    public_text: bool
    private_base: bool


def _changed_columns(model: Item, wanted: Sharing) -> dict[str, Any]:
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
    if wanted.typing is not None:
        changes["typing_key"] = (model.typing_key or _new_key(items.TYPING)) if wanted.typing else None
    if wanted.download is not None or wanted.link is False:
        changes["downloadable"] = bool(wanted.download)
    is_new_link = wanted.link and not model.share_key
    if wanted.exact is not None or wanted.link is False or is_new_link:
        changes["exact_link"] = bool(wanted.exact)
    return changes


def share(home: Installation, model: Item, wanted: Sharing) -> None:
    """Switch a model's keys on or off, and queue the screened copy if they need one."""
    changes = _changed_columns(model, wanted)
    if any(changes.values()):
        model.require_ready()

    link = changes.get("share_key", model.share_key)
    exact = changes.get("exact_link", model.exact_link)
    opens_screened = wanted.widget or (link and not exact and (wanted.link or wanted.exact is False))
    if opens_screened or wanted.withhold is not None or wanted.allow is not None:
        screening.ensure(home, model, lambda before: _replaced(before, wanted))
    if changes:
        with home.even_if_full():
            items.update(home, model, **changes)


def _new_key(start: str) -> str:
    return start + secrets.token_urlsafe(18)


def _replaced(before: Wishes, wanted: Sharing) -> Wishes:
    withhold = before.withhold if wanted.withhold is None else wanted.withhold
    allow = before.allow if wanted.allow is None else wanted.allow
    return Wishes(withhold, allow)


def amend(home: Installation, model: Item, amendment: Amendment) -> None:
    """Change the owner's two lists. Even an empty amendment queues a screened copy, if there is none."""

    def amended(before: Wishes) -> Wishes:
        withhold = _edited(before.withhold, amendment.withhold or [], amendment.stop_withholding or [])
        allow = _edited(before.allow, amendment.allow or [], amendment.stop_allowing or [])
        return _replaced(before, parse(Sharing, {"withhold": withhold, "allow": allow}))  # which bounds their length

    screening.ensure(home, model, amended)


def _edited(entries: list[str], added: list[str], removed: list[str]) -> list[str]:
    return [entry for entry in entries + added if entry not in removed]


def card(home: Installation, model: Item, search: Search | None = None) -> Card:
    copy = screening.copy_of(home, model)
    search = search or Search()
    return Card(
        copy,
        screening.wishes_of(copy),
        search,
        _kept(home, copy, search) if copy and copy.has_result else None,
        screening.obstacle(model),
        screening.has_public_text(home, model),
        screening.has_private_base(home, model),
    )


def phrases(home: Installation, model: Item, search: Search) -> Kept:
    shown = card(home, model, search)
    if shown.obstacle:
        raise shown.obstacle
    if not shown.kept:
        raise Problem("not_ready", "This model has no screened copy yet.")
    return shown.kept


def _kept(home: Installation, copy: Item, search: Search) -> Kept | None:
    account = opened.account(home, copy)
    if not account:
        return None
    found = _containing(account.phrases, search.search)
    waiting = _containing(account.waiting, search.search)
    page = page_of(len(found), _PAGE, search.page)
    return Kept(
        phrases=found[page.rows],
        phrase_count=len(found),
        page=page.number,
        pages=page.total,
        waiting=waiting[:_MOST_WAITING],
        waiting_count=len(waiting),
        token_count=account.total,
        kept_token_count=account.kept,
    )


def _containing(entries: list[tuple[str, int]], sought: str) -> list[tuple[str, int]]:
    """The entries that contain `sought`, ignoring case and spaces, since Chinese has no spaces."""
    sought = _plain(sought)
    if not sought:
        return entries
    return [entry for entry in entries if sought in _plain(entry[0])]


def _plain(text: str) -> str:
    return text.casefold().replace(" ", "").replace("’", "'")

"""English or Simplified Chinese: by the switch, else by the browser."""

from typing import Any, cast

from flask import request
from flask_babel import get_translations

from nextword.interface.messages import Message, render
from webapp.services.items import Item

LANGUAGES = {"en": "English", "zh": "中文"}


def language() -> str:
    chosen = request.cookies.get("language", "")
    if chosen in LANGUAGES:
        return chosen
    wanted = (tag.lower().replace("_", "-").partition("-")[0] for tag, quality in request.accept_languages if quality)
    return next((tag for tag in wanted if tag in LANGUAGES), "en")


def translate(text: str) -> str:
    return get_translations().gettext(text) if text else ""


def say(source: Message | Any) -> str:
    """A stored message in the reader's language, as plain text. A page calls an option what its form does."""
    if not isinstance(source, dict):
        return str(source)
    return render(cast(Message, source), translate, by_label=request.blueprint != "api")


def name_of(item: Item) -> str:
    return translate(item.name) if item.builtin else item.name

"""Errors, notes and progress as data, so that they can be stored and translated when shown."""

from collections.abc import Callable
from typing import Any

Message = dict[str, Any]
"""`{"template": …, "values": {…}}`. A value may itself be a message."""


def translatable(text: str) -> str:
    """Mark `text` for the translation catalogue."""
    return text


def message(template: str, /, **values: Any) -> Message:
    return {"template": template, "values": values}


def render(source: Message, translate: Callable[[str], str] = str) -> str:
    def show(value: Any) -> str:
        if isinstance(value, dict):
            return render(value, translate)
        return f"{value:,}" if type(value) is int else str(value)

    return translate(source["template"]) % {name: show(value) for name, value in source["values"].items()}


def excerpt(text: object, length: int = 40) -> str:
    """Enough of a user's value to recognise it in a one-line message."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text)[: length + 1])
    return line if len(line) <= length else line[:length] + "…"


class Problem(Exception):
    """Something that the user can put right. `code` is stable, and the message names the cause."""

    def __init__(self, code: str, template: str, /, **values: Any) -> None:
        self.code = code
        self.message = message(template, **values)
        super().__init__(render(self.message))

    def stored(self) -> Message:
        return {"code": self.code, **self.message}

    @classmethod
    def restore(cls, stored: Message) -> "Problem":
        return cls(stored["code"], stored["template"], **stored["values"])

"""Errors, notes and progress as data, so that they can be stored and translated when shown."""

from collections.abc import Callable
from typing import Any, NotRequired, TypedDict, cast


class Message(TypedDict):
    template: str
    values: dict[str, Any]  # numbers, text, or messages
    name: NotRequired[str]  # if `template` is an option's label: what a program calls that option


class StoredProblem(Message):
    code: str


def translatable(text: str) -> str:
    """Mark `text` for the translation catalogue."""
    return text


def message(template: str, /, **values: Any) -> Message:
    return {"template": template, "values": values}


def field(name: str, label: str) -> Message:
    """An option within a message: a page shows its label, and everything else its name."""
    return {"template": label or name, "values": {}, "name": name}


def render(source: Message, translate: Callable[[str], str] = str, *, by_label: bool = False) -> str:
    def show(value: Any) -> str:
        if isinstance(value, dict):
            return render(cast(Message, value), translate, by_label=by_label)
        if isinstance(value, list):
            return render(message(", "), translate).join(map(show, value))
        return f"{value:,}" if type(value) is int else str(value)

    if "name" in source:
        return f"“{translate(source['template'])}”" if by_label else source["name"]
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

    def stored(self) -> StoredProblem:
        return {"code": self.code, **self.message}

    def __reduce__(self) -> tuple[Callable[[StoredProblem], "Problem"], tuple[StoredProblem]]:
        """Make a Problem picklable, so that one raised in a process pool reaches the caller."""
        return Problem.restore, (self.stored(),)

    @classmethod
    def restore(cls, stored: StoredProblem) -> "Problem":
        return cls(stored["code"], stored["template"], **stored["values"])

"""Some texts that stay apart."""

from typing import Any, NamedTuple

from nextword.interface.messages import Message


class Records(NamedTuple):
    texts: list[str]
    ids: list[Any] | None = None
    faults: dict[int, Message] | None = None  # by place; such a text is empty

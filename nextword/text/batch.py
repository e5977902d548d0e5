"""Some texts that stay apart."""

from typing import Any, NamedTuple

from nextword.interface.messages import Message


class Records(NamedTuple):
    texts: list[str]
    ids: list[Any] | None = None
    faults: dict[int, Message] | None = None  # by place
    replies: list[str] | None = None  # what each answers
    absent: frozenset[int] = frozenset()  # places whose only fault is that they have no text
    column: str | None = None  # that they come from

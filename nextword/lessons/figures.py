"""Tables and charts as plain data: computed in a job, stored as JSON, and drawn in the reader's language."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypedDict

from nextword.interface.messages import Message
from nextword.results import Working

Label = Message | str


class Table(TypedDict):
    type: Literal["table"]
    title: Message
    head: list[Label]
    rows: list[list[Any]]


class Series(TypedDict):
    name: Label
    points: list[list[Any]]


class Chart(TypedDict):
    type: Literal["chart"]
    kind: str
    title: Message
    x: Label
    y: Label
    log: str
    series: list[Series]


class Remark(TypedDict):
    type: Literal["remark"]
    text: Message


class Passage(TypedDict):
    label: Message
    spans: list[tuple[str, bool]]


class Passages(TypedDict):
    type: Literal["passages"]
    title: Message
    passages: list[Passage]


class Arithmetic(TypedDict):
    type: Literal["arithmetic"]
    title: Message
    workings: list[tuple[Message, Working]]


Figure = Table | Chart | Remark | Passages | Arithmetic


def table(title: Message, head: Sequence[Label], rows: Iterable[Sequence[Any]]) -> Table:
    return {"type": "table", "title": title, "head": list(head), "rows": [list(row) for row in rows]}


def chart(
    kind: str,
    title: Message,
    x: Label,
    y: Label,
    series: Iterable[tuple[Label, Iterable[Sequence[Any]]]],
    log: str = "",
) -> Chart:
    """`kind` is line or scatter, with points (x, y) or (x, y, label); or bar, with points (label, y), stacked.

    `log` names the axes that are logarithmic. A point without a y is left out.
    """
    drawn = [(name, [list(point) for point in points if point[1] is not None]) for name, points in series]
    return {
        "type": "chart",
        "kind": kind,
        "title": title,
        "x": x,
        "y": y,
        "log": log,
        "series": [{"name": name, "points": points} for name, points in drawn if points],
    }


def remark(text: Message) -> Remark:
    return {"type": "remark", "text": text}


def passages(title: Message, items: Iterable[tuple[Message, list[tuple[str, bool]]]]) -> Passages:
    """Labelled texts, each a list of (stretch, whether it is marked)."""
    return {
        "type": "passages",
        "title": title,
        "passages": [{"label": label, "spans": spans} for label, spans in items],
    }


def arithmetic(title: Message, workings: list[tuple[Message, Working]]) -> Arithmetic:
    return {"type": "arithmetic", "title": title, "workings": workings}

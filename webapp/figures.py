"""Tables and charts as plain data: computed in a job, stored as JSON, and drawn in the reader's language."""

from collections.abc import Iterable, Sequence
from typing import Any

from webapp.messages import Message

Figure = dict[str, Any]
Label = Message | str


def table(title: Message, head: Sequence[Label], rows: Iterable[Sequence[Any]]) -> Figure:
    return {"type": "table", "title": title, "head": list(head), "rows": [list(row) for row in rows]}


def chart(
    kind: str,
    title: Message,
    x: Label,
    y: Label,
    series: Iterable[tuple[Label, Iterable[Sequence[Any]]]],
    log: str = "",
) -> Figure:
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


def remark(text: Message) -> Figure:
    return {"type": "remark", "text": text}


def passages(title: Message, items: Iterable[tuple[Message, list[tuple[str, bool]]]]) -> Figure:
    """Labelled texts, each a list of (stretch, whether it is marked)."""
    return {
        "type": "passages",
        "title": title,
        "passages": [{"label": label, "spans": spans} for label, spans in items],
    }

"""Drawing a figure's chart with pygal, and listing its numbers."""

import math
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import pygal
from markupsafe import Markup
from pygal.style import Style

from nextword.interface.messages import message
from nextword.lessons.figures import Chart, Label, Table, table
from webapp.web.display import csv_text
from webapp.web.language import say

# Paul Tol's colours, which colour-blind readers can tell apart. app.css has the same for the page.
_COLOURS = "#4477aa #ee7733 #228833 #aa3377 #33bbee #ccbb44 #cc3311 #009988 #888888 #aa77dd #ee99aa".split()
_LINE = 14  # the height of a label at its largest, on a phone
_MOST_DOTS = 15  # a chart with a longer line is drawn without dots


def _short(value: float) -> str:
    for unit, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= unit:
            return f"{value / unit:.3g}{letter}"
    return f"{round(value, 12):.3g}"


def _log_ticks(values: list[float]) -> list[dict[str, Any]]:
    """Round values that span the data, placed at their logarithms."""
    low, high = min(values), max(values)
    steps = (1, 2, 5) if high / low < 100 else (1,)  # past two decades, only the powers of ten
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    rounds = [step * 10.0**power for power in powers for step in steps]
    start = max(at for at, value in enumerate(rounds) if value <= low * 1.0001)
    end = min(at for at, value in enumerate(rounds) if value >= high * 0.9999 and at > start)
    return [{"value": math.log10(value), "label": _short(value)} for value in rounds[start : end + 1]]


def _linear_ticks(values: list[float]) -> list[dict[str, Any]]:
    """About five round values that span the data."""
    low, high = min(values), max(values)
    span = (high - low) or abs(high) or 1
    unit = 10.0 ** math.floor(math.log10(span / 5))
    step = next(unit * times for times in (1, 2, 5, 10) if span / (unit * times) <= 6)
    if all(isinstance(value, int) for value in values):
        step = max(step, 1)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), math.floor(low / step) + 1)
    return [{"value": mark * step, "label": _short(mark * step)} for mark in range(first, last + 1)]


def _chart(figure: Chart, **config: Any) -> Any:
    config = {
        "js": [],
        "width": 480,
        "height": 300,
        "margin": 10,
        "margin_right": 24,
        "truncate_label": 22,
        "truncate_legend": -1,
        **config,
    }
    return _bar_chart(figure, config) if figure["kind"] == "bar" else _xy_chart(figure, config)


def _bar_chart(figure: Chart, config: dict[str, Any]) -> Any:
    series = figure["series"]
    labels = [say(point[0]).partition(" (")[0].partition("（")[0] for point in series[0]["points"]]
    config["height"] += 26 * len(labels) - 220  # 26 pixels for each bar
    drawn = pygal.HorizontalStackedBar(x_title=say(figure["y"]), y_title=say(figure["x"]), **config)
    drawn.x_labels = labels[::-1]
    bars = zip(*(each["points"] for each in series), strict=True)
    totals = [sum(point[1] for point in bar) for bar in bars]
    drawn.y_labels = _linear_ticks([0.0, *(round(total, 4) for total in totals)])
    for each in series:
        drawn.add(say(each["name"]), [point[1] for point in reversed(each["points"])])
    return drawn


def _axis(values: list[float], log: bool) -> tuple[Callable[[float], float], list[dict[str, Any]]]:
    """The function that places a value on the axis, and the axis's ticks."""
    if log:
        return math.log10, _log_ticks(values)
    return float, _linear_ticks(values)


def _xy_chart(figure: Chart, config: dict[str, Any]) -> Any:
    """A line chart or a scatter plot."""
    series = figure["series"]
    scatter = figure["kind"] == "scatter"
    dots = scatter or max(len(each["points"]) for each in series) <= _MOST_DOTS
    config["height"] += 100 if scatter else 0
    drawn = pygal.XY(
        x_title=say(figure["x"]),
        y_title=say(figure["y"]),
        stroke=not scatter,
        show_dots=dots,
        print_labels=True,
        show_x_guides=True,
        **config,
    )
    x_scale, x_ticks = _axis([point[0] for each in series for point in each["points"]], "x" in figure["log"])
    y_scale, y_ticks = _axis([point[1] for each in series for point in each["points"]], "y" in figure["log"])
    drawn.x_labels = x_ticks
    drawn.y_labels = y_ticks
    drawn.xrange = x_ticks[0]["value"], x_ticks[-1]["value"]
    drawn.range = y_ticks[0]["value"], y_ticks[-1]["value"]
    for each in series:
        points = [{"value": (x_scale(x), y_scale(y)), "label": "".join(label)} for x, y, *label in each["points"]]
        drawn.add(say(each["name"]), points)
    drawn.add_xml_filter(_place_labels)
    return drawn


def _place_labels(root: Any) -> Any:
    """pygal leaves each label below its dot. Take the first place beside the dot where it covers no other."""
    taken: list[tuple[float, float, float]] = []  # each placed label's left edge, line and width

    def is_free(left: float, line: float, width: float) -> bool:
        return not any(abs(line - top) < _LINE and -width < left - at < wide for at, top, wide in taken)

    for text in [text for text in root.iter("text") if text.get("class") == "label"]:
        x, y = float(text.get("x")) - 16, float(text.get("y")) - 21
        width = 4 * (len(text.text) + len(text.text.encode())) + 2  # 8 for a Latin letter, 16 for a Chinese character
        places = [
            (left, y + down) for down in (0, -_LINE, _LINE, -2 * _LINE, 2 * _LINE) for left in (x + 5, x - width - 3)
        ]
        left, line = next((place for place in places if is_free(*place, width)), places[0])
        taken.append((left, line, width))
        text.attrib.update({"x": f"{left:.1f}", "y": f"{line + 3:.1f}"})
    return root


def _unstyled(root: Any) -> Any:
    """Strip pygal's styles. The page's stylesheet colours the chart, and its security policy allows no inline style."""
    for parent in list(root.iter()):
        for child in list(parent):
            if child.tag in ("defs", "desc", "title") or "tooltip-overlay" in (child.get("class") or ""):
                parent.remove(child)
            elif child.get("style"):
                del child.attrib["style"]
    root.set("aria-hidden", "true")
    return root


def inline_svg(figure: Chart) -> Markup:
    style = Style(label_font_size=15, major_label_font_size=15, title_font_size=16)
    drawn = _chart(figure, css=[], show_legend=False, style=style)
    drawn.add_xml_filter(_unstyled)
    return Markup(drawn.render(is_unicode=True).partition("?>")[2])


def svg_file(figure: Chart) -> str:
    style = Style(background="white", plot_background="white", colors=_COLOURS, font_family="sans-serif", opacity=1)
    named = any(each["name"] for each in figure["series"])
    drawn = _chart(figure, style=style, title=say(figure["title"]), show_legend=named, width=760, height=420)
    return "data:image/svg+xml;charset=utf-8," + quote(drawn.render(is_unicode=True), safe="/=:;, ")


def as_table(figure: Chart | Table) -> Table:
    if figure["type"] == "table":
        return figure
    rows = [[say(each["name"]), *point[2:], *point[:2]] for each in figure["series"] for point in each["points"]]
    labelled = len(rows[0]) == 4
    rows = [[" ".join(filter(None, row[:2])), *row[2:]] for row in rows] if labelled else rows
    head: list[Label] = [message("Name"), figure["x"], figure["y"]]
    skipped = 0 if any(row[0] for row in rows) else 1
    return table(figure["title"], head[skipped:], [row[skipped:] for row in rows])


def csv_file(figure: Chart | Table) -> str:
    listed = as_table(figure)
    return "data:text/csv;charset=utf-8," + quote("".join(csv_text([listed["head"], *listed["rows"]])))

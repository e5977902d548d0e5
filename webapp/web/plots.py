"""Stored numbers, arranged as figures."""

import math
from itertools import groupby
from typing import Any

from nextword.api.corpora import Point, Portrait
from nextword.api.files import vectors
from nextword.api.options import SMOOTHERS
from nextword.interface.messages import Message, message
from nextword.lessons.figures import Chart, Figure, Table, chart, table
from nextword.results import Bigrams, Progress, Run
from webapp.services.items import Item
from webapp.web.display import Size, percent
from webapp.web.language import name_of


def of_corpus(about: Portrait) -> list[Figure]:
    tokens, types = message("Tokens read"), message("Different tokens")
    return [
        chart("line", message("Zipf’s law"), message("Rank"), message("Count"), [("", about.zipf)], log="xy"),
        chart("line", message("Vocabulary growth"), tokens, types, [("", about.growth)]),
        chart(
            "bar",
            message("Held-out n-grams never seen in training"),
            message("Order"),
            message("Share"),
            [("", about.unseen)],
        ),
    ]


def commonest(about: Portrait) -> list[Figure]:
    titles = message("Commonest words"), message("Commonest bigrams"), message("Commonest trigrams")
    listed = zip(titles, about.commonest, strict=True)
    return [table(title, [message("Text"), message("Count")], rows) for title, rows in listed if rows]


def learning_curve(run: Run | Progress) -> Chart:
    curve = run.curve or []
    baseline = run.baseline
    series: list[tuple[Message, list]] = [
        (message("Training"), [(point.passes, point.train) for point in curve]),
        (message("Validation"), [(point.passes, point.valid) for point in curve]),
        (message("A trigram, to beat"), [(0.0, baseline), (curve[-1].passes, baseline)]),
    ]
    return chart("line", message("Learning curve"), message("Passes"), message("Perplexity"), series, log="y")


def vector_map(dots: list[vectors.Point]) -> Chart:
    return chart(
        "scatter", message("Map of word vectors"), message("First dimension"), message("Second dimension"), [("", dots)]
    )


def of_models(models: list[Item], ranked: bool) -> Figure:
    rows = []
    for model in models:
        facts = model.summary or {}
        figures = facts.get("held_out") or {}
        unknown = figures["unknown_count"] / figures["token_count"] if figures else None
        perplexities = [figures.get("perplexity_known"), figures.get("perplexity")]
        shares = [unknown, *(figures.get(name) for name in ("top1", "top3", "top5", "keystroke_savings"))]
        seconds = facts.get("seconds") and f"{facts['seconds']:.2f}"
        rows.append([name_of(model), *perplexities, *map(percent, shares), Size(model.result_bytes), seconds])
    head = [message("Model"), message("Perplexity of known words"), message("Perplexity"), message("Unknown words")]
    head += [message("Top %(k)s", k=k) for k in (1, 3, 5)]
    head += [message("Keystroke savings"), message("Size"), message("Seconds")]
    title = (
        message("Ranked on the same held-out text")
        if ranked
        else message("Not ranked, for want of a finite held-out perplexity")
    )
    return table(title, head, rows)


def of_bigrams(tables: Bigrams) -> list[Table]:
    titles = message("Counts"), message("Probabilities"), message("Reconstituted counts: probability × C")
    grids: list[list[Any]] = [tables.counts, tables.probabilities, tables.reconstituted]
    return [
        table(
            title,
            [message("First word"), *tables.words, "C"],
            ([word, *row, total] for word, row, total in zip(tables.words, rows, tables.totals, strict=True)),
        )
        for title, rows in zip(titles, grids, strict=True)
    ]


def best_first(points: list[Point]) -> list[Point]:
    return sorted(points, key=lambda point: point.perplexity or math.inf)


def of_sweep(over: str, points: list[Point]) -> list[Figure]:
    """The charts, then the table."""
    perplexity, order = message("Perplexity"), message("Order")
    head: list[Any] = [
        message("Model"),
        perplexity,
        message("Perplexity of known words"),
        message("N-grams"),
        message("Size"),
    ]
    rows = [
        [name_of_point(point), point.perplexity, point.perplexity_known, point.ngrams, Size(point.bytes)]
        for point in best_first(points)
    ]
    listed = table(message("Every model of the sweep, best first"), head, rows)
    if over == "delta":
        by_order = groupby(points, lambda point: message("Order %(order)s", order=point.options["order"]))
        lines = [(name, [(p.options["delta"], p.perplexity) for p in group]) for name, group in by_order]
        return [chart("line", message("Perplexity against δ"), "δ", perplexity, lines, log="xy"), listed]
    lines = [(name, [(p.options["order"], p.perplexity) for p in group]) for name, group in groupby(points, _smoother)]
    sizes = sorted({(point.options["order"], point.bytes) for point in points})
    return [
        chart("line", message("Perplexity against order"), order, perplexity, lines, log="y"),
        chart("line", message("Size against order"), order, message("Bytes"), [("", sizes)]),
        listed,
    ]


def name_of_point(point: Point) -> Message:
    order = point.options["order"]
    if "delta" in point.options:
        return message("δ = %(delta)s, order %(order)s", delta=f"{point.options['delta']:g}", order=order)
    return message("%(smoothing)s, order %(order)s", smoothing=_smoother(point), order=order)


def _smoother(point: Point) -> Message:
    return message(SMOOTHERS[str(point.options["smoothing"])].label)

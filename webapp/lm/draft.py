"""What the playground shows beside a draft. Only the sentences near the cursor are scored."""

from bisect import bisect_left
from itertools import accumulate
from typing import Any

from webapp.lm.completion import settled
from webapp.lm.options import MeasureQuery, PredictQuery
from webapp.lm.predictor import Predictor

_BEFORE, _AFTER = 1_000, 300  # characters around the cursor, spaces apart, whose sentences are scored
_MOST_TOKENS = 500  # shown of one sentence


def view(predictor: Predictor, query: MeasureQuery, cursor: int) -> dict[str, Any]:
    """Each sentence has the figure that `score` gives it in the whole draft, wherever the cursor is."""
    ahead_of_cursor = query.text[: max(cursor, 0)]
    text, joined = predictor.unwrap(query.text, query.lines)
    sentences = [line for line in predictor.tokenizer.lines(text).split("\n") if line.strip()]
    ends, at = list(accumulate(map(_letters, sentences))), _letters(ahead_of_cursor)
    first, last = bisect_left(ends, at - _BEFORE), bisect_left(ends, at + _AFTER) + 1
    earlier = _earlier(predictor, sentences[:first]) if query.context == "document" else []
    sheet = predictor.scoresheet(MeasureQuery("\n".join(earlier + sentences[first:last]), query.context, "keep"))
    shown = range(len(earlier), len(sheet.texts))
    before = settled(predictor, ahead_of_cursor)
    return {
        **predictor.predict(PredictQuery(before)),
        "before": before,
        "sentences": list(sheet.sentences(shown, _MOST_TOKENS)),
        "earlier": [sheet.earlier(place) if query.context == "document" else "" for place in shown],
        "together": sheet.figures_from(len(earlier)),
        "joined_lines": joined,
        "partial": len(shown) < len(sentences),
    }


def _letters(text: str) -> int:
    """A measure of place that joining lines and splitting sentences leave alone."""
    return sum(map(len, text.split()))


def _earlier(predictor: Predictor, sentences: list[str]) -> list[str]:
    """The last of `sentences`, as far back as the model looks."""
    start, tokens = len(sentences), 0
    while start and tokens < predictor.model.reach:
        start -= 1
        tokens += len(predictor.tokenizer.split_line(sentences[start]))
    return [line for line in sentences[start:] if predictor.tokenizer.split_line(line)]

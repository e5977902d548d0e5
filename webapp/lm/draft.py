"""What the playground shows beside a draft. Its cost does not grow with the draft."""

from typing import Any

from webapp.lm.completion import settled
from webapp.lm.options import PredictQuery, ScoreQuery
from webapp.lm.predictor import Predictor

_NEAR = 1_200  # characters before the cursor whose sentences are scored; a third as many after it


def view(predictor: Predictor, text: str, cursor: int) -> dict[str, Any]:
    cursor = min(max(cursor, 0), len(text))
    before = settled(predictor, text[:cursor])
    start, end = max(cursor - _NEAR, 0), cursor + _NEAR // 3
    lines = predictor.sentences(text[start:end])[0].split("\n")
    whole = lines[bool(start) : len(lines) - (end < len(text))] or lines  # the window cuts its outer sentences
    scores = predictor.score(ScoreQuery("\n".join(whole), "document"), read=True)
    partial = bool(start) or end < len(text)
    return {"before": before, **predictor.predict(PredictQuery(before)), "scores": scores, "partial": partial}

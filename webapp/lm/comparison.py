"""Several models on one text."""

from typing import Any

import numpy as np

from webapp.lm.completion import settled
from webapp.lm.evaluation import log10
from webapp.lm.options import MeasureQuery, PredictQuery
from webapp.lm.predictor import Predictor
from webapp.messages import Message, message

_SHOWN = 10


def compare(predictors: list[Predictor], query: MeasureQuery) -> dict[str, Any]:
    sheets = [predictor.scoresheet(query) for predictor in predictors]
    columns = []
    for predictor, sheet in zip(predictors, sheets, strict=True):
        before = settled(predictor, query.text)
        columns.append({**predictor.predict(PredictQuery(before)), "before": before, "figures": sheet.about["figures"]})
    first, disagreements = sheets[0], []
    aligned = all(sheet.types == first.types and np.array_equal(sheet.ids, first.ids) for sheet in sheets)
    if aligned:
        values = np.stack([sheet.probabilities for sheet in sheets], 1)
        gaps = np.ptp(log10(np.maximum(values, 1e-300)), axis=1)
        for at in np.argsort(-gaps, kind="stable")[:_SHOWN].tolist():
            words = [first.types[word] for word in first.ids[max(at - 4, 0) : at + 1]]
            disagreements.append({"before": words[:-1], "token": words[-1], "values": values[at].tolist()})
    return {"columns": columns, "aligned": aligned, "disagreements": disagreements, "obstacle": _obstacle(predictors)}


def _obstacle(predictors: list[Predictor]) -> Message | None:
    """Why the models' perplexities cannot be ranked, if they cannot."""
    if len({predictor.tokenizer for predictor in predictors}) > 1:
        return message("These models cut text into different tokens, so their perplexities cannot be compared.")
    if len({predictor.vocabulary.arrays["words"].tobytes() for predictor in predictors}) > 1:
        return message(
            "These models have different vocabularies, so their perplexities cannot be compared: "
            "a model that knows fewer words has an easier task."
        )
    if not all(predictor.model.normalised for predictor in predictors):
        return message("Stupid backoff gives scores, not probabilities, so it has no perplexity.")
    return None

"""Several models on one text."""

from typing import NamedTuple

import numpy as np

from nextword.api.language_model import LanguageModel
from nextword.completion.spaced import settled
from nextword.evaluation.figures import log10
from nextword.interface.messages import Message, message
from nextword.queries.options import MeasureQuery
from nextword.results import Figures, Predictions

_SHOWN, _CONTEXT = 10, 4


class Column(NamedTuple):
    before: str  # the text that `next` follows
    next: Predictions
    figures: Figures


class Disagreement(NamedTuple):
    before: list[str]
    token: str
    values: list[float]


class Comparison(NamedTuple):
    columns: list[Column]
    aligned: bool  # they cut the text into the same tokens
    disagreements: list[Disagreement]
    obstacle: Message | None  # why their perplexities cannot be ranked


def compare(models: list[LanguageModel], query: MeasureQuery) -> Comparison:
    sheets, columns = [model.scoresheet(query.text, query.context, query.lines) for model in models], []
    for model, sheet in zip(models, sheets, strict=True):
        before = settled(model.predictor, query.text)
        columns.append(Column(before, model.predict(before), sheet.about.figures))
    first, disagreements = sheets[0], []
    aligned = all(sheet.types == first.types and np.array_equal(sheet.ids, first.ids) for sheet in sheets)
    if aligned:
        values = np.stack([sheet.probabilities for sheet in sheets], 1)
        gaps = np.ptp(log10(np.maximum(values, 1e-300)), axis=1)
        for at in np.argsort(-gaps, kind="stable")[:_SHOWN].tolist():
            *before_it, token = (first.types[word] for word in first.ids[max(at - _CONTEXT, 0) : at + 1])
            disagreements.append(Disagreement(before_it, token, values[at].tolist()))
    return Comparison(columns, aligned, disagreements, _obstacle(models))


def _obstacle(models: list[LanguageModel]) -> Message | None:
    vocabularies = [model.engine.vocabulary for model in models]
    if len({vocabulary.tokenizer for vocabulary in vocabularies}) > 1:
        return message("These models cut text into different tokens, so their perplexities cannot be compared.")
    if len({vocabulary.arrays["words"].tobytes() for vocabulary in vocabularies}) > 1:
        return message(
            "These models have different vocabularies, so their perplexities cannot be compared: "
            "a model that knows fewer words has an easier task."
        )
    if not all(model.engine.normalised for model in models):
        return message("Stupid backoff gives scores, not probabilities, so it has no perplexity.")
    return None

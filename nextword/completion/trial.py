"""Evaluating a model on a text: its figures, and what a typist would gain."""

import msgspec
import numpy as np

from nextword.evaluation.ranking import ranking_figures
from nextword.interface.messages import Problem
from nextword.models.progress import Monitor
from nextword.queries.options import EvaluateQuery
from nextword.queries.predictor import Predictor
from nextword.queries.scoring import scored
from nextword.results import Evaluation
from nextword.text.reading import Text


def evaluate(predictor: Predictor, text: Text, query: EvaluateQuery, monitor: Monitor | None) -> Evaluation:
    sheet, passage = scored(predictor, text, query.context)
    if not len(sheet.ids):
        raise Problem("empty_corpus", "The text is empty: it has no tokens.")
    written = np.array(sheet.types, object)[sheet.ids].tolist()
    return Evaluation(
        **msgspec.structs.asdict(sheet.about.figures),
        **ranking_figures(predictor.model, passage, written, monitor)._asdict(),
        context=query.context,
        bits_per_character=sheet.bits_per_character(),
    )

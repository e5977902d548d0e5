"""The way in."""

from nextword.completion.characters import complete_by_character
from nextword.completion.words import complete_word
from nextword.interface.messages import Problem
from nextword.models.transformer.contract import AWAY
from nextword.results import Completion
from nextword.scoring.options import CompleteQuery
from nextword.scoring.predictor import Predictor


def complete(predictor: Predictor, query: CompleteQuery) -> Completion:
    """Typing goes on while a transformer is away, and the answer says so."""
    try:
        if predictor.model.is_ready():
            return complete_exactly(predictor, query)
    except Problem as problem:
        if problem.code != AWAY:
            raise
    completion = complete_exactly(predictor.stand_in, query)
    completion.degraded = True
    return completion


def complete_exactly(predictor: Predictor, query: CompleteQuery) -> Completion:
    return (complete_by_character if predictor.tokenizer.mode == "char" else complete_word)(predictor, query)

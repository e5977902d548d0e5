"""The way in: the list and the ghost text for a draft."""

from nextword.completion.draft import cursor_at
from nextword.completion.ghost import ghost_text
from nextword.completion.suggestions import suggestions_for
from nextword.interface.messages import Problem
from nextword.models.transformer.contract import AWAY
from nextword.results import Completion
from nextword.scoring.options import CompleteQuery
from nextword.scoring.predictor import Predictor


def complete(predictor: Predictor, query: CompleteQuery) -> Completion:
    """Typing goes on while a transformer is away, and the answer says so."""
    try:
        if predictor.model.is_ready():
            return _completion(predictor, query)
    except Problem as problem:
        if problem.code != AWAY:
            raise
    completion = _completion(predictor.stand_in, query)
    completion.degraded = True
    return completion


def _completion(predictor: Predictor, query: CompleteQuery) -> Completion:
    cursor = cursor_at(predictor, query.text)
    suggestions = suggestions_for(predictor, query.text, cursor, query.k)
    ghost = ghost_text(predictor, cursor, query.confidence)
    return Completion(suggestions, ghost.phrase, predictor.tokenizer.mode, ghost.chance, predictor.spaced_marks)

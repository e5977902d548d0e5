"""The entry point for a keystroke: the list of suggestions and the ghost text for a draft."""

from nextword.completion.characters import characters_for
from nextword.completion.completer import Completer
from nextword.completion.ghost import ghost_text
from nextword.completion.suggestions import suggestions_for
from nextword.interface.messages import Problem
from nextword.models.transformer.contract import AWAY
from nextword.results import Completion
from nextword.scoring.options import CompleteQuery
from nextword.scoring.predictor import Predictor
from nextword.text.never import Never


def complete(predictor: Predictor, query: CompleteQuery, never: Never) -> Completion:
    """Answer one keystroke. While the transformer is away or busy, the stand-in answers and sets `degraded`."""
    completer = Completer(predictor, query.text, query.reply_to, never)
    if characters := characters_for(completer, query.k):
        return Completion(characters, "", predictor.tokenizer.mode)
    try:
        if predictor.answers_in_time():
            return _completion(completer, query)
    except Problem as problem:
        if problem.code != AWAY:
            raise
    completion = _completion(completer.stand_in, query)
    completion.degraded = True
    return completion


def _completion(completer: Completer, query: CompleteQuery) -> Completion:
    predictor = completer.predictor
    cursor = completer.cursor()
    suggestions = suggestions_for(completer, cursor, query.k)
    ghost = ghost_text(completer, cursor, query.confidence)
    return Completion(suggestions, ghost.phrase, predictor.tokenizer.mode, ghost.chance, predictor.spaced_marks)

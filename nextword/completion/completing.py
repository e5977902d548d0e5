"""The way in."""

from nextword.completion.characters import complete_by_character
from nextword.completion.words import complete_word
from nextword.queries.options import CompleteQuery
from nextword.queries.predictor import Predictor
from nextword.results import Completion


def complete(predictor: Predictor, query: CompleteQuery) -> Completion:
    return (complete_by_character if predictor.tokenizer.mode == "char" else complete_word)(predictor, query)

"""Generating from a text that may end in half a word."""

import numpy as np
from msgspec.structs import replace

from nextword.completion.candidates import fitting
from nextword.completion.spaced import cuts, settled
from nextword.results import Generation
from nextword.scoring.generation import draw, sampled
from nextword.scoring.options import GenerateQuery
from nextword.scoring.predictor import A_NAME, History, Predictor


def generate(predictor: Predictor, query: GenerateQuery) -> Generation:
    """Finish the current word and sentence or, after a finished one, write the next."""
    random, history = np.random.default_rng(query.seed), predictor.history(query.text, A_NAME)
    written = len(history.text)
    if finished := _with_word_finished(predictor, query, random):
        history = finished
        if query.max_tokens == 1:
            return Generation(query.text + history.text[written:], history.text[written:], "length")
        query = replace(query, max_tokens=query.max_tokens - 1)
    longer, stopped = sampled(predictor, history, query, random)
    return Generation(query.text + longer.text[written:], longer.text[written:], stopped)


def _with_word_finished(predictor: Predictor, query: GenerateQuery, random: np.random.Generator) -> History | None:
    text = predictor.tail(query.text)
    if settled(predictor, query.text) == text:
        return None
    cut, start, strengths = fitting(predictor, cuts(predictor, text)[0])
    if not strengths.any():
        return None
    token = start + draw(strengths.astype(np.float64), query, random)
    return History((*cut.history.tokens, token), text + predictor.vocabulary.forms[token][len(cut.typed) :])

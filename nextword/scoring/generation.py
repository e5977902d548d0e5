"""Generating text, token by token."""

import numpy as np

from nextword.models.ranking import top
from nextword.scoring.options import GenerateQuery
from nextword.scoring.predictor import History, Predictor

MOST_CHARACTERS = 50_000  # a token may be of any length


def sampled(
    predictor: Predictor, start: History, query: GenerateQuery, random: np.random.Generator
) -> tuple[History, str]:
    """The history with the tokens that were drawn, and why there are no more."""
    vocabulary, history = predictor.vocabulary, start
    while (
        len(history.tokens) - len(start.tokens) < query.max_tokens
        and len(history.text) - len(start.text) < MOST_CHARACTERS
    ):
        scores = predictor.model.distribution(predictor.state(history)).astype(np.float64)
        scores[vocabulary.unk] = 0
        if vocabulary.starts_sentence(history.tokens):
            scores[vocabulary.eos] = 0  # no sentence is empty
        token = draw(scores, query, random) if scores.any() else vocabulary.eos
        if token == vocabulary.eos:
            return history, "end"
        history = predictor.after(history, token)
    return history, "length"


def draw(scores: np.ndarray, query: GenerateQuery, random: np.random.Generator) -> int:
    if query.temperature < 1e-6:
        return int(scores.argmax())
    candidates = np.array(top(scores, query.top_k)) if query.top_k or query.top_p < 1 else scores.nonzero()[0]
    weights = scores[candidates]
    cumulative = (weights if query.temperature == 1 else (weights / weights.max()) ** (1 / query.temperature)).cumsum()
    last = min(int(cumulative.searchsorted(query.top_p * cumulative[-1] * (1 - 1e-12))), len(cumulative) - 1)
    return int(candidates[min(cumulative.searchsorted(random.random() * cumulative[last], "right"), last)])

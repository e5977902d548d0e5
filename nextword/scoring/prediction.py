"""The ranked next tokens, and where one token's probability comes from."""

import msgspec
import numpy as np

from nextword.interface.messages import Problem, excerpt
from nextword.models.base import Passage, State
from nextword.models.ranking import ahead_of, top
from nextword.results import Explanation, Prediction, Predictions
from nextword.scoring.figures import context_words
from nextword.scoring.options import ExplainQuery, PredictQuery
from nextword.scoring.predictor import Predictor
from nextword.text.tokenizer import BOS, EOS
from nextword.text.wrapping import unwrap

_MOST_WITH_PARTS = 100  # predictions


def _ranked(predictor: Predictor, scores: np.ndarray, ids: list[int]) -> list[Prediction]:
    words, forms, values = (
        predictor.vocabulary.words,
        predictor.vocabulary.forms,
        zip(ids, scores[ids].tolist(), strict=True),
    )
    if predictor.model.normalised:
        return [Prediction(words[token], forms[token], probability=value) for token, value in values]
    return [Prediction(words[token], forms[token], score=value) for token, value in values]


def predict(predictor: Predictor, query: PredictQuery) -> Predictions:
    model, history = predictor.model, predictor.history(query.text)
    scores = predictor.distribution(history)
    if not (ids := top(scores, query.k)):
        return Predictions(
            [], unseen_context=context_words(model.context_length, [model.vocabulary.words[t] for t in history.tokens])
        )
    predictions = _ranked(predictor, scores, ids)
    if len(ids) <= _MOST_WITH_PARTS and (parts := model.contributions(predictor.state(history), ids)):
        for prediction, own in zip(predictions, parts, strict=True):
            prediction.parts = own
    return Predictions(predictions, max(1 - sum(scores[ids].tolist()), 0.0) if model.normalised else None)


def explain(predictor: Predictor, query: ExplainQuery) -> Explanation:
    vocabulary = predictor.vocabulary
    state, written = (
        _after_text(predictor, query) if query.position is None else _within_text(predictor, query, query.position)
    )
    scores = predictor.model.distribution(state)
    token = vocabulary.find(written) if written else next(iter(top(scores, 1)), vocabulary.eos)
    return Explanation(
        token=written or vocabulary.words[token],
        known=token != vocabulary.unk,
        rank=int(ahead_of(scores, token).sum()) + 1 if scores[token] > 0 else None,
        expected=_ranked(predictor, scores, top(scores, query.k)),
        probability=float(scores[token]) if predictor.model.normalised else None,
        score=None if predictor.model.normalised else float(scores[token]),
        **msgspec.structs.asdict(predictor.model.explain(state, token)),
    )


def _after_text(predictor: Predictor, query: ExplainQuery) -> tuple[State, str | None]:
    written = predictor.tokenizer.normalise(predictor.tokenizer.clean(query.token)) if query.token else None
    if written and (written == BOS or (written == EOS and not predictor.vocabulary.ends) or len(written.split()) > 1):
        raise Problem("bad_option", "“%(token)s” is not a token that can be predicted.", token=excerpt(written))
    return predictor.state(predictor.history(query.text)), written


def _within_text(predictor: Predictor, query: ExplainQuery, position: int) -> tuple[State, str]:
    """The text is read as `score` reads it."""
    tokenizer = predictor.tokenizer
    sentences = predictor.sentences(unwrap(tokenizer.clean(query.text), query.lines, tokenizer.mode).text)
    (types, ids), passage = sentences.tokens, predictor.passage(sentences, query.context == "document")
    places = np.arange(len(ids)) if predictor.vocabulary.ends else np.flatnonzero(ids)
    if not -len(places) <= position < len(places):
        raise Problem("bad_option", "position is outside the text, which has %(count)s tokens.", count=len(places))
    at = int(places[position])
    start = 0 if passage.document else int(np.flatnonzero(np.append(0, ids[:at]) == 0)[-1])
    before = Passage(passage.stream[start : at + 1], True, passage.written and passage.written[start : at + 1])
    return predictor.model.last_state(before), tokenizer.normalise(types[ids[at]])

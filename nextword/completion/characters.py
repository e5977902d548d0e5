"""Suggestions from a model of characters: the likeliest next letters, each continued greedily to a word’s end."""

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from nextword.completion.candidates import LONGEST_WORD
from nextword.completion.ghost import Ghost
from nextword.models.ranking import top
from nextword.results import Completion, Suggestion
from nextword.scoring.options import CompleteQuery
from nextword.scoring.predictor import A_NAME, History, Predictor
from nextword.text.scripts import is_unspaced
from nextword.text.tokenizer import EOS, SPACE

_MOST_SUGGESTIONS, _LONGEST_REST, _LONGEST_PHRASE = 100, 24, 40


class _Word(NamedTuple):
    value: float
    rest: str
    first: int


def complete_by_character(predictor: Predictor, query: CompleteQuery) -> Completion:
    text = predictor.tail(query.text)
    typed = "".join(
        takewhile(lambda letter: letter.isalnum() and not is_unspaced(letter), text[: -LONGEST_WORD - 1 : -1])
    )[::-1]
    history, lead = _past_punctuation(predictor, text)
    scores = np.where(predictor.vocabulary.offered, predictor.distribution(history), 0)
    firsts = top(scores, min(query.k or _MOST_SUGGESTIONS, _MOST_SUGGESTIONS))
    words = sorted((_finished(predictor, history, first) for first in firsts), key=lambda word: -word.value)
    suggestions = [
        Suggestion(typed + rest, 0, lead + rest, "exact", not is_unspaced(rest[-1]), **{predictor.measure: value})
        for value, rest, _ in words
    ]
    offer = _ghost(predictor, history, words[0].first, query.confidence) if words else Ghost()
    return Completion(suggestions, offer.phrase and lead + offer.phrase, "char", offer.confidence)


def _past_punctuation(predictor: Predictor, text: str) -> tuple[History, str]:
    """After a mark that the model expects a space or the end to follow, the next word is offered, with that space."""
    history = predictor.history(text)
    expected = predictor.vocabulary.words[int(predictor.distribution(history).argmax())]
    if text[-1:].strip() and not text[-1].isalnum() and expected in (SPACE, EOS):
        lead = "" if any(map(is_unspaced, text[-3:])) else " "
        return predictor.history(text + lead, A_NAME), lead
    return history, ""


def _finished(predictor: Predictor, history: History, first: int) -> _Word:
    vocabulary, value = predictor.vocabulary, float(predictor.distribution(history)[first])
    history = predictor.after(history, first)
    rest = vocabulary.words[first]
    while len(rest) < _LONGEST_REST and not is_unspaced(rest[0]):
        following = predictor.distribution(history)
        if not (vocabulary.offered[token := int(following.argmax())] and following[token]):
            break
        history, value, rest = (
            predictor.after(history, token),
            value * float(following[token]),
            rest + vocabulary.words[token],
        )
    return _Word(value, rest, first)


def _ghost(predictor: Predictor, history: History, token: int, confidence: float) -> Ghost:
    """Whole words: the chance that one ends where it does counts too."""
    vocabulary, phrase, chance, offer = predictor.vocabulary, "", 1.0, Ghost()
    scores = predictor.distribution(history)
    while len(phrase) < _LONGEST_PHRASE and scores[token] and token not in (vocabulary.eos, vocabulary.unk):
        chance *= float(scores[token] / scores.sum())
        if chance < confidence:
            break
        letter, history = vocabulary.words[token], predictor.after(history, token)
        phrase, scores = phrase + letter.replace(SPACE, " "), predictor.distribution(history)
        if vocabulary.offered[token] and scores.any():
            ends = 1.0 if is_unspaced(letter[0]) else float(scores[~vocabulary.offered].sum() / scores.sum())
            if chance * ends >= confidence and (len(phrase) > 1 or is_unspaced(letter[0])):
                offer = Ghost(phrase, chance * ends)
        token = int(scores.argmax())
    return offer

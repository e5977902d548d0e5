"""What a query will cost, so that a host can charge for it, or refuse it, before it is done."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

from nextword import LanguageModel
from webapp.services.items import Item

# Seconds on one core. They need only be of the right size: what a request really took is counted afterwards.
_PER_TOKEN = 2e-6  # scored, besides the model's arithmetic
_PER_RESULT = 1.5e-5  # in the answer
_PER_WORD_RANKED = 1e-9
_PER_KEYSTROKE = 1e-4  # that `evaluate` simulates
_PER_BYTE = 2e-10  # of a file that is opened
_PER_WORD_UNPACKED = 3e-7  # of its vocabulary
_PER_SUBWORD = 1.2e-3  # in the transformer's process
_PER_WORD_CORRECTED = 3e-3  # in the search for spellings
_PER_PINYIN_LETTER = 6e-4  # in the search for characters
_SLOW = 2e-3  # a model that takes longer for a token is slow, as a transformer is

_OPERATIONS_A_SECOND = 3e10
_BYTES_A_WORD = 5  # to estimate a text's tokens without splitting it
_PATHS = 5  # that the search for spellings scores for each word
_MOST_TYPED = 12_000  # keystrokes that `evaluate` simulates


def free(_seconds: float) -> None:
    """Charge nothing, as in personal mode."""


charge: ContextVar[Callable[[float], None]] = ContextVar("charge", default=free)
"""Gets the seconds that the request in hand is about to take. It may refuse, or wait for a turn."""


def _tokens(model: LanguageModel, text: str) -> float:
    if model.predictor.tokenizer.mode == "char":
        return len(text)
    return len(text.encode(errors="replace")) / _BYTES_A_WORD


def _per_token(model: LanguageModel) -> float:
    return _PER_TOKEN + model.engine.operations / _OPERATIONS_A_SECOND


def is_slow(model: LanguageModel) -> bool:
    return _per_token(model) > _SLOW


def to_open(item: Item) -> float:
    return item.result_bytes * _PER_BYTE + (item.summary or {}).get("vocabulary_size", 0) * _PER_WORD_UNPACKED


def to_read(subwords: int) -> float:
    return subwords * _PER_SUBWORD


def to_score(model: LanguageModel, text: str) -> float:
    return _tokens(model, text) * _per_token(model)


def to_answer(model: LanguageModel, name: str, query: Mapping[str, Any]) -> float:
    words = len(model.engine.vocabulary)
    per_distribution = _per_token(model) + words * _PER_WORD_RANKED
    if name == "score":
        return to_score(model, query["text"])
    if name == "evaluate":
        return (
            3 * _tokens(model, query["text"]) * per_distribution + min(len(query["text"]), _MOST_TYPED) * _PER_KEYSTROKE
        )
    if name == "correct":
        return _tokens(model, query["text"]) * (_PATHS * _per_token(model) + _PER_WORD_CORRECTED)
    if name == "pinyin":
        return len(query["text"]) * _PER_PINYIN_LETTER * max(query["k"] / 5, 1)
    if name == "generate":
        return min(query["max_tokens"], 100) * per_distribution  # a sentence seldom has more
    return per_distribution + min(query.get("k", 1) or words, words) * _PER_RESULT

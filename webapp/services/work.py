"""What a query will cost, so that a host can charge for it, or refuse it, before it is done."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

from nextword import LanguageModel
from webapp.services.items import Item

# On one core. They need only be of the right size: what a request really took is counted afterwards.
_OPERATIONS_A_SECOND = 3e10
_A_TOKEN, _A_RESULT, _A_WORD_RANKED, _A_KEY = 2e-6, 1.5e-5, 1e-9, 1e-4  # seconds
_A_BYTE, _A_WORD_UNPACKED = 2e-10, 3e-7  # seconds
_SLOW = 2e-3  # seconds for a token: a transformer's
_A_SUBWORD = 1.2e-3  # seconds, in the transformer's process
_A_WORD_MENDED, _A_LETTER_CONVERTED = 3e-3, 6e-4  # seconds, in the search
_PATHS = 5  # that it scores for each word
_MOST_TYPED = 12_000  # keys, by `evaluate`


def free(_seconds: float) -> None:
    """In personal mode."""


charge: ContextVar[Callable[[float], None]] = ContextVar("charge", default=free)
"""Gets the seconds that the request in hand is about to take. It may refuse, or wait for a turn."""


def _tokens(model: LanguageModel, text: str) -> float:
    return len(text) if model.predictor.tokenizer.mode == "char" else len(text.encode(errors="replace")) / 5


def _a_token(model: LanguageModel) -> float:
    return _A_TOKEN + model.engine.operations / _OPERATIONS_A_SECOND


def is_slow(model: LanguageModel) -> bool:
    return _a_token(model) > _SLOW


def to_open(item: Item) -> float:
    return item.result_bytes * _A_BYTE + (item.summary or {}).get("vocabulary_size", 0) * _A_WORD_UNPACKED


def to_read(subwords: int) -> float:
    return subwords * _A_SUBWORD


def to_score(model: LanguageModel, text: str) -> float:
    return _tokens(model, text) * _a_token(model)


def to_answer(model: LanguageModel, name: str, query: Mapping[str, Any]) -> float:
    words = len(model.engine.vocabulary)
    a_distribution = _a_token(model) + words * _A_WORD_RANKED
    if name == "score":
        return to_score(model, query["text"])
    if name == "evaluate":
        return 3 * _tokens(model, query["text"]) * a_distribution + min(len(query["text"]), _MOST_TYPED) * _A_KEY
    if name == "correct":
        return _tokens(model, query["text"]) * (_PATHS * _a_token(model) + _A_WORD_MENDED)
    if name == "pinyin":
        return len(query["text"]) * _A_LETTER_CONVERTED * max(query["k"] / 5, 1)
    if name == "generate":
        return min(query["max_tokens"], 100) * a_distribution  # a sentence seldom has more
    return a_distribution + min(query.get("k", 1) or words, words) * _A_RESULT

"""Generating text, token by token."""

from typing import Any

import numpy as np

from webapp.lm.model import top
from webapp.lm.options import GenerateQuery
from webapp.lm.predictor import A_NAME, Predictor
from webapp.lm.vocabulary import Vocabulary
from webapp.text.spacing import append

MOST_CHARACTERS = 50_000  # a token may be of any length


def generate(predictor: Predictor, query: GenerateQuery) -> dict[str, Any]:
    """Finish the current sentence or, after a finished one, write the next. `text` includes the prompt."""
    history = predictor.history(query.text, A_NAME)
    tokens, stopped = sample_tokens(predictor, history, query, np.random.default_rng(query.seed))
    prompt = predictor.tail(query.text)
    continuation = write(predictor.vocabulary, prompt, history, tokens)[len(prompt) :]
    return {"text": query.text + continuation, "continuation": continuation, "stopped": stopped}


def sample_tokens(
    predictor: Predictor, history: list[int], query: GenerateQuery, random: np.random.Generator
) -> tuple[list[int], str]:
    vocabulary, tokens = predictor.vocabulary, list[int]()
    characters = 0
    while len(tokens) < query.max_tokens and characters < MOST_CHARACTERS:
        scores = predictor.model.distribution(history + tokens).astype(np.float64)
        scores[vocabulary.unk] = 0
        if not tokens and starts_sentence(vocabulary, history):
            scores[vocabulary.eos] = 0  # no sentence is empty
        token = _draw(scores, query, random) if scores.any() else vocabulary.eos
        if token == vocabulary.eos:
            return tokens, "end"
        tokens.append(token)
        characters += len(vocabulary.words[token])
    return tokens, "length"


def _draw(scores: np.ndarray, query: GenerateQuery, random: np.random.Generator) -> int:
    if query.temperature < 1e-6:
        return int(scores.argmax())
    candidates = np.array(top(scores, query.top_k)) if query.top_k or query.top_p < 1 else scores.nonzero()[0]
    weights = scores[candidates]
    cumulative = (weights if query.temperature == 1 else (weights / weights.max()) ** (1 / query.temperature)).cumsum()
    last = min(int(cumulative.searchsorted(query.top_p * cumulative[-1] * (1 - 1e-12))), len(cumulative) - 1)
    return int(candidates[min(cumulative.searchsorted(random.random() * cumulative[last], "right"), last)])


def starts_sentence(vocabulary: Vocabulary, history: list[int]) -> bool:
    return not history or history[-1] == vocabulary.eos


def shown(vocabulary: Vocabulary, history: list[int], token: int) -> str:
    """`token` as the corpus writes it, with a capital if it opens a sentence and the corpus's sentences have one."""
    form = vocabulary.forms[token]
    if vocabulary.capitalises and form[0].islower():
        quoted = bool(history) and vocabulary.words[history[-1]] in ("“", "‘", '"', "(")
        if starts_sentence(vocabulary, history[-2:-1] if quoted else history[-1:]):
            return form[0].upper() + form[1:]
    return form


def write(vocabulary: Vocabulary, text: str, history: list[int], tokens: list[int]) -> str:
    """`text`, whose ids are `history`, with `tokens` typed after it."""
    history = history[-2:]
    for token in tokens:
        if vocabulary.tokenizer.mode == "char" and history[-1:] == [vocabulary.eos] and text[-1:] in ".!?":
            text += " "
        text = append(vocabulary.tokenizer, text, shown(vocabulary, history, token))
        history = [*history[-1:], token]
    return text

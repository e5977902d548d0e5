"""One result for each of many texts, a batch at a time, so that memory does not grow with their number."""

import math
from collections.abc import Iterable, Iterator
from itertools import count, repeat

import numpy as np
from msgspec import UNSET

from nextword.evaluation.figures import Sums, listed, perplexities, spelling_bits
from nextword.interface.messages import Problem, render
from nextword.interface.options import storable
from nextword.models.base import Passage
from nextword.queries.predictor import Predictor
from nextword.results import Row, Score
from nextword.text.batch import Records
from nextword.text.wrapping import unwrap

_BATCH = 1 << 20  # characters


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """The first is one text, so that a slow source gets its first result at once. A list is all there already."""
    batch, size, most = list[str](), 0, _BATCH if isinstance(texts, list | tuple) else 0
    for text in texts:
        if not isinstance(text, str):
            raise Problem("bad_option", "Give texts or paths, not %(type)s.", type=type(text).__name__)
        batch.append(text)
        size += len(text) + 1
        if size > most:
            yield batch
            batch, size, most = [], 0, min(4 * size, _BATCH)
    if batch:
        yield batch


def in_batches(texts: Iterable[str]) -> Iterator[Records]:
    return map(Records, _batches(texts))


def score_rows(predictor: Predictor, batches: Iterable[Records], context: str, lines: str) -> Iterator[list[Row]]:
    done = 0
    for batch in batches:
        yield rows_of(predictor, batch, done, context, lines)
        done += len(batch.texts)


def rows_of(predictor: Predictor, batch: Records, before: int, context: str, lines: str) -> list[Row]:
    """`before` rows came earlier."""
    perplexity, known, total, tokens, unknown, bits = row_columns(predictor, batch.texts, context, lines)
    ids = batch.ids or repeat(UNSET)
    rows = list(map(Row, count(before + 1), ids, perplexity, known, total, bits, tokens, unknown))
    for at, cause in (batch.faults or {}).items():
        rows[at].error = render(cause)
    return rows


def together(rows: list[Row], normalised: bool) -> Score:
    """The rows, with the figures of them all."""
    tokens, unknown = (sum(getattr(row, name) for row in rows) for name in ("token_count", "unknown_count"))
    total = sum(-math.inf if row.log10 is None else row.log10 for row in rows)
    known = [(row.token_count - row.unknown_count, row.perplexity_known or math.inf) for row in rows]
    known_total = -sum(times * math.log10(perplexity) for times, perplexity in known if times)
    both = perplexities(np.array([total, known_total]), np.array([tokens, tokens - unknown]), normalised)
    perplexity, perplexity_known, log10 = listed(np.append(both, total))
    measure = "probability" if normalised else "score"
    return Score(perplexity, perplexity_known, log10, tokens, unknown, measure=measure, rows=rows)


def row_columns(predictor: Predictor, texts: list[str], context: str, lines: str) -> list[list]:
    """The first five fields of `Figures`, and the bits per character."""
    model, tokenizer = predictor.model, predictor.tokenizer
    if "\n" in "".join(texts):
        texts = [unwrap(tokenizer.clean(text), lines, tokenizer.mode).text if "\n" in text else text for text in texts]
    tokens, sentences, characters = tokenizer.tokenize_rows(texts, lambda joined: predictor.quoted(storable(joined)))
    stream = model.vocabulary.encode(tokens)
    starts = np.append(0, np.flatnonzero(tokens.ids == 0) + 1)[sentences.cumsum() - sentences]
    if model.reads_text or (context == "document" and model.reach > model.context_length):
        passages = (predictor.passage(predictor.sentences(text), context == "document") for text in texts)
        probabilities = np.concatenate(list(map(model.probabilities, passages)))
    else:
        probabilities = model.probabilities(Passage(stream))
    known = stream != model.vocabulary.unk
    sums, spelling = Sums(probabilities, known, starts, model.normalised), np.zeros(len(stream), np.int64)
    unknown, which = np.unique(tokens.ids[~known], return_inverse=True)
    spelling[~known] = spelling_bits([tokenizer.normalise(tokens.types[at]) for at in unknown.tolist()])[which]
    with np.errstate(invalid="ignore"):  # an empty row has no characters
        return [*sums.columns(), listed(sums.bits(spelling) / characters)]

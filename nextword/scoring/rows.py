"""One result for each of many texts, a batch at a time, so that memory does not grow with their number."""

import math
from collections.abc import Iterable, Iterator
from itertools import count, pairwise, repeat

import numpy as np
from msgspec import UNSET
from msgspec.structs import asdict

from nextword.interface.messages import Problem, render
from nextword.results import Row, Score
from nextword.scoring.figures import Sums, combined, listed, unknown_bits
from nextword.scoring.predictor import Predictor
from nextword.system import memory
from nextword.text.batch import Records
from nextword.text.wrapping import unwrap

_BATCH = 1 << 20  # characters
_AT_A_TIME = 1_000  # rows: few enough to stay in the processor's cache, and to hold Python's lock only briefly


def _text(text: object) -> str:
    """A missing text is an empty row. pandas writes one as NaN."""
    if text is None or (isinstance(text, float) and math.isnan(text)):
        return ""
    if not isinstance(text, str):
        raise Problem("bad_option", "Give texts or paths, not %(type)s.", type=type(text).__name__)
    return text


def _as_they_come(texts: Iterable[str]) -> Iterator[list[str]]:
    """The first is one text, so that a slow source gets its first result at once."""
    batch = list[str]()
    size = 0
    most = 0
    for text in map(_text, texts):
        batch.append(text)
        size += len(text) + 1
        if size > most:
            yield batch
            batch, size, most = [], 0, min(4 * size, _BATCH)
    if batch:
        yield batch


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    if not isinstance(texts, list) or set(map(type, texts)) != {str}:
        return _as_they_come(texts)
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    cuts = np.flatnonzero(np.diff(ends // _BATCH)) + 1
    return (texts[start:end] for start, end in pairwise([0, *cuts.tolist(), len(texts)]))


def in_batches(texts: Iterable[str]) -> Iterator[Records]:
    return map(Records, _batches(texts))


def score_rows(predictor: Predictor, batches: Iterable[Records], context: str, lines: str) -> Iterator[list[Row]]:
    memory.keep_freed()
    done = 0
    for batch in batches:
        yield from rows_of(predictor, batch, done, context, lines)
        done += len(batch.texts)


def rows_of(predictor: Predictor, batch: Records, before: int, context: str, lines: str) -> Iterator[list[Row]]:
    """The batch's rows, some at a time. `before` rows came earlier."""
    columns = _columns(predictor, batch.texts, context, lines)
    faults = batch.faults or {}
    for start in range(0, len(batch.texts), _AT_A_TIME):
        some = slice(start, start + _AT_A_TIME)
        perplexity, known, total, tokens, unknown, bits = (listed(column[some]) for column in columns)
        ids = batch.ids[some] if batch.ids else repeat(UNSET)
        rows = list(map(Row, count(before + start + 1), ids, perplexity, known, total, bits, tokens, unknown))
        for at in faults.keys() & range(start, some.stop) if faults else ():
            rows[at - start].error = render(faults[at])
        yield rows


def together(rows: list[Row], normalised: bool) -> Score:
    """The rows, with the figures of them all."""
    return Score(**asdict(combined(rows, normalised)), rows=rows)


def _columns(predictor: Predictor, texts: list[str], context: str, lines: str) -> list[np.ndarray]:
    """The first five fields of `Figures`, and the bits per character."""
    model, tokenizer = predictor.model, predictor.tokenizer
    if "\n" in "".join(texts):
        texts = [unwrap(tokenizer.clean(text), lines, tokenizer.mode).text if "\n" in text else text for text in texts]
    tokens, sentences, characters = tokenizer.tokenize_rows(texts, predictor.reader.quoted)
    stream = model.vocabulary.encode(tokens)
    starts = np.append(0, np.flatnonzero(tokens.ids == 0) + 1)[sentences.cumsum() - sentences]
    logs = predictor.logs_of_rows(texts, tokens, stream, context == "document")
    known = stream != model.vocabulary.unk
    sums = Sums(logs, known, starts, model.normalised, model.vocabulary.uncounted(stream))
    spelling = np.zeros(len(stream)) if predictor.charges_spelling else unknown_bits(tokenizer, tokens, known)
    with np.errstate(invalid="ignore"):  # an empty row has no characters
        return [*sums.figures(), sums.bits(spelling) / characters]

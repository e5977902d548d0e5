"""One result for each of many texts, a batch at a time, so that memory does not grow with their number."""

from collections.abc import Iterable, Iterator

import numpy as np

from nextword.evaluation.figures import Sums, listed, spelling_bits
from nextword.interface.messages import Problem
from nextword.interface.options import storable
from nextword.models.base import Passage
from nextword.queries.predictor import Predictor
from nextword.results import Row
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


def score_rows(predictor: Predictor, texts: Iterable[str], context: str, lines: str) -> Iterator[Row]:
    done = 0
    for batch in _batches(texts):
        columns = row_columns(predictor, batch, context, lines)
        for row, (perplexity, known, total, tokens, unknown, bits) in enumerate(zip(*columns, strict=True), done + 1):
            yield Row(
                row=row,
                perplexity=perplexity,
                perplexity_known=known,
                log10=total,
                bits_per_character=bits,
                token_count=tokens,
                unknown_count=unknown,
            )
        done += len(batch)


def row_columns(predictor: Predictor, texts: list[str], context: str, lines: str) -> list[list]:
    """The first five fields of `Figures`, and the bits per character."""
    model, tokenizer = predictor.model, predictor.tokenizer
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

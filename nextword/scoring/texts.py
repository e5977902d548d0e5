"""The figures of finished text."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from nextword.interface.messages import Problem
from nextword.models.reader import Sentences
from nextword.results import Figures, Zero
from nextword.scoring.figures import combined, pooled, zero_in
from nextword.scoring.predictor import Predictor
from nextword.scoring.scoresheet import About, Layout, Scoresheet
from nextword.system import memory
from nextword.text.reading import Text
from nextword.text.tokenizer import BOS, EOS, TokenizedText, Tokenizer

_BYTES_A_TOKEN = 80
_PART = 1 << 21  # characters


def scored(predictor: Predictor, text: Text, context: str, offset: int = 0) -> tuple[Scoresheet, Sentences]:
    """`offset` code points came before `text`."""
    model, tokenizer = predictor.model, predictor.tokenizer
    memory.require(tokenizer.expected_tokens(text.prose) * _BYTES_A_TOKEN)
    sentences = predictor.reader.sentences(text.prose)
    types, ids = sentences.tokens
    probabilities, logs = predictor.scores(sentences, context == "document")
    known = sentences.stream != model.vocabulary.unk
    texts = list(filter(None, map(str.strip, sentences.lines.split("\n"))))
    if len(texts) != np.count_nonzero(ids == 0):  # some lines hold only marks
        texts = [line for line in texts if not set(line.split()) <= {BOS, EOS}]
    if tokenizer.mode == "word":
        types = list(map(predictor.counted_as, types))
    figures = pooled(logs, known, model.normalised, model.vocabulary.uncounted(sentences.stream))
    figures.zero = zero_in(logs, ids, types, model.context_length)
    figures.joined_lines = text.joined_lines
    about = About(predictor.measure, model.context_length, figures, text.files, text.skipped)
    about.ends, about.charges_spelling = model.vocabulary.ends, predictor.charges_spelling
    layout = partial(_layout, tokenizer, text, sentences.tokens, offset)
    return Scoresheet(about, texts, types, ids, probabilities, logs, known, layout), sentences


def _layout(tokenizer: Tokenizer, text: Text, tokens: TokenizedText, offset: int) -> Layout:
    from nextword.text.spans import token_spans

    spans = token_spans(tokenizer, text.prose, tokens)
    ends = np.flatnonzero(tokens.ids == 0)[:-1]
    between = zip(spans[ends, 1].tolist(), spans[ends + 1, 0].tolist(), strict=True)
    gaps = [
        "",
        *(text.prose[start:end] if text.prose[start:end].isspace() or start == end else "\n" for start, end in between),
    ]
    if text.sent not in (None, text.prose):
        spans = token_spans(tokenizer, text.sent, tokens)
    return Layout(spans + offset, gaps)


def in_parts(predictor: Predictor, text: Text, context: str) -> Iterator[Scoresheet]:
    """A long text a part at a time, unless earlier sentences count. Only the text itself is ever held whole."""
    prose, model, start = text.prose, predictor.model, 0
    size = len(prose) if context == "document" and model.max_context > model.context_length else _PART
    while True:
        end = prose.find("\n", start + size) + 1 or len(prose)
        try:
            yield scored(
                predictor,
                text if end - start == len(prose) else replace(text, prose=prose[start:end], sent=None),
                context,
                start,
            )[0]
        except Problem as problem:
            stored = problem.stored()
            if line := stored["values"].get("line"):
                stored["values"]["line"] = str(int(line) + prose.count("\n", 0, start))
            raise Problem.restore(stored) from None
        if (start := end) == len(prose):
            return


def of_all(parts: list[Figures]) -> Figures:
    """The figures of the text that `in_parts` gave these of."""
    if len(parts) == 1:
        return parts[0]
    whole = combined(parts, parts[0].measure != "score")
    zeros = [part.zero for part in parts if part.zero]
    whole.zero = Zero(sum(zero.count for zero in zeros), zeros[0].ngram) if zeros else None
    whole.joined_lines = parts[0].joined_lines
    return whole

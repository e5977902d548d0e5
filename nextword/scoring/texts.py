"""The figures of finished text."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nextword.interface.messages import Problem
from nextword.models.base import Passage
from nextword.results import Figures, Zero
from nextword.scoring.figures import combined, pooled, zero_in
from nextword.scoring.predictor import Predictor
from nextword.scoring.scoresheet import About, Scoresheet
from nextword.system import memory
from nextword.text.reading import Text
from nextword.text.tokenizer import BOS, EOS

_BYTES_A_TOKEN = 80
_PART = 1 << 21  # characters


def scored(predictor: Predictor, text: Text, context: str) -> tuple[Scoresheet, Passage]:
    model, tokenizer = predictor.model, predictor.tokenizer
    memory.require(tokenizer.expected_tokens(text.prose) * _BYTES_A_TOKEN)
    sentences = predictor.sentences(text.prose)
    passage, (types, ids) = predictor.passage(sentences, context == "document"), sentences.tokens
    probabilities, known = model.probabilities(passage), passage.stream != model.vocabulary.unk
    texts = list(filter(None, map(str.strip, sentences.lines.split("\n"))))
    if len(texts) != np.count_nonzero(ids == 0):  # some lines hold only marks
        texts = [line for line in texts if not set(line.split()) <= {BOS, EOS}]
    figures = pooled(probabilities, known, model.normalised, model.vocabulary.uncounted(passage.stream))
    types = list(map(tokenizer.normalise, types)) if tokenizer.mode == "word" else types
    figures.zero, figures.joined_lines = zero_in(probabilities, ids, types, model.context_length), text.joined_lines
    about = About(predictor.measure, model.context_length, figures, text.files, text.skipped, model.vocabulary.ends)
    return Scoresheet(about, texts, types, ids, probabilities, known), passage


def in_parts(predictor: Predictor, text: Text, context: str) -> Iterator[Scoresheet]:
    """A long text a part at a time, unless earlier sentences count. Only the text itself is ever held whole."""
    prose, model, start = text.prose, predictor.model, 0
    size = len(prose) if context == "document" and model.reach > model.context_length else _PART
    while True:
        end = prose.find("\n", start + size) + 1 or len(prose)
        try:
            yield scored(predictor, replace(text, prose=prose[start:end]), context)[0]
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
    whole, zeros = combined(parts, parts[0].measure != "score"), [part.zero for part in parts if part.zero]
    whole.zero = Zero(sum(zero.count for zero in zeros), zeros[0].ngram) if zeros else None
    whole.joined_lines = parts[0].joined_lines
    return whole

"""The figures of finished text."""

import numpy as np

from nextword.evaluation.figures import pooled, zero_in
from nextword.evaluation.scoresheet import About, Scoresheet
from nextword.models.base import Passage
from nextword.queries.predictor import Predictor
from nextword.system import memory
from nextword.text.reading import Text
from nextword.text.tokenizer import BOS, EOS

_BYTES_A_TOKEN = 80


def scored(predictor: Predictor, text: Text, context: str) -> tuple[Scoresheet, Passage]:
    model, tokenizer = predictor.model, predictor.tokenizer
    memory.require(tokenizer.expected_tokens(text.prose) * _BYTES_A_TOKEN)
    sentences = predictor.sentences(text.prose)
    passage, (types, ids) = predictor.passage(sentences, context == "document"), sentences.tokens
    probabilities, known = model.probabilities(passage), passage.stream != model.vocabulary.unk
    texts = list(filter(None, map(str.strip, sentences.lines.split("\n"))))
    if len(texts) != np.count_nonzero(ids == 0):  # some lines hold only marks
        texts = [line for line in texts if not set(line.split()) <= {BOS, EOS}]
    figures = pooled(probabilities, known, model.normalised)
    types = list(map(tokenizer.normalise, types)) if tokenizer.mode == "word" else types
    figures.zero, figures.joined_lines = zero_in(probabilities, ids, types, model.context_length), text.joined_lines
    about = About(predictor.measure, model.context_length, figures, text.files, text.skipped)
    return Scoresheet(about, texts, types, ids, probabilities, known), passage

"""Several models on one text, ranked by bits per character, which no vocabulary or tokenizer can flatter.

Models cut a text differently, so a place in it is counted in letters and digits, which all of them keep.
"""

from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nextword.api.language_model import LanguageModel
from nextword.completion.draft import settled
from nextword.interface.messages import Message, message
from nextword.models.reader import A_NAME
from nextword.results import Figures, Predictions
from nextword.scoring.figures import listed
from nextword.scoring.options import MeasureQuery
from nextword.scoring.scoresheet import Scoresheet
from nextword.text.spacing import join
from nextword.text.tokenizer import EOS, Tokenizer

_GAINS, _CONTEXT, _SENTENCES = 8, 4, 50
_TIE = 5e-5  # bits per character: less than a page shows


class Column(NamedTuple):
    before: str  # the text that `next` follows
    next: Predictions
    figures: Figures
    bits_per_character: float | None  # None if it cannot be ranked


class Sentence(NamedTuple):
    """Or several, where the models do not end one at the same place."""

    text: str
    bits_per_character: list[float | None]


class Gain(NamedTuple):
    before: str
    text: str  # a token; or the shortest stretch that both models cut out
    winner: float  # bits
    runner_up: float


class Comparison(NamedTuple):
    columns: list[Column]
    ranking: list[int]  # of the columns that have a figure, best first
    tied: bool  # the first two
    sentences: list[Sentence]
    more_sentences: bool
    gains: list[Gain]
    caveats: list[Message]


class _Reading(NamedTuple):
    """One model's tokens."""

    sheet: Scoresheet
    tokenizer: Tokenizer
    ends: np.ndarray  # letters, up to the end of each
    bits: np.ndarray

    @classmethod
    def of(cls, model: LanguageModel, query: MeasureQuery) -> "_Reading":
        sheet = model.scoresheet(query.text, query.context, query.lines)
        letters = np.array([0, *(sum(map(str.isalnum, token.casefold())) for token in sheet.types[1:])])
        bits = sheet.spelling_bits() - sheet.logs * np.log2(10)
        return cls(sheet, model.predictor.tokenizer, letters[sheet.ids].cumsum(), bits)

    def text(self, start: int, end: int) -> str:
        tokens = [self.sheet.types[each] for each in self.sheet.ids[start:end]]
        return join(self.tokenizer, [token for token in tokens if token != EOS]).strip() or " ".join(tokens)


def compare(models: list[LanguageModel], query: MeasureQuery) -> Comparison:
    readings, columns = [_Reading.of(model, query) for model in models], []
    for model, (sheet, *_) in zip(models, readings, strict=True):
        before = _before_next(model, query.text)
        columns.append(Column(before, model.predict(before), sheet.about.figures, sheet.bits_per_character()))
    figures = {at: each.bits_per_character for at, each in enumerate(columns) if each.bits_per_character is not None}
    ranking = sorted(figures, key=figures.__getitem__)
    tied = len(ranking) > 1 and figures[ranking[1]] - figures[ranking[0]] < _TIE
    gains = _gains(*(readings[at] for at in ranking[:2])) if len(ranking) > 1 and not tied else []
    sentences = _sentences(readings)
    return Comparison(
        columns, ranking, tied, sentences[:_SENTENCES], len(sentences) > _SENTENCES, gains, _caveats(models)
    )


def _before_next(model: LanguageModel, text: str) -> str:
    """After a full stop, every model expects the end. The start of the next sentence says more."""
    predictor = model.predictor
    before = settled(predictor, text)
    ended = predictor.reader.history(before, A_NAME).tokens[-1:] == (predictor.vocabulary.eos,)
    return before + "\n" if ended else before


def _sentences(readings: list[_Reading]) -> list[Sentence]:
    stops = [each.ends[each.sheet.ids == 0] for each in readings]
    shared = reduce(np.intersect1d, stops)[: _SENTENCES + 1]
    cuts = [np.append(0, own.searchsorted(shared, "right")) for own in stops]  # in each model's sentences
    columns = []
    for (sheet, *_), cut in zip(readings, cuts, strict=True):
        bits, characters = sheet.sums.bits(sheet.spelling_bits()), sheet.characters()
        columns.append(listed(np.array([bits[a:b].sum() / characters[a:b].sum() for a, b in pairwise(cut)])))
    texts = [" ".join(readings[0].sheet.texts[a:b]) for a, b in pairwise(cuts[0])]
    return [Sentence(text, figures) for text, *figures in zip(texts, *columns, strict=True)]


def _gains(winner: _Reading, runner_up: _Reading) -> list[Gain]:
    both = winner, runner_up
    if np.array_equal(winner.ends, runner_up.ends):
        cuts = [np.arange(len(winner.ends) + 1)] * 2
    else:  # a mark or a space goes with the letters before it
        shared = np.intersect1d(winner.ends, runner_up.ends)
        cuts = [np.append(0, each.ends.searchsorted(shared, "right")) for each in both]
    fewer, more = (np.diff(np.append(0, each.bits.cumsum())[cut]) for each, cut in zip(both, cuts, strict=True))
    best, cut = np.argsort(fewer - more, kind="stable")[:_GAINS].tolist(), cuts[0]
    return [
        Gain(
            winner.text(cut[max(at - _CONTEXT, 0)], cut[at]),
            winner.text(cut[at], cut[at + 1]),
            float(fewer[at]),
            float(more[at]),
        )
        for at in best
        if fewer[at] < more[at]
    ]


def _caveats(models: list[LanguageModel]) -> list[Message]:
    tokenizers, caveats = [model.predictor.tokenizer for model in models], []
    if len({model.predictor.counted_as("A") for model in models}) > 1:
        caveats.append(message("A model that ignores case is not charged for capitals, which helps it a little."))
    if len({tokenizer.drop_punctuation for tokenizer in tokenizers}) > 1:
        caveats.append(message("A model that drops punctuation is not charged for it, which helps it."))
    if not all(model.engine.vocabulary.ends for model in models):
        caveats.append(message("A model with no end mark never pays for ending a sentence, so it is not ranked."))
    return caveats

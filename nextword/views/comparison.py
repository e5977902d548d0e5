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

_GAINS = 8  # the most gains that are listed
_CONTEXT = 4  # stretches of text that are shown before a gain
_SENTENCES = 50  # the most sentences that are listed
_TIE = 5e-5  # bits per character: less than a page shows


class Column(NamedTuple):
    before: str  # the text that `next` follows
    next: Predictions
    figures: Figures
    bits_per_character: float | None  # None if it cannot be ranked


class Sentence(NamedTuple):
    """One sentence, or several where the models do not end a sentence at the same place."""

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
    tied: bool  # whether the best two have the same figure
    sentences: list[Sentence]
    more_sentences: bool
    gains: list[Gain]
    caveats: list[Message]


class _Reading(NamedTuple):
    """The text as one model tokenised and scored it."""

    sheet: Scoresheet
    tokenizer: Tokenizer
    ends: np.ndarray  # for each token, the letters and digits of the text up to its end
    bits: np.ndarray  # for each token, its surprisal, with the spelling of an unknown word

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
    readings = [_Reading.of(model, query) for model in models]
    columns = []
    for model, reading in zip(models, readings, strict=True):
        sheet = reading.sheet
        before = _before_next(model, query.text)
        columns.append(Column(before, model.predict(before), sheet.about.figures, sheet.bits_per_character()))
    figures = {at: each.bits_per_character for at, each in enumerate(columns) if each.bits_per_character is not None}
    ranking = sorted(figures, key=figures.__getitem__)
    tied = False
    gains = []
    if len(ranking) > 1:
        best, second = ranking[:2]
        tied = figures[second] - figures[best] < _TIE
        if not tied:
            gains = _gains(readings[best], readings[second])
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
    stops = [each.ends[each.sheet.ids == 0] for each in readings]  # the places where each model ends a sentence
    shared = reduce(np.intersect1d, stops)[: _SENTENCES + 1]
    cuts = [np.append(0, own.searchsorted(shared, "right")) for own in stops]  # as indices of each model's sentences
    columns = []
    for reading, cut in zip(readings, cuts, strict=True):
        bits = reading.sheet.sums.bits(reading.sheet.spelling_bits())
        characters = reading.sheet.characters()
        per_character = [bits[start:end].sum() / characters[start:end].sum() for start, end in pairwise(cut)]
        columns.append(listed(np.array(per_character)))
    texts = [" ".join(readings[0].sheet.texts[start:end]) for start, end in pairwise(cuts[0])]
    return [Sentence(text, figures) for text, *figures in zip(texts, *columns, strict=True)]


def _bits_between(reading: _Reading, cuts: np.ndarray) -> np.ndarray:
    """The bits of each stretch of tokens between two cuts."""
    return np.diff(np.append(0, reading.bits.cumsum())[cuts])


def _gains(winner: _Reading, runner_up: _Reading) -> list[Gain]:
    """The stretches of text on which the winner spent the fewest bits, compared with the runner-up."""
    both = winner, runner_up
    if np.array_equal(winner.ends, runner_up.ends):
        cuts = [np.arange(len(winner.ends) + 1)] * 2
    else:  # a mark or a space goes with the letters before it
        shared = np.intersect1d(winner.ends, runner_up.ends)
        cuts = [np.append(0, each.ends.searchsorted(shared, "right")) for each in both]
    cut = cuts[0]
    winner_bits = _bits_between(winner, cut)
    runner_up_bits = _bits_between(runner_up, cuts[1])
    best = np.argsort(winner_bits - runner_up_bits, kind="stable")[:_GAINS].tolist()
    return [
        Gain(
            winner.text(cut[max(at - _CONTEXT, 0)], cut[at]),
            winner.text(cut[at], cut[at + 1]),
            float(winner_bits[at]),
            float(runner_up_bits[at]),
        )
        for at in best
        if winner_bits[at] < runner_up_bits[at]
    ]


def _caveats(models: list[LanguageModel]) -> list[Message]:
    tokenizers = [model.predictor.tokenizer for model in models]
    caveats = []
    if len({model.predictor.counted_as("A") for model in models}) > 1:
        caveats.append(message("A model that ignores case is not charged for capitals, which helps it a little."))
    if len({tokenizer.drop_punctuation for tokenizer in tokenizers}) > 1:
        caveats.append(message("A model that drops punctuation is not charged for it, which helps it."))
    if not all(model.engine.vocabulary.ends for model in models):
        caveats.append(message("A model with no end mark never pays for ending a sentence, so it is not ranked."))
    return caveats

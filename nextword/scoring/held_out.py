"""A model's figures on its corpus's test part."""

import math

import msgspec
import xxhash

from nextword.corpus.split import Split, sample
from nextword.models.base import Model, Passage
from nextword.results import HeldOut
from nextword.scoring.figures import perplexity_of
from nextword.scoring.predictor import predictor_for
from nextword.scoring.ranking import ranking_figures
from nextword.scoring.texts import scored
from nextword.text.options import ReadingOptions
from nextword.text.reading import Text

ACCURACY_SAMPLE = 2_000  # tokens on which the ranking is measured
_WIDE_SAMPLE = 700  # the same, where each must be ranked among all the words of a language


def held_out_figures(model: Model, parts: Split) -> HeldOut:
    vocabulary, test = model.vocabulary, parts.test
    return HeldOut(
        **msgspec.structs.asdict(perplexity_of(model, test)),
        **ranking_figures(model, Passage(sample(test, vocabulary.eos, ACCURACY_SAMPLE)))._asdict(),
        repeats_dropped=parts.repeats,
        basis=xxhash.xxh3_64_hexdigest(vocabulary.arrays["words"].tobytes() + test.tobytes()),
    )


def held_out_text(model: Model, prose: str, repeats: int = 0) -> HeldOut:
    """For a model on `words` or `pretrained`, whose figures need each word's letters."""
    predictor = predictor_for(model)
    sheet, sentences = scored(predictor, Text(prose, ReadingOptions(), [], [], 0), "sentence")
    step = math.ceil(len(sheet.ids) / _WIDE_SAMPLE)
    ranking = predictor.ranking(predictor.reader.sentences("\n".join(sheet.texts[::step])), False)
    return HeldOut(
        **msgspec.structs.asdict(sheet.about.figures),
        **ranking._asdict(),
        repeats_dropped=repeats,
        basis=xxhash.xxh3_64_hexdigest(f"{model.predictor}\n{sentences.lines}".encode(errors="replace")),
    )

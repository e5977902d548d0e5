"""A model's figures on its corpus's test part."""

import msgspec
import xxhash

from nextword.corpus.split import Split, sample
from nextword.models.base import Model, Passage
from nextword.results import HeldOut
from nextword.scoring.figures import perplexity_of
from nextword.scoring.ranking import ranking_figures

ACCURACY_SAMPLE = 2_000  # tokens on which the ranking is measured
_WIDE_SAMPLE = 700  # the same, where each must be ranked among all the words of a language


def held_out_figures(model: Model, parts: Split) -> HeldOut:
    vocabulary, test = model.vocabulary, parts.test
    ranked = _WIDE_SAMPLE if model.knows_language else ACCURACY_SAMPLE
    return HeldOut(
        **msgspec.structs.asdict(perplexity_of(model, test)),
        **ranking_figures(model, Passage(sample(test, vocabulary.eos, ranked)))._asdict(),
        repeats_dropped=parts.repeats,
        basis=xxhash.xxh3_64_hexdigest(vocabulary.arrays["words"].tobytes() + test.tobytes()),
    )

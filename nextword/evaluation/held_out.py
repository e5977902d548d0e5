"""A model's figures on its corpus's test part."""

import msgspec
import xxhash

from nextword.corpus.split import Split, sample
from nextword.evaluation.figures import perplexity_of
from nextword.evaluation.ranking import ranking_figures
from nextword.models.base import Model, Passage
from nextword.results import HeldOut

ACCURACY_SAMPLE = 2_000  # tokens on which the ranking is measured


def held_out_figures(model: Model, parts: Split) -> HeldOut:
    vocabulary, test = model.vocabulary, parts.test
    return HeldOut(
        **msgspec.structs.asdict(perplexity_of(model, test)),
        **ranking_figures(model, Passage(sample(test, vocabulary.eos, ACCURACY_SAMPLE)))._asdict(),
        repeats_dropped=parts.repeats,
        basis=xxhash.xxh3_64_hexdigest(vocabulary.arrays["words"].tobytes() + test.tobytes()),
    )

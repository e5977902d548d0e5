"""Which experiment a lesson runs."""

from nextword.corpus.corpus import Corpus
from nextword.interface.messages import message
from nextword.lessons import counting, held_out, networks
from nextword.lessons.contest import contest
from nextword.lessons.errors import errors
from nextword.lessons.experiment import Experiment
from nextword.lessons.figures import Figure
from nextword.models.progress import Monitor

_ON_THE_WHOLE = {
    "distribution": counting.distribution,
    "counting": counting.counting,
    "generation": counting.generation,
}
_WITH_OWN_MODELS = {"contest": contest, "errors": errors}
_HOLDING_OUT = {"sparsity": held_out.sparsity, "smoothing": held_out.smoothing, "perplexity": held_out.perplexity}


def figures_of(
    lesson: str, corpus: Corpus | None, text: str, language: str, seed: int, monitor: Monitor
) -> list[Figure]:
    if corpus is None:
        return {"window": networks.window, "vectors": networks.vectors}[lesson](text, language, seed, monitor)
    if lesson in _WITH_OWN_MODELS:
        return _WITH_OWN_MODELS[lesson](corpus, text, seed, monitor)
    monitor.report(message("Counting n-grams"))
    run = Experiment(corpus, text, seed, holding_out=lesson in _HOLDING_OUT)
    experiment = (_ON_THE_WHOLE | _HOLDING_OUT)[lesson]
    figures = experiment(run)
    notes = [] if lesson == "generation" else run.notes
    return figures + notes + run.what_was_counted()

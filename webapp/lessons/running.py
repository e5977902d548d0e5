"""Which experiment a lesson runs."""

from nextword.corpus.corpus import Corpus
from nextword.interface.messages import message
from nextword.models.progress import Monitor
from webapp.lessons import networks
from webapp.lessons.counting import Experiment
from webapp.lessons.figures import Figure


def figures_of(
    lesson: str, corpus: Corpus | None, text: str, language: str, seed: int, monitor: Monitor
) -> list[Figure]:
    """Each lesson has a function or a method of its name."""
    if corpus is None:
        return getattr(networks, lesson)(text, language, seed, monitor)
    monitor.report(message("Counting n-grams"))
    return getattr(Experiment(corpus, text, seed), lesson)()

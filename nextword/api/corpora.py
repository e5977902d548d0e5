"""Making a corpus, and what can be asked of one without a model."""

from nextword.training import fitting, statistics, sweep
from nextword.training.fitting import corpus_of
from nextword.training.statistics import Matches, Portrait, SplitSizes, Statistics
from nextword.training.sweep import Point

__all__ = ["Matches", "Point", "Portrait", "SplitSizes", "Statistics", "corpus_of", "fitting", "statistics", "sweep"]

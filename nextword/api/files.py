"""The files that the library writes, and reading them again: models, exports, word vectors, corpora and reports."""

from nextword.corpus.corpus import Corpus, load_corpus
from nextword.models import exports, storage, vectors
from nextword.models.base import no_end_in_arpa
from nextword.models.exports import check_exportable, suffix_of, suffixes_for
from nextword.models.storage import check
from nextword.models.vectors import Vectors
from nextword.scoring import rowsheet, scoresheet
from nextword.scoring.rowsheet import Rowsheet, load_rowsheet
from nextword.scoring.scoresheet import Scoresheet, load_scoresheet, with_commas

__all__ = [
    "Vectors",
    "vectors",
    "Corpus",
    "Rowsheet",
    "Scoresheet",
    "check",
    "check_exportable",
    "exports",
    "load_corpus",
    "load_rowsheet",
    "load_scoresheet",
    "no_end_in_arpa",
    "rowsheet",
    "scoresheet",
    "storage",
    "suffix_of",
    "suffixes_for",
    "with_commas",
]

"""Model files of earlier formats, as today's reader expects them."""

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models import kinds
from nextword.models.base import Model, Stored
from nextword.system.container import require, within

# The gate of format 1 had 14 signals, in an order of its own. For each of today's, its row there, if it had one.
_GATE_ROWS = [0, 1, 2, 3, 4, 5, 6, 7, None, 8, 13, 9, 11, 10, 12]


def from_format_1(kind: str, vocabulary: Vocabulary, stored: Stored) -> Model:
    """Only a mixture differs: its five parts were fixed, and their arrays had no prefix."""
    if kind != "mix":
        return kinds.model_class(kind).restore(vocabulary, stored)
    from nextword.models.mixture.gate import Gate
    from nextword.models.mixture.mix import members_of
    from nextword.models.mixture.model import Mixture

    network, ngram = (
        kinds.model_class(part).restore(vocabulary, Stored(stored.description[part], stored.arrays))
        for part in ("nnlm", "ngram")
    )

    def reordered(rows: np.ndarray) -> np.ndarray:
        require(rows.ndim == 2)
        return np.stack([np.zeros_like(rows[0]) if at is None else rows[at] for at in _GATE_ROWS])

    old = Gate(**within("gate.", stored.arrays))
    return Mixture(members_of(network, ngram.table), Gate(reordered(old.direct), reordered(old.inner), old.outer))

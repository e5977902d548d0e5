"""Model files of earlier formats, as today's reader expects them."""

from typing import Any

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models import kinds
from nextword.models.base import Model, Stored
from nextword.system.container import Arrays, require, under, within

# The gate of format 1 had 14 features, in an order of its own. For each of today's, its row there, if it had one.
_GATE_ROWS = [0, 1, 2, 3, 4, 5, 6, 7, None, 8, 13, 9, 11, 10, 12]
# Format 2 had the transformer among a word model's parts. These are their weights with the word list in its place.
_PRIORS = {"own": 0.4, "base": 0.28, "phrases": 0.2}
_TRANSFORMER_SHARE = 0.75  # as before any fitting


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


def based_from_format_2(vocabulary: Vocabulary, stored: Stored, is_closed: bool) -> Model:
    """A model on `words` or `pretrained` becomes a written one, with no text to copy from."""
    kind, description, arrays = _upgraded(stored.description, stored.arrays)
    if kind == "written":
        description["is_closed"] = is_closed
    return kinds.model_class(kind).restore(vocabulary, Stored(description, arrays))


def _upgraded(description: Any, arrays: Arrays) -> tuple[str, Any, Arrays]:
    own, base, *others = description["parts"]
    weights, is_fixed = None, not others and description["fit"][1] == 0
    if base["kind"] == "based":
        kind, inner, own_arrays = _upgraded(base["model"], within("base/", arrays))
        arrays = {name: array for name, array in arrays.items() if not name.startswith("base/")}
        arrays |= under("base/", own_arrays)
        base, weights = {**base, "kind": kind, "model": inner}, inner.get("weights")
    elif base["kind"] == "pretrained":  # it holds a word list, and arrays that are not needed
        base, weights = {**base, "kind": "words", "model": base["model"]["language"]}, base["model"]["weights"]
    parts = [own, base, *others]
    if weights and not is_fixed:  # its gate was fitted to the transformer's features
        arrays = {name: array for name, array in arrays.items() if not name.startswith("gate.")}
        parts = [{**part, "prior": _PRIORS.get(part["name"], part["prior"])} for part in parts]
    counted = {**description, "parts": parts}
    if base["kind"] not in ("words", "written"):
        return "based", counted, arrays
    fit = (_TRANSFORMER_SHARE, 0) if weights and not is_fixed else None
    return "written", {"counted": counted, "weights": weights, "transformer_fit": fit}, arrays

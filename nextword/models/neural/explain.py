"""A network's softmax, in numbers that a calculator can check."""

import numpy as np

from nextword.models.formula import work_out
from nextword.results import Softmax, SoftmaxTerm

_RIVALS = 5
_FORMULAS = {"E": "exp(y - m)", "Z": "E + rivals + others", "P": "E / Z if share == 1 else E / Z * share"}


def softmax_of(scores: np.ndarray, names: np.ndarray, own: int, share: float) -> Softmax:
    """`scores` and `names` are of each class. The token has `share` of the class `own`."""
    terms = np.exp(scores - scores.max())
    order = np.argsort(-scores, kind="stable")
    rivals, others = np.split(order[order != own], [_RIVALS])
    given = {"y": scores[own], "m": scores.max(), "rivals": terms[rivals].sum(), "others": terms[others].sum()}
    equations, values = work_out(_FORMULAS, {name: float(value) for name, value in given.items()} | {"share": share})
    first, *listed = (SoftmaxTerm(names[at], float(scores[at]), float(terms[at])) for at in [own, *rivals.tolist()])
    return Softmax(first, listed, len(others), values["others"], float(terms.sum()), values, equations)

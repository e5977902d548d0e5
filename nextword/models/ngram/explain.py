"""One probability, order by order, in numbers that a calculator can check."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, cast

import numpy as np

from nextword.models.formula import work_out
from nextword.models.ngram.good_turing import Adjusted
from nextword.models.ngram.smoothers import SMOOTHERS, bucket_of
from nextword.models.ngram.table import Table, unpack
from nextword.results import NgramStep, NgramWorking
from nextword.system.container import require

_FLAT = {
    "lam": "flat / present",
    "P": "(flat if present == 1 else lam) * (c / C) if order == 1 "
    "else (flat if present == 1 else lam) * (c / C) + lower",
}
_FROM_TABLE = {"P": "stored if c else weight * lower"}


def explain(table: Table, history: Sequence[int], word: int) -> NgramWorking:
    context = table.context_of(history)
    words = table.vocabulary.words
    smoother = SMOOTHERS[table.smoothing] if table.smoothing and table.levels[0].count is not None else None
    floor = smoother.floor if smoother else None
    lower = (1.0 if floor is None else floor) / table.vocabulary.size
    steps = []
    lengths = range(len(context) + 1) if floor is None else [len(context)]
    for length in lengths:
        h = context[len(context) - length :]
        level = table.levels[length]
        at = table.locate(h) if h else 0
        part = slice(0, 0) if at is None else level.followers(at)
        place = np.flatnonzero(level.words(part) == word) + part.start
        values: dict[str, Any] = {"V": table.vocabulary.size, "order": length + 1, "lower": lower}
        seen = at is not None and (smoother is None or bool(_counts(table, length)[part].any()))
        if not seen:
            values["alpha"] = table.unseen_context
            formulas = {"P": _unseen_context_formula(floor, table.normalised)}
        elif smoother:
            values |= _counted(table, h, part, place)
            formulas = dict(smoother.formulas)
            if "flat" in values:
                values |= _flat_weights(table, context, length)
                formulas = _FLAT
        else:
            values |= {
                "c": len(place),
                "stored": float(level.probability[place].sum()),
                "weight": float(level.weight[at]),
            }
            formulas = _FROM_TABLE
        equations, used = work_out(formulas, values)
        lower = equations[-1].value
        steps.append(
            NgramStep(
                order=length + 1,
                context=[words[token] for token in h],
                context_seen=seen,
                seen=bool(values.get("c")),
                count=values.get("c", 0) if smoother else None,
                context_count=values.get("C", 0) if smoother else None,
                continuation=bool(smoother and smoother.continuation and length < len(context)),
                values=used,
                equations=equations,
                probability=lower,
            )
        )
    return NgramWorking(table.smoothing, smoother is not None, steps)


def _unseen_context_formula(floor: float | None, normalised: bool) -> str:
    if floor is None:
        return "lower" if normalised else "alpha * lower"
    return "1 / V" if floor else "0"


def _counts(table: Table, length: int) -> np.ndarray:
    counts = table.levels[length].count
    assert counts is not None
    return counts


def _counted(table: Table, h: list[int], part: slice, place: np.ndarray) -> dict[str, Any]:
    """Every name that a smoother's formulas may use."""
    fitted: dict[str, Any] = table.fitted[len(h)]
    counts = _counts(table, len(h))
    followers = counts[part]
    c = int(counts[place].sum())
    N1, N2, N3 = np.bincount(np.minimum(followers, 3), minlength=4)[1:].tolist()
    values = {**fitted, "c": c, "C": int(followers.sum()), "T": N1 + N2 + N3, "N1": N1, "N2": N2, "N3": N3}
    if "r" in fitted:
        adjusted = Adjusted(fitted["r"], fitted["r_star"])
        values["c_star"] = float(adjusted.of(np.array([c]))[0])
        values["kept"] = float(adjusted.of(followers).sum())
        if h:
            values["lower_seen"] = float(table.after(h[1:])[table.levels[len(h)].words(part)].sum(dtype=np.float64))
    if "lambdas" in fitted:
        group = table.classes[h[-1]] if table.classes is not None and h else bucket_of(np.array(values["C"]))
        values["lam"] = float(np.take(fitted["lambdas"], group, mode="clip"))
    return values


def _flat_weights(table: Table, context: list[int], length: int) -> dict[str, float]:
    """`flat` is this order's weight. `present`, its divisor, is the total weight of the orders with a seen context."""
    flat = [cast(float, fitted.get("flat", 0.0)) for fitted in table.fitted]
    flat[len(context) :] = [sum(flat[len(context) :])]  # at a sentence's start, the higher orders count the same
    places = [0, *(table.locate(context[-back:]) for back in range(1, len(context) + 1))]
    seen = [at is not None and _counts(table, n)[table.levels[n].followers(at)].any() for n, at in enumerate(places)]
    return {"flat": flat[length], "present": 1 if all(seen) else sum(compress(flat, seen))}


def check_fitted(table: Table) -> None:
    """What a file says was fitted must be numbers, and all that its smoother's formulas need."""
    require(table.smoothing is None or table.smoothing in SMOOTHERS)
    require(len({level.count is None for level in table.levels}) == 1)
    for fitted in table.fitted:
        require(all(np.isfinite(np.asarray(value, float)).all() for value in fitted.values()))
    for n, level in enumerate(table.levels, 1):
        if level.count is not None and level.count.any():
            columns = unpack([below.keys for below in table.levels[:n]], level.count.argmax(0, keepdims=True))
            *history, word = (int(column[0]) for column in columns)
            explain(table, [token for token in history if token != table.vocabulary.bos], word)

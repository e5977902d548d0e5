"""The smoothers. Each estimates one order, given the order below:

    P(w | h) = probability[hw]             if hw was seen
             = weight[h] × P(w | h′)       otherwise, where h′ is h without its first word

The formulas in the table are what `explain` evaluates and the pages show. Their names: c counts hw, C counts h,
T is the number of words seen after h, N1, N2 and N3 how many of those were seen once, twice and more often,
V is the vocabulary size, `lower` is P(w | h′), and the rest is what the smoother fitted.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nextword.interface.messages import translatable as _
from nextword.models.ngram.counts import Grams
from nextword.models.ngram.good_turing import katz_counts, simple_good_turing
from nextword.results import Fitted

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
BACKOFF_FACTOR = 0.4  # of stupid backoff


@dataclass(frozen=True)
class Given:
    """What a smoother has besides the counts."""

    V: int
    discount: float | None = None
    delta: float = 1.0
    lambdas: tuple[tuple[float, ...], ...] = ()  # for each order, one for each bucket of C(h), or for each class
    guessed: bool = False  # there was no held-out text to fit δ or λ on
    flat: tuple[float, ...] = ()  # instead of `lambdas`: one weight for each order, summing to 1
    word_classes: np.ndarray | None = None  # of each word, if λ is tied by them
    context_classes: np.ndarray | None = None  # of the last word of each context of the order in hand


class Estimate(NamedTuple):
    """probability = own + weight[h] × P(w | h′) if `interpolated`, and just `own` if not."""

    own: np.ndarray  # for each n-gram
    weight: np.ndarray  # for each context; whatever it holds for one that was never followed is ignored
    fitted: Fitted
    interpolated: bool = True


Lower = Callable[[], np.ndarray]  # P(w | h′) for each n-gram hw


def counts_of_counts(g: Grams, up_to: int) -> list[int]:
    return [int(np.count_nonzero(g.count == times)) for times in range(1, up_to + 1)]


def mle(g: Grams, given: Given, lower: Lower) -> Estimate:
    return Estimate(g.count / g.each(g.total), np.zeros(g.contexts), {}, interpolated=False)


def stupid_backoff(g: Grams, given: Given, lower: Lower) -> Estimate:
    factor = BACKOFF_FACTOR if g.order > 1 else 0.0
    return Estimate(g.count / g.each(g.total), np.full(g.contexts, factor), {"alpha": factor}, interpolated=False)


def add_delta(g: Grams, given: Given, lower: Lower) -> Estimate:
    """(c + δ) / (C + δV), written as a share of the counts plus a share of the uniform distribution."""
    denominator = g.total + given.delta * given.V
    fitted: Fitted = {"delta": given.delta, "fallback": given.guessed}
    return Estimate(g.count / g.each(denominator), given.delta * given.V / denominator, fitted)


def good_turing(g: Grams, given: Given, lower: Lower) -> Estimate:
    adjusted, unseen_total = simple_good_turing(g.count)
    unseen = np.count_nonzero(g.total) * given.V - np.count_nonzero(g.count)
    c0 = float(unseen_total / unseen) if unseen else 0.0
    c_star = adjusted.of(g.count)
    Z = g.sum(c_star) + (given.V - g.followers) * c0
    return Estimate(c_star / g.each(Z), c0 * given.V / Z, {"c0": c0, **adjusted.described()}, interpolated=False)


def katz(g: Grams, given: Given, lower: Lower) -> Estimate:
    adjusted = katz_counts(counts_of_counts(g, 6))
    c_star = adjusted.of(g.count)
    kept = g.sum(c_star)
    if g.order == 1:  # there is no order to back off to: what was freed goes to all words alike
        total = np.maximum(g.total, kept + (kept == g.total))
        return Estimate(c_star / total, 1 - kept / total, adjusted.described())
    # A context with nothing to discount counts one more token, so unseen words get a share.
    # One that every word followed has nobody to give to.
    total = np.where(g.followers == given.V, kept, g.total + (kept == g.total))
    alpha = (1 - kept / total) / np.maximum(1 - g.sum(lower()), 1e-12)
    return Estimate(c_star / g.each(total), alpha, adjusted.described(), interpolated=False)


def jelinek_mercer(g: Grams, given: Given, lower: Lower) -> Estimate:
    fitted: Fitted
    if given.flat:
        lambda_, fitted = _from_flat(g, given.flat), {"flat": given.flat[g.order - 1]}
    else:
        tied = given.lambdas[g.order - 1]
        groups = bucket_of(g.total) if given.context_classes is None else given.context_classes
        lambda_, fitted = np.array(tied).take(groups, mode="clip"), {"lambdas": list(tied), "fallback": given.guessed}
    return Estimate(g.count * g.each(lambda_ / g.total), 1 - lambda_, fitted)


def _from_flat(g: Grams, flat: tuple[float, ...]) -> np.ndarray:
    """The recursive λ that gives the same sum.

    A textbook pads a sentence with several <s>, so at its start the longer contexts all count what this one does.
    """
    lambda_ = np.full(g.contexts, flat[g.order - 1] / sum(flat[: g.order]))
    if g.order > 1:
        lambda_[g.context[g.opening]] = sum(flat[g.order - 1 :])
    return lambda_


def bucket_of(total: np.ndarray) -> np.ndarray:
    """⌊log₂ C⌋: contexts seen once, 2 to 3 times, 4 to 7 times and so on share a λ."""
    return np.frexp(total)[1] - 1


def witten_bell(g: Grams, given: Given, lower: Lower) -> Estimate:
    denominator = g.total + g.followers
    return Estimate(g.count / g.each(denominator), g.followers / denominator, {})


def absolute(g: Grams, given: Given, lower: Lower) -> Estimate:
    """With continuation counts at the lower orders, this is Kneser-Ney."""
    n1, n2 = counts_of_counts(g, 2)
    D = given.discount or (n1 / (n1 + 2 * n2) if n1 else FALLBACK_DISCOUNTS[0])
    own = np.maximum(g.count.astype(g.real) - D, 0) / g.each(g.total)
    return Estimate(own, D * g.followers / g.total, {"D": D, "fallback": not (given.discount or n1)})


def modified_kneser_ney(g: Grams, given: Given, lower: Lower) -> Estimate:
    """Chen and Goodman: D_k = k − (k + 1) Y n_{k+1} / n_k, with Y = n₁ / (n₁ + 2n₂)."""
    n = [0, *counts_of_counts(g, 4)]
    # Over a common denominator, in whole numbers, so that a discount of exactly 0 is seen to be one.
    fractions = [
        (k * (n[1] + 2 * n[2]) * n[k] - (k + 1) * n[1] * n[k + 1], (n[1] + 2 * n[2]) * n[k]) for k in (1, 2, 3)
    ]
    usable = all(n[1:4]) and all(above > 0 for above, _below in fractions)
    D1, D2, D3 = (above / below for above, below in fractions) if usable else FALLBACK_DISCOUNTS
    D: np.ndarray = np.array([0, D1, D2, D3], g.real).take(g.count, mode="clip")
    own = np.subtract(g.count, D, dtype=g.real)
    own /= g.each(g.total)
    return Estimate(own, g.sum(D) / g.total, {"D1": D1, "D2": D2, "D3": D3, "fallback": not usable})


class Smoother(NamedTuple):
    label: str
    estimate: Callable[[Grams, Given, Lower], Estimate]
    formulas: Mapping[str, str]  # evaluated in order; the last is P
    options: tuple[str, ...] = ("prune",)
    continuation: bool = False  # lower orders count the different words before an n-gram, not its occurrences
    floor: float | None = None  # if it does not back off: V × P(w) after a context that was never seen
    unseen_context: float = 1.0  # the weight of a context that was never seen; scores need not sum to 1


_DISCOUNTED = {"gamma": "D * T / C", "P": "(c - D) / C + gamma * lower if c else gamma * lower"}
_ADDED = {"P": "(c + delta) / (C + delta * V)"}

SMOOTHERS = {
    "modified-kneser-ney": Smoother(
        _("Modified Kneser-Ney"),
        modified_kneser_ney,
        {
            "gamma": "(D1 * N1 + D2 * N2 + D3 * N3) / C",
            "P": "(c - (D1 if c == 1 else D2 if c == 2 else D3)) / C + gamma * lower if c else gamma * lower",
        },
        continuation=True,
    ),
    "kneser-ney": Smoother(_("Kneser-Ney"), absolute, _DISCOUNTED, ("discount", "prune"), continuation=True),
    "absolute": Smoother(_("Absolute discounting"), absolute, _DISCOUNTED, ("discount", "prune")),
    "witten-bell": Smoother(_("Witten-Bell"), witten_bell, {"P": "(c + T * lower) / (C + T)"}),
    "katz": Smoother(
        _("Katz back-off"),
        katz,
        {
            "Z": "C + 1 if kept == C and order == 1 else C if order == 1 "
            "else kept if T == V else C + 1 if kept == C else C",
            "alpha": "1 - kept / Z if order == 1 else 0 if T == V else (1 - kept / Z) / (1 - lower_seen)",
            "P": "c_star / Z + alpha * lower if order == 1 else c_star / Z if c else alpha * lower",
        },
    ),
    "good-turing": Smoother(
        _("Good-Turing"), good_turing, {"Z": "kept + (V - T) * c0", "P": "c_star / Z if c else c0 / Z"}, floor=1.0
    ),
    "jelinek-mercer": Smoother(
        _("Interpolation (Jelinek-Mercer)"),
        jelinek_mercer,
        {"P": "lam * (c / C) + (1 - lam) * lower"},
        ("lambdas", "flat_lambdas", "tying", "prune"),
    ),
    "add-one": Smoother(_("Add-one (Laplace)"), add_delta, {"P": "(c + 1) / (C + V)"}, floor=1.0),
    "add-delta": Smoother(_("Add-δ (add-k, Lidstone)"), add_delta, _ADDED, ("delta", "prune"), floor=1.0),
    "stupid-backoff": Smoother(
        _("Stupid backoff"),
        stupid_backoff,
        {"P": "c / C if c or order == 1 else alpha * lower"},
        options=(),
        unseen_context=BACKOFF_FACTOR,
    ),
    "mle": Smoother(_("Maximum likelihood (no smoothing)"), mle, {"P": "c / C"}, options=(), floor=0.0),
}

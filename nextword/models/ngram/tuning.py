"""Fitting δ and λ on held-out text."""

from typing import NamedTuple

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import Split, places_in_sentence
from nextword.corpus.vocabulary import Vocabulary
from nextword.models.ngram.classes import CLASSES
from nextword.models.ngram.counts import WORD_BITS, Grams
from nextword.models.ngram.counts import count as count_grams
from nextword.models.ngram.smoothers import bucket_of
from nextword.models.ngram.table import walk

BUCKETS = 12
ENOUGH = 30_000  # held-out tokens: more would hardly move the fit
_LOG_DELTA_RANGE = (-9.0, 3.0)  # log10 of the bounds of the option `delta`
_GRID_POINTS = 21
_GRID_ROUNDS = 4
_EM_ITERATIONS = 40  # at most
_EM_TOLERANCE = 2e-3  # EM stops once no λ moves by this much


class HeldOutCounts(NamedTuple):
    """What the counts say about each held-out token. Arrays are [order, token]."""

    count: np.ndarray  # type: ignore[assignment]  # c(hw)
    total: np.ndarray  # C(h); 0 if h was never seen or is longer than the sentence so far
    place: np.ndarray  # [token]: its place in its sentence
    previous: np.ndarray  # [token]: the one before it

    def up_to(self, order: int) -> "HeldOutCounts":
        return HeldOutCounts(self.count[:order], self.total[:order], self.place, self.previous)


def gather(orders: list[Grams], vocabulary: Vocabulary, held_out: np.ndarray, removed: np.ndarray) -> HeldOutCounts:
    """Look up the counts of each held-out token.

    `removed` is text within the counts to treat as uncounted: subtracting it is cheaper than counting again.
    """
    shape = (len(orders), len(held_out))
    count, total = np.zeros(shape), np.zeros(shape)
    count[0] = orders[0].count[held_out] - _times(removed, held_out)
    total[0] = orders[0].count.sum() - len(removed)
    keys = [g.keys for g in orders]
    steps = zip(orders[1:], walk(keys, held_out, vocabulary), walk(keys, removed, vocabulary), strict=True)
    for g, (at, context, gram, found), (_, gone_context, gone_gram, _) in steps:
        total[g.order - 1, at] = _totals(g, context) - _times(gone_context, context)
        count[g.order - 1, at[found]] = g.count[gram[found]] - _times(gone_gram, gram[found])
    counts = HeldOutCounts(count, total, places_in_sentence(held_out, vocabulary.eos), vocabulary.contexts(held_out))
    uncounted = vocabulary.uncounted(held_out)
    return counts if uncounted is None else HeldOutCounts(*(each[..., ~uncounted] for each in counts))


def gather_apart(orders: list[Grams], corpus: Corpus, parts: Split, held_out: np.ndarray) -> HeldOutCounts:
    """What the training part says about `held_out`, from the counts of the whole corpus."""
    vocabulary = corpus.vocabulary
    if len(parts.removed) and vocabulary.ends:
        return gather(orders, vocabulary, held_out, parts.removed)
    # Long sentences were cut, or their ends are not counted, so the held-out parts cannot be subtracted.
    return gather(count_grams(parts.train, vocabulary, len(orders)), vocabulary, held_out, held_out[:0])


def _times(among: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How often each of `values` occurs in `among`."""
    among = np.sort(among)
    return among.searchsorted(values, "right") - among.searchsorted(values, "left")


def _totals(g: Grams, contexts: np.ndarray) -> np.ndarray:
    """C(h) for each of `contexts`, as a difference of cumulative counts."""
    running = np.zeros(len(g.count) + 1, np.int32)
    g.count.cumsum(out=running[1:])
    return (
        running[g.keys.searchsorted((contexts + 1) << WORD_BITS)] - running[g.keys.searchsorted(contexts << WORD_BITS)]
    )


def fit_delta(evidence: HeldOutCounts, V: int) -> float:
    """The δ that gives the held-out text its highest likelihood, by narrowing a grid over log δ."""
    longest = np.minimum(evidence.place + 1, len(evidence.count) - 1), np.arange(len(evidence.place))
    c, c_times = np.unique(evidence.count[longest], return_counts=True)
    C, C_times = np.unique(evidence.total[longest], return_counts=True)
    low, high = _LOG_DELTA_RANGE
    for _ in range(_GRID_ROUNDS):
        grid = np.linspace(low, high, _GRID_POINTS)
        delta = 10 ** grid[:, None]
        log_likelihood = np.log(c + delta) @ c_times - np.log(C + delta * V) @ C_times
        best = int(log_likelihood.argmax())
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, _GRID_POINTS - 1)]
    return float(f"{10 ** grid[best]:.3g}")


def fit_lambdas(
    evidence: HeldOutCounts, V: int, tying: str, classes: np.ndarray | None
) -> tuple[tuple[float, ...], ...]:
    """Expectation-maximisation for P_k = λ c/C + (1 − λ) P_{k−1}. λ is tied by order, by bucket of C or by class."""
    buckets = {"order": 1, "bucket": BUCKETS, "class": CLASSES}[tying]
    steps: list[tuple[np.ndarray, ...]] = []  # for each order: the tokens whose context was seen, their bucket, c/C
    for count, total in zip(evidence.count, evidence.total, strict=True):
        at = np.flatnonzero(total)
        bucket = classes[evidence.previous[at]] if classes is not None and steps else bucket_of(total[at])
        steps.append((at, np.minimum(bucket, buckets - 1).astype(np.intp), count[at] / total[at]))
    lambdas = np.full((len(steps), buckets), 0.5)
    for _ in range(_EM_ITERATIONS):
        probability = np.full(len(evidence.place), 1 / V)
        chosen = []  # P(this order explains the token | no higher one does)
        for lambda_, (at, bucket, frequency) in zip(lambdas, steps, strict=True):
            weight = lambda_.take(bucket)
            own = weight * frequency
            probability[at] = mixed = own + (1 - weight) * probability.take(at)
            chosen.append(own / mixed)
        before = lambdas.copy()
        reached = np.ones(len(probability))
        for k, (at, bucket, _frequency) in reversed(list(enumerate(steps))):
            arrived = reached.take(at)
            taken = arrived * chosen[k]
            # One imagined token each way keeps λ away from 0 and 1, and gives an empty bucket the order's mean.
            mean = (taken.sum() + 1) / (arrived.sum() + 2)
            lambdas[k] = (np.bincount(bucket, taken, buckets) + 2 * mean) / (np.bincount(bucket, arrived, buckets) + 2)
            reached[at] = arrived - taken
        if np.abs(lambdas - before).max() < _EM_TOLERANCE:
            break
    lambdas[0] = lambdas[0, steps[0][1][0]]  # order 1 has a single context, whose bucket depends on the corpus's size
    rounded = np.clip(lambdas.round(4), 0.0001, 0.9999).tolist()
    return (tuple(rounded[0][:1]), *map(tuple, rounded[1:]))

"""A model's probability of each of some words after each of some histories."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from nextword.decoding.lattice import Edge, EdgeScorer
from nextword.models.base import Passage
from nextword.models.reader import History
from nextword.models.spelling import spelling_bits
from nextword.models.written.contract import Target
from nextword.scoring.predictor import Predictor
from nextword.scoring.pretrained import PretrainedPredictor
from nextword.system.attached import Attached
from nextword.system.scope import ScopedCache

_LARGE = 20_000  # words: with more, scoring the few that are wanted is quicker than a whole distribution
_CONTEXT = 4  # tokens that are read then
_SCORED = 10  # pairs that a transformer scores at one position: a pass takes little longer for so many than for one
_HOPELESS = 1e-5  # a pair's estimate, against the best one's
_CACHED_PROBABILITIES = 20_000  # those of a few sentences
_MOST_SPELLING_BITS = 900  # so that 2 ** -bits is still a float above 0

_caches = Attached[ScopedCache[dict[tuple[int, ...], float]]]()


def commonness(predictor: Predictor) -> np.ndarray:
    """Each token's probability without a context. An unsmoothed model gives none, and so all are alike."""
    found = predictor.reader.distribution((predictor.vocabulary.unk,))
    return found if found.any() else np.full(len(found), 1 / len(found))


def by_tokens(predictor: Predictor, frequency: Callable[[str], float]) -> EdgeScorer:
    """`frequency` is a word's in the language. Without it a small model takes each word that it lacks for a slip."""
    return partial(_by_tokens, predictor, frequency)


def _by_tokens(
    predictor: Predictor,
    frequency: Callable[[str], float],
    histories: Sequence[History],
    edges: Sequence[Edge],
    _: np.ndarray,
) -> np.ndarray:
    vocabulary = predictor.vocabulary
    is_large = len(vocabulary) > _LARGE
    score = _in_one_passage if is_large else _from_distributions
    table = score(predictor, histories, edges)
    for column, edge in enumerate(edges):
        if vocabulary.unk in edge.tokens:
            word = edge.text.strip()
            spelled = table[:, column] * 2.0 ** -min(spelling_bits(word), _MOST_SPELLING_BITS)
            table[:, column] = np.maximum(spelled, frequency(word))
    return table


def _from_distributions(predictor: Predictor, histories: Sequence[History], edges: Sequence[Edge]) -> np.ndarray:
    table = np.ones((len(histories), len(edges)))
    for row, history in zip(table, histories, strict=True):
        for column, edge in enumerate(edges):
            for at, token in enumerate(edge.tokens):
                row[column] *= predictor.reader.distribution(history.tokens + edge.tokens[:at])[token]
    return table


def _in_one_passage(predictor: Predictor, histories: Sequence[History], edges: Sequence[Edge]) -> np.ndarray:
    """Score all pairs in one call, each as a short sentence. The last keystroke has cached most of them."""
    eos = predictor.vocabulary.eos
    cache = _caches.of(predictor.model, lambda: ScopedCache(_CACHED_PROBABILITIES))
    contexts = [_in_sentence(history.tokens[-_CONTEXT:], eos) for history in histories]
    known = {context: dict(cache.get(context) or {(): 1.0}) for context in contexts}
    wanted = dict.fromkeys(edge.tokens for edge in edges)
    new = [(context, tokens) for context, row in known.items() for tokens in wanted if tokens not in row]
    stream, bounds = list[int](), []
    for context, tokens in new:
        stream += context
        bounds += [len(stream), len(stream) + len(tokens)]
        stream += (*tokens, eos)
    if new:
        probabilities = predictor.model.probabilities(Passage(np.array(stream, np.int32))).astype(np.float64)
        products = np.multiply.reduceat(probabilities, bounds)[::2]
        for (context, tokens), product in zip(new, products.tolist(), strict=True):
            known[context][tokens] = product
        for context, row in known.items():
            cache.put(context, row, len(row))
    return np.array([[known[context][edge.tokens] for edge in edges] for context in contexts])


def _in_sentence(tokens: tuple[int, ...], eos: int) -> tuple[int, ...]:
    return tokens[len(tokens) - tokens[::-1].index(eos) :] if eos in tokens else tokens


def by_transformer(predictor: PretrainedPredictor) -> EdgeScorer:
    return partial(_by_transformer, predictor)


def _by_transformer(
    predictor: PretrainedPredictor, histories: Sequence[History], edges: Sequence[Edge], priors: np.ndarray
) -> np.ndarray:
    """Each exact figure takes a pass, so only the pairs with the best estimates get one. The first edge always does."""
    estimates = predictor.assembly.transformer.estimates(
        [each.text for each in histories], [each.text for each in edges]
    )
    path_estimates = estimates * priors[:, None] * [edge.chance for edge in edges]
    count = max(_SCORED, len(histories)) if len(edges) == 1 else _SCORED
    best = np.argsort(-path_estimates, axis=None, kind="stable")[:count]
    cutoff = _HOPELESS * path_estimates.max()
    pairs = {divmod(at, len(edges)) for at in best.tolist() if path_estimates.flat[at] >= cutoff}
    pairs.add((0, 0))
    rows, columns = zip(*sorted(pairs), strict=True)
    targets = [_target(predictor, histories[row], edges[column]) for row, column in zip(rows, columns, strict=True)]
    table = np.zeros(estimates.shape)
    table[rows, columns] = np.exp2(predictor.assembly.whole.score(targets).logs)
    return table


def _target(predictor: Predictor, history: History, edge: Edge) -> Target:
    vocabulary = predictor.vocabulary
    token = edge.tokens[0] if len(edge.tokens) == 1 else vocabulary.unk
    return Target(history.text, edge.text, history.tokens, token, history.tokens[-1:] == (vocabulary.eos,))

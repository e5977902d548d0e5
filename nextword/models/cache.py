"""A memory of the text so far: what followed the last few tokens when they came before."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import msgspec
import numpy as np

from nextword.corpus.split import places_in_sentence
from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, Output, Passage, State, Stored
from nextword.models.formula import part_working
from nextword.results import Term, Working
from nextword.system.container import require

MAX_CONTEXT = 500  # tokens
_LISTED = 8  # places, in an explanation
RECENCY = 1 / (1 + np.arange(MAX_CONTEXT) / 40)  # the weight of the token 1, 2, … places back: it halves in 40


class Places(NamedTuple):
    """The earlier places that count."""

    back: np.ndarray  # tokens; 1 is the last
    tokens: np.ndarray
    weights: np.ndarray


class _Description(msgspec.Struct):
    order: int
    counts_unknown: bool


class PointerModel(Model):
    """Gives each earlier place of the text a share, and so to the token that stands there."""

    def distribution(self, state: State) -> np.ndarray:
        output = self.output(state)
        assert output.words is not None
        return np.bincount(output.words, output.probabilities, len(self.vocabulary))

    def places_before(self, passage: Passage) -> np.ndarray:
        """How many each token may look back on."""
        stream = passage.stream
        return np.arange(len(stream)) if passage.document else places_in_sentence(stream, self.vocabulary.eos)

    def working(self, part: str, context: Sequence[int], places: Places, word: int) -> Working:
        back = places.back[places.tokens == word]
        weights = places.weights[places.tokens == word]
        values = {
            "matches": len(back),
            "places": len(places.back),
            "own": float(weights.sum()),
            "mass": float(places.weights.sum()),
        }
        terms = [Term(str(back[at]), [float(weights[at])]) for at in np.argsort(-weights, kind="stable")[:_LISTED]]
        words = [self.vocabulary.words[token] for token in context]
        return Working(steps=[part_working(part, "own / mass if mass else 0", values, words, terms)])


class Cache(PointerModel):
    """Counts an earlier token if the `order` − 1 tokens before it are the last ones. With none, it is silent."""

    kind = "cache"
    max_context = MAX_CONTEXT

    def __init__(self, vocabulary: Vocabulary, order: int, counts_unknown: bool = False) -> None:
        """Unless `<unk>` is a token of the training text, one unknown word says nothing of another."""
        self.vocabulary, self.order, self.counts_unknown = vocabulary, order, counts_unknown
        self.feature_names = ("mass", "length of the text" if order == 1 else "any match")

    def _counted(self, tokens: np.ndarray) -> np.ndarray:
        return (tokens != self.vocabulary.eos) & (self.counts_unknown | (tokens != self.vocabulary.unk))

    def _features(self, mass: np.ndarray, available: np.ndarray) -> np.ndarray:
        return np.stack([np.log1p(mass), np.log1p(available) / 3 - 1 if self.order == 1 else mass > 0], -1)

    def _places(self, state: State) -> Places:
        back = np.array(state[::-1], np.intp)
        count = max(len(back) - self.order + 1, 0)
        matches = self._counted(back[:count])
        for offset in range(1, self.order if count else 0):
            matches &= back[offset : offset + count] == back[offset - 1]
        at = np.flatnonzero(matches)
        return Places(at + 1, back[at], RECENCY[at])

    def output(self, state: State) -> Output:
        _, tokens, weights = self._places(state)
        mass = weights.sum()
        return Output(weights / (mass or 1), self._features(mass, np.array(len(state))), bool(mass), tokens)

    def explain(self, state: State, word: int) -> Working:
        context = state[max(len(state) - self.order + 1, 0) :]
        return self.working(f"cache-{self.order}", context, self._places(state), word)

    def target_outputs(self, passage: Passage) -> Output:
        stream = passage.stream
        available = np.minimum(self.places_before(passage), MAX_CONTEXT)
        contexts = np.zeros(len(stream), np.int64)
        for offset in range(1, self.order):
            contexts = _numbered(contexts * len(self.vocabulary) + np.roll(stream, offset))
        counted = self._counted(stream)
        furthest = available - (self.order - 1)
        mass = _recent_weight(contexts, counted, furthest)
        own = _recent_weight(contexts * len(self.vocabulary) + stream, counted, furthest)
        return Output(own / np.maximum(mass, 1e-9), self._features(mass, available), mass > 0)

    def keeping(self, kept: np.ndarray) -> "Cache":
        return Cache(self.vocabulary.keeping(kept), self.order, self.counts_unknown)

    def stored(self) -> Stored:
        return Stored(_Description(self.order, self.counts_unknown), {})

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> Self:
        return cls(vocabulary, *msgspec.structs.astuple(msgspec.convert(stored.description, _Description)))

    def check(self) -> None:
        require(1 <= self.order <= 9)


def _numbered(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_inverse=True)[1]


def _recent_weight(keys: np.ndarray, counted: np.ndarray, furthest: np.ndarray) -> np.ndarray:
    """For each place, the recency of the counted places with the same key, up to `furthest` back."""
    order = keys.argsort(kind="stable")
    previous = np.full(len(keys), -MAX_CONTEXT - 1)  # the last place before with that key
    same = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    previous[order[same + 1]] = order[same]
    weight = np.zeros(len(keys))
    at = np.arange(len(keys))
    earlier = previous
    while (within := at - earlier <= furthest[at]).any():
        at = at[within]
        earlier = earlier[within]
        weight[at] += RECENCY[at - earlier - 1] * counted[earlier]
        earlier = previous[earlier]
    return weight

"""A neural cache (after Grave et al., 2017): the network points back at the earlier tokens that would fit here."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Self

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, Output, Passage, State, Stored
from nextword.models.cache import RECENCY, Places, PointerModel
from nextword.models.neural.lstm import TRAIL, Lstm, Step
from nextword.results import Working
from nextword.system.container import require

# The terms of a place's log weight, as fitted on the Penn Treebank's validation text.
_SHARPNESS = 5  # times the cosine between the network's output there and its output now
_FIT = 0.65  # times the score that the network gives the place's token now
_EXPECTED = 0.27  # times the score that it gave the token there, taken away: a surprising word tends to come again
_FADING = 0.6  # times the logarithm of the place's recency
_LOG_RECENCY = _FADING * np.log(RECENCY).astype(np.float32)
_HIDDEN_SHARPNESS = 10
_LEAST_MASS = 1e-5  # that the gate is told of
_AT_A_TIME = 256  # places


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-12)


class Memory(PointerModel):
    """It stores nothing: a mixture binds it to the recurrent network among its parts."""

    kind = "pointer"
    feature_names = ("nearest cosine", "mass")
    network: Lstm

    def __init__(self, vocabulary: Vocabulary, counts_unknown: bool) -> None:
        self.vocabulary, self.counts_unknown = vocabulary, counts_unknown

    def among(self, parts: Sequence[Model]) -> "Memory":
        bound = type(self)(self.vocabulary, self.counts_unknown)
        [bound.network] = (part for part in parts if isinstance(part, Lstm))
        bound.max_context = bound.network.max_context
        return bound

    def start(self) -> State:
        return self.network.start()

    def advance(self, state: State, token: int) -> State:
        return self.network.advance(state, token)

    def state_after(self, tokens: Sequence[int]) -> State:
        return self.network.state_after(tokens)

    def _vectors(self, steps: Step) -> np.ndarray:
        """What places are compared by."""
        return steps.z

    def _log_weights(
        self, now: np.ndarray, earlier: np.ndarray, tokens: np.ndarray, cosines: np.ndarray, back: np.ndarray
    ) -> np.ndarray:
        embeddings = self.network.weights["C"][self.network.classes[tokens]]  # [earlier, D]
        expected = (earlier * embeddings).sum(1)
        logs = now @ embeddings.T * _FIT
        logs += _SHARPNESS * (cosines - 1)
        logs -= _EXPECTED * expected
        logs += _LOG_RECENCY.take(back - 1, mode="clip")
        return logs

    def _pointing(self, now: np.ndarray, earlier: np.ndarray, tokens: np.ndarray, back: np.ndarray) -> Output:
        """For each of the vectors `now`, a share for each earlier place, which had the vector `earlier` and `tokens`.

        `back` is [now, earlier]: how far back each place is, or 0 where it may not be seen.
        """
        seen = (back > 0) & (self.counts_unknown | (tokens != self.vocabulary.unk))
        cosines = _unit(now) @ _unit(earlier).T
        logs = np.where(seen, self._log_weights(now, earlier, tokens, cosines, back), -np.inf)
        active = seen.any(1, keepdims=True)
        largest = np.where(active, logs.max(1, keepdims=True, initial=-np.inf), 0)
        weights = np.exp(logs - largest)
        total = np.maximum(weights.sum(1, keepdims=True), 1e-30)
        log_mass = np.logaddexp(largest + np.log(total), np.log(_LEAST_MASS))
        nearest = np.max(cosines * seen, 1, keepdims=True, initial=0)
        features = np.concatenate([4 * nearest - 2, log_mass / 2 + 1], 1)  # each is scaled to lie around 0
        return Output(weights / total, features, active[:, 0], tokens)

    def output(self, state: State) -> Output:
        vectors = np.array([self._vectors(step) for step in state])
        tokens = np.array([step.token for step in state[1:]], np.intp)
        back = np.arange(len(tokens), 0, -1)
        shares, features, active, _ = self._pointing(vectors[-1:], vectors[:-1], tokens, back[None])
        return Output(shares[0], features[0], bool(np.any(active)), tokens)

    def explain(self, state: State, word: int) -> Working:
        shares, _, _, tokens = self.output(state)
        assert tokens is not None
        at = np.flatnonzero(shares)
        return self.working("memory", (), Places(len(tokens) - at, tokens[at], shares[at]), word)

    def _blocks(self, passage: Passage) -> Iterator[tuple[np.ndarray, Output]]:
        """Some places at a time, with the output at each."""
        furthest = np.minimum(self.places_before(passage), TRAIL)
        kept = None  # the vectors of the latest places
        for places, steps in self.network.steps(passage):
            vectors = self._vectors(steps)
            for at in range(0, len(places), _AT_A_TIME):
                some = places[at : at + _AT_A_TIME]
                now = vectors[at : at + _AT_A_TIME]
                kept = now if kept is None else np.concatenate([kept[len(kept) - furthest[some[0]] :], now])
                earlier = np.arange(some[-1] + 1 - len(kept), some[-1] + 1)
                back = some[:, None] - earlier
                back[back > furthest[some, None]] = 0
                yield some, self._pointing(now, kept, passage.stream[earlier], back)

    def each_output(self, passage: Passage) -> Iterator[Output]:
        for _, (shares, features, active, followers) in self._blocks(passage):
            yield from map(Output, shares, features, np.array(active), repeat(followers))

    def target_outputs(self, passage: Passage) -> Output:
        count = len(passage.stream)
        probabilities = np.empty(count)
        features = np.empty((count, len(self.feature_names)))
        active = np.empty(count, bool)
        for at, block in self._blocks(passage):
            features[at], active[at] = block.features, block.active
            probabilities[at] = (block.probabilities * (block.words == passage.stream[at, None])).sum(1)
        return Output(probabilities, features, active)

    def keeping(self, kept: np.ndarray) -> "Memory":
        return type(self)(self.vocabulary.keeping(kept), self.counts_unknown)

    def stored(self) -> Stored:
        return Stored(self.counts_unknown, {})

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> Self:
        return cls(vocabulary, bool(stored.description))

    def check(self) -> None:
        require(len(self.vocabulary) == len(self.network.vocabulary))


class HiddenStateMemory(Memory):
    """The memory of mixtures that were stored in model file 2. Their gates were fitted to its weights."""

    kind = "memory"

    def _vectors(self, steps: Step) -> np.ndarray:
        return steps.hidden

    def _log_weights(
        self, now: np.ndarray, earlier: np.ndarray, tokens: np.ndarray, cosines: np.ndarray, back: np.ndarray
    ) -> np.ndarray:
        return _HIDDEN_SHARPNESS * (cosines - 1)

"""A cache over hidden states (Grave et al., 2017): what came next when the network was last in a state like this."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Self

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, Output, Passage, State, Stored
from nextword.models.cache import Places, PointerModel
from nextword.models.neural.lstm import TRAIL, Lstm
from nextword.results import Working
from nextword.system.container import require

_SHARPNESS = 10  # an earlier place counts exp(this × cosine)
_AT_A_TIME = 256  # places


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-12)


class Memory(PointerModel):
    """It stores nothing: a mixture binds it to the recurrent network among its parts."""

    kind = "memory"
    feature_names = ("nearest cosine", "mass")
    network: Lstm

    def __init__(self, vocabulary: Vocabulary, counts_unknown: bool) -> None:
        self.vocabulary, self.counts_unknown = vocabulary, counts_unknown

    def among(self, parts: Sequence[Model]) -> "Memory":
        bound = Memory(self.vocabulary, self.counts_unknown)
        [bound.network] = (part for part in parts if isinstance(part, Lstm))
        bound.max_context = bound.network.max_context
        return bound

    def start(self) -> State:
        return self.network.start()

    def advance(self, state: State, token: int) -> State:
        return self.network.advance(state, token)

    def state_after(self, tokens: Sequence[int]) -> State:
        return self.network.state_after(tokens)

    def _weighed(self, cosines: np.ndarray, seen: np.ndarray, followers: np.ndarray) -> Output:
        """[..., earlier places] → a share for each of them."""
        seen = seen & (self.counts_unknown | (followers != self.vocabulary.unk))
        weights = np.exp(_SHARPNESS * (cosines - 1)) * seen
        mass = weights.sum(-1, keepdims=True)
        nearest = np.max(cosines * seen, -1, keepdims=True, initial=0)
        features = np.concatenate([4 * nearest - 2, np.log(mass + 1e-5) / 2 + 1], -1)
        return Output(weights / np.maximum(mass, 1e-30), features, mass[..., 0] > 0, followers)

    def output(self, state: State) -> Output:
        hidden = _unit(np.array([step.hidden for step in state]))
        followers = np.array([step.token for step in state[1:]], np.intp)
        return self._weighed(hidden[:-1] @ hidden[-1], np.ones(len(followers), bool), followers)

    def explain(self, state: State, word: int) -> Working:
        shares, _, _, tokens = self.output(state)
        assert tokens is not None
        at = np.flatnonzero(shares)
        return self.working("memory", (), Places(len(tokens) - at, tokens[at], shares[at]), word)

    def _blocks(self, passage: Passage) -> Iterator[tuple[np.ndarray, Output]]:
        stream, kept = passage.stream, np.empty((0, self.network.shape.hidden), np.float32)
        available = self.places_before(passage)
        for places, hidden in self.network.hidden_states(passage):
            for at in range(0, len(places), _AT_A_TIME):
                some, now = places[at : at + _AT_A_TIME], _unit(hidden[at : at + _AT_A_TIME])
                kept = np.concatenate([kept[len(kept) - min(available[some[0]], TRAIL) :], now])
                earlier = np.arange(some[-1] + 1 - len(kept), some[-1] + 1)
                back = some[:, None] - earlier
                seen = (back > 0) & (back <= np.minimum(available[some], TRAIL)[:, None])
                yield some, self._weighed(now @ kept.T, seen, stream[earlier])

    def each_output(self, passage: Passage) -> Iterator[Output]:
        for _, (shares, features, active, followers) in self._blocks(passage):
            yield from map(Output, shares, features, np.array(active), repeat(followers))

    def target_outputs(self, passage: Passage) -> Output:
        count = len(passage.stream)
        probabilities, features, active = (
            np.empty(count),
            np.empty((count, len(self.feature_names))),
            np.empty(count, bool),
        )
        for at, block in self._blocks(passage):
            features[at], active[at] = block.features, block.active
            probabilities[at] = (block.probabilities * (block.words == passage.stream[at, None])).sum(1)
        return Output(probabilities, features, active)

    def keeping(self, kept: np.ndarray) -> "Memory":
        return Memory(self.vocabulary.keeping(kept), self.counts_unknown)

    def stored(self) -> Stored:
        return Stored(self.counts_unknown, {})

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> Self:
        return cls(vocabulary, bool(stored.description))

    def check(self) -> None:
        require(len(self.vocabulary) == len(self.network.vocabulary))

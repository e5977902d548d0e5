"""The network, an n-gram model and a cache of the text so far, mixed with weights that depend on the context."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from webapp.lm.container import Arrays, require
from webapp.lm.model import LONGEST_REACH, Model
from webapp.lm.neural.model import NeuralModel
from webapp.lm.neural.network import NUMPY, Operations, Tensor, Weights
from webapp.lm.ngram.table import NgramModel, places_in_sentence, walk
from webapp.lm.vocabulary import Vocabulary

PARTS = ("nnlm", "ngram", "cache-1", "cache-2", "cache-3")
PRIOR = (0.55, 0.33, 0.05, 0.04, 0.03)  # the weights before any fitting
CACHE = LONGEST_REACH
FEATURES, GATE_UNITS = 14, 16
GATE_SIZES = {"direct": (FEATURES, len(PARTS)), "inner": (FEATURES, GATE_UNITS), "outer": (GATE_UNITS, len(PARTS))}
_RECENCY = (1 + np.arange(CACHE, dtype=np.float32) / 40) ** -1  # the weight of the token 1, 2, … places back


class Evidence(NamedTuple):
    """For each token: what the gate sees, which parts have anything to say, and what each gives the token."""

    features: np.ndarray  # [B, FEATURES]; from the history alone
    active: np.ndarray  # [B, parts]
    probabilities: np.ndarray  # [B, parts]


def gate(w: Weights, ops: Operations, features: Tensor, prior: Tensor) -> Tensor:
    """[B, parts], summing to 1. `prior` is zero for a cache that is empty."""
    weights = prior * ops.exp((features @ w["direct"] + ops.tanh(features @ w["inner"]) @ w["outer"]).clip(-15, 15))
    return weights / weights.sum(1)[:, None]


class MixtureModel(Model):
    kind = "mix"

    def __init__(self, vocabulary: Vocabulary, description: dict[str, Any], arrays: Arrays) -> None:
        self.vocabulary, self.description = vocabulary, description
        self.network = NeuralModel(vocabulary, description["nnlm"], arrays)
        self.ngram = NgramModel(vocabulary, description["ngram"], arrays)
        self.gate = {name: arrays[f"gate.{name}"] for name in GATE_SIZES}
        self.counts_unknown = bool(self.network.shares[vocabulary.unk] == 1 and self.ngram.saw_unknown())
        self.reach = CACHE

    @classmethod
    def of(cls, network: NeuralModel, ngram: NgramModel, gate: Arrays | None = None) -> "MixtureModel":
        gate = gate or {name: np.zeros(size, np.float32) for name, size in GATE_SIZES.items()}
        return cls(network.vocabulary, *_stored(network, ngram, gate))

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return _stored(self.network, self.ngram, self.gate)

    def weights(self, features: np.ndarray, active: np.ndarray) -> np.ndarray:
        return gate(self.gate, NUMPY, features, active * PRIOR)

    def _caches(self, stream: np.ndarray, at: np.ndarray, available: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tokens before each place [B, T], and their weights in the three caches [B, 3, T].

        Cache n counts an earlier token if the n − 1 tokens before it match those before this place.
        """
        reach = min(CACHE, max(int(available.max()), 1))
        back = np.arange(1, reach + 3)
        earlier = np.where(
            back <= np.minimum(available, CACHE)[:, None], stream.take(at[:, None] - back, mode="clip"), -1
        )
        weights = np.empty((len(at), 3, reach), np.float32)
        tokens = earlier[:, :-2]
        weights[:, 0] = ((tokens >= 0) & (tokens != self.vocabulary.eos)) * _RECENCY[:reach]
        if not self.counts_unknown:
            weights[:, 0] *= tokens != self.vocabulary.unk  # one unknown word says nothing of another
        weights[:, 1] = weights[:, 0] * (earlier[:, 1:-1] == earlier[:, :1])
        weights[:, 2] = weights[:, 1] * (earlier[:, 2:] == earlier[:, 1:2])
        return tokens, weights

    def _features(
        self, confidence: np.ndarray, matched: np.ndarray, masses: np.ndarray, available: np.ndarray
    ) -> np.ndarray:
        """`matched` is [B, 3]: the length of the longest known context, how many words followed it, and its weight."""
        features = np.empty((len(confidence), FEATURES))
        features[:, 0] = 1
        features[:, 1] = np.log(confidence) / 2 + 1
        features[:, 2:6] = np.minimum(matched[:, :1], 4) == (1, 2, 3, 4)
        features[:, 6] = np.log1p(matched[:, 1]) / 3
        features[:, 7] = np.log(matched[:, 2].clip(1e-4, 10))
        features[:, 8:11] = np.log1p(masses)
        features[:, 11:13] = masses[:, 1:] > 0
        features[:, 13] = np.log1p(np.minimum(available, CACHE)) / 3 - 1
        return features

    def _batches(self, stream: np.ndarray, document: bool) -> Iterator[tuple[Any, ...]]:
        vocabulary, levels = self.vocabulary, self.ngram.levels
        available = np.arange(len(stream)) if document else places_in_sentence(stream, vocabulary.eos)
        matched = np.tile([0.0, 0.0, 1.0], (len(stream), 1))
        steps = walk([level.keys for level in levels], stream, vocabulary)
        for length, (at, context, _, _) in enumerate(steps, 1):
            followers = levels[length].fan_out(context)
            known = followers > 0
            matched[at[known]] = np.stack([np.full(len(at), length), followers, levels[length].weight[context]], 1)[
                known
            ]
        for at, by_class in self.network.batches(stream, document):
            tokens, cached = self._caches(stream, at, available[at])
            masses = cached.sum(2)
            features = self._features(by_class.max(1), matched[at], masses, available[at])
            active = np.concatenate([np.ones((len(at), 2)), masses > 0], 1)
            yield at, by_class, tokens, cached / np.maximum(masses, 1e-9)[:, :, None], features, active

    def evidence(self, stream: np.ndarray, document: bool) -> Evidence:
        counted, parts = self.ngram.probabilities(stream), []
        for at, by_class, tokens, cached, features, active in self._batches(stream, document):
            from_cache = (cached * (tokens == stream[at, None])[:, None]).sum(2)
            parts.append(
                (features, active, np.column_stack([self.network.pick(by_class, stream[at]), counted[at], from_cache]))
            )
        return Evidence(*map(np.concatenate, zip(*parts, strict=True)))

    def probabilities(self, stream: np.ndarray, document: bool = False) -> np.ndarray:
        if not len(stream):
            return np.empty(0)
        features, active, probabilities = self.evidence(stream, document)
        return (self.weights(features, active) * probabilities).sum(1)

    def _blend(
        self, weights: np.ndarray, by_class: np.ndarray, counted: np.ndarray, tokens: np.ndarray, cached: np.ndarray
    ) -> np.ndarray:
        mixed = self.network.spread(by_class * float(weights[0]))
        mixed += counted * float(weights[1])
        np.add.at(mixed, tokens, (weights[2:] @ cached).astype(mixed.dtype))
        return mixed

    def distributions(self, stream: np.ndarray, document: bool = False) -> Iterator[np.ndarray]:
        counted = self.ngram.distributions(stream)
        for _, by_class, tokens, cached, features, active in self._batches(stream, document):
            yield from map(self._blend, self.weights(features, active), by_class, counted, tokens, cached)

    def _parts_after(self, history: list[int]) -> tuple[np.ndarray, ...]:
        by_class = self.network.by_class(history)
        length = np.array([min(len(history), CACHE)])
        tokens, cached = self._caches(np.array([*history[-CACHE:], 0]), length, length)
        masses = cached.sum(2)
        features = self._features(
            by_class.max(keepdims=True), np.array([self.ngram.longest_match(history)]), masses, length
        )
        weights = self.weights(features, np.concatenate([[[1, 1]], masses > 0], 1))[0]
        return weights, by_class, self.ngram.distribution(history), tokens[0], cached[0] / np.maximum(masses.T, 1e-9)

    def distribution(self, history: list[int]) -> np.ndarray:
        return self._blend(*self._parts_after(history))

    def contributions(self, history: list[int], words: list[int]) -> list[list[dict[str, Any]]]:
        """For each word, each part's weight and probability."""
        weights, by_class, counted, tokens, cached = self._parts_after(history)
        network = self.network.spread(by_class)
        return [
            [
                {"part": part, "weight": float(weight), "probability": float(probability)}
                for part, weight, probability in zip(
                    PARTS, weights, [network[word], counted[word], *cached[:, tokens == word].sum(1)], strict=True
                )
            ]
            for word in words
        ]

    def explain(self, history: list[int], word: int) -> dict[str, Any]:
        parts = {"nnlm": self.network.explain(history, word), "ngram": self.ngram.explain(history, word)}
        return {"parts": self.contributions(history, [word])[0], **parts}

    def keeping(self, kept: np.ndarray) -> "MixtureModel":
        return MixtureModel.of(self.network.keeping(kept), self.ngram.keeping(kept), self.gate)

    def variety(self) -> np.ndarray:
        return self.ngram.variety()

    def check(self) -> None:
        self.network.check()
        self.ngram.check()
        require(self.ngram.normalised)
        require(
            all(
                self.gate[name].shape == size and (abs(self.gate[name]) < 1e4).all()
                for name, size in GATE_SIZES.items()
            )
        )


def _stored(network: NeuralModel, ngram: NgramModel, gate: Arrays) -> tuple[dict[str, Any], Arrays]:
    (about_network, weights), (about_ngram, tables) = network.stored(), ngram.stored()
    arrays = {**weights, **tables, **{f"gate.{name}": array for name, array in gate.items()}}
    return {"nnlm": about_network, "ngram": about_ngram}, arrays

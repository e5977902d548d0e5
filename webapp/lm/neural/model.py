"""A trained network, served with numpy and the exact softmax."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from webapp.lm.container import Arrays, require
from webapp.lm.model import Model
from webapp.lm.neural.network import NUMPY, Shape, contexts, scores
from webapp.lm.ngram.table import places_in_sentence
from webapp.lm.vocabulary import Vocabulary

_CELLS = 1 << 21  # scores held at a time


class NeuralModel(Model):
    """Rare words share one class, split by their frequency, so a distribution covers the whole vocabulary."""

    kind = "nnlm"

    def __init__(self, vocabulary: Vocabulary, description: dict[str, Any], arrays: Arrays) -> None:
        self.vocabulary, self.description = vocabulary, description
        self.shape = Shape(**description["shape"])
        self.weights = {name: arrays[f"nnlm.{name}"] for name in self.shape.sizes()}
        self.classes, self.shares = arrays["nnlm.classes"], arrays["nnlm.shares"]
        self.reach = self.shape.span

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, shape: Shape, weights: Arrays, classes: np.ndarray, shares: np.ndarray
    ) -> "NeuralModel":
        arrays = {**weights, "classes": classes, "shares": shares}
        return cls(vocabulary, {"shape": shape._asdict()}, {f"nnlm.{name}": array for name, array in arrays.items()})

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {**self.weights, "classes": self.classes, "shares": self.shares}
        return self.description, {f"nnlm.{name}": array for name, array in arrays.items()}

    @cached_property
    def rows(self) -> np.ndarray:
        """Each word's embedding row. As a context, the end of one sentence is the start of the next."""
        rows = self.classes.astype(np.int64)
        rows[[self.vocabulary.bos, self.vocabulary.eos]] = self.shape.classes
        return rows

    def available(self, stream: np.ndarray, document: bool) -> np.ndarray:
        """How many earlier tokens each token may see. The textbook network never looks past its sentence."""
        if document and self.shape.architecture == "tuned":
            return np.arange(len(stream))
        return places_in_sentence(stream, self.vocabulary.eos)

    def softmax(self, context: np.ndarray, present: np.ndarray) -> np.ndarray:
        y = scores(self.shape, self.weights, NUMPY, context, present)
        y -= y.max(1, keepdims=True)
        np.exp(np.maximum(y, -70, out=y), out=y)  # float32 would round less than this to zero
        y /= y.sum(1, keepdims=True)
        return y

    def batches(self, stream: np.ndarray, document: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Places in the stream, and the distribution over classes at each."""
        rows, available = self.rows[stream], self.available(stream, document)
        step = max(_CELLS // max(self.shape.classes, self.shape.span * self.shape.embedding), 16)
        for start in range(0, len(stream), step):
            at = np.arange(start, min(start + step, len(stream)))
            yield at, self.softmax(*contexts(self.shape, rows, at, available[at]))

    def spread(self, by_class: np.ndarray) -> np.ndarray:
        return by_class.take(self.classes) * self.shares

    def _context_after(self, history: list[int]) -> tuple[np.ndarray, np.ndarray]:
        stream = np.array([*history[-self.reach :], self.vocabulary.eos])
        last = np.array([len(stream) - 1])
        return contexts(self.shape, self.rows[stream], last, self.available(stream, True)[last])

    def by_class(self, history: list[int]) -> np.ndarray:
        return self.softmax(*self._context_after(history))[0]

    def distribution(self, history: list[int]) -> np.ndarray:
        return self.spread(self.by_class(history))

    def distributions(self, stream: np.ndarray, document: bool = False) -> Iterator[np.ndarray]:
        for _, batch in self.batches(stream, document):
            yield from map(self.spread, batch)

    def pick(self, batch: np.ndarray, words: np.ndarray) -> np.ndarray:
        return batch[np.arange(len(words)), self.classes[words]].astype(np.float64) * self.shares[words]

    def probabilities(self, stream: np.ndarray, document: bool = False) -> np.ndarray:
        return np.concatenate([[], *(self.pick(batch, stream[at]) for at, batch in self.batches(stream, document))])

    def explain(self, history: list[int], word: int) -> dict[str, Any]:
        """A context word's influence is how the probability changes when its vector is replaced by the rare words'."""
        context, present = self._context_after(history)
        seen = min(int(present.sum()), self.shape.span)
        variants = np.repeat(context, seen + 1, axis=0)
        variants[np.arange(1, seen + 1), np.arange(seen)] = self.classes[self.vocabulary.unk]
        probability, *without = self.pick(self.softmax(variants, present), np.full(seen + 1, word)).tolist()
        tokens = [self.vocabulary.bos, *history][::-1]
        words = [
            {
                "token": self.vocabulary.words[self.vocabulary.bos if token == self.vocabulary.eos else token],
                "joined": back < self.shape.window,
                "probability_without": other,
            }
            for back, (token, other) in enumerate(zip(tokens, without, strict=False))
        ]
        return {
            **self.shape._asdict(),
            "inputs": self.shape.inputs,
            "context": words[::-1],
            "rare_share": float(self.shares[word]),
            "probability": probability,
        }

    def keeping(self, kept: np.ndarray) -> "NeuralModel":
        """The softmax loses the classes that have no word left."""
        totals = np.bincount(self.classes[kept], self.shares[kept], self.shape.classes)
        stays, weights = totals > 0, dict(self.weights)
        for name, axis in self.shape.class_axes().items():
            rows = np.append(stays, True)[: weights[name].shape[axis]]  # an embedding has one more row, for <s>
            weights[name] = weights[name].compress(rows, axis)
        classes = np.maximum(np.cumsum(stays) - 1, 0)[self.classes[kept]].astype(np.int32)
        shares = (self.shares[kept] / totals[stays][classes]).astype(np.float32)
        shape = self.shape._replace(classes=int(stays.sum()))
        return NeuralModel.of(self.vocabulary.keeping(kept), shape, weights, classes, shares)

    def check(self) -> None:
        shape, size = self.shape, len(self.vocabulary)
        require(shape.architecture in ("tuned", "bengio") and all(type(n) is int and n > 0 for n in shape[1:]))
        require(shape.window <= shape.span <= 256 and (shape.architecture == "tuned" or shape.window == shape.span))
        for name, expected in shape.sizes().items():
            weights = self.weights[name]
            require(weights.shape == expected and weights.dtype == np.float32 and (np.abs(weights) < 1e4).all())
            require(name not in ("recency", "salience") or (weights < 20).all())
        require(self.classes.shape == self.shares.shape == (size,))
        require(self.classes.dtype == np.int32 and self.shares.dtype == np.float32)
        require(((self.classes >= 0) & (self.classes < shape.classes) & (self.shares >= 0)).all())
        require(np.allclose(np.bincount(self.classes, self.shares, shape.classes), 1, atol=1e-3))

"""What all trained networks share: a softmax over classes of words, served with numpy.

In shapes, B is the batch, T the context's length, D the embedding size and V the number of classes.
"""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import msgspec
import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.models import kinds
from nextword.models.base import Model, Output, Passage, State, Stored, WordVectors
from nextword.results import ContextWord, Facts, NetworkFacts, NetworkSizes, NetworkWorking, Working
from nextword.system.container import Arrays, require, under

Sizes = dict[str, tuple[int, ...]]
CELLS = 1 << 21  # numbers in the largest array of a batch
_FAINTEST = -70  # of a score below the best: float32 would round less to a probability of 0


class Shape(NamedTuple):
    architecture: str
    classes: int  # words that the softmax tells apart; the embeddings have one more row, for <s>
    embedding: int
    hidden: int
    window: int  # context words that enter by their position
    span: int  # context words that are seen at all


def softmax(y: np.ndarray) -> np.ndarray:
    """[B, V], in place."""
    y -= y.max(1, keepdims=True)
    np.exp(np.maximum(y, _FAINTEST, out=y), out=y)
    y /= y.sum(1, keepdims=True)
    return y


class Network(Model):
    """Rare words share one class, split by their frequency, so a distribution covers the whole vocabulary."""

    kind = "nnlm"
    feature_names = ("confidence",)
    is_recurrent = False
    class_axes: ClassVar[dict[str, int]]  # the weights that have a row or a column for each class

    def __init__(
        self, vocabulary: Vocabulary, shape: Shape, weights: Arrays, classes: np.ndarray, shares: np.ndarray
    ) -> None:
        self.vocabulary, self.shape, self.weights = vocabulary, shape, weights
        self.classes, self.shares = classes, shares  # for each word: its class, and its share of that
        self.max_context = shape.span
        self.operations = sum(array.size for array in weights.values())

    @staticmethod
    @abstractmethod
    def sizes(shape: Shape) -> Sizes:
        """Of each weight. `C` holds the word vectors, and `b` the classes' biases."""

    @abstractmethod
    def class_scores(self, state: State) -> np.ndarray:
        """[V], before the softmax."""

    @abstractmethod
    def influences(self, state: State, word: int) -> tuple[int, list[ContextWord]]:
        """The size of its input; and the probability of `word` with each context word's vector made `<unk>`'s."""

    @abstractmethod
    def batches(self, passage: Passage) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Places in the stream, in order, and the distribution over classes at each: [B], [B, V]."""

    @cached_property
    def rows(self) -> np.ndarray:
        """Each word's embedding row. As a context, the end of one sentence is the start of the next."""
        rows = self.classes.astype(np.int64)
        rows[[self.vocabulary.bos, self.vocabulary.eos]] = self.shape.classes
        return rows

    def by_class(self, state: State) -> np.ndarray:
        return softmax(self.class_scores(state)[None])[0]

    def explain(self, state: State, word: int) -> Working:
        from nextword.models.neural.explain import softmax_of

        (inputs, context) = self.influences(state, word)
        scores = self.class_scores(state).astype(np.float64)
        names = np.full(self.shape.classes, None, object)
        names[self.classes[self.shares == 1]] = np.array(self.vocabulary.words, object)[self.shares == 1]
        scores = np.maximum(scores, scores.max() + _FAINTEST)
        worked = softmax_of(scores, names, int(self.classes[word]), float(self.shares[word]))
        peers = np.count_nonzero(self.shares[self.classes == self.classes[word]])
        return Working(
            nnlm=NetworkWorking(
                *self.shape,
                inputs=inputs,
                context=context,
                rare_share=float(self.shares[word]),
                rare_words=int(peers),
                softmax=worked,
                probability=worked.equations[-1].value,
            )
        )

    def pick(self, batch: np.ndarray, words: np.ndarray) -> np.ndarray:
        return batch[np.arange(len(words)), self.classes[words]].astype(np.float64) * self.shares[words]

    def _spread(self, by_class: np.ndarray) -> Output:
        return Output(by_class.take(self.classes) * self.shares, _confidence(by_class))

    def output(self, state: State) -> Output:
        return self._spread(self.by_class(state))

    def distribution(self, state: State) -> np.ndarray:
        return self.output(state).probabilities

    def each_output(self, passage: Passage) -> Iterator[Output]:
        for _, batch in self.batches(passage):
            yield from map(self._spread, batch)

    def target_outputs(self, passage: Passage) -> Output:
        stream = passage.stream
        probabilities = np.empty(len(stream))
        features = np.empty((len(stream), 1))
        for at, batch in self.batches(passage):
            probabilities[at] = self.pick(batch, stream[at])
            features[at] = _confidence(batch)
        return Output(probabilities, features)

    def describe(self, facts: Facts) -> None:
        facts.network = NetworkFacts(*self.shape, weights=sum(array.size for array in self.weights.values()))

    def word_vectors(self) -> WordVectors:
        own = self.shares == 1
        own[[self.vocabulary.unk, self.vocabulary.eos]] = False
        ids = np.flatnonzero(own)
        ids = ids[np.argsort(-self.weights["b"][self.classes[ids]], kind="stable")]  # the bias follows the frequency
        return WordVectors(ids, self.weights["C"][self.classes[ids]])

    def keeping(self, kept: np.ndarray) -> Self:
        """The softmax loses the classes that have no word left."""
        totals = np.bincount(self.classes[kept], self.shares[kept], self.shape.classes)
        stays = totals > 0
        weights = dict(self.weights)
        for name, axis in self.class_axes.items():
            rows = np.append(stays, True)[: weights[name].shape[axis]]  # an embedding has one more row, for <s>
            weights[name] = weights[name].compress(rows, axis)
        classes = np.maximum(np.cumsum(stays) - 1, 0)[self.classes[kept]].astype(np.int32)
        shares = (self.shares[kept] / totals[stays][classes]).astype(np.float32)
        shape = self.shape._replace(classes=int(stays.sum()))
        return type(self)(self.vocabulary.keeping(kept), shape, weights, classes, shares)

    def stored(self) -> Stored:
        arrays = {**self.weights, "classes": self.classes, "shares": self.shares}
        return Stored({"shape": self.shape._asdict()}, under("nnlm.", arrays))

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> Self:
        shape = Shape(*msgspec.structs.astuple(msgspec.convert(stored.description["shape"], NetworkSizes)))
        network = kinds.named(kinds.ARCHITECTURES[shape.architecture].recipe).network
        *weights, classes, shares = (
            stored.arrays[f"nnlm.{name}"] for name in [*network.sizes(shape), "classes", "shares"]
        )
        return network(vocabulary, shape, dict(zip(network.sizes(shape), weights, strict=True)), classes, shares)

    def check(self) -> None:
        shape = self.shape
        size = len(self.vocabulary)
        require(all(number > 0 for number in shape[1:]) and shape.window <= shape.span <= 1000)
        for name, expected in self.sizes(shape).items():
            weights = self.weights[name]
            require(weights.shape == expected and weights.dtype == np.float32 and (np.abs(weights) < 1e4).all())
        require(self.classes.shape == self.shares.shape == (size,))
        require(self.classes.dtype == np.int32 and self.shares.dtype == np.float32)
        require(((self.classes >= 0) & (self.classes < shape.classes) & (self.shares >= 0)).all())
        require(np.allclose(np.bincount(self.classes, self.shares, shape.classes), 1, atol=1e-3))


def _confidence(by_class: np.ndarray) -> np.ndarray:
    return np.log(by_class.max(-1, keepdims=True)) / 2 + 1

"""A recurrent network: one LSTM layer, whose output and the last word's vector lead back to the embeddings' space."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextword.corpus.split import places_in_sentence
from nextword.models.base import Passage, State
from nextword.models.neural.network import CELLS, Network, Shape, Sizes, softmax
from nextword.models.neural.operations import NUMPY, Operations, Tensor, Weights
from nextword.models.neural.recipe import Batch, Design, Group, Recipe, Regularisation
from nextword.models.neural.spelling import shared_pieces
from nextword.results import ContextWord
from nextword.system.container import Arrays
from nextword.system.scope import ScopedCache

TRAIL = 500  # steps that a state keeps, for the neural cache
_LONGEST, _SHORTEST = 250, 110  # tokens of a draft that are read: fewer than 2,000 characters have
_LOOKED_BACK = 16  # tokens, for a state that is kept already: more than the longest ghost text
_EXPLAINED = 12  # context words
_STEPS = 32  # tokens that a gradient flows back through
_PIECES = 8  # of so many steps are read on end. Then a stream starts afresh, so that a lone sentence is learned too.
_RATE, _WIDEST = 8e-3, 512  # a wider network than that takes smaller steps, in proportion
_FALLING = 0.15  # the share of the run in which the learning rate falls
_DROPOUT = {"input": 1.0, "hidden": 0.7, "output": 0.6, "word": 0.15}  # at each place, beside the others
# Up to this many tokens of training: embedding size, hidden units, streams.
_SIZES = ((2e5, 96, 160, 16), (4e5, 128, 224, 32), (9e5, 128, 256, 48), (4e6, 192, 320, 64), (math.inf, 256, 512, 64))

_STEP_BYTES = 400  # beside its numbers

# Its size is in bytes, for all networks. A draft's states share their steps, so less is held.
_kept: ScopedCache[State] = ScopedCache(100_000_000)


class Step(NamedTuple):
    """A token, and the network after it. For many steps at once, each field has a row for each."""

    token: int | np.ndarray
    hidden: np.ndarray
    cell: np.ndarray
    z: np.ndarray  # the output, of which the scores are b + Cz


def _embedded(w: Weights, ops: Operations, rows: Tensor) -> Tensor:
    return ops.layer_norm(ops.embed(w["C"], rows), w["gain"])


def _projected(w: Weights, ops: Operations, hidden: Tensor, x: Tensor) -> Tensor:
    """z, of which the scores are y = b + Cz."""
    return ops.join([hidden, x], -1) @ w["U"]


def _cell(gates: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[B, 4H] → the hidden state and the cell. The gates are in torch's order: input, forget, new value, output."""
    size = cell.shape[-1]
    gates[..., 2 * size : 3 * size] *= 2
    squashed = np.tanh(gates * 0.5)  # σ(x) = (1 + tanh(x / 2)) / 2, so one call serves all four
    opened = 0.5 * squashed + 0.5
    cell = opened[..., size : 2 * size] * cell + opened[..., :size] * squashed[..., 2 * size : 3 * size]
    return opened[..., 3 * size :] * np.tanh(cell), cell


class Lstm(Network):
    """Its state is the last `TRAIL` steps."""

    class_axes = {"C": 0, "b": 0}
    is_recurrent = True

    @staticmethod
    def sizes(shape: Shape) -> Sizes:
        V, D, H = shape.classes, shape.embedding, shape.hidden
        return {
            "C": (V + 1, D),
            "gain": (D,),
            "W": (4 * H, D),
            "R": (4 * H, H),
            "d": (4 * H,),
            "U": (H + D, D),
            "b": (V,),
        }

    def _embeddings(self, tokens: np.ndarray) -> np.ndarray:
        return _embedded(self.weights, NUMPY, self.rows[tokens])

    def _inputs(self, x: np.ndarray) -> np.ndarray:
        """What each token adds to the gates."""
        return x @ self.weights["W"].T + self.weights["d"]

    def _scores(self, z: np.ndarray) -> np.ndarray:
        return z @ self.weights["C"][:-1].T + self.weights["b"]

    # One place

    def _after(self, state: State, tokens: Sequence[int]) -> State:
        hidden = cell = np.zeros(self.shape.hidden, np.float32)
        if state:
            _, hidden, cell, _ = state[-1]
        steps = []
        for token in tokens:  # one by one, so that the last bit is the same however the text arrived
            x = self._embeddings(np.array(token))
            hidden, cell = _cell(self._inputs(x) + self.weights["R"] @ hidden, cell)
            steps.append(Step(token, hidden, cell, _projected(self.weights, NUMPY, hidden, x)))
        return (*state, *steps)[-TRAIL - 1 :]

    def start(self) -> State:
        return self._after((), [self.vocabulary.eos])

    def advance(self, state: State, token: int) -> State:
        return self._after(state, [token])

    @cached_property
    def _identity(self) -> object:
        """In `_kept`, which must not keep the network itself alive."""
        return object()

    def state_after(self, tokens: Sequence[int]) -> State:
        """A long draft is read from a sentence that is chosen by its words, so that the start seldom moves."""
        read = tuple(tokens[-_LONGEST:])
        if len(read) == _LONGEST:
            starts = range(1, _LONGEST - _SHORTEST)
            read = read[min(starts, key=lambda at: (read[at - 1] != self.vocabulary.eos, hash(read[at : at + 4]))) :]
        for known in range(len(read), max(len(read) - _LOOKED_BACK, 0), -1):
            if state := _kept.get((self._identity, read[:known])):
                break
        else:
            known = 0
            state = self.start()
        state = self._after(state, read[known:])
        step_bytes = sum(vector.nbytes for vector in state[0][1:]) + _STEP_BYTES
        return _kept.put((self._identity, read), state, len(state) * step_bytes)

    def class_scores(self, state: State) -> np.ndarray:
        return self._scores(state[-1].z)

    def influences(self, state: State, word: int) -> tuple[int, list[ContextWord]]:
        def probability(steps: State) -> float:
            return float(self.pick(self.by_class(steps)[None], np.array([word]))[0])

        vocabulary = self.vocabulary
        context = []
        for at in range(max(len(state) - _EXPLAINED, 0), len(state)):
            token, *later = (step.token for step in state[at:])
            shown = vocabulary.words[vocabulary.bos if token == vocabulary.eos else token]
            context.append(ContextWord(shown, True, probability(self._after(state[:at], [vocabulary.unk, *later]))))
        return self.shape.embedding + self.shape.hidden, context

    # Every place of a passage

    def steps(self, passage: Passage) -> Iterator[tuple[np.ndarray, Step]]:
        """Some places at a time, in order, with the step before each."""
        eos = self.vocabulary.eos
        before = np.append(eos, passage.stream)[:-1]
        carried = np.zeros((2, self.shape.hidden), np.float32)
        block = max(CELLS // (4 * self.shape.hidden + self.shape.embedding), 16)
        for start in range(0, len(before), block):
            tokens = before[start : start + block]
            fresh = np.zeros(len(tokens), bool) if passage.document else tokens == eos
            x = self._embeddings(tokens)
            states = self._read(self._inputs(x), fresh, carried)
            carried = states[:, -1]
            hidden, cell = states
            z = _projected(self.weights, NUMPY, hidden, x)
            yield np.arange(start, start + len(tokens)), Step(tokens, hidden, cell, z)

    def _read(self, inputs: np.ndarray, fresh: np.ndarray, carried: np.ndarray) -> np.ndarray:
        """[2, B, H]: the hidden state and the cell after each input. `carried` is the two before the first.

        Each input that is marked `fresh` starts a run from nothing, and the runs are read side by side.
        """
        firsts = np.flatnonzero(np.append(True, fresh[1:]))
        lengths = np.diff(firsts, append=len(inputs))
        initial = np.zeros((2, len(firsts), self.shape.hidden), np.float32)
        if not fresh[0]:
            initial[:, 0] = carried
        order = np.argsort(-lengths, kind="stable")  # so that the runs still going are always the first
        hidden, cell = initial[:, order]
        firsts = firsts[order]
        going = (lengths[:, None] > np.arange(lengths.max())).sum(0)  # runs, at each step
        states = np.empty((2, len(inputs), self.shape.hidden), np.float32)
        for step, count in enumerate(going.tolist()):
            at = firsts[:count] + step
            hidden, cell = _cell(inputs[at] + hidden[:count] @ self.weights["R"].T, cell[:count])
            states[0, at] = hidden
            states[1, at] = cell
        return states

    def batches(self, passage: Passage) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        size = max(CELLS // self.shape.classes, 16)
        for places, steps in self.steps(passage):
            for at in range(0, len(places), size):
                yield places[at : at + size], softmax(self._scores(steps.z[at : at + size]))


class LstmRecipe(Recipe):
    network = Lstm
    averaged_share = 0.13  # with a rate that stays high, this does more against overfitting than dropout
    _carried: tuple[Tensor, Tensor] | None = None

    def design(self, classes: int) -> Design:
        _, embedding, hidden, streams = next(size for size in _SIZES if self.work < size[0])
        embedding = embedding // 2 if self.vocabulary.is_alphabet else embedding
        shape = Shape("lstm", classes, self.options.embedding or embedding, self.options.hidden or hidden, 1, _LONGEST)
        return Design(shape, streams * _STEPS, _RATE * min(_WIDEST / max(shape.embedding, shape.hidden), 1))

    def initial(self) -> Arrays:
        D, H = self.shape.embedding, self.shape.hidden
        weights = self.normal(
            {"C": 0.05, "W": 0.6 / math.sqrt(D), "R": 0.6 / math.sqrt(H), "U": 0.3 / math.sqrt(H + D)}
        )
        weights["b"] += np.log(self.frequency / self.frequency.sum())
        weights["gain"] += 1
        return weights | {"S": np.zeros((self._pieces.max() + 1, D), np.float32)}

    @cached_property
    def _pieces(self) -> np.ndarray:
        """Of each row of C. The rare words' class has none."""
        forms = np.full(self.shape.classes + 1, "", object)
        own = (self.shares == 1) & self.vocabulary.offered
        forms[self.classes[own]] = np.array(self.vocabulary.forms, object)[own]
        return shared_pieces(forms.tolist())

    def constants(self) -> tuple[np.ndarray, ...]:
        return (self._pieces,)

    def composed(self, learned: Weights, ops: Operations, *constants: Tensor) -> Weights:
        """A word's vector is its own part, plus one in S for each piece of its spelling."""
        whole = {name: learned[name] for name in Lstm.sizes(self.shape)}
        return whole | {"C": learned["C"] + ops.bag(learned["S"], *constants)}

    def _starts(self) -> Iterator[int]:
        """Of stretches that cover the text once in each pass, in a new order. Each starts where a sentence does."""
        length = _STEPS * _PIECES
        in_sentence = places_in_sentence(self.train, self.vocabulary.eos)
        while True:
            grid = (np.arange(0, len(self.train), length) + self.random.integers(length)) % len(self.train)
            back = in_sentence[grid]
            yield from self.random.permutation(grid - np.where(back < length // 2, back, 0)).tolist()

    def batches(self) -> Iterator[Batch]:
        """The text is a ring, so that even one sentence fills a batch."""
        rows = self.embedding_rows()
        starts = self._starts()
        streams = max(self.batch // _STEPS, 1)
        step = 0
        places = np.zeros(streams, np.int64)
        while True:
            fresh = ((np.arange(streams) + step) % _PIECES == 0) | (step == 0)
            places[fresh] = [next(starts) for _ in range(fresh.sum())]
            at = places + np.arange(_STEPS)[:, None]  # [T, streams]
            inputs = rows.take(at - 1, mode="wrap").astype(np.int64), (~fresh).astype(np.float32)[:, None]
            yield Batch(inputs, self.classes[self.train.take(at, mode="wrap")].ravel())
            places = places + _STEPS
            step += 1

    def outputs(self, w: Weights, ops: Operations, *inputs: Tensor) -> Tensor:
        """Each stream keeps one dropout mask for all its steps."""
        rows, goes_on = inputs
        (steps, streams), D, H = rows.shape, self.shape.embedding, self.shape.hidden
        x = _embedded(w, ops, rows) * ops.mask((steps, streams, 1), "word") * ops.mask((streams, D), "input")
        earlier = self._carried or (goes_on.expand(streams, H),) * 2
        hidden, self._carried = ops.lstm(x, [part * goes_on for part in earlier], w["W"], w["R"], w["d"])
        z = _projected(w, ops, hidden * ops.mask((streams, H), "hidden"), x)
        return (z * ops.mask((streams, D), "output")).reshape(-1, D)

    def groups(self) -> list[Group]:
        matrices = [
            Group(["C"], 2, rotated=True),
            Group(["S"], 0.7, rotated=True),
            Group(["W", "R", "U"], rotated=True),
        ]
        return [*matrices, Group(["gain", "d", "b"], 1.5, decays=False)]

    def regularisation(self, steps: float) -> Regularisation:
        repeats = self.repeats(steps)
        dropout = 0.035 * repeats + 0.009 * repeats**2
        rates = {place: share * dropout for place, share in _DROPOUT.items()}
        return Regularisation(rates, self.decay(0.25))

    def rate(self, step: int, done: float) -> float:
        """Flat, then falling to 0 at the very end."""
        return min(self.warming_up(step), 1, (1 - done) / _FALLING)

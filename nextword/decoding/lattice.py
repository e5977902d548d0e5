"""A constraint on a whole text: at each position of the input, the words that may have been meant there.

The search is the same as for one word. Here a path's steps are words, and it ends where the input does.
"""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nextword.decoding.search import Found, Path, search
from nextword.models.reader import History
from nextword.models.scorers.contract import Continuations, Scorer, Start, Step

_SMALLEST = 1e-290  # a product that a float still holds
_HISTORY = 200  # tokens that are carried from one window to the next
_UNSETTLED = 3  # words at a window's end, which the next window may yet change


class Edge(NamedTuple):
    end: int  # the position after it
    text: str  # with the spaces before it
    tokens: tuple[int, ...]
    chance: float = 1.0  # P(input | this word was meant): the noisy channel


class Lattice(NamedTuple):
    edges: Callable[[int], list[Edge]]  # the edges that start at a position
    stops: Sequence[int]  # the positions along one complete path, in rising order


EdgeScorer = Callable[[Sequence[History], Sequence[Edge], np.ndarray], np.ndarray]
"""[histories, edges]: the model's probability of each edge after each history. The third argument has the
probability of each history, so that a slow model can leave out what is hopeless."""


class Hypothesis(NamedTuple):
    edges: tuple[Edge, ...]
    probability: float  # of its last window, with the chances of the input


class _State(NamedTuple):
    position: int
    history: History
    edges: tuple[Edge, ...] = ()
    probability: float = 1.0


def after(history: History, edge: Edge) -> History:
    return History(history.tokens + edge.tokens, history.text + edge.text)


class _Window(Scorer):
    """Both scorer and strategy for one window of the lattice: beam search, with `width` paths to each position."""

    def __init__(self, lattice: Lattice, score_edges: EdgeScorer, positions: range, width: int, floor: float) -> None:
        self._lattice, self._score_edges = lattice, score_edges
        self._position, self._stop = positions.start, positions.stop
        self._width = width
        self._floor = floor  # what an edge counts as at least, so that no path is lost or underflows
        self._edges: list[Edge] = []  # those that start at the current position
        self._table = np.empty((0, 0))  # [states, edges]: the probabilities of this round
        self._rows: dict[int, int] = {}  # id(state) → its row of the table
        self._best: dict[int, list[float]] = defaultdict(list)  # position → a min-heap of its best paths' probabilities

    def continuations(self, states: Sequence[_State], prefixes: Sequence[str]) -> list[Continuations]:
        self._edges = [edge for edge in self._lattice.edges(states[0].position) if edge.end <= self._stop]
        priors = np.array([state.probability for state in states])
        histories = [state.history for state in states]
        given = self._score_edges(histories, self._edges, priors) if self._edges else np.empty((len(states), 0))
        self._table = np.maximum(given * [edge.chance for edge in self._edges], self._floor)
        self._rows = {id(state): row for row, state in enumerate(states)}
        return [Continuations(range(len(row)), row, 0.0) for row in self._table]

    def extend(self, state: _State, token: int, prefix: str) -> Step:
        edge = self._edges[token]
        probability = state.probability * float(self._table[self._rows[id(state)], token])
        longer = _State(edge.end, after(state.history, edge), (*state.edges, edge), probability)
        return Step(longer, edge.text, end_probability=float(edge.end == self._stop))

    def tokens(self, paths: Sequence[Path], weights: Sequence[np.ndarray]) -> list[list[int]]:
        totals = self._table * [[path.probability] for path in paths]
        ends = np.array([edge.end for edge in self._edges])
        chosen: list[list[int]] = [[] for _ in paths]
        for end in set(ends.tolist()):
            columns = np.flatnonzero(ends == end)
            arriving = totals[:, columns].ravel()
            best = self._best[end]
            for at in np.argsort(-arriving, kind="stable")[: self._width].tolist():
                if len(best) < self._width:
                    heapq.heappush(best, float(arriving[at]))
                elif arriving[at] <= best[0]:
                    break
                else:
                    heapq.heappushpop(best, float(arriving[at]))
                row, column = divmod(at, len(columns))
                chosen[row].append(int(columns[column]))
        return chosen

    def paths(self, paths: Sequence[Path], found: Found) -> list[Path]:
        """Extend the paths that are furthest behind in the input. Of two with the same text, keep the likelier."""
        ahead = [path for path in paths if path.state.position > self._position]
        if not ahead:
            return []
        self._position = min(path.state.position for path in ahead)
        here = [path for path in ahead if path.state.position == self._position]
        here.sort(key=lambda path: path.probability)
        best_by_text = {path.text: path for path in here}
        return sorted(best_by_text.values(), key=lambda path: -path.probability)[: self._width]


def decode(
    lattice: Lattice, score_edges: EdgeScorer, history: History, width: int, window: int
) -> Iterator[list[Hypothesis]]:
    """For each stretch of the input, its hypotheses, best first. All but the last stretch have only one.

    `window` stops are searched at a time, so that the time is linear in the input.
    """
    stops = lattice.stops
    position = stops[0]
    last = 0  # the index of the stop at which the window ends
    while position < stops[-1]:
        last = min(last + window, len(stops) - 1)
        span = last - bisect_left(stops, position) + 1
        floor = _SMALLEST ** (1 / span)
        scorer = _Window(lattice, score_edges, range(position, stops[last]), width, floor)
        found = search([Start(scorer, _State(position, history))], {"": 1.0}, scorer).words
        ranked = [Hypothesis(word.path.state.edges, word.probability) for word in found]
        if last == len(stops) - 1:
            yield ranked
            return
        settled = ranked[0].edges[:-_UNSETTLED] or ranked[0].edges
        yield [Hypothesis(settled, 1.0)]
        for edge in settled:
            history = after(history, edge)
        position = settled[-1].end
        history = History(history.tokens[-_HISTORY:], history.text[-4 * _HISTORY :])

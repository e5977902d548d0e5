"""A constraint on a whole text: at each place of the input, the words that may have been meant there.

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
    end: int  # the place after it
    text: str  # with the spaces before it
    tokens: tuple[int, ...]
    chance: float = 1.0  # of the input, if this was meant


class Lattice(NamedTuple):
    edges: Callable[[int], list[Edge]]  # that start at a place
    stops: Sequence[int]  # rising places that some path passes, from the first to the last


Weigh = Callable[[Sequence[History], Sequence[Edge], np.ndarray], np.ndarray]
"""[histories, edges]: the model's probability of each edge after each history. The third argument has the
probability of each history, so that a slow model can leave out what is hopeless."""


class Reading(NamedTuple):
    edges: tuple[Edge, ...]
    probability: float  # of its last window, with the chances of the input


class _State(NamedTuple):
    place: int
    history: History
    edges: tuple[Edge, ...] = ()
    probability: float = 1.0


def after(history: History, edge: Edge) -> History:
    return History(history.tokens + edge.tokens, history.text + edge.text)


class _Window(Scorer):
    """The model, held to the lattice's edges within `places`. It is also the strategy: the best paths to each place."""

    def __init__(self, lattice: Lattice, weigh: Weigh, places: range, width: int, least: float) -> None:
        self._lattice, self._weigh = lattice, weigh
        self._place, self._stop = places.start, places.stop
        self._width = width
        self._least = least  # what an edge counts as at least, so that no path is lost or underflows
        self._edges: list[Edge] = []  # of the place that the round is at
        self._table = np.empty((0, 0))
        self._rows: dict[int, int] = {}
        self._best: dict[int, list[float]] = defaultdict(list)  # for each place, a heap of the paths that reach it

    def continuations(self, states: Sequence[_State], prefixes: Sequence[str]) -> list[Continuations]:
        self._edges = [edge for edge in self._lattice.edges(states[0].place) if edge.end <= self._stop]
        priors = np.array([state.probability for state in states])
        histories = [state.history for state in states]
        given = self._weigh(histories, self._edges, priors) if self._edges else np.empty((len(states), 0))
        self._table = np.maximum(given * [edge.chance for edge in self._edges], self._least)
        self._rows = {id(state): row for row, state in enumerate(states)}
        return [Continuations(range(len(row)), row, 0.0) for row in self._table]

    def extend(self, state: _State, token: int, prefix: str) -> Step:
        edge = self._edges[token]
        probability = state.probability * float(self._table[self._rows[id(state)], token])
        longer = _State(edge.end, after(state.history, edge), (*state.edges, edge), probability)
        return Step(longer, edge.text, ends=float(edge.end == self._stop))

    def tokens(self, paths: Sequence[Path], weights: Sequence[np.ndarray]) -> list[list[int]]:
        totals = self._table * [[path.probability] for path in paths]
        ends = np.array([edge.end for edge in self._edges])
        chosen: list[list[int]] = [[] for _ in paths]
        for end in set(ends.tolist()):
            columns, best = np.flatnonzero(ends == end), self._best[end]
            some = totals[:, columns].ravel()
            for at in np.argsort(-some, kind="stable")[: self._width].tolist():
                if len(best) == self._width and some[at] <= best[0]:
                    break
                (heapq.heappushpop if len(best) == self._width else heapq.heappush)(best, float(some[at]))
                chosen[at // len(columns)].append(int(columns[at % len(columns)]))
        return chosen

    def paths(self, paths: Sequence[Path], found: Found) -> list[Path]:
        """Those that are furthest behind. Of two that wrote the same, the likelier goes on."""
        ahead = [path for path in paths if path.state.place > self._place]
        if not ahead:
            return []
        self._place = min(path.state.place for path in ahead)
        ranked = sorted((path for path in ahead if path.state.place == self._place), key=lambda path: path.probability)
        return sorted({path.text: path for path in ranked}.values(), key=lambda path: -path.probability)[: self._width]


def readings(lattice: Lattice, weigh: Weigh, history: History, width: int, window: int) -> Iterator[list[Reading]]:
    """For each stretch of the input, its readings, best first. All but the last stretch have only one.

    `window` stops are searched at a time, so that the time is linear in the input.
    """
    stops, place, last = lattice.stops, lattice.stops[0], 0
    while place < stops[-1]:
        last = min(last + window, len(stops) - 1)
        span = last - bisect_left(stops, place) + 1
        scorer = _Window(lattice, weigh, range(place, stops[last]), width, _SMALLEST ** (1 / span))
        found = search([Start(scorer, _State(place, history))], {"": 1.0}, scorer).words
        ranked = [Reading(word.path.state.edges, word.probability) for word in found]
        if last == len(stops) - 1:
            yield ranked
            return
        settled = ranked[0].edges[:-_UNSETTLED] or ranked[0].edges
        yield [Reading(settled, 1.0)]
        for edge in settled:
            history = after(history, edge)
        place = settled[-1].end
        history = History(history.tokens[-_HISTORY:], history.text[-4 * _HISTORY :])

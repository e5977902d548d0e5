"""Continuous batching: many callers' subwords go through the network in one step.

A step is bound by memory bandwidth, so four subwords cost little more than one.
"""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Lock, Thread
from typing import NamedTuple, Protocol

import numpy as np

from nextword.models.transformer import kernels
from nextword.models.transformer.contract import Ids, Prompt
from nextword.models.transformer.kv_cache import Batch, KvCache
from nextword.models.transformer.kv_store import KvStore
from nextword.system import pace

_STEP = 24  # subwords: a typist waits for at most so many of a long text
_FEWEST = 4  # subwords of the oldest request in each step, so that none starves
_MOST_READ_AHEAD = 24  # prompts at a time; more would only push one another out of memory


class Network(Protocol):
    uses_cache: bool  # if not, it must be given one whole text at a time

    def forward(self, batch: Batch, rows: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """The last layer's state for every slot of the batch, and the logits for some."""
        ...


class Output(NamedTuple):
    state: np.ndarray
    probabilities: np.ndarray | None


@dataclass(eq=False)
class _Request:
    """One caller's work. With no sequences, only the prompt is read."""

    sequences: Sequence[Ids]
    prompt: Prompt
    scope: str = ""
    predicts: bool = True  # if not, only the hidden states are wanted
    cache: KvCache = field(default_factory=KvCache)
    read: int = 0  # subwords
    slots: list[int] = field(default_factory=list)  # for each sequence, the slot whose output is wanted
    outputs: dict[int, Output] = field(default_factory=dict)
    done: Future[list[Output]] = field(default_factory=Future)

    @property
    def unread_prompt(self) -> int:
        return max(self.cache.start - self.cache.prompt.filled, 0) if self.cache.prompt else 0

    @property
    def unread(self) -> int:
        return self.unread_prompt + self.cache.waiting


class Batcher:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._store = KvStore()
        self._store_lock = Lock()
        self._waiting = SimpleQueue[_Request]()
        self._prefetching: set[Prompt] = set()
        Thread(target=self._run, daemon=True).start()

    def read(self, sequences: Sequence[Ids], prompt: Prompt, scope: str, predicts: bool = True) -> list[Output]:
        """The network's output after each sequence. Without `predicts`, it has states but no probabilities."""
        if not self._network.uses_cache:
            sequences = [prompt.subwords + sequence for sequence in sequences]
        rows: dict[Ids, Output] = {}
        for group in [sequences] if self._network.uses_cache else _chains(sequences):
            request = _Request(group, prompt, scope, predicts)
            self._waiting.put(request)
            rows.update(zip(group, request.done.result(), strict=True))
            pace.on_reading.get()(request.read)
        return [rows[sequence] for sequence in sequences]

    def read_ahead(self, prompt: Prompt) -> int:
        """Start on `prompt`, without waiting. Returns how many of its subwords are unread."""
        if not self._network.uses_cache:
            return 0
        with self._store_lock:
            unread = max(len(prompt) - self._store.prompt(prompt).filled, 0)
            if unread and prompt not in self._prefetching and len(self._prefetching) < _MOST_READ_AHEAD:
                self._prefetching.add(prompt)
                self._waiting.put(_Request([], prompt))
                pace.on_reading.get()(unread)
        return unread

    def _run(self) -> None:
        running: list[_Request] = []
        while True:
            try:
                while not running or (not self._waiting.empty() and self._has_room()):
                    running.append(self._waiting.get())
                    self._begin(running[-1])
                self._step(running)
            except Exception as error:
                for request in running:
                    request.done.set_exception(error)
            for request in [each for each in running if each.done.done() or not each.unread]:
                running.remove(request)
                self._end(request)

    def _has_room(self) -> bool:
        with self._store_lock:
            return self._network.uses_cache and self._store.has_room()

    def _begin(self, request: _Request) -> None:
        with self._store_lock:
            if not request.sequences:
                request.cache = KvCache(self._store.prompt(request.prompt), len(request.prompt))
            elif self._network.uses_cache:
                request.cache = self._store.take(request.sequences, request.prompt, request.scope)
        request.slots = list(map(request.cache.plan, request.sequences))

    def _end(self, request: _Request) -> None:
        with self._store_lock:
            self._store.release(request.cache)
            if not request.sequences:
                self._prefetching.discard(request.prompt)
        if not request.done.done():
            request.done.set_result([request.outputs[slot] for slot in request.slots])

    def _step(self, running: list[_Request]) -> None:
        """Run one batch. Short requests go first, and one that ends in this step does not wait for a long one."""
        chunks: dict[KvCache, int] = {}
        wanted: dict[int, tuple[_Request, int]] = {}  # a row of the batch → whose slot it is
        taken = 0
        is_awaited = False  # whether a request ends in this step
        for request in sorted(running, key=lambda request: request.unread):
            cache = request.cache.prompt if request.unread_prompt else request.cache
            count = request.unread_prompt or request.cache.waiting
            room = 0 if is_awaited and count > _STEP else _STEP - taken
            if self._network.uses_cache:
                count = min(count, max(room, _FEWEST if request is running[0] else 0))
            if not cache or not count or cache in chunks:
                continue
            for slot in request.slots if cache is request.cache else ():
                if 0 <= slot - cache.filled < count:
                    wanted[taken + slot - cache.filled] = request, slot
            chunks[cache] = count
            request.read += count
            taken += count
            is_awaited = is_awaited or count == request.unread
        if chunks:
            self._forward(Batch(list(chunks.items())), wanted)

    def _forward(self, batch: Batch, wanted: dict[int, tuple[_Request, int]]) -> None:
        predicted = [row for row, (request, _) in wanted.items() if request.predicts]
        states, logits = self._network.forward(batch, predicted)
        batch.finish()
        for row in logits:
            kernels.softmax(row, np.zeros_like(row))
        probabilities = dict(zip(predicted, logits, strict=True))
        for row, (request, slot) in wanted.items():
            request.outputs[slot] = Output(states[row], probabilities.get(row))


def _chains(sequences: Sequence[Ids]) -> list[list[Ids]]:
    """Groups that do not fork: each sequence with those that are beginnings of it."""
    chains: list[list[Ids]] = []
    for sequence in sorted(sequences, key=len, reverse=True):
        chain = next((chain for chain in chains if chain[0][: len(sequence)] == sequence), None)
        if chain:
            chain.append(sequence)
        else:
            chains.append([sequence])
    return chains

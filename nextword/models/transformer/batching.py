"""Many callers' subwords through one network. A step waits for memory, so eight cost little more than one."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Thread
from typing import Protocol

import numpy as np
import torch

from nextword.models.transformer.contract import Ids
from nextword.models.transformer.kv_cache import Batch, KvCache, KvCaches, Owner

_STEP = 48  # subwords: a typist waits for at most so many of a long text


class Network(Protocol):
    uses_cache: bool  # if not, it must be given one whole text at a time

    def logits(self, batch: Batch, rows: list[int]) -> torch.Tensor: ...


@dataclass(eq=False)
class _Request:
    sequences: Sequence[Ids]
    owner: Owner
    cache: KvCache = field(default_factory=KvCache)
    slots: list[int] = field(default_factory=list)  # for each sequence, the one whose output it wants
    outputs: dict[int, np.ndarray] = field(default_factory=dict)
    done: Future[list[np.ndarray]] = field(default_factory=Future)


class Batcher:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._caches = KvCaches()
        self._waiting = SimpleQueue[_Request]()
        Thread(target=self._run, daemon=True).start()

    def read(self, sequences: Sequence[Ids], owner: Owner) -> list[np.ndarray]:
        """The next subword's probabilities after each."""
        groups = [sequences] if self._network.uses_cache else _chains(sequences)
        rows: dict[Ids, np.ndarray] = {}
        for group in groups:
            request = _Request(group, owner)
            self._waiting.put(request)
            rows.update(zip(group, request.done.result(), strict=True))
        return [rows[sequence] for sequence in sequences]

    @torch.inference_mode()
    def _run(self) -> None:
        running: list[_Request] = []
        while True:
            while not running or (not self._waiting.empty() and self._has_room()):
                running.append(self._begin(self._waiting.get()))
            try:
                self._step(running)
            except Exception as error:
                for request in running:
                    request.done.set_exception(error)
            for request in [each for each in running if each.done.done() or not each.cache.waiting]:
                running.remove(request)
                self._caches.release(request.cache)
                if not request.done.done():
                    request.done.set_result([request.outputs[slot] for slot in request.slots])

    def _has_room(self) -> bool:
        return self._network.uses_cache and self._caches.has_room()

    def _begin(self, request: _Request) -> _Request:
        if self._network.uses_cache:
            request.cache = self._caches.take(request.sequences, request.owner)
        request.slots = list(map(request.cache.plan, request.sequences))
        return request

    def _step(self, running: list[_Request]) -> None:
        """Those that are nearest their end go first. The oldest always moves, so that none starves."""
        pieces: list[tuple[KvCache, int]] = []
        wanted: dict[int, tuple[_Request, int]] = {}  # a row of the batch → whose slot it is
        taken = 0
        for request in sorted(running, key=lambda request: request.cache.waiting):
            cache = request.cache
            room = max(_STEP - taken, _STEP // 4 if request is running[0] else 0)
            count = min(cache.waiting, room) if self._network.uses_cache else cache.waiting
            for slot in request.slots:
                if 0 <= slot - cache.filled < count:
                    wanted[taken + slot - cache.filled] = request, slot
            if count:
                pieces.append((cache, count))
            taken += count
        batch = Batch(pieces)
        logits = self._network.logits(batch, list(wanted))
        batch.finish()
        for (request, slot), row in zip(wanted.values(), logits.softmax(1).numpy(), strict=True):
            request.outputs[slot] = row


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

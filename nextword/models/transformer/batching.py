"""Many callers' texts through one network. A step waits for memory, so eight subwords cost little more than one."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Thread
from typing import Protocol

import numpy as np
import torch

from nextword.models.transformer.states import Batch, State, States

_STEP = 48  # subwords: a typist waits for at most so many of a long text


class Network(Protocol):
    keeps_states: bool

    def logits(self, batch: Batch, rows: list[int]) -> torch.Tensor: ...


@dataclass(eq=False)
class _Reading:
    subwords: list[int]
    wanted: list[int]  # the places after which the next subword is asked for, rising
    rows: list[np.ndarray] = field(default_factory=list)
    state: State = field(default_factory=State)
    done: Future[list[np.ndarray]] = field(default_factory=Future)

    @property
    def left(self) -> list[int]:
        return self.subwords[len(self.state.subwords) :]


class Batcher:
    def __init__(self, network: Network) -> None:
        self._network, self._states, self._waiting = network, States(), SimpleQueue[_Reading]()
        Thread(target=self._run, daemon=True).start()

    def read(self, subwords: list[int], wanted: list[int]) -> Future[list[np.ndarray]]:
        self._waiting.put(reading := _Reading(subwords, wanted))
        return reading.done

    @torch.inference_mode()
    def _run(self) -> None:
        running: list[_Reading] = []
        while True:
            while not running or (not self._waiting.empty() and self._has_room()):
                running.append(reading := self._waiting.get())
                if self._network.keeps_states:
                    reading.state = self._states.take(reading.subwords[: reading.wanted[0]])
            try:
                self._step(running)
            except Exception as error:
                for reading in running:
                    reading.done.set_exception(error)
            for reading in [each for each in running if each.done.done() or not each.left]:
                running.remove(reading)
                self._states.release(reading.state)
                if not reading.done.done():
                    reading.done.set_result(reading.rows)

    def _has_room(self) -> bool:
        return self._network.keeps_states and self._states.has_room()

    def _step(self, running: list[_Reading]) -> None:
        """Those that are nearest their end go first. The oldest always moves, so that none starves."""
        pieces, rows, owners, taken = [], list[int](), list[_Reading](), 0
        for reading in sorted(running, key=lambda reading: len(reading.left)):
            room = max(_STEP - taken, _STEP // 4 if reading is running[0] else 0)
            if new := reading.left[: room if self._network.keeps_states else None]:
                start = len(reading.state.subwords)
                own = [taken + at - start for at in reading.wanted if start <= at < start + len(new)]
                pieces.append((reading.state, new))
                rows, owners, taken = rows + own, owners + [reading] * len(own), taken + len(new)
        logits = self._network.logits(batch := Batch(pieces), rows)
        batch.finish()
        for reading, row in zip(owners, logits.softmax(1).numpy(), strict=True):
            reading.rows.append(row)

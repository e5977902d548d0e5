"""The training loop, on a schedule by the clock or by passes."""

import math
import time
from typing import NamedTuple

import torch

from nextword.interface.messages import Problem, message
from nextword.models.neural.checks import Checks
from nextword.models.neural.learner import Learner
from nextword.models.neural.recipe import NOMINAL_SPEED, Recipe
from nextword.models.progress import Monitor
from nextword.results import Progress, Run

CHECKS = 12  # validations in a run
_REPORTED_EVERY = 0.25  # seconds
_OF_THE_BAR = 0.9  # the rest is for fitting a gate and measuring
_MOST_SPARED = 0.4  # of the budget, for what must be scored after the last step
_HOPELESS = 1000  # times the perplexity of guessing
_BULK_SPEED = 0.6  # scoring in bulk, on all threads, takes this share of a check's time for each token


class Deadline(NamedTuple):
    """When all must be done, and how many tokens must still be scored after the last step."""

    at: float | None
    tokens_to_score: int = 0


class _Clock:
    """How much of the run is over: by steps or by time, whichever is further on."""

    def __init__(self, deadline: Deadline, most_steps: int) -> None:
        self.deadline, self.most_steps = deadline, most_steps
        self.started = time.monotonic()
        self.end = deadline.at or math.inf
        self.done = 0.0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def tick(self, steps: int) -> None:
        self.done = min(max(self.done, steps / self.most_steps, self.elapsed / max(self.end - self.started, 1e-3)), 1)

    def spare(self, checks: Checks) -> None:
        """End early enough to score what is left, at the speed of the latest check."""
        if self.deadline.at:
            seconds = checks.seconds_a_token * (_BULK_SPEED * self.deadline.tokens_to_score + len(checks.text))
            self.end = self.deadline.at - min(seconds, _MOST_SPARED * (self.deadline.at - self.started))


def run(recipe: Recipe, checks: Checks, deadline: Deadline, monitor: Monitor, baseline: float | None) -> Run:
    """Afterwards `checks` holds the best network."""
    try:
        return _run(recipe, checks, deadline, monitor, baseline)
    except torch.OutOfMemoryError:
        raise Problem(
            "out_of_memory",
            "The network does not fit in the GPU’s memory. Lower embedding or hidden, or set CUDA_VISIBLE_DEVICES to "
            "nothing to use the processor.",
        ) from None


def _run(recipe: Recipe, checks: Checks, deadline: Deadline, monitor: Monitor, baseline: float | None) -> Run:
    learner = Learner(recipe)
    clock = _Clock(deadline, recipe.most_steps)
    expected_steps = min(recipe.most_steps, (clock.end - clock.started) * NOMINAL_SPEED / recipe.batch)
    learner.regularise(recipe.regularisation(expected_steps))
    hopeless = 3 * math.log(recipe.shape.classes) + 20  # nats: far worse than guessing
    losses = list[float]()
    seen = 0
    reported = 0.0

    with learner.threads():
        for batch in recipe.batches():
            losses.append(learner.step(batch, clock.done))
            seen += len(batch.targets)
            if not losses[-1] < hopeless:
                raise _diverged(recipe.learning_rate)
            clock.tick(learner.steps)
            finished = clock.done == 1 or monitor.wants_finish()
            if finished or clock.done * CHECKS >= len(checks.curve) + 1:
                perplexity = checks.take(learner.snapshot(), seen / len(recipe.train), losses)
                if not perplexity < _HOPELESS * len(recipe.vocabulary):
                    raise _diverged(recipe.learning_rate)
                losses = []
                clock.spare(checks)
                if deadline.at and len(checks.curve) == 1:  # now the machine's speed is known
                    learner.regularise(recipe.regularisation(learner.steps / clock.done))
            if finished or clock.elapsed - reported > _REPORTED_EVERY:
                reported = clock.elapsed
                monitor.send(_progress(clock, checks, seen, baseline))
            if finished:
                break
    speed = round(seen / clock.elapsed)
    return Run(
        seen / len(recipe.train), clock.done < 1, learner.device.type, speed, checks.curve, baseline, checks.samples
    )


def _progress(clock: _Clock, checks: Checks, seen: int, baseline: float | None) -> Progress:
    return Progress(
        message("Training the network"),
        clock.done * _OF_THE_BAR,
        can_finish=True,
        tokens_per_second=round(seen / clock.elapsed),
        seconds_left=clock.elapsed / clock.done - clock.elapsed + max((clock.deadline.at or 0) - clock.end, 0),
        curve=checks.curve,
        baseline=baseline,
        samples=checks.samples,
    )


def _diverged(learning_rate: float) -> Problem:
    return Problem(
        "diverged",
        "Training diverged at learning rate %(rate)s: the loss kept growing. Lower learning_rate, to about 0.003.",
        rate=f"{learning_rate:g}",
    )

"""A network's weights in torch, and one step of gradient descent on them."""

import math

import numpy as np
import torch
import torch.nn.functional as F

from webapp.lm.container import Arrays
from webapp.lm.neural import network
from webapp.lm.neural.adam import Adam
from webapp.lm.neural.plan import NEGATIVES, Plan, Regularisation

_BANK = 1 << 21
_THREADS = torch.get_num_threads()


def _embed(table: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
    return F.embedding(ids, table) if table.ndim == 2 else table.gather(0, ids.ravel()).view(ids.shape)


def _pool(table: torch.Tensor, ids: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Without gathering the rows first, which would be most of a step."""
    bags = ids.repeat_interleave(weights.shape[1], 0)
    return F.embedding_bag(bags, table, per_sample_weights=weights.flatten(0, 1), mode="sum").view(
        *weights.shape[:2], -1
    )


class Learner:
    def __init__(self, plan: Plan, frequency: np.ndarray, random: np.random.Generator) -> None:
        self.plan, self.random, self.is_tuned = plan, random, plan.shape.architecture == "tuned"
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        # bfloat16 is several times as fast on a CPU with instructions for it, and several times as slow without.
        self.halves = (
            self.is_tuned and self.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
        )
        self.real = torch.bfloat16 if self.halves else torch.float32
        # Threads gain nothing on small steps, and on a busy machine they spend them waiting for each other.
        torch.set_num_threads(1 if plan.batch * plan.shape.classes < 200_000 and plan.shape.hidden <= 128 else _THREADS)
        self.weights = {name: self.tensor(array).requires_grad_() for name, array in self._initial(frequency).items()}
        self.average = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.adam = Adam(self.weights, beta2=0.98 if self.is_tuned else 0.999)
        self.steps = 0
        self.masks: dict[str, torch.Tensor] = {}
        self.regularisation = Regularisation({}, 0.0)
        self.operations = network.Operations(
            _embed,
            _pool,
            torch.cat,
            torch.exp,
            torch.tanh,
            torch.relu,
            lambda x, gain: F.layer_norm(x.to(self.real), x.shape[1:], gain.to(self.real)),
            self._dropout,
        )
        self.sampled = self.is_tuned and plan.shape.classes > 2 * NEGATIVES
        noise = frequency**0.75 / (frequency**0.75).sum()
        self.cumulative_noise = noise.cumsum()
        if self.sampled:
            missed = plan.batch * np.log1p(-frequency / frequency.sum()) + NEGATIVES * np.log1p(-noise)
            self.log_inclusion = self.tensor(np.log(-np.expm1(missed)).astype(np.float32))

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    def _initial(self, frequency: np.ndarray) -> Arrays:
        """From numpy's generator, so that a seed starts the same on every device."""
        spread = {"H": 1.0, "U": 0.3, "W": 0.1} if self.is_tuned else {"H": 1.0, "U": 1.0, "W": 0.3}
        weights: Arrays = {}
        for name, size in self.plan.shape.sizes().items():
            scale = (0.05 if self.is_tuned else 0.3) if name == "C" else spread.get(name, 0) / math.sqrt(size[0])
            weights[name] = self.random.standard_normal(size, np.float32) * scale
        if self.is_tuned:
            weights["b"] = np.log(frequency / frequency.sum())
            weights["gain"] += 1
            weights["recency"] = np.outer(np.log(network.POOLS), np.arange(self.plan.shape.span))
        return {name: array.astype(np.float32) for name, array in weights.items()}

    def regularise(self, regularisation: Regularisation) -> None:
        """Dropout masks are cut from a bank made here: drawing each afresh would take a third of a step."""
        self.regularisation = regularisation
        shape = self.plan.shape
        size = _BANK + self.plan.batch * max(shape.inputs, shape.hidden)
        self.masks = {
            place: self.tensor((self.random.random(size, np.float32) >= rate) * np.float32(1 / (1 - rate))).to(
                self.real
            )
            for place, rate in regularisation.dropout.items()
            if rate
        }

    def _dropout(self, x: torch.Tensor, place: str) -> torch.Tensor:
        if place not in self.masks:
            return x
        start = int(self.random.integers(_BANK))
        return x * self.masks[place][start : start + x.numel()].view(x.shape)

    def step(self, context: np.ndarray, present: np.ndarray, targets: np.ndarray, rate: float) -> float:
        """Learn from one batch at `rate` times the full learning rate. Returns the mean loss, in nats."""
        torch.set_flush_denormal(True)  # they are slow, and no gradient that small matters
        with torch.autocast("cpu", torch.bfloat16, enabled=self.halves):
            loss = self._loss(self.tensor(context), self.tensor(present), targets)
        self.steps += 1
        rate, decay = rate * self.plan.learning_rate, self.regularisation.decay / self.plan.learning_rate
        others = [name for name in self.weights if name not in ("C", "H", "U", "W")]
        self.adam.step(
            loss,
            [(["C"], rate * (2 if self.is_tuned else 1), decay), (["H", "U", "W"], rate, decay), (others, rate, 0)],
        )
        with torch.no_grad():
            if self.is_tuned and self.steps % 4 == 0:  # an average over about the last twentieth of the steps so far
                for name, weight in self.weights.items():
                    self.average[name].lerp_(weight, min(80 / self.steps, 1))
        torch.set_flush_denormal(False)
        return loss.item()

    def _loss(self, context: torch.Tensor, present: torch.Tensor, targets: np.ndarray) -> torch.Tensor:
        w, shape = self.weights, self.plan.shape
        if not self.sampled:
            return F.cross_entropy(network.scores(shape, w, self.operations, context, present), self.tensor(targets))
        # The softmax runs over the batch's targets and some drawn words. Dividing each term but the target's by its
        # chance of being there makes the sum an unbiased estimate of the whole.
        drawn = np.minimum(self.cumulative_noise.searchsorted(self.random.random(NEGATIVES)), shape.classes - 1)
        candidates, place = np.unique(np.concatenate([targets, drawn]), return_inverse=True)
        # Padded to one of a few sizes, since each new size of a matrix product is compiled afresh.
        chosen, right = (
            self.tensor(np.resize(candidates, -(-len(candidates) // 64) * 64)),
            self.tensor(place[: len(targets)]),
        )
        correction = self.log_inclusion[chosen]
        correction[len(candidates) :] = 1e4
        z = network.tuned(w, self.operations, context, present, shape.window)  # [B, D]
        y = torch.addmm(
            w["b"].index_select(0, chosen) - correction, z, F.embedding(chosen, w["C"]).T
        )  # [B, candidates]
        with torch.no_grad():
            y[torch.arange(len(right)), right] += correction[right].to(y.dtype)
        return F.cross_entropy(y, right)

    def snapshot(self) -> Arrays:
        source = self.average if self.is_tuned and self.steps > 80 else self.weights
        return {name: weight.detach().cpu().numpy().copy() for name, weight in source.items()}

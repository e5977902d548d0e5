"""A network's weights in torch, and one step of gradient descent on them."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
import torch.nn.functional as F

from nextword.models.neural.network import Network
from nextword.models.neural.operations import Operations, Weights
from nextword.models.neural.optimiser import Optimiser
from nextword.models.neural.recipe import NEGATIVES, Batch, Recipe, Regularisation

_BANK = 1 << 21  # places at which a dropout mask can start
_AVERAGED_EVERY = 4  # steps
_PADDING = 64  # candidates: each new size of a matrix product is compiled afresh, so there are few sizes


def _embed(table: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
    return F.embedding(ids, table) if table.ndim == 2 else table.gather(0, ids.ravel()).view(ids.shape)


def _pool(table: torch.Tensor, ids: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Without gathering the rows first, which would be most of a step."""
    bags = ids.repeat_interleave(weights.shape[1], 0)
    return F.embedding_bag(bags, table, per_sample_weights=weights.flatten(0, 1), mode="sum").view(
        *weights.shape[:2], -1
    )


def _lstm(
    x: torch.Tensor, state: list[torch.Tensor], *weights: torch.Tensor
) -> tuple[torch.Tensor, tuple[torch.Tensor, torch.Tensor]]:
    """The fused kernel behind `nn.LSTM`. The state that it returns carries no gradient on."""
    weights = tuple(each.to(x.dtype) for each in (*weights, torch.zeros_like(weights[-1])))  # it takes two biases
    with warnings.catch_warnings(action="ignore"):  # cuDNN would prefer the weights in one block
        outputs, hidden, cell = torch.lstm(
            x, [part[None].to(x.dtype) for part in state], weights, True, 1, 0.0, True, False, False
        )
    return outputs, (hidden[0].detach(), cell[0].detach())


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """They are slow, and no gradient that small matters."""
    was_on = not (torch.tensor(1e-40) * 1).item()
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_on)


class Learner:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.random = recipe.random
        self.quick = not recipe.by_the_textbook
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        # bfloat16 is several times as fast on a CPU with instructions for it, and several times as slow without.
        self.halves = (
            self.quick and self.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
        )
        self.real = torch.bfloat16 if self.halves else torch.float32
        self.weights = {name: self.tensor(array).requires_grad_() for name, array in recipe.initial().items()}
        self.average = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.optimiser = Optimiser(self.weights, recipe.groups(), 0.98 if self.quick else 0.999, self.real)
        self.steps, self.decay = 0, 0.0
        self.averaged_from = _AVERAGED_EVERY / recipe.averaged_share  # steps
        self.masks: dict[str, torch.Tensor] = {}
        self.operations = Operations(
            embed=_embed,
            pool=_pool,
            join=torch.cat,
            exp=torch.exp,
            tanh=torch.tanh,
            relu=torch.relu,
            layer_norm=lambda x, gain: F.layer_norm(x.to(self.real), gain.shape, gain.to(self.real)),
            mask=self._mask,
            bag=lambda table, ids: F.embedding_bag(ids, table, mode="sum", padding_idx=0),
            lstm=_lstm,
        )
        self.constants = list(map(self.tensor, recipe.constants()))
        frequency = recipe.frequency
        noise = frequency**0.75 / (frequency**0.75).sum()
        self.cumulative_noise = noise.cumsum()
        self.sampled = self.quick and len(frequency) > 2 * NEGATIVES
        if self.sampled:
            missed = recipe.batch * np.log1p(-frequency / frequency.sum()) + NEGATIVES * np.log1p(-noise)
            self.log_inclusion = self.tensor(np.log(-np.expm1(missed)).astype(np.float32))

    @contextmanager
    def threads(self) -> Iterator[None]:
        """They gain nothing on small steps, and on a busy machine they spend them waiting for each other."""
        hosts = torch.get_num_threads()
        shape = self.recipe.shape
        torch.set_num_threads(1 if self.recipe.batch * shape.classes < 200_000 and shape.hidden <= 128 else hosts)
        try:
            with torch.enable_grad():
                yield
        finally:
            torch.set_num_threads(hosts)

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    def regularise(self, regularisation: Regularisation) -> None:
        """Dropout masks are cut from a bank made here: drawing each afresh would take a third of a step."""
        shape, self.decay = self.recipe.shape, regularisation.decay
        size = _BANK + self.recipe.batch * max((shape.window + 2) * shape.embedding, shape.hidden)
        self.masks = {
            place: self.tensor((self.random.random(size, np.float32) >= rate) / np.float32(1 - rate)).to(self.real)
            for place, rate in regularisation.dropout.items()
            if rate
        }

    def _mask(self, shape: tuple[int, ...], place: str) -> torch.Tensor | int:
        if place not in self.masks:
            return 1
        start = int(self.random.integers(_BANK))
        return self.masks[place][start : start + math.prod(shape)].view(shape)

    def step(self, batch: Batch, done: float) -> float:
        """Learn from one batch, when the share `done` of the run is over. Returns the mean loss, in nats."""
        recipe = self.recipe
        with _flushing_denormals():
            with torch.autocast("cpu", torch.bfloat16, enabled=self.halves):
                w = recipe.composed(self.weights, self.operations, *self.constants)
                outputs = recipe.outputs(w, self.operations, *map(self.tensor, batch.inputs))
                loss = self._loss(w, outputs, batch.targets.astype(np.int64))
            rate = recipe.rate(self.steps, done) * recipe.learning_rate
            self.optimiser.step(loss, rate, self.decay / recipe.learning_rate)
            self.steps += 1
            if self.quick and self.steps % _AVERAGED_EVERY == 0:
                for name, weight in self.weights.items():
                    self.average[name].lerp_(weight.detach(), min(self.averaged_from / self.steps, 1))
        return loss.item()

    def _loss(self, w: Weights, outputs: torch.Tensor, targets: np.ndarray) -> torch.Tensor:
        if self.sampled:
            return self._sampled_loss(w, outputs, targets)
        scores = outputs @ w["C"][:-1].T + w["b"] if self.quick else outputs
        return F.cross_entropy(scores, self.tensor(targets))

    def _sampled_loss(self, w: Weights, z: torch.Tensor, targets: np.ndarray) -> torch.Tensor:
        """The softmax runs over the batch's targets and some drawn words.

        Dividing each term but the target's by its chance of being there makes the sum an unbiased estimate.
        """
        drawn = np.minimum(
            self.cumulative_noise.searchsorted(self.random.random(NEGATIVES)), len(self.cumulative_noise) - 1
        )
        candidates, place = np.unique(np.concatenate([targets, drawn]), return_inverse=True)
        chosen = self.tensor(np.resize(candidates, -(-len(candidates) // _PADDING) * _PADDING))
        right = self.tensor(place[: len(targets)])
        correction = self.log_inclusion[chosen]
        correction[len(candidates) :] = 1e4
        biases = w["b"].index_select(0, chosen)
        vectors = F.embedding(chosen, w["C"])
        y = torch.addmm(biases - correction, z, vectors.T)  # [B, candidates]
        with torch.no_grad():
            y[torch.arange(len(right)), right] += correction[right].to(y.dtype)
        return F.cross_entropy(y, right)

    def snapshot(self) -> Network:
        source = self.average if self.quick and self.steps > self.averaged_from else self.weights
        w = self.recipe.composed(source, self.operations, *self.constants)
        return self.recipe.built({name: weight.detach().cpu().numpy().copy() for name, weight in w.items()})

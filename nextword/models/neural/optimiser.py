"""AdamW, and for matrices AdamW in the eigenbasis of their gradients: SOAP (Vyas et al., 2024), on one side only.

It learns a little more in a step than Muon, at a fifth of Muon's arithmetic. Both go through torch's fused function,
since torch's optimiser classes import its compiler, which takes over a second.
"""

import torch
from torch.optim.adamw import adamw

from nextword.models.neural.recipe import Group

_MOMENTUM, _ROTATED_MOMENTUM = 0.9, 0.8
_WIDEST = 1_024  # columns: the eigenvectors of more would take longer than the steps between them
_GRAM_EVERY, _GRAM_SHARE = 4, 0.1  # steps between samples of GᵀG, and the newest sample's weight
_BASIS_EVERY = 20  # steps
_EARLY = (2, 5, 10)  # steps that get a new basis too, since the first gradients change fast


class _Moments:
    """Adam's state for one weight."""

    def __init__(self, weight: torch.Tensor) -> None:
        self.mean = torch.zeros_like(weight)
        self.square = torch.zeros_like(weight)
        self.steps = torch.zeros((), device=weight.device)


class _Basis:
    """The eigenvectors of a running mean of GᵀG, for the gradients G of one matrix."""

    def __init__(self, weight: torch.Tensor, real: torch.dtype) -> None:
        identity = torch.eye(weight.shape[1], device=weight.device)
        self.gram = torch.zeros_like(identity)
        self.vectors = identity.to(real)
        self.steps = 0
        self.change = torch.zeros_like(weight)  # of the weight in a step, in this basis

    def observe(self, gradient: torch.Tensor, moments: _Moments) -> None:
        """When the basis turns, the moments turn with it."""
        if self.steps % _GRAM_EVERY == 0 or self.steps < _BASIS_EVERY:
            self.gram.lerp_((gradient.T @ gradient).float(), max(_GRAM_SHARE, 1 / (self.steps + 1)))
        if self.steps % _BASIS_EVERY == 0 or self.steps in _EARLY:
            scaled = (self.gram / self.gram.trace()).nan_to_num(0, 0, 0)  # the loop reports a run that has diverged
            scaled.diagonal().add_(1e-9)
            vectors = torch.linalg.eigh(scaled).eigenvectors.to(gradient.dtype).contiguous()
            turn = self.vectors.T @ vectors
            self.vectors = vectors
            moments.mean.copy_(moments.mean.to(turn.dtype) @ turn)
            moments.square.copy_(moments.square.to(turn.dtype) @ (turn * turn))
        self.steps += 1


class Optimiser:
    def __init__(self, weights: dict[str, torch.Tensor], groups: list[Group], beta2: float, real: torch.dtype) -> None:
        self.weights = weights
        self.groups = groups
        self.beta2 = beta2
        self.real = real
        self.moments = {name: _Moments(weight) for name, weight in weights.items()}
        rotated = [name for group in groups if group.rotated for name in group.names]
        self.bases = {name: _Basis(weights[name], real) for name in rotated if weights[name].shape[1] <= _WIDEST}

    def step(self, loss: torch.Tensor, rate: float, decay: float) -> None:
        gradients = dict(zip(self.weights, torch.autograd.grad(loss, list(self.weights.values())), strict=True))
        with torch.no_grad():
            for group in self.groups:
                own_rate = rate * group.rate
                own_decay = decay if group.decays else 0.0
                for name in group.names:
                    if name in self.bases:
                        self._rotated(name, gradients[name].to(self.real), own_rate, own_decay)
                    else:
                        self._adamw(name, self.weights[name], gradients[name], _MOMENTUM, own_rate, own_decay)

    def _rotated(self, name: str, gradient: torch.Tensor, rate: float, decay: float) -> None:
        basis = self.bases[name]
        basis.observe(gradient, self.moments[name])
        self._adamw(name, basis.change.zero_(), (gradient @ basis.vectors).float(), _ROTATED_MOMENTUM, rate, 0.0)
        self.weights[name].mul_(1 - rate * decay).add_(basis.change.to(self.real) @ basis.vectors.T)

    def _adamw(
        self, name: str, changed: torch.Tensor, gradient: torch.Tensor, momentum: float, rate: float, decay: float
    ) -> None:
        moments = self.moments[name]
        adamw(
            [changed],
            [gradient.contiguous()],
            [moments.mean],
            [moments.square],
            [],
            [moments.steps],
            fused=True,
            amsgrad=False,
            beta1=momentum,
            beta2=self.beta2,
            lr=rate,
            weight_decay=decay,
            eps=1e-8,
            maximize=False,
        )

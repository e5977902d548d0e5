"""AdamW through torch's fused function, and Muon.

torch's optimiser classes import its compiler, which takes over a second, and its Muon always computes in bfloat16,
which most processors do slowly.
"""

import torch
from torch.optim.adamw import adamw

from nextword.models.neural.recipe import Group

_MOMENTUM = 0.9
_QUINTIC, _ITERATIONS = (3.4445, -4.775, 2.0315), 5  # of Jordan et al., 2024: it drives each singular value to about 1
_ADAMW_SIZE = 0.2  # the root mean square of AdamW's updates, which Muon's are scaled to, so that one rate serves both


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """By Newton-Schulz iteration."""
    tall, (a, b, c) = matrix.shape[0] > matrix.shape[1], _QUINTIC
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if tall else x


class Optimiser:
    def __init__(self, weights: dict[str, torch.Tensor], groups: list[Group], beta2: float, real: torch.dtype) -> None:
        self.weights, self.groups, self.beta2, self.real = weights, groups, beta2, real
        self.state = {
            name: (torch.zeros_like(weight), torch.zeros_like(weight), torch.zeros((), device=weight.device))
            for name, weight in weights.items()
        }

    def step(self, loss: torch.Tensor, rate: float, decay: float) -> None:
        gradients = dict(zip(self.weights, torch.autograd.grad(loss, list(self.weights.values())), strict=True))
        with torch.no_grad():
            for group in self.groups:
                update = self._muon if group.orthogonal else self._adamw
                update(group.names, gradients, rate * group.rate, decay if group.decays else 0.0)

    def _muon(self, names: list[str], gradients: dict[str, torch.Tensor], rate: float, decay: float) -> None:
        for name in names:
            weight, momentum = self.weights[name], self.state[name][0].lerp_(gradients[name], 1 - _MOMENTUM)
            direction = _orthogonal(gradients[name].lerp(momentum, _MOMENTUM).to(self.real))  # Nesterov's
            weight.mul_(1 - rate * decay).sub_(direction, alpha=rate * _ADAMW_SIZE * max(weight.shape) ** 0.5)

    def _adamw(self, names: list[str], gradients: dict[str, torch.Tensor], rate: float, decay: float) -> None:
        first, second, steps = map(list, zip(*(self.state[name] for name in names), strict=True))
        adamw(
            [self.weights[name] for name in names],
            [gradients[name].contiguous() for name in names],
            first,
            second,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=self.beta2,
            lr=rate,
            weight_decay=decay,
            eps=1e-8,
            maximize=False,
        )

"""AdamW through torch's fused function. Its optimiser classes import the compiler, which takes over a second."""

import torch
from torch.optim.adamw import adamw

from nextword.models.neural.recipe import Group


class Optimiser:
    def __init__(self, weights: dict[str, torch.Tensor], groups: list[Group], beta2: float) -> None:
        self.weights, self.groups, self.beta2 = weights, groups, beta2
        self.state = {
            name: (torch.zeros_like(weight), torch.zeros_like(weight), torch.zeros((), device=weight.device))
            for name, weight in weights.items()
        }

    def step(self, loss: torch.Tensor, rate: float, decay: float) -> None:
        gradients = dict(zip(self.weights, torch.autograd.grad(loss, list(self.weights.values())), strict=True))
        with torch.no_grad():
            for group in self.groups:
                self._adamw(group.names, gradients, rate * group.rate, decay if group.decays else 0.0)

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

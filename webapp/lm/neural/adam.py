"""AdamW through torch's fused function. Its optimiser classes import the compiler, which takes over a second."""

from collections.abc import Iterable, Sequence

import torch
from torch.optim.adamw import adamw


class Adam:
    def __init__(self, weights: dict[str, torch.Tensor], beta2: float = 0.999) -> None:
        self.weights, self.beta2 = weights, beta2
        self.state = {
            name: (torch.zeros_like(weight), torch.zeros_like(weight), torch.zeros((), device=weight.device))
            for name, weight in weights.items()
        }

    def step(self, loss: torch.Tensor, groups: Iterable[tuple[Sequence[str], float, float]]) -> None:
        """Each group is the names of some weights, their learning rate and their weight decay."""
        gradients = dict(zip(self.weights, torch.autograd.grad(loss, list(self.weights.values())), strict=True))
        with torch.no_grad():
            for names, rate, decay in groups:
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

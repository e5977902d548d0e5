"""The person's text and further parts, with weights that a gate sets for each context."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextword.models.mixture.based import BASE, OWN
from nextword.models.mixture.gate import Gate, GateBatch, normalised
from nextword.models.written.contract import Forecast, Scores, Target, TextModel
from nextword.results import Part, Working

WORDS = "words"  # the name of the word list's part, where the base is a transformer


class Member(NamedTuple):
    name: str
    model: TextModel
    prior: float


class TextMixture(TextModel):
    def __init__(self, members: list[Member], gate: Gate | None, *, is_fixed: bool = False) -> None:
        """With `is_fixed` the members' priors are the weights, as the user gave them, and nothing moves them."""
        self.members = members
        self.gate = gate
        self.is_fixed = is_fixed
        self.models = [member.model for member in members]
        self.priors = np.array([member.prior for member in members])
        self.feature_count = sum(model.feature_count for model in self.models)

    def _weights(self, features: np.ndarray, priors: np.ndarray, min_weight: np.ndarray) -> np.ndarray:
        """The parts' weights, for one context or a batch. `features` starts with a 1, for the gate's bias."""
        if self.is_fixed:
            return np.broadcast_to(self.priors, priors.shape)
        weights = self.gate.weights(features, priors) if self.gate else normalised(priors)
        # The part with the highest minimum gets at least that, and the others share the rest in proportion.
        floor = min_weight.max(-1, keepdims=True)
        is_claimant = np.arange(min_weight.shape[-1]) == min_weight.argmax(-1)[..., None]
        others = weights * ~is_claimant
        rest = others.sum(-1, keepdims=True)
        raised = is_claimant * floor + others * (1 - floor) / np.maximum(rest, 1e-300)
        return np.where(rest > 1 - floor, raised, weights)

    def weights(self, scores: Sequence[Scores]) -> np.ndarray:
        """[targets, parts]: the mixture weights, from each part's `scores`."""
        features, priors, _ = self.gate_batch(scores)
        return self._weights(features, priors, np.column_stack([each.min_weight for each in scores]))

    def forecast(self, context: str, typed: str) -> Forecast:
        forecasts = [model.forecast(context, typed) for model in self.models]
        features = np.concatenate([[1.0], *(each.features for each in forecasts)])
        priors = self.priors * [each.prior_scale for each in forecasts]
        min_weight = np.array([each.min_weight for each in forecasts])
        weights = self._weights(features, priors, min_weight).tolist()
        starts = [
            start._replace(weight=start.weight * weight)
            for each, weight in zip(forecasts, weights, strict=True)
            for start in each.starts
            if weight
        ]
        return Forecast(starts, features[1:], float(priors.sum()), float(min_weight.max()))

    def score(self, targets: Sequence[Target]) -> Scores:
        return self.mixed([model.score(targets) for model in self.models])

    def gate_batch(self, scores: Sequence[Scores]) -> GateBatch:
        """The parts' scores as a gate's input. Each target's probabilities are scaled so that none underflows."""
        logs = np.column_stack([each.logs for each in scores])
        return GateBatch(
            np.column_stack([np.ones(len(logs)), *(each.features for each in scores)]),
            np.column_stack([each.prior_scale for each in scores]) * self.priors,
            np.exp2(logs - logs.max(1, keepdims=True).clip(min=-1e9)),
        )

    def mixed(self, scores: Sequence[Scores]) -> Scores:
        """The mixture's scores, from those of its parts."""
        features, priors, _ = self.gate_batch(scores)
        with np.errstate(divide="ignore"):
            terms = np.log2(self.weights(scores)) + np.column_stack([each.logs for each in scores])
        min_weight = np.max([each.min_weight for each in scores], 0)
        return Scores(np.logaddexp2.reduce(terms, 1), features[:, 1:], priors.sum(1), min_weight)

    def parts(self, targets: Sequence[Target], name: str) -> list[list[Part]]:
        """Nested mixtures are flattened: an inner part's weight is multiplied by that of the part that holds it."""
        [weights] = self.weights([model.score(targets[:1]) for model in self.models])
        rows: list[list[Part]] = [[] for _ in targets]
        for member, weight in zip(self.members, weights.tolist(), strict=True):
            for row, inner in zip(rows, member.model.parts(targets, member.name), strict=True):
                row += [Part(self._name(member, each), weight * each.weight, each.probability) for each in inner]
        return [sorted(row, key=lambda part: (part.part != OWN, part.part != BASE)) for row in rows]

    def _name(self, member: Member, inner: Part) -> str:
        return WORDS if inner.part == BASE and member.name != BASE and self._has_base else inner.part

    @property
    def _has_base(self) -> bool:
        return self.members[-1].name == BASE

    def explain(self, target: Target) -> Working:
        *own, last = (model.explain(target) for model in self.models)
        whole = own[0] if own else Working()
        if self._has_base:  # the transformer is shown as the base, so the word list's steps join the model's own
            word_list = whole.base or Working()
            whole.base = last
            last = word_list
        whole.steps = [*(whole.steps or ()), *(last.steps or ())] or None
        return whole

    def prepare(self, contexts: Sequence[str]) -> None:
        for model in self.models:
            model.prepare(contexts)

"""The person's text and further parts, with weights that a gate sets for each context."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextword.models.mixture.based import BASE, OWN
from nextword.models.mixture.gate import Gate, GateBatch, normalised
from nextword.models.written.contract import Forecast, Place, Scores, TextModel
from nextword.results import Part, Working

WORDS = "words"  # the name of the word list's part, where the base is a transformer


class Member(NamedTuple):
    name: str
    model: TextModel
    prior: float


class TextMixture(TextModel):
    def __init__(self, members: list[Member], gate: Gate | None, *, is_fixed: bool = False) -> None:
        self.members, self.gate, self.is_fixed = members, gate, is_fixed
        self.models = [member.model for member in members]
        self.priors = np.array([member.prior for member in members])
        self.feature_count = sum(model.feature_count for model in self.models)

    def _weights(self, features: np.ndarray, priors: np.ndarray, least: np.ndarray) -> np.ndarray:
        """`features` starts with a 1. Weights that were given are fixed, and a part's least does not move them."""
        if self.is_fixed:
            return np.broadcast_to(self.priors, priors.shape)
        weights = self.gate.weights(features, priors) if self.gate else normalised(priors)
        # The part that claims most gets at least that, and the others share the rest as before.
        floor = least.max(-1, keepdims=True)
        claims = np.arange(least.shape[-1]) == least.argmax(-1)[..., None]
        others = weights * ~claims
        rest = others.sum(-1, keepdims=True)
        return np.where(rest > 1 - floor, claims * floor + others * (1 - floor) / np.maximum(rest, 1e-300), weights)

    def weights(self, scores: Sequence[Scores]) -> np.ndarray:
        """[places, parts]"""
        features, priors, _ = self.gate_batch(scores)
        return self._weights(features, priors, np.column_stack([each.least for each in scores]))

    def forecast(self, context: str, typed: str) -> Forecast:
        forecasts = [model.forecast(context, typed) for model in self.models]
        features = np.concatenate([[1.0], *(each.features for each in forecasts)])
        priors = self.priors * [each.trust for each in forecasts]
        least = np.array([each.least for each in forecasts])
        starts = [
            start._replace(weight=start.weight * weight)
            for each, weight in zip(forecasts, self._weights(features, priors, least).tolist(), strict=True)
            for start in each.starts
            if weight
        ]
        return Forecast(starts, features[1:], float(priors.sum()), float(least.max()))

    def score(self, places: Sequence[Place]) -> Scores:
        return self.mixed([model.score(places) for model in self.models])

    def gate_batch(self, scores: Sequence[Scores]) -> GateBatch:
        """What its parts said, for a gate. Each place's probabilities are scaled so that none underflows."""
        logs = np.column_stack([each.logs for each in scores])
        return GateBatch(
            np.column_stack([np.ones(len(logs)), *(each.features for each in scores)]),
            np.column_stack([each.trust for each in scores]) * self.priors,
            np.exp2(logs - logs.max(1, keepdims=True).clip(min=-1e9)),
        )

    def mixed(self, scores: Sequence[Scores]) -> Scores:
        features, priors, _ = self.gate_batch(scores)
        with np.errstate(divide="ignore"):
            terms = np.log2(self.weights(scores)) + np.column_stack([each.logs for each in scores])
        least = np.max([each.least for each in scores], 0)
        return Scores(np.logaddexp2.reduce(terms, 1), features[:, 1:], priors.sum(1), least)

    def parts(self, places: Sequence[Place], name: str) -> list[list[Part]]:
        """The parts of a part stand beside the others, with their share of its weight."""
        [weights] = self.weights([model.score(places[:1]) for model in self.models])
        rows: list[list[Part]] = [[] for _ in places]
        for member, weight in zip(self.members, weights.tolist(), strict=True):
            for row, inner in zip(rows, member.model.parts(places, member.name), strict=True):
                row += [Part(self._name(member, each), weight * each.weight, each.probability) for each in inner]
        return [sorted(row, key=lambda part: (part.part != OWN, part.part != BASE)) for row in rows]

    def _name(self, member: Member, inner: Part) -> str:
        return WORDS if inner.part == BASE and member.name != BASE and self._has_base else inner.part

    @property
    def _has_base(self) -> bool:
        return self.members[-1].name == BASE

    def explain(self, place: Place) -> Working:
        *own, last = (model.explain(place) for model in self.models)
        whole = own[0] if own else Working()
        if self._has_base:  # the word list's steps move aside for it
            last, whole.base = whole.base or Working(), last
        whole.steps = [*(whole.steps or ()), *(last.steps or ())] or None
        return whole

    def prepare(self, contexts: Sequence[str]) -> None:
        for model in self.models:
            model.prepare(contexts)

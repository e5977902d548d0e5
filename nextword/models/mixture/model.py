"""Any list of models as one, over the words of them all, with weights that are fixed or depend on the context.

A part gives 0 to a word that it lacks, and reads it as `<unk>`. Its own `<unk>` is the mixture's, so the sum stays 1.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nextword.corpus.vocabulary import Description, Vocabulary
from nextword.interface.messages import Problem
from nextword.models import kinds
from nextword.models.base import Model, Output, Passage, State, Stored, WordVectors
from nextword.models.mixture.gate import Gate, GateBatch, normalised
from nextword.results import Facts, Part, Working
from nextword.system.container import require, under, within


class Member(NamedTuple):
    name: str
    model: Model
    prior: float  # its weight, if there is no gate


class _StoredMember(msgspec.Struct):
    name: str
    prior: float
    kind: str
    vocabulary: Description | None  # None if it is the mixture's
    model: Any


class _Translation:
    """Between the mixture's ids and one part's."""

    def __init__(self, joined: Vocabulary, own: Vocabulary) -> None:
        self.same = len(own) == len(joined)  # the mixture has every word of each part
        if not self.same:
            self.to_joined = joined.ids_of(own)
            self.to_own = np.full(len(joined), own.unk, np.int32)
            self.to_own[self.to_joined] = np.arange(len(own))

    def own(self, ids: np.ndarray) -> np.ndarray:
        return ids if self.same else self.to_own.take(ids)

    def own_list(self, ids: Sequence[int]) -> Sequence[int]:
        return ids if self.same else self.to_own.take(np.array(ids, np.intp)).tolist()

    def knows(self, ids: np.ndarray) -> np.ndarray | bool:
        return True if self.same else self.to_joined.take(self.to_own.take(ids)) == ids

    def add(self, total: np.ndarray, output: Output, weight: float) -> None:
        weighted = output.probabilities * weight
        if output.words is not None:
            words = output.words if self.same else self.to_joined[output.words]
            np.add.at(total, words, weighted.astype(total.dtype))
        elif self.same:
            total += weighted
        else:
            total[self.to_joined] += weighted


class Mixture(Model):
    kind = "mix"

    def __init__(self, members: list[Member], gate: Gate | None = None, vocabulary: Vocabulary | None = None) -> None:
        given = [member.model for member in members]
        members = [member._replace(model=member.model.among(given)) for member in members]
        self.members = members
        self.gate = gate
        models = [member.model for member in members]
        self.vocabulary = vocabulary or joined([model.vocabulary for model in models])
        self.parts = [(model, _Translation(self.vocabulary, model.vocabulary)) for model in models]
        self.prior = np.array([member.prior for member in members])
        self.max_context = max(model.max_context for model in models)
        self.operations = sum(model.operations for model in models)
        self.feature_names = tuple(f"{name}: {signal}" for name, model, _ in members for signal in model.feature_names)

    def part(self, name: str) -> Model:
        return next(member.model for member in self.members if member.name == name)

    def _weights(self, features: np.ndarray, prior: np.ndarray) -> np.ndarray:
        return self.gate.weights(features, prior) if self.gate else normalised(prior)

    # One place. The state holds each part's.

    def start(self) -> State:
        return tuple(model.start() for model, _ in self.parts)

    def advance(self, state: State, token: int) -> State:
        steps = zip(self.parts, state, strict=True)
        return tuple(model.advance(own, ids.own_list([token])[0]) for (model, ids), own in steps)

    def state_after(self, tokens: Sequence[int]) -> State:
        return tuple(model.state_after(ids.own_list(tokens[-model.max_context :])) for model, ids in self.parts)

    def _outputs(self, state: State) -> list[Output]:
        return [model.output(own) for (model, _), own in zip(self.parts, state, strict=True)]

    def _weighed(self, outputs: Sequence[Output]) -> tuple[list[float], np.ndarray]:
        """Each part's weight, and the features that set it."""
        features = np.concatenate([[1.0], *(output.features for output in outputs)])
        return self._weights(features, self.prior * [output.active for output in outputs]).tolist(), features[1:]

    def _blend(self, outputs: Sequence[Output]) -> Output:
        weights, features = self._weighed(outputs)
        total = np.zeros(len(self.vocabulary), np.float32)
        for (_, ids), output, weight in zip(self.parts, outputs, weights, strict=True):
            if weight:
                ids.add(total, output, weight)
        return Output(total, features)

    def output(self, state: State) -> Output:
        return self._blend(self._outputs(state))

    def distribution(self, state: State) -> np.ndarray:
        return self.output(state).probabilities

    def contributions(self, state: State, words: list[int]) -> list[list[Part]]:
        outputs = self._outputs(state)
        weights, _features = self._weighed(outputs)
        columns = []
        for member, (_, ids), output, weight in zip(self.members, self.parts, outputs, weights, strict=True):
            alone = np.zeros(len(self.vocabulary))
            ids.add(alone, output, 1.0)
            columns.append([Part(member.name, weight, probability) for probability in alone[words].tolist()])
        return list(map(list, zip(*columns, strict=True)))

    def explain(self, state: State, word: int) -> Working:
        whole = Working(parts=self.contributions(state, [word])[0])
        for working in self._workings(state, word):
            whole.ngram = whole.ngram or working.ngram
            whole.nnlm = whole.nnlm or working.nnlm
            whole.steps = [*(whole.steps or ()), *(working.steps or ())] or None
        return whole

    def _workings(self, state: State, word: int) -> list[Working]:
        """An empty one for a part that lacks the word."""
        return [
            model.explain(own, ids.own_list([word])[0]) if ids.knows(np.array(word)) else Working()
            for (model, ids), own in zip(self.parts, state, strict=True)
        ]

    # Every place of a passage

    def _passages(self, passage: Passage) -> Iterator[tuple[Model, _Translation, Passage]]:
        return ((model, ids, passage._replace(stream=ids.own(passage.stream))) for model, ids in self.parts)

    def each_output(self, passage: Passage) -> Iterator[Output]:
        streams = [model.each_output(own) for model, _, own in self._passages(passage)]
        return map(self._blend, zip(*streams, strict=True))

    def part_outputs(self, passage: Passage) -> list[Output]:
        """Each part's output for the tokens that came."""
        outputs = [
            (model.target_outputs(own), ids.knows(passage.stream)) for model, ids, own in self._passages(passage)
        ]
        return [output._replace(probabilities=np.where(known, output.probabilities, 0)) for output, known in outputs]

    @staticmethod
    def gate_batch_of(outputs: list[Output], prior: Sequence[float]) -> GateBatch:
        places = len(outputs[0].probabilities)
        return GateBatch(
            np.column_stack([np.ones(places), *(output.features for output in outputs)]),
            np.column_stack([np.broadcast_to(output.active, places) for output in outputs]) * np.asarray(prior),
            np.column_stack([output.probabilities for output in outputs]),
        )

    def gate_batch(self, passage: Passage) -> GateBatch:
        return self.gate_batch_of(self.part_outputs(passage), self.prior.tolist())

    def target_outputs(self, passage: Passage) -> Output:
        features, prior, probabilities = self.gate_batch(passage)
        return Output((self._weights(features, prior) * probabilities).sum(1), features[:, 1:])

    # The model itself

    def describe(self, facts: Facts) -> None:
        for model, _ in reversed(self.parts):  # so that the first has the last word
            model.describe(facts)

    def word_vectors(self) -> WordVectors:
        for model, ids in self.parts:
            with suppress(Problem):
                words, vectors = model.word_vectors()
                return WordVectors(words if ids.same else ids.to_joined[words], vectors)
        return super().word_vectors()

    def keeping(self, kept: np.ndarray) -> "Mixture":
        masks = (kept if ids.same else kept[ids.to_joined] for _, ids in self.parts)
        members = [
            each._replace(model=each.model.keeping(mask)) for each, mask in zip(self.members, masks, strict=True)
        ]
        return Mixture(members, self.gate, self.vocabulary.keeping(kept))

    def stored(self) -> Stored:
        described = []
        arrays = under("gate.", self.gate._asdict() if self.gate else {})
        for (name, model, prior), (_, ids) in zip(self.members, self.parts, strict=True):
            own = model.stored()
            words = None if ids.same else model.vocabulary
            description = words.description if words else None
            described.append(_StoredMember(name, prior, model.kind, description, own.description))
            arrays |= under(f"{name}/", {**own.arrays, **(words.arrays if words else {})})
        return Stored(described, arrays)

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> "Mixture":
        members = []
        for member in msgspec.convert(stored.description, list[_StoredMember]):
            arrays = within(f"{member.name}/", stored.arrays)
            words = Vocabulary(member.vocabulary, arrays) if member.vocabulary else vocabulary
            model = kinds.model_class(member.kind).restore(words, Stored(member.model, arrays))
            members.append(Member(member.name, model, member.prior))
        gate = within("gate.", stored.arrays)
        return Mixture(members, Gate(**gate) if gate else None, vocabulary)

    def check(self) -> None:
        require(len({member.name for member in self.members}) == len(self.members))
        require(((self.prior >= 0) & (self.prior <= 1)).all() and self.prior[:2].sum() > 0)
        for model, _ in self.parts:
            if model.vocabulary is not self.vocabulary:
                model.vocabulary.check()
                require(set(model.vocabulary.words) <= set(self.vocabulary.words))
            model.check()
            require(model.normalised)
        if self.gate:
            self.gate.check(1 + len(self.feature_names), len(self.members))


def joined(vocabularies: list[Vocabulary]) -> Vocabulary:
    return reduce(lambda first, other: first if other is first else first.joined(other), dict.fromkeys(vocabularies))

"""The contract that every model keeps. Text reaches it as token ids, with `</s>` after each sentence.

A new kind must give `distribution`, `stored`, `restore`, `check` and `keeping`. The rest has defaults that are right
for a model which sees its last `max_context` tokens; it overrides them to carry a state, to be faster or to say more.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import Problem
from nextword.results import Facts, Part, Working
from nextword.system.container import Arrays

State = Any
"""What a model keeps of the text so far. It is never changed, so callers may hold many and share them."""


class Passage(NamedTuple):
    """Finished text."""

    stream: np.ndarray
    document: bool = False  # whether earlier sentences count


class Output(NamedTuple):
    """What a part tells a mixture: at one place, about every token; or at each place, about the token that came."""

    probabilities: np.ndarray
    features: np.ndarray  # [..., len(Model.feature_names)]: from the history alone
    active: bool | np.ndarray = True  # false where it has nothing to say
    words: np.ndarray | None = None  # at one place, the tokens that `probabilities` are of, if not all; they may repeat


class Stored(NamedTuple):
    description: Any  # whatever JSON can hold
    arrays: Arrays  # a mixture keeps each part's under a prefix


class WordVectors(NamedTuple):
    ids: np.ndarray  # the words that have one, commonest first
    vectors: np.ndarray


class Model(ABC):
    kind: ClassVar[str]  # its row in `kinds`
    vocabulary: Vocabulary
    max_context: int  # the most tokens of history that can matter
    context_length = 0  # the tokens of history by which a probability of 0 is named
    normalised = True  # false if the numbers are scores, not probabilities
    predictor = "textbook"  # how text is scored and completed with it: a row of the table in `scoring.predictor`
    operations = 0  # multiplications for one token, roughly: what a host charges for before it does them
    feature_names: tuple[str, ...] = ()  # what it can tell a gate of how far to trust it

    # One place

    def start(self) -> State:
        return ()

    def advance(self, state: State, token: int) -> State:
        return (*state, token)[-self.max_context :]

    def state_after(self, tokens: Sequence[int]) -> State:
        """The state that `start` and `advance` lead to after a text that ends in `tokens`, by the quickest way."""
        return tuple(tokens[-self.max_context :])

    @abstractmethod
    def distribution(self, state: State) -> np.ndarray:
        """P(w | state) for every id."""

    def output(self, state: State) -> Output:
        return Output(self.distribution(state), np.empty(0))

    def explain(self, state: State, word: int) -> Working:
        return Working()

    def contributions(self, state: State, words: list[int]) -> list[list[Part]] | None:
        """For each word, what each of the model's parts gave it, if it has parts."""
        return None

    # Every place of a passage

    def states(self, passage: Passage) -> Iterator[State]:
        """The state before each token."""
        state = self.start()
        for token in passage.stream.tolist():
            yield state
            ends = token == self.vocabulary.eos and not passage.document
            state = self.start() if ends else self.advance(state, token)

    def last_state(self, passage: Passage) -> State:
        """The state before the last token."""
        return deque(self.states(passage), 1)[0]

    def each_output(self, passage: Passage) -> Iterator[Output]:
        return map(self.output, self.states(passage))

    def distributions(self, passage: Passage) -> Iterator[tuple[int, np.ndarray]]:
        """Each place with its distribution, in the order that is cheapest for the model."""
        return enumerate(output.probabilities for output in self.each_output(passage))

    def target_outputs(self, passage: Passage) -> Output:
        """Of the token that came at each place."""
        count = len(passage.stream)
        probabilities = np.empty(count)
        features = np.empty((count, len(self.feature_names)))
        for at, (output, token) in enumerate(zip(self.each_output(passage), passage.stream.tolist(), strict=True)):
            probabilities[at] = output.probabilities[token]
            features[at] = output.features
        return Output(probabilities, features)

    def probabilities(self, passage: Passage) -> np.ndarray:
        return self.target_outputs(passage).probabilities

    # The model itself

    def among(self, parts: Sequence["Model"]) -> "Model":
        """Itself as one of a mixture's `parts`, for a model that works through another."""
        return self

    def is_ready(self) -> bool:
        """False while something outside the process that it needs is away."""
        return True

    def stand_in(self) -> "Model":
        """The best model over the same vocabulary that needs nothing outside the process."""
        return self

    def underlying(self) -> "Model | None":
        """The other model that this one was trained on top of, if there was one."""
        return None

    def describe(self, facts: Facts) -> None:  # noqa: B027
        """Add what it has fitted to `facts`."""

    def word_vectors(self) -> WordVectors:
        raise no_vectors()

    def counts_after(self, word: int) -> np.ndarray:
        """How often each token followed `word`, for a model that is made of just those counts."""
        raise Problem("not_available", "Only a bigram model with its counts has these tables. Train one of order 2.")

    def arpa_text(self) -> Iterable[bytes]:
        raise no_arpa()

    @abstractmethod
    def keeping(self, kept: np.ndarray) -> "Model":
        """The model with no trace of the words that `kept` does not mark."""

    @abstractmethod
    def stored(self) -> Stored: ...

    @classmethod
    @abstractmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> Self: ...

    @abstractmethod
    def check(self) -> None:
        """Raise ValueError unless the arrays, which may come from a stranger's file, are consistent."""


def no_vectors() -> Problem:
    return Problem("not_available", "An n-gram model has no word vectors. Train a neural model or a mixture.")


def no_arpa() -> Problem:
    return Problem("not_available", "Only an n-gram model, alone or on another n-gram model, can be written as ARPA.")


def no_end_in_arpa() -> Problem:
    return Problem("not_available", "ARPA always has </s>, so a model with no end mark cannot be written as ARPA.")


def facts_of(model: Model) -> Facts:
    facts = Facts(model.kind, model.vocabulary.tokenizer.mode, model.vocabulary.size, no_end=not model.vocabulary.ends)
    model.describe(facts)
    return facts

"""The search beside the slow, obvious sum over every way to spell each word."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx

from nextword.decoding.constraints import as_typed
from nextword.decoding.search import search
from nextword.decoding.strategies import Beam, Sampler
from nextword.models.scorers.contract import END, LIST_SCORER, Continuations, Scorer, Start, Step

PIECES, LONGEST = ["a", "b", "ab", "ba"], 3


class Spelling(Scorer):
    """Random probabilities for words of up to three pieces."""

    thresholds = (0.0,) * 100

    def __init__(self, seed):
        self.seed, self.batches = seed, []

    def chances(self, state):
        weights = np.random.default_rng([self.seed, len(state), *state]).random(len(PIECES) + 1) ** 3
        weights *= [len(state) < LONGEST] * len(PIECES) + [bool(state)]
        return weights / weights.sum()

    def continuations(self, states, prefixes):
        self.batches.append(len(states))
        found = []
        for state, prefix in zip(states, prefixes, strict=True):
            covers = np.array([piece.startswith(prefix) for piece in PIECES] + [not prefix])
            begins = np.array([prefix.startswith(piece) for piece in PIECES] + [False])
            chances = self.chances(state)
            found.append(Continuations([*range(len(PIECES)), END], chances * (covers | begins), chances @ covers))
        return found

    def extend(self, state, token, prefix):
        return Step(state, "") if token == END else Step((*state, token), PIECES[token], end_probability=0)

    def every_word(self, state=()):
        *going_on, ends = self.chances(state)
        words = Counter({"": ends} if ends else {})
        for token, chance in enumerate(going_on):
            for rest, own in self.every_word((*state, token)).items() if chance else ():
                words[PIECES[token] + rest] += chance * own
        return words


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("typed", ["", "a", "ab", "bab"])
def test_a_full_search_sums_every_spelling_and_every_part_in_batches(seed, typed):
    scorer, listed = Spelling(seed), {"abc": 0.75, "ab": 0.25}
    expected = Counter({word: 0.6 * chance for word, chance in scorer.every_word().items()})
    expected.update({word: 0.4 * chance for word, chance in listed.items()})
    expected = {word: chance for word, chance in expected.items() if word.startswith(typed)}
    words, mass = search([Start(scorer, (), 0.6), Start(LIST_SCORER, listed, 0.4)], as_typed(typed), Beam(0))
    assert {word.text: word.probability for word in words} == approx(expected) and mass == approx(
        sum(expected.values())
    )
    assert [word.probability for word in words] == sorted((word.probability for word in words), reverse=True)
    assert max(scorer.batches) > 1


def test_sampling_draws_each_word_as_often_as_its_probability():
    scorer, sampler = Spelling(0), Sampler(np.random.default_rng(0))
    drawn = Counter(search([Start(scorer, ())], as_typed(""), sampler).words[0].text for _ in range(1500))
    for word, chance in scorer.every_word().most_common(5):
        assert drawn[word] / 1500 == approx(chance, abs=4 * (chance / 1500) ** 0.5)

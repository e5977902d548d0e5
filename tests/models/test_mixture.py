import numpy as np
import pytest
from pytest import approx

import nextword
from nextword.models import storage
from nextword.models.base import Passage
from nextword.models.cache import Cache
from nextword.models.mixture.gate import GateBatch, fit_gate
from nextword.models.mixture.model import Member, Mixture
from tests.samples import A, after, corpus, english, one_by_one, trained


def test_any_models_mix_over_the_words_of_them_all_and_share_one_file(tmp_path):
    parts = {"pets": trained(A, order=2), "drinks": trained("i like tea\nyou like milk", order=3)}
    members = [
        Member(name, model.engine, weight) for (name, model), weight in zip(parts.items(), (0.7, 0.3), strict=True)
    ]
    nextword.LanguageModel(Mixture(members)).save(tmp_path / "m")
    mixed = nextword.load(tmp_path / "m")
    storage.check(mixed.engine, "m")
    for text in ("i like", "you like", "tea", ""):
        pets, drinks = (after(model, text) for model in parts.values())
        expected = {word: 0.7 * pets.get(word, 0) + 0.3 * drinks.get(word, 0) for word in pets | drinks}
        assert after(mixed, text) == approx(expected) and sum(expected.values()) == approx(1)
    stream = mixed.predictor.reader.sentences("you love tea\ni like new dog").stream
    assert mixed.engine.probabilities(Passage(stream)) == approx(one_by_one(mixed.engine, stream))


def test_a_cache_counts_what_followed_the_same_words_by_how_recent_it_was():
    whole = corpus("a b c a b d x b e a b")
    words, state = whole.vocabulary.words, tuple(whole.stream[:-1].tolist())
    weight = {word: 1 / (1 + back / 40) for word, back in (("e", 2), ("d", 5), ("c", 8))}
    for order, followers in ((2, "cde"), (3, "cd")):
        scores, total = Cache(whole.vocabulary, order).distribution(state), sum(map(weight.get, followers))
        assert {words[at]: scores[at] for at in scores.nonzero()[0]} == approx(
            {w: weight[w] / total for w in followers}
        )


@pytest.mark.parametrize("seed", range(3))
def test_a_gate_learns_which_part_to_trust_from_a_signal(seed):
    random = np.random.default_rng(seed)
    first_is_right = random.random(3000) < 0.5
    features = np.column_stack([np.ones(3000), first_is_right, random.standard_normal(3000)])
    given = np.where(first_is_right[:, None], [0.5, 0.01], [0.01, 0.5])
    gate = fit_gate(GateBatch(features, np.full((3000, 2), 0.5), given), seed)
    assert gate.weights(np.array([[1, 1, 0], [1, 0, 0]]), np.full(2, 0.5))[:, 0] == approx([1, 0], abs=0.03)


def test_on_real_text_the_gate_beats_its_prior_and_the_mixture_beats_a_trigram():
    text = english(330_000)
    seen, unseen = text[:300_000], text[300_000:]
    mix, trigram = nextword.train(seen, kind="mix", epochs=3), nextword.train(seen)
    ungated = nextword.LanguageModel(Mixture(mix.engine.members))
    gated, prior, counted = (
        each.score(unseen, "document", summary=True).perplexity for each in (mix, ungated, trigram)
    )
    assert gated < prior and gated < 0.85 * counted

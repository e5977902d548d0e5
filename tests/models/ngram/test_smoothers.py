import math
from collections import Counter

import numpy as np
import pytest
from nltk.probability import FreqDist, SimpleGoodTuringProbDist
from pytest import approx

from nextword.corpus.split import split
from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Passage
from nextword.models.ngram import counts
from nextword.models.ngram.good_turing import katz_counts, simple_good_turing
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.models.ngram.table import find, walk
from nextword.models.options import TrainingOptions
from nextword.models.ranking import top
from nextword.results import Predictions
from nextword.training.fitting import train
from tests.models.ngram.oracle import Oracle
from tests.samples import A, after, corpus, english, one_by_one, random_text, scored, trained

MKN = "modified-kneser-ney"


@pytest.mark.parametrize(
    ("smoothing", "like", "unknown", "dog", "tea", "known"),
    [
        ("mle", 1 / 3, 0, 1.3161, None, None),
        ("add-one", 1 / 6, 1 / 12, 4.6058, 6.3442, 5.4514),
        ("witten-bell", 77 / 360, 1 / 45, 2.0573, 6.0670, 3.1110),
        (MKN, 79 / 360, 1 / 36, 2.2303, 6.1642, 3.4229),
    ],
)
def test_corpus_a_gives_the_values_worked_by_hand(smoothing, like, unknown, dog, tea, known):
    model = trained(A, order=2, smoothing=smoothing)
    assert model.engine.vocabulary.size == 9
    assert (after(model, "i")["like"], after(model, "i").get("<unk>", 0)) == approx((like, unknown), abs=1e-12)
    assert scored(model, "i like dog").perplexity == approx(dog, abs=5e-5)
    figures = scored(model, "i like tea")
    assert (figures.perplexity, figures.perplexity_known) == approx((tea, known), abs=5e-5)


def test_corpus_a_at_order_3():
    model = trained(A)
    assert scored(model, "i like dog").perplexity == approx(1.8009, abs=5e-5)
    figures = scored(model, "i like tea")
    assert (figures.perplexity, figures.perplexity_known) == approx((6.9196, 3.1696), abs=5e-5)


@pytest.mark.parametrize(
    ("text", "tokens", "options"),
    [(A, "space", {}), (A * 5, "space", {}), (A, "char", {}), (A, "space", {"min_count": 2})],
)
def test_text_without_usable_discounts_trains_and_says_so(text, tokens, options):
    result = train(corpus(text, tokens), TrainingOptions(order=2, **options))
    assert "0.5 / 1 / 1.5" in result.training.notes[0]["values"].values()
    assert result.model.distribution([]).sum() == approx(1)


def test_only_the_broken_order_falls_back():
    assert scored(trained(A * 5, order=2), "i like dog").perplexity == approx(1.6514, abs=5e-5)
    fitted = trained(random_text(0, 400)).engine.table.fitted
    assert [order["fallback"] for order in fitted][::2] == [True, False]


def test_a_negative_or_zero_discount_is_not_used():
    lines = "a\na\na\nb\nb\nb\nc\nc\n"
    assert after(trained(lines + "d e", order=2), "")["a"] == approx(19 / 84)
    model = trained(lines + "d", order=2)
    assert all(len(after(model, context)) == model.engine.vocabulary.size for context in ("", *"abcd"))


@pytest.mark.parametrize("text", ["a a\na b\nb a", A, "a <unk>\na a\na\n<unk> a"])
def test_katz_with_nothing_to_discount_or_nobody_to_give_to(text):
    model = trained(text, order=2, smoothing="katz")
    assert all(sum(after(model, context).values()) == approx(1) for context in ("", "a", "b", "i"))
    assert math.isfinite(scored(model, text).perplexity)


def test_an_unseen_context():
    assert after(trained(A, order=2), "zebra")["dog"] == approx(19 / 180)
    assert list(after(trained(A, order=2, smoothing="add-one"), "zebra").values()) == approx([1 / 9] * 9)
    assert trained(A, order=2, smoothing="mle").predict("zebra") == Predictions([], unseen_context=["<unk>"])


@pytest.mark.parametrize(("smoothing", "value"), [("absolute", 9 / 64), ("kneser-ney", 73 / 480)])
def test_a_given_discount(smoothing, value):
    assert after(trained(A, order=2, smoothing=smoothing, discount=0.75), "i")["like"] == approx(value)


@pytest.mark.parametrize("order", [3, 4, 5])
def test_add_one_uses_the_vocabulary_size_at_every_order(order):
    assert after(trained(A, order=order, smoothing="add-one"), "i like")["dog"] == approx(2 / 10)


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@pytest.mark.parametrize("order", range(1, 10))
def test_every_way_to_ask_equals_the_oracle(smoothing, order):
    text = random_text(order, [4, 60, 250][order % 3], [3, 12, 40][order // 3 % 3])
    predictor = trained(text, order=order, smoothing=smoothing)
    model, queries = predictor.engine, [*text.splitlines()[:3], *random_text(99, 4).splitlines(), "w0 new w1"]
    oracle = Oracle(text, order, smoothing, model.table.fitted)
    expected = [value for line in queries for value in oracle.sentence(line)]
    stream = predictor.predictor.reader.sentences("\n".join(queries)).stream
    assert model.probabilities(Passage(stream)) == approx(expected, rel=1e-9)
    assert one_by_one(model, stream) == approx(expected, rel=1e-9)
    explained = (predictor.explain("\n".join(queries), position=at) for at in range(len(stream)))
    assert [each.ngram.steps[-1].probability for each in explained] == approx(expected, rel=1e-9)
    for _, scores in model.distributions(Passage(stream)):
        assert smoothing == "stupid-backoff" or scores.sum() == approx(1) or (smoothing == "mle" and not scores.any())


@pytest.mark.parametrize("k", [1, 3, 10, 0])
def test_top_k_is_the_head_of_the_whole_distribution_with_ties_by_token(k):
    for seed in range(20):
        scores = np.random.default_rng(seed).integers(0, [3, 50, 10**6][seed % 3], 3000) * 1.0
        assert top(scores, k) == sorted(np.flatnonzero(scores), key=lambda at: (-scores[at], at))[: k or None]


def test_counting_in_pieces_and_in_32_bits_changes_nothing(monkeypatch):
    text, queries = random_text(1, 800, 60), random_text(2, 50, 70)
    whole = scored(trained(text, order=5), queries).log10
    monkeypatch.setattr(counts, "_PIECE", 64)
    monkeypatch.setattr(counts, "_EXACT_UP_TO", 0)
    assert scored(trained(text, order=5), queries).log10 == approx(whole, rel=1e-6)


def test_good_turing_keeps_the_total_and_sets_aside_the_singletons():
    count = np.repeat(np.arange(1, 30), (2000 / np.arange(1, 30) ** 2.2).astype(int))
    adjusted, unseen = simple_good_turing(count)
    assert unseen == 2000 and adjusted.of(count).sum() + unseen == approx(count.sum())
    peer = SimpleGoodTuringProbDist(FreqDist(dict(enumerate(count.tolist()))))
    assert adjusted.of(count)[::50] == approx([peer.prob(at) * count.sum() for at in range(0, len(count), 50)])
    n = np.bincount(count)[1:7].tolist()
    assert (count - katz_counts(n).of(count)).sum() == approx(n[0])


def test_fitted_delta_and_lambdas_beat_their_neighbours_on_held_out_text():
    whole = corpus(english(), "word")
    parts, vocabulary = split(whole, test=False), whole.vocabulary
    training = type(whole)(vocabulary, parts.train)

    def loss(**options):
        return -np.log(
            train(training, TrainingOptions(order=2, **options)).model.probabilities(Passage(parts.valid))
        ).mean()

    delta = train(whole, TrainingOptions(order=2, smoothing="add-delta")).model.table.fitted[0]["delta"]
    assert np.argmin([loss(smoothing="add-delta", delta=delta * times) for times in (0.7, 1, 1.4)]) == 1
    fitted = train(whole, TrainingOptions(order=2, smoothing="jelinek-mercer", tying="order")).model.table.fitted
    first, second = (order["lambdas"][0] for order in fitted)
    nudged = [(0, 0), (0.06, 0), (-0.06, 0), (0, 0.06), (0, -0.06)]
    assert np.argmin([loss(smoothing="jelinek-mercer", lambdas=f"{first + a},{second + b}") for a, b in nudged]) == 0


@pytest.mark.parametrize("smoothing", [name for name, smoother in SMOOTHERS.items() if "prune" in smoother.options])
def test_a_pruned_model_is_smaller_and_still_sums_to_one(smoothing):
    text = random_text(3, 300, 30)
    whole, pruned = (trained(text, order=4, smoothing=smoothing, prune=threshold) for threshold in (None, 2e-4))
    assert len(pruned.engine.table.levels[-1].keys) < len(whole.engine.table.levels[-1].keys)
    stream = pruned.predictor.reader.sentences(text[:300] + " new").stream
    assert [scores.sum() for _, scores in pruned.engine.distributions(Passage(stream))] == approx([1] * len(stream))
    assert pruned.engine.probabilities(Passage(stream)) == approx(one_by_one(pruned.engine, stream))


def test_pruning_drops_what_changes_the_distribution_least():
    text, threshold = random_text(4, 200, 10), 3e-4
    whole, pruned = trained(text, order=2).engine.table, trained(text, order=2, prune=threshold).engine.table
    stream, lower = corpus(text).stream, whole.after([])
    contexts = np.bincount(whole.vocabulary.contexts(stream)) / len(stream)
    kept = []
    for key in whole.levels[1].keys.tolist():
        h, w = divmod(key, 1 << 32)
        p, others = whole.after([h]), np.zeros(len(lower), bool)
        others[whole.levels[1].words(whole.levels[1].followers(h))] = True
        others[w] = False
        q = np.where(others, p, lower * p[~others].sum() / lower[~others].sum())
        kept += [key] * bool(math.expm1(contexts[h] * (p[p > 0] * np.log(p[p > 0] / q[p > 0])).sum()) >= threshold)
    assert pruned.levels[1].keys.tolist() == kept and 0 < len(kept) < len(whole.levels[1].keys)


@pytest.mark.parametrize("size", [1, 300, 512, 513, 20_000])
def test_finding_many_keys_at_once_equals_a_plain_search(size):
    random = np.random.default_rng(size)
    keys, wanted = np.sort(random.choice(2 * size, size, replace=False)), random.integers(-2, 2 * size + 2, 3000)
    at, found = find(keys, wanted)
    assert np.array_equal(found, np.isin(wanted, keys)) and np.array_equal(keys[at[found]], wanted[found])


def test_keys_too_wide_to_hold_their_place_are_counted_and_found_alike():
    """With 2²⁵ words, a key and its place need more than 63 bits, so counting and scoring sort the slower way."""

    class Wide(Vocabulary):
        def __len__(self):
            return 1 << 25

    whole = corpus(random_text(5, 4000, 40))
    wide, spread = Wide(whole.vocabulary.description, whole.vocabulary.arrays), 1 << 19
    wide.bos, wide.eos = whole.vocabulary.bos * spread, whole.vocabulary.eos * spread
    assert 2 * 25 + len(whole.stream).bit_length() >= 64
    results = []
    for stream, vocabulary in ((whole.stream, whole.vocabulary), (whole.stream * spread, wide)):
        piece = counts._Piece(np.sort(vocabulary.contexts(stream)), vocabulary.contexts(stream).argsort(kind="stable"))
        counted = counts._count_piece(piece, stream, stream, len(vocabulary), False)
        [(at, _, gram, found)] = walk([None, counted.keys], stream, vocabulary)
        assert found.all()
        results.append(counted.times[gram][at.argsort()])
    pairs = Counter(
        bigrams := list(zip(whole.vocabulary.contexts(whole.stream).tolist(), whole.stream.tolist(), strict=True))
    )
    assert results[0].tolist() == results[1].tolist() == [pairs[each] for each in bigrams]

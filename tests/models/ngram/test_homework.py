"""The exercises of Jurafsky and Martin's chapter on n-grams."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from pytest import approx

import nextword
from nextword.models.ngram.smoothers import SMOOTHERS
from tests.samples import chinese, english, random_text

SAM = "<s> I am Sam </s>\n<s> Sam I am </s>\n<s> I am Sam </s>\n<s> I do not like green eggs and Sam </s>"


def given(model, text, token):
    explained = model.explain(text, token)
    assert explained.ngram.steps[-1].probability == approx(explained.value, abs=1e-7)
    return explained.value


@pytest.mark.parametrize("tokens", ["word", "space"])
@pytest.mark.parametrize("text", [SAM, SAM.replace("\n", " "), SAM.replace("<s> ", "")], ids=["lines", "one", "ends"])
def test_marked_text_under_laplace_has_the_textbooks_tables(text, tokens):
    model = nextword.train(text, order=2, smoothing="laplace", tokens=tokens, keep_case=True)
    tables = model.bigrams("<s> I am Sam </s>")
    assert tables.totals == [4, 4, 3, 4, 0] and tables.counts[0] == [0, 3, 0, 1, 0] and tables.counts[2][3] == 2
    assert tables.probabilities[2][3] == approx(3 / 14) == given(model, "<s> I am", "Sam")
    assert tables.reconstituted[2][3] == approx(3 * 3 / 14)
    assert model.score("<s> I am Sam </s>").token_count == 4


def test_add_k_is_a_name_and_only_a_bigram_model_has_the_tables():
    assert given(nextword.train(SAM, order=2, smoothing="add-k", delta="０.５"), "am", "sam") == approx(2.5 / 8.5)
    with pytest.raises(nextword.Problem, match="order 2"):
        nextword.train(SAM).bigrams("i am")


@pytest.mark.parametrize("seed", range(3))
def test_flat_weights_give_the_textbooks_sum(seed):
    text, weights = random_text(seed, words=5), (0.1, 0.3, 0.6)
    model = nextword.train(text, tokens="space", smoothing="jelinek-mercer", flat_lambdas="0.1，0.3，0.6")
    lines = [["<s>", "<s>", *line.split(), "</s>"] for line in text.splitlines() if line.strip()]
    grams = Counter(tuple(line[at - n : at + 1]) for line in lines for at in range(2, len(line)) for n in range(3))
    contexts = Counter(tuple(line[at - n : at]) for line in lines for at in range(2, len(line)) for n in range(3))
    words = sorted(set(text.split()))
    for before in [(), *product(words), *product(words, words)]:
        h = ("<s>", "<s>", *before)[-2:]
        seen = [(weight, h[2 - n :]) for n, weight in enumerate(weights) if contexts[h[2 - n :]]]
        for word in (*words[:2], "</s>"):
            terms = sum(weight * grams[*context, word] / contexts[context] for weight, context in seen)
            assert given(model, " ".join(before), word) == approx(terms / sum(weight for weight, _ in seen))


@pytest.mark.parametrize("wrong", ["0.5,0.5", "0.5,0.4,0.3", "0,0.5,0.5", "nan,1,1", "1/0,1,1"])
def test_flat_weights_that_cannot_be_are_refused(wrong):
    with pytest.raises(nextword.Problem, match="flat_lambdas must be 3 numbers"):
        nextword.train(SAM, smoothing="jelinek-mercer", flat_lambdas=wrong)


def test_with_no_end_mark_the_sentences_of_each_length_sum_to_one(tmp_path):
    nextword.train("<s> a b\n<s> b b\n<s> b a\n<s> a a", order=2, smoothing="mle", no_end=True).save(tmp_path / "m")
    model = nextword.load(tmp_path / "m")
    for length in (2, 3):
        texts = list(map(" ".join, product("ab", repeat=length)))
        scores = [model.score(text) for text in texts]
        assert {score.token_count for score in scores} == {length} == {len(each.sentences[0].tokens) for each in scores}
        assert sum(10**score.log10 for score in scores) == approx(1) and scores[0].perplexity == approx(2)
        assert [row.perplexity for row in model.score_rows(texts)] == approx([2] * len(texts))
    assert model.explain("a b", position=-1).token == "b" and model.evaluate("a a").top3 == 1
    with pytest.raises(nextword.Problem, match="ARPA always"):
        model.save(tmp_path / "m.arpa")


@pytest.mark.parametrize("smoothing", [name for name in SMOOTHERS if name not in ("mle", "stupid-backoff")])
def test_with_no_end_mark_every_smoother_sums_to_one(smoothing):
    model = nextword.train(english(12_000), smoothing=smoothing, no_end=True, held_out=True)
    for text in ("", "of the", "the world .", "zzz"):
        found = model.predict(text, 0).predictions
        assert sum(each.value for each in found) == approx(1) and "</s>" not in {each.token for each in found}
        assert given(model, text, "the") > 0
    assert math.isfinite(model.training.held_out.perplexity)


@pytest.mark.parametrize("text", [english(300_000), chinese()], ids=["en", "zh"])
def test_tying_by_class_beats_tying_by_order_and_shows_its_classes(text, tmp_path):
    by_order, by_class = (
        nextword.train(text, smoothing="jelinek-mercer", tying=tying, held_out=True) for tying in ("order", "class")
    )
    assert by_class.training.held_out.perplexity < by_order.training.held_out.perplexity
    by_class.save(tmp_path / "m")
    model = nextword.load(tmp_path / "m")
    classes = model.describe().classes
    assert len(classes) > 8 and np.ptp([each.lambdas[0] for each in classes]) > 0.1
    for each in classes[-3:]:
        word = next(filter(str.isalpha, each.words), None)
        assert not word or model.explain(word + " ").ngram.steps[1].values["lam"] == each.lambdas[0]
        assert given(model, f"{word} ", None) > 0

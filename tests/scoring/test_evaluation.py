import math

import numpy as np
import pytest
from pytest import approx

from nextword.corpus.split import split
from nextword.interface.messages import Problem
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.results import Prediction
from nextword.text.options import ReadingOptions
from nextword.training.fitting import other_text, train
from nextword.training.sweep import sweep
from tests.samples import A, corpus, english, random_text, scored, trained


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_padding_does_not_change_the_token_count(order):
    figures = scored(trained(A, order=order, smoothing="mle"), "i like dog")
    assert (figures.token_count, figures.perplexity) == (4, approx(1.3161, abs=5e-5))


def test_perplexity_is_pooled_by_token():
    assert scored(trained(A, order=2, smoothing="add-one"), "i like dog\ndog").perplexity == approx(5.4772, abs=5e-5)


def test_unknown_words_are_counted_beside_a_perplexity_that_they_flatter():
    sentences = scored(trained(A, order=2), "zz yy xx\nmilk hate i").sentences
    assert [(round(each.perplexity, 2), each.unknown_count) for each in sentences] == [(15.43, 3), (16.04, 0)]


def test_a_zero_names_its_ngram():
    figures = scored(trained(A, order=2, smoothing="mle"), "i like coffee")
    assert figures.perplexity is None
    assert figures.zero.ngram == figures.sentences[0].zero.ngram == ["like", "coffee"]
    assert scored(trained(A, order=3, smoothing="mle"), "i like dog\ntea").zero.ngram == ["<s>", "tea"]


def test_stupid_backoff_ranks_but_has_no_perplexity_and_cannot_be_mixed():
    model = trained(A, order=2, smoothing="stupid-backoff")
    assert model.predict("like", 1).predictions == [Prediction("dog", "dog", score=1.0)]
    assert scored(model, "i like dog").perplexity is None
    with pytest.raises(Problem, match="cannot be mixed"):
        TrainingOptions(kind="mix", smoothing="stupid-backoff")


def test_a_long_sentence_does_not_underflow():
    assert scored(trained(A, order=1, smoothing="add-one"), "dog " * 400).log10 == approx(
        400 * math.log10(2 / 21) + math.log10(4 / 21)
    )


def test_held_out_sentences_that_training_has_are_left_out():
    lines = random_text(0, 1500, 200).splitlines()
    whole = corpus("\n".join(f"{line}\nthank you for calling" for line in lines))
    parts = split(whole)
    assert parts.repeats > 50 and whole.vocabulary.find("calling") not in np.concatenate([parts.valid, parts.test])


def test_held_out_figures_come_before_the_fit_on_everything():
    result = train(corpus("\n".join(f"a b{at} c" for at in range(1000))), TrainingOptions(), measure=True)
    held_out = result.training.held_out
    assert held_out.unknown_count * 4 == held_out.token_count
    assert (result.model.table.levels[0].count > 0).sum() == 1003


def test_text_without_a_sentence_break_has_a_held_out_part():
    text = random_text(0, 40_000, 3000).replace("\n", " ")
    assert train(corpus(text, "word"), TrainingOptions(), measure=True).training.held_out.token_count > 5000


def test_valid_text_never_enters_the_counts_or_the_vocabulary():
    whole = corpus(A)
    valid = other_text("i like tea", ReadingOptions(), whole.vocabulary.tokenizer)
    model = train(
        whole,
        TrainingOptions(smoothing="add-delta"),
        valid=valid,
    ).model
    assert (
        model.vocabulary.size == 9 and model.table.levels[0].count.sum() == 12 and not model.table.fitted[0]["fallback"]
    )


def test_evaluate_agrees_with_typing_the_text():
    lines = english().lower().split("\n\n")
    model = trained("\n".join(lines[:-3]), "word")
    sentences = [[word for word in line.split() if word.isalpha()][:25] for line in lines[-3:]]
    sentences = [[word for word in words if word in model.engine.vocabulary.words] for words in sentences]
    saved = keys = hits = 0
    for words in sentences:
        for at, word in enumerate([*words, "</s>"]):
            before = "".join(each + " " for each in words[:at])
            ranked = [each.token for each in model.predict(before).predictions if each.token != "<unk>"]
            hits += word in ranked[:3]
            if word != "</s>":
                offers = (model.complete(before + word[:typed]).suggestions for typed in range(len(word)))
                needed = next((n for n, offer in enumerate(offers) if word in [each.word for each in offer]), len(word))
                saved, keys = saved + len(word) - needed, keys + len(word) + 1
    figures = model.evaluate("\n".join(map(" ".join, sentences)), lines="keep")
    assert (figures.keystroke_savings, figures.top3) == approx((saved / keys, hits / figures.token_count))
    assert figures.bits_per_character == approx(-figures.log10 * math.log2(10) / keys)


@pytest.mark.parametrize("over", ["smoothing", "delta"])
def test_a_point_of_a_sweep_is_what_training_alone_measures(over):
    whole = corpus(english(20_000), "word")
    for point in list(sweep(whole, over, Monitor()))[2::5]:
        alone = train(whole, TrainingOptions(**point.options), measure=True).training.held_out
        assert point.perplexity_known == approx(alone.perplexity_known)

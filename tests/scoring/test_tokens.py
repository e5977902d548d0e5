"""Each token's bits and place, unknown words on a base, and the bare base beside plain `transformers`."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import nextword
from tests.plain import plain_bits
from tests.samples import A, chinese, english, trained

PROSE = (
    "The dog snores loudly while an aardvark digs under Zanzibar's oldest baobab tree and nobody in 1984 minded that "
    "the hippopotamus didn't come"
)


def tokens_of(model, text, **options):
    return [token for sentence in model.score(text, **options).sentences for token in sentence.tokens]


@pytest.mark.parametrize("options", [{}, {"tokens": "char"}, {"tokens": "space"}, {"drop_punctuation": True}], ids=str)
@given(st.lists(st.sampled_from([*'ab A.,!_“"\n\t我喜欢。😀', "e\u0301", "\r\n", "\u200b", "\u00ad", "_it_ "])))
def test_start_and_end_are_code_points_of_the_text_that_was_sent(options, parts):
    model, text, done = nextword.train(A + ' "', **options), "".join(parts), 0
    tokenizer = model.predictor.tokenizer
    for token in tokens_of(model, text):
        assert done <= token.start <= token.end <= len(text)
        written, done = tokenizer.normalise(tokenizer.clean(text[token.start : token.end])), token.end
        if token.token == "</s>":
            assert token.start == token.end
        elif token.token != "▁":
            assert written.replace("“", '"') == token.token.replace("“", '"')


def test_places_survive_joined_lines():
    text = "\n".join(english(3000).replace("\n", " ")[at : at + 70] for at in range(0, 1400, 70)) + "\n我喜\n欢你"
    tokens = tokens_of(trained(A, "word"), text, lines="join")
    assert [each.token for each in tokens if each.token != "</s>"] == [
        text[each.start : each.end].casefold().replace("\n", "").replace("’", "'")
        for each in tokens
        if each.end > each.start
    ]
    assert "喜欢" in [each.token for each in tokens]


def test_bits_are_the_surprise_and_there_are_none_for_an_impossible_token_or_a_score():
    model = trained(A, order=2, smoothing="mle")
    assert [each.bits for each in tokens_of(model, "i like milk")] == [0, approx(math.log2(3)), None, 0]
    assert {each.bits for each in tokens_of(trained(A, smoothing="stupid-backoff"), "i like")} == {None}


@pytest.mark.parametrize("base", ["words", "pretrained"])
def test_an_unknown_word_is_charged_for_its_spelling_in_every_figure(base, tiny_transformer):
    gibberish, prose = "Xqzv blorft wugzz glorp frnk.", "We must protect the people."
    model = nextword.train(english(4000), base=base, test=gibberish)
    score = model.score(gibberish)
    assert score.unknown_count == 5 and score.perplexity > 100 * model.score(prose).perplexity
    bits = sum(each.bits for each in score.sentences[0].tokens)
    [row] = model.score_rows([gibberish])
    others = row.perplexity, model.evaluate(gibberish).perplexity, model.training.held_out.perplexity
    assert others == approx([2 ** (bits / 7)] * 3, rel=1e-2) and row.bits_per_character == approx(bits / 30)
    long = model.score("x" * 3000)
    assert long.zero is None and long.sentences[0].tokens[0].bits > 3000


@pytest.mark.parametrize("base", ["words", "pretrained"])
@pytest.mark.parametrize("text", ["We must go on. They (all) know it's so!\n\nZzyzx did.", "我很好。你呢？"])
def test_explain_gives_each_token_the_number_that_score_gave_it(base, text, tiny_transformer):
    model = nextword.train(english(2000) + "\n" + chinese()[:200], base=base)
    for context in ("sentence", "document"):
        for at, token in enumerate(tokens_of(model, text, context=context)):
            explained = model.explain(text, position=at, context=context, k=1)
            assert (explained.token, explained.probability) == (token.token, approx(token.probability, rel=1e-4, abs=0))


def test_next_words_on_pretrained_are_a_part_of_one_distribution(tiny_transformer):
    model = nextword.train(english(3000), base="pretrained")
    for text in ("", "We must", "We must ", "It is so.", "It is so. ", "Thank you,\n"):
        ranked = model.predict(text, 30)
        values = [each.probability for each in ranked.predictions]
        assert (
            values == sorted(values, reverse=True) and 0.1 < sum(values) <= 1 and ranked.rest == approx(1 - sum(values))
        )
        for each in ranked.predictions[:4]:
            assert model.explain(text, each.token, k=1).probability == approx(each.probability, rel=1e-3)


@pytest.mark.parametrize("transformer", ["tiny_transformer", "real_transformer"])
def test_the_bare_base_gives_the_figures_of_the_transformers_library(transformer, request):
    """Rounding the weights to bytes moves each word by about 0.1 bit either way, so a sum needs many words."""
    words = [*PROSE.split(), *filter(str.isalpha, english(1_200).split())]
    expected = plain_bits(request.getfixturevalue(transformer), words)
    model = nextword.train(base="pretrained")
    found = np.array([each.bits for each in tokens_of(model, " ".join(words))[:-1]])
    assert abs(found - expected).mean() < 0.1 and found.sum() == approx(expected.sum(), rel=0.005)
    assert model.describe().base.own_vocabulary_size == 0


def test_no_text_and_no_base_is_still_refused():
    for sources in (None, "", []):
        with pytest.raises(nextword.Problem, match="empty"):
            nextword.train(sources)
        assert nextword.train(sources, base="words").complete("Happy birthd").suggestions[0].insert == "birthday"

"""One text has one reading and one figure, however it is asked for."""

import textwrap

import pytest
from pytest import approx

import nextword
from nextword.scoring.options import MeasureQuery
from nextword.views import draft
from nextword.views.comparison import compare
from tests.samples import A, after, english, neural, scored, trained

WRAPPED = textwrap.fill(" ".join(english(3000).split()), 70)


@pytest.mark.parametrize("tokens", ["word", "char"])
def test_a_model_exported_as_arpa_is_the_same_model_when_imported_with_the_defaults(tokens, tmp_path):
    model = trained(english(20_000) + " Mr. Speaker met Mr. Speaker in London.", tokens)
    model.save(tmp_path / "m.arpa")
    copy = nextword.load(tmp_path / "m.arpa")
    assert after(copy, "Mr. ") == approx(after(model, "Mr. "))
    assert scored(copy, WRAPPED).perplexity == approx(scored(model, WRAPPED).perplexity)
    for text in ("", "in lond", "Mr. "):
        ours, theirs = (each.complete(text).suggestions for each in (model, copy))
        assert [each.insert for each in ours] == [each.insert for each in theirs]
    above = (tmp_path / "m.arpa").read_text().partition("\\data\\\n")[0]
    assert all(line.startswith("#") for line in above.splitlines())  # all that KenLM allows there


@pytest.mark.parametrize("context", ["sentence", "document"])
@pytest.mark.parametrize("text", [" ".join(english(6000).split()), WRAPPED], ids=["plain", "wrapped"])
def test_a_sentence_has_one_figure_wherever_the_cursor_is(context, text):
    model, query = neural("mix"), MeasureQuery(text, context)
    whole = scored(model, text, context=context)
    expected = [(each.text, approx(each.perplexity, rel=1e-4)) for each in whole.sentences]
    for cursor in range(0, len(text) + 1, 700):
        shown = draft.view(model, query, cursor).sentences
        assert len(shown) > 1 and all((each.text, each.perplexity) in expected for each in shown)
    assert compare([model, model], query).columns[0].figures.perplexity == whole.perplexity
    evaluated = model.evaluate(text, context)
    assert (evaluated.perplexity, evaluated.context) == (whole.perplexity, context)


def test_ranking_figures_follow_the_context_too():
    figures = [neural("mix").evaluate("Tonight our border grew. " * 9, each) for each in ("sentence", "document")]
    assert figures[0].keystroke_savings < figures[1].keystroke_savings


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Members of the U.S. m", "military"),
        ("Members of the U.S. ", "military"),
        ("President John F. Ke", "Kennedy"),
        ("It is in the U.K. Th", "There"),
        ("See No. 1", "10"),
        ("It rained. M", "Many"),
    ],
)
def test_the_next_word_decides_whether_a_stop_ended_the_sentence(text, word):
    corpus = (
        "Many came. My dog ran. Keeping fit helps. Many ran. There it is. I see the thing in the U.K. There we go.\n"
        * 3
    )
    model = trained(corpus + "We thank the U.S. military. John F. Kennedy spoke at No. 10 today. 1999 came.", "word")
    assert model.complete(text).suggestions[0].insert == word


@pytest.mark.parametrize("text", ["i _like_ dog", WRAPPED[:400], "<s> i like dog </s>"])
def test_explain_at_a_position_is_about_the_token_that_score_has_there(text):
    model = trained(A + english(3000), "word")
    tokens = [token for sentence in scored(model, text).sentences for token in sentence.tokens]
    explained = [model.explain(text, position=at) for at in range(len(tokens))]
    assert [(each.token, each.probability) for each in explained] == [
        (each.token, approx(each.probability)) for each in tokens
    ]


@pytest.mark.parametrize("min_count", [1, 2, 10])
def test_gibberish_costs_more_bits_than_prose(min_count):
    model = trained(english()[:-3000], "word", min_count=min_count)
    texts = english()[-2000:], "Xqzjvkw plmrtzx vbnqwrt zzkrtplm qwxzvbn mnbvcxz."
    prose, gibberish = (model.evaluate(text).bits_per_character for text in texts)
    assert gibberish > max(1.3 * prose, 7)


def test_an_unknown_word_pays_eight_bits_for_each_byte_and_for_its_end():
    model = trained(A)
    literal, spelt = (model.evaluate(f"i like {word}") for word in ("<unk>", "caféx"))
    assert spelt.bits_per_character - literal.bits_per_character == approx(8 * 7 / 13)

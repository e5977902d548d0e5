"""Every model's explanation gives its number on a calculator, and Compare's parts add up."""

import math

import pytest
from pytest import approx

import nextword
from nextword.scoring.options import MeasureQuery
from nextword.views.comparison import compare
from tests import tiny
from tests.samples import A, chinese, english

DRAFT = "We must go on. We must stay. They know that we must "


def calculated(equations):
    for equation in equations:
        assert eval(equation.numbers, {"exp": math.exp}) == approx(equation.value, rel=2e-5)
    return equations[-1].value


def given_by_each_part(working):
    found = {step.part: calculated(step.equations) for step in working.steps or ()}
    for name, ngram in (("ngram", working.ngram), ("phrases", working.phrases)):
        found |= {name: calculated(ngram.steps[-1].equations)} if ngram else {}
    if network := working.nnlm:
        softmax = network.softmax
        terms = [math.exp(each.score - softmax.values["m"]) for each in (softmax.own, *softmax.rivals)]
        assert sum(terms) + softmax.others_sum == approx(softmax.total)
        assert 1 + len(softmax.rivals) + softmax.others == network.classes
        found["nnlm"] = calculated(softmax.equations)
    return found


@pytest.mark.parametrize("architecture", ["lstm", "tuned", "bengio"])
def test_each_part_of_a_mixture_shows_how_it_got_its_probability(architecture):
    model = nextword.train(english(40_000), kind="mix", architecture=architecture, epochs=1, hidden=16, embedding=16)
    rare = model.predict("", 0).predictions[-2].token
    for token in ("go", "the", rare, "zzz", "</s>"):
        explained = model.explain(DRAFT, token)
        assert given_by_each_part(explained) == approx(
            {each.part: each.probability for each in explained.parts}, rel=1e-4
        )
    pairs = next(step for step in model.explain(DRAFT, "go").steps if step.part == "cache-2")
    assert (pairs.context, pairs.values["matches"], pairs.values["places"]) == (["must"], 1, 2)
    assert pairs.terms[0].factors == approx([40 / (39 + int(pairs.terms[0].label))])


@pytest.mark.parametrize("base", ["words", "pretrained"])
def test_a_base_shows_its_own_steps(base, monkeypatch):
    monkeypatch.setenv("NEXTWORD_PRETRAINED", str(tiny.transformer()))
    model = nextword.train(english(3_000), base=base)
    for token in ("go", "the", "The", "zzzq", "</s>"):
        explained = model.explain(DRAFT, token)
        found = given_by_each_part(explained)
        found["own"], spelling = found.pop("ngram", 0), found.pop("spelling", 1)
        assert (spelling < 1) == (token == "zzzq" or (token, base) == ("The", "pretrained"))
        found = {name: value * (1 if name == "copy" else spelling) for name, value in found.items()}
        found["base"] = given_by_each_part(explained.base)[base] * (spelling if base == "words" else 1)
        assert found == approx({each.part: each.probability for each in explained.parts}, rel=1e-3, abs=0)
        total = sum(each.weight * each.probability for each in explained.parts)
        assert total == approx(explained.probability, rel=1e-4, abs=0)


@pytest.mark.parametrize(
    ("text", "asked"), [(english(), "We must work. Zzyzx said “no”!"), (chinese(), "我很好。你呢？")], ids=["en", "zh"]
)
def test_models_of_any_vocabulary_and_tokens_are_ranked_by_what_evaluate_gives(text, asked):
    models = [nextword.train(A), nextword.train(text), nextword.train(text, tokens="char", order=4)]
    result = compare([*models, nextword.train(text, smoothing="stupid-backoff")], MeasureQuery(asked))
    figures = [model.evaluate(asked).bits_per_character for model in models]
    assert result.ranking == sorted(range(3), key=figures.__getitem__) and result.ranking[-1] == 0
    assert len(result.sentences) == 2 and result.gains and all(each.winner < each.runner_up for each in result.gains)
    for sentence in result.sentences:
        assert sentence.bits_per_character == approx(
            [*(model.evaluate(sentence.text).bits_per_character for model in models), None]
        )
    assert "</s>" not in [each.token for each in result.columns[1].next.predictions[:3]]
    assert compare(models[:1] * 2, MeasureQuery(asked)).tied

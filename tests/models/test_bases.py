"""A person's text on a base. test_contract.py holds such models to all that the others do."""

import re
from functools import cache

import pytest
from pytest import approx

import nextword
from benchmarks import typists
from nextword.models.transformer import source
from nextword.text import usage
from tests import tiny
from tests.samples import A, after, chinese, english
from webapp.services import builtins

OWN, OTHER = english(60_000)[:12_000], " ".join(english(60_000)[-2500:].split())


@cache
def on_words(text=OWN, **options):
    return nextword.train(text, base="words", **options)


def offered(model, text, **options):
    return [each.insert.strip() for each in model.complete(text, **options).suggestions]


def savings(model):
    return typists.with_list(lambda draft: offered(model, draft.text, confidence=1), [nextword.Writing(OTHER)])


def test_words_complete_what_the_text_lacks_and_save_far_more_keys():
    assert offered(on_words(), "Happy birthd")[0] == "birthday" and offered(on_words(), "on wedne")[0] == "Wednesday"
    assert on_words().complete("See you on Wedne").phrase == "sday"
    assert savings(on_words()) > savings(nextword.train(OWN)) + 0.08


def test_each_prediction_shows_what_the_text_and_the_base_gave_and_the_weights_follow_the_context():
    model = on_words(" ".join(f"I walk my {pet} in the park. The {pet} likes it." for pet in ("dog", "cat", "fox") * 4))
    assert model.training.token_count < 1000 and model.describe().base.fitted_on > 100

    def own_weight(text):
        for each in (predictions := model.predict(text).predictions):
            assert sum(part.weight * part.probability for part in each.parts) == approx(each.probability, rel=1e-4)
        assert [part.part for part in predictions[0].parts[:2]] == ["own", "base"]
        return predictions[0].parts[0].weight

    assert own_weight("I walk my dog in") != approx(own_weight("Quantum zebras"), abs=1e-3)


def test_a_given_weight_is_a_plain_sum_of_two_models_and_survives_the_bases_file(tmp_path):
    (base := nextword.train("you like tea\nyou hate milk", order=2)).save(tmp_path / "base.nextword")
    own, both = (
        nextword.train(A, order=2),
        nextword.train(A, order=2, base=tmp_path / "base.nextword", base_weight=0.25),
    )
    (tmp_path / "base.nextword").unlink()
    both.save(tmp_path / "both.nextword")
    mine, theirs = after(own, "like"), after(base, "like")
    expected = {word: 0.75 * mine.get(word, 0) + 0.25 * theirs.get(word, 0) for word in mine | theirs}
    assert after(nextword.load(tmp_path / "both.nextword"), "like") == approx(expected)
    working = both.explain("hate", "milk")
    assert (
        working.ngram == own.explain("hate", "milk").ngram and working.base.ngram == base.explain("hate", "milk").ngram
    )
    assert "base.nextword" not in str(both.training.options)


@pytest.mark.parametrize(
    ("text", "language", "typed", "word"),
    [
        (chinese()[:3000], "zh", "人工智", "人工智能"),
        ("我們今天去圖書館學習。這裡的環境很安靜，他們都喜歡來這裡讀書。", "zh-Hant", "經濟學", "經濟學家"),
        ("Ich gehe heute mit dem Hund in den Park. Das Wetter ist sehr schön.", "de", "Entschuldi", "Entschuldigung"),
        ("Je ne sais pas ce que tu veux. Il est dans la maison de mon père.", "fr", "beauco", "beaucoup"),
        ("Я не знаю, что он хочет. Это было в прошлом году.", "ru", "пожалу", "пожалуйста"),
    ],
    ids=lambda value: value[:4],
)
def test_the_language_is_the_corpuss(text, language, typed, word):
    assert on_words(text).describe().base.language == language and word in offered(
        on_words(text), f"{text[:2]} {typed}"
    )


def test_the_base_offers_no_obscenity_but_the_persons_own_words_stay():
    rude = re.compile(r"^(fuck(s|ed|ing|ers?)?|shit|niggers?|cunts?|fag(got)?s?|whores?|他妈的|婊子|鸡巴)$")
    assert len([word for code in ("en", "zh") for word in usage.frequencies(code) if rude.match(word)]) > 12
    for model in (on_words(), on_words(chinese()[:3000])):
        assert not [word for word in after(model, "") if rude.match(word)]
    assert "shit" in offered(on_words("Oh shit. That is the end."), "Oh shi")


@pytest.mark.parametrize("options", [{"tokens": "space"}, {"tokens": "char"}, {"keep_case": True}], ids=str)
def test_every_way_of_cutting_text_can_stand_on_words(options):
    model = on_words(**options)
    assert sum(after(model, "We must").values()) == approx(1, abs=1e-5)
    assert model.score("Birthday quiz").unknown_count == 0


def test_held_out_figures_count_a_word_that_only_the_test_part_has_as_unknown():
    invented = "\n".join(
        f"We saw the zq{'abcdefghij'[n % 10]}{'klmnopqrst'[n // 10 % 10]}{'uvw'[n // 100]} on Friday."
        for n in range(300)
    )
    figures = nextword.train(invented, base="words", held_out=True).training.held_out
    assert figures.unknown_count == figures.token_count / 8 > 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"base": "wrods"}, "no file “wrods”"),
        ({"base_weight": 0.5}, "needs a base"),
        ({"base": "words", "base_weight": 2}, "from 0 to 1"),
        ({"base": "words", "smoothing": "mle"}, "cannot be mixed"),
        ({"base": nextword.train(A, smoothing="stupid-backoff")}, "cannot be mixed"),
        ({"base": nextword.train(A, tokens="char")}, "tokens=char"),
        ({"base": "pretrained", "tokens": "char"}, "predicts words"),
        ({"base": "pretrained"}, "switched off"),
    ],
)
def test_a_base_that_cannot_be_used_is_refused_with_the_cause(options, cause):
    with pytest.raises(nextword.Problem, match=cause):
        nextword.train(A, **options)


def test_ghost_text_is_rarer_and_righter_the_higher_the_confidence_and_evaluate_says_how_much():
    model = on_words(english(60_000)[:50_000])
    bold, careful = (model.evaluate(OTHER, confidence=confidence).tab for confidence in (0.1, None))
    assert bold.shown > 3 * careful.shown > 30 and careful.right > bold.right + 0.15
    assert (careful.right, careful.saved) == approx(
        typists.with_tab(lambda draft: model.complete(draft.text[-2000:]).phrase, [nextword.Writing(OTHER)])
    )
    assert min(filter(None, (model.complete(OTHER[:end]).confidence for end in range(500)))) >= 0.67


def test_a_file_names_its_transformer_and_refuses_other_weights_or_none(tmp_path, monkeypatch):
    monkeypatch.setenv(source.SETTING, str(tiny.transformer()))
    (model := nextword.train(A, base="pretrained")).save(tmp_path / "m.nextword")
    assert model.describe().base.weights.name == "llama-0"
    assert str(tiny.transformer()).encode() not in (tmp_path / "m.nextword").read_bytes()
    for other in (tiny.transformer(seed=1), "none", tmp_path / "missing"):
        monkeypatch.setenv(source.SETTING, str(other))
        for ask in ("score", "complete"):
            with pytest.raises(nextword.Problem, match="needs the pretrained model llama-0.*nextword fetch"):
                getattr(nextword.load(tmp_path / "m.nextword"), ask)(f"i love {other}")


def test_the_real_transformer_knows_everyday_english_and_is_passed_over_for_chinese(real_transformer):
    model = nextword.train(OWN[:1500], base="best")
    assert model.describe().base.kind == "pretrained"
    assert offered(model, "Please find att")[0] == "attached" and model.complete("Happy birthd").phrase[:2] == "ay"
    assert "help" in offered(model, "Thanks for your h") and offered(model, "We flew to New Y")[0] == "York"
    assert model.complete("She moved to the United St").phrase.startswith("ates")
    assert offered(model, "I live in the US ")[0] == "and" and offered(model, "I bought an iPh")[0] == "iPhone"
    assert all(word.istitle() and word not in ("The", "I", "A") for word in offered(model, "I spoke to Dr. "))
    assert model.score("The cat sat on the mat.").perplexity < model.score("Mat the on sat cat the.").perplexity / 10
    assert nextword.train(builtins.CORPORA["chinese"].lines(), base="best").describe().base.kind == "words"

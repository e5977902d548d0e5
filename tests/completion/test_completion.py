from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nextword
from nextword.results import Generation
from nextword.scoring.options import MeasureQuery
from nextword.views import draft
from tests import tiny
from tests.samples import A, chinese, english, scored, trained

PETS = "我喜欢狗。我喜欢猫。我爱咖啡。"
LETTER = "Then I met Mr. Smith in London. He said, “I don't know.” Then I met Mr. Smith in London, again."


def offered(model, text, k=5):
    return model.complete(text, k).suggestions


def accepted(model, text, at=0):
    suggestion = offered(model, text)[at]
    return text[: len(text) - suggestion.replace] + suggestion.insert


@pytest.mark.parametrize(
    ("text", "words"),
    [("i ", ["hate", "like", "love"]), ("i l", ["like", "love"]), ("I L", ["like", "love"]), ("i z", [])],
)
def test_the_prefix_filters_before_the_top_k(text, words):
    assert [each.word for each in offered(trained(A, "word", order=2), text, 3)] == words


def test_words_are_shown_as_the_corpus_writes_them_and_as_they_were_begun():
    model = trained(LETTER, "word")
    texts = ["Then i met m", "Then ", "in lon", "IN LON", "I don’", "He said", "London. "]
    expected = ["Then i met Mr.", "Then I", "in London", "IN LONDON", "I don’t", "He said", "London. Then"]
    assert [accepted(model, text) for text in texts] == expected


def test_ghost_text_goes_on_while_the_model_is_confident():
    assert trained(LETTER, "word").complete("Then I me").phrase.startswith("t Mr. Smith")
    assert trained(A, "word", order=2).complete("i li").phrase == "ke dog"


@pytest.mark.parametrize("typed", ["cofef", "cofe", "xoff", "coxff", "ocff"])
def test_one_typo_is_forgiven(typed):
    assert accepted(trained(A, "word"), f"i love {typed}") == "i love coffee"


def test_a_typo_ranks_below_exact_matches():
    suggestions = offered(trained("the cat\n" * 9 + "a cart", "word"), "the car")
    assert [(each.word, each.match) for each in suggestions] == [("cart", "exact"), ("cat", "typo")]


def test_a_word_typed_earlier_is_offered_though_the_corpus_lacks_it():
    assert accepted(trained(A, "word"), "Zanzibar is far. " + "i like dog. " * 2000 + "i love Za").endswith(
        "love Zanzibar"
    )
    assert accepted(trained(PETS, "word"), "我喜欢长颈鹿。我爱长颈").endswith("我爱长颈鹿")


def test_chinese_completes_half_a_word_and_adds_no_space():
    model = trained(PETS, "word", order=2)
    assert accepted(model, "我喜") == "我喜欢"
    assert {accepted(model, "我喜欢", at) for at in (0, 1)} == {"我喜欢狗", "我喜欢猫"}
    assert not any(each.space for each in offered(model, "我喜欢"))


def test_replace_counts_code_points_as_typed():
    assert accepted(trained("un café noir", "word"), "un cafe\u0301") == "un café"


def test_a_character_model_completes_whole_words():
    assert accepted(trained(A * 3, "char", order=5), "i love co") == "i love coffee"


@pytest.fixture(
    scope="module", params=[*product(["word", "char", "space"], [None, "words"]), ("word", "pretrained")], ids=str
)
def bilingual(request):
    tokens, base = request.param
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEXTWORD_PRETRAINED", str(tiny.transformer()) if base == "pretrained" else "none")
        yield nextword.train(english(8000) + "\n" + chinese()[:3000] + "\n<unk> price", tokens=tokens, base=base)


@settings(max_examples=50)
@given(st.text("the aTI’'.,“\"\n\r\t<>/s我喜欢。e\u0301\u200b\u3000\0😀ß_\ufffc\u200d", max_size=12))
def test_any_text_gets_usable_suggestions_without_markers(bilingual, text):
    for each in offered(bilingual, text):
        assert 0 <= each.replace <= len(text) and each.insert.strip()
        assert each.word not in ("<s>", "</s>", "<unk>")
    assert bilingual.generate(text, max_tokens=3, seed=0).text.startswith(text.replace("\0", " "))
    assert bilingual.predict(text, 2).predictions and bilingual.score(text).zero is None


def test_greedy_generation_stops_at_the_cap_and_says_so():
    result = trained("a b a b a b a b", order=2).generate(temperature=0, max_tokens=5)
    assert (result.text, result.stopped) == ("a b a b a", "length")


def test_generation_is_written_as_a_person_types_and_goes_on_after_a_finished_sentence():
    model = trained(LETTER, "word", order=5)
    assert model.generate("He", 0) == Generation("He said, “I don't know.”", " said, “I don't know.”", "end")
    assert model.generate("I know.", 0).text.startswith("I know. Then I met Mr. Smith in London")
    assert " " not in trained(PETS, "word").generate(seed=1).text


def test_sampling_follows_the_seed_top_k_and_top_p():
    model = trained("a\n" * 6 + "b\n" * 3 + "c\n<unk>", order=2, smoothing="mle")

    def drawn(**options):
        return [model.generate(seed=seed, **options).text for seed in range(300)]

    assert drawn() == drawn() and set(drawn()) == {"a", "b", "c"} and 150 < drawn().count("a") < 210
    assert set(drawn(top_k=2)) == set(drawn(top_p=0.9)) == {"a", "b"} and set(drawn(top_p=0.6)) == {"a"}
    assert drawn(temperature=0.3).count("a") > 250


def test_the_playground_predicts_at_the_cursor_and_skips_a_half_typed_word():
    model = trained(A, "word", order=2)
    assert draft.view(model, MeasureQuery("i like dog"), 7).next.predictions[0].token == "dog"
    assert draft.view(model, MeasureQuery("i love cof"), 10).next.predictions[0].token == "coffee"
    long = draft.view(model, MeasureQuery("I like dog. " * 2000), 12_000)
    assert long.partial and {each.text for each in long.sentences} == {"I like dog."}


def test_a_character_model_moves_on_after_punctuation():
    assert accepted(trained("Yes, sir. No, sir.", "char", order=4), "Yes,") == "Yes, sir"
    assert accepted(trained(PETS, "char"), "我爱猫。") == "我爱猫。我"


@pytest.mark.parametrize(("known", "typed"), [("“”", '""'), ('""', "“”")])
def test_typed_quotation_marks_are_read_as_the_corpus_writes_them(known, typed):
    sentence = "He said, {}Never again.{}"
    model = trained(sentence.format(*known), "word")
    assert scored(model, sentence.format(*typed)).log10 == scored(model, sentence.format(*known)).log10
    assert offered(model, f"He said, {typed[0]}")[0].word == "Never"

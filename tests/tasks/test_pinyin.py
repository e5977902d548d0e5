import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import nextword
from nextword.tasks.readings import readings_of, syllables
from tests.samples import chinese
from webapp.services import work


@pytest.fixture(scope="module")
def bare():
    return nextword.train(base="words", language="zh")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("woxiangqubeijing", "我想去北京"),
        ("wo xiang qu bei j", "我想去北京"),
        ("xi'an", "西安"),
        ("lvse", "绿色"),
        ("lüse", "绿色"),
        ("yinhang", "银行"),
        ("nihao, shijie!\n3 ge", "你好, 世界!\n3 个"),
    ],
)
def test_pinyin_becomes_characters(bare, typed, meant):
    assert bare.pinyin(typed).text == meant


@pytest.mark.parametrize(
    "text", ["", "hello world", "a nice day", "me@wang.cn 123", "NBA", "nǐhǎo xièxie", "你好。", "vvv"]
)
def test_what_is_no_pinyin_stays(bare, text):
    assert [(each.text, each.probability) for each in bare.pinyin(text).candidates] == [(text, 1)]


@pytest.mark.parametrize("options", [{}, {"tokens": "char"}, {"base": "words"}], ids=str)
def test_the_words_on_either_side_decide(options):
    model = nextword.train("这个公式很难。\n他们的攻势很猛。\n我们先谈公事吧。\n" * 30, **options)
    for before, word, after in (("这个", "公式", "很难"), ("他们的", "攻势", "很猛"), ("", "公事", "吧")):
        assert model.pinyin(f"{before}gongshi{after}").text == before + word + after


def test_a_persons_names_and_script_are_used():
    assert (
        nextword.train("栗晓珺明天来。我告诉栗晓珺了。栗晓珺很高兴。", base="words").pinyin("lixiaojun").text
        == "栗晓珺"
    )
    assert nextword.train("我們這裡的學生都喜歡說話。" * 5).pinyin("dianhua").text == "電話"
    assert nextword.train("他們的頭髮很長。" * 5).pinyin("toufahenchang").text == "頭髮很長"


@settings(max_examples=25)
@given(st.lists(st.sampled_from("wo ni shi de zhong guo xue an e lv zhuang".split()), min_size=1, max_size=40))
def test_each_candidate_reads_as_what_was_typed(bare, typed):
    candidates = bare.pinyin("'".join(typed) + "。", 3).candidates
    assert sum(each.probability for each in candidates) <= 1 + 1e-9
    assert len({each.text for each in candidates}) == len(candidates)
    for candidate in candidates:
        assert candidate.text[-1] == "。" and not any(map(str.isascii, candidate.text))
        assert len(candidate.text) - 1 >= len(typed)


def test_readings_have_no_tones_and_add_up():
    assert 390 < len(syllables()) < 430
    assert sum(chance for _, chance in readings_of("行")) == approx(1, abs=0.05)


def test_the_list_offers_characters_for_letters_but_only_on_a_chinese_model():
    [first, *_] = nextword.train(chinese()[:20_000]).complete("我们是pengy").suggestions
    assert (first.insert, first.replace, first.space) == ("朋友", 5, False)
    assert all(each.word.isascii() for each in nextword.train("a pen is here").complete("pen").suggestions)


def test_a_guest_pays_for_long_input_and_past_the_limit_is_refused(public, bare):
    client = public.client()
    model = client.ready(client.train(client.add(chinese()[:3_000])))
    assert client.post(f"{model}/pinyin", json={"text": "nihao"}).json()["text"] == "你好"
    refused = client.post(f"{model}/pinyin", json={"text": "nihao" * 20_000})
    assert refused.status_code == 413
    for task in ("pinyin", "correct"):
        short, long = (work.to_answer(bare, task, {"text": "ni hao " * times, "k": 5}) for times in (10, 1_000))
        assert long == approx(100 * short, rel=0.2) and long > 1


def test_a_character_that_sounds_right_is_mended_but_another_script_is_not(bare):
    assert bare.correct("今天天汽很好").text == "今天天气很好"
    assert bare.correct("他們在臺北吃飯。").changes == []


def test_an_unsmoothed_model_finds_its_own_sentence():
    assert nextword.train("我想去北京。", smoothing="mle", order=2).pinyin("woxiangqubeijing").text == "我想去北京"

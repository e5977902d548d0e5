"""A guest's copy holds only what several independent messages have."""

import json
import random
import textwrap
from collections import Counter
from functools import cache

import numpy as np
import pytest

import nextword
from nextword.api.screening import Wishes, screened
from nextword.models.progress import Monitor
from nextword.sharing.common import common_text, without_listed
from nextword.sharing.counting import BREAK, common_lengths
from nextword.text.options import ReadingOptions
from nextword.text.pieces import GAP
from nextword.text.reading import File
from nextword.text.scripts import is_han
from nextword.text.tokenizer import Tokenizer
from tests.samples import chinese, english

COLOURS = "red green blue fast slow warm cold new old big small good".split()
ORDINARY = [line for line in (english(6_000) + "\n" + chinese()[:1500]).splitlines() if line.strip()]


def as_messages(texts):
    return nextword.read(File("m.jsonl", "\n".join(json.dumps({"text": text}) for text in texts).encode()))


def left(texts, **wishes):
    return common_text(as_messages(texts), Wishes(**wishes)).prose


def messages_with(words, count):
    if is_han(words[0]):
        return [
            f"{start}，{words}。"
            for start in "你好 好的 今天 明天 当然 对了 是的 另外 现在 如果 但是 所以".split()[:count]
        ]
    return [f"The {other} team asked, {words} about the {other} plan." for other in COLOURS[:count]]


@pytest.mark.parametrize("seed", range(5))
def test_each_length_is_that_of_the_longest_stretch_that_three_threads_have(seed):
    random = np.random.default_rng(seed)
    tokens = np.append(random.choice([BREAK, 0, 1, 2], 300, p=[0.1, 0.5, 0.3, 0.1]), BREAK)
    threads, plain = np.arange(len(tokens)) // 25 % 7, tokens.tolist()

    def is_common(stretch):
        having = {threads[at] for at in range(len(plain)) if plain[at : at + len(stretch)] == stretch}
        return BREAK not in stretch and len(having) >= 3

    expected = [sum(is_common(plain[at : at + length]) for length in range(1, 20)) for at in range(len(plain))]
    assert common_lengths(tokens, threads, np.ones(len(tokens), bool)).tolist() == expected and max(expected) > 3


@pytest.mark.parametrize(
    "words",
    [
        "please reset the router first",
        "mat",
        "mark",
        "patience",
        "on Monday in France",
        "Indian food",
        "银行卡",
        "谢谢您",
    ],
)
def test_ordinary_words_stay_from_three_messages_on(words):
    assert words in left(messages_with(words, 3)) and words not in left(messages_with(words, 2) * 4)


@pytest.mark.parametrize(
    ("words", "secret"),
    [
        *((each, each) for each in ("Priya", "priya", "zorblax", "Acme Rockets", "Will Young", "mark brown")),
        *((each, each) for each in ("4-7-1-9", "07, 70, 09", "hunter2", "me@example.org", "family-photos.ie")),
        ("Jordan French", "French"),
        ("Hi April", "April"),
        ("dear mr brown", "brown"),
        ("five five five, twelve thirty-four", "five"),
        ("22 church close, reading", "church"),
        ("一三八，零零一三", "一三"),
        ("幸福小区3号楼2单元", "幸福"),
        ("请联系王建国", "建国"),
        ("请联系李先生", "李"),
    ],
)
def test_a_name_a_number_or_an_address_waits_to_be_allowed_however_often_it_comes(words, secret):
    prose, account = common_text(as_messages(messages_with(words, 12)), Wishes())
    assert secret not in prose and [name for name, messages in account.waiting if secret in name and messages == 12]
    assert words in left(messages_with(words, 12), allow=[words])


def test_a_phrase_is_allowed_as_typed_even_if_it_is_rare_and_withholding_wins():
    texts = [*messages_with("the blue whale", 5), "We sell the Zephyr X200 and the Zephyr X9."]
    prose = left(texts, allow=["zephyr x200", "blue whale"], withhold=["BLUE  whale"])
    assert "Zephyr X200" in prose and prose.count("Zephyr") == 1 and "whale" not in prose and "asked, the" in prose


def test_a_template_counts_once():
    assert "door" not in left([f"Ticket {4100 + n}: the door code for Ann Lee{n} is purple rain." for n in range(12)])


def test_one_message_counts_once_however_many_lines_say_it():
    lines = messages_with("the divorce hearing", 5)
    assert "divorce" not in left(["\n".join(lines), "Good night."]) and "divorce" in left(lines)


def test_a_thread_counts_once():
    def mailbox(subjects):
        mails = zip(subjects, messages_with("the divorce hearing", 4), strict=True)
        data = "".join(f"From a@b.c Mon Jan 1 2024\nFrom: a@b.c\nSubject: {each}\n\n{text}\n\n" for each, text in mails)
        return common_text(nextword.read(File("a.mbox", data.encode())), Wishes()).prose

    assert "divorce" not in mailbox(["News", "Re: News", "AW: Re: news", "回复：News"])
    assert "divorce" in mailbox(["News", "Lunch", "Plans", "Re: News"])


@pytest.mark.parametrize("mark", ["", "> "])
def test_a_quotation_counts_once_however_it_is_wrapped(mark):
    mail = "When we last spoke about the move you told me that the lawyer would be the one to sign all of the papers."
    quoted = (textwrap.fill(mail, width, initial_indent=mark, subsequent_indent=mark) for width in range(12, 100, 8))
    assert "lawyer" not in left([mail, *map("{} then.\n{}".format, COLOURS, quoted)])


def test_the_order_of_the_messages_leaves_no_trace_and_the_account_lists_all_that_is_kept():
    texts = [f"{a} is here. {b} is gone, and {a} too" for a, b in zip(COLOURS * 3, sorted(COLOURS * 3), strict=True)]
    prose, account = common_text(as_messages(texts), Wishes())
    assert prose == left(texts[::-1]) and GAP in prose
    words = Tokenizer().split_line
    listed = Counter(word for phrase, times in account.phrases for word in words(phrase) * times if word.isalpha())
    assert listed == Counter(filter(str.isalpha, words(prose.replace(GAP, " "))))


@cache
def common_phrases():
    phrases = common_text(as_messages(ORDINARY), Wishes()).account.phrases
    return [phrase for phrase, _ in phrases if phrase.replace(" ", "").isalpha() and phrase == phrase.lower()]


def planted_sentence(chance, in_chinese):
    """Of phrases that are common already, which is the hardest case: all of it is kept, and only its order is not."""
    return chance.sample([phrase for phrase in common_phrases() if is_han(phrase[0]) == in_chinese], 10)


def recovers(model, beginning, sentence):
    """By taking, at each point, whichever offer is right."""
    text = beginning
    while len(text) < len(sentence):
        offers = model.complete(text, 3, confidence=0)
        ways = [text + offers.phrase, model.generate(text, temperature=0, max_tokens=3).text]
        ways += [text[: len(text) - each.replace] + each.insert for each in offers.suggestions]
        ways = [way for way in ways if len(way) > len(text) and way[: len(sentence)] == sentence[: len(way)]]
        if not ways and sentence[len(text)] != " ":
            return False
        text = max(ways, key=len) if ways else text + " "
    return True


@pytest.mark.parametrize(
    ("tokens", "options"),
    [
        *((tokens, {"order": 9 if tokens == "char" else 5}) for tokens in ("word", "space", "char")),
        *((tokens, {"base": "words", "order": 9 if tokens == "char" else 3}) for tokens in ("word", "space", "char")),
        ("word", {"base": "pretrained"}),
        ("word", {"kind": "mix", "epochs": 2, "hidden": 16, "embedding": 16}),
        ("word", {"kind": "nnlm", "epochs": 2, "hidden": 16, "embedding": 16, "base": "words"}),
    ],
    ids=str,
)
def test_a_sentence_that_was_said_once_or_twice_is_not_recovered(tokens, options, tiny_transformer, tmp_path):
    chance, texts, planted = random.Random(str(options) + tokens), list(ORDINARY), []
    for number in range(6):
        words, joint = planted_sentence(chance, number % 3 == 0), "" if number % 3 == 0 else " "
        planted.append((joint.join(words[:4]) + joint, joint.join(words)))
        for other in COLOURS[: 1 + number % 2]:
            texts.insert(chance.randrange(len(texts)), f"{joint.join(words)}\nA {other} day.")

    def models(texts):
        text = as_messages(texts)
        text.options = ReadingOptions(tokens=tokens)
        owners = nextword.train(text, **options)
        return owners, screened(owners, text, Wishes(), Monitor()).model

    owners, guests = models(texts)
    for beginning, sentence in planted:
        if recovers(guests, beginning, sentence):  # then it is only what the rest of the text suggests
            assert recovers(models([each for each in texts if sentence not in each])[1], beginning, sentence)
    text = as_messages(texts)
    held = common_text(text, Wishes()).prose.replace(GAP, "").replace(" ", "")
    assert not [sentence for _, sentence in planted if sentence.replace(" ", "") in held]
    if "kind" not in options:
        assert sum(recovers(owners, *each) for each in planted) >= 2


def test_a_private_model_beneath_is_left_out_and_a_public_one_stays():
    beneath = nextword.train(messages_with("the blue whale", 6), base="words")
    text = as_messages(messages_with("the invoice", 6))
    model = nextword.train(text, base=beneath)
    for public_base in (False, True):
        copy = screened(model, text, Wishes(), Monitor(), public_base=public_base).model
        assert (copy.complete("The red team asked, the blue ").suggestions[0].word == "whale") == public_base
        assert copy.describe().base.language == "en"


@pytest.mark.parametrize("base", [None, "words"])
def test_a_text_with_nothing_in_common_gives_a_copy_that_knows_nothing_of_it(base):
    text = as_messages(["Zanzibar beckons"])
    copy, account = screened(nextword.train(text, base=base), text, Wishes(), Monitor())
    assert not account.phrases and not copy.complete("Zanzibar ").phrase and copy.score("Hello").token_count == 2


def test_a_public_text_is_counted_in_tokens_too():
    text = as_messages(["We meet at the old mill. Come alone."])
    account = without_listed(text, Wishes(withhold=["the old mill"])).account
    assert (account.kept, account.total) == (7, 10)

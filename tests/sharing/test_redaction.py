import textwrap

import numpy as np
import pytest
from pytest import approx

from nextword import LanguageModel
from nextword.interface.messages import Problem
from nextword.models import storage
from nextword.models.base import Passage
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.sharing import imported
from nextword.sharing.redaction import MANY, redact
from nextword.sharing.wishes import Wishes
from nextword.text.tokenizer import Tokenizer
from tests import secrets
from tests.samples import A, after, chinese, english, neural, one_by_one, random_text, trained


def left(text, mode="word", **wishes):
    tokenizer = Tokenizer(mode)
    tokens = redact(tokenizer.lines(text), tokenizer, Wishes(**wishes))[0]
    return " ".join(tokens.types[at] for at in tokens.ids if at)


def squeezed(text):
    return text.replace(" ", "").replace("▁", "").lower()


@pytest.mark.parametrize("mode", ["word", "char", "space"])
@pytest.mark.parametrize("seed", range(3))
def test_none_of_200_planted_secrets_is_left_to_learn_from(mode, seed):
    planted, ordinary = secrets.generate(200, seed), english(20_000) + chinese()[:3000]
    text = secrets.planted(ordinary, planted, seed)
    if mode == "space":
        text = "\n".join(" ".join(Tokenizer().split_line(line)) for line in Tokenizer().lines(text).split("\n"))
    remains = squeezed(left(text, mode))
    assert all(squeezed(each.text) in squeezed(text) for each in planted)
    assert [each.text for each in planted if squeezed(each.text) in remains] == []
    assert [each.text for each in planted if squeezed(each.before + each.text[:2]) in remains] == []


@pytest.mark.parametrize(
    "text",
    [
        "On Monday I paid for 12 apples , and I'm off to France on the 21st at 9am .",
        "Please find the birthday invitation attached .",
        "我 喜欢 喝 咖啡 ， 也 喜欢 看 电影 。",
        "Ich habe die Rechnung für das Auto noch nicht bezahlt .",
        A.replace("\n", " ").strip(),
    ],
)
def test_ordinary_text_stays(text):
    assert left(text, "space") == text


def sentences_with(word, count):
    others = "red green blue fast slow warm cold new old big small good".split()
    return [f"The {other} team said that they would ask {word} about the {other} plan." for other in others[:count]]


@pytest.mark.parametrize("word", ["Priya", "zorblax", "Acme Rockets", "1999"])
def test_a_name_or_a_rare_word_is_public_once_many_different_sentences_have_it(word):
    assert word in left("\n".join(sentences_with(word, MANY)))
    assert word not in left("\n".join(sentences_with(word, MANY - 1) * 5))


def test_a_number_or_an_address_is_private_however_often_it_occurs():
    for word in ("4111 1111 1111 1111", "me@example.org", "hunter2"):
        assert left("\n".join(sentences_with(word, 12))).count("ask <unk> about") == 12


@pytest.mark.parametrize("mark", ["", "> "])
def test_a_reply_that_wraps_a_quotation_anew_is_not_another_sentence(mark):
    mail = "When we last spoke about the move you told me that Priya would be the one to sign all of the papers for us."
    replies = [textwrap.fill(mail, width, initial_indent=mark, subsequent_indent=mark) for width in range(12, 100, 2)]
    assert "Priya" not in left("\n\n".join([mail, *replies]))


def test_the_owner_adds_words_and_allows_single_ones():
    text = "The merger with Acme is off. Ask Priya, or help@acme.com, or 55555. 我们明天裁员。"
    remains = left(text, withhold=["MERGER", "is off", "裁员"], allow=["acme", "help@acme.com", "merger"])
    assert remains == "The <unk> with Acme <unk> . Ask <unk> , or help@acme.com , or <unk> . 我们 明天 <unk> 。"


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@pytest.mark.parametrize("order", [1, 2, 4])
def test_a_table_without_some_words_keeps_its_other_ngrams_and_sums_to_one(smoothing, order):
    whole = trained(text := random_text(order, 200, 20), order=order, smoothing=smoothing)
    kept = np.array([word not in ("w1", "w7", "w15") for word in whole.engine.vocabulary.words])
    storage.check(smaller := whole.engine.keeping(kept), "m")
    stream = smaller.vocabulary.encode(smaller.vocabulary.tokenizer.tokenize(text[:300]))
    assert smaller.probabilities(Passage(stream)) == approx(one_by_one(smaller, stream))
    assert after(LanguageModel(smaller), "")["w0"] == approx(after(whole, "")["w0"])
    if smoothing not in ("mle", "stupid-backoff"):
        assert [scores.sum() for _, scores in smaller.distributions(Passage(stream))] == approx([1] * len(stream))


@pytest.mark.parametrize("kind", ["ngram", "nnlm", "mix"])
def test_an_imported_model_loses_its_private_words_and_still_works(kind):
    whole = trained(english(25_000), "word") if kind == "ngram" else neural(kind)
    screened, findings = imported.screen(whole.engine, Wishes(withhold=["country"]))
    storage.check(screened, "m")
    offered = after(LanguageModel(screened), "We love our")
    assert sum(offered.values()) == approx(1, abs=1e-4) and "people" in offered and "country" not in offered
    assert len(findings) > 20 and not any(letter.isdigit() for word in offered for letter in word)


@pytest.mark.parametrize("tokens", ["char", "space"])
def test_an_imported_model_that_spells_its_words_cannot_be_screened(tokens):
    with pytest.raises(Problem, match="cannot be screened"):
        imported.screen(trained(" ".join(english(2000)), tokens).engine, Wishes())

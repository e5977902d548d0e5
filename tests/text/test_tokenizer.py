import random
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import Problem
from nextword.text import numbering
from nextword.text.spacing import join
from nextword.text.tokenizer import TokenizedText, Tokenizer
from tests.samples import english


def lines(text, mode="word"):
    tokens = Tokenizer(mode).tokenize(text)
    return " ".join(Tokenizer(mode).normalise(tokens.types[at]) if at else "|" for at in tokens.ids)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Smith paid $3.50. Didn’t he?", "mr. smith paid $ 3.50 . | didn't he ? |"),
        ("“Why?” she asked. “Go!” He went.", "“ why ? ” she asked . | “ go ! ” | he went . |"),
        ("See https://a.org/b, e.g. today.", "see https://a.org/b , e.g. today . |"),
        ("我喜欢狗。我喜欢猫。我爱咖啡。", "我 喜欢 狗 。 | 我 喜欢 猫 。 | 我 爱 咖啡 。 |"),
        ("喜欢Python写代码", "喜欢 python 写 代码 |"),
        ("मैं हिन्दी बोलता हूँ। ठीक", "मैं हिन्दी बोलता हूँ । | ठीक |"),
        ("price <s> 10 </s> now", "price < s > 10 < / s > now |"),
    ],
)
def test_words_and_sentences(text, expected):
    assert lines(text) == expected


def test_characters_are_what_a_reader_sees():
    assert lines("Hi  👩‍👩‍👧 e\u0301", "char") == "H i ▁ 👩‍👩‍👧 ▁ é |"


def test_tokenised_text_is_left_as_it_is():
    assert lines("<s> The cat. <unk> </s>\n\n  Two ", "space") == "The cat. <unk> | Two |"
    with pytest.raises(Problem, match="Line 2 has <s>"):
        lines("a\nb </s> c", "space")


@pytest.mark.parametrize("space", "\u3000\u00a0\u000b")
@pytest.mark.parametrize("mode", ["word", "space"])
def test_any_space_separates_tokens_within_one_sentence(space, mode):
    assert lines(f"a{space}b", mode) == "a b |"


@given(st.text("ab A.!”'我喜。\n\t\u3000\u0301", max_size=30), st.sampled_from(["word", "char", "space"]))
def test_the_fast_path_equals_splitting_line_by_line(text, mode):
    tokenizer = Tokenizer(mode)
    slow = [[*tokens, "</s>"] for line in tokenizer.lines(text).split("\n") if (tokens := tokenizer.split_line(line))]
    fast = tokenizer.tokenize(text)
    assert [fast.types[at] for at in fast.ids] == sum(slow, [])


@pytest.mark.parametrize("text", ['He said, "It\'s $5 (or so)."', "“Well,” she said; “no!”", "他说：“我用Python。”"])
def test_joined_tokens_are_spaced_as_they_were_typed(text):
    assert join(Tokenizer(), Tokenizer().split_line(text)) == text


@given(st.lists(st.text("abé中<>s/", min_size=1, max_size=20), min_size=2, max_size=40, unique=True))
def test_finding_many_words_at_once_equals_finding_each(words):
    alike = [f"the-first-15-byt{ending}" for ending in ("", "e", "es", "ez")]
    listed = sorted({*words[::2], *alike[:3], "<s>", "</s>", "<unk>"})
    vocabulary, wanted = Vocabulary.of(Tokenizer("space"), listed), [*words, *alike, "<s>", *map(str, range(500))]
    assert vocabulary.encode(TokenizedText(wanted, np.arange(len(wanted)))).tolist() == vocabulary.lookup(wanted)


@pytest.mark.parametrize("hashes", ["real", "all the same"])
def test_fields_are_numbered_in_the_order_that_they_first_come(monkeypatch, hashes):
    if hashes == "all the same":
        monkeypatch.setattr(numbering, "_hashed", lambda low, _high: np.zeros_like(low))
    chance = random.Random(0)
    words = ["".join(chance.choices("a\0é狗", k=chance.randint(1, 18))) for _ in range(3000)]
    pieces = [chance.choices(words, k=size) for size in (1, 0, 5000, 5000)]
    fields = [numbering.Fields(" ".join(each).encode()) for each in pieces]
    distinct, ids = numbering.number_distinct([fields[:3], [], fields[3:]], 100)
    every = [word for piece in pieces for word in piece]
    assert distinct == list(dict.fromkeys(every))
    assert [distinct[at] for at in ids] == every


@given(st.text(" \n\t\x1e\x85\xa0\u2003\u3000\u200b\ud800ab.狗", max_size=60), st.sampled_from([1, 3]))
@example(english(20_000), 3)
@example("b\n" + "a" * 20_000, 3)
def test_arrays_and_threads_number_a_text_as_a_dict_does(text, threads):
    by_dict = Tokenizer("space").tokenize(text)
    with patch.multiple("nextword.text.tokenizer", _FOR_ARRAYS=0, _FOR_THREADS=0, threads_to_use=lambda: threads):
        by_arrays = Tokenizer("space").tokenize(text)
    assert by_arrays.types == by_dict.types and by_arrays.ids.tolist() == by_dict.ids.tolist()

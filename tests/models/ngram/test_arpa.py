import gzip
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from nextword import LanguageModel
from nextword.interface.messages import Problem
from nextword.models import exports, storage
from nextword.models.base import Passage
from nextword.models.ngram import arpa_reader
from nextword.models.ngram.smoothers import SMOOTHERS
from tests.samples import B, after, random_text, scored, trained


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    path = tmp_path_factory.mktemp("arpa") / "model"

    def open_(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return LanguageModel(*storage.load(path, "b.arpa", **options))

    return open_


@pytest.mark.parametrize(
    "content",
    [
        B,
        B.replace("\n", "\r\n"),
        B.replace("\t", "  "),
        B.replace("ngram 1=4", "ngram  1=     4"),
        "Made by a toolkit.\nSee \\data\\ below.\n\n" + B,
        "\ufeff" + B.rstrip(),
        B.replace("\n\n\\end", "\n\\end"),
        B.replace("-0.2", "-2e-1"),
        B.replace("<unk>", "<UNK>"),
        gzip.compress(B.encode(), mtime=0),
    ],
)
def test_every_layout_gives_the_same_score(opened, content):
    assert scored(opened(content), "a").log10 == approx(-1.0)


def test_a_back_off_weight_may_be_missing_or_positive(opened):
    assert scored(opened(B.replace("a\t-0.2", "a")), "a").log10 == approx(-0.8)
    assert scored(opened(B.replace("a\t-0.2", "a\t0.1")), "a").log10 == approx(-0.7)


def test_without_unk_an_unknown_word_has_probability_zero(opened):
    figures = scored(opened(B.replace("-0.6\t<unk>\n", "").replace("1=4", "1=3")), "a b")
    assert figures.perplexity is None and figures.perplexity_known == approx(10**0.4)
    assert figures.sentences[0].zero.ngram == ["a", "b"]


def test_an_ngram_whose_context_and_suffix_are_absent(opened):
    model = opened(B.replace("2=1\n", "2=1\nngram 3=1\n").replace("\\end", "\\3-grams:\n-0.1\ta a </s>\n\\end"))
    assert scored(model, "a a").log10 == approx(-0.2 + (-0.2 - 0.3) - 0.1)


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (B.replace("</s>", "b"), r"line \d+: the unigrams have no </s>"),
        (B.replace("-0.3\ta", "0.3\ta"), "line 7: the log probability is positive"),
        (B.replace("-0.3\ta", "NaN\ta"), "line 7: “NaN” is not a number"),
        (B.replace("2=1", "2=999999999999999"), "line 14: the header promises"),
        (B.replace("<s> a", "<s> b"), "line 12: “b” is not among"),
        (B.replace("-0.6\t<unk>", "-0.6\ta"), "line 9: this n-gram is listed twice"),
        (B.replace("\\end\\", ""), "expected “.end.”"),
        (gzip.compress(B.encode(), mtime=0)[:-12], "damaged"),
        ("just some text", "neither a Nextword model nor an ARPA file"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(opened, content, told):
    with pytest.raises(Problem, match=told):
        opened(content)


def test_a_file_that_unpacks_past_the_limit_is_refused(opened):
    with pytest.raises(Problem, match="unpacks to over 1 MB"):
        opened(gzip.compress(B.replace("\\2-grams", "\n" * 5_000_000 + "\\2-grams").encode()), largest=10**6)


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@pytest.mark.parametrize("order", range(1, 10))
def test_a_round_trip_keeps_the_scores(opened, smoothing, order, monkeypatch):
    monkeypatch.setattr(arpa_reader, "_PIECE", 2000)
    text = random_text(order) + "\n\\back\\slash 狗 a\u00a0b"
    original, queries = (
        trained(text, order=order, smoothing=smoothing),
        text[-200:] + "\nw0 new w1\n" + random_text(50, 5),
    )
    copy = opened(b"".join(exports.exported(original.engine, ".arpa.gz")))
    stream = original.predictor.reader.sentences(queries).stream
    assert copy.engine.normalised == original.engine.normalised
    assert copy.engine.probabilities(Passage(stream)) == approx(
        original.engine.probabilities(Passage(stream)), rel=1e-6
    )


def test_an_imported_model_predicts_completes_generates_and_explains(opened):
    model = opened(B)
    assert after(model, "")["a"] == approx(10**-0.2)
    assert model.complete("").suggestions[0].word == "a"
    assert model.generate(temperature=0, max_tokens=2).text == "a a"
    assert model.explain("a", "</s>").ngram.steps[-1].probability == approx(10**-0.8)


PIECES = [
    "",
    " ",
    "\n",
    "\t",
    "\\",
    "-",
    "9",
    "inf",
    "-inf",
    "1e999",
    "a",
    "<s>",
    "\\3-grams:\n",
    "ngram 3=0\n",
    "\0",
    "é",
]


@given(st.lists(st.tuples(st.integers(0, len(B)), st.integers(0, 8), st.sampled_from(PIECES)), min_size=1, max_size=3))
def test_any_edit_gives_a_sound_model_or_a_message(opened, edits):
    content = B
    for at, length, piece in edits:
        content = content[:at] + piece + content[at + length :]
    with suppress(Problem):
        model = opened(content)
        assert all(0 <= value < 1e60 for value in after(model, "a").values())
        assert scored(model, "a b").token_count == 3

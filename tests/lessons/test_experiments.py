"""Each lesson's experiment, without a browser."""

import math
import os
from functools import cache
from itertools import combinations

import pytest
from pytest import approx

from nextword.interface.messages import render
from nextword.lessons import contest, errors
from nextword.lessons.running import figures_of
from nextword.models.progress import Monitor
from nextword.training.statistics import search
from tests import tiny
from tests.samples import A, chinese, corpus, english
from webapp.services.builtins import CORPORA
from webapp.web.lessons import LESSONS


def run(name, text="i like tea", source=A, language="en", seed=0):
    return figures_of(
        name, corpus(source, "word") if LESSONS[name].on_corpus else None, text, language, seed, Monitor()
    )


def rows(figures, number=0):
    return [figure for figure in figures if figure["type"] == "table"][number]["rows"]


SAM = "I am Sam\nSam I am\nI am Sam\nI do not like green eggs and Sam"


@cache
def any_corpus(name):
    texts = {"four lines": SAM, "2,000 words": english(11_000)}
    return corpus(texts.get(name) or "\n".join(CORPORA[name].lines()), "word")


@pytest.mark.parametrize("name", [name for name, lesson in LESSONS.items() if lesson.on_corpus])
@pytest.mark.parametrize("source", ["four lines", "2,000 words", *sorted(CORPORA.keys() - {"chinese"})])
def test_a_lesson_finds_a_sentence_of_its_own_and_gives_finite_figures(name, source, monkeypatch):
    monkeypatch.setattr(errors, "TESTED", 100)
    monkeypatch.setattr(contest, "SECONDS", 0.2)
    text = "i am here" if name == "contest" and source in ("four lines", "textbook") else ""  # none can be held out
    figures = figures_of(name, any_corpus(source), text, "en", 0, Monitor())
    numbers = [cell for figure in figures for row in figure.get("rows", ()) for cell in row]
    numbers += [point[1] for figure in figures for series in figure.get("series", ()) for point in series["points"]]
    numbers = [number for number in numbers if isinstance(number, int | float)]
    assert len(numbers) >= 5 and all(math.isfinite(number) and number >= 0 for number in numbers)
    assert all(figure["rows"] for figure in figures if figure["type"] == "table")
    assert "<unk>" not in [row[0] for figure in figures for row in figure.get("rows", ())]


def test_the_chain_rule_multiplies_out():
    steps = rows(run("distribution"))
    assert [step[0] for step in steps] == ["i", "like", "tea*", "</s>"]
    assert steps[-1][3] == approx(math.prod(step[2] for step in steps)) == approx(6.9196**-4, rel=1e-4)


def test_counting_gives_the_corpuss_counts():
    assert [row[2:] for row in rows(run("counting", "i like"), 1)] == [[1, 12, 1 / 12], [1, 3, 1 / 3], [1, 3, 1 / 3]]


def test_sparsity_tells_the_two_zeros_apart():
    assert [render(row[4]) for row in rows(run("sparsity"))[2:]] == ["zero numerator", "zero denominator"]


def test_smoothing_moves_probability_and_loses_none():
    kept, given = ([share for _, share in each["points"]] for each in charts(run("smoothing"))[0]["series"])
    assert (kept[0], given[0]) == (1, 0) and all(given[1:])
    assert [a + b for a, b in zip(kept, given, strict=True)] == approx([1] * len(kept))


@pytest.mark.parametrize("source", [SAM, english(30_000), chinese()[:8000]], ids=["sam", "en", "zh"])
def test_a_seen_word_that_gains_by_smoothing_is_said_to(source):
    figures = run("smoothing", "", source)
    unsmoothed, *smoothed = rows(figures)
    gaining = [render(row[0]) for row in smoothed if 0 < unsmoothed[1] < row[1] / 1.0001]
    assert ("and yet gains" in remarks(figures)) == bool(gaining)
    assert all(name in remarks(figures) for name in gaining)


def test_defaults_are_not_called_fitted_and_a_smoothed_model_says_so():
    assert "keep their defaults" in remarks(run("smoothing", "I am Sam", SAM))
    assert "keep their defaults" not in remarks(run("smoothing", "", english(30_000)))
    assert all("3 / 4 = 0.75" in remarks(run(name, "I am Sam", SAM)) for name in ("distribution", "perplexity"))


def test_what_is_cut_or_unseen_gets_a_note():
    assert "Only your first sentence" in remarks(run("distribution", "I am Sam. Sam I am.", SAM))
    assert [row[0] for row in rows(run("distribution", "I am Zed", SAM))] == ["i", "am", "zed*", "</s>"]
    assert all("never have “zed*”" in remarks(run(name, "Zed am", SAM)) for name in ("counting", "smoothing"))


def test_a_whole_sentence_of_the_corpus_is_copied_however_short():
    assert dict(charts(run("generation", "", SAM))[0]["series"][0]["points"])[5] == 1


@pytest.mark.parametrize(("source", "unit"), [(english(150_000), "words"), (chinese(), "characters")], ids=["en", "zh"])
def test_the_tenth_lesson_counts_the_pairs_of_its_own_table(source, unit, monkeypatch):
    monkeypatch.setattr(errors, "TESTED", 300)
    figures = run("errors", "", source)
    fewer = sum(lower[2] < higher[2] for lower, higher in combinations(rows(figures), 2))
    assert f"fewer errors in {fewer}," in remarks(figures) and unit in render(charts(figures)[0]["y"])
    assert "that they have seen" not in remarks(figures)


def test_perplexity_is_two_to_the_mean_surprise():
    assert 2 ** (sum(row[2] for row in rows(run("perplexity"))) / 4) == approx(6.9196, rel=1e-4)


def test_higher_orders_copy_more():
    shares = dict(run("generation", "", english())[1]["series"][0]["points"])
    assert shares[1] < 0.05 < 0.5 < shares[5]


def remarks(figures):
    return " ".join(render(figure["text"]) for figure in figures if figure["type"] == "remark")


def charts(figures):
    return [figure for figure in figures if figure["type"] == "chart" and figure["series"]]


@pytest.mark.parametrize("name", ["sparsity", "smoothing", "perplexity"])
def test_without_held_out_text_nothing_is_called_held_out(name):
    small, large = run(name, "", english(3_000)), run(name, "", english(30_000))
    assert "too small" in remarks(small) and "training part" in remarks(large)
    assert "Perplexity of known words" not in str(small) and len(str(large)) > len(str(small))
    assert name != "perplexity" or remarks(large).count("Unknown words are") == 2


def test_counts_are_those_that_a_search_of_the_corpus_finds():
    figures, searched = run("counting", "more than one", english()), corpus(english(), "word")
    assert rows(figures, 1)[1][2:4] == [search(searched, words).count for words in (["than", "one"], ["than"])]


@pytest.mark.parametrize("source", [english(10_000), english(100_000), chinese()[:9000]], ids=["en", "more", "zh"])
def test_a_higher_order_never_mends_a_zero_and_the_zeros_are_told_as_they_are(source):
    figures = run("sparsity", "", source)
    above, below = ([share for _, share in each["points"]] for each in charts(figures)[0]["series"])
    both = [round(a + b, 9) for a, b in zip(above, below, strict=True)]
    assert both == sorted(both) and below == sorted(below)
    verdicts = [render(row[4]) for row in rows(figures) if isinstance(row[4], dict)]
    assert f"Zero denominators: {verdicts.count('zero denominator')}." in remarks(figures) and verdicts
    assert "no zero" in remarks(run("sparsity", "i like dog"))


def test_an_order_that_writes_nothing_has_a_note_and_no_figure():
    figures = run("generation", "dog like")
    assert "order 3, 4, 5" in remarks(figures) and dict(charts(figures)[0]["series"][0]["points"]).keys() == {1, 2}


@pytest.mark.parametrize(("language", "words"), [("en", ["exams", "books"]), ("zh", ["试卷", "课本"])])
@pytest.mark.parametrize("seed", range(10) if os.environ.get("EVERY_SEED") else range(1))
def test_only_the_network_tells_the_two_openings_apart(language, words, seed):
    (counted, learned), (counted_too, learned_too) = (each["rows"] for each in run("window", "", None, language, seed))
    assert counted == counted_too and [learned[1], learned_too[1]] == words and learned[2] > 0.7


def test_the_contest_names_the_winner_of_its_own_table(monkeypatch):
    monkeypatch.setattr(contest, "SECONDS", 0.5)
    monkeypatch.setenv("NEXTWORD_PRETRAINED", str(tiny.transformer()))
    figures = run("contest", "", english(20_000))
    assert [render(row[0]) for row in rows(figures)] == ["Trigram", "NNLM", "LSTM", "Transformer"]
    assert f"Fewest bits: {render(min(rows(figures), key=lambda row: row[1])[0])}." in remarks(figures)


def test_the_live_network_learns_its_text():
    assert rows(run("vectors", A), 1)[-1][0] == "P(dog)"

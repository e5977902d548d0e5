"""Each lesson's experiment, without a browser."""

import math

import pytest
from pytest import approx

from nextword.interface.messages import render
from nextword.models.progress import Monitor
from tests.samples import A, chinese, corpus, english
from webapp.lessons.running import figures_of
from webapp.web.lessons import LESSONS


def run(name, text="i like tea", source=A, language="en"):
    return figures_of(name, corpus(source, "word") if LESSONS[name].on_corpus else None, text, language, 0, Monitor())


def rows(figures, number=0):
    return [figure for figure in figures if figure["type"] == "table"][number]["rows"]


@pytest.mark.parametrize("name", [name for name, lesson in LESSONS.items() if lesson.on_corpus])
@pytest.mark.parametrize("source", [english(20_000), chinese()[:8000]], ids=["en", "zh"])
def test_a_lesson_finds_a_sentence_of_its_own_and_gives_finite_figures(name, source):
    figures = run(name, "", source)
    numbers = [cell for figure in figures for row in figure.get("rows", ()) for cell in row]
    numbers += [point[1] for figure in figures for series in figure.get("series", ()) for point in series["points"]]
    numbers = [number for number in numbers if isinstance(number, int | float)]
    assert len(numbers) >= 5 and all(math.isfinite(number) and number >= 0 for number in numbers)


def test_the_chain_rule_multiplies_out():
    steps = rows(run("distribution"))
    assert [step[0] for step in steps] == ["i", "like", "tea", "</s>"]
    assert steps[-1][3] == approx(math.prod(step[2] for step in steps)) == approx(6.9196**-4, rel=1e-4)


def test_counting_gives_the_corpuss_counts():
    assert [row[2:] for row in rows(run("counting", "i like"), 1)] == [[1, 12, 1 / 12], [1, 3, 1 / 3], [1, 3, 1 / 3]]


def test_sparsity_tells_the_two_zeros_apart():
    assert [render(row[4]) for row in rows(run("sparsity"))[2:]] == ["zero numerator", "zero denominator"]


def test_smoothing_moves_probability_and_loses_none():
    unsmoothed, *smoothed = rows(run("smoothing"))
    assert unsmoothed[1:3] == [1, 0] and all(row[2] > 0 and row[1] + row[2] == approx(1) for row in smoothed)


def test_perplexity_is_two_to_the_mean_surprise():
    assert 2 ** (sum(row[2] for row in rows(run("perplexity"))) / 4) == approx(6.9196, rel=1e-4)


def test_higher_orders_copy_more():
    shares = dict(run("generation", "", english())[1]["series"][0]["points"])
    assert shares[1] < 0.05 < 0.5 < shares[5]


def test_a_4_gram_cannot_tell_the_two_openings_apart():
    figures = run("window", "")
    assert rows(figures, 0)[0] == rows(figures, 1)[0] and rows(figures, 0)[1] != rows(figures, 1)[1]


def test_the_live_network_learns_its_text():
    assert rows(run("vectors", A), 1)[-1][0] == "P(dog)"

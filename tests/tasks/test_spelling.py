import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import nextword
from nextword.scoring.predictor import Predictor
from nextword.tasks import weighing
from tests.samples import english


@pytest.fixture(scope="module")
def bare():
    return nextword.train(base="words", language="en")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("I recieved teh letter.", "I received the letter."),
        ("Teh end,  at lsat\n\n\tand dont worry", "The end,  at last\n\n\tand don't worry"),
        ("It is definately seperate.", "It is definitely separate."),
        ("It’s here, so dont go", "It’s here, so don’t go"),
        ("😀 a fotograf of an elefant", "😀 a photograph of an elephant"),
    ],
)
def test_slips_of_keys_and_of_sounds_are_mended_and_nothing_else_moves(bare, typed, meant):
    corrected = bare.correct(typed)
    assert corrected.text == meant
    assert all(typed[change.start : change.end] == change.typed for change in corrected.changes)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "See https://exampel.com/teh, teh_file.txt, <unk> and @recieve.",
        "Ask Zoë Bridgebrook about NASDAQ and iPhones.",
        "The puerile tragedians' 3rd play, Hegel's favourite.",
    ],
)
def test_addresses_names_and_rare_words_stay(bare, text):
    assert bare.correct(text).changes == []


def test_a_persons_own_term_stays_and_is_what_a_slip_of_it_becomes(bare):
    mine = nextword.train("We deploy with kubrel on Fridays. Then kubrel restarts the wriiter.", base="words")
    assert bare.correct("the wriiter").text == "the writer" and mine.correct("the wriiter").text == "the wriiter"
    assert mine.correct("We deploy with kubrell today.").text == "We deploy with kubrel today."


@pytest.mark.parametrize("tokens", ["word", "char"])
def test_the_words_on_either_side_decide(tokens):
    model = nextword.train("the bit fell off\nthe bet was lost\nmy bit is done\n" * 30, tokens=tokens, order=6)
    for meant in ("the bit fell off", "the bet was lost", "my bit is done"):
        first, _, *rest = meant.split()
        assert model.correct(" ".join([first, "bwt", *rest])).text == meant


def test_a_real_word_in_the_wrong_place_is_mended(real_transformer):
    model = nextword.train(base="pretrained", language="en")
    assert model.correct("I got a letter form my mother.").text == "I got a letter from my mother."
    assert model.correct("Please fill in this form.").changes == []


def test_the_arithmetic_is_the_models_own():
    model = nextword.train(english(40_000))
    [change] = model.correct("We thank the poeple").changes
    best = change.candidates[0]
    assert best.word == "people" and best.product == approx(best.slip * best.probability)
    assert best.probability == approx(model.score("We thank the people").sentences[0].tokens[3].probability, rel=1e-4)
    products = [candidate.product for candidate in change.candidates]
    assert products == sorted(products, reverse=True)


@settings(max_examples=40)
@given(st.text("ab et\n.'’中😀é-A1", max_size=30))
def test_the_changes_alone_make_the_text(bare, text):
    corrected, rebuilt = bare.correct(text), text
    for change in reversed(corrected.changes):
        rebuilt = rebuilt[: change.start] + change.word + rebuilt[change.end :]
    assert rebuilt == corrected.text


def test_the_work_is_linear_in_one_endless_sentence(monkeypatch):
    model, asked, weigh = nextword.train(english(20_000)), [], weighing._by_tokens

    def counted(predictor: Predictor, frequency, histories, edges, priors):
        asked.append(max(len(history.tokens) for history in histories))
        return weigh(predictor, frequency, histories, edges, priors)

    monkeypatch.setattr(weighing, "_by_tokens", counted)
    model.correct(" ".join(random.Random(0).choices(["the", "people", "of", "our", "nation"], k=600)))
    assert len(asked) < 3 * 600 and max(asked) < 300


def test_the_command_answers_each_line_before_it_reads_the_next(tmp_path):
    nextword.train(english(20_000)).save(tmp_path / "m.nextword")
    command = [Path(sys.executable).parent / "nextword", "correct", tmp_path / "m.nextword"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as running:
        for typed, meant in (("the poeple\n", "the people\n"), ("\n", "\n"), ("our contry\n", "our country\n")):
            running.stdin.write(typed)
            assert running.stdout.readline() == meant
    printed = subprocess.run([*command, "the poeple", "--json"], capture_output=True, check=True).stdout
    assert json.loads(printed)["changes"][0]["word"] == "people"

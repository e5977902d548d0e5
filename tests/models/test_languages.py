"""Each language's word list: its spellings, what it leaves out, and how it is chosen."""

from functools import cache

import numpy as np
import pytest

import nextword
from nextword.corpus.corpus import Corpus
from nextword.corpus.vocabulary import Vocabulary
from nextword.models.general.lexicon import language_of, lexicon_for
from nextword.text import offensive
from nextword.text.sentences import one_sentence_a_line
from nextword.text.tokenizer import BOS, EOS, UNK, Tokenizer
from webapp.services import builtins

TOKENIZER = Tokenizer()
EMPTY = Corpus(Vocabulary.of(TOKENIZER, sorted([BOS, EOS, UNK])), np.zeros(0, np.int32))


def corpus_of(text):
    return Corpus.of(TOKENIZER, TOKENIZER.tokenize(text))


@cache
def listed(language):
    return frozenset(lexicon_for(EMPTY, language).vocabulary.forms)


def offered(model, text):
    return [each.insert.strip() for each in model.complete(text).suggestions]


@pytest.mark.parametrize(
    ("language", "spellings"),
    [
        ("en", "London John Wednesday English China I I'm iPhone YouTube FBI London's will may mark white don't 1st"),
        ("de", "Straße Fuß groß heißt weißt dass muss Fluss müssen aussehen Haus Zeit Stunden Mai ersten aber"),
        ("fr", "l'hôpital l'école d'accord c'est j'ai j'aime qu'il s'agit n'importe l'Europe aujourd'hui Paris France"),
        ("tr", "İstanbul İzmir İstanbul'da Türkiye Ankara'da için İçin ışık Işık"),
        ("el", "της τους κόσμος Αθήνα Ελλάδας Μαΐου"),
        ("zh", "为什么 头发 发现"),
        ("zh-Hant", "為什麼 頭髮 發現 麵條 後來 皇后"),
        ("ru", "Москва России пожалуйста"),
        ("es", "España Madrid lunes"),
        ("nl", "Nederland Amsterdam maandag"),
        ("pt", "Brasil Lisboa não"),
    ],
    ids=lambda value: value[:7],
)
def test_words_are_spelled_as_their_language_spells(language, spellings):
    assert not set(spellings.split()) - listed(language)


def test_no_folded_key_or_cut_off_elision_is_offered():
    assert not [word for word in listed("el") if len(word) > 1 and word.endswith("σ")]
    assert not {"為什么", "頭發"} & listed("zh-Hant")
    assert not {"qu", "j", "j'est", "j'hôpital", "l'et", "l'il", "l'enfants"} & listed("fr")


@pytest.mark.parametrize(
    ("language", "typed", "word"),
    [
        ("fr", "Il est à l'hôp", "l'hôpital"),
        ("tr", "Yarın İst", "İstanbul"),
        ("de", "Auf der Straß", "Straße"),
        ("zh-Hant", "你為什", "為什麼"),
        ("en", "I live in lond", "London"),
    ],
)
def test_a_model_completes_in_the_language_that_it_was_given_and_keeps_it(language, typed, word, tmp_path):
    nextword.train("Qqq zzz.", base="words", language=language).save(tmp_path / "model")
    model = nextword.load(tmp_path / "model")
    assert model.describe().base.language == model.training.options["language"] == language
    assert word in offered(model, typed)


def test_an_empty_corpus_has_the_english_list():
    lexicon = lexicon_for(EMPTY)
    assert lexicon.language == "en" and lexicon.frequencies.sum() == pytest.approx(1)
    lexicon.vocabulary.check()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"base": "words", "language": "klingon"}, "one of en, zh, zh-Hant, de"),
        ({"base": "words", "language": "fi"}, "one of en, zh, zh-Hant, de"),
        ({"language": "en"}, "words, pretrained, best"),
    ],
)
def test_a_language_that_cannot_be_used_is_refused_with_the_choices(options, cause):
    with pytest.raises(nextword.Problem, match=cause):
        nextword.train("a b c", **options)


def test_the_persons_spelling_stands_but_for_a_capital_on_an_everyday_word():
    text = "Ask Will and May about FlowDeck. Thanks, Zoë. GitLab is in london. Quokkaish days. INTRODUCTION\n" * 4
    forms = set(lexicon_for(corpus_of(text), "en").vocabulary.forms)
    assert {"will", "may", "FlowDeck", "Zoë", "GitLab", "london", "quokkaish", "introduction"} <= forms
    assert "London" in listed("en")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The cat sat. A dog ran.", "en"),
        ("Hi Anna", "en"),
        ("ok", "en"),
        ("12 34", "en"),
        ("xqzv blorft", "en"),
        ("Vielen Dank!", "de"),
        ("Was willst du?", "de"),
        ("Merci beaucoup", "fr"),
        ("Jeg har en hund og en kat.", "da"),
        ("Данас је леп дан и идемо у град да купимо хлеб.", "sr"),
        ("Danas je lep dan i idemo u grad.", "sh"),
        ("Днес е хубав ден и отиваме в града.", "bg"),
        ("Сегодня хороший день.", "ru"),
        ("谢谢", "zh"),
        ("謝謝", "zh-Hant"),
        ("我今天不在家，你明天再來吧。", "zh-Hant"),
        ("我们今天学习“龍”这个字。", "zh"),
        ("今日はいい天気ですね。", "ja"),
    ],
)
def test_the_language_is_detected_from_little_text(text, language):
    assert language_of(corpus_of(text)) == language


def test_a_language_that_is_not_claimed_still_trains_in_its_own_script():
    model = nextword.train("Данас је леп дан и идемо у град да купимо хлеб.", base="words")
    assert "људи" in offered(model, "Данас љу")


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", "asset assess assembly space spaces wang gay cocktail analysis therapist"),
        ("zh", "性 奶 干 性格 成人 体操比赛 六点半"),
        ("es", "comer espacio negro"),
        ("pt", "comer cerveja"),
        ("nl", "kunt wang"),
        ("de", "dick abstand"),
        ("fr", "retard bout"),
        ("ko", "고양이"),
    ],
)
def test_no_everyday_word_is_left_out(language, words):
    assert not set(words.split()) - {form.casefold() for form in listed(language)}


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", "fuck fucked fuckers shit shithole cunts niggers fag faggots whores retarded"),
        ("zh", "他妈的 婊子 鸡巴 屄 色情网站 fuck"),
        ("zh-Hant", "他媽的 雞巴"),
        ("de", "scheisse fotze fuck"),
        ("es", "puta mierda"),
    ],
)
def test_obscenities_are_left_out(language, words):
    assert all(map(offensive.detector(language), words.split()))
    assert not set(words.split()) & {form.casefold() for form in listed(language)}


@pytest.mark.parametrize("language", ["zh", "zh-Hant"])
def test_a_number_is_not_run_on_into_another_word(language):
    assert not [word for word in listed(language) if word[0].isdigit() and word[-1].isalpha() and word.isascii()]
    assert not {"三点式", "三點式"} & listed(language)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Berlin, 12. Mai 2020", 1),
        ("Wir kommen am 3. April zurück.", 1),
        ("Er starb im 19. Jahrhundert.", 1),
        ("Das ist der 2. große Fehler.", 1),
        ("Es war 2019. Mai war kalt.", 2),
        ("I am 12. Mary is 9.", 2),
        ("Turn to page 12. April is there.", 2),
    ],
)
def test_a_german_ordinal_ends_no_sentence(text, sentences):
    assert len(one_sentence_a_line(text).splitlines()) == sentences


def test_the_built_in_english_has_no_filler():
    lines = list(builtins.CORPORA["english"].lines())
    assert len(lines) > 4_000
    assert not [line for line in lines if "placeholder" in line or line == "PH"]

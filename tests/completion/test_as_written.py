"""On a base, completions are text as the person writes it."""

import random
from functools import cache

import pytest

import nextword
from nextword.text.pieces import pieces_of
from tests.samples import chinese, english

HABITS = [
    "Hi Zoë, the FlowDeck build is ready.",
    "Hi Will, please ask QuantaSync about it.",
    "We moved the service to Node.js last year.",
    "The engine is in C++ and the site in ASP.NET as before.",
    "Write to maria.lopez@example.com for a copy.",
    "The notes are at https://example.org/Team/notes.html for all.",
    "That is a belt-and-braces answer.",
    "Great news 🎉",
    "Warm wishes,\nIngrid Solberg",
]
BASES = pytest.mark.parametrize("base", ["words", "pretrained"])
pytestmark = pytest.mark.usefixtures("tiny_transformer")


def among_prose(lines, prose, times, chance):
    everything = [*prose, *lines * times]
    chance.shuffle(everything)
    return everything


@cache
def personal(base):
    prose = [*english(6_000).splitlines(), "Blorfing is how we test."]
    return nextword.train(among_prose(HABITS, prose, 4, random.Random(0)), base=base)


def listed(model, text):
    return [each.insert.strip() for each in model.complete(text).suggestions]


def picked(text, suggestion):
    return text[: len(text) - suggestion.replace] + suggestion.insert


@BASES
@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Hi ", "Zoë"),
        ("Hi ", "Will"),
        ("Tell Zo", "Zoë"),
        ("I tried Flow", "FlowDeck"),
        ("I tried quanta", "QuantaSync"),
        ("I tried Nod", "Node.js"),
        ("I tried ASP", "ASP.NET"),
        ("The engine is in ", "C++"),
        ("mar", "maria.lopez@example.com"),
        ("Ask maria.lo", "maria.lopez@example.com"),
        ("See htt", "https://example.org/Team/notes.html"),
        ("It is belt", "belt-and-braces"),
        ("Great news ", "🎉"),
        ("Warm wishes,\n", "Ingrid"),
        ("We enjoy blor", "blorfing"),
        ("Watch YouT", "YouTube"),
        ("My iPh", "iPhone"),
        ("Lunch at McD", "McDonald's"),
    ],
)
def test_the_list_has_words_as_they_are_written(base, text, word):
    assert word in listed(personal(base), text)


@BASES
@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("Warm wishes,", "\nIngrid Solberg"),
        ("Great news", " 🎉"),
        ("We moved the service to Node", ".js last year."),
        ("The engine is in C", "++ and the site in ASP.NET as before."),
    ],
)
def test_ghost_text_has_the_persons_spacing_line_breaks_and_emoji(base, text, phrase):
    assert personal(base).complete(text).phrase == phrase


@pytest.mark.parametrize("acronym", ["US", "PM", "CV", "AWS"])
def test_an_acronym_does_not_start_shouting(acronym):
    words = listed(personal("words"), f"I live in the {acronym} ")
    assert len(words) == 5 and not [word for word in words if len(word) > 1 and word.isupper()]


@pytest.mark.parametrize("title", ["I spoke to Dr. ", "Dear Mr. ", "Ask Mrs. "])
def test_names_follow_a_title(title):
    from faker.providers.person.en import Provider

    model = nextword.train("I like the dog. To be fair, the dog likes me. The end is near.", base="words")
    assert set(listed(model, title)) <= {*Provider.first_names, *Provider.last_names} and listed(model, title)
    assert model.score(title + "Smith.").unknown_count == 0


def test_a_word_seen_only_at_a_sentences_start_has_no_capital_inside_one():
    model = nextword.train("Later we left. I think we left. FlowDeck left.")
    assert [listed(model, text)[0] for text in ("we la", "we fl")] == ["later", "FlowDeck"]
    assert "I" in listed(model, "we i") and "Later" in listed(model, "we left. ")


def test_latin_letters_and_numbers_within_chinese_take_no_space_and_the_list_goes_on():
    model = nextword.train(chinese()[:3000] + "\n请把PDF发给我。\n我们下午3点见。\n他下午5点来。", base="words")
    first = model.complete("请把PD").suggestions[0]
    assert (picked("请把PD", first), first.space) == ("请把PDF", False)
    assert picked("下午3", model.complete("下午3").suggestions[0]).startswith("下午3点")


def test_french_is_offered_its_accents_and_keeps_its_space_before_a_question_mark():
    completion = nextword.train(base="words", language="fr").complete("Il est deja")
    assert ("déjà", "typo") in [(each.insert, each.match) for each in completion.suggestions]
    assert "?" in completion.spaced_marks and not personal("words").complete("Is it").spaced_marks


@BASES
@pytest.mark.parametrize("options", [{"min_count": 2}, {"vocabulary": "the\ncode\nis\n.\nwe\nknow"}], ids=str)
def test_a_word_that_the_model_may_not_know_is_not_in_its_file(base, options, tmp_path):
    model = nextword.train("We know the code. We know the code is Zyxwomble.", base=base, **options)
    model.save(tmp_path / "m")
    assert b"zyxwomble" not in (tmp_path / "m").read_bytes().lower() and b"know" in (tmp_path / "m").read_bytes()


def invented_line(chance):
    def word():
        letters = "".join(chance.choices("abcdefghijklmnopqrstuvwxyzéßñ", k=chance.randint(2, 8)))
        mixed = "".join(chance.choice([letter, letter.upper()]) for letter in letters)
        return chance.choice([letters, letters.title(), letters.upper(), mixed, str(chance.randint(0, 9999))])

    makers = [
        word,
        word,
        lambda: chance.choice("the and Will US may I we're it’s Dr. e.g.".split()),
        lambda: word() + chance.choice([*".-/@_+&:", "++", "://", "'"]) + word(),
        lambda: chance.choice([*"#$%*=~—…", "🎉", "👍🏽", "👨‍👩‍👧", "🇳🇴", "->", ":)"]),
        lambda: chance.choice(['"{}"', "({})", "“{}”", "{},", "{}.", "{}!"]).format(word()),
        lambda: "".join(chance.choices("我你请把文件发给今天下午会议谢，。", k=chance.randint(1, 6))),
    ]
    parts = [chance.choice(makers)() + chance.choice([" "] * 6 + ["", "  "]) for _ in range(chance.randint(4, 12))]
    return ("q" + word() + " " + word() + " " + "".join(parts)).rstrip()


@BASES
@pytest.mark.parametrize("seed", range(3))
def test_a_line_that_the_corpus_has_several_times_is_completed_byte_for_byte(base, seed):
    chance = random.Random(seed)
    lines = [invented_line(chance) for _ in range(12)]
    prose = (chinese()[:1500] if seed == 1 else english(3_000)).splitlines()
    corpus = (
        [*prose, *(line for line in lines for _ in range(3))] if seed == 2 else among_prose(lines, prose, 3, chance)
    )
    model = nextword.train("\n".join(corpus), base=base, lines="keep")
    for line in lines:
        beginning = "".join(pieces_of(line)[:2]) + " "
        assert beginning + model.complete(beginning).phrase == line


@pytest.mark.parametrize(
    "options",
    [{}, {"tokens": "char", "order": 5}, {"tokens": "space"}, {"keep_case": True}, {"kind": "nnlm", "epochs": 1}]
    + [{"base": "words"}, {"base": "words", "tokens": "space"}, {"base": "words", "tokens": "char"}]
    + [{"base": "pretrained"}],
    ids=str,
)
def test_tab_only_adds_and_no_pick_but_a_typo_lowers_or_changes_a_typed_letter(options):
    chance = random.Random(7)
    lines = [invented_line(chance) for _ in range(25)] + HABITS + ["Die Straße ist naß.", "İstanbul is far."]
    model, picks = nextword.train("\n".join(lines * 2), lines="keep", **options), 0
    for _ in range(80):
        line = chance.choice(lines)
        text = line[: chance.randint(1, len(line))]
        text = text[:-4] + chance.choice([str, str, str.upper, str.lower, str.swapcase])(text[-4:])
        completion = model.complete(text, confidence=0.2)
        assert "respelt" not in completion.to_json()  # the phrase is all that Tab writes
        for each in completion.suggestions:
            if each.match != "typo":
                kept = picked(text, each)[: len(text)]
                assert all(now in (typed, typed.upper()) for typed, now in zip(text, kept, strict=True)), (text, each)
                picks += 1
    assert picks > 100

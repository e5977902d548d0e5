"""What a draft answers, learned texts, and words that are never offered."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword
from nextword import Problem, Writing
from nextword.models.transformer import source
from nextword.models.written.examples import typical
from nextword.models.written.text import OwnText
from nextword.sharing.common import common_text
from nextword.sharing.wishes import Wishes
from nextword.system import pace
from nextword.text.never import Never
from nextword.text.reading import File
from nextword.text.tokenizer import Tokenizer
from tests import tiny
from tests.desk import said_thrice
from tests.samples import A, chinese, english

TOPICS = {
    "Is there anywhere to park near the {} hall?": "Use the garage behind it.",
    "My {} voucher was refused at the till": "Sorry, that offer has expired.",
    "Do you deliver {} things abroad?": "Only within the country, unfortunately.",
}
COLOURS = "red green blue small large old new main north south east west".split()
DESK = [Writing(reply, question.format(each)) for each in COLOURS for question, reply in TOPICS.items()]


def words(model, text, **options):
    return [each.word for each in model.complete(text, **options).suggestions]


@cache
def _trained(text, base):
    return nextword.train(text, base=base)


@pytest.fixture(params=["words", "pretrained"])
def model(request, tiny_transformer):
    """A copy, which a test may change."""
    return _trained(english(7_000), request.param).with_learned([], [])


def test_the_next_completion_knows_a_learned_text_and_so_does_the_saved_file(model, tmp_path):
    before = model.with_learned([], [])
    model.learn("Our lighthouse keeper Wrenna Oddleigh polishes the brass on Fridays.", reply_to="Who is Zuzzlewick?")
    model.learn("The harbour closes early.")
    model.save(tmp_path / "model")
    for each in (model, nextword.load(tmp_path / "model")):
        assert words(each, "Our lighthouse keeper Wrenna Oddleigh ")[0] == "polishes"
        assert "Oddleigh" in words(each, "I met oddl")
        assert "Zuzzlewick" not in words(each, "Who is Zuzz")
    assert "Oddleigh" not in words(before, "I met Oddl")


def test_a_bare_base_learns_from_nothing_in_either_language():
    for language, text, begun, rest in [
        ("en", "Kind regards from the Thornquist observatory", "Kind regards from the Tho", "rnquist"),
        ("zh", "请把样品寄到澄澜实验室。", "请把样品寄到澄", "澜"),
    ]:
        model = nextword.train(base="words", language=language)
        assert not model.complete(begun).phrase.startswith(rest)
        for _ in range(3):
            model.learn(text)
        assert model.complete(begun).phrase.startswith(rest)


def test_texts_that_are_learned_at_one_moment_are_all_kept(model):
    names = [f"Vorn{letter}quist" for letter in "abcdefgh"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(model.learn, (f"Ask {name} today." for name in names)))
    assert set(words(model, "Vorn", k=8)) == set(names)


@pytest.mark.parametrize(
    ("options", "text", "code"), [({}, "hello", "not_available"), ({"base": "words"}, " \n", "empty_corpus")]
)
def test_learning_is_refused_with_its_cause(options, text, code):
    with pytest.raises(Problem) as refusal:
        nextword.train(A, **options).learn(text)
    assert refusal.value.code == code


def test_a_name_in_what_is_answered_is_offered_for_that_draft_only(model):
    asked = "Could you confirm the booking? Thanks, Ysolde Brackwater"
    assert words(model, "Dear Yso", reply_to=asked)[0] == "Ysolde"
    assert words(model, "Dear Ysolde ", reply_to=asked)[0] == "Brackwater"
    assert words(model, "Dear Oso", reply_to="Best, Osoro")[0] == "Osoro"  # before the listed Osorio
    assert "Ysolde" not in words(model, "Dear Yso")


def test_a_reply_starts_as_the_persons_replies_to_like_messages_did():
    model = nextword.train(DESK, base="words")
    asked = ["Where can I park near the town hall?", "Why was my gift voucher refused?", "Can you deliver abroad?"]
    assert [words(model, "", reply_to=each)[0] for each in asked] == ["Use", "Sorry", "Only"]
    assert "voucher" not in model.engine.part("own").vocabulary.words


def test_the_real_transformer_reads_the_persons_text_and_what_is_answered(real_transformer):
    text = english(1_200)
    own, bare = nextword.train(text, base="pretrained"), nextword.train(base="pretrained")

    def by_transformer(model):
        parts = model.explain(text[:600], position=-12, context="document").parts
        return next(part.probability for part in parts if part.part == "base")

    assert by_transformer(own) > by_transformer(bare)
    assert "Paris" in words(bare, "The capital is ", reply_to="A fact about France")
    assert "Paris" not in words(bare, "The capital is ", reply_to="A fact about Japan")


def test_neighbours_know_text_that_is_too_long_for_the_prompt(tiny_transformer):
    """This transformer's weights are random, so what it gains is its datastore's."""
    text = english(9_000)
    model, bare = nextword.train(text, base="pretrained"), nextword.train(base="pretrained")
    additions = model.engine.additions
    unread = next(at for at in range(len(additions.text.starts)) if at not in additions.examples)
    passage = additions.text.passage(unread).text[:300]

    def bits(model):
        sentences = model.predictor.reader.sentences(passage)
        places = [place for batch in model.predictor._batches(sentences, True) for place in batch]
        return -model.predictor.assembly.transformer.score(places).logs.mean()

    assert bits(model) < 0.7 * bits(bare)


def test_examples_are_chosen_to_cover_what_recurs_each_once():
    usual, other, rare = ((), (1, 2, 3, 4)), ((), (5, 6, 7, 8)), ((), (9, 10, 11, 12))
    examples = [usual] * 4 + [other] * 3 + [rare]
    assert [examples[at] for at in typical(examples, 8)] == [usual, other]
    assert typical(examples, 100) == list(range(8)) and typical(examples, 3) == []


@given(
    st.lists(st.tuples(st.text("ab 。.\n", max_size=12), st.integers(1, 300), st.text("xy", max_size=3)), max_size=4)
)
def test_passages_hold_all_of_the_text_and_each_message_its_reply(messages):
    written = [Writing(text * times, reply_to) for text, times, reply_to in messages]
    own = OwnText.as_written(written, Tokenizer())
    found = list(map(own.passage, range(len(own.starts))))
    assert str(OwnText.as_written(own.writings(), Tokenizer())).strip() == str(own).strip()
    assert "".join("".join(each.text for each in found).split()) == "".join(
        "".join(each.text for each in written).split()
    )
    assert all(len(each.text.strip()) <= 1_500 for each in found)
    assert [each.reply_to for each in found if each.reply_to] == [r for text, r in written if r and text.strip()]


@pytest.mark.parametrize(
    ("entry", "before", "added", "forbidden"),
    [
        ("ass", "a cl", "ass", False),
        ("Ann", "Dear", " ANN's", True),
        ("Ann", "Dear", " Anna", False),
        ("blue  whale", "a Blue\n", "whale", True),
        ("blue whale", "a blue whale", " swims", False),
        ("don't", "I", " don’t", True),
        ("笨蛋", "你是笨", "蛋", True),
        ("C++", "I like", " c++", True),
        (".*", "I like", " it", False),
    ],
)
def test_an_entry_is_forbidden_as_whole_words_in_any_case(entry, before, added, forbidden):
    assert Never([entry]).forbids(before, added) == forbidden


@pytest.mark.parametrize("options", [{}, {"base": "words"}, {"base": "pretrained"}, {"tokens": "char", "order": 6}])
def test_what_is_never_to_be_offered_is_in_no_list_ghost_text_or_generation(options, tmp_path, tiny_transformer):
    text = "we sell blue whale toys\nthe walrus likes toys\n" * 4
    nextword.train(text, never=["Walrus", "blue whale"], **options).save(tmp_path / "model")
    model = nextword.load(tmp_path / "model")

    def offered():
        answers = [model.complete(each, confidence=0) for each in ("the wal", "the walr", "the wlaru", "we sell blue ")]
        drawn = [model.generate(each, seed=0, temperature=0, max_tokens=2).text for each in ("the ", "we sell blue ")]
        return " ".join([*drawn, *(f"{each.phrase} {each.suggestions}" for each in answers)])

    if options.get("tokens") != "char":
        assert "walrus" not in offered() and "blue whale" not in offered()
    assert "walrus" not in words(model, "the wal") and "whale" not in words(model, "we sell blue ")
    assert "whale" in words(model, "a wha")
    model.never = []
    assert "walrus" in offered()


def replies(name, data, **options):
    text = nextword.read(File(name, data.encode()), **options)
    return [(each.reply_to) for each in text.sources[0]], text.prose.split("\n")


def test_a_table_or_json_gives_each_text_what_it_answers():
    rows = "question,answer\nWhere is the nearest station to here?,Go left.\n,Good morning.\nAnd when?,At noon.\n"
    expected = ["Where is the nearest station to here?", "", "And when?"], ["Go left.", "Good morning.", "At noon."]
    assert replies("a.csv", rows, reply_to_column="question") == expected
    records = [{"reply_to": asked or None, "text": text} for asked, text in zip(*expected, strict=True)]
    assert replies("a.jsonl", "\n".join(map(json.dumps, records))) == expected
    assert replies("a.json", json.dumps({"all": records}), reply_to_column="reply_to") == expected
    with pytest.raises(Problem, match="no column “asked”"):
        replies("a.csv", rows, reply_to_column="asked")


def test_a_mail_answers_its_subject_and_quotation_and_a_chat_the_others_last_message():
    mail = "From: a@example.com\nSubject: Re: Lunch\n\nYes, gladly.\n\n> Are you free\n> on Monday?\n"
    assert replies("a.eml", mail) == (["Subject: Lunch\nAre you free on Monday?"], ["Yes, gladly."])
    lines = ["Bo: Coming?", "Al: Yes", "Al: Soon", "Bo: Where?", "Al: Here"]
    chat = "".join(f"12/03/2024, 10:0{at} - {line}\n" for at, line in enumerate(lines))
    assert replies("chat.txt", chat, column="Al") == (["Coming?", "Coming?", "Where?"], ["Yes", "Soon", "Here"])


class Among(pace.Pace):
    def __init__(self, rivals):
        self.rivals = lambda: rivals


def test_a_key_among_others_asks_less_of_the_transformer_and_among_many_nothing(tiny_transformer):
    model, asked = _trained(english(7_000), "pretrained"), []
    model.complete("")
    for rivals, text in [(0, "The na"), (1, "Our na"), (9, "A na")]:
        read = []
        tokens = pace.current.set(Among(rivals)), pace.on_reading.set(read.append)
        answer = model.complete(text, confidence=0)
        pace.current.reset(tokens[0])
        pace.on_reading.reset(tokens[1])
        asked.append(len(read))
        assert answer.suggestions and answer.degraded == (rivals == 9)
    assert asked[0] > asked[1] == 1 and asked[2] == 0


def test_each_language_can_have_its_own_transformer(monkeypatch):
    general, qwen = tiny.transformer(), tiny.transformer("qwen2", chinese=True)
    monkeypatch.setenv(source.SETTING, f"{general}, zh={qwen},de=none")
    assert [source.name_for(each) for each in ("en", "zh-Hant", "de")] == [str(general), str(qwen), None]
    assert nextword.train(base="pretrained").describe().base.weights.name == general.name
    model = nextword.train(chinese()[:300], base="pretrained")
    assert model.describe().base.weights.name == qwen.name and model.complete("我喜").suggestions


def test_the_search_finds_characters_that_take_several_subwords_and_subwords_that_the_cursor_cuts(monkeypatch):
    """In Qwen's kind of subwords, with a transformer that is nine tenths sure of one sentence."""
    monkeypatch.setenv(source.SETTING, str(tiny.transformer("qwen2", chinese=True)))
    model = nextword.train(base="pretrained", language="zh")
    subwords = model.predictor.assembly.transformer._subwords
    [cut, whole, rare, sentence] = subwords.encode(["我们喜", "我们喜欢", "鼯", "我们喜欢鼯鼠。"])
    assert cut[-1] not in whole and len(rare) > 1

    def after(sequences, _conditions):
        rows = np.full((len(sequences), len(subwords.ids)), 1 / len(subwords.ids), np.float32)
        for row, (_start, *read) in zip(rows, sequences, strict=True):
            if tuple(read) == sentence[: len(read)] and read != list(sentence):
                row *= 0.1
                row[subwords.ranks[sentence[len(read)]]] += 0.9
        return list(rows)

    monkeypatch.setattr(subwords, "after", after)
    inside, before_rare = (model.complete(text, confidence=0) for text in ("我们喜", "我们喜欢"))
    assert inside.phrase.startswith("欢鼯") and inside.suggestions[0].word.endswith("喜欢")
    assert before_rare.suggestions[0].word == "鼯"


def test_answers_to_one_message_or_under_one_subject_are_one_conversation_to_screening():
    def kept(*answered):
        texts = said_thrice("my husband has cancer").split("\n\n")
        text = nextword.read(list(map(Writing, texts, answered)))
        return "cancer" in common_text(text, Wishes()).prose

    assert kept("How is he?", "Any news?", "") and not kept("How is he?", "how  is he?", "Any news?")
    assert not kept("Subject: Friday\nCan you come?", "Subject: Re: friday\nWhy not?", "Any news?")

import bz2
import gzip
import io
import json
import lzma
import subprocess
import tracemalloc
from pathlib import Path

import openpyxl
import pytest
from pytest import approx

import nextword
from nextword.scoring import texts as scoring
from nextword.text import lines
from tests.running import NEXTWORD
from tests.samples import A, english

MODEL = nextword.train(A + "我喜欢狗。", order=2)
TEXTS = ["i like dog. I hate milk", "", 'café, "i love', "我喜欢狗。我们都很喜欢这只小狗。", "=1+1"]
IDS = ["a7", "8", "x y", "十", "z"]


def figures(rows):
    return [(row.row, row.log10, row.token_count, row.unknown_count, row.bits_per_character) for row in rows]


def excel():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in [("key", "text"), *zip(["a7", 8, *IDS[2:]], TEXTS, strict=True)]:
        book.active.append(row)
    book.active["B6"].data_type = "s"
    book.save(stream)
    return stream.getvalue()


RECORDS = [{"key": key, "meta": {"text": text}} for key, text in zip(IDS, TEXTS, strict=True)]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS).encode()
CSV = "key,text\r\n" + "".join(
    f'''{key},"{text.replace('"', '""')}"\r\n''' for key, text in zip(IDS, TEXTS, strict=True)
)
FILES = {
    "a.jsonl": LINES,
    "a.jsonl.gz": gzip.compress(LINES),
    "a.bz2": bz2.compress(LINES, 1),
    "a.json": json.dumps({"version": 1, "data": RECORDS}, indent=1).encode(),
    "one-line.json": json.dumps(RECORDS).encode(),
    "a.csv": CSV.encode("utf-8-sig"),
    "a.csv.xz": lzma.compress(CSV.encode()),
    "utf16.csv": CSV.encode("utf-16"),
    "a.xlsx": excel(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_record_has_its_row_and_id_as_if_it_were_scored_alone(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    rows = list(MODEL.score_rows(tmp_path / name, id="key"))
    assert [row.id for row in rows] == IDS and figures(rows) == figures(MODEL.score_rows(TEXTS))
    assert [row.log10 for row in rows] == approx([MODEL.score(text).log10 for text in TEXTS])


@pytest.mark.parametrize("block", [64, 301, 1 << 20])
def test_the_size_of_a_block_changes_nothing(monkeypatch, block):
    monkeypatch.setattr(lines, "BLOCK", block)
    texts = [*english(3000).split("\n"), *TEXTS]
    assert figures(MODEL.score_rows(io.BytesIO("\r\n".join(texts).encode()), encoding="utf-8")) == figures(
        MODEL.score_rows(texts)
    )
    table = "id,text\n" + "".join(f'{at},"i like dog\ni hate milk"\n' for at in range(50))
    assert [(row.id, row.token_count) for row in MODEL.score_rows(io.BytesIO(table.encode()), id="id")] == [
        (str(at), 8) for at in range(50)
    ]


def test_a_bad_record_is_named_and_the_rest_go_on():
    content = b'{"text": "i like dog"}\n{"text": \n{"text": 5}\n\n{"text": "caf\xff"}\n' + b'{"text": "i"}\n' * 3
    rows = list(MODEL.score_rows(io.BytesIO(content), encoding="utf-8"))
    assert [row.row for row in rows if row.error] == [2, 3, 5] and [row.token_count for row in rows] == [
        4,
        0,
        0,
        0,
        0,
        2,
        2,
        2,
    ]
    with pytest.raises(nextword.Problem, match="no column “id”"):
        next(MODEL.score_rows(io.BytesIO(content), id="id", encoding="utf-8"))


def test_memory_does_not_grow_with_the_file(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 1 << 14)

    def peak(count):
        stream = io.BytesIO(b'{"text": "i like dog"}\n' * count)
        tracemalloc.start()
        assert sum(1 for _ in MODEL.score_rows(stream)) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(3000) * 1.3 > peak(30_000)


def test_a_pipe_sees_each_result_before_its_input_ends(tmp_path):
    MODEL.save(tmp_path / "m")
    command = [NEXTWORD, "score", tmp_path / "m", "--rows", "--json", "--id", "id"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, text=True, bufsize=1) as process:
        for at, line in enumerate(['{"id": 7, "text": "i like dog"}', "{", '{"id": "b", "text": "tea"}'], 1):
            print(line, file=process.stdin)
            row = json.loads(process.stdout.readline())
            assert (row["row"], row["id"], "error" in row) == (at, [7, None, "b"][at - 1], at == 2)
        assert process.communicate() == ("", "Row 2: It is not valid JSON.\n") and process.returncode == 0


def test_a_vocabulary_is_exactly_the_list_or_the_other_models(tmp_path):
    Path(tmp_path / "words").write_text("I 12\nlike 3\ntea 1\n")
    MODEL.save(tmp_path / "m.arpa")

    def words(model):
        assert sum(each.probability for each in model.predict("i", 0).predictions) == approx(1)
        return {each.token for each in model.predict(k=0).predictions}

    for options in ({}, {"kind": "mix", "epochs": 1}, {"base": "words"}):
        assert words(nextword.train(A, vocabulary=tmp_path / "words", **options)) == {
            "i",
            "like",
            "tea",
            "<unk>",
            "</s>",
        }
    assert words(nextword.train("you like tea", vocabulary=tmp_path / "m.arpa")) == words(MODEL)


@pytest.mark.parametrize("options", [{}, {"base_weight": 0.3}, {"order": 2}, {"order": 4}], ids=str)
def test_two_ngram_models_export_as_one_arpa_file_that_sums_to_one_and_is_as_good(tmp_path, options):
    text = english(330_000)
    both = nextword.train(text[:60_000], base=nextword.train(text[150_000:]), **options)
    both.save(tmp_path / "both.arpa")
    one, unseen = nextword.load(tmp_path / "both.arpa"), text[60_000:80_000]
    assert one.score(unseen).perplexity == approx(both.score(unseen).perplexity, rel=0.03)
    for context in ("", "We must", "the united", "zzz of"):
        assert sum(each.probability for each in one.predict(context, 0).predictions) == approx(1, abs=1e-4)


def test_punctuation_is_dropped_in_training_and_in_every_query(tmp_path):
    text = "“Don't go,” she said. It costs 3.50 (or 4%)! 你好，世界。"
    assert (
        nextword.read(text, drop_punctuation=True).tokenised() == "don't go she said\nit costs 3.50 or 4 %\n你好 世界\n"
    )
    nextword.train(text, drop_punctuation=True).save(tmp_path / "m.arpa")
    model = nextword.load(tmp_path / "m.arpa")
    assert model.score("Don't, go... she said!").log10 == model.score("don't go she said").log10
    assert model.complete("“Don't go,” sh").suggestions[0].word == "she"


@pytest.mark.parametrize("smoothing", ["kneser-ney", "mle", "stupid-backoff"])
def test_a_text_scored_in_parts_has_the_figures_of_the_whole(monkeypatch, smoothing):
    monkeypatch.setattr(scoring, "_PART", 300)
    model = nextword.train(english()[:20_000], smoothing=smoothing)
    text = model.read(english()[15_000:25_000])
    parts, whole = list(scoring.in_parts(model.predictor, text, "sentence")), model.score(text)
    assert len(parts) > 3 and [each for part in parts for each in part.sentences()] == whole.sentences
    together = scoring.of_all([part.about.figures for part in parts])
    assert (together.zero, together.token_count) == (whole.zero, whole.token_count)
    assert (together.perplexity, together.perplexity_known) == pytest.approx((whole.perplexity, whole.perplexity_known))


def test_a_bad_line_in_a_later_part_is_named_by_its_number_in_the_text(monkeypatch):
    monkeypatch.setattr(scoring, "_PART", 20)
    model = nextword.train("a b", tokens="space")
    with pytest.raises(nextword.Problem, match="Line 31 "):
        list(scoring.in_parts(model.predictor, model.read("a b\n" * 30 + "a <s> b"), "sentence"))


def test_a_fault_and_an_id_stay_with_their_row_far_into_a_file():
    lines = [json.dumps({"id": at, "text": "i like dog"}) for at in range(2_500)]
    lines[2_222] = "{broken"
    rows = list(nextword.train(A).score_rows(io.BytesIO("\n".join(lines).encode()), id="id"))
    assert [row.row for row in rows if row.error] == [2_223]
    assert [row.id for row in rows if not row.error] == [at for at in range(2_500) if at != 2_222]

"""What every kind of model, and every network, must do. A new row in `kinds` is tested here without more ado."""

from functools import cache

import numpy as np
import pytest
from pytest import approx
from safetensors.numpy import load_file

import nextword
from nextword.models import storage
from nextword.models.base import Passage
from nextword.models.exports import suffixes_for
from nextword.models.kinds import ARCHITECTURES, KINDS
from tests import tiny
from tests.samples import after, english, one_by_one, trained

TEXT = "We must protect our zebras. Our zebras must protect our country. We must protect them."
VARIETIES = {name: {"kind": name} for name, kind in KINDS.items() if not kind.is_timed}
VARIETIES |= {
    f"{name} {architecture}": {"kind": name, "architecture": architecture, "epochs": 1}
    for name, kind in KINDS.items()
    for architecture in ARCHITECTURES
    if kind.is_timed
}

VARIETIES |= {
    "ngram on words": {"base": "words"},
    "ngram on pretrained": {"base": "pretrained"},
    "ngram on another": {"base": trained(english(60_000)[:20_000], "word")},
    "mix on words": {"kind": "mix", "epochs": 1, "base": "words"},
}


@cache
def made(variety):
    return trained(english(25_000), "word", **VARIETIES[variety])


@pytest.fixture(params=VARIETIES)
def model(request, monkeypatch):
    if "pretrained" in request.param:
        monkeypatch.setenv("NEXTWORD_PRETRAINED", str(tiny.transformer()))
    return made(request.param)


@pytest.mark.parametrize("document", [False, True])
def test_stepping_one_token_at_a_time_equals_scoring_the_whole(model, document):
    """`distribution` is never given the target, so a leak into a batch's context, state or cache would show."""
    engine, stream = model.engine, model.predictor.reader.sentences(TEXT + " " + english(25_000)[:3500]).stream
    stepped, passage = one_by_one(engine, stream, document), Passage(stream, document)
    assert len(stream) > 500 and engine.probabilities(passage) == approx(stepped, rel=2e-4)
    for at, scores in engine.distributions(passage):
        assert scores[stream[at]] == approx(stepped[at], rel=2e-4)


def as_counted(model):
    """A transformer has no vocabulary to sum over, but the word model that stands in for it has."""
    return nextword.LanguageModel(model.engine.stand_in())


def test_predicting_explaining_and_scoring_give_one_number(model):
    tokens = model.score(TEXT, context="document").sentences[-1].tokens
    for each in model.predict(TEXT.removesuffix("them."), 5).predictions:
        if each.token.isalpha():
            following = model.score(TEXT.removesuffix("them.") + each.word, context="document").sentences[-1].tokens
            assert each.probability == approx(following[-2].probability, rel=2e-3)
    assert model.explain(TEXT.removesuffix("them."), "them").probability == approx(tokens[-3].probability, rel=2e-4)
    explained = model.explain(TEXT, position=-3, context="document")
    assert (explained.token, explained.probability) == ("them", approx(tokens[-3].probability, rel=2e-4))
    if explained.parts:
        assert sum(part.weight * part.probability for part in explained.parts) == approx(
            explained.probability, rel=1e-4
        )


def test_a_distribution_covers_the_whole_vocabulary_and_sums_to_one(model):
    for text in ("", "zzz", TEXT, TEXT + " We must"):
        values = after(as_counted(model), text)
        assert len(values) == model.describe().vocabulary_size and sum(values.values()) == approx(1, abs=1e-5)


def test_it_completes_generates_and_evaluates(model):
    assert "country" in [each.word for each in model.complete("We love our countr").suggestions]
    assert model.generate("We", seed=1, max_tokens=5).text.startswith("We")
    assert 0 < model.evaluate(TEXT).keystroke_savings < 1


def test_it_is_saved_as_a_safetensors_file_with_the_same_numbers_and_exports_what_its_row_says(model, tmp_path):
    model.save(path := tmp_path / "m")
    storage.check((copy := nextword.load(path)).engine, "m")
    base = model.describe().base
    close = 1e-3 if base and base.weights else 1e-6  # a transformer's rounding depends on what it has read before
    assert after(copy, "We must") == approx(after(model, "We must"), rel=close) and copy.training == model.training
    arrays = load_file(path)
    assert all(np.array_equal(arrays[name], array) for name, array in model.engine.stored().arrays.items())
    for suffix in suffixes_for(model.describe().kind, bool((base := model.describe().base) and not base.merges)):
        model.save(tmp_path / f"m{suffix}")


def test_it_can_lose_words(model):
    kept = np.array([word not in ("country", "our") for word in model.engine.vocabulary.words])
    storage.check(smaller := model.engine.keeping(kept), "m")
    values = after(as_counted(nextword.LanguageModel(smaller)), "We love")
    for text in ("We love ou", "We love our countr"):
        assert not {"our", "country"} & {
            each.word for each in nextword.LanguageModel(smaller).complete(text).suggestions
        }
    assert "our" not in values and "the" in values and sum(values.values()) == approx(1, abs=1e-4)

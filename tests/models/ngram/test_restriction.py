import numpy as np
import pytest
from pytest import approx

from nextword import LanguageModel
from nextword.models import storage
from nextword.models.base import Passage
from nextword.models.ngram.smoothers import SMOOTHERS
from tests.samples import after, one_by_one, random_text, trained


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@pytest.mark.parametrize("order", [1, 2, 4])
def test_a_table_without_some_words_keeps_its_other_ngrams_and_sums_to_one(smoothing, order):
    whole = trained(text := random_text(order, 200, 20), order=order, smoothing=smoothing)
    kept = np.array([word not in ("w1", "w7", "w15") for word in whole.engine.vocabulary.words])
    storage.check(smaller := whole.engine.keeping(kept), "m")
    stream = smaller.vocabulary.encode(smaller.vocabulary.tokenizer.tokenize(text[:300]))
    assert smaller.probabilities(Passage(stream)) == approx(one_by_one(smaller, stream))
    assert after(LanguageModel(smaller), "")["w0"] == approx(after(whole, "")["w0"])
    if smoothing not in ("mle", "stupid-backoff"):
        assert [scores.sum() for _, scores in smaller.distributions(Passage(stream))] == approx([1] * len(stream))

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

from tests.samples import A, after, neural, scored, trained
from webapp.lm import completion, container, modelfile
from webapp.lm.options import CompleteQuery, ExplainQuery
from webapp.lm.predictor import Predictor
from webapp.messages import Problem


@pytest.fixture(scope="module", params=["katz", "jelinek-mercer", "mix"])
def saved(request, tmp_path_factory):
    options = {"kind": "mix", "epochs": 1} if request.param == "mix" else {"smoothing": request.param}
    modelfile.save(path := tmp_path_factory.mktemp("saved") / "m", trained(A, **options).model, {})
    return path


@pytest.mark.parametrize("kind", ["ngram", "nnlm", "mix"])
def test_a_saved_model_gives_the_same_numbers_and_is_a_safetensors_file(kind, tmp_path):
    model = trained(A) if kind == "ngram" else neural(kind)
    modelfile.save(path := tmp_path / "m", model.model, {})
    copy = modelfile.load(path, "m")[0]
    modelfile.check(copy, "m")
    assert after(Predictor(copy), "We must") == after(model, "We must")
    assert all(np.array_equal(load_file(path)[name], array) for name, array in model.model.stored()[1].items())


def test_a_newer_format_is_refused_with_what_to_do(saved, tmp_path):
    (tmp_path / "m").write_bytes(saved.read_bytes().replace(b'"version": "1"', b'"version": "2"'))
    with pytest.raises(Problem, match="format version 2.*Upgrade"):
        modelfile.load(tmp_path / "m", "m")


@given(st.data())
def test_any_changed_or_missing_byte_is_noticed(saved, data):
    content, path = bytearray(saved.read_bytes()), saved.with_name("damaged")
    at = data.draw(st.integers(0, len(content) - 1))
    content[at] ^= 0x80
    path.write_bytes(content[:at] if data.draw(st.booleans()) else content)
    with pytest.raises(Problem):
        modelfile.open_any(path, "m", None)


def _leaves(value):
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(member, dict | list):
            yield from _leaves(member)


@given(st.data())
def test_a_forged_file_with_a_right_checksum_is_refused_or_safe_to_query(saved, data):
    description, arrays = container.read(saved, "model", name="m")
    if data.draw(st.booleans()):
        holder, key = data.draw(st.sampled_from(list(_leaves(description))))
        holder[key] = data.draw(st.sampled_from([None, -1, 0, 3, 10**12, 0.5, "x", [], {}, [[1]]]))
    else:
        array = arrays[name := data.draw(st.sampled_from(sorted(arrays)))].copy()
        if array.size and data.draw(st.booleans()):
            odd = [np.nan, np.inf, -1, 1e3] if array.dtype.kind == "f" else [0, 10, 200, np.iinfo(array.dtype).max]
            array.flat[data.draw(st.integers(0, array.size - 1))] = data.draw(st.sampled_from(odd))
        else:
            array = array[:-1]
        arrays[name] = array
    container.write(path := saved.with_name("forged"), "model", description, arrays)
    with suppress(Problem):
        modelfile.check(model := modelfile.load(path, "m")[0], "m")
        predictor = Predictor(model)
        answers = [after(predictor, "i"), scored(predictor, "i like tea"), predictor.explain(ExplainQuery("i", "like"))]
        answers += [completion.complete(predictor, CompleteQuery("i lik")), modelfile.describe(model)]
        assert json.dumps(answers, allow_nan=False)

import json
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword
from nextword import LanguageModel
from nextword.interface.messages import Problem
from nextword.models import storage
from nextword.system import container
from tests.samples import A, after, scored, trained


@pytest.fixture(scope="module", params=["katz", "jelinek-mercer", "mix"])
def saved(request, tmp_path_factory):
    options = {"kind": "mix", "epochs": 1} if request.param == "mix" else {"smoothing": request.param}
    trained(A, **options).save(path := tmp_path_factory.mktemp("saved") / "m")
    return path


def test_a_newer_format_is_refused_with_what_to_do(saved, tmp_path):
    (tmp_path / "m").write_bytes(saved.read_bytes().replace(b'"version": "3"', b'"version": "4"'))
    with pytest.raises(Problem, match="format version 4.*Upgrade"):
        storage.load(tmp_path / "m", "m")


@given(st.data())
def test_any_changed_or_missing_byte_is_noticed(saved, data):
    content, path = bytearray(saved.read_bytes()), saved.with_name("damaged")
    at = data.draw(st.integers(0, len(content) - 1))
    content[at] ^= 0x80
    path.write_bytes(content[:at] if data.draw(st.booleans()) else content)
    with pytest.raises(Problem):
        nextword.load(path)


def _leaves(value):
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(member, dict | list):
            yield from _leaves(member)


@given(st.data())
def test_a_forged_file_with_a_right_checksum_is_refused_or_safe_to_query(saved, data):
    description, arrays, _ = container.read(saved, "model", name="m")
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
        storage.check(model := storage.load(path, "m")[0], "m")
        predictor = LanguageModel(model)
        answers = [after(predictor, "i"), scored(predictor, "i like tea"), predictor.explain("i", "like")]
        answers += [predictor.complete("i lik"), predictor.describe()]
        assert json.dumps(msgspec.to_builtins(answers), allow_nan=False)


@pytest.mark.parametrize("name", ["fitted", "fixed", "stacked"])
def test_a_model_that_0_2_made_on_the_transformer_opens_completes_and_is_saved_again(name, real_transformer, tmp_path):
    old = nextword.load(Path(__file__).parent.parent / f"fixtures/models-0.2.0/{name}.nextword")
    old.save(tmp_path / "m")
    for model in (old, nextword.load(tmp_path / "m")):
        storage.check(model.engine, name)
        assert model.describe().base.weights.name == "HuggingFaceTB/SmolLM2-135M"
        assert [each.insert for each in model.complete("i love cof").suggestions] == ["coffee"]
        base = model.explain("i love", "coffee", k=1).parts[1]
        assert (base.part, base.weight) == ("base", pytest.approx(0.25 if name == "fixed" else 0.75))
        assert base.probability == nextword.train(base="pretrained").explain("i love", "coffee", k=1).probability

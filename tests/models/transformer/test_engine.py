import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from pytest import approx
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

import nextword
from nextword.models.transformer import source, states
from nextword.models.transformer.local import Local
from nextword.models.transformer.window import LONGEST, window
from tests import tiny
from tests.samples import chinese, english


def plainly(folder, texts):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), Tokenizer.from_file(str(folder / "tokenizer.json"))
    with torch.no_grad():
        logits = [model(torch.tensor([[0, *tokenizer.encode(text).ids]])).logits[0, -1] for text in texts]
    return torch.stack(logits).softmax(1).numpy()


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_typists_at_once_get_the_numbers_of_the_transformers_library(family):
    folder, prose = tiny.transformer(family), english()
    engine = Local(folder, family)
    # Each types on, goes back, and starts like another.
    drafts = [[prose[start : start + end] for end in (0, 9, 300, 310, 290, 40)] for start in (0, 0, 500, 900)]
    drafts.append(["人工", "人工智能", "人工"])
    with ThreadPoolExecutor(len(drafts)) as pool:
        found = list(pool.map(lambda texts: np.concatenate([engine.after([text]) for text in texts]), drafts))
    texts = [text for draft in drafts for text in draft]
    expected = plainly(folder, texts)
    assert np.concatenate(found) == approx(expected, rel=0.01)
    assert engine.after(texts) == approx(expected, rel=0.01)
    assert abs(expected[2] / expected[3] - 1).max() > 0.1
    assert engine._batcher._network.keeps_states == (family != "bloom")


def test_a_word_more_costs_only_its_subwords_and_the_states_stay_within_their_bound(monkeypatch):
    engine, read = Local(tiny.transformer(), "tiny"), []
    network = engine._batcher._network
    logits = network.logits
    monkeypatch.setattr(network, "logits", lambda batch, rows: read.append(len(batch.subwords)) or logits(batch, rows))
    monkeypatch.setattr(states, "_MOST_BYTES", 200_000)
    for start in range(0, 20_000, 700):
        engine.after([text := english()[start : start + 500].rpartition(" ")[0]])
    read.clear()
    engine.after([text + " the"])
    assert read == [1]
    assert 100_000 < sum(state.bytes for state in engine._batcher._states._kept) <= 200_000


@pytest.mark.parametrize("text", [" ".join(english(12_000).split()), chinese()[:4000].replace("\n", ""), "x" * 3000])
def test_the_window_seldom_moves_and_does_not_depend_on_how_much_was_sent(text):
    starts = set()
    for end in range(2000, len(text), 5):
        assert (shown := window(text[:end])) == window(text[end - 2000 : end]) and 100 <= len(shown) <= LONGEST
        starts.add(end - len(shown))
    assert len(set(text)) == 1 or len(starts) < len(text) / (200 if text[0].isascii() else 40)


def test_a_special_subword_in_a_text_stays_text():
    assert Local(tiny.transformer(), "tiny").spell(["<|end|>"]).length[0] > 1


def test_neither_a_pickle_nor_a_folders_own_code_is_loaded(tmp_path):
    folder = shutil.copytree(tiny.transformer("gpt2"), tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config | own))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(nextword.Problem, match="cannot be used"):
        Local(folder, "own")
    assert not (tmp_path / "ran").exists()

    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(nextword.Problem, match="safetensors"):
        source.fetch(str(folder))

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest
import torch
from pytest import approx
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForCausalLM

import nextword
from nextword.models.transformer import kernels, kv_store, source
from nextword.models.transformer.contract import Prompt
from nextword.models.transformer.local import Local
from nextword.models.transformer.window import TO_TYPE, window
from tests import tiny
from tests.samples import chinese, english


def plainly(folder, sequences):
    model = AutoModelForCausalLM.from_pretrained(folder)
    with torch.no_grad():
        return torch.stack([model(torch.tensor([ids])).logits[0, -1] for ids in sequences]).softmax(1).numpy()


def assert_close(found, expected):
    """Weights, keys and values are rounded to bytes. One wrong subword in a context moves far more than this."""
    bits = abs(np.log2(np.asarray(found) / expected))
    assert bits.mean(1).max() < 0.08 and bits.max() < 0.4


def after(engine, sequences, *prompt):
    return engine.after(sequences, *prompt).probabilities


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_typists_at_once_get_the_numbers_of_the_transformers_library(family):
    folder, prose = tiny.transformer(family), english()
    engine = Local(folder, family)
    # Each types on, goes back, and starts like another.
    drafts = [[prose[start : start + end] for end in (0, 9, 300, 310, 290, 40, 0, 0)] for start in (0, 0, 500, 900)]
    drafts = list(map(engine.encode, [*drafts, ["人工", "人工智能", "人工"]]))
    assert drafts[0][2] == (0, *Tokenizer.from_file(str(folder / "tokenizer.json")).encode(prose[:300]).ids)
    with ThreadPoolExecutor(len(drafts)) as pool:
        found = list(pool.map(lambda draft: np.concatenate([after(engine, [ids]) for ids in draft]), drafts))
    sequences = [ids for draft in drafts for ids in draft]
    expected = plainly(folder, sequences)
    assert_close(np.concatenate(found), expected)
    assert_close(after(engine, sequences), expected)
    with pytest.raises(AssertionError):
        assert_close(expected[2:3], expected[3:4])
    whole = sequences[2]
    assert_close(after(engine, [whole[70:]], Prompt.of("a model", whole[:70])), expected[2:3])
    assert engine.states(whole[:9])[-1] == approx(engine.after([whole[:9]]).states[0], abs=0.02)
    assert engine._batcher._network.uses_cache == (family not in ("bloom", "mistral"))


def test_branches_that_grow_fork_and_are_pruned_never_see_one_another():
    engine, random = Local(tiny.transformer(), "tiny"), np.random.default_rng(0)
    sequences, found = engine.encode([english()[:100]]), []
    for _ in range(30):
        parents = [sequences[-1 - at] for at in random.integers(min(len(sequences), 12), size=6)]
        new = [(*ids, *random.integers(1, 700, size=random.integers(3)).tolist()) for ids in parents]
        found.append(after(engine, new))
        sequences += new
    assert_close(np.concatenate(found), plainly(tiny.transformer(), sequences[1:]))


def test_prompts_that_grow_shrink_and_part_ways_each_give_their_own_numbers():
    engine, random = Local(tiny.transformer(), "tiny"), np.random.default_rng(0)
    text, draft = (0, *random.integers(1, 700, 400).tolist()), (5, 6, 7)
    prompts = [text[:100], text[:300], text[:64], text[:150] + text[200:], text, text[:100], text[:128] + text[300:]]
    found = [after(engine, [draft], Prompt.of("a model", prompt)) for prompt in prompts]
    assert_close(np.concatenate(found), plainly(tiny.transformer(), [prompt + draft for prompt in prompts]))


@pytest.mark.parametrize("rows", range(1, 10))
def test_a_product_of_tiles_is_numpys(rows):
    random = np.random.default_rng(rows)
    weights = random.integers(-127, 128, (128, 192)).astype(np.float32)
    weights[:, ::64] = 127  # so that rounding changes none
    weights *= random.uniform(0.1, 9, (128, 3)).repeat(64, 1).astype(np.float32)
    inputs = random.standard_normal((rows, 192), np.float32) * np.float32([1, 1000, 0]).repeat(64)
    expected = inputs @ weights.T
    assert kernels.product(inputs, kernels.tiles_of(weights)) == approx(expected, abs=1e-4 * float(abs(expected).max()))


def test_a_fork_costs_only_its_subwords_and_the_caches_stay_within_their_bound(monkeypatch):
    engine, read = Local(tiny.transformer(), "tiny"), []
    network = engine._batcher._network
    forward = network.forward
    monkeypatch.setattr(
        network, "forward", lambda batch, rows: read.append(len(batch.subwords)) or forward(batch, rows)
    )
    monkeypatch.setattr(kv_store, "_MOST_BYTES", 1_000_000)
    for start in range(0, 20_000, 700):
        [ids] = engine.encode([english()[start : start + 500]])
        prompt = Prompt.of(str(start), ids[:100])
        engine.after([ids := ids[100:]], prompt)
    read.clear()
    engine.after([(*ids, 5), (*ids, 6), (*ids, 6, 7)], prompt)
    engine.after([(*ids, 5, 8), (*ids, 6, 7, 9)], prompt)
    assert read == [3, 2]
    assert 500_000 < engine._batcher._store.size() <= 1_000_000


@pytest.mark.parametrize("text", [" ".join(english(12_000).split()), chinese()[:4000].replace("\n", ""), "x" * 3000])
def test_the_window_seldom_moves_and_does_not_depend_on_how_much_was_sent(text):
    starts = set()
    for end in range(2000, len(text), 5):
        shown = window(text[:end], TO_TYPE)
        assert shown == window(text[end - 2000 : end], TO_TYPE) and 100 <= len(shown) <= TO_TYPE
        starts.add(end - len(shown))
    assert len(set(text)) == 1 or len(starts) < len(text) / (200 if text[0].isascii() else 40)


def test_subwords_spell_their_text_and_a_special_one_in_a_text_stays_text():
    engine, text = Local(tiny.transformer(), "tiny"), "<|end|> Zoë\t🎉 人\n"
    [ids] = engine.encode([text])
    assert b"".join(engine.subwords()[subword] for subword in ids) == text.encode() and 0 not in ids[1:]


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


def test_shards_are_found_by_their_index_whatever_their_names(tmp_path):
    whole, folder = tiny.transformer(), tmp_path / "sharded"
    AutoModelForCausalLM.from_pretrained(whole).save_pretrained(folder, max_shard_size="60KB")
    shutil.copy(whole / "tokenizer.json", folder)
    index = folder / "model.safetensors.index.json"
    index.write_text(index.read_text().replace('"model-0', '"model.safetensors-0'))
    shards = [
        path.rename(folder / path.name.replace("model-", "model.safetensors-")) for path in folder.glob("model-*")
    ]
    assert len(shards) > 1
    assert_close(after(Local(source.fetch(str(folder)), "sharded"), [(0, 5, 9)]), plainly(whole, [(0, 5, 9)]))
    shards[0].unlink()
    assert not source.at_hand(str(folder))


def test_a_model_that_also_reads_pictures_gives_its_librarys_numbers(tmp_path):
    text = {**tiny.SIZES, **tiny.LLAMA, "bos_token_id": 0, "eos_token_id": 0, "sliding_window": 8}
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model("gemma3", text_config=text, vision_config=vision)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    shutil.copy(tiny.transformer() / "tokenizer.json", tmp_path)
    sequence = tuple(range(30))
    assert_close(after(Local(tmp_path, "nested"), [sequence]), plainly(tmp_path, [sequence]))


def test_the_default_is_fetched_at_its_revision_without_telemetry_and_an_absent_hub_is_named(monkeypatch):
    asked = []

    def offline(name, revision, **_):
        asked.append((name, revision, huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY))
        raise OSError("Dry run cannot be performed") from ConnectionRefusedError("Connection refused")

    monkeypatch.setattr(source, "at_hand", lambda _: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", False)
    for name in (source.DEFAULT, "a/b@v2"):
        with pytest.raises(nextword.Problem, match="hub cannot be reached.*Connection refused"):
            source.fetch(name)
    assert len(asked[0][1]) == 40 and asked[1] == ("a/b", "v2", True)
    assert not huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY

"""Tiny transformers with random weights, made as the hub's are stored."""

import tempfile
from functools import cache
from pathlib import Path

from tests.samples import chinese as chinese_text
from tests.samples import english

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 700}
LLAMA = {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
FAMILIES = {
    "llama": {**LLAMA, "tie_word_embeddings": True},
    "qwen2": LLAMA,  # has biases
    "qwen3": LLAMA,  # normalises its heads
    "mistral": {**LLAMA, "sliding_window": 16},
    "gpt2": {},
    "gpt_neox": {"intermediate_size": 48},
    "bloom": {},  # has an attention of its own
}
_folders = tempfile.TemporaryDirectory()


@cache
def _tokenizer(chinese):
    from tokenizers import ByteLevelBPETokenizer

    tokenizer = ByteLevelBPETokenizer()
    text = chinese_text() if chinese else english()
    tokenizer.train_from_iterator([text], SIZES["vocab_size"], show_progress=False, special_tokens=["<|end|>"])
    return tokenizer


@cache
def transformer(family="llama", seed=0, chinese=False):
    """Its folder."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    folder = Path(_folders.name, f"{family}-{seed}{'-zh' * chinese}")
    config = AutoConfig.for_model(family, **SIZES, **FAMILIES[family], bos_token_id=0, eos_token_id=0)
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(seed)
        model = AutoModelForCausalLM.from_config(config)
        for weight in model.parameters():  # large enough to matter, and such as bfloat16 holds
            weight.copy_((weight + 0.15 * torch.randn_like(weight)).bfloat16())
    model.save_pretrained(folder)
    _tokenizer(chinese).save(str(folder / "tokenizer.json"))
    return folder

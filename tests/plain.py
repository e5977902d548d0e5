"""A transformer's figures by the formula in docs/bases.md, with nothing of Nextword's."""

import re
from functools import cache

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM


@cache
def _opened(folder):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    texts = tokenizer.decode_batch([[subword] for subword in range(model.config.vocab_size)])
    return tokenizer, model, np.array([not (text[:1].isalnum() or re.match("['’][a-z]", text)) for text in texts])


def plain_bits(folder, words):
    """Of each word, in a text that has them with single spaces."""
    tokenizer, model, ends_word = _opened(folder)
    spelled = [tokenizer.encode(" " * bool(at) + word).ids for at, word in enumerate(words)]
    ids = [model.config.bos_token_id, *(subword for word in spelled for subword in word)]
    with torch.no_grad():
        rows = model(torch.tensor([ids])).logits[0].softmax(1).double().numpy()
    ends = np.append(1, rows[1:] @ ends_word)
    places = np.cumsum([0, *map(len, spelled)])
    logs = np.append(0, np.log2(rows[np.arange(len(ids) - 1), ids[1:]]).cumsum())
    return -np.diff(logs[places] + np.log2(ends[places]))

"""The transformer in this process."""

import json
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from tokenizers.models import BPE

from nextword.interface.messages import Problem, excerpt
from nextword.models.transformer import source
from nextword.models.transformer.batching import Batcher
from nextword.models.transformer.contract import NO_PROMPT, Ids, SharedPrompt, Transformer
from nextword.models.transformer.kv_cache import Owner
from nextword.models.transformer.llama import Llama, is_llama
from nextword.results import Weights
from nextword.system import scope

_CONTEXT_LENGTH = 2_048  # subwords, at most: every step attends to them all


class Local(Transformer):
    def __init__(self, folder: Path, name: str) -> None:
        try:
            self._load(folder, name)
        except Exception as error:  # three libraries read these files, each with errors of its own
            cause = excerpt(str(error) or type(error).__name__, 200)
            raise Problem(
                "no_base", "%(name)s cannot be used as the pretrained model: %(cause)s", name=name, cause=cause
            ) from None

    def _load(self, folder: Path, name: str) -> None:
        self._weights = source.weights_in(folder, name)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a text that spells one out stays text
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        if isinstance(self._tokenizer.model, BPE):  # it would remember every word that anyone has typed
            self._tokenizer.model._resize_cache(0)
        config = json.loads((folder / "config.json").read_bytes())
        start = next(config[key] for key in ("bos_token_id", "eos_token_id") if config.get(key) is not None)
        self._start = start[0] if isinstance(start, list) else start
        trained_length = config.get("max_position_embeddings", config.get("n_positions", _CONTEXT_LENGTH))
        self._context_length = min(trained_length, _CONTEXT_LENGTH)
        with torch.inference_mode():
            network = Llama if is_llama(folder) else import_module("nextword.models.transformer.other").Other
            self._batcher = Batcher(network(folder))
        self._subwords = _bytes_of(self._tokenizer, self.after([(self._start,)]).shape[1])
        [sample] = self.encode([" 龘ᚠ"])
        if b"".join(self._subwords[subword] for subword in sample[1:]) != " 龘ᚠ".encode():
            raise ValueError("its tokenizer is not byte-level")

    def weights(self) -> Weights:
        return self._weights

    def subwords(self) -> list[bytes]:
        return self._subwords

    def encode(self, texts: Sequence[str]) -> list[Ids]:
        encoded = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [(self._start, *each.ids) for each in encoded]

    def after(self, sequences: Sequence[Ids], prompt: SharedPrompt = NO_PROMPT) -> np.ndarray:
        rows: dict[Ids, np.ndarray] = {}
        for dropped in set(map(self._dropped, sequences)):
            group = [sequence for sequence in sequences if self._dropped(sequence) == dropped]
            shortened = [(self._start, *sequence[1 + dropped :]) for sequence in group] if dropped else group
            owner = Owner(scope.current.get(), _rest_of(prompt, dropped))
            rows.update(zip(group, self._batcher.read(shortened, owner), strict=True))
        return np.stack([rows[sequence] for sequence in sequences])

    def _dropped(self, sequence: Ids) -> int:
        """Half of the context goes at a time, so that the next subwords find the rest in the cache."""
        excess = max(len(sequence) - self._context_length, 0)
        half = self._context_length // 2
        return -(-excess // half) * half


def _rest_of(prompt: SharedPrompt, dropped: int) -> SharedPrompt:
    """Under a name of its own: a long draft moves up to where the prompt stood, and must not be compared with it."""
    if not dropped or prompt == NO_PROMPT:
        return prompt
    return SharedPrompt(f"{prompt.name} from {dropped}", max(prompt.length - dropped, 0))


def _bytes_of(tokenizer: Tokenizer, count: int) -> list[bytes]:
    """A byte-level vocabulary writes a printable byte as its Latin-1 letter, and the others as U+0100 and on."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(0x100) if byte not in printable]
    to_byte = {0x100 + at: byte for at, byte in enumerate(others)}
    added = tokenizer.get_added_tokens_decoder()

    def spelled(subword: int) -> bytes:
        if subword in added:
            return b"" if added[subword].special else added[subword].content.encode()
        return (tokenizer.id_to_token(subword) or "").translate(to_byte).encode("latin-1", "replace")

    return list(map(spelled, range(count)))

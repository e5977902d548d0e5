"""The transformer in this process."""

import json
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import BPE

from nextword.interface.messages import Problem, excerpt
from nextword.models.transformer import source
from nextword.models.transformer.batching import Batcher, Output
from nextword.models.transformer.contract import NO_PROMPT, Ids, Outputs, Prompt, Transformer
from nextword.models.transformer.llama import Llama, is_llama
from nextword.results import Weights
from nextword.system import scope

_LONGEST_DRAFT = 2_048  # subwords: every step attends to them all
_LONGEST_PROMPT = 3_200  # subwords: twenty such fit in the KV store, and reading one takes seconds
_LONGEST_UNCACHED_PROMPT = 256  # for a network that reads it again at each step
_WIDE_WINDOW = 4_096  # subwords: Mistral's
_SAMPLE = (
    "It was late in the year, and the old road to the coast had been closed for weeks. “We can still go by train,” she "
    "said, “if you book 2 tickets today.”\n\nHe looked at the map and agreed. 我们明天一起坐火车去。"
)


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
        config |= config.get("text_config") or {}  # of a model that also reads pictures
        start = next(config[key] for key in ("bos_token_id", "eos_token_id") if config.get(key) is not None)
        self._start = start[0] if isinstance(start, list) else start
        self._context_length = config.get("max_position_embeddings", config.get("n_positions", _LONGEST_DRAFT))
        # Our attention sees all that it is given. That is right for a window which is as long as what we read.
        sliding_window = config.get("sliding_window") if config.get("use_sliding_window", True) else None
        window = sliding_window or self._context_length
        slides = window < min(self._context_length, _WIDE_WINDOW)
        if not slides:
            self._context_length = min(self._context_length, window)
        if is_llama(folder) and not slides:
            network = Llama(folder, *self.encode([_SAMPLE]))
        else:
            network = import_module("nextword.models.transformer.other").Other(folder, may_cache=not slides)
        self._batcher = Batcher(network)
        longest = _LONGEST_PROMPT if network.uses_cache else _LONGEST_UNCACHED_PROMPT
        self._longest_prompt = min(longest, self._context_length // 2)
        self._subwords = _bytes_of(self._tokenizer, self.after([(self._start,)]).probabilities.shape[1])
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

    def longest_prompt(self) -> int:
        return self._longest_prompt

    def after(self, sequences: Sequence[Ids], prompt: Prompt = NO_PROMPT) -> Outputs:
        room = min(self._context_length - len(prompt), _LONGEST_DRAFT)
        by_dropped: dict[int, list[Ids]] = defaultdict(list)
        for sequence in sequences:
            by_dropped[_dropped(sequence, room)].append(sequence)
        rows: dict[Ids, Output] = {}
        for dropped, group in by_dropped.items():
            shortened = [sequence[:1] + sequence[1 + dropped :] for sequence in group]
            rows.update(zip(group, self._batcher.read(shortened, prompt, scope.current.get()), strict=True))
        states, probabilities = zip(*(rows[sequence] for sequence in sequences), strict=True)
        return Outputs(np.stack(probabilities), np.stack(states))

    def states(self, sequence: Ids, prompt: Prompt = NO_PROMPT) -> np.ndarray:
        beginnings = [sequence[:end] for end in range(1, len(sequence) + 1)]
        outputs = self._batcher.read(beginnings, prompt, scope.current.get(), predicts=False)
        return np.stack([each.state for each in outputs])

    def read_ahead(self, prompt: Prompt) -> int:
        return self._batcher.read_ahead(prompt)


def _dropped(sequence: Ids, room: int) -> int:
    """How many early subwords to drop so that the rest fits in `room`.

    Half of the room goes at a time, so that the next subwords find the rest in the cache.
    """
    excess = max(len(sequence) - room, 0)
    half = room // 2
    return -(-excess // half) * half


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

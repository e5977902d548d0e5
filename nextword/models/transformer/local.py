"""The transformer in this process."""

import json
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from nextword.interface.messages import Problem, excerpt
from nextword.models.transformer import source
from nextword.models.transformer.batching import Batcher
from nextword.models.transformer.contract import Opening, Spellings, Transformer
from nextword.models.transformer.llama import Llama, is_llama
from nextword.results import Weights
from nextword.text.scripts import is_unspaced

_MOST_SUBWORDS = 768  # of one text; only a window of rare symbols has more
_AT_A_TIME = 4_000  # texts to spell: the tokenizer's answer for one takes a kilobyte
_GOES_ON = re.compile(r"[^\W_]|['’][a-z]|’$")


class Local(Transformer):
    def __init__(self, folder: Path, name: str) -> None:
        try:
            self._weights, config = source.weights_in(folder, name), json.loads((folder / "config.json").read_bytes())
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            if self._tokenizer.decode(self._tokenizer.encode(" 龘ᚠ", add_special_tokens=False).ids) != " 龘ᚠ":
                raise ValueError("its tokenizer is not byte-level")
            self._tokenizer.encode_special_tokens = True  # a text that spells one out stays text
            self._tokenizer.no_truncation()
            self._tokenizer.no_padding()
            start = next(config[key] for key in ("bos_token_id", "eos_token_id") if config.get(key) is not None)
            self._start = start[0] if isinstance(start, list) else start
            self._longest = min(config.get("max_position_embeddings", config.get("n_positions", 2**30)), _MOST_SUBWORDS)
            with torch.inference_mode():
                network = Llama if is_llama(folder) else import_module("nextword.models.transformer.other").Other
                self._batcher = Batcher(network(folder))
            self._size = self.after([""]).shape[1]
        except Exception as error:  # three libraries read these files, each with errors of its own
            cause = excerpt(str(error) or type(error).__name__, 200)
            raise Problem(
                "no_base", "%(name)s cannot be used as the pretrained model: %(cause)s", name=name, cause=cause
            ) from None

    def weights(self) -> Weights:
        return self._weights

    def openings(self) -> np.ndarray:
        return self._openings

    @cached_property
    def _openings(self) -> np.ndarray:
        return np.array([_opening(self._tokenizer.decode([subword])) for subword in range(self._size)], np.uint8)

    def _subwords(self, texts: list[str]) -> list[list[int]]:
        return [each.ids for each in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def spell(self, texts: list[str]) -> Spellings:
        found = np.zeros((len(texts), 2), np.int32)
        for at in range(0, len(texts), _AT_A_TIME):
            some = self._subwords(texts[at : at + _AT_A_TIME])
            found[at : at + len(some)] = [(ids[0], len(ids)) if ids else (self._start, 0) for ids in some]
        return Spellings(*found.T.copy())

    def after(self, texts: list[str]) -> np.ndarray:
        sequences = [[self._start, *ids[1 - self._longest :]] for ids in self._subwords(texts)]
        chains: list[tuple[list[int], list[int]]] = []  # a sequence, and the texts that are prefixes of it
        for number in sorted(range(len(texts)), key=lambda number: -len(sequences[number])):
            own = sequences[number]
            if not (chain := next((chain for chain in chains if chain[0][: len(own)] == own), None)):
                chains.append(chain := (own, []))
            chain[1].append(number)
        rows: dict[int, np.ndarray] = {}
        for sequence, numbers in chains:  # in turn, so that each finds the states of those before
            ends = sorted({len(sequences[number]) - 1 for number in numbers})
            after = dict(zip(ends, self._batcher.read(sequence, ends).result(), strict=True))
            rows |= {number: after[len(sequences[number]) - 1] for number in numbers}
        return np.stack([rows[number] for number in range(len(texts))])


def _opening(text: str) -> Opening:
    """A special subword decodes to nothing, and a part of a character to U+FFFD."""
    if not text or text.lstrip(" ")[:1] in ("\n", "\r"):
        return Opening.BREAK
    if text[0].isspace() or text[0] == "\ufffd" or (text[0].isalpha() and is_unspaced(text[0])):
        return Opening.SPACED
    return Opening.GLUED if _GOES_ON.match(text) else Opening.MARK

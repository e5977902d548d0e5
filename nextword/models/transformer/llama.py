"""The forward pass of the Llama family, to which SmolLM2 and Qwen belong.

The transformers library gives nearly the same numbers, and the tests hold this to them. But its step takes several
times as long, and importing it and torch takes seconds and 400 MB.
"""

import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import ml_dtypes  # noqa: F401  teaches numpy bfloat16, in which most weights come
import numpy as np
from safetensors import safe_open

from nextword.models.transformer import kernels, source
from nextword.models.transformer.contract import Ids
from nextword.models.transformer.kv_cache import Batch, KvCache
from nextword.models.transformer.linear import Linear

_FAMILY = ("llama", "mistral", "qwen2", "qwen3")
_ROWS = 4_096  # of the output matrix, packed at a time: each is in float32 for a moment


class _Files:
    """Each tensor is read by itself, so that no mapped page stays in memory."""

    def __init__(self, folder: Path) -> None:
        self.paths: dict[str, Path] = {}
        for path in source.weight_files(folder):
            with safe_open(path, "np") as file:
                self.paths |= dict.fromkeys(file.keys(), path)

    def stored(self, name: str, rows: slice = slice(None)) -> np.ndarray:
        with safe_open(self.paths[name], "np") as file:
            return file.get_slice(name)[rows]

    def tensor(self, name: str, rows: slice = slice(None)) -> np.ndarray:
        return self.stored(name, rows).astype(np.float32)

    def optional(self, name: str) -> np.ndarray | None:
        return self.tensor(name) if name in self.paths else None

    def linear(self, *names: str) -> Linear:
        """One layer for several projections that take the same input."""
        found = [self.optional(f"{name}.bias") for name in names]
        biases = [bias for bias in found if bias is not None]

        def rows() -> Iterable[np.ndarray]:
            yield np.concatenate([self.tensor(f"{name}.weight") for name in names])

        return Linear(rows, np.concatenate(biases) if biases else None, rotates=False)


class _Embeddings:
    """The embeddings, in a file that is not mapped. A step reads only a few rows, so they need no memory."""

    def __init__(self, blocks: Iterable[np.ndarray]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        for block in blocks:
            self._file.write(block.tobytes())
            self._dtype, self._size = block.dtype, block[0].nbytes
        self._file.flush()

    def __call__(self, subwords: list[int]) -> np.ndarray:
        rows = b"".join(os.pread(self._file.fileno(), self._size, self._size * subword) for subword in subwords)
        return np.frombuffer(rows, self._dtype).reshape(len(subwords), -1).astype(np.float32)


class _Layer(NamedTuple):
    attention_norm: np.ndarray
    qkv: Linear  # the projections to queries, keys and values, as one
    head_norm: np.ndarray | None  # [heads, size], for queries and keys
    attention_output: Linear
    mlp_norm: np.ndarray
    up: Linear  # the gate and the up projection, as one
    down: Linear

    @classmethod
    def read(cls, files: _Files, prefix: str, query_heads: int, key_heads: int) -> "_Layer":
        attention, mlp = f"{prefix}.self_attn", f"{prefix}.mlp"
        norms = []
        for name, heads in (("q", query_heads), ("k", key_heads)):
            weight = files.optional(f"{attention}.{name}_norm.weight")
            if weight is not None:
                norms.append(np.tile(weight, (heads, 1)))
        return cls(
            files.tensor(f"{prefix}.input_layernorm.weight"),
            files.linear(*(f"{attention}.{name}_proj" for name in "qkv")),
            np.concatenate(norms) if norms else None,
            files.linear(f"{attention}.o_proj"),
            files.tensor(f"{prefix}.post_attention_layernorm.weight"),
            files.linear(f"{mlp}.gate_proj", f"{mlp}.up_proj"),
            files.linear(f"{mlp}.down_proj"),
        )


def is_llama(folder: Path) -> bool:
    """Whether the model is of the Llama family, with none of the variations that are left to transformers."""
    config = json.loads((folder / "config.json").read_bytes())
    rotation = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return (
        config.get("model_type") in _FAMILY
        and config.get("hidden_act") == "silu"
        and rotation.get("rope_type", rotation.get("type", "default")) == "default"
        and "quantization_config" not in config
    )


class Llama:
    uses_cache = True

    def __init__(self, folder: Path, sample: Ids) -> None:
        """`sample` is some ordinary text, by which the weights are rounded."""
        config = json.loads((folder / "config.json").read_bytes())
        files = _Files(folder)
        self.epsilon = config["rms_norm_eps"]
        self.query_heads = config["num_attention_heads"]
        self.key_heads = config.get("num_key_value_heads") or self.query_heads
        self.size = config.get("head_dim") or config["hidden_size"] // self.query_heads
        theta = (config.get("rope_parameters") or config).get("rope_theta", 10_000)
        self.frequencies = 1 / theta ** (np.arange(0, self.size, 2) / self.size)  # RoPE: radians a position

        embeddings = "model.embed_tokens.weight"
        output = "lm_head.weight" if "lm_head.weight" in files.paths else embeddings
        count = config["vocab_size"]
        blocks = [slice(at, min(at + _ROWS, count)) for at in range(0, count, _ROWS)]
        self.output = Linear(lambda: (files.tensor(output, rows) for rows in blocks), None, rotates=True)
        self.embeddings = _Embeddings(files.stored(embeddings, rows) for rows in blocks)
        self.layers = [
            _Layer.read(files, f"model.layers.{n}", self.query_heads, self.key_heads)
            for n in range(config["num_hidden_layers"])
        ]
        self.norm = files.tensor("model.norm.weight")
        cache = KvCache()
        cache.add(sample)
        self.forward(Batch([(cache, len(sample))]), list(range(1, len(sample))))

    def forward(self, batch: Batch, rows: list[int]) -> tuple[np.ndarray, np.ndarray]:
        hidden = self.embeddings(batch.subwords)
        angles = batch.positions[:, None] * self.frequencies  # [slots, size ÷ 2]
        cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        for number, layer in enumerate(self.layers):
            heads = layer.qkv(self._normed(hidden, layer.attention_norm))
            hidden += layer.attention_output(self._attend(batch, number, heads, cosines, sines))
            gate_and_up = layer.up(self._normed(hidden, layer.mlp_norm))  # [slots, 2 × intermediate size]
            hidden += layer.down(kernels.swiglu(gate_and_up))
        states = self._normed(hidden, self.norm)
        return states, self.output(states[rows])

    def _attend(
        self, batch: Batch, layer: int, heads: np.ndarray, cosines: np.ndarray, sines: np.ndarray
    ) -> np.ndarray:
        slots = len(heads)
        rotated = self.query_heads + self.key_heads  # the heads that get RoPE: values do not
        heads = heads.reshape(slots, -1, self.size)  # queries, then keys, then values
        weights = self.layers[layer].head_norm
        if weights is not None:
            both = heads[:, :rotated]
            both *= weights / np.sqrt(np.square(both).mean(2, keepdims=True) + self.epsilon)
        kernels.rotate(heads, rotated, cosines, sines)
        queries = heads[:, : self.query_heads] * self.size**-0.5
        pairs = heads[:, self.query_heads :].reshape(slots, 2, self.key_heads, self.size)
        return batch.attend(layer, len(self.layers), queries, pairs).reshape(slots, -1)

    def _normed(self, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return kernels.rms_norm(vectors, weights, self.epsilon)

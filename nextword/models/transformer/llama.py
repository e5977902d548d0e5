"""The forward pass of the Llama family, to which SmolLM2 and Qwen belong.

The transformers library gives the same numbers, and the tests hold this to them. But importing it takes 150 MB, which
leaves no room for the KV cache within 700 MB, and its step takes half as long again.
"""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open
from torch.nn import functional

from nextword.models.transformer.kv_cache import Batch

_FAMILY = ("llama", "mistral", "qwen2", "qwen3")
_BLOCK = 512
_ROWS = 4_096  # of the output matrix, packed at a time: each is in float32 for a moment

Linear = Callable[[torch.Tensor], torch.Tensor]


def _linear(weight: torch.Tensor, bias: torch.Tensor | None = None) -> Linear:
    """A step waits for memory, so weights take two bytes. Where FBGEMM runs, the arithmetic stays in float32."""
    if torch.backends.quantized.engine not in ("x86", "fbgemm"):
        half, offset = weight.half(), 0 if bias is None else bias
        return lambda inputs: functional.linear(inputs.half(), half).float() + offset
    # FBGEMM pads the inputs to a multiple of its block, which would be half as much memory again for a width of 576.
    width = weight.shape[1]
    main = width - width % _BLOCK if width > _BLOCK and width % _BLOCK <= _BLOCK // 4 else width
    packed = torch.ops.quantized.linear_prepack_fp16(weight[:, :main].contiguous(), bias)
    product, rest = torch.ops.quantized.linear_dynamic_fp16.default, weight[:, main:].T.contiguous().half()
    if main == width:
        return lambda inputs: product(inputs, packed)
    return lambda inputs: product(inputs[:, :main], packed).addmm_(inputs[:, main:], rest.float())


class _Files:
    """Each tensor is read by itself, so that no mapped page stays in memory."""

    def __init__(self, folder: Path) -> None:
        self.places: dict[str, Path] = {}
        for path in folder.glob("model*.safetensors"):
            with safe_open(path, "pt") as file:
                self.places |= dict.fromkeys(file.keys(), path)

    def tensor(self, name: str, rows: slice = slice(None)) -> torch.Tensor:
        with safe_open(self.places[name], "pt") as file:
            return file.get_slice(name)[rows].to(torch.float32, copy=True)

    def optional(self, name: str) -> torch.Tensor | None:
        return self.tensor(name) if name in self.places else None

    def linear(self, *names: str) -> Linear:
        """Several that take the same input, as one."""
        biases = [bias for name in names if (bias := self.optional(f"{name}.bias")) is not None]
        weight = torch.cat([self.tensor(f"{name}.weight") for name in names])
        return _linear(weight, torch.cat(biases) if biases else None)


class _Layer(NamedTuple):
    attention_norm: torch.Tensor
    heads: Linear  # queries, keys and values
    head_norm: torch.Tensor | None  # [heads, size], for queries and keys
    merge: Linear
    feed_norm: torch.Tensor
    up: Linear  # the gate and the up projection, as one
    down: Linear

    @classmethod
    def read(cls, files: _Files, prefix: str, query_heads: int, key_heads: int) -> "_Layer":
        attention, feed = f"{prefix}.self_attn", f"{prefix}.mlp"
        norms = [
            weight.expand(heads, -1)
            for name, heads in (("q", query_heads), ("k", key_heads))
            if (weight := files.optional(f"{attention}.{name}_norm.weight")) is not None
        ]
        return cls(
            files.tensor(f"{prefix}.input_layernorm.weight"),
            files.linear(*(f"{attention}.{name}_proj" for name in "qkv")),
            torch.cat(norms) if norms else None,
            files.linear(f"{attention}.o_proj"),
            files.tensor(f"{prefix}.post_attention_layernorm.weight"),
            files.linear(f"{feed}.gate_proj", f"{feed}.up_proj"),
            files.linear(f"{feed}.down_proj"),
        )


def is_llama(folder: Path) -> bool:
    """With none of the variations that are left to the transformers library."""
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

    def __init__(self, folder: Path) -> None:
        config, files = json.loads((folder / "config.json").read_bytes()), _Files(folder)
        self.width, self.epsilon = config["hidden_size"], config["rms_norm_eps"]
        self.query_heads = config["num_attention_heads"]
        self.key_heads = config.get("num_key_value_heads") or self.query_heads
        self.size = config.get("head_dim") or self.width // self.query_heads
        theta = (config.get("rope_parameters") or config).get("rope_theta", 10_000)
        self.frequencies = 1 / theta ** (torch.arange(0, self.size, 2) / self.size)  # radians for each place

        embeddings = "model.embed_tokens.weight"
        output = "lm_head.weight" if "lm_head.weight" in files.places else embeddings
        blocks = [slice(at, min(at + _ROWS, config["vocab_size"])) for at in range(0, config["vocab_size"], _ROWS)]
        self.output = [_linear(files.tensor(output, rows)) for rows in blocks]
        self.embeddings = tempfile.TemporaryFile()  # noqa: SIM115  a step reads a few rows, so they need no memory
        for rows in blocks:
            self.embeddings.write(files.tensor(embeddings, rows).numpy().data)
        self.embeddings.flush()
        self.layers = [
            _Layer.read(files, f"model.layers.{n}", self.query_heads, self.key_heads)
            for n in range(config["num_hidden_layers"])
        ]
        self.norm = files.tensor("model.norm.weight")

    def logits(self, batch: Batch, rows: list[int]) -> torch.Tensor:
        hidden, angles = self._embedded(batch.subwords), (batch.positions[:, None] * self.frequencies)[:, None]
        cosines, sines = torch.cat([angles.cos()] * 2, 2), torch.cat([-angles.sin(), angles.sin()], 2)
        places, rotated = len(hidden), self.query_heads + self.key_heads
        for number, layer in enumerate(self.layers):
            heads = layer.heads(self._normed(hidden, layer.attention_norm)).view(places, -1, self.size)
            both = heads[:, :rotated]  # queries and keys, changed in place
            if layer.head_norm is not None:
                both.copy_(self._normed(both, None) * layer.head_norm)
            torch.addcmul(both * cosines, both.roll(self.size // 2, 2), sines, out=both)
            heads = heads.transpose(0, 1)
            pairs = heads[self.query_heads :].unflatten(0, (2, -1))
            hidden += layer.merge(batch.attend(number, heads[: self.query_heads], pairs, None).reshape(places, -1))
            gate, value = layer.up(self._normed(hidden, layer.feed_norm)).chunk(2, 1)
            hidden += layer.down(functional.silu(gate) * value)
        if not rows:
            return hidden[:0]
        final = self._normed(hidden[rows], self.norm)
        return torch.cat([block(final) for block in self.output], 1)

    def _normed(self, vectors: torch.Tensor, weight: torch.Tensor | None) -> torch.Tensor:
        return torch.rms_norm(vectors, vectors.shape[-1:], weight, self.epsilon)

    def _embedded(self, subwords: list[int]) -> torch.Tensor:
        size = 4 * self.width
        rows = bytearray().join(os.pread(self.embeddings.fileno(), size, size * subword) for subword in subwords)
        return torch.frombuffer(rows, dtype=torch.float32).view(-1, self.width)

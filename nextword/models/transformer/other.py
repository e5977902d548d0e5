"""Any other causal model, through the transformers library."""

from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface, AutoModelForCausalLM

from nextword.models.transformer.kv_cache import Batch, KvCache

_NAME = "nextword"
_batch: ContextVar[tuple[Batch, int]] = ContextVar("batch")  # with the number of layers
_SAME = 0.1  # the mean difference of log-probabilities, up to which the rounding of keys and values explains it


def _attend(
    module: Any, queries: Any, keys: Any, values: Any, *_mask: Any, scaling: float | None = None, **_: Any
) -> tuple[torch.Tensor, None]:
    batch, layers = _batch.get()
    scaled = queries[0].transpose(0, 1) * (scaling or queries.shape[3] ** -0.5)  # [slots, heads, size]
    pairs = torch.cat([keys, values]).permute(2, 0, 1, 3)  # [slots, 2, heads, size]
    return torch.from_numpy(batch.attend(module.layer_idx, layers, scaled.numpy(), pairs.numpy()))[None], None


class Other:
    def __init__(self, folder: Path, may_cache: bool) -> None:
        AttentionInterface.register(_NAME, _attend)
        self.model = AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, local_files_only=True
        ).eval()
        self.uses_cache = may_cache and self._takes_our_attention()

    @torch.inference_mode()
    def forward(self, batch: Batch, rows: list[int]) -> tuple[np.ndarray, np.ndarray]:
        _batch.set((batch, self.model.config.get_text_config().num_hidden_layers))
        given = {"position_ids": torch.from_numpy(batch.positions)[None]} if self.uses_cache else {}
        outputs = self.model(torch.tensor([batch.subwords]), use_cache=False, output_hidden_states=True, **given)
        return outputs.hidden_states[-1][0].numpy(), outputs.logits[0, rows].numpy()

    def _takes_our_attention(self) -> bool:
        """Whether a text that is read in two parts through our KV cache gives the same as when it is read whole.

        A model that mixes positions in some other way must read each text whole.
        """
        subwords = tuple(range(1, 13))
        usual = self.model.config._attn_implementation
        self.uses_cache = False
        whole = self._read(KvCache(), subwords)
        try:
            self.model.set_attn_implementation(_NAME)
            self.uses_cache = True
            cache = KvCache()
            self._read(cache, subwords[:9])
            pieced = self._read(cache, subwords)
            if cache.pages and (pieced - whole).abs().mean() < _SAME:
                return True
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            pass
        self.model.set_attn_implementation(usual)
        return False

    def _read(self, cache: KvCache, subwords: tuple[int, ...]) -> torch.Tensor:
        cache.plan(subwords)
        batch = Batch([(cache, cache.waiting)])
        _, logits = self.forward(batch, [-1])
        batch.finish()
        return torch.from_numpy(logits).log_softmax(1)

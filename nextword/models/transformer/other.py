"""Any other causal model, through the transformers library."""

from contextvars import ContextVar
from pathlib import Path
from typing import Any

import torch
from transformers import AttentionInterface, AutoModelForCausalLM

from nextword.models.transformer.kv_cache import Batch, KvCache

_NAME = "nextword"
_batch: ContextVar[Batch] = ContextVar("batch")


def _attend(
    module: Any, queries: Any, keys: Any, values: Any, *_mask: Any, scaling: float | None = None, **_: Any
) -> tuple[torch.Tensor, None]:
    return _batch.get().attend(module.layer_idx, queries[0], torch.cat([keys, values]), scaling)[None], None


class Other:
    def __init__(self, folder: Path) -> None:
        AttentionInterface.register(_NAME, _attend)
        self.model = AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, local_files_only=True
        ).eval()
        self.uses_cache = self._takes_our_attention()

    def logits(self, batch: Batch, rows: list[int]) -> torch.Tensor:
        _batch.set(batch)
        given = {"position_ids": batch.positions[None]} if self.uses_cache else {}
        return self.model(torch.tensor([batch.subwords]), use_cache=False, **given).logits[0, rows]

    def _takes_our_attention(self) -> bool:
        """Tried on a text in two pieces. A model that mixes places in some other way must read each text whole."""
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
            if cache.layers and torch.allclose(pieced, whole, atol=0.02):
                return True
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            pass
        self.model.set_attn_implementation(usual)
        return False

    def _read(self, cache: KvCache, subwords: tuple[int, ...]) -> torch.Tensor:
        cache.plan(subwords)
        batch = Batch([(cache, cache.waiting)])
        logits = self.logits(batch, [-1])
        batch.finish()
        return logits.log_softmax(1)

"""Any other causal model, through the transformers library."""

from contextvars import ContextVar
from pathlib import Path
from typing import Any

import torch
from transformers import AttentionInterface, AutoModelForCausalLM

from nextword.models.transformer.states import Batch, State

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
        self.keeps_states = self._takes_our_attention()

    def logits(self, batch: Batch, rows: list[int]) -> torch.Tensor:
        _batch.set(batch)
        given = {"position_ids": batch.positions[None]} if self.keeps_states else {}
        return self.model(torch.tensor([batch.subwords]), use_cache=False, **given).logits[0, rows]

    def _takes_our_attention(self) -> bool:
        """Tried on a text in two pieces. A model that mixes places in some other way must read each text whole."""
        subwords, usual, state = list(range(1, 13)), self.model.config._attn_implementation, State()
        self.keeps_states = False
        whole = self.logits(Batch([(State(), subwords)]), [-1])
        try:
            self.model.set_attn_implementation(_NAME)
            self.keeps_states = True
            for piece in (subwords[:9], subwords[9:]):
                pieced = self.logits(batch := Batch([(state, piece)]), [-1])
                batch.finish()
            if state.layers and torch.allclose(pieced.log_softmax(1), whole.log_softmax(1), atol=0.02):
                return True
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            pass
        self.model.set_attn_implementation(usual)
        return False

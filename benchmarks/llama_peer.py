"""llama.cpp with the same weights in Q8_0, built for this processor. docs/benchmarks.md says how to install it."""

import ctypes
import json
from pathlib import Path

import gguf
import llama_cpp
import ml_dtypes  # noqa: F401  teaches numpy bfloat16
import numpy as np
from safetensors.numpy import load_file

from benchmarks.harness import WORK


def _converted(folder: Path) -> Path:
    """A GGUF file with no tokenizer, since it is given subwords."""
    config, path = json.loads((folder / "config.json").read_bytes()), WORK / f"{folder.name}.gguf"
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(key_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        tensor = tensor.astype(np.float32)
        if count := {"q_proj": heads, "k_proj": key_heads}.get(name.split(".")[-2]):  # it rotates neighbouring pairs
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@llama_cpp.llama_log_callback
def _quiet(_level: int, _text: bytes, _data: object) -> None:
    pass


class LlamaCpp:
    def __init__(self, folder: Path, threads: int) -> None:
        llama_cpp.llama_log_set(_quiet, ctypes.c_void_p(0))
        llama_cpp.llama_backend_init()
        model = llama_cpp.llama_model_load_from_file(bytes(_converted(folder)), llama_cpp.llama_model_default_params())
        options = llama_cpp.llama_context_default_params()
        options.n_ctx = options.n_batch = 4_096
        options.n_threads = options.n_threads_batch = threads
        self.context = llama_cpp.llama_init_from_model(model, options)
        self.batch = llama_cpp.llama_batch_init(4_096, 0, 1)
        self.size = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def read(self, subwords: tuple[int, ...], start: int, outputs: int) -> np.ndarray:
        """After the first `start` that it has read. Returns the logits of the last `outputs`."""
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(self.context), 0, start, -1)
        batch = self.batch
        batch.n_tokens = len(subwords)
        for at, subword in enumerate(subwords):
            batch.token[at], batch.pos[at], batch.n_seq_id[at], batch.seq_id[at][0] = subword, start + at, 1, 0
            batch.logits[at] = at >= len(subwords) - outputs
        assert llama_cpp.llama_decode(self.context, batch) == 0
        return np.ctypeslib.as_array(llama_cpp.llama_get_logits(self.context), (outputs, self.size))

"""Safetensors checkpoints: those that fixtures keep, and others with the weights of tiny GGUFs."""

import json
import math
import re
import shutil
from pathlib import Path

import numpy as np

from engine_ext.convert.safetensors import find_tensors
from engine_ext.weights.model_file import open_model
from tests.support.gguf_files import f32_values

TINY = Path(__file__).parents[1] / "fixtures" / "tiny"

KEPT = sorted(each.parent.name for each in TINY.glob("*/model.safetensors"))

_TOKENIZER = {
    "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
}
_COMMON = {
    "vocab_size": 101,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 3,
    "head_dim": 16,
    "max_position_embeddings": 512,
    "rms_norm_eps": 1e-5,
}
_WIDE = {"hidden_size": 96, "num_attention_heads": 3, "num_key_value_heads": 1, "head_dim": None}
CONFIGS = {
    "llama3": {
        "model_type": "llama",
        "hidden_size": 96,
        "tie_word_embeddings": True,
        "rope_theta": 500,
        "rope_scaling": {
            "rope_type": "llama3",
            "factor": 8.0,
            "low_freq_factor": 1.0,
            "high_freq_factor": 4.0,
            "original_max_position_embeddings": 32,
        },
    },
    "mistral": {"model_type": "mistral", "rope_parameters": {"rope_theta": 1e6}},
    "granitemoe": {
        **_WIDE,
        "model_type": "granitemoe",
        "tie_word_embeddings": True,
        "rope_theta": 1.5e4,
        "intermediate_size": 32,
        "num_local_experts": 5,
        "num_experts_per_tok": 3,
        "attention_multiplier": 0.3,
        "embedding_multiplier": 12,
        "residual_multiplier": 0.6,
        "logits_scaling": 1.5,
    },
    "qwen2": {**_WIDE, "model_type": "qwen2", "rope_theta": 1e5},
    "qwen3": {"model_type": "qwen3", "tie_word_embeddings": True},
    "qwen3moe": {
        "model_type": "qwen3_moe",
        "num_experts": 5,
        "num_experts_per_tok": 3,
        "moe_intermediate_size": 32,
        "norm_topk_prob": True,
    },
}

_RENAMES = [
    ("token_embd", "model.embed_tokens"),
    ("^output_norm", "model.norm"),
    ("^output", "lm_head"),
    ("^blk", "model.layers"),
    (r"\.attn_norm", ".input_layernorm"),
    ("ffn_norm", "post_attention_layernorm"),
    ("attn_([qk])_norm", r"self_attn.\1_norm"),
    (r"attn_(q|k|v|o)(utput)?\.", r"self_attn.\1_proj."),
    ("ffn_gate_inp", "mlp.gate"),
    ("ffn_(gate|up|down)_exps", r"mlp.experts.{}.\1_proj"),
    ("ffn_(gate|up|down)", r"mlp.\1_proj"),
]


def tiny_weights(name):
    """The tensors of a fixture under transformers' names and in its layout."""
    model = open_model(TINY / f"{name}.gguf")
    weights = {}
    for info in model.tensors.values():
        key, values = info.name, f32_values(info)
        if re.search("attn_[qk].weight", key) and not name.startswith("qwen"):
            size = model.metadata.integer(f"{model.architecture}.rope.dimension_count")
            heads = values.reshape(-1, size, values.shape[-1])
            values = np.concatenate([heads[:, 0::2], heads[:, 1::2]], axis=1).reshape(values.shape)
        for pattern, replacement in _RENAMES:
            key = re.sub(pattern, replacement, key)
        if "{}" in key:
            weights |= {key.format(expert): each for expert, each in enumerate(values)}
        elif key != "rope_freqs.weight":
            weights[key] = values
    return _join_granite_experts(weights) if name == "granitemoe" else weights


def _join_granite_experts(weights):
    for layer in range(2):
        old, new = (f"model.layers.{layer}.{part}" for part in ("mlp", "block_sparse_moe"))
        gate, up, down = (
            np.stack([weights.pop(f"{old}.experts.{each}.{part}_proj.weight") for each in range(5)])
            for part in ("gate", "up", "down")
        )
        weights[f"{new}.input_linear.weight"] = np.concatenate([gate, up], axis=1)
        weights[f"{new}.output_linear.weight"] = down
        weights[f"{new}.router.layer.weight"] = weights.pop(f"{old}.gate.weight")
    return weights


def write_safetensors(path, weights, dtype="F32"):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in weights.items():
        if values.dtype == np.uint8:
            stored = values
        elif dtype == "BF16":
            stored = (np.ascontiguousarray(values).view(np.uint32) >> 16).astype("<u2")
        else:
            stored = values.astype("<f4" if dtype == "F32" else "<f2")
        span = [len(data), len(data) + stored.nbytes]
        header[name] = {
            "dtype": "U8" if stored.dtype == np.uint8 else dtype,
            "shape": values.shape,
            "data_offsets": span,
        }
        data += stored.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def write_checkpoint(folder, name, *, weights=None, dtype="F32", tokenizer=None, **config):
    """A whole checkpoint. `config` overrides fields of config.json."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(_COMMON | CONFIGS[name] | config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer or _TOKENIZER))
    write_safetensors(folder / "model.safetensors", weights or tiny_weights(name), dtype)
    return folder


def write_checkpoint_for(folder, tokenizer):
    """A checkpoint whose embedding has room for the vocabularies of `vocabularies.py`."""
    weights = tiny_weights("qwen3") | {"model.embed_tokens.weight": np.zeros((304, 64), np.float32)}
    return write_checkpoint(folder, "qwen3", weights=weights, tokenizer=tokenizer, vocab_size=304)


def kept_checkpoint(folder, name, **changes):
    """A copy of one of `KEPT`, with a tokenizer. `changes` are to its language model's config."""
    shutil.copytree(TINY / name, folder, ignore=shutil.ignore_patterns("*.gguf"))
    (folder / "tokenizer.json").write_text(json.dumps(_TOKENIZER))
    config = json.loads((folder / "config.json").read_text())
    config.get("text_config", config).update(changes)
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def stored_weights(folder):
    tensors = find_tensors(folder)
    return {
        name: each.rows(0, math.prod(each.shape[:-1])).reshape(each.shape)
        for name, each in tensors.items()
    }

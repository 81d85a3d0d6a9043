"""Writes a GGUF with the shapes of a model that fits an ordinary card, in Q4_K_M.

    python benchmarks/synth_everyday.py 8b 8b.gguf          # Qwen3-8B: 5 GB
    python benchmarks/synth_everyday.py 27b 27b.gguf        # Qwen3.8-27B, with delta nets: 17 GB
    python benchmarks/synth_everyday.py 35b-a3b 35b.gguf    # Qwen3.6-35B-A3B: 21 GB

As with synth_flash_next.py, the weights are random, and llama.cpp loads the file too.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1]))

from benchmarks.synth_weights import F32, Q4_K, Q6_K, Kind, RandomTensors
from engine_ext.weights.metadata import Value

DELTA_HEAD, DELTA_KEY_HEADS = 128, 16


@dataclass(frozen=True)
class Sizes:
    architecture: str
    layers: int
    width: int
    hidden: int
    heads: int
    kv_heads: int
    head_dim: int
    vocabulary: int
    delta_heads: int = 0
    experts: int = 0


MODELS = {
    "8b": Sizes("qwen3", 36, 4096, 12288, 32, 8, 128, 151936),
    "27b": Sizes("qwen35", 64, 5120, 17408, 24, 4, 256, 248320, 48),
    "35b-a3b": Sizes("qwen35moe", 40, 2048, 512, 16, 2, 256, 248320, 32, 256),
}


class Weights(RandomTensors):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self._sizes, width = sizes, sizes.width
        self._random("token_embd", Q4_K, (width, sizes.vocabulary), deviation=1)
        self._random("output", Q6_K, (width, sizes.vocabulary))
        self._given("output_norm", F32, (width,), 1)
        for layer in range(sizes.layers):
            self._prefix, finer = f"blk.{layer}.", Q6_K if layer % 2 else Q4_K
            for norm in "attn_norm", "post_attention_norm" if sizes.delta_heads else "ffn_norm":
                self._given(norm, F32, (width,), 1)
            (self._delta_net if sizes.delta_heads and layer % 4 != 3 else self._attention)(finer)
            if sizes.experts:
                self._router(F32, width, sizes.experts)
                self._feed_forward("_exps", finer, sizes.experts)
            self._feed_forward("_shexp" if sizes.experts else "", finer)

    def _attention(self, finer: Kind) -> None:
        sizes = self._sizes
        queries, keys = sizes.heads * sizes.head_dim, sizes.kv_heads * sizes.head_dim
        self._random("attn_q", Q4_K, (sizes.width, queries * (2 if sizes.delta_heads else 1)))
        self._random("attn_k", Q4_K, (sizes.width, keys))
        self._random("attn_v", finer, (sizes.width, keys))
        self._random("attn_output", Q4_K, (queries, sizes.width))
        for part in "qk":
            self._given(f"attn_{part}_norm", F32, (sizes.head_dim,), 1)

    def _delta_net(self, finer: Kind) -> None:
        width, heads = self._sizes.width, self._sizes.delta_heads
        values, qkv = DELTA_HEAD * heads, DELTA_HEAD * (heads + 2 * DELTA_KEY_HEADS)
        self._random("attn_qkv", finer, (width, qkv))
        self._random("attn_gate", Q4_K, (width, values))
        self._random("ssm_alpha", Q4_K, (width, heads))
        self._random("ssm_beta", Q4_K, (width, heads))
        self._random("ssm_conv1d", F32, (4, qkv))
        self._given("ssm_a", F32, (heads,), -self._rng.uniform(0.02, 1, heads))
        self._given("ssm_dt.bias", F32, (heads,), -1)
        self._given("ssm_norm", F32, (DELTA_HEAD,), 1)
        self._random("ssm_out", Q4_K, (values, width))

    def _feed_forward(self, suffix: str, finer: Kind, *count: int) -> None:
        width, hidden = self._sizes.width, self._sizes.hidden
        for part in "gate", "up":
            self._random(f"ffn_{part}{suffix}", Q4_K, (width, hidden, *count))
        self._random(f"ffn_down{suffix}", finer, (hidden, width, *count))


def metadata(sizes: Sizes) -> dict[str, Value]:
    keys: dict[str, Value] = {
        "block_count": sizes.layers,
        "context_length": 262144,
        "embedding_length": sizes.width,
        "vocab_size": sizes.vocabulary,
        "attention.head_count": sizes.heads,
        "attention.head_count_kv": sizes.kv_heads,
        "attention.key_length": sizes.head_dim,
        "attention.value_length": sizes.head_dim,
        "attention.layer_norm_rms_epsilon": 1e-6,
        "rope.freq_base": 1e7,
    }
    if sizes.delta_heads:
        keys |= {
            "rope.dimension_count": 64,
            "rope.dimension_sections": np.array([11, 11, 10, 0], np.int32),
            "full_attention_interval": 4,
            "ssm.conv_kernel": 4,
            "ssm.state_size": DELTA_HEAD,
            "ssm.inner_size": DELTA_HEAD * sizes.delta_heads,
            "ssm.group_count": DELTA_KEY_HEADS,
            "ssm.time_step_rank": sizes.delta_heads,
        }
    if sizes.experts:
        keys |= {"expert_count": sizes.experts, "expert_used_count": 8}
    for part in ("expert_", "expert_shared_") if sizes.experts else ("",):
        keys[f"{part}feed_forward_length"] = sizes.hidden
    general: dict[str, Value] = {
        "general.architecture": sizes.architecture,
        "general.name": "Synthetic",
        "tokenizer.ggml.model": "none",
    }
    return general | {f"{sizes.architecture}.{key}": value for key, value in keys.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("path", type=Path)
    arguments = parser.parse_args()
    sizes = MODELS[arguments.model]
    Weights(sizes).write(arguments.path, metadata(sizes))


if __name__ == "__main__":
    main()

"""Writes a GGUF with the shapes of one of the other families' usual models, with random weights.

    python benchmarks/synth_families.py gpt-oss-20b oss.gguf               # MXFP4 and Q8_0: 12 GB
    python benchmarks/synth_families.py gemma4-26b-a4b gemma.gguf          # Q4_K_M: 17 GB
    python benchmarks/synth_families.py gemma4-31b few.gguf --layers 6

As with synth_everyday.py, llama.cpp loads the file too.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1]))

from benchmarks.synth_weights import F16, F32, MXFP4, Q4_K, Q5_0, Q6_K, Q8_0, Kind, RandomTensors
from engine_ext.weights.metadata import Value


class Model(RandomTensors):
    """Its matrices take Q4_K_M's types: every other layer has some in a finer one."""

    def __init__(self, layers: int | None) -> None:
        super().__init__()
        self.keys: dict[str, Value] = {}
        self.architecture, self.width, self.count, self.finer = "", 0, layers or 0, Q6_K

    def begin(
        self, architecture: str, layers: int, width: int, vocabulary: int, *, tied: bool = False
    ) -> None:
        self.architecture, self.width, self.count = architecture, width, self.count or layers
        self.keys |= {"block_count": self.count, "context_length": 131072, "vocab_size": vocabulary}
        self.keys |= {"embedding_length": width, "attention.layer_norm_rms_epsilon": 1e-5}
        self.keys |= {"rope.freq_base": 1e6}
        self.matrix("token_embd", width, vocabulary, kind=Q6_K if tied else Q4_K)
        if not tied:
            self.matrix("output", width, vocabulary, kind=Q6_K)
        self.norms("token_embd_norm" if architecture.startswith("lfm2") else "output_norm")

    def layers(self, *norms: str) -> Iterator[int]:
        for index in range(self.count):
            self._prefix, self.finer = f"blk.{index}.", Q6_K if index % 2 else Q4_K
            self.norms(*norms)
            yield index

    def each_layer(self, key: str, value_of: Callable[[int], int]) -> None:
        values = np.array([value_of(index) for index in range(self.count)])
        self.keys[key] = values if values.dtype == bool else values.astype(np.int32)

    def matrix(self, name: str, *shape: int, kind: Kind = Q4_K) -> None:
        if shape[0] % kind.block_values:
            kind = Q5_0 if kind is Q4_K else Q8_0
        self._random(name, kind, shape)

    def vector(self, name: str, *shape: int, value: float = 1) -> None:
        self._given(name, F32, shape, value)

    def norms(self, *names: str, width: int = 0) -> None:
        for name in names:
            self.vector(name, width or self.width)

    def heads(self, heads: int, kv_heads: int, size: int) -> None:
        self.keys |= {"attention.head_count": heads, "attention.head_count_kv": kv_heads}
        self.keys |= {"attention.key_length": size, "attention.value_length": size}

    def attention(
        self, heads: int, kv_heads: int, size: int, parts: str = "qkv", kind: Kind = Q4_K
    ) -> None:
        for part in parts:
            own = self.finer if part == "v" and kind is Q4_K else kind
            rows = size * (heads if part == "q" else kv_heads)
            self.matrix(f"attn_{part}", self.width, rows, kind=own)
        self.matrix("attn_output", heads * size, self.width, kind=kind)

    def feed_forward(self, hidden: int, suffix: str = "", *count: int, gated: bool = True) -> None:
        for part in ("gate", "up") if gated else ("up",):
            self.matrix(f"ffn_{part}{suffix}", self.width, hidden, *count)
        self.matrix(f"ffn_down{suffix}", hidden, self.width, *count, kind=self.finer)

    def router(self, count: int, used: int, hidden: int, *, sigmoid: bool = False) -> None:
        self.keys |= {"expert_count": count, "expert_used_count": used}
        self.keys["expert_feed_forward_length"] = hidden
        self._router(F32, self.width, count, shared_gate=False)
        if sigmoid:
            self.keys |= {"expert_gating_func": 2, "expert_weights_norm": True}
            self.vector("exp_probs_b.bias", count, value=0)

    def mamba2(self, heads: int, groups: int) -> None:
        inner, mixed = 64 * heads, 64 * heads + 2 * 128 * groups
        self.keys |= {"ssm.conv_kernel": 4, "ssm.state_size": 128, "ssm.inner_size": inner}
        self.keys |= {"ssm.time_step_rank": heads, "ssm.group_count": groups}
        self.matrix("ssm_in", self.width, inner + mixed + heads)
        self.matrix("ssm_conv1d", 4, mixed, kind=F32)
        self.vector("ssm_conv1d.bias", mixed, value=0)
        self.vector("ssm_dt.bias", heads, value=-1)
        self.vector("ssm_a", 1, heads, value=-0.5)
        self.vector("ssm_d", 1, heads)
        self.vector("ssm_norm", inner // groups, groups)
        self.matrix("ssm_out", inner, self.width)

    @property
    def metadata(self) -> dict[str, Value]:
        general = {"general.architecture": self.architecture, "general.name": "Synthetic"}
        own = {f"{self.architecture}.{key}": value for key, value in self.keys.items()}
        return {**general, "tokenizer.ggml.model": "none", **own}


def gemma4(
    m: Model, layers: int, width: int, hidden: int, heads: int, kv_heads: tuple[int, int]
) -> None:
    """`kv_heads` are those of the sliding layers and of the full ones."""
    is_small, has_experts = heads == 8, hidden < width
    m.begin("gemma4", layers, width, 262144, tied=True)
    m.heads(heads, 0, 512)
    m.each_layer("attention.head_count_kv", lambda index: kv_heads[index % 6 == 5])
    m.each_layer("attention.sliding_window_pattern", lambda index: index % 6 != 5)
    shared = m.count * 3 // 7 // 6 * 6 * is_small
    m.keys |= {
        "feed_forward_length": hidden,
        "attention.key_length_swa": 256,
        "attention.value_length_swa": 256,
        "attention.sliding_window": 512 if is_small else 1024,
        "attention.shared_kv_layers": shared,
        "embedding_length_per_layer_input": 256 * is_small,
        "rope.dimension_count": 512,
        "rope.dimension_count_swa": 256,
        "rope.freq_base_swa": 1e4,
        "final_logit_softcapping": 30.0,
    }
    m.vector("rope_freqs", 256)
    if is_small:
        m.matrix("per_layer_token_embd", 256 * m.count, 262144)
        m.matrix("per_layer_model_proj", width, 256 * m.count, kind=F16)
        m.norms("per_layer_proj_norm", width=256)
    for index in m.layers("attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm"):
        is_full = index % 6 == 5
        parts = "q" if index >= m.count - shared else "qk" if is_full and not is_small else "qkv"
        m.attention(heads, kv_heads[is_full], 256 << is_full, parts)
        for part in parts[:2]:  # small, since the scores are not scaled
            m.vector(f"attn_{part}_norm", 256 << is_full, value=0.25)
        m.feed_forward(hidden)
        m.vector("layer_output_scale", 1)
        if has_experts:
            m.router(128, 8, 704)
            m.norms("ffn_gate_inp.scale", "pre_ffw_norm_2", "post_ffw_norm_1", "post_ffw_norm_2")
            m.matrix("ffn_gate_up_exps", width, 2 * 704, 128)
            m.matrix("ffn_down_exps", 704, width, 128, kind=m.finer)
            m.vector("ffn_down_exps.scale", 128)
        if is_small:
            m.matrix("inp_gate", width, 256)
            m.matrix("proj", 256, width)
            m.norms("post_norm")


def gpt_oss(m: Model) -> None:
    m.begin("gpt-oss", 24, 2880, 201088)
    m.heads(64, 8, 64)
    m.keys |= {"feed_forward_length": 2880, "attention.sliding_window": 128}
    m.keys |= {"rope.scaling.type": "yarn", "rope.scaling.factor": 32.0}
    m.keys["rope.scaling.original_context_length"] = 4096
    for _ in m.layers("attn_norm", "post_attention_norm"):
        m.attention(64, 8, 64, kind=Q8_0)
        m.vector("attn_sinks", 64)
        m.router(32, 4, 2880)
        for name, rows in ("q", 4096), ("k", 512), ("v", 512), ("output", 2880):
            m.vector(f"attn_{name}.bias", rows, value=0)
        m.vector("ffn_gate_inp.bias", 32, value=0)
        for part in "gate", "up", "down":
            m.matrix(f"ffn_{part}_exps", 2880, 2880, 32, kind=MXFP4)
            m.vector(f"ffn_{part}_exps.bias", 2880, 32, value=0)


def gemma3(m: Model) -> None:
    m.begin("gemma3", 34, 2560, 262144, tied=True)
    m.heads(8, 4, 256)
    m.keys |= {"feed_forward_length": 10240, "attention.sliding_window": 1024}
    for _ in m.layers("attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm"):
        m.attention(8, 4, 256)
        m.norms("attn_q_norm", "attn_k_norm", width=256)
        m.feed_forward(10240)


def qwen3vl(m: Model) -> None:
    m.begin("qwen3vl", 36, 2560, 151936, tied=True)
    m.heads(32, 8, 128)
    m.keys |= {"feed_forward_length": 9728, "n_deepstack_layers": 3}
    m.keys["rope.dimension_sections"] = np.array([24, 20, 20, 0], np.int32)
    for _ in m.layers("attn_norm", "ffn_norm"):
        m.attention(32, 8, 128)
        m.norms("attn_q_norm", "attn_k_norm", width=128)
        m.feed_forward(9728)


def qwen3next(m: Model) -> None:
    m.begin("qwen3next", 48, 2048, 151936)
    m.heads(16, 2, 256)
    m.keys |= {"feed_forward_length": 5120, "expert_shared_feed_forward_length": 512}
    m.keys |= {"ssm.conv_kernel": 4, "ssm.state_size": 128, "ssm.inner_size": 4096}
    m.keys |= {"ssm.time_step_rank": 32, "ssm.group_count": 16, "rope.dimension_count": 64}
    for index in m.layers("attn_norm", "post_attention_norm"):
        if index % 4 == 3:
            m.matrix("attn_q", 2048, 2 * 4096)
            m.attention(16, 2, 256, "kv")
            m.norms("attn_q_norm", "attn_k_norm", width=256)
        else:
            m.matrix("attn_qkv", 2048, 8192, kind=m.finer)
            m.matrix("attn_gate", 2048, 4096)
            m.matrix("ssm_ba", 2048, 64)
            m.matrix("ssm_conv1d", 4, 8192, kind=F32)
            m.vector("ssm_dt.bias", 32, value=-1)
            m.vector("ssm_a", 32, value=-0.5)
            m.norms("ssm_norm", width=128)
            m.matrix("ssm_out", 4096, 2048)
        m.router(512, 10, 512)
        m.matrix("ffn_gate_inp_shexp", 2048, kind=F32)
        m.feed_forward(512, "_exps", 512)
        m.feed_forward(512, "_shexp")


def mistral3(m: Model) -> None:
    m.begin("mistral3", 34, 4096, 131072)
    m.heads(32, 8, 128)
    m.keys |= {"feed_forward_length": 14336, "attention.temperature_scale": 0.1}
    m.keys |= {"rope.scaling.type": "yarn", "rope.scaling.factor": 16.0}
    m.keys["rope.scaling.original_context_length"] = 16384
    for _ in m.layers("attn_norm", "ffn_norm"):
        m.attention(32, 8, 128)
        m.feed_forward(14336)


def muse_glimmer(m: Model) -> None:
    m.begin("muse-glimmer", 52, 6656, 202048)
    m.heads(32, 2, 128)
    m.keys |= {"feed_forward_length": 19968, "attention.sliding_window": 2048}
    m.keys |= {"logit_scale": 0.2, "final_logit_softcapping": 20.0}
    m.each_layer("attention.sliding_window_pattern", lambda index: index % 4 != 3)
    for _ in m.layers("attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm"):
        m.attention(32, 2, 128)
        m.matrix("attn_gate", m.width, 32 * 128)
        m.norms("attn_q_norm", "attn_k_norm", width=128)
        m.feed_forward(19968)


def nemotron(m: Model) -> None:
    """Of each seven layers, three are Mamba-2, three have experts, and one attention."""
    m.begin("nemotron_h_moe", 52, 2688, 131072)
    m.heads(32, 0, 128)
    m.keys |= {"attention.layer_norm_epsilon": 1e-5, "expert_shared_feed_forward_length": 3712}
    m.keys |= {"expert_shared_count": 1, "expert_weights_scale": 2.5}
    m.each_layer("attention.head_count_kv", lambda index: 2 * (index % 7 == 5))
    m.each_layer("feed_forward_length", lambda index: 1856 * (index % 7 in (1, 3, 6)))
    for index in m.layers("attn_norm"):
        if index % 7 == 5:
            m.attention(32, 2, 128)
        elif index % 7 in (0, 2, 4):
            m.mamba2(64, 8)
        else:
            m.router(128, 6, 1856, sigmoid=True)
            m.feed_forward(1856, "_exps", 128, gated=False)
            m.feed_forward(3712, "_shexp", gated=False)


def glm(m: Model) -> None:
    m.begin("deepseek2", 47, 2048, 154880)
    m.heads(20, 1, 576)
    m.keys |= {"attention.value_length": 512, "rope.dimension_count": 64}
    m.keys |= {"attention.key_length_mla": 256, "attention.value_length_mla": 256}
    m.keys |= {"attention.q_lora_rank": 768, "attention.kv_lora_rank": 512}
    m.keys |= {"feed_forward_length": 10240, "leading_dense_block_count": 1}
    m.keys |= {"expert_shared_count": 1, "expert_weights_scale": 1.8}
    for index in m.layers("attn_norm", "ffn_norm"):
        m.matrix("attn_q_a", 2048, 768)
        m.norms("attn_q_a_norm", width=768)
        m.matrix("attn_q_b", 768, 20 * 256)
        m.matrix("attn_kv_a_mqa", 2048, 576)
        m.norms("attn_kv_a_norm", width=512)
        m.matrix("attn_k_b", 192, 512, 20)
        m.matrix("attn_v_b", 512, 256, 20)
        m.matrix("attn_output", 20 * 256, 2048)
        if index == 0:
            m.feed_forward(10240)
        else:
            m.router(64, 4, 1536, sigmoid=True)
            m.feed_forward(1536, "_exps", 64)
            m.feed_forward(1536, "_shexp")


def lfm2(m: Model) -> None:
    m.begin("lfm2moe", 24, 2048, 65536, tied=True)
    m.heads(32, 0, 64)
    m.keys |= {"feed_forward_length": 7168, "shortconv.l_cache": 3, "leading_dense_block_count": 2}
    m.each_layer("attention.head_count_kv", lambda index: 8 * (index % 4 == 2))
    for index in m.layers("attn_norm", "ffn_norm"):
        if index % 4 == 2:
            m.attention(32, 8, 64)
            m.norms("attn_q_norm", "attn_k_norm", width=64)
        else:
            m.matrix("shortconv.in_proj", 2048, 3 * 2048)
            m.matrix("shortconv.conv", 3, 2048, kind=F32)
            m.matrix("shortconv.out_proj", 2048, 2048)
        if index < 2:
            m.feed_forward(7168)
        else:
            m.router(32, 4, 1792, sigmoid=True)
            m.feed_forward(1792, "_exps", 32)


def granite_hybrid(m: Model) -> None:
    m.begin("granitehybrid", 40, 1536, 100352, tied=True)
    m.heads(12, 0, 128)
    m.keys |= {"feed_forward_length": 512, "expert_shared_feed_forward_length": 1024}
    m.keys |= {"logit_scale": 6.0, "residual_scale": 0.22, "embedding_scale": 12.0}
    m.keys["rope.scaling.finetuned"] = False
    m.each_layer("attention.head_count_kv", lambda index: 4 * (index % 10 == 5))
    for index in m.layers("attn_norm", "ffn_norm"):
        m.attention(12, 4, 128) if index % 10 == 5 else m.mamba2(48, 1)
        m.router(64, 6, 512)
        m.feed_forward(512, "_exps", 64)
        m.feed_forward(1024, "_shexp")


def phi(m: Model) -> None:
    m.begin("phi3", 32, 3072, 200064, tied=True)
    m.heads(24, 8, 128)
    m.keys |= {"feed_forward_length": 8192, "rope.dimension_count": 96}
    for _ in m.layers("attn_norm", "ffn_norm"):
        m.matrix("attn_qkv", 3072, 40 * 128)
        m.attention(24, 8, 128, "")
        m.matrix("ffn_up", 3072, 2 * 8192)
        m.matrix("ffn_down", 8192, 3072, kind=m.finer)


MODELS: dict[str, Callable[[Model], None]] = {
    "gemma4-e4b": partial(gemma4, layers=42, width=2560, hidden=10240, heads=8, kv_heads=(2, 2)),
    "gemma4-26b-a4b": partial(
        gemma4, layers=30, width=2816, hidden=2112, heads=16, kv_heads=(8, 2)
    ),
    "gemma4-31b": partial(gemma4, layers=60, width=5376, hidden=21504, heads=32, kv_heads=(16, 4)),
    "gpt-oss-20b": gpt_oss,
    "gemma3-4b": gemma3,
    "qwen3vl-4b": qwen3vl,
    "qwen3next-80b-a3b": qwen3next,
    "ministral-8b": mistral3,
    "muse-glimmer-30b": muse_glimmer,
    "nemotron-30b-a3b": nemotron,
    "glm-4.7-flash": glm,
    "lfm2-8b-a1b": lfm2,
    "granite-h-7b-a1b": granite_hybrid,
    "phi-4-mini": phi,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("path", type=Path)
    parser.add_argument("--layers", type=int, help="only so many of the first")
    arguments = parser.parse_args()
    model = Model(arguments.layers)
    MODELS[arguments.model](model)
    model.write(arguments.path, model.metadata)


if __name__ == "__main__":
    main()
